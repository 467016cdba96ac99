package poll

import (
	"reflect"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func newPollPlan(loop Loop, workers int, work, duration time.Duration) engine.Plan {
	return engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(2), Work: work, Lesson: Params{Interval: 200 * ms, BlockTimeout: 2 * time.Second, Loop: loop, Workers: workers}},
		Arrivals: rule.Poisson, Duration: duration, Seed: 1,
	}
}

func TestPollCostMatchesFormulas(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		loop                                   Loop
		workers                                int
		work                                   time.Duration
		emptyRate, roundTripRate, pickupMillis float64
	}{
		{UntilEmpty, 1, 0, 5, 7, 100},
		{EveryTick, 1, 0, 3, 5, 500.0 / 3},
		{UntilEmpty, 1, 100 * ms, 4, 6, 112.5},
		{UntilEmpty, 4, 0, 20, 22, 25},
		{EveryTick, 4, 100 * ms, 18, 20, 250.0 / 9},
	} {
		plan := newPollPlan(c.loop, c.workers, c.work, 10*time.Hour)
		rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Stagger = true })
		p := Predict(ConfigOf(plan.Knobs), plan.Arrivals)
		if !p.IsExact || !enginetest.IsWithinTolerance(1e-9, p.EmptyRate, c.emptyRate) || !enginetest.IsWithinTolerance(1e-9, p.RoundTripRate, c.roundTripRate) || !enginetest.IsWithinTolerance(1e-7, p.MeanPickupTime.Seconds()*1e3, c.pickupMillis) {
			t.Errorf("%+v: predicted %+v", c, p)
		}
		m := simulatePollLane(NewModel(plan)).MeasuredCost
		if !enginetest.IsWithinTolerance(0.03, m.EmptyRate, c.emptyRate) || !enginetest.IsWithinTolerance(0.03, m.RoundTripRate, c.roundTripRate) || !enginetest.IsWithinTolerance(0.03, m.PickupTime.Mean.Seconds()*1e3, c.pickupMillis) {
			t.Errorf("%+v: measured %+v", c, m)
		}
	}
}

func TestBlockingLanesHaveZeroPickupTimeAndRunHousekeeping(t *testing.T) {
	lanes := sim.Simulate(NewModel(newPollPlan(UntilEmpty, 1, 0, time.Hour)), rule.Never, 0).Lanes
	poll := newTestFrame(lanes[Poll].Head)
	block := newTestFrame(lanes[Block].Head)
	notify := newTestFrame(lanes[Notify].Head)
	if block.Due != poll.Due || notify.Due != poll.Due || block.MeasuredCost.PickupTime.Max != 0 || notify.MeasuredCost.PickupTime.Max != 0 {
		t.Errorf("block %+v, notify %+v", block.MeasuredCost, notify.MeasuredCost)
	}
	if block.RoundTripCount != block.Started+block.HousekeepingCount || block.HousekeepingCount == 0 || block.EmptyCount != block.HousekeepingCount {
		t.Errorf("block: %+v", block.Counts)
	}
	// A job costs a notification, a successful poll and an empty poll. Housekeeping costs a timeout and an empty poll.
	if notify.HousekeepingCount != 1799 || notify.RoundTripCount != 3*notify.Started+2*notify.HousekeepingCount+1 {
		t.Errorf("notify: %+v", notify.Counts)
	}
}

func TestEvenArrivalsPhaseLockWithPolls(t *testing.T) {
	plan := newPollPlan(UntilEmpty, 1, 0, time.Minute)
	plan.Arrivals = rule.Even
	if mean := simulatePollLane(NewModel(plan)).MeasuredCost.PickupTime.Mean; mean != 50*ms {
		t.Errorf("mean pickup %v, expected 50ms, from alternating 0 and 100ms", mean)
	}
}

func TestTickLoopTakesOneJobPerInterval(t *testing.T) {
	plan := newPollPlan(EveryTick, 1, 0, time.Hour)
	plan.Rate = rule.PerSecond(5)
	if p := Predict(ConfigOf(plan.Knobs), plan.Arrivals); p.IsStable || p.Capacity != 5 {
		t.Errorf("at capacity: %+v", p)
	}
	plan.Rate = rule.PerSecond(10)
	if f := simulatePollLane(NewModel(plan)); f.RoundTripCount != 18000 || !enginetest.IsWithinTolerance(0.05, float64(f.Backlog()), 18000) {
		t.Errorf("over capacity: %+v", f.Counts)
	}
}

func TestKnobChangeResetsMeasurement(t *testing.T) {
	plan := newPollPlan(UntilEmpty, 4, 0, 2*time.Hour)
	rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Stagger = true })
	plan.Changes = []rule.Change{{At: time.Hour, Turn: newConfigUpdater(func(cfg *Config) { cfg.Interval, cfg.Workers = time.Second, 2 })}}
	m := simulatePollLane(NewModel(plan)).MeasuredCost
	if m.Duration != time.Hour || m.EmptyRate != 2 || !enginetest.IsWithinTolerance(0.03, m.PickupTime.Mean.Seconds(), 0.25) {
		t.Errorf("measured %+v", m)
	}
}

// A singleStepper hides a simulation's StepUntil method, so that events are processed one at a time.
type singleStepper struct{ sim.Simulation }

func TestBatchSteppingMatchesSingleStepping(t *testing.T) {
	for seed := range limitSeedCount(8) {
		plan := newPollPlan(Loop(seed%2), 12, time.Duration(seed/4)*30*ms, 8*time.Second)
		plan.Seed = seed
		plan.Rate = rule.PerSecond(200)
		plan.Arrivals = rule.Arrivals(seed / 2 % 2) // even arrivals make many events simultaneous
		plan.Changes = []rule.Change{
			{At: 2 * time.Second, Turn: newConfigUpdater(func(cfg *Config) { cfg.Workers = 3 })},
			{At: 4 * time.Second, Turn: newConfigUpdater(func(cfg *Config) { cfg.Workers = 20 }), Stall: time.Second},
			{At: 5 * time.Second, Turn: newConfigUpdater(func(cfg *Config) { cfg.BlockTimeout = 100 * ms })},
		}
		expected := sim.Simulate(sim.NewModel(plan, singleStepper{newSimulation(plan)}), rule.Never, trace.HistoryDuration)
		if actual := sim.Simulate(NewModel(plan), rule.Never, trace.HistoryDuration); !reflect.DeepEqual(actual.Lanes, expected.Lanes) {
			t.Errorf("seed %d: the lanes differ", seed)
		}
		for i, lane := range sim.Simulate(NewModel(plan), rule.Never, 0).Lanes {
			if head := expected.Lanes[i].Head; lane.Head.Counts != head.Counts || lane.Head.Lesson != head.Lesson {
				t.Errorf("seed %d, %s with no history: %+v; expected %+v", seed, lane.Name, lane.Head.Counts, head.Counts)
			}
		}
	}
}
