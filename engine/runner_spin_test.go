package engine_test

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

// forEachSpinRate runs test at rates that make workers spin. It uses the real clock, because a fake clock disables spinning.
func forEachSpinRate(t *testing.T, test func(*testing.T, engine.Rate)) {
	for _, threadCount := range []int{1, 4} {
		for _, rate := range []int64{5000, 20_000} {
			if testing.Short() && (threadCount == 1) != (rate == 5000) {
				continue // two of the four combinations cover each value once
			}
			t.Run(fmt.Sprintf("rate=%v,threads=%d", rate, threadCount), func(t *testing.T) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threadCount))
				test(t, engine.PerSecond(rate))
			})
		}
	}
}

func TestSpinningStartsNoItemEarly(t *testing.T) {
	forEachSpinRate(t, func(t *testing.T, rate engine.Rate) {
		const count = 500
		plan := engine.Plan{Knobs: engine.Knobs{Rate: rate, MaxLag: time.Minute}, Count: count}
		lane := mustStart(t, plan, func(_ context.Context, n int64) engine.Outcome {
			time.Sleep(time.Duration(n%3) * ms)
			return engine.Outcome{Name: "ok"}
		}).Wait().Lanes[0]
		if lag := lane.Head.Summary.Lag; lane.Head.OK != count || lag.Min < 0 {
			t.Errorf("%+v, with lags of %+v", lane.Head.Counts, lag)
		}
	})
}

func TestSpinningContinuesWhileOperationsHang(t *testing.T) {
	forEachSpinRate(t, func(t *testing.T, rate engine.Rate) {
		const responsiveCount = 200
		count := int64(600)
		if testing.Short() {
			count = 220
		}
		var blockedCount atomic.Int64
		allBlocked := make(chan struct{})
		plan := engine.Plan{Knobs: engine.Knobs{Rate: rate, MaxLag: time.Minute}, Count: count, Timeout: time.Minute}
		head := mustStart(t, plan, func(ctx context.Context, n int64) engine.Outcome {
			if n >= responsiveCount {
				if blockedCount.Add(1) == count-responsiveCount {
					close(allBlocked)
				}
				select {
				case <-allBlocked:
				case <-ctx.Done():
				}
			}
			return engine.Outcome{Name: "ok"}
		}).Wait().Lanes[0].Head
		if head.OK != count {
			t.Errorf("counts are %+v, expected every item to succeed", head.Counts)
		}
	})
}

func TestSpinningRunnerHandlesPauseAndStop(t *testing.T) {
	forEachSpinRate(t, func(t *testing.T, rate engine.Rate) {
		r := mustStart(t, engine.Plan{Knobs: engine.Knobs{Rate: rate}}, engine.Noop)
		countStarted := func() int64 { return r.Trace().Lanes[0].Head.Started }
		for range 3 {
			r.Pause(true)
			before := countStarted()
			time.Sleep(30 * ms)
			if after := countStarted(); after != before {
				t.Errorf("%d items started in a pause", after-before)
			}
			r.Pause(false)
			for countStarted() < before+50 {
				time.Sleep(ms)
			}
		}
		r.Stop()
		if head := r.Wait().Lanes[0].Head; head.OK != head.Started {
			t.Errorf("counts are %+v, expected every item to succeed", head.Counts)
		}
	})
}
