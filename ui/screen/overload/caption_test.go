package overload_test

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestCaptionExplainsEachState(t *testing.T) {
	for _, c := range []struct {
		knobs    string
		seconds  time.Duration
		expected string
	}{
		{"", 6, "utilization is 80%"},
		{"", 9, "each client waits up to its 2s timeout"},
		{"", 11, "those stay queued"},
		{"", 20, "8/s became 24/s, above the capacity of 10/s"},
		{"", 20, "metastable failure. Try queue order lifo or max queue 8."},
		{"backoff exponential", 20, "Backoff delays retries but removes none"},
		{"retry-budget 10%", 20, "limits the load to 8.8/s"},
		{"retry-budget 10%", 45, "Recovered 24s after the stall"},
		{"retry-budget 50%", 20, "A retry budget of 50% is not enough"},
		{"retries 0", 15, "With no retries, the load is 8/s"},
		{"max-queue 8", 20, "(load shedding)"},
		{"max-queue 64", 25, "A max queue of 64 is too long"},
		{"queue-timeout 500ms", 20, "rejects an attempt after 500ms"},
		{"queue-timeout 5s", 30, "A queue timeout of 5s is too long"},
		{"queue-order lifo", 20, "LIFO serves the newest"},
		{"timeout off", 40, "With no timeout"},
		{"timeout 200ms", 5, "Try a longer timeout"},
		{"rate 12 stall off", 20, "not a metastable failure"},
		{"rate 0 stall off", 1, "No requests yet"},
	} {
		settings := screentest.NewSettings(t, kinds.Overload, strings.Fields(c.knobs)...)
		screentest.AssertText(t, screentest.Render(settings, screentest.Simulate(settings, c.seconds*time.Second)), c.expected)
	}
}

func TestCaptionAgreesWithTraceAtEveryInstant(t *testing.T) {
	const window, step, endTime = 500 * time.Millisecond, 370 * time.Millisecond, 40 * time.Second
	screentest.SkipIfShort(t)
	for _, knobs := range []string{
		"", "backoff full-jitter", "retry-budget 10%", "retry-budget 50%", "retries 0", "max-queue 0", "max-queue 8", "max-queue 32",
		"queue-order lifo", "queue-timeout 1s", "timeout off", "rate 3", "rate 12", "arrivals poisson work-distribution lognormal",
	} {
		settings := screentest.NewSettings(t, kinds.Overload, strings.Fields(knobs)...)
		v := screentest.NewView(settings, screentest.Simulate(settings, endTime))
		lane, config := &v.Trace.Lanes[0], overload.ConfigOf(v.Knobs())
		for v.At = step; v.At < endTime; v.At += step {
			state, frameEnd := overload.SnapshotAt(lane, v.At), v.At.Truncate(100*time.Millisecond)
			recent := overload.SnapshotOf(lane.FrameAt(frameEnd)).Sub(overload.SnapshotOf(lane.FrameAt(frameEnd - window)).Totals)
			frame := strings.Join(strings.Fields(screentest.RenderView(v)), " ")
			for claim, isTrue := range map[string]bool{
				"Healthy":              recent.TimedOut == 0 && recent.Rejected == 0,
				"The server stalls":    v.At < state.Stall.End,
				"nothing succeed":      recent.OK == 0,
				"a metastable failure": config.Utilization() > 1 || recent.OK == 0 && config.Retries > 0 && state.AbandonedCount > 0,
				"plain overload":       config.Utilization() > 1,
				"Recovered":            state.Recovery.Health == overload.Recovered,
				"load shedding":        config.Queue.IsBounded || config.Queue.Timeout > 0,
				"…":                    false,
			} {
				if !isTrue && strings.Contains(frame, claim) {
					t.Fatalf("with %q at %v, the trace contradicts %q:\n%s", knobs, v.At, claim, screentest.RenderView(v))
				}
			}
		}
	}
}

func TestSteadyRatesHaveNoRipple(t *testing.T) {
	settings := screentest.NewSettings(t, kinds.Overload)
	v := screentest.NewView(settings, screentest.Simulate(settings, 20*time.Second))
	for v.At = 18 * time.Second; v.At < 20*time.Second; v.At += 100 * time.Millisecond {
		screentest.AssertText(t, screentest.RenderView(v), "8/s new", "attempts 24", "wasted work 10", "goodput 0")
	}
}
