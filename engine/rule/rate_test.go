package rule_test

import (
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine/rule"
)

func TestParseRate(t *testing.T) {
	for text, expected := range map[string]string{
		"100": "100/s", "0.5": "0.5/s", "2.5/s": "2.5/s", "30/m": "0.5/s", "1/2s": "0.5/s", "10k": "10k/s",
		"5M": "5M/s", "MAX": "max", "1/h": "1/h", "10 / min": "10/m", "1e3": "1k/s", "1/7s": "1/7s",
		"1234567": "1234.567k/s", "100M": "100M/s", "3/100ms": "30/s",
	} {
		if actual := mustParseRate(t, text).String(); actual != expected {
			t.Errorf("%q reads as %s, expected %s", text, actual, expected)
		}
	}
	for _, text := range []string{"", "0", "-1", "NaN", "Inf", "1e18", "5/0s", "5/-1s", "fast", "1,000", "5m", "1/2h", "101M", "0x10", "1/"} {
		if rate, err := rule.ParseRate(text); err == nil {
			t.Errorf("%q reads as %s, expected an error", text, rate)
		}
	}
}

func FuzzParseRate(f *testing.F) {
	for _, seed := range []string{"100", "2.5/s", "1/2s", "10k", "max", "1e-3/ms", "0.123456789/1h1ns"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rate, err := rule.ParseRate(text)
		if err != nil {
			return
		}
		if parsed, err := rule.ParseRate(rate.String()); err != nil || parsed != rate {
			t.Fatalf("%q prints as %q, which reads as %v, %v", text, rate, parsed, err)
		}
	})
}

func TestDueIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Int64Range(1, 100_000_000).Draw(t, "count")
		n := rapid.Int64Range(0, count*1_000_000).Draw(t, "n")
		expected := big.NewInt(n)
		expected.Div(expected.Mul(expected, big.NewInt(1e9)), big.NewInt(count))
		if actual := rule.PerSecond(count).Due(n); int64(actual) != expected.Int64() {
			t.Fatalf("due at %d ns, expected %v", actual, expected)
		}
	})
	if due := rule.Every(1, time.Hour).Due(1 << 40); due != rule.Never {
		t.Errorf("a due time out of range is %v, expected Never", due)
	}
}
