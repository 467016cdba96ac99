package poll

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
)

var pollCaseCount = flag.Uint64("poll-cases", 24, "how many sets of knobs to check predictions on")

// measurePolling simulates only the polling lane, and measures its cost after the first tenth of plan.
func measurePolling(plan engine.Plan) Cost {
	plan.Changes = []rule.Change{{At: plan.Duration / 10, Turn: newConfigUpdater(func(cfg *Config) { cfg.BlockTimeout++ })}}
	l := pollLaneSimulation{newSimulation(plan)}
	return simulatePollLane(sim.NewModel(plan, l, l.queues[Poll].writer)).MeasuredCost
}

type pollLaneSimulation struct{ *simulation }

func (l pollLaneSimulation) StepUntil(until time.Duration) {
	l.queues[Poll].processEventsBefore(min(until, l.endTime))
}

func (l pollLaneSimulation) NextEventTime() time.Duration {
	if next := l.queues[Poll].nextEventTime; next < l.endTime {
		return next
	}
	return rule.Never
}

func TestStaggerPreventsWorkerClustering(t *testing.T) {
	skipIfShort(t)
	plan := newPollPlan(UntilEmpty, 40, 2*time.Second, 10*time.Hour)
	plan.Rate = rule.PerSecond(5)
	rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Interval = 5 * time.Second })
	p, m := Predict(ConfigOf(plan.Knobs), rule.Poisson), measurePolling(plan)
	if min(p.MeanPickupTime, m.PickupTime.Mean) < 300*ms || max(p.MeanPickupTime, m.PickupTime.Mean) > 360*ms || p.EmptyRate != 6 || !enginetest.IsWithinTolerance(0.02, m.EmptyRate, 6) {
		t.Errorf("unstaggered: predicted %+v, measured %+v", p, m)
	}
	rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Stagger = true })
	if p, m := Predict(ConfigOf(plan.Knobs), rule.Poisson), measurePolling(plan); !enginetest.IsWithinTolerance(0.05, p.MeanPickupTime.Seconds(), 0.094) || !enginetest.IsWithinTolerance(0.03, m.PickupTime.Mean.Seconds(), 0.094) || !enginetest.IsWithinTolerance(0.01, p.EmptyRate, m.EmptyRate) {
		t.Errorf("staggered: predicted %+v, measured %+v", p, m)
	}
}

// generateRandomPlan returns a plan with random knobs, and a duration long enough for the mean pickup time to converge.
func generateRandomPlan(seed uint64) engine.Plan {
	random := rand.New(rand.NewPCG(seed, 0))
	drawLogUniform := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	plan := newPollPlan(Loop(random.IntN(2)), int(drawLogUniform(1, 257)), 0, 0)
	plan.Seed = seed
	rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Stagger = random.IntN(3) == 0 })
	rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Interval = time.Duration(drawLogUniform(10, 5000)) * ms })
	plan.Work = time.Duration(drawLogUniform(0.01, 50) * float64(ConfigOf(plan.Knobs).Interval))
	plan.Jitter.Share = []float64{0, 0, 0.2, 1}[random.IntN(4)]
	if random.IntN(5) == 0 {
		plan.Arrivals = rule.Even
	}
	utilization := []float64{0.02, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98}[random.IntN(9)]
	rate := utilization * ComputeCapacity(ConfigOf(plan.Knobs))
	plan.Rate = rule.Every(1, time.Duration(1e9/rate))
	jobs := max(1e5, 4000/((1-utilization)*(1-utilization)))
	roundTrips := rate + float64(ConfigOf(plan.Knobs).Workers)*(1-utilization)/ConfigOf(plan.Knobs).Interval.Seconds()
	plan.Duration = time.Duration(1e9 * max(min(jobs/rate, max(jobs, 2e6)/roundTrips), 1000*ConfigOf(plan.Knobs).Interval.Seconds()))
	return plan
}

func TestPredictIsWithinTenPercentOfSimulation(t *testing.T) {
	skipIfShort(t)
	for seed := range *pollCaseCount {
		plan := generateRandomPlan(seed)
		p, m := Predict(ConfigOf(plan.Knobs), plan.Arrivals), measurePolling(plan)
		if !enginetest.IsWithinTolerance(0.1, p.MeanPickupTime.Seconds(), m.PickupTime.Mean.Seconds()) || !enginetest.IsWithinTolerance(0.1, p.EmptyRate, m.EmptyRate) {
			t.Errorf("seed %d: predicted %v and %v/s, measured %v and %v/s", seed, p.MeanPickupTime, p.EmptyRate, m.PickupTime.Mean, m.EmptyRate)
		}
	}
}

func TestJitterReducesTickLoopCapacity(t *testing.T) {
	cfg := ConfigOf(newPollPlan(EveryTick, 1, 200*ms, 0).Knobs)
	cfg.Jitter.Share = 0.5 // half of the jobs miss a tick
	if actual := ComputeCapacity(cfg); !enginetest.IsWithinTolerance(1e-9, actual, 1/0.3) {
		t.Errorf("capacity is %v; expected 1/0.3", actual)
	}
}

func BenchmarkPollEstimate(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		plan := generateRandomPlan(seed)
		newCostEstimator(ConfigOf(plan.Knobs), plan.Arrivals).estimateCost()
	}
}
