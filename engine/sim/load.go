package sim

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/pqueue"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// MaxRunningItems is the maximum number of simulated items in flight, regardless of the limits.
const MaxRunningItems = 100_000

// NewBenchmark returns a benchmark of a simulated server, which a change's Stall suspends. It is recorded in the same
// way as [engine.Start]. If onEnd is not nil, it is called with each item as it ends.
func NewBenchmark(plan engine.Plan, onEnd func(trace.Item)) *Model {
	m := NewLoad(plan, onEnd)
	return NewModel(plan, m, m.Recorder.Writer)
}

// A Load is a [Simulation] that runs simulated work under a plan's schedule and limits.
type Load struct {
	// Recorder records the run. Call Reschedule after changing it.
	Recorder      *recorder.Load
	plan          engine.Plan
	timeout       time.Duration
	onEnd         func(trace.Item)
	runningItems  pqueue.Queue[trace.Item]
	now           time.Duration
	nextEventTime time.Duration // cached, because a comparison queries every load at each event
}

// NewLoad returns a load at time 0. If onEnd is not nil, it is called with each item as it ends.
func NewLoad(plan engine.Plan, onEnd func(trace.Item)) *Load {
	load := recorder.NewLoad(plan.Pacing(), plan.Mix, MaxRunningItems)
	load.TracksPeaks = true
	m := &Load{Recorder: load, plan: plan, timeout: cmp.Or(plan.Timeout, rule.Never/2), onEnd: onEnd}
	m.Reschedule()
	return m
}

// NextEventTime implements [Simulation].
func (m *Load) NextEventTime() time.Duration { return m.nextEventTime }

// Reschedule recomputes the time of the next event.
func (m *Load) Reschedule() {
	m.nextEventTime = max(m.now, min(m.runningItems.NextTime(), m.Recorder.NextEventTime(m.now)))
}

// Step implements [Simulation].
func (m *Load) Step(now, _ time.Duration) {
	defer m.Reschedule()
	m.now = now
	if m.runningItems.NextTime() <= now {
		m.finishItem(m.runningItems.Pop())
		return
	}
	var item trace.Item
	duration, ok := m.Recorder.AdmitItem(now, &item)
	if !ok {
		return
	}
	if duration < 0 {
		duration = m.plan.WorkOf(m.plan.Seed, item.N)
	}
	m.runningItems.Push(now+min(duration, m.timeout), item)
}

func (m *Load) finishItem(item trace.Item) {
	outcome := recorder.SuccessOutcome
	if deadline := item.Start + m.timeout; m.now >= deadline {
		outcome = recorder.TimeoutOutcome
	} else if m.now < m.Recorder.StalledUntil() {
		item.IsStalled = true
		m.runningItems.Push(min(m.Recorder.StalledUntil(), deadline), item)
		return
	}
	m.Recorder.RecordItemEnd(m.now, &item, outcome)
	if m.onEnd != nil {
		m.onEnd(item)
	}
}

// Apply implements [Simulation].
func (m *Load) Apply(u rule.Update) {
	m.now = u.At
	m.plan.Knobs = u.Knobs
	m.Recorder.Apply(u)
	m.Reschedule()
}

// EndTime implements [Simulation].
func (m *Load) EndTime() time.Duration {
	switch {
	case m.NextEventTime() != rule.Never:
		return rule.Never
	case m.Recorder.IsClosed():
		return m.now + 1
	}
	return max(m.now+1, m.plan.Duration)
}

// SnapshotLane returns the load's lane at t.Now.
func (m *Load) SnapshotLane(t *trace.Trace) trace.Lane {
	defer m.Reschedule() // a snapshot skips overdue items, which changes the next event time
	var running []trace.Item
	for _, item := range m.runningItems.All() {
		if len(running) == recorder.MaxOpenItems {
			break
		}
		running = append(running, item)
	}
	return m.Recorder.Snapshot(t.Now, running, t.Done)
}

// Snapshot implements [Simulation].
func (m *Load) Snapshot(t *trace.Trace) {
	lane := m.SnapshotLane(t)
	t.Lanes = []trace.Lane{lane}
	if t.Done {
		t.Verdicts = trace.Judge(m.plan.Gates, lane.Accounts...)
	}
}
