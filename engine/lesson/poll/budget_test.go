package poll

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
)

func TestMonthlyCostAndBudgetIntervalMatchFormulas(t *testing.T) {
	cfg := ConfigOf(newPollPlan(UntilEmpty, 1, 0, 0).Knobs)
	if actual := CostPerMonth(Predict(cfg, rule.Poisson).RoundTripRate, 0.40); math.Round(actual*100) != 726 {
		t.Errorf("monthly cost is %v; expected 7.26", actual)
	}
	cfg.WaitBudget = 150 * ms
	if actual := FindIntervalForBudget(cfg, rule.Poisson); actual != 300*ms {
		t.Errorf("interval is %v; expected 300ms", actual)
	}
	cfg.Work = 400 * ms // the mean queueing delay is 800 ms
	if actual := FindIntervalForBudget(cfg, rule.Poisson); actual != 0 {
		t.Errorf("interval is %v; expected 0 for an unreachable budget", actual)
	}
	cfg.Workers = 4
	cfg.Interval = FindIntervalForBudget(cfg, rule.Poisson)
	if actual := Predict(cfg, rule.Poisson).MeanPickupTime; actual > cfg.WaitBudget || actual < 140*ms {
		t.Errorf("interval %v gives a pickup time of %v; expected 140ms to 150ms", cfg.Interval, actual)
	}
}

func TestPriceAndBudgetDoNotResetMeasurementOrCache(t *testing.T) {
	plan := newPollPlan(UntilEmpty, 3, 70*ms, time.Minute)
	update := newConfigUpdater(func(cfg *Config) { cfg.Price, cfg.WaitBudget = 2, time.Second })
	plan.Changes = []rule.Change{{At: time.Second, Turn: update}}
	if duration := simulatePollLane(NewModel(plan)).MeasuredCost.Duration; duration != time.Minute {
		t.Errorf("measurement duration is %v; expected 1m", duration)
	}
	expected := Predict(ConfigOf(plan.Knobs), plan.Arrivals)
	update(&plan.Knobs)
	predictor := Predictor{Arrivals: plan.Arrivals, NonBlocking: true}
	if actual, isAvailable := predictor.PredictLane(Poll, ConfigOf(plan.Knobs)); !isAvailable || actual != expected {
		t.Errorf("prediction is %+v; expected the cached %+v", actual, expected)
	}
}

func TestPredictLaneMatchesBlockingSimulation(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		workers int
		work    time.Duration
	}{{1, 0}, {1, 300 * ms}, {3, 0}, {3, time.Second}, {8, 3400 * ms}} {
		plan := newPollPlan(UntilEmpty, c.workers, c.work, 40*time.Hour)
		rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Interval = time.Minute })
		plan.Jitter.Share = 0.5
		plan.Seed = 7
		lanes := sim.Simulate(NewModel(plan), rule.Never, 0).Lanes
		for lane := Block; lane <= Notify; lane++ {
			p, m := PredictLane(lane, ConfigOf(plan.Knobs), plan.Arrivals), FrameStateOf(lanes[lane].Head).MeasuredCost
			pickupAgrees := enginetest.IsWithinTolerance(0.1, p.MeanPickupTime.Seconds(), m.PickupTime.Mean.Seconds())
			if !pickupAgrees || !enginetest.IsWithinTolerance(0.1, p.EmptyRate, m.EmptyRate) || !enginetest.IsWithinTolerance(0.02, p.RoundTripRate, m.RoundTripRate) {
				t.Errorf("%+v, %s: predicted %+v, measured %+v", c, lane, p, m)
			}
		}
	}
}
