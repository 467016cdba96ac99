package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/internal/dispatch"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/internal/suspend"
)

const (
	// MaxOutstanding is the maximum number of operations that a [Runner] has in flight, regardless of its [Limits].
	MaxOutstanding = 10_000
	// DrainTime is how long the operations in flight may continue after [Runner.Stop] before they are cancelled.
	DrainTime = 2 * time.Second
)

// A Runner executes a [Plan] in real time. Its methods are safe for concurrent use.
type Runner struct {
	plan              Plan
	dispatcher        *dispatch.Dispatcher
	cancelOperations  context.CancelFunc
	sleeper           clock.Sleeper // used by the synthetic operation
	latestTrace       atomic.Pointer[Trace]
	refreshTimer      *time.Timer    // fires maxPublishInterval after the last refresh
	supplyReaderGroup sync.WaitGroup // the goroutine that runs readSupply
	done              chan struct{}  // closed after the final trace is published

	// The dispatcher's mutex guards these fields, so they are accessed only in its callbacks.
	loadRecorder    *recorder.Load
	script          *recorder.Script
	lastRefreshTime time.Duration
	isInterrupted   bool        // Stop has been called
	drainTimer      *time.Timer // calls cancelOperations DrainTime after Stop
}

// Start validates plan and begins calling op for each of its items, concurrently, on worker goroutines.
// The run continues until the plan ends or ctx is done, which has the effect of [Runner.Stop].
// A nil op selects a synthetic operation, which sleeps for plan.Work and can be stalled by a [Change].
func Start(ctx context.Context, plan Plan, op Operation) (*Runner, error) {
	if err := plan.validate(); err != nil {
		return nil, err
	}
	mix := plan.Mix.StartingAt(plan.First)
	operationCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &Runner{
		plan: plan, cancelOperations: cancel, done: make(chan struct{}),
		loadRecorder: recorder.NewLoad(plan.Pacing(), mix.ForShard(plan.Shard), MaxOutstanding),
		script:       recorder.NewScript(plan.Knobs, plan.Changes),
	}
	if op == nil {
		op = r.runSyntheticOperation
	} else if plan.Timeout > 0 {
		op = op.withTimeout(plan.Timeout)
	}
	config := dispatch.Config{
		Load: r.loadRecorder, Script: r.script, Operation: op,
		FirstItem: plan.First, Shard: plan.Shard, OnIdle: r.refreshTraceIfDue,
	}
	if plan.Supply != nil {
		config.OnAdmit = plan.Supply.Claim
	}
	r.dispatcher = dispatch.New(config)
	r.publishProgress(0)
	r.refreshTimer = time.NewTimer(maxPublishInterval)
	r.dispatcher.Start(operationCtx)
	if plan.Supply != nil {
		r.supplyReaderGroup.Go(func() { r.readSupply(operationCtx) })
	}
	go r.superviseRun(ctx)
	return r, nil
}

// Trace returns the latest published trace. It does not block.
func (r *Runner) Trace() *Trace { return r.latestTrace.Load() }

// Done returns a channel that is closed when the run has finished and its final trace is published.
func (r *Runner) Done() <-chan struct{} { return r.done }

// Wait blocks until the run has finished, and returns the final trace.
func (r *Runner) Wait() *Trace {
	<-r.done
	return r.Trace()
}

// Apply schedules c for c.At or the current time, whichever is later, and returns that time.
// Times exclude pauses, as in Plan.Changes. If [Start] would reject c, for example because
// it sets a negative limit, Apply discards c and returns [Never].
func (r *Runner) Apply(c Change) time.Duration {
	r.updateAndPublish(func(now time.Duration) {
		pacer := r.loadRecorder.Pacer
		c.At = max(c.At, min(now, pacer.PausedAt())-pacer.PausedDuration())
		if _, err := c.ApplyTo(*r.script.Knobs()); err != nil {
			c.At = Never
			return
		}
		r.script.AddChange(c)
	})
	return c.At
}

// Pause pauses the schedule if paused is true, and otherwise resumes it.
// No backlog accumulates during a pause, and the operations in flight continue.
func (r *Runner) Pause(paused bool) {
	r.updateAndPublish(func(now time.Duration) {
		if !r.loadRecorder.Pause(now, paused) {
			return
		}
		label := "resumed"
		if paused {
			label = "paused"
		}
		r.script.Pause(now, paused, label)
	})
}

// Suspend prepares the run for its process to be stopped, as by Ctrl-Z. It pauses the schedule and waits
// up to [DrainTime] for the operations in flight. The time until resume is called is excluded from the
// latency of those still running, and one that then fails is counted as cancelled.
func (r *Runner) Suspend() (resume func()) {
	wasPaused := r.Trace().Paused
	r.Pause(true)
	suspend.WaitUntilDrained(DrainTime, func() int64 { return r.Trace().Lanes[0].Head.Running() })
	r.dispatcher.Suspend()
	return func() {
		r.dispatcher.Resume()
		r.Pause(wasPaused)
	}
}

// Stop prevents further items from starting, and cancels the operations that are still in flight after [DrainTime].
func (r *Runner) Stop() {
	r.updateAndPublish(func(now time.Duration) {
		r.isInterrupted = true
		r.loadRecorder.Close(now)
		if r.drainTimer == nil {
			r.drainTimer = time.AfterFunc(DrainTime, r.cancelOperations)
		}
	})
}

// Abort is like [Runner.Stop], but cancels the operations in flight immediately.
func (r *Runner) Abort() {
	r.Stop()
	r.cancelOperations()
}

// updateAndPublish calls update under the dispatcher's mutex, and publishes a trace that shows its effect.
func (r *Runner) updateAndPublish(update func(now time.Duration)) {
	r.dispatcher.Update(update)
	r.dispatcher.Inspect(r.publishProgress)
}

// superviseRun stops the run when ctx is done, refreshes the trace while the dispatcher
// is never idle, and shuts the run down when the dispatcher finishes.
func (r *Runner) superviseRun(ctx context.Context) {
	defer close(r.done)
	defer context.AfterFunc(ctx, r.Stop)()
	defer r.refreshTimer.Stop()
	for {
		select {
		case <-r.refreshTimer.C:
			r.dispatcher.Inspect(r.refreshTrace)
		case <-r.dispatcher.Done():
			r.shutDown()
			return
		}
	}
}

// shutDown waits for the goroutines of a finished run, releases its timers and publishes the final trace.
// It needs no lock, because a finished dispatcher runs no callbacks.
func (r *Runner) shutDown() {
	endTime := r.dispatcher.Wait()
	r.cancelOperations()
	r.supplyReaderGroup.Wait()
	if r.drainTimer != nil {
		r.drainTimer.Stop()
	}
	r.sleeper.Close()
	r.publishTrace(endTime+1, true) // a trace covers [0, Now), which must include the last event
}
