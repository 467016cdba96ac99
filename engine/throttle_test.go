package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
)

func mustNewThrottle(t testing.TB, limits engine.Limits) *engine.Throttle {
	t.Helper()
	throttle, err := engine.NewThrottle(limits)
	if err != nil {
		t.Fatal(err)
	}
	return throttle
}

// newTimedTask returns a function that sleeps for duration and returns its start as an offset from startTime.
func newTimedTask(startTime time.Time, duration time.Duration) func(context.Context) (time.Duration, error) {
	return func(context.Context) (time.Duration, error) {
		defer time.Sleep(duration)
		return time.Since(startTime), nil
	}
}

func waitForStartTime(h *engine.Handle[time.Duration]) time.Duration {
	start, _ := h.Wait()
	return start
}

func TestThrottleMatchesReferenceModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		limits, offers := enginetest.DrawOffers(rt)
		var starts []time.Duration
		synctest.Test(t, func(t *testing.T) {
			throttle, startTime := mustNewThrottle(t, limits), time.Now()
			var handles []*engine.Handle[time.Duration]
			for _, offer := range offers {
				time.Sleep(offer.At - time.Since(startTime))
				handles = append(handles, engine.Go(t.Context(), throttle, newTimedTask(startTime, offer.Length)))
			}
			for _, h := range handles {
				starts = append(starts, waitForStartTime(h))
			}
		})
		if expected := enginetest.ComputeEarliestStarts(limits, offers); !slices.Equal(starts, expected) {
			rt.Fatalf("starts at %v, expected %v", starts, expected)
		}
	})
}

func TestThrottleCancelledCallUsesNoQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, startTime := mustNewThrottle(t, engine.Limits{QPS: 1}), time.Now()
		failure := errors.New("failed")
		if _, err := engine.Do(t.Context(), throttle, func(context.Context) (int, error) { return 0, failure }); !errors.Is(err, failure) {
			t.Errorf("actual %v, expected the function's own error", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 300*ms)
		defer cancel()
		unexpectedCall := func(context.Context) (int, error) { t.Error("a cancelled function ran"); return 0, nil }
		cancelled, queued := engine.Go(ctx, throttle, unexpectedCall), engine.Go(t.Context(), throttle, newTimedTask(startTime, 0))
		if _, err := cancelled.Wait(); !errors.Is(err, context.DeadlineExceeded) || time.Since(startTime) != 300*ms {
			t.Errorf("actual %v after %v", err, time.Since(startTime))
		}
		if start := waitForStartTime(queued); start != time.Second {
			t.Errorf("the next call started at %v, expected 1s", start)
		}
		time.Sleep(time.Hour)
		if _, err := engine.Do(ctx, throttle, unexpectedCall); err == nil {
			t.Error("an idle throttle ignored a cancelled context")
		}
	})
}

func TestSetLimitsPreservesWindowHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, startTime := mustNewThrottle(t, engine.Limits{}), time.Now()
		setLimits := func(limits engine.Limits) {
			if err := throttle.SetLimits(limits); err != nil {
				t.Fatal(err)
			}
		}
		for range 100 {
			waitForStartTime(engine.Go(t.Context(), throttle, newTimedTask(startTime, 0)))
		}
		setLimits(engine.Limits{QPS: 100})
		first, second := engine.Go(t.Context(), throttle, newTimedTask(startTime, 0)), engine.Go(t.Context(), throttle, newTimedTask(startTime, 0))
		time.Sleep(400 * ms)
		setLimits(engine.Limits{QPS: 101})
		if a, b := waitForStartTime(first), waitForStartTime(second); a != 400*ms || b != time.Second {
			t.Errorf("started at %v and %v", a, b)
		}
		if throttle.SetLimits(engine.Limits{QPS: -1}) == nil {
			t.Error("a negative limit was accepted")
		}
	})
}

func TestDrainWaitsForRunningAndQueuedCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, startTime := mustNewThrottle(t, engine.Limits{Outstanding: 1}), time.Now()
		if err := throttle.Drain(t.Context()); err != nil {
			t.Errorf("idle: %v", err)
		}
		engine.Go(t.Context(), throttle, newTimedTask(startTime, time.Second))
		last := engine.Go(t.Context(), throttle, func(context.Context) (int, error) { time.Sleep(time.Second); return 0, errors.New("failed") })
		ctx, cancel := context.WithTimeout(t.Context(), 10*ms)
		defer cancel()
		if throttle.Drain(ctx) == nil {
			t.Error("drained while work ran")
		}
		if err := throttle.Drain(t.Context()); err != nil || time.Since(startTime) != 2*time.Second {
			t.Errorf("actual %v after %v", err, time.Since(startTime))
		}
		select {
		case <-last.Done():
		default:
			t.Error("drained before the last handle was done")
		}
	})
}

func TestAllReturnsResultsInOrderOrFirstError(t *testing.T) {
	type task = func(context.Context) (time.Duration, error)
	synctest.Test(t, func(t *testing.T) {
		startTime := time.Now()
		starts, err := engine.All(t.Context(), engine.Limits{Outstanding: 2}, []task{newTimedTask(startTime, 3*ms), newTimedTask(startTime, ms), newTimedTask(startTime, ms)})
		if err != nil || !slices.Equal(starts, []time.Duration{0, 0, ms}) {
			t.Errorf("actual %v, %v", starts, err)
		}
		if none, err := engine.All[int](t.Context(), engine.Limits{}, nil); err != nil || len(none) != 0 {
			t.Errorf("no functions: %v, %v", none, err)
		}
		failure := errors.New("failed")
		_, err = engine.All(t.Context(), engine.Limits{Outstanding: 2}, []task{
			func(ctx context.Context) (time.Duration, error) { <-ctx.Done(); return 0, ctx.Err() },
			func(context.Context) (time.Duration, error) { return 0, failure },
			func(context.Context) (time.Duration, error) { t.Error("ran after the failure"); return 0, nil },
		})
		if !errors.Is(err, failure) {
			t.Errorf("actual %v, expected the first error", err)
		}
		defer func() {
			if p, ok := recover().(*engine.Panic); !ok || p.Value != "boom" {
				t.Errorf("recovered %v", p)
			}
		}()
		_, _ = engine.All(t.Context(), engine.Limits{}, []task{func(context.Context) (time.Duration, error) { panic("boom") }})
	})
}

// A stressTest calls a throttle from 5,000 goroutines, some of which are cancelled or panic.
type stressTest struct {
	mu                                         sync.Mutex
	startTimes                                 []time.Duration
	runningCount, maxRunningCount              int
	panicCount, recoveredCount, cancelledCount int
}

func (s *stressTest) incrementCounter(n *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*n++
}

func (s *stressTest) runCallers(t *testing.T, limits engine.Limits) {
	const callers = 5000
	throttle := mustNewThrottle(t, limits)
	startTime := time.Now()
	random := rand.New(rand.NewPCG(1, 2))
	randomDuration := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	var group sync.WaitGroup
	for i := range callers {
		delay := randomDuration(50 * ms)
		timeout := randomDuration(400 * ms)
		duration := randomDuration(200 * time.Microsecond)
		work := func(context.Context) (int, error) {
			s.mu.Lock()
			s.runningCount++
			s.startTimes, s.maxRunningCount = append(s.startTimes, time.Since(startTime)), max(s.maxRunningCount, s.runningCount)
			s.mu.Unlock()
			time.Sleep(duration)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.runningCount--
			if i%7 == 0 {
				s.panicCount++
				panic("boom")
			}
			return i, nil
		}
		group.Go(func() {
			defer func() {
				if recover() != nil {
					s.incrementCounter(&s.recoveredCount)
				}
			}()
			time.Sleep(delay)
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			call := func() (int, error) { return engine.Do(ctx, throttle, work) }
			if i%2 == 0 {
				call = engine.Go(ctx, throttle, work).Wait
			}
			if actual, err := call(); err != nil {
				s.incrementCounter(&s.cancelledCount)
			} else if actual != i {
				t.Errorf("caller %d actual %d's result", i, actual)
			}
		})
	}
	group.Wait()
	if err := throttle.Drain(t.Context()); err != nil || s.maxRunningCount > limits.Outstanding || s.recoveredCount != s.panicCount || len(s.startTimes)+s.cancelledCount != callers {
		t.Errorf("drain %v, peak %d, recovered %d of %d panics, %d ran, %d cancelled", err, s.maxRunningCount, s.recoveredCount, s.panicCount, len(s.startTimes), s.cancelledCount)
	}
}

func TestThrottleUnderConcurrentCallers(t *testing.T) {
	if testing.Short() {
		t.Skip("starts 10,000 goroutines")
	}
	limits := engine.Limits{Outstanding: 8, QPS: 100, Window: 10 * ms}
	t.Run("real clock", func(t *testing.T) { new(stressTest).runCallers(t, limits) })
	synctest.Test(t, func(t *testing.T) {
		var s stressTest
		s.runCallers(t, limits)
		for i, start := range s.startTimes[limits.QPS:] {
			if start-s.startTimes[i] < limits.Window {
				t.Fatalf("%d starts from %v to %v", limits.QPS+1, s.startTimes[i], start)
			}
		}
		if s.panicCount == 0 || s.cancelledCount == 0 {
			t.Errorf("%d panics and %d cancellations, expected at least one of each", s.panicCount, s.cancelledCount)
		}
	})
}
