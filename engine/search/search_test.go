package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

func newConfig(t *testing.T, gates ...string) Config {
	t.Helper()
	config := Config{MinRate: 1, StartRate: 10, MaxRate: 1e6, StageDuration: 2 * time.Second}
	for _, text := range gates {
		gate, err := trace.ParseGate(text)
		if err != nil {
			t.Fatal(err)
		}
		config.Gates = append(config.Gates, gate)
	}
	return config
}

func newServerPlan(workers int, work time.Duration) engine.Plan {
	var plan engine.Plan
	plan.Outstanding = workers
	plan.Work = work
	return plan
}

func newRunner(server engine.Plan) Runner {
	return NewSimulatedRunner(server, func(context.Context, time.Duration) {})
}

// newVaryingRunner returns a Runner that calls change on a copy of the server plan before each trial.
func newVaryingRunner(server engine.Plan, change func(Trial, *engine.Plan)) Runner {
	return func(ctx context.Context, trial Trial, onTrace func(*trace.Trace) bool) (*trace.Trace, error) {
		changed := server
		change(trial, &changed)
		return newRunner(changed)(ctx, trial, onTrace)
	}
}

func runSearch(t *testing.T, config Config, runner Runner) Result {
	return Run(t.Context(), config, runner, func(Result) {})
}

func assertCapacity(t *testing.T, r Result, capacity float64) {
	t.Helper()
	best, _ := r.HighestPassedStage()
	lowestFailure, _ := r.LowestFailedStage()
	if math.Abs(best.Rate/capacity-1) <= 0.05 && best.Purpose == PurposeConfirm && lowestFailure.Rate > best.Rate && lowestFailure.Rate <= 1.05*best.Rate {
		return
	}
	t.Errorf("passed at %v and failed at %v; expected %v within 5%%; error %v", best.Rate, lowestFailure.Rate, capacity, r.Err)
	for _, s := range r.Stages {
		t.Log(s.Purpose, s.Rate, s.SuccessRate, s.Elapsed, s.Failure)
	}
}

func TestSearchFindsCapacityOfSimulatedServers(t *testing.T) {
	for _, server := range []struct {
		workers   int
		work      time.Duration
		seedCount uint64
	}{
		{1, 200 * ms, 10}, {10, 2000 * ms, 10}, {2, 90 * ms, 10}, {6, 20 * ms, 10}, {50, 35 * ms, 3}, {64, 7 * ms, 2}, {250, 5 * ms, 1},
	} {
		capacity := float64(server.workers) / server.work.Seconds()
		for _, gateFactor := range []time.Duration{5, 100} { // under the loose gate, only queue growth reveals an overload
			for seed := range server.seedCount {
				t.Run(fmt.Sprintf("%.0f per second, gate at %d times the work, seed %d", capacity, gateFactor, seed), func(t *testing.T) {
					if testing.Short() && (seed > 0 || server.workers != 6) {
						t.Skip("short mode tests one server with one seed")
					}
					plan := newServerPlan(server.workers, server.work)
					plan.Jitter.Share = 0.3
					plan.Seed = seed << 32
					assertCapacity(t, runSearch(t, newConfig(t, "p99>"+(gateFactor*server.work).String()), newRunner(plan)), capacity)
				})
			}
		}
	}
}

func TestSearchStopsOverloadedStagesEarly(t *testing.T) {
	r := runSearch(t, newConfig(t, "p99>100ms"), newRunner(newServerPlan(7, 40*ms)))
	assertCapacity(t, r, 175)
	excess := 0.0 // items sent beyond the server's capacity
	for _, s := range r.Stages {
		excess += max(float64(s.Stats[0].Due)*(1-175/s.Rate), 0)
		if s.Rate > 200 && (!s.HasEndedEarly || s.Elapsed > s.Duration/2) {
			t.Errorf("the stage at %v ran for %v", s.Rate, s.Elapsed)
		}
	}
	if excess > 60 {
		t.Errorf("the server was sent %.0f items too many", excess)
	}
}

func TestSearchAppliesDefaultErrorGate(t *testing.T) {
	r := runSearch(t, newConfig(t, "p50>1s"), newVaryingRunner(newServerPlan(0, 20*ms), func(trial Trial, p *engine.Plan) {
		if trial.Rate > 500 { // about 10% of the requests time out
			p.Jitter.Share = 0.5
			p.Timeout = 28 * ms
		}
	}))
	assertCapacity(t, r, 500)
	if lowestFailure, _ := r.LowestFailedStage(); lowestFailure.Failure.Gate != "errors>1%" || lowestFailure.LimitedBy != rule.NotHeld {
		t.Errorf("failure is %+v, limited by %q; expected errors>1%% and no limit in takt", lowestFailure.Failure, lowestFailure.LimitedBy)
	}
}

func TestSearchRetriesTransientFailure(t *testing.T) {
	for slowStageIndex := range 7 {
		if testing.Short() && slowStageIndex%3 != 0 {
			continue
		}
		stages := 0
		assertCapacity(t, runSearch(t, newConfig(t, "p99>100ms"), newVaryingRunner(newServerPlan(6, 20*ms), func(trial Trial, p *engine.Plan) {
			if trial.Purpose != PurposeCooldown && trial.Purpose != PurposeProbe {
				if stages == slowStageIndex {
					p.Work = 150 * ms
					p.Outstanding = 0
				}
				stages++
			}
		})), 300)
	}
}

func TestSearchLowersRateAfterFailedConfirmation(t *testing.T) {
	assertCapacity(t, runSearch(t, newConfig(t, "p99>100ms"), newVaryingRunner(newServerPlan(6, 20*ms), func(trial Trial, p *engine.Plan) {
		if trial.Purpose == PurposeConfirm {
			p.Outstanding = 4
		}
	})), 200)
}

func TestSearchWaitsForTargetToRecover(t *testing.T) {
	newSlowRecoveryRunner := func(recoveryTime time.Duration) Runner {
		var remaining time.Duration
		return newVaryingRunner(newServerPlan(6, 20*ms), func(trial Trial, p *engine.Plan) {
			if remaining > 0 {
				p.Work = 500 * ms
			}
			remaining -= trial.Duration
			if trial.Rate > 300 {
				remaining = recoveryTime
			}
		})
	}
	assertCapacity(t, runSearch(t, newConfig(t, "p99>100ms"), newSlowRecoveryRunner(20*time.Second)), 300)
	r := runSearch(t, newConfig(t, "p99>100ms"), newSlowRecoveryRunner(time.Hour))
	if best, _ := r.HighestPassedStage(); !errors.Is(r.Err, errNoRecovery) || best.Rate != 160 {
		t.Errorf("error is %v and best rate is %v; expected errNoRecovery and 160", r.Err, best.Rate)
	}
}

func TestSearchStopsAtRangeBounds(t *testing.T) {
	config := newConfig(t, "p99>100ms", "rate<200")
	config.MaxRate = 123
	r := runSearch(t, config, newRunner(newServerPlan(6, 20*ms)))
	best, _ := r.HighestPassedStage()
	if _, failed := r.LowestFailedStage(); failed || best.Rate != 123 || best.Purpose != PurposeConfirm || !r.Verdicts()[0].Failed {
		t.Errorf("best trial is %+v with verdicts %v; expected a confirmed rate of 123 and a failed gate", best.Trial, r.Verdicts())
	}
	r = runSearch(t, config, newRunner(newServerPlan(0, 200*ms)))
	lowestFailure, _ := r.LowestFailedStage()
	if _, passed := r.HighestPassedStage(); passed || lowestFailure.Rate != 1 || !r.IsComplete() {
		t.Errorf("a slow server passed, or the search stopped at %v", lowestFailure.Rate)
	}
}

func TestSearchReportsGeneratorLimit(t *testing.T) {
	throttled := newServerPlan(0, 20*ms)
	throttled.QPS = 300
	for expected, server := range map[rule.Cause]engine.Plan{rule.ByOutstanding: newServerPlan(6, 20*ms), rule.ByQPS: throttled} {
		if lowestFailure, _ := runSearch(t, newConfig(t, "p99>100ms"), newRunner(server)).LowestFailedStage(); lowestFailure.LimitedBy != expected {
			t.Errorf("limited by %q; expected %q", lowestFailure.LimitedBy, expected)
		}
	}
}

func TestSearchKeepsPartialResultOnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := Run(ctx, newConfig(t, "p99>100ms"), newRunner(newServerPlan(6, 20*ms)), func(r Result) {
		if r.Current.Rate == 80 && r.Current.Elapsed > 0 {
			cancel()
		}
	})
	best, _ := r.HighestPassedStage()
	if _, failed := r.LowestFailedStage(); !r.Interrupted || r.Err != nil || best.Rate != 40 || failed {
		t.Errorf("best rate is %v after %d stages; expected an interrupted search at 40", best.Rate, len(r.Stages))
	}
}
