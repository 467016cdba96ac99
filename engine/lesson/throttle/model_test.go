package throttle

import (
	"cmp"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func TestLimitersPeakAtWindowBoundary(t *testing.T) {
	plan := engine.Plan{Knobs: rule.Knobs{Limits: rule.Limits{QPS: 5}}, Offers: []rule.Offer{{Length: ms}}}
	plan.Offers = append(plan.Offers, slices.Repeat([]rule.Offer{{At: 990 * ms, Length: ms}}, 10)...)
	comparison := ComparisonLanesOf(sim.Simulate(NewModel(plan), rule.Never, trace.HistoryDuration))
	for i, expected := range []int{5, 9, 9} {
		plan.Lesson = Params{Limiter: rule.Algorithm(i)}
		headless := sim.Simulate(NewItemModel(plan, nil), rule.Never, 0)
		if actual := headless.Lanes[0].Head.Summary.PeakInWindow; actual != expected || ComparisonLanesOf(headless) != nil {
			t.Errorf("%s: peak %d, and %d racers", rule.Algorithm(i), actual, len(ComparisonLanesOf(headless)))
		}
		if actual := LimiterStateAt(&comparison[i], comparison[i].Head.At).PeakWindowCount; actual != expected {
			t.Errorf("%s in the race: peak %d", rule.Algorithm(i), actual)
		}
	}
	if w := LimiterStateAt(&comparison[rule.FixedWindow], 1090*ms); w.FixedWindowCount != 5 || w.FixedWindowStart != time.Second || w.SlidingWindowCount != 9 || w.PeakWindowCount != 9 {
		t.Errorf("fixed: %+v", w)
	}
	if w := LimiterStateAt(&comparison[rule.TokenBucket], 1090*ms); w.Tokens != 0.5 || w.SlidingWindowCount != 5 || w.PeakWindowCount != 6 {
		t.Errorf("bucket: %+v", w)
	}
	if actual := simulateFinalFrame(sim.NewBenchmark(plan, nil), 0).Summary.PeakInWindow; actual > 5 {
		t.Errorf("a benchmark heeded the limiter knob: peak %d", actual)
	}
}

func TestTokenBucketDoesNotDrift(t *testing.T) {
	plan := engine.Plan{Knobs: rule.Knobs{Limits: rule.Limits{QPS: 3}, Lesson: Params{Limiter: rule.TokenBucket}}, Offers: make([]rule.Offer, 3003)}
	var last trace.Item
	sim.Simulate(NewItemModel(plan, func(item trace.Item) { last = item }), rule.Never, 0)
	if last.Start != 1000*time.Second || last.BlockedBy != rule.ByQPS {
		t.Errorf("the last item is %+v", last)
	}
}

func TestBlockedIntervalsCoverEachWait(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits, offers := enginetest.DrawOffers(t)
		plan := engine.Plan{Knobs: rule.Knobs{Limits: limits}, Offers: offers}
		plan.Lesson = Params{Limiter: rule.Algorithm(rapid.IntRange(0, 2).Draw(t, "limiter"))}
		lane := sim.Simulate(NewModel(plan), rule.Never, trace.HistoryDuration).Lanes[0]
		for _, item := range lane.Items {
			coveredUntil := item.Due
			for h := range lane.BlockedIntervalsIn(item.Due, item.Start) {
				running := 0
				for _, other := range lane.Items {
					if other.Start <= h.From && h.From < other.End {
						running++
					}
				}
				isAtLimit := limits.Outstanding > 0 && running == limits.Outstanding
				if h.From != coveredUntil || isAtLimit != (h.Cause == rule.ByOutstanding) || h.Cause == rule.ByGenerator {
					t.Fatalf("item %+v has %+v, with %d running", item, h, running)
				}
				coveredUntil = h.To
			}
			if coveredUntil != item.Start {
				t.Fatalf("item %+v is explained up to %v", item, coveredUntil)
			}
		}
		at := enginetest.DrawMilliseconds(t, "at", 1, 500)
		early := sim.Simulate(NewModel(plan), at, trace.HistoryDuration).Lanes[0]
		if earlyIntervals, finalIntervals := slices.Collect(early.BlockedIntervalsIn(0, at)), slices.Collect(lane.BlockedIntervalsIn(0, at)); !slices.Equal(earlyIntervals, finalIntervals) {
			t.Fatalf("%v became %v", earlyIntervals, finalIntervals)
		}
	})
}

func TestComparisonDoesNotAffectSelectedLane(t *testing.T) {
	plan := engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(40), Work: 90 * ms, Limits: rule.Limits{QPS: 30, Outstanding: 4}},
		Arrivals: rule.Poisson,
		Changes:  []rule.Change{{At: 2 * time.Second, Turn: func(k *rule.Knobs) { k.Lesson = Params{Limiter: rule.FixedWindow} }}},
	}
	withComparison := sim.Simulate(NewModel(plan), 5*time.Second, trace.HistoryDuration)
	withoutComparison := sim.Simulate(NewItemModel(plan, nil), 5*time.Second, trace.HistoryDuration)
	selected := withComparison.Lanes[0]
	selected.Lesson = laneState{samples: selected.Lesson.(laneState).samples}
	if len(ComparisonLanesOf(withComparison)) != 3 || ComparisonLanesOf(withoutComparison) != nil || !reflect.DeepEqual(selected, withoutComparison.Lanes[0]) {
		t.Errorf("%d racers and %+v, against %d and %+v", len(ComparisonLanesOf(withComparison)), withComparison.Lanes[0].Head.Counts, len(ComparisonLanesOf(withoutComparison)), withoutComparison.Lanes[0].Head.Counts)
	}
}

// simulateItems returns the simulated items in order.
func simulateItems(plan engine.Plan) (items []trace.Item) {
	sim.Simulate(NewItemModel(plan, func(item trace.Item) { items = append(items, item) }), rule.Never, 0)
	slices.SortFunc(items, func(a, b trace.Item) int { return cmp.Compare(a.N, b.N) })
	return items
}

var throttleExamples = map[string]struct {
	limits rule.Limits
	offers []rule.Offer
	starts []time.Duration
}{
	"two at once": {
		rule.Limits{Outstanding: 2},
		[]rule.Offer{{Length: 4500 * ms}, {Length: 1000 * ms}, {Length: 3000 * ms}, {Length: 1000 * ms}, {Length: 1000 * ms}},
		[]time.Duration{0, 0, 1000, 4000, 4500},
	},
	"one a second": {rule.Limits{QPS: 1}, slices.Repeat([]rule.Offer{{Length: 3000 * ms}}, 4), []time.Duration{0, 1000, 2000, 3000}},
	"the window rolls": {
		rule.Limits{QPS: 2}, append([]rule.Offer{{Length: ms}}, slices.Repeat([]rule.Offer{{At: 500 * ms, Length: ms}}, 3)...),
		[]time.Duration{0, 500, 1000, 1500},
	},
	"no burst across a boundary": {
		rule.Limits{QPS: 5}, append([]rule.Offer{{Length: ms}}, slices.Repeat([]rule.Offer{{At: 990 * ms, Length: ms}}, 10)...),
		[]time.Duration{0, 990, 990, 990, 990, 1000, 1990, 1990, 1990, 1990, 2000},
	},
}

func TestThrottleModelExamples(t *testing.T) {
	for name, c := range throttleExamples {
		var starts []time.Duration
		for _, item := range simulateItems(engine.Plan{Knobs: rule.Knobs{Limits: c.limits}, Offers: c.offers}) {
			starts = append(starts, item.Start/ms)
		}
		if !slices.Equal(starts, c.starts) {
			t.Errorf("%s: starts at %d, expected %d", name, starts, c.starts)
		}
	}
}

func TestStartTimesMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits, offers := enginetest.DrawOffers(t)
		items := simulateItems(engine.Plan{Knobs: rule.Knobs{Limits: limits}, Offers: offers})
		for i, expected := range enginetest.ComputeEarliestStarts(limits, offers) {
			if item := items[i]; item.Start != expected || (item.BlockedBy == rule.NotHeld) != (expected == offers[i].At) {
				t.Fatalf("item %+v should start at %v", item, expected)
			}
		}
	})
}

func TestChangesApplyOnlyUntilDrained(t *testing.T) {
	removeLimit := func(k *rule.Knobs) { k.Outstanding = 0 }
	tr := sim.Simulate(NewModel(engine.Plan{
		Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: time.Second, Limits: rule.Limits{Outstanding: 1}}, Duration: time.Second,
		Changes: []rule.Change{{At: 2 * time.Second, Turn: removeLimit}, {At: time.Hour, Burst: 1}},
	}), rule.Never, trace.HistoryDuration)
	if f := tr.Lanes[0].FrameAt(2500 * ms); tr.Now != 3*time.Second+1 || f.Summary.PeakRunning != 8 {
		t.Errorf("ended at %v, with a peak of %d running", tr.Now, f.Summary.PeakRunning)
	}
}
