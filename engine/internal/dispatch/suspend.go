package dispatch

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// Suspend marks the start of a period in which the process may be stopped. The time until
// [Dispatcher.Resume] is excluded from the items in flight, and one that then fails is recorded as cancelled.
func (d *Dispatcher) Suspend() {
	d.Update(func(now time.Duration) { d.suspendedAt = now })
}

// Resume ends the period that [Dispatcher.Suspend] started.
func (d *Dispatcher) Resume() {
	d.Update(func(time.Duration) {
		for _, w := range d.pool.workers {
			d.excludeSuspendedTime(w)
		}
		d.suspendedAt = rule.Never
	})
}

// excludeSuspendedTime shifts the due and start times of w's item by the time that it has spent suspended.
// The caller must hold d.mu.
func (d *Dispatcher) excludeSuspendedTime(w *worker) {
	if w.isBusy && d.suspendedAt != rule.Never {
		shift := d.now - max(d.suspendedAt, w.item.Start)
		w.item.Due += shift
		w.item.Start += shift
		w.wasSuspended = true
	}
}
