// Package sim runs simulations. A [Model] has no clock: [Simulate] runs it on a virtual clock, which advances from event
// to event, and [Play] runs it on the real clock.
package sim

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Simulation is a discrete-event simulation: it reports the time of its next event, and a driver executes that event.
type Simulation interface {
	NextEventTime() time.Duration
	// Step executes the event that is due at the time at. wakeTime is when the driver woke for the event, and is >= at.
	Step(at, wakeTime time.Duration)
	Apply(rule.Update)
	// EndTime returns the simulation's end time, or [rule.Never] if the end time is not yet known.
	EndTime() time.Duration
	// Snapshot sets the trace's lanes as of its Now.
	Snapshot(*trace.Trace)
}

// A BatchStepper is a [Simulation] that can execute many events faster than one at a time. [Simulate] uses it if available.
type BatchStepper interface {
	// StepUntil executes every event before until, each at its due time.
	StepUntil(until time.Duration)
}

// A Model is a lesson or a recording, ready for one call to [Simulate] or [Play].
type Model struct {
	plan       engine.Plan
	script     *recorder.Script
	simulation Simulation
	writers    []*recorder.LaneWriter
	now        time.Duration // every event before this time has been executed
}

// NewModel returns the model of a simulation that records to writers.
func NewModel(plan engine.Plan, m Simulation, writers ...*recorder.LaneWriter) *Model {
	return &Model{plan: plan, script: recorder.NewScript(plan.Knobs, plan.Changes), simulation: m, writers: writers}
}

func (m *Model) endTime() time.Duration {
	if m.script.NextChangeTime() != rule.Never && m.plan.Duration == 0 {
		return rule.Never
	}
	return max(m.simulation.EndTime(), m.now)
}

func (m *Model) nextEventTime() time.Duration {
	return min(m.script.NextChangeTime(), m.simulation.NextEventTime())
}

// executeEvents executes up to maxEvents events before until, and reports whether none remain. Each event's wake time is at
// least wakeTime.
func (m *Model) executeEvents(until, wakeTime time.Duration, maxEvents int64) bool {
	for ; maxEvents > 0; maxEvents-- {
		change, event := m.script.NextChangeTime(), m.simulation.NextEventTime()
		switch {
		case change <= event && change <= until && change != rule.Never && change <= m.endTime():
			m.now = max(m.now, change)
			m.simulation.Apply(m.script.ApplyNextChange(m.now))
		case event < until:
			m.now = max(m.now, event)
			m.simulation.Step(m.now, max(m.now, wakeTime))
		default:
			m.now = max(m.now, min(until, m.endTime()))
			return true
		}
	}
	return false
}

func (m *Model) snapshot() *trace.Trace {
	t := &trace.Trace{
		Now: m.now, Duration: m.plan.Duration, Count: m.plan.Count,
		Marks: m.script.Marks(), Done: m.now >= m.endTime(),
	}
	m.simulation.Snapshot(t)
	return t
}

// Simulate runs m on the virtual clock up to the time until or the model's end. history is the duration, at the end of
// the run, for which frames are recorded. If history is 0, the trace has no frames and may retain only totals.
func Simulate(m *Model, until, history time.Duration) *trace.Trace {
	recordFrom := min(until, m.plan.Pacing().EndTime()) - history
	if history == 0 {
		recordFrom = rule.Never
	}
	for _, w := range m.writers {
		w.RecordingStartTime = recordFrom
	}
	if stepper, ok := m.simulation.(BatchStepper); ok {
		m.advanceInBatches(stepper, until)
	} else {
		m.executeEvents(until, 0, int64(rule.Never))
	}
	return m.snapshot()
}

// advanceInBatches advances to until, with one batch of events between changes.
func (m *Model) advanceInBatches(simulation BatchStepper, until time.Duration) {
	for done := false; !done; {
		simulation.StepUntil(min(until, m.script.NextChangeTime()))
		done = m.executeEvents(until, 0, 1)
	}
}
