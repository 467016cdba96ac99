package trace_test

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func TestGateVerdictsAndParseErrors(t *testing.T) {
	// Of 100 items, 97 took 1 to 97 ms, 2 failed and 1 was skipped.
	var response trace.Collector
	for n := range 97 {
		response.Add(time.Duration(n+1) * ms)
	}
	run := trace.Account{
		Counts: trace.Counts{Due: 100, Started: 99, Skipped: 1, OK: 97, Failed: 2},
		Rates:  rule.Rates{Delivered: 0.99, Achieved: 99, Succeeded: 97}, Response: response.Snapshot(),
	}
	for text, fails := range map[string]bool{
		"p50>49ms": true, "p50>51ms": false, "p97>98ms": false, "p98>1h": true, "p999>1h": true, "P99.9 > 1 h": true,
		"max>1h": true, "mean>1h": true, "errors>2%": true, "errors>3%": false, "errors>3": false, "errors>=3": true,
		"rate<97%": false, "rate<97.5%": true, "rate<98/s": true, "rate<50": false,
	} {
		gate, err := trace.ParseGate(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if v := gate.Judge(run); v.Failed != fails {
			t.Errorf("%+v, expected failed %v", v, fails)
		}
		if v := gate.Judge(trace.Account{}); !v.Failed {
			t.Errorf("an empty run passes %s", text)
		}
	}
	for _, text := range []string{"", "p99", "p99>200", "p99<1s", "p0>1s", "p101>1s", "rate>5%", "errors>NaN", "errors>101%", "errors>0.5", "rate<max", "lag>1s"} {
		if _, err := trace.ParseGate(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzParseGate(f *testing.F) {
	for _, seed := range []string{"p99>200ms", "errors>=1%", "rate<10k/s", "mean > 1s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if gate, err := trace.ParseGate(text); err == nil {
			if parsed, err := trace.ParseGate(gate.String()); err != nil || parsed != gate {
				t.Fatalf("%q does not read back: %v", text, err)
			}
		}
	})
}
