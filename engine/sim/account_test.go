package sim

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func TestGroupStatsMergeIntoTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := enginetest.DrawPlan(t)
		plan.Mix, _ = rule.NewMix(rule.Group{Name: "a", Weight: 7}, rule.Group{Name: "b", Weight: 2}, rule.Group{Name: "c", Weight: 1})
		accounts := Simulate(NewBenchmark(plan, nil), rule.Never, 0).Lanes[0].Accounts
		expected := accounts[0]
		actual := accounts[1].Merge(accounts[2]).Merge(accounts[3])
		// Each group's goodput is estimated separately, so the success rates share only an upper bound.
		maxSuccessRate := (1 + 1e-9) * expected.Achieved * float64(expected.OK) / float64(expected.Started)
		if expected.Started > 0 && (!enginetest.IsWithinTolerance(1e-9, actual.Achieved, expected.Achieved) || max(actual.Succeeded, expected.Succeeded) > maxSuccessRate) {
			t.Fatalf("rates %+v, expected %+v", actual.Rates, expected.Rates)
		}
		actual.Name, actual.Rates = expected.Name, expected.Rates
		if !reflect.DeepEqual(actual, expected) {
			t.Fatalf("actual %+v\nexpected %+v", actual, expected)
		}
	})
}

func TestFrameLatenciesMergeIntoTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lane := Simulate(NewBenchmark(enginetest.DrawPlan(t), nil), rule.Never, trace.HistoryDuration).Lanes[0]
		total, intervalStats := lane.Accounts[0], lane.Stretch(0, rule.Never)
		actual, expected := intervalStats.Response.Distribution(), total.Response.Distribution()
		if intervalStats.Counts != total.Counts || intervalStats.Failure.Count() != total.Failed || actual.Mean != expected.Mean || (actual.P90-expected.P90).Abs() > expected.P90/20 {
			t.Fatalf("%+v with %+v, expected %+v with %+v", intervalStats.Counts, actual, total.Counts, expected)
		}
	})
}

func TestGateOnIntervalIgnoresOtherFrames(t *testing.T) {
	gate, _ := trace.ParseGate("p99>100ms")
	lane := Simulate(NewBenchmark(engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(100), Work: 30 * ms},
		Duration: 9 * time.Second, Changes: []rule.Change{{At: 3 * time.Second, Stall: time.Second}},
	}, nil), rule.Never, trace.HistoryDuration).Lanes[0]
	for from, fails := range map[time.Duration]bool{0: false, 3 * time.Second: true, 6 * time.Second: false} {
		if v := gate.Judge(lane.Stretch(from, from+2*time.Second)); v.Failed != fails {
			t.Errorf("from %v: %+v", from, v)
		}
	}
}
