package engine

import (
	"context"
	"time"
)

// A Supply provides one input for each item, such as a row of a stream. An item is not due
// until its input is available, and the run ends after the last input.
type Supply interface {
	// Await blocks until more than known inputs have been supplied to this run, the supply has ended
	// or ctx is done. It returns the total number supplied, and whether the supply has ended.
	Await(ctx context.Context, known int64) (items int64, ended bool)
	// Claim reserves the oldest unclaimed input for item n, which is about to start. It must not block.
	Claim(n int64)
}

// readSupply passes the number of supplied inputs to the pacer, until the supply ends or ctx is done.
func (r *Runner) readSupply(ctx context.Context) {
	var inputCount int64
	for ended := false; !ended && ctx.Err() == nil; {
		inputCount, ended = r.plan.Supply.Await(ctx, inputCount)
		r.dispatcher.Update(func(now time.Duration) { r.loadRecorder.SetSupplyCount(now, inputCount, ended) })
	}
}
