package rule_test

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { enginetest.RunTests(m) }

func mustParseRate(t testing.TB, text string) rule.Rate {
	t.Helper()
	rate, err := rule.ParseRate(text)
	if err != nil {
		t.Fatalf("ParseRate(%q): %v", text, err)
	}
	return rate
}
