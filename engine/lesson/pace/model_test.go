package pace

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func TestLoopsStartCountsAfterStall(t *testing.T) {
	tr := sim.Simulate(NewModel(engine.Plan{
		Knobs: rule.Knobs{Rate: rule.PerSecond(20), Work: 10 * ms}, Duration: 8 * time.Second,
		Changes: []rule.Change{{At: 2 * time.Second, Stall: 500 * ms}},
	}), rule.Never, 0)
	for loop, expected := range [][2]int64{{125, 0}, {151, 1}, {160, 12}} {
		if f := tr.Lanes[loop].Head; f.Due != 160 || f.Started != expected[0] || FrameStateOf(f).NoSleepCount != expected[1] {
			t.Errorf("%v: %+v, expected started and no-sleep %v", rule.LoopStrategy(loop), f.Counts, expected)
		}
	}
}

func TestOverheadSlowsNaiveLoops(t *testing.T) {
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: 25 * ms, Lesson: Params{Overhead: 25 * ms}}, Duration: 30 * time.Second}
	for loop, expected := range []int64{200, 240, 300} {
		if actual := simulateFinalFrame(NewModel(plan), loop).Started; actual != expected {
			t.Errorf("%v started %d, expected %d", rule.LoopStrategy(loop), actual, expected)
		}
	}
}

func TestMaxLagShortensCatchUpBurst(t *testing.T) {
	f := simulateFinalFrame(NewModel(engine.Plan{
		Knobs: rule.Knobs{Rate: rule.PerSecond(10), MaxLag: 300 * ms}, Duration: 5 * time.Second,
		Changes: []rule.Change{{At: time.Second, Stall: 2 * time.Second}},
	}), int(rule.CatchUp))
	// At 3 s, the items due from 1.1 s to 2.6 s are more than 300 ms overdue.
	if f.Skipped != 16 || f.Started != 34 || f.Due != 50 {
		t.Errorf("actual %+v", f.Counts)
	}
}

func TestHiccupOccursEarlyForEverySeed(t *testing.T) {
	for seed := range uint64(50) {
		plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: 25 * ms, Lesson: Params{Hiccup: 500 * ms}}, Duration: 4 * time.Second, Seed: seed}
		if f := simulateFinalFrame(NewModel(plan), int(rule.CatchUp)); FrameStateOf(f).NoSleepCount < 4 || f.Started != 40 {
			t.Fatalf("seed %d: %+v", seed, f.Counts)
		}
	}
}

func TestLaneAtMatchesEarlierSnapshot(t *testing.T) {
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: 25 * ms, Lesson: Params{Hiccup: 500 * ms}, Jitter: rule.Jitter{Share: 0.3}}}
	fullTrace := sim.Simulate(NewModel(plan), 10*time.Second, trace.HistoryDuration)
	for at := 7 * ms; at < 10*time.Second; at += 137 * ms {
		partialTrace := sim.Simulate(NewModel(plan), at, trace.HistoryDuration)
		for i := range fullTrace.Lanes {
			actual, expected := fullTrace.Lanes[i].StateAt(at), partialTrace.Lanes[i].Head
			if actual.Due != expected.Due || actual.Started != expected.Started || actual.OK != expected.OK || actual.ScheduleLag != expected.ScheduleLag {
				t.Fatalf("lane %d rewound to %v is %+v, but was %+v", i, at, actual, expected)
			}
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates ten minutes at 2,000/s")
	}
	m := NewModel(engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(2000)}})
	lane := sim.Simulate(m, 2*trace.HistoryDuration, 2*trace.HistoryDuration).Lanes[rule.CatchUp]
	if len(lane.Frames) > 2*recorder.MinRetainedFrames || len(lane.Frames) < recorder.MinRetainedFrames || len(lane.Items) > 2*recorder.MinRetainedItems {
		t.Errorf("%d frames and %d items", len(lane.Frames), len(lane.Items))
	}
	if lane.Head.Started != 1_200_000 || lane.RetainsAllEvents(2*trace.HistoryDuration-time.Second, 2*trace.HistoryDuration) {
		t.Errorf("started %d, or claims to hold every item", lane.Head.Started)
	}
}
