package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/internal/suspend"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// maxQueueLength is the number of waiting jobs in one real queue at which a [Run] stops with an error.
const maxQueueLength = 100_000

// A Run executes the poll lesson on a real server, in real time. Its methods are safe for concurrent use.
type Run struct {
	plan          engine.Plan
	queues        QueueServer
	ctx           context.Context // done when the run should end
	stop          context.CancelCauseFunc
	timer         clock.Timer
	latestTrace   atomic.Pointer[trace.Trace]
	done          chan struct{}
	goroutines    sync.WaitGroup
	sleeper       clock.Sleeper
	stopwatch     *suspend.Stopwatch
	inFlightCalls atomic.Int64 // the number of calls to the server in progress

	mu             sync.Mutex
	now            time.Duration
	script         *recorder.Script
	jobPacer       *rule.Pacer
	isProducerLate bool // the latest job was pushed at least two grace periods after its due time
	lanes          [Notify + 1]*serverQueue

	resumed chan struct{} // closed on resumption; nil unless the run is suspended

	restoreMu      sync.Mutex // guards mayHaveExpired; acquired before mu
	mayHaveExpired bool       // a suspension may have let the queues expire on the server
}

var errPlanEnded = errors.New("the plan has ended")

// Start runs plan against queues in the background, until the plan ends, the server fails or ctx is done.
func Start(ctx context.Context, plan engine.Plan, queues QueueServer) *Run {
	r := newRun(ctx, plan, queues)
	go r.run(ctx)
	return r
}

func newRun(ctx context.Context, plan engine.Plan, queues QueueServer) *Run {
	plan.Knobs = clearLimits(plan.Knobs)
	r := &Run{
		plan: plan, queues: queues, stopwatch: suspend.NewStopwatch(), timer: clock.NewTimer(), done: make(chan struct{}),
		script: recorder.NewScript(plan.Knobs, plan.Changes), jobPacer: rule.NewPacer(plan.Pacing(), rule.CatchUp),
	}
	// Cancellation of ctx is a request to stop, not a failure, regardless of its cause.
	r.ctx, r.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	for strategy := Poll; strategy <= Notify; strategy++ {
		r.lanes[strategy] = newServerQueue(strategy, plan)
	}
	r.withLock(func() { r.latestTrace.Store(r.snapshot()) })
	return r
}

// Trace returns the latest trace without waiting.
func (r *Run) Trace() *trace.Trace { return r.latestTrace.Load() }

// Done returns a channel that is closed when the workers have exited and the final trace is published.
func (r *Run) Done() <-chan struct{} { return r.done }

// Stop ends the run.
func (r *Run) Stop() { r.stop(context.Canceled) }

// Apply schedules change c for c.At or the current time, whichever is later, and returns that time.
func (r *Run) Apply(c rule.Change) time.Duration {
	r.withLock(func() {
		c.At = max(c.At, r.now)
		r.script.AddChange(c)
		if r.ctx.Err() == nil {
			r.applyChanges()
			r.latestTrace.Store(r.snapshot())
		}
	})
	r.timer.Set(0)
	return c.At
}

// withLock calls f with r.mu held, after updating r.now and advancing every lane to it.
func (r *Run) withLock(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = min(r.stopwatch.Elapsed(), r.plan.Pacing().EndTime())
	for _, q := range r.lanes {
		q.writer.AdvanceTo(r.now)
	}
	f()
}

func (r *Run) run(ctx context.Context) {
	defer close(r.done)
	defer context.AfterFunc(ctx, r.Stop)()
	defer r.timer.Stop()
	defer r.sleeper.Close()
	defer context.AfterFunc(r.ctx, func() { r.timer.Set(0) })()
	r.withLock(func() {
		for _, q := range r.lanes {
			r.restartWorkers(q)
		}
	})
	r.goroutines.Go(r.publishTraces)
	r.stop(r.produceJobs())
	var endTime time.Duration
	r.withLock(func() {
		endTime = r.now
		r.plan.Duration = max(endTime, 1)
	})

	err := context.Cause(r.ctx)
	interrupted := !errors.Is(err, errPlanEnded)
	if errors.Is(err, errPlanEnded) || errors.Is(err, context.Canceled) {
		err = nil
	}
	err = cmp.Or(err, r.stopWorkers())
	r.withLock(func() {
		r.now = endTime
		t := r.snapshot()
		t.Done = true
		t.Interrupted = interrupted
		t.Err = err
		r.latestTrace.Store(t)
	})
}

// produceJobs pushes each job to the three queues when it is due, and returns the reason that it stopped.
func (r *Run) produceJobs() error {
	for r.ctx.Err() == nil {
		var s rule.Admission
		var isDue, hasEnded bool
		r.withLockWhenResumed(func() {
			r.applyChanges()
			isDue = r.jobPacer.Admit(r.now, &s)
			if isDue {
				r.isProducerLate = r.now-s.Due >= 2*recorder.StartGracePeriod
			} else {
				// Set the timer under the lock, so that it cannot overwrite the wakeup from a concurrent Apply.
				next, _ := r.jobPacer.EarliestStart(r.now)
				r.timer.Set(min(next, r.script.NextChangeTime(), r.plan.Pacing().EndTime()) - r.now)
			}
			hasEnded = r.now >= r.plan.Pacing().EndTime() && (!isDue || r.now-s.Due >= recorder.StartGracePeriod || r.stopwatch.Elapsed() >= r.now+recorder.StartGracePeriod)
		})
		switch {
		case hasEnded:
			return errPlanEnded
		case isDue:
			if err := r.callServer(func() error { return r.pushJob(s.N) }); err != nil {
				return err
			}
		case r.ctx.Err() == nil:
			r.timer.Wait()
		}
	}
	return nil
}

func (r *Run) pushJob(n int64) error {
	for _, q := range r.lanes {
		var job Job
		var queueLength int
		r.withLock(func() {
			job = Job{n, r.now}
			q.waitingJobs = append(q.waitingJobs, job)
			q.pushedCount++
			queueLength = len(q.waitingJobs)
		})
		if err := r.queues.Push(q.strategy, job); err != nil {
			r.withLock(func() {
				q.removeWaiting(job)
				q.pushedCount--
			})
			return err
		}
		if queueLength >= maxQueueLength {
			return fmt.Errorf("the %s queue cannot drain: stopped at %d waiting jobs", q.strategy, maxQueueLength)
		}
	}
	return nil
}

// applyChanges applies the scheduled changes that are due. r.mu must be held.
func (r *Run) applyChanges() {
	for r.script.NextChangeTime() <= r.now {
		u := r.script.ApplyNextChange(r.now)
		u.Knobs = clearLimits(u.Knobs)
		r.jobPacer.Apply(u)
		for _, q := range r.lanes {
			if q.applyUpdate(u) {
				r.restartWorkers(q)
			}
		}
	}
}

// stopWorkers unblocks the workers, waits for them to exit, and verifies that each queue's length on the server matches the
// local counts.
func (r *Run) stopWorkers() (err error) {
	r.restoreMu.Lock()
	defer r.restoreMu.Unlock()
	for _, q := range r.lanes[Block:] {
		var blockedCount int
		r.withLock(func() { blockedCount = len(q.workers) })
		err = cmp.Or(err, r.queues.Unblock(q.strategy, blockedCount))
	}
	r.goroutines.Wait()
	if err != nil || r.mayHaveExpired {
		return err
	}
	for _, q := range r.lanes {
		remaining, err := r.queues.CountRemaining(q.strategy)
		if err != nil {
			return err
		}
		if expected := q.pushedCount - q.dequeuedCount; remaining != expected {
			return fmt.Errorf("the %s queue has %d jobs on the server; expected %d, the number pushed but not taken", q.strategy, remaining, expected)
		}
	}
	return nil
}

// publishTraces publishes a trace periodically until the run ends.
func (r *Run) publishTraces() {
	ticker := time.NewTicker(recorder.PublishInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.withLock(func() { r.latestTrace.Store(r.snapshot()) })
		case <-r.ctx.Done():
			return
		}
	}
}

// snapshot returns the run's current trace. r.mu must be held.
func (r *Run) snapshot() *trace.Trace {
	t := &trace.Trace{Now: r.now, Duration: r.plan.Duration, Marks: r.script.Marks(), Slowed: r.isProducerLate}
	for _, q := range r.lanes {
		t.Lanes = append(t.Lanes, q.snapshot(r.now, q.listUnfinished()))
	}
	return t
}
