//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"go.uber.org/ratelimit"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/takt/takt/engine"
)

// nonBlockingRate is a limit per second that is too high for any caller to reach.
const nonBlockingRate = 1_000_000_000

// A pacingLoop calls body perSecond times per second, until body returns false.
type pacingLoop func(ctx context.Context, perSecond int, body func() bool)

func runTaktLoop(ctx context.Context, perSecond int, body func() bool) {
	for range engine.Pace(ctx, engine.PerSecond(int64(perSecond))) {
		if !body() {
			return
		}
	}
}

func runUberLoop(_ context.Context, perSecond int, body func() bool) {
	limiter := ratelimit.New(perSecond)
	for limiter.Take(); body(); {
		limiter.Take()
	}
}

func runXTimeRateLoop(ctx context.Context, perSecond int, body func() bool) {
	limiter := rate.NewLimiter(rate.Limit(perSecond), 1)
	for limiter.Wait(ctx) == nil && body() { //nolint:revive // the condition is the loop
	}
}

// newLoopRateTrial returns a trial of the rate that run achieves, from its first iteration to its last.
func (h *harness) newLoopRateTrial(run pacingLoop, perSecond int) trialFunc {
	// The clock is read every stride iterations, because reading it at each iteration would dominate the cost.
	stride := min(max(perSecond/1000, 1), 4096)
	return func() (float64, error) {
		var startTime time.Time
		var elapsed time.Duration
		iterations := -stride
		untilClockRead := 1
		run(h.ctx, perSecond, func() bool {
			untilClockRead--
			if untilClockRead > 0 {
				return true
			}
			iterations += stride
			untilClockRead = stride
			if iterations == 0 {
				startTime = time.Now()
			}
			elapsed = time.Since(startTime)
			return elapsed < h.trialDuration/2
		})
		return float64(iterations) / elapsed.Seconds(), h.ctx.Err()
	}
}

func measurePace(h *harness) error {
	measureLoops := func(perSecond int) ([]float64, error) {
		return h.measureMedians(h.newLoopRateTrial(runTaktLoop, perSecond), h.newLoopRateTrial(runUberLoop, perSecond), h.newLoopRateTrial(runXTimeRateLoop, perSecond))
	}
	maxRates, err := measureLoops(nonBlockingRate)
	if err != nil {
		return err
	}
	resultRow{
		workload: "`Pace`, ceiling", taktResult: formatRate(maxRates[0]), goal: "2× the better", isGoalMet: maxRates[0] >= 2*max(maxRates[1], maxRates[2]),
		comparison: formatPeerResult("ratelimit", formatRate(maxRates[1]), maxRates[0]/maxRates[1]) + ", " + formatPeerResult("x/time/rate", formatRate(maxRates[2]), maxRates[0]/maxRates[2]),
	}.print()
	for _, targetRate := range []int{10, 1000, 100_000, 10_000_000} {
		results, err := measureLoops(targetRate)
		if err != nil {
			return err
		}
		computeRelativeError := func(i int) float64 { return math.Abs(results[i]/float64(targetRate) - 1) }
		resultRow{
			workload: "`Pace`, error at " + formatRate(float64(targetRate)), taktResult: formatPercent(computeRelativeError(0)),
			comparison: fmt.Sprintf("ratelimit %s, x/time/rate %s", formatPercent(computeRelativeError(1)), formatPercent(computeRelativeError(2))),
			goal:       "within 0.1%", isGoalMet: computeRelativeError(0) <= rateTolerance,
		}.print()
	}
	return nil
}

func measureThrottle(h *harness) error {
	const maxOutstanding, burst = 128, 1000
	throttle, err := engine.NewThrottle(engine.Limits{Outstanding: maxOutstanding, QPS: burst, Window: burst * time.Second / nonBlockingRate})
	if err != nil {
		return err
	}
	workload := func(context.Context) (int, error) { return 0, nil }
	callTakt := func() error {
		_, err := engine.Do(h.ctx, throttle, workload)
		return err
	}
	limiter, slots := rate.NewLimiter(nonBlockingRate, burst), semaphore.NewWeighted(maxOutstanding)
	callPeer := func() error {
		if err := slots.Acquire(h.ctx, 1); err != nil {
			return err
		}
		defer slots.Release(1)
		err := limiter.Wait(h.ctx)
		if err == nil {
			_, err = workload(h.ctx)
		}
		return err
	}
	for _, callerCount := range []int{1, 64} {
		elapsed, err := h.measureMedians(newCallCostTrial(callerCount, callTakt), newCallCostTrial(callerCount, callPeer))
		if err != nil {
			return err
		}
		resultRow{
			workload: fmt.Sprintf("`Do` with both limits, %d calling", callerCount), taktResult: formatSeconds(elapsed[0]),
			comparison: formatPeerResult("x/time/rate and a semaphore", formatSeconds(elapsed[1]), elapsed[1]/elapsed[0]),
			goal:       "2×", isGoalMet: elapsed[1] >= 2*elapsed[0],
		}.print()
	}
	return nil
}

// newCallCostTrial returns a trial of the wall time per call in seconds, with the given number of concurrent callers.
func newCallCostTrial(callerCount int, call func() error) trialFunc {
	const callCount = 1 << 22
	return func() (float64, error) {
		var group sync.WaitGroup
		failures := make([]error, callerCount)
		startTime := time.Now()
		for i := range callerCount {
			group.Go(func() {
				for range callCount / callerCount {
					if err := call(); err != nil {
						failures[i] = err
						return
					}
				}
			})
		}
		group.Wait()
		return time.Since(startTime).Seconds() / callCount, errors.Join(failures...)
	}
}
