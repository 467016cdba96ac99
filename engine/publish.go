package engine

import (
	"time"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/trace"
)

// A trace is published when the dispatcher is first idle after minPublishInterval, so that publishing
// adds to no item's latency. If the dispatcher is never idle, it is published after maxPublishInterval.
const (
	minPublishInterval = recorder.PublishInterval - time.Millisecond
	maxPublishInterval = recorder.PublishInterval + 5*time.Millisecond
)

// refreshTraceIfDue calls refreshTrace if minPublishInterval has elapsed. It is a dispatcher callback.
func (r *Runner) refreshTraceIfDue(now time.Duration) {
	if now-r.lastRefreshTime >= minPublishInterval {
		r.refreshTrace(now)
	}
}

// refreshTrace restarts the refresh timer and publishes a trace. If Plan.Consumed is set,
// it publishes only when a new frame is complete. It is a dispatcher callback.
func (r *Runner) refreshTrace(now time.Duration) {
	r.lastRefreshTime = now
	r.refreshTimer.Reset(maxPublishInterval)
	if r.plan.Consumed == nil || now.Truncate(trace.FrameDuration) > r.Trace().Now {
		r.publishProgress(now)
	}
}

// publishProgress publishes a trace of an unfinished run. It is a dispatcher callback.
func (r *Runner) publishProgress(now time.Duration) { r.publishTrace(now, false) }

// publishTrace stores a snapshot of the run at now for [Runner.Trace]. A final trace includes the gates' verdicts.
func (r *Runner) publishTrace(now time.Duration, isFinal bool) {
	if r.plan.Consumed != nil {
		r.loadRecorder.Writer.DropFrames(r.plan.Consumed())
	}
	lane := r.loadRecorder.Snapshot(now, r.dispatcher.ListRunningItems(), isFinal)
	t := &Trace{
		Now: now, Duration: r.plan.Duration, Count: r.plan.Count, Lanes: []trace.Lane{lane}, Marks: r.script.Marks(),
		Done: isFinal, Interrupted: r.isInterrupted, Draining: r.loadRecorder.IsClosed() && !isFinal,
		Paused: r.loadRecorder.Pacer.IsPaused() && !r.loadRecorder.IsClosed(),
	}
	if isFinal {
		t.Verdicts = r.plan.evaluateGates(lane.Accounts)
	}
	if r.plan.Annotate != nil {
		r.plan.Annotate(t)
	}
	r.latestTrace.Store(t)
}
