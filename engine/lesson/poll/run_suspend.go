package poll

import (
	"slices"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/suspend"
)

// Suspend prepares the run for its process to be stopped, as by Ctrl-Z. It stops the run's clock, releases
// the blocked workers, and waits up to [engine.DrainTime] for the calls in flight. Nothing is sent or
// measured until resume is called, which restores any jobs that have expired on the server.
func (r *Run) Suspend() (resume func()) {
	resumed := make(chan struct{})
	r.restoreMu.Lock()
	r.mayHaveExpired = true
	r.restoreMu.Unlock()
	var blockedCount [Notify + 1]int
	var resumeStopwatch func()
	r.withLock(func() {
		resumeStopwatch = r.stopwatch.Suspend()
		r.resumed = resumed
		for i, q := range r.lanes {
			blockedCount[i] = q.blockedCount
		}
	})
	for lane := Block; lane <= Notify && r.ctx.Err() == nil; lane++ {
		if err := r.queues.Unblock(lane, blockedCount[lane]); err != nil {
			r.stop(err)
		}
	}
	r.drainCalls()
	return func() {
		if err := r.restoreQueues(); err != nil {
			r.stop(err)
		}
		r.withLock(func() {
			resumeStopwatch()
			r.resumed = nil
		})
		close(resumed)
	}
}

// drainCalls waits up to [engine.DrainTime] for the calls in flight, and reports whether they have all ended.
func (r *Run) drainCalls() bool {
	return suspend.WaitUntilDrained(engine.DrainTime, r.inFlightCalls.Load)
}

// restoreQueues writes the waiting jobs of a suspended run to the server again. The keys
// are left to expire during a suspension, because a stopped process may never resume.
func (r *Run) restoreQueues() error {
	r.restoreMu.Lock()
	defer r.restoreMu.Unlock()
	if r.ctx.Err() != nil || !r.drainCalls() {
		return nil
	}
	for _, q := range r.lanes {
		var waiting []Job
		r.withLock(func() { waiting = slices.Clone(q.waitingJobs) })
		if err := r.queues.Restore(q.strategy, waiting); err != nil {
			return err
		}
	}
	r.mayHaveExpired = r.ctx.Err() != nil // if the run has ended, a push may have overlapped the restoration
	return nil
}

// withLockWhenResumed is like withLock, but first blocks until a suspended run resumes or ends.
func (r *Run) withLockWhenResumed(f func()) {
	for {
		var resumed chan struct{}
		r.withLock(func() {
			if r.ctx.Err() == nil {
				resumed = r.resumed
			}
			if resumed == nil {
				f()
			}
		})
		if resumed == nil {
			return
		}
		select {
		case <-resumed:
		case <-r.ctx.Done():
		}
	}
}

// callServer calls send when the run is not suspended, and counts it as in flight so that Suspend waits for it.
func (r *Run) callServer(send func() error) error {
	r.withLockWhenResumed(func() { r.inFlightCalls.Add(1) })
	defer r.inFlightCalls.Add(-1)
	return send()
}
