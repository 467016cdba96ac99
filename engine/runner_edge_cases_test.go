package engine_test

import (
	"context"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
)

func TestMaxRateReportsTargetCapacity(t *testing.T) {
	for name, hungItem := range map[string]int64{"all answered": -1, "one hangs": 7} {
		synctest.Test(t, func(t *testing.T) {
			workers := make(chan struct{}, 8) // 8 workers at 20 ms per item have a capacity of 400/s
			plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.Max, Limits: engine.Limits{Outstanding: 256}}, Duration: 2 * time.Second, Timeout: 30 * time.Second}
			summary := mustStart(t, plan, func(ctx context.Context, n int64) engine.Outcome {
				if n == hungItem {
					return blockUntilCancelled(ctx, n)
				}
				workers <- struct{}{}
				time.Sleep(20 * ms)
				<-workers
				return engine.Outcome{Name: "ok"}
			}).Wait().Lanes[0].Head.Summary
			if math.Abs(summary.Achieved-400) > 1 || math.Abs(summary.Succeeded-400) > 1 {
				t.Errorf("%s: achieved rate is %v and success rate is %v, expected 400", name, summary.Achieved, summary.Succeeded)
			}
		})
	}
}

func TestSummarySeparatesFailuresFromSuccesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(100)}, Count: 100, Timeout: time.Second}
		head := mustStart(t, plan, func(ctx context.Context, n int64) engine.Outcome {
			if n%5 == 0 {
				return blockUntilCancelled(ctx, n)
			}
			return engine.Outcome{Name: "200", Resent: n == 1}
		}).Wait().Lanes[0].Head
		if summary := head.Summary; summary.Failure.P50 != time.Second || summary.Succeeded != 80 || summary.Outcomes[1].Name != "timeout" || head.Resent != 1 {
			t.Errorf("unexpected counts or summary: %+v, %+v", head.Counts, summary)
		}
	})
}

func TestRunnerCountsGoexitAsFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		head := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(100)}, Count: 20}, func(_ context.Context, n int64) engine.Outcome {
			time.Sleep(ms)
			if n%2 == 1 {
				runtime.Goexit()
			}
			return engine.Outcome{Name: "ok"}
		}).Wait().Lanes[0].Head
		if head.OK != 10 || head.Failed != 10 {
			t.Errorf("counts are %+v, expected 10 OK and 10 failed", head.Counts)
		}
	})
}

func TestStartAndApplyRejectOutOfRangeValues(t *testing.T) {
	invalidChange := engine.Change{Turn: func(k *engine.Knobs) { k.Outstanding = -1 }}
	validKnobs := engine.Knobs{Rate: engine.PerSecond(10)}
	for name, plan := range map[string]engine.Plan{
		"no rate": {Count: 20}, "duration": {Knobs: validKnobs, Duration: -1}, "count": {Knobs: validKnobs, Count: -1},
		"timeout": {Knobs: validKnobs, Timeout: -1}, "max lag": {Knobs: engine.Knobs{MaxLag: -1}}, "offer": {Offers: []engine.Offer{{At: -1}}},
		"burst": {Changes: []engine.Change{{Burst: -1}}}, "a change's limit": {Changes: []engine.Change{invalidChange}},
	} {
		if _, err := engine.Start(t.Context(), plan, engine.Noop); err == nil {
			t.Fatalf("Start accepted an invalid plan: %s", name)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		r := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(1000), Limits: engine.Limits{Outstanding: 3}}}, blockUntilCancelled)
		at := r.Apply(invalidChange)
		time.Sleep(time.Second)
		r.Abort()
		if head := r.Wait().Lanes[0].Head; at != engine.Never || head.Started != 3 {
			t.Errorf("applied at %v: %+v", at, head.Counts)
		}
	})
}

func TestSuspendExcludesSuspendedTimeFromLatency(t *testing.T) {
	for work, expected := range map[time.Duration]time.Duration{500 * ms: 500 * ms, 3 * time.Second: engine.DrainTime + 50*ms, 9 * time.Second: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: engine.Every(1, time.Hour), Work: work}, Count: 1}, nil)
			time.Sleep(50 * ms)
			resume := r.Suspend()
			time.Sleep(4 * time.Second)
			resume()
			if summary := r.Wait().Lanes[0].Head.Summary; summary.Service.Max != expected || summary.Response.Max != expected {
				t.Errorf("work %v: service time is %v, expected %v", work, summary.Service.Max, expected)
			}
		})
	}
}

func TestPauseFreezesRamp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := mustStart(t, engine.Plan{Duration: 10 * time.Second, Changes: []engine.Change{enginetest.NewRateChange(0, engine.PerSecond(100), 10*time.Second)}}, engine.Noop)
		time.Sleep(2 * time.Second)
		r.Pause(true)
		time.Sleep(time.Minute)
		r.Pause(false)
		result := r.Wait()
		if paused, after := result.KnobsAt(time.Minute).Rate, result.KnobsAt(63*time.Second).Rate; paused.String() != "20/s" || after.String() != "30/s" {
			t.Errorf("rate is %v during the pause and %v 1s after it, expected 20/s and 30/s", paused, after)
		}
	})
}

func TestThrottleZeroValueAcceptsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle engine.Throttle
		if err := throttle.SetLimits(engine.Limits{QPS: 2}); err != nil {
			t.Fatal(err)
		}
		startTime := time.Now()
		for range 5 {
			_, _ = engine.Do(t.Context(), &throttle, func(context.Context) (int, error) { return 0, nil })
		}
		if elapsed := time.Since(startTime); elapsed != 2*time.Second {
			t.Errorf("5 calls took %v, expected 2s", elapsed)
		}
	})
}
