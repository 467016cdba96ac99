package engine

import (
	"context"
	"errors"
	"time"

	"github.com/takt/takt/engine/internal/recorder"
)

// An Operation executes item n of a run and returns its outcome. It is called
// concurrently from many goroutines, and must return promptly once ctx is done.
type Operation func(ctx context.Context, n int64) Outcome

// Noop is an [Operation] that succeeds immediately. It measures the overhead of the load generator.
func Noop(context.Context, int64) Outcome { return recorder.SuccessOutcome }

// withTimeout wraps op so that an item that reaches timeout fails, regardless of the outcome that op returns.
func (op Operation) withTimeout(timeout time.Duration) Operation {
	return func(ctx context.Context, n int64) Outcome {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		outcome := op(ctx, n)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return recorder.TimeoutOutcome
		}
		return outcome
	}
}
