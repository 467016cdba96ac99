package engine

import (
	"flag"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

const ms = time.Millisecond

func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // a -rapid.seed on the command line still wins
	}
	goleak.VerifyTestMain(m)
}

func mustRate(t testing.TB, text string) Rate {
	t.Helper()
	rate, err := ParseRate(text)
	if err != nil {
		t.Fatalf("ParseRate(%q): %v", text, err)
	}
	return rate
}

// millis draws a whole number of milliseconds, so that instants often tie.
func millis(t *rapid.T, label string, least, most int) time.Duration {
	return time.Duration(rapid.IntRange(least, most).Draw(t, label)) * ms
}

func setRate(at time.Duration, rate Rate, over time.Duration) Change {
	return Change{At: at, Over: over, Turn: func(k *Knobs) { k.Rate = rate }}
}

func finalFrame(m *Model, lane int) Frame { return Simulate(m, Never, 0).Lanes[lane].Head }
