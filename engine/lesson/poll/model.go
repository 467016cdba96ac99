package poll

import (
	"sync"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// NewModel returns a simulation that feeds the same arrivals to three in-process queues, whose round trips take no time. Its
// lanes are in [Strategy] order.
func NewModel(plan engine.Plan) *sim.Model {
	l := newSimulation(plan)
	return sim.NewModel(plan, l, l.queues[Poll].writer, l.queues[Block].writer, l.queues[Notify].writer)
}

func newSimulation(plan engine.Plan) *simulation {
	plan.Knobs = clearLimits(plan.Knobs)
	l := &simulation{endTime: plan.Pacing().EndTime()}
	for strategy := Poll; strategy <= Notify; strategy++ {
		l.queues[strategy] = newSimulatedQueue(strategy, plan)
	}
	return l
}

// A simulation simulates one queue for each [Strategy].
type simulation struct {
	queues  [Notify + 1]*simulatedQueue
	endTime time.Duration
}

// NextEventTime returns the time of the earliest event in any queue, or [rule.Never] if that is past the end.
func (l *simulation) NextEventTime() time.Duration {
	if next := min(l.queues[Poll].nextEventTime, l.queues[Block].nextEventTime, l.queues[Notify].nextEventTime); next < l.endTime {
		return next
	}
	return rule.Never
}

// Step processes one event in each queue that has one due at now.
func (l *simulation) Step(now, _ time.Duration) {
	for _, q := range l.queues {
		if q.nextEventTime <= now {
			q.processEvent(now)
		}
	}
}

// StepUntil implements [sim.BatchStepper]. The lanes share no state, so each runs in its own goroutine.
func (l *simulation) StepUntil(until time.Duration) {
	until = min(until, l.endTime)
	var group sync.WaitGroup
	for _, q := range l.queues {
		group.Go(func() { q.processEventsBefore(until) })
	}
	group.Wait()
}

// EndTime returns the time at which the plan ends.
func (l *simulation) EndTime() time.Duration { return l.endTime }

// Apply applies u to every queue.
func (l *simulation) Apply(u rule.Update) {
	u.Knobs = clearLimits(u.Knobs)
	for _, q := range l.queues {
		q.Apply(u)
	}
}

// Snapshot appends a lane for each queue to t.
func (l *simulation) Snapshot(t *trace.Trace) {
	for _, q := range l.queues {
		var unfinished []trace.Item
		for _, w := range q.workers {
			if w != nil && w.isWorking {
				unfinished = append(unfinished, w.job)
			}
		}
		t.Lanes = append(t.Lanes, q.snapshot(t.Now, recorder.AppendWaitingItems(unfinished, q.jobPacer, t.Now)))
	}
}
