// Package enginetest provides generators, assertions and fake services for the tests of the engine's packages.
package enginetest

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

// RunTests runs a package's tests with a fixed rapid seed, and fails if they leak a goroutine.
func RunTests(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // a -rapid.seed on the command line takes precedence
	}
	goleak.VerifyTestMain(m)
}

// DrawMilliseconds draws a duration from minMillis to maxMillis, in integer milliseconds so that times often coincide.
func DrawMilliseconds(t *rapid.T, label string, minMillis, maxMillis int) time.Duration {
	return time.Duration(rapid.IntRange(minMillis, maxMillis).Draw(t, label)) * ms
}

// NewRateChange returns a change that starts at the time at and ramps to rate over rampDuration.
func NewRateChange(at time.Duration, rate rule.Rate, rampDuration time.Duration) rule.Change {
	return rule.Change{At: at, Over: rampDuration, Turn: func(k *rule.Knobs) { k.Rate = rate }}
}

// IsWithinTolerance reports whether actual differs from expected by at most the fraction tolerance of expected.
func IsWithinTolerance(tolerance, actual, expected float64) bool {
	return math.Abs(actual-expected) <= tolerance*expected
}

// DrawPlan draws a short plan that uses every kind of change and every knob that is not specific to a lesson.
func DrawPlan(t *rapid.T) engine.Plan {
	rate := rapid.Custom(func(t *rapid.T) rule.Rate { return rule.PerSecond(rapid.Int64Range(1, 200).Draw(t, "n")) })
	limits := rapid.Custom(func(t *rapid.T) rule.Limits {
		return rule.Limits{Outstanding: rapid.IntRange(0, 4).Draw(t, "outstanding"), QPS: rapid.IntRange(0, 20).Draw(t, "qps"), Window: DrawMilliseconds(t, "window", 50, 500)}
	})
	plan := engine.Plan{
		Knobs: rule.Knobs{
			Rate: rate.Draw(t, "rate"), Limits: limits.Draw(t, "limits"), MaxLag: DrawMilliseconds(t, "max lag", 0, 400),
			Work: DrawMilliseconds(t, "work", 1, 80), Jitter: rule.Jitter{Share: float64(rapid.IntRange(0, 1).Draw(t, "jitter")) / 2},
		},
		Arrivals: rule.Arrivals(rapid.IntRange(0, 1).Draw(t, "arrivals")), Seed: rapid.Uint64().Draw(t, "seed"),
		Duration: DrawMilliseconds(t, "duration", 1, 3000), Count: rapid.Int64Range(0, 300).Draw(t, "count"),
		Timeout: DrawMilliseconds(t, "timeout", 0, 200),
	}
	for i := range rapid.IntRange(0, 3).Draw(t, "changes") {
		newRate, newLimits := rate.Draw(t, "to"), limits.Draw(t, "limit")
		plan.Changes = append(plan.Changes, rule.Change{
			// Goroutines that wake at the same time run in any order, so the offset keeps changes from coinciding with items.
			At: DrawMilliseconds(t, "at", 0, 3000) + time.Duration(77*(i+1)), Over: DrawMilliseconds(t, "over", 0, 500),
			Turn:  func(k *rule.Knobs) { k.Rate, k.Limits = newRate, newLimits },
			Stall: DrawMilliseconds(t, "stall", 0, 300), StallGenerator: DrawMilliseconds(t, "generator", 0, 300), Burst: rapid.IntRange(0, 5).Draw(t, "burst"),
		})
	}
	return plan
}

// collectItemTimes returns the due, start and end times of each of lane's items, by item number.
func collectItemTimes(lane trace.Lane) map[int64][3]time.Duration {
	times := map[int64][3]time.Duration{}
	for _, item := range lane.Items {
		times[item.N] = [3]time.Duration{item.Due, item.Start, item.End}
	}
	return times
}

// AssertTracesMatch fails t unless the two traces have the same counts and item times.
func AssertTracesMatch(t *rapid.T, realTime, simulated *trace.Trace) {
	for i, lane := range simulated.Lanes {
		if actual, expected := realTime.Lanes[i].Head.Counts, lane.Head.Counts; actual != expected {
			t.Fatalf("%s: real-time counts %+v, simulated %+v", lane.Name, actual, expected)
		}
		actual := collectItemTimes(realTime.Lanes[i])
		for n, expected := range collectItemTimes(lane) {
			if actual[n] != expected {
				t.Fatalf("%s item %d: real-time %v, simulated %v", lane.Name, n, actual[n], expected)
			}
		}
	}
}

// DrawOffers draws limits and a sequence of offers in time order.
func DrawOffers(t *rapid.T) (rule.Limits, []rule.Offer) {
	limits := rule.Limits{Outstanding: rapid.IntRange(0, 4).Draw(t, "outstanding"), QPS: rapid.IntRange(0, 5).Draw(t, "qps"), Window: DrawMilliseconds(t, "window", 1, 40)}
	offers := make([]rule.Offer, rapid.IntRange(1, 150).Draw(t, "items"))
	var at time.Duration
	for i := range offers {
		at += DrawMilliseconds(t, "gap", 0, 8)
		offers[i] = rule.Offer{At: at, Length: DrawMilliseconds(t, "length", 1, 30)}
	}
	return limits, offers
}

// ComputeEarliestStarts is the brute-force reference for the limiter: it finds the start of each offer by testing every millisecond.
func ComputeEarliestStarts(limits rule.Limits, offers []rule.Offer) (starts []time.Duration) {
	var now time.Duration
	for _, offer := range offers {
		for now = max(now, offer.At); ; now += ms {
			running, inWindow := 0, 0
			for i, start := range starts {
				if now < start+offers[i].Length {
					running++
				}
				if now < start+limits.Window {
					inWindow++
				}
			}
			if (limits.Outstanding == 0 || running < limits.Outstanding) && (limits.QPS == 0 || inWindow < limits.QPS) {
				break
			}
		}
		starts = append(starts, now)
	}
	return starts
}
