package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func mustStart(t *testing.T, plan engine.Plan, op engine.Operation) *engine.Runner {
	t.Helper()
	r, err := engine.Start(t.Context(), plan, op)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func blockUntilCancelled(ctx context.Context, _ int64) engine.Outcome {
	<-ctx.Done()
	return engine.Outcome{Name: "cancelled", Failed: true}
}

func TestRunnerMatchesSimulation(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		plan := enginetest.DrawPlan(rt)
		var realTimeTrace *engine.Trace
		synctest.Test(t, func(t *testing.T) { realTimeTrace = mustStart(t, plan, nil).Wait() })
		enginetest.AssertTracesMatch(rt, realTimeTrace, sim.Simulate(sim.NewBenchmark(plan, nil), engine.Never, trace.HistoryDuration))
		if head := realTimeTrace.Lanes[0].Head; head.Due != head.Started+head.Skipped || head.Running() != 0 {
			rt.Fatalf("items are unaccounted for: %+v", head.Counts)
		}
	})
}

func TestPauseCreatesNoBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(10)}, Duration: 2 * time.Second}
		r := mustStart(t, plan, func(context.Context, int64) engine.Outcome { calls.Add(1); return engine.Outcome{Name: "ok"} })
		time.Sleep(950 * ms)
		r.Pause(true)
		time.Sleep(time.Minute)
		if result := r.Trace(); !result.Paused || calls.Load() != 10 || result.Lanes[0].Head.Backlog() != 0 {
			t.Errorf("while paused: %d calls, %+v", calls.Load(), result.Lanes[0].Head)
		}
		r.Pause(false)
		head := r.Wait().Lanes[0].Head
		if summary := head.Summary; head.Started != 20 || summary.Lag.Max != 0 || summary.Span != 2*time.Second || summary.Achieved != 10 {
			t.Errorf("unexpected counts or summary: %+v, %+v", head.Counts, summary)
		}
	})
}

func TestTraceAdvancesWhileOperationsHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(1e6), MaxLag: 10 * time.Second, Limits: engine.Limits{Outstanding: 8}}}, blockUntilCancelled)
		time.Sleep(15*time.Second + ms)
		if head := r.Trace().Lanes[0].Head; head.Backlog() != 10e6 || head.Running() != 8 || head.Summary.LimitedBy != engine.ByOutstanding {
			t.Errorf("%+v, limited by %v", head.Counts, head.Summary.LimitedBy)
		}
		stopTime := time.Now()
		r.Stop()
		result := r.Wait()
		if head := result.Lanes[0].Head; !result.Interrupted || head.Cancelled != 8 || head.Backlog() != 0 || time.Since(stopTime) != engine.DrainTime {
			t.Errorf("%+v after %v", head.Counts, time.Since(stopTime))
		}
	})
}

func TestRunnerCompletesInFlightItemsAfterDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(10), Work: 20 * time.Second}, Duration: time.Second}, nil).Wait()
		if head := result.Lanes[0].Head; head.OK != 10 || result.Interrupted || head.Summary.Span != time.Second {
			t.Errorf("unexpected counts: %+v", head.Counts)
		}
	})
}

func TestMaxRateReachesConcurrencyLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.Max, Work: 100 * ms, Limits: engine.Limits{Outstanding: 5}}, Duration: time.Second}
		if head := mustStart(t, plan, nil).Wait().Lanes[0].Head; head.Due != 50 || head.OK != 50 || head.Summary.Achieved != 50 || head.Summary.LimitedBy != engine.NotHeld {
			t.Errorf("unexpected counts or summary: %+v, %+v", head.Counts, head.Summary)
		}
	})
}

func TestRunnerCountsPanicsAndCapsOutcomeNames(t *testing.T) {
	head := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.Max, Limits: engine.Limits{Outstanding: 1}}, Count: 1000}, func(_ context.Context, n int64) engine.Outcome {
		if n%2 == 0 {
			panic("boom")
		}
		return engine.Outcome{Name: fmt.Sprint(n)}
	}).Wait().Lanes[0].Head
	outcomes := head.Summary.Outcomes
	if head.Failed != 500 || head.OK != 500 || len(outcomes) != trace.MaxOutcomes+1 || !strings.Contains(outcomes[0].Name, "boom") || outcomes[1].Name != "other" {
		t.Errorf("unexpected counts or summary: %+v, %+v", head.Counts, outcomes)
	}
}

func TestRunnerRunsEachItemOnceInRealTime(t *testing.T) {
	for _, rate := range []engine.Rate{engine.PerSecond(200_000), engine.Max} {
		runs := make([]atomic.Int32, 20_000)
		plan := engine.Plan{Knobs: engine.Knobs{Rate: rate, Limits: engine.Limits{Outstanding: 64}}, Count: int64(len(runs))}
		mustStart(t, plan, func(_ context.Context, n int64) engine.Outcome {
			runs[n].Add(1)
			if n%1000 == 0 {
				time.Sleep(2 * ms) // a fast operation that occasionally blocks
			}
			return engine.Outcome{Name: "ok"}
		}).Wait()
		for n := range runs {
			if actual := runs[n].Load(); actual != 1 {
				t.Fatalf("at %v, item %d ran %d times, expected 1", rate, n, actual)
			}
		}
	}
}
