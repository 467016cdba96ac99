package overload

import (
	"context"
	"errors"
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

// A Run executes the lesson's clients and server over a [Network], in real time. Its methods are safe for concurrent use.
//
// A timer's event is recorded at its due time, so that timer latency does not accumulate. A network's event is recorded
// when it happens.
type Run struct {
	network     Network
	ctx         context.Context // done when the run should end
	stop        context.CancelCauseFunc
	timer       clock.Timer
	stopwatch   *suspend.Stopwatch
	clients     sync.WaitGroup // a goroutine for each attempt in flight
	latestTrace atomic.Pointer[trace.Trace]
	done        chan struct{}

	publishMu  sync.Mutex  // acquired before mu; no real event waits for it
	comparison *simulation // guarded by publishMu

	mu             sync.Mutex
	now            time.Duration // constant once ctx is done
	duration       time.Duration // the plan's
	endTime        time.Duration
	script         *recorder.Script
	system         *system
	exchanges      map[int64]*exchange // the attempts in flight, by ID
	pendingUpdates []rule.Update       // applied to system, but not yet to comparison
	slowedUntil    time.Duration       // 0 if the run has never been behind schedule
	isSuspended    bool
}

var errPlanEnded = errors.New("the plan has ended")

// Start runs plan over network in the background, until the plan ends, the network fails or ctx is done.
// Its trace has the same form as that of [NewModel]. The compared policies are simulated.
func Start(ctx context.Context, plan engine.Plan, network Network) *Run {
	r := &Run{
		network: network, timer: clock.NewTimer(), done: make(chan struct{}), comparison: newSimulation(plan, PolicyCount),
		duration: plan.Duration, endTime: plan.Pacing().EndTime(), script: recorder.NewScript(plan.Knobs, plan.Changes),
		system: newSystem("server", plan), exchanges: map[int64]*exchange{},
	}
	r.system.transport, r.system.isDetailed = networkTransport{r}, true
	r.comparison.systems[0].isDetailed = false // r.system replaces its lane
	// Cancellation of ctx is a request to stop, not a failure, regardless of its cause.
	r.ctx, r.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	r.stopwatch = suspend.NewStopwatch()
	network.Serve(r.handleAttempt, r.stop)
	r.publishTrace(false)
	go r.run(ctx)
	return r
}

// Trace returns the latest trace without waiting.
func (r *Run) Trace() *trace.Trace { return r.latestTrace.Load() }

// Done returns a channel that is closed when the clients have exited and the final trace is published.
func (r *Run) Done() <-chan struct{} { return r.done }

// Stop ends the run. It cancels the attempts in flight, whose requests remain pending.
func (r *Run) Stop() { r.stop(context.Canceled) }

// Apply schedules change c for c.At or the current time, whichever is later, and returns that time.
func (r *Run) Apply(c rule.Change) time.Duration {
	r.withLock(func() {
		c.At = max(c.At, r.now)
		r.script.AddChange(c)
	})
	r.publishTrace(false)
	return c.At
}

// Suspend prepares the run for its process to be stopped, as by Ctrl-Z. It stops the run's clock until resume is called,
// so no attempt times out. The attempts in flight keep their connections.
func (r *Run) Suspend() (resume func()) {
	resumeStopwatch := r.stopwatch.Suspend()
	r.withLock(func() { r.isSuspended = true })
	return func() {
		resumeStopwatch()
		r.withLock(func() { r.isSuspended = false })
	}
}

// withLock calls f with r.mu held, after executing the events that are due. It then sets the timer for the next event.
func (r *Run) withLock(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.executeDueEvents()
	f()
	switch {
	case r.ctx.Err() != nil:
		r.timer.Set(0)
	case r.isSuspended:
		r.timer.Set(rule.Never)
	default:
		r.timer.Set(min(r.system.nextEventTime(), r.script.NextChangeTime(), r.endTime) - r.stopwatch.Elapsed())
	}
}

// executeDueEvents advances r.now to the clock, unless the run has ended. As in the model, a change precedes the events
// at its instant. r.mu must be held.
func (r *Run) executeDueEvents() {
	if r.ctx.Err() != nil {
		return
	}
	r.now = min(r.stopwatch.Elapsed(), r.endTime)
	for changeTime := r.script.NextChangeTime(); changeTime <= r.now; changeTime = r.script.NextChangeTime() {
		r.system.stepUntil(changeTime)
		u := r.script.ApplyNextChange(changeTime)
		r.system.apply(u, ConfigOf(u.Knobs))
		r.pendingUpdates = append(r.pendingUpdates, u)
	}
	r.system.stepUntil(min(r.now+1, r.endTime))
	r.system.advanceTo(r.now)
	if r.now == r.endTime {
		r.stop(errPlanEnded)
	}
}

func (r *Run) run(ctx context.Context) {
	defer close(r.done)
	defer context.AfterFunc(ctx, r.Stop)()
	defer r.timer.Stop()
	var publisher sync.WaitGroup
	publisher.Go(r.publishTraces)
	for isRunning := true; isRunning; {
		r.timer.Wait()
		r.withLock(func() { isRunning = r.ctx.Err() == nil })
	}
	publisher.Wait()
	r.clients.Wait()
	r.publishTrace(true)
}

// publishTraces publishes a trace periodically until the run ends, and then wakes the timing loop.
func (r *Run) publishTraces() {
	ticker := time.NewTicker(recorder.PublishInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.publishTrace(false)
		case <-r.ctx.Done():
			r.withLock(func() {})
			return
		}
	}
}

// publishTrace publishes the current trace, unless the final one has been published. It simulates the compared policies
// up to the same instant without holding r.mu.
func (r *Run) publishTrace(isFinal bool) {
	r.publishMu.Lock()
	defer r.publishMu.Unlock()
	if latest := r.Trace(); latest != nil && latest.Done {
		return
	}
	t := &trace.Trace{Duration: r.duration, Done: isFinal}
	var lane trace.Lane
	var updates []rule.Update
	r.withLock(func() {
		t.Now, t.Marks = r.now, r.script.Marks()
		t.Slowed = r.now < r.slowedUntil || isFinal && r.slowedUntil > 0
		lane = r.system.snapshotLane(t, nil)
		updates, r.pendingUpdates = r.pendingUpdates, nil
	})
	if cause := context.Cause(r.ctx); isFinal && !errors.Is(cause, errPlanEnded) {
		t.Interrupted = true
		if !errors.Is(cause, context.Canceled) {
			t.Err = cause
		}
	}

	for _, u := range updates {
		r.comparison.Step(u.At-1, 0)
		r.comparison.Apply(u)
	}
	r.comparison.Step(min(t.Now, r.endTime-1), 0)
	r.comparison.Snapshot(t)
	history := HistoryOf(&lane)
	history.comparison = ComparisonOf(t)
	lane.Lesson = history
	t.Lanes[0] = lane
	r.latestTrace.Store(t)
}
