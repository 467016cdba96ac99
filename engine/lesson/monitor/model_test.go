package monitor

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func TestHistoryDownsamplingKeepsTotal(t *testing.T) {
	tr := sim.Simulate(NewModel(engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(1000)}, Duration: 1000 * time.Second}, nil), rule.Never, 0)
	history := EventsOf(&tr.Lanes[0])
	var count int64
	for b := range history.Batches(100) {
		count += b.Count
	}
	if len(history) > 32768 || count != 1e6 || !enginetest.IsWithinTolerance(0.002, history.RateAt(900*time.Second), 1000) {
		t.Errorf("%d tallies hold %d events at %v/s", len(history), count, history.RateAt(900*time.Second))
	}
}

func TestRateAtIsSteadyAndZeroInSilence(t *testing.T) {
	for _, rate := range []rule.Rate{rule.PerSecond(10), rule.Every(1, 5*time.Second)} {
		history := EventsOf(&sim.Simulate(NewModel(engine.Plan{Knobs: rule.Knobs{Rate: rate}, Duration: time.Minute}, nil), rule.Never, 0).Lanes[0])
		for at := 30 * time.Second; at < time.Minute; at += 37 * ms {
			if actual := history.RateAt(at); !enginetest.IsWithinTolerance(0.01, actual, rate.PerSecond()) {
				t.Fatalf("%v reads %v at %v", rate, actual, at)
			}
		}
		if actual := history.RateAt(time.Minute + 11*rate.Interval()); actual != 0 {
			t.Errorf("%v reads %v in silence", rate, actual)
		}
	}
}

func TestScheduledRateAndOpenBatchMatchPlan(t *testing.T) {
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Lesson: Params{Surge: 4}}}
	plan.Changes = []rule.Change{enginetest.NewRateChange(10*time.Second, rule.PerSecond(30), 2*time.Second)}
	lane := sim.Simulate(NewModel(plan, nil), 20*time.Second, trace.HistoryDuration).Lanes[0]
	for second, expected := range map[time.Duration]float64{0: 10, 7: 40, 9: 10, 11: 20, 13: 30, 15: 0} {
		if actual, ok := ScheduledRateAt(&lane, second*time.Second); !ok || actual != expected {
			t.Errorf("at %d s: %v, expected %v", second, actual, expected)
		}
	}
	if actual := EventsOf(&lane).OpenBatchAt(5, 1250*ms); actual != (Batch{Start: 900 * ms, End: 1250 * ms, Count: 3}) {
		t.Errorf("the open window is %+v", actual)
	}
}
