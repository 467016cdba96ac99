package sim

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func newRateChange(at time.Duration, perSecond int64, over time.Duration) rule.Change {
	return rule.Change{At: at, Over: over, Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(perSecond) }}
}

func simulateStages(plan engine.Plan) []trace.Stage {
	return Simulate(NewBenchmark(plan, nil), rule.Never, 0).Lanes[0].Stages
}

func TestStageContainsItemsByDueTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawMilliseconds := func(label string, minMillis, maxMillis int) time.Duration {
			return time.Duration(rapid.IntRange(minMillis, maxMillis).Draw(t, label)) * ms
		}
		plan := engine.Plan{Duration: 10 * time.Second, Timeout: drawMilliseconds("timeout", 20, 200), Seed: rapid.Uint64().Draw(t, "seed")}
		plan.Arrivals = rapid.SampledFrom([]rule.Arrivals{rule.Even, rule.Poisson}).Draw(t, "arrivals")
		plan.Rate = rule.PerSecond(50)
		plan.Outstanding = rapid.IntRange(0, 4).Draw(t, "outstanding")
		plan.MaxLag = drawMilliseconds("max lag", 0, 2000)
		plan.Work = 30 * ms
		plan.Jitter.Share = 0.5
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			plan.Changes = append(plan.Changes, newRateChange(drawMilliseconds("at", 100, 9000), rapid.Int64Range(51, 300).Draw(t, "rate"), drawMilliseconds("over", 0, 6000)))
		}
		unlimited := plan
		unlimited.Outstanding = 0
		all := simulateItems(unlimited)
		endedItems := simulateItems(plan)

		var from time.Duration
		for _, stage := range Simulate(NewBenchmark(plan, nil), rule.Never, trace.HistoryDuration).Lanes[0].Stages {
			var expected trace.Counts
			var responses trace.Collector
			for _, item := range all {
				if stage.From <= item.Due && item.Due < stage.To {
					expected.Due++
				}
			}
			for _, item := range endedItems {
				switch {
				case item.Due < stage.From || item.Due >= stage.To:
				case item.Failed:
					expected.Failed++
				default:
					expected.OK++
					responses.Add(item.End - item.Due)
				}
			}
			expected.Started = expected.Ended()
			expected.Skipped = expected.Due - expected.Started
			if stage.From != from || stage.Counts != expected || stage.Response != responses.Snapshot() {
				t.Fatalf("%v to %v has %+v, expected %+v from %v", stage.From, stage.To, stage.Counts, expected, from)
			}
			from = stage.To
		}
		if from != plan.Duration {
			t.Fatalf("the stages end at %v", from)
		}
	})
}

func TestRampStagesShowServerCapacity(t *testing.T) {
	plan := engine.Plan{Duration: time.Hour, Changes: []rule.Change{newRateChange(0, 50, time.Hour)}}
	plan.Outstanding = 3
	plan.Work = 100 * ms
	plan.MaxLag = 10 * time.Second
	stages := simulateStages(plan)
	if len(stages) != 10 {
		t.Fatalf("%d stages", len(stages))
	}
	for i, stage := range stages {
		targetRate := 2.5 + 5*float64(i)
		if math.Abs(stage.TargetRate-targetRate) > 1e-6 || math.Abs(stage.SuccessRate/min(targetRate, 30)-1) > 0.03 {
			t.Errorf("stage %d asked for %v and got %v", i, stage.TargetRate, stage.SuccessRate)
		}
	}
}

func TestStagesAreBounded(t *testing.T) {
	plan := engine.Plan{Duration: 1000 * time.Second}
	plan.Rate = rule.PerSecond(2)
	if stages := simulateStages(plan); stages != nil {
		t.Errorf("a steady run has %d stages", len(stages))
	}
	for second := range int64(1000) {
		plan.Changes = append(plan.Changes, newRateChange(time.Duration(second)*time.Second, 2+second%2*2, 0))
	}
	stages := simulateStages(plan)
	var ok int64
	for _, stage := range stages {
		ok += stage.OK
	}
	if last := stages[len(stages)-1]; len(stages) != trace.MaxStages || ok != 3000 || math.Abs(last.TargetRate-3) > 0.01 {
		t.Errorf("%d stages have %d items, and the last asked for %v", len(stages), ok, last.TargetRate)
	}
}

// simulateItems returns the items of a simulated benchmark that ran to their end, in order of number.
func simulateItems(plan engine.Plan) (items []trace.Item) {
	Simulate(NewBenchmark(plan, func(item trace.Item) { items = append(items, item) }), rule.Never, 0)
	slices.SortFunc(items, func(a, b trace.Item) int { return cmp.Compare(a.N, b.N) })
	return items
}
