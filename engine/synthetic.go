package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/takt/takt/engine/internal/recorder"
)

// runSyntheticOperation is the [Operation] of a run that was started without one. It sleeps for
// the simulated service time of item n and then until any stall has ended, up to Plan.Timeout.
func (r *Runner) runSyntheticOperation(ctx context.Context, n int64) Outcome {
	var remainingWork, deadline time.Duration
	untilDeadline := cmp.Or(r.plan.Timeout, Never/2)
	r.dispatcher.Inspect(func(now time.Duration) {
		remainingWork = r.script.Knobs().WorkOf(r.plan.Seed, n)
		deadline = now + untilDeadline
	})
	for {
		if !r.sleeper.Sleep(ctx, min(remainingWork, untilDeadline)) {
			return Outcome{Name: "cancelled", Failed: true}
		}
		if remainingWork >= untilDeadline {
			return recorder.TimeoutOutcome
		}
		r.dispatcher.Inspect(func(now time.Duration) {
			remainingWork = r.loadRecorder.StalledUntil() - now
			untilDeadline = deadline - now
		})
		if remainingWork <= 0 {
			return recorder.SuccessOutcome
		}
	}
}
