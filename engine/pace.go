package engine

import (
	"context"
	"iter"
	"time"

	"github.com/takt/takt/engine/internal/clock"
)

// A Tick is one iteration of [Pace].
type Tick struct {
	N         int64 // the index of the iteration, starting at 0
	startTime *time.Time
	dueOffset time.Duration
}

// Due returns when the tick was due; time.Since(tick.Due()) is its lag.
func (t Tick) Due() time.Time { return t.startTime.Add(t.dueOffset) }

// Pace yields tick n at n / rate after the loop begins, until ctx is done. If the loop
// falls behind, overdue ticks are yielded immediately, so none is lost. Pace starts no goroutine.
func Pace(ctx context.Context, rate Rate) iter.Seq[Tick] {
	return func(yield func(Tick) bool) {
		timer := clock.NewTimer()
		defer timer.Stop()
		defer context.AfterFunc(ctx, func() { timer.Set(0) })()

		startTime := time.Now()
		var now time.Duration // the latest clock reading; ticks due by then skip reading the clock
		for n := int64(0); ctx.Err() == nil; {
			due := rate.Due(n)
			if due > now {
				now = time.Since(startTime)
			}
			if due > now {
				timer.Set(due - now)
				if ctx.Err() == nil {
					timer.Wait()
				}
				continue
			}
			if !yield(Tick{n, &startTime, due}) {
				return
			}
			n++
		}
	}
}
