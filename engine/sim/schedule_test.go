package sim

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func TestScheduleItemCount(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates millions of items")
	}
	for name, c := range map[string]struct {
		plan     engine.Plan
		expected int64
	}{
		"3/s for a day":     {engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(3)}, Duration: 24 * time.Hour}, 259_200},
		"7M/s for a second": {engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(7e6)}, Duration: time.Second}, 7_000_000},
		"1/h for a day":     {engine.Plan{Knobs: rule.Knobs{Rate: rule.Every(1, time.Hour)}, Duration: 24 * time.Hour}, 24},
		"two steps": {engine.Plan{
			Knobs: rule.Knobs{Rate: rule.PerSecond(50)}, Duration: 4 * time.Second,
			Changes: []rule.Change{enginetest.NewRateChange(2*time.Second, rule.PerSecond(200), 0)},
		}, 500},
		"a ramp up from nothing": {engine.Plan{Duration: 10 * time.Second, Changes: []rule.Change{enginetest.NewRateChange(0, rule.PerSecond(50), 10*time.Second)}}, 250},
		"a ramp down to nothing": {engine.Plan{
			Knobs: rule.Knobs{Rate: rule.PerSecond(50)}, Duration: 20 * time.Second,
			Changes: []rule.Change{enginetest.NewRateChange(0, rule.Rate{}, 10*time.Second)},
		}, 250},
	} {
		if f := simulateFinalFrame(NewBenchmark(c.plan, nil)); f.Due != c.expected || f.OK != c.expected {
			t.Errorf("%s: %d due and %d done, expected %d", name, f.Due, f.OK, c.expected)
		}
	}
}

func TestRateIncreaseCreatesNoBacklog(t *testing.T) {
	plan := engine.Plan{
		Knobs: rule.Knobs{Rate: rule.Every(1, time.Hour)}, Duration: 31 * time.Minute,
		Changes: []rule.Change{enginetest.NewRateChange(30*time.Minute, rule.PerSecond(10), 0)},
	}
	var starts []time.Duration
	Simulate(NewBenchmark(plan, func(item trace.Item) { starts = append(starts, item.Start) }), rule.Never, 0)
	// Half an interval had elapsed at the change, so the next item is due after half a new interval.
	if len(starts) != 601 || starts[1] != 30*time.Minute+50*ms || starts[2] != starts[1]+100*ms {
		t.Errorf("%d starts, beginning %v", len(starts), starts[:3])
	}
}
