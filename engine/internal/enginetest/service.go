package enginetest

import (
	"context"
	"sync"
	"time"

	"github.com/takt/takt/engine"
)

// A ServiceBehavior returns the latency and the outcome of request n, which arrives at the time elapsed. Calls are serialized.
type ServiceBehavior func(elapsed time.Duration, n int64) (time.Duration, engine.Outcome)

// These are the outcomes of a simulated service.
var (
	StatusOK              = engine.Outcome{Name: "200"}
	StatusTooManyRequests = engine.Outcome{Name: "429", Failed: true}
	StatusUnavailable     = engine.Outcome{Name: "503", Failed: true}
)

// NewService returns an operation that sleeps for the latency that behavior returns. It is for use under testing/synctest.
func NewService(behavior ServiceBehavior) engine.Operation {
	var mu sync.Mutex
	startTime := time.Now()
	return func(ctx context.Context, n int64) engine.Outcome {
		mu.Lock()
		latency, outcome := behavior(time.Since(startTime), n)
		mu.Unlock()
		select {
		case <-time.After(latency):
			return outcome
		case <-ctx.Done():
			return engine.Outcome{Name: "cancelled", Failed: true}
		}
	}
}

// NewTokenBucket returns a limiter that starts full, and rejects requests immediately or, if isDelaying, delays them until a token is available.
func NewTokenBucket(rate, burst float64, latency time.Duration, isDelaying bool) ServiceBehavior {
	tokens := burst
	var updated time.Duration
	return func(elapsed time.Duration, _ int64) (time.Duration, engine.Outcome) {
		tokens = min(tokens+rate*(elapsed-updated).Seconds(), burst)
		updated = elapsed
		if tokens < 1 && !isDelaying {
			return time.Millisecond, StatusTooManyRequests
		}
		tokens--
		return latency + time.Duration(max(-tokens, 0)/rate*float64(time.Second)), StatusOK
	}
}

// NewSingleWorkerQueue returns a server with one worker and an unbounded FIFO queue.
func NewSingleWorkerQueue(serviceTime time.Duration) ServiceBehavior {
	var idleAt time.Duration
	return func(elapsed time.Duration, _ int64) (time.Duration, engine.Outcome) {
		idleAt = max(idleAt, elapsed) + serviceTime
		return idleAt - elapsed, StatusOK
	}
}
