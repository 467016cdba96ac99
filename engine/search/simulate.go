package search

import (
	"context"
	"math"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// BuildPlan returns a copy of plan that runs the trial, with plan's limits and work. It ends by item count instead of duration,
// so that an item that is late at the end is measured and not skipped.
func (t Trial) BuildPlan(plan engine.Plan) engine.Plan {
	plan.Rate = rule.Every(int64(math.Round(t.Rate*10*3600)), 10*time.Hour) // exact for rates given per second, minute or hour
	if t.Rate < 1 {
		plan.Rate = rule.Every(t.ItemCount, t.Duration)
	}
	plan.Count = t.ItemCount
	plan.Seed += uint64(t.Index) // gives each stage different random numbers
	plan.Duration = 0
	plan.Changes = nil
	plan.Gates = nil
	return plan
}

// NewSimulatedRunner returns a Runner for the simulated server that server describes. The Runner calls onStep with the duration of
// each step of the virtual clock.
func NewSimulatedRunner(server engine.Plan, onStep func(context.Context, time.Duration)) Runner {
	return func(ctx context.Context, trial Trial, onTrace func(*trace.Trace) bool) (*trace.Trace, error) {
		if trial.ItemCount == 0 {
			onStep(ctx, trial.Duration)
			return nil, nil
		}
		plan := trial.BuildPlan(server)
		model := sim.NewBenchmark(plan, nil)
		step := max(trace.FrameDuration, trial.Duration/200)
		for now := step; ctx.Err() == nil; now += step {
			onStep(ctx, step)
			t := sim.Simulate(model, now, trace.HistoryDuration)
			if t.Done {
				return t, nil
			}
			if onTrace(t) { // a model cannot be stopped, so rerun it with a lower count, which is identical up to now
				plan.Count = max(t.Lanes[0].Head.Started, 1)
				model = sim.NewBenchmark(plan, nil)
				sim.Simulate(model, now, trace.HistoryDuration)
				return sim.Simulate(model, rule.Never, rule.Never), nil
			}
		}
		return nil, ctx.Err()
	}
}
