package pace

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func simulateWithStall(rate int64, maxLag time.Duration, change rule.Change) *trace.Trace {
	knobs := rule.Knobs{Rate: rule.PerSecond(rate), Work: time.Second / 4 / time.Duration(rate), MaxLag: maxLag}
	return sim.Simulate(NewModel(engine.Plan{Knobs: knobs, Changes: []rule.Change{change}}), 3*time.Second, trace.HistoryDuration)
}

func TestIterationRecordsLoopVariables(t *testing.T) {
	tr := simulateWithStall(10, 0, rule.Change{Stall: 250 * ms})
	for loop, expected := range [][2]time.Duration{{100 * ms, 100 * ms}, {-175 * ms, 75 * ms}, {-175 * ms, -100 * ms}} {
		first, _ := StateOf(&tr.Lanes[loop]).IterationOf(0)
		second, _ := StateOf(&tr.Lanes[loop]).IterationOf(1)
		if first.End != 275*ms || first.SleepDuration() != expected[0] || second.SleepDuration() != expected[1] {
			t.Errorf("%s: %+v, then %+v", rule.LoopStrategy(loop), first, second)
		}
	}
}

func TestSkipRetainsDueTimes(t *testing.T) {
	stall := rule.Change{At: 950 * ms, Stall: 600 * ms}
	lane := simulateWithStall(10, 200*ms, stall).Lanes[rule.CatchUp]
	expected := Skip{SkippedRange: rule.SkippedRange{Count: 4, FirstDueTime: 1100 * ms, LastDueTime: 1400 * ms}, At: 1300 * ms, MaxLag: 200 * ms}
	if actual := slices.Collect(StateOf(&lane).SkipsIn(0, rule.Never)); !slices.Equal(actual, []Skip{expected}) {
		t.Errorf("skips %+v", actual)
	}
	if iteration, _ := StateOf(&lane).IterationOf(10); iteration.Skipped != expected.SkippedRange || iteration.NextDue != 1500*ms {
		t.Errorf("the stalled turn is %+v", iteration)
	}
	for _, rate := range []int64{10, 20_000} {
		lane := simulateWithStall(rate, 200*ms, stall).Lanes[rule.CatchUp]
		for _, f := range lane.Frames {
			if actual := StateOf(&lane).CountSkippedIn(0, rule.Never, f.At); actual != f.Skipped {
				t.Errorf("%d/s at %v: %d skipped, but the frame has %d", rate, f.At, actual, f.Skipped)
			}
		}
	}
}

func TestSleepDurationExcludesGeneratorStall(t *testing.T) {
	for _, lane := range simulateWithStall(10, 0, rule.Change{At: 50 * ms, StallGenerator: time.Second}).Lanes {
		blockedIntervals := slices.Collect(lane.BlockedIntervalsIn(0, rule.Never))
		if StateOf(&lane).SleepDurationBefore(&lane.Items[1]) != 25*ms || !slices.Equal(blockedIntervals, []trace.BlockedInterval{{From: 50 * ms, To: 1050 * ms, Cause: rule.ByGenerator}}) {
			t.Errorf("%s: %+v, holds %+v", lane.Name, lane.Items[1], blockedIntervals)
		}
	}
}
