package search

import (
	"context"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// runSearchOnService searches a service that keeps its state between trials, with the real driver on synctest's clock.
func runSearchOnService(t *testing.T, config Config, plan engine.Plan, behavior enginetest.ServiceBehavior) (result Result) {
	t.Helper()
	plan.Mix = config.Mix
	synctest.Test(t, func(t *testing.T) {
		operation := enginetest.NewService(behavior)
		result = runSearch(t, config, func(ctx context.Context, trial Trial, onTrace func(*trace.Trace) bool) (*trace.Trace, error) {
			if trial.ItemCount == 0 {
				time.Sleep(trial.Duration)
				return nil, nil
			}
			runner, err := engine.Start(ctx, trial.BuildPlan(plan), operation)
			if err != nil {
				return nil, err
			}
			for {
				select {
				case <-time.After(trace.FrameDuration / 2):
					if latest := runner.Trace(); !latest.Done && onTrace(latest) {
						runner.Stop()
					}
				case <-runner.Done():
					plan.First += runner.Wait().Lanes[0].Head.Due
					return runner.Wait(), nil
				}
			}
		})
	})
	t.Cleanup(func() {
		for _, s := range result.Stages {
			if t.Failed() {
				t.Log(s.Purpose, s.Rate, s.SuccessRate, s.Elapsed, s.Failure, s.LimitedBy)
			}
		}
	})
	return result
}

func TestSearchReportsRateAndBurstOfTokenBucket(t *testing.T) {
	for _, c := range []struct {
		rate, burst float64
		latency     time.Duration
		isDelaying  bool
	}{
		{40, 240, 5 * ms, false}, {40, 240, 150 * ms, false}, {40, 240, 5 * ms, true}, {33, 1000, 5 * ms, false},
		{3, 60, 5 * ms, false}, {100, 100, 5 * ms, false}, {55, 10, 5 * ms, false}, {250, 600, 20 * ms, false},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			if testing.Short() && c.rate != 55 {
				t.Skip("short mode tests one bucket")
			}
			config := newConfig(t, "p99>200ms")
			config.StageDuration = 5 * time.Second
			r := runSearchOnService(t, config, engine.Plan{}, enginetest.NewTokenBucket(c.rate, c.burst, c.latency, c.isDelaying))
			if best, _ := r.HighestPassedStage(); !r.IsConfirmed() || best.Rate > 1.015*c.rate || best.Rate < 0.95*c.rate {
				t.Errorf("sustains %v, confirmed %t, error %v; expected %v", best.Rate, r.IsConfirmed(), r.Err, c.rate)
			}
			if l := r.Limiter; l == nil || !enginetest.IsWithinTolerance(0.02, l.Rate, c.rate) || math.Abs(l.Burst-c.burst) > 2+0.1*c.burst {
				t.Errorf("limiter is %+v", l)
			}
		})
	}
}

func TestSearchInfersNoTokenBucketForOtherServers(t *testing.T) {
	var window, windowCount int64
	var previousArrival time.Duration
	degradedBucket := enginetest.NewTokenBucket(25, 1, 5*ms, false)
	for name, behavior := range map[string]enginetest.ServiceBehavior{
		"queue": enginetest.NewSingleWorkerQueue(10 * ms),
		"fixed window": func(elapsed time.Duration, _ int64) (time.Duration, engine.Outcome) {
			if current := int64(elapsed / time.Second); current != window {
				window, windowCount = current, 0
			}
			if windowCount++; windowCount > 100 {
				return ms, enginetest.StatusTooManyRequests
			}
			return 5 * ms, enginetest.StatusOK
		},
		"throughput collapse": func(elapsed time.Duration, n int64) (time.Duration, engine.Outcome) {
			gap := elapsed - previousArrival
			previousArrival = elapsed
			if gap < 10*ms {
				return degradedBucket(elapsed, n)
			}
			return 5 * ms, enginetest.StatusOK
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runSearchOnService(t, newConfig(t, "p99>200ms"), engine.Plan{}, behavior)
			assertCapacity(t, r, 100)
			if r.Limiter != nil {
				t.Errorf("limiter is %+v; expected none", r.Limiter)
			}
		})
	}
}

func TestSearchConfirmsOnlyEvaluatedGates(t *testing.T) {
	if testing.Short() {
		t.Skip("skipping extended confirmation stages in short mode")
	}
	for _, c := range []struct {
		commonWeight int
		rareLatency  time.Duration
		isConfirmed  bool
	}{{9999, ms, false}, {499, ms, true}, {499, time.Second, false}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			config := newConfig(t, "rare.p99>100ms")
			config.StartRate, config.MinRate, config.MaxRate = 100, 50, 100
			config.Mix, _ = rule.NewMix(rule.Group{Name: "common", Weight: c.commonWeight}, rule.Group{Name: "rare", Weight: 1})
			r := runSearchOnService(t, config, engine.Plan{}, func(_ time.Duration, n int64) (time.Duration, engine.Outcome) {
				if config.Mix.GroupIndexOf(n) == 1 {
					return c.rareLatency, enginetest.StatusOK
				}
				return ms, enginetest.StatusOK
			})
			if r.IsConfirmed() != c.isConfirmed {
				t.Errorf("Confirmed() is %t, with unevaluated gates %v", r.IsConfirmed(), r.UnevaluatedGates())
			}
			if c.commonWeight == 9999 && r.RequiredStageDuration() != 200*time.Second {
				t.Errorf("RequiredStage() is %v; expected 200s", r.RequiredStageDuration())
			}
		})
	}
}

// limitFileDescriptors fails a request locally while maxCount others are in flight.
func limitFileDescriptors(maxCount int, behavior enginetest.ServiceBehavior) enginetest.ServiceBehavior {
	var endTimes []time.Duration
	return func(elapsed time.Duration, n int64) (time.Duration, engine.Outcome) {
		if len(endTimes) >= maxCount && endTimes[len(endTimes)-maxCount] > elapsed {
			return 0, engine.Outcome{Name: "takt: out of file descriptors", Failed: true}
		}
		latency, outcome := behavior(elapsed, n)
		endTimes = append(endTimes, elapsed+latency)
		return latency, outcome
	}
}

func TestSearchIdentifiesBottleneckAtSingleRate(t *testing.T) {
	constant := func(time.Duration, int64) (time.Duration, engine.Outcome) { return 500 * ms, enginetest.StatusOK }
	for name, c := range map[string]struct {
		behavior       enginetest.ServiceBehavior
		maxOutstanding int
		expected       rule.Cause
	}{
		"queue":                             {enginetest.NewSingleWorkerQueue(20 * ms), 256, rule.NotHeld},
		"queue that fills every slot":       {enginetest.NewSingleWorkerQueue(20 * ms), 16, rule.NotHeld},
		"queue that uses every descriptor":  {limitFileDescriptors(30, enginetest.NewSingleWorkerQueue(20*ms)), 256, rule.NotHeld},
		"healthy, with too few slots":       {constant, 16, rule.ByOutstanding},
		"healthy, with too few descriptors": {limitFileDescriptors(30, constant), 256, rule.ByGenerator},
	} {
		t.Run(name, func(t *testing.T) {
			config := newConfig(t, "p99>2s")
			config.MinRate, config.StartRate, config.MaxRate, config.StageDuration = 90, 90, 90, 5*time.Second
			var plan engine.Plan
			plan.Outstanding = c.maxOutstanding
			if lowestFailure, failed := runSearchOnService(t, config, plan, c.behavior).LowestFailedStage(); !failed || lowestFailure.LimitedBy != c.expected {
				t.Errorf("failed %t, limited by %q; expected %q", failed, lowestFailure.LimitedBy, c.expected)
			}
		})
	}
}
