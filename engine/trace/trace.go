// Package trace defines the results of a run: its items, frames and marks, and statistics that can be merged, subtracted
// and tested against gates. Every type is immutable, except for [Collector].
package trace

import (
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
)

// These constants define the resolution and the duration of a trace's history.
const (
	// FrameDuration is the time that one [Frame] covers.
	FrameDuration = 100 * time.Millisecond
	// HistoryDuration is the minimum time span of the frames that a trace retains.
	HistoryDuration = 5 * time.Minute
)

// A Trace is a snapshot of a run's progress, immutable once published. Totals are exact; history is bounded.
type Trace struct {
	Now      time.Duration // the trace covers [0, Now)
	Duration time.Duration // the planned duration; 0 means no limit
	Count    int64         // the planned item count; 0 means no limit
	Lanes    []Lane
	Marks    []Mark // never empty; the first has the earliest retained knobs

	Traffic *Traffic // nil unless the target has connections or responses; in a recording, set only once Done
	Warming bool     // this is a warm-up; the measured run's trace follows from time 0
	Warmup  *Counts  // the counts of the preceding warm-up; nil if there was none

	Done        bool
	Interrupted bool      // stopped before its planned end
	Draining    bool      // no more items will start, but some are in flight
	Paused      bool      // the clock is stopped, or the load is paused
	Slowed      bool      // the simulation cannot run as fast as the clock
	Verdicts    []Verdict // set once Done is true
	Err         error     // the error that ended the run early, if any
}

// A LessonState is the lesson-specific data that is recorded in addition to items and counts. It is immutable. Each
// lesson's package has functions that return its concrete type from a [Lane] or a [Frame].
type LessonState interface {
	// EventTimes yields the instants of the lesson's own events, at which [Trace.StepFrom] also stops.
	EventTimes(yield func(time.Duration) bool)
}

// NoEvents can be embedded in a [LessonState] that has no events of its own.
type NoEvents struct{}

// EventTimes yields nothing.
func (NoEvents) EventTimes(func(time.Duration) bool) {}

// A Mark is the record of a change in a trace.
type Mark struct {
	At      time.Duration
	Label   string     // a short label for the time axis
	Caption string     // the explanation that is displayed for the change
	Knobs   rule.Knobs // in effect from At, except for the rate during Ramp
	Ramp    rule.Ramp  // the transition to Knobs.Rate
}

// KnobsAt returns the knobs in effect at the instant at, assuming no later change.
func (m Mark) KnobsAt(at time.Duration) rule.Knobs {
	knobs := m.Knobs
	knobs.Rate = m.Ramp.Remaining(at-m.At, knobs.Rate).StartRate(knobs.Rate)
	return knobs
}

// MarksUpTo returns the marks at or before the time at. The result always includes the first mark.
func (t *Trace) MarksUpTo(at time.Duration) []Mark {
	return t.Marks[:max(1, sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].At > at }))]
}

// KnobsAt returns the knobs in effect at the instant at.
func (t *Trace) KnobsAt(at time.Duration) rule.Knobs {
	marks := t.MarksUpTo(at)
	return marks[len(marks)-1].KnobsAt(at)
}

// An Item is one unit of work. Its Start and End are [rule.Never] until they occur.
type Item struct {
	N               int64
	Due, Start, End time.Duration
	BlockedBy       rule.Cause
	Group           uint8 // the index of the item's group in the mix; set when the item ends
	Failed          bool
	IsStalled       bool // a simulated stall extended the service time
}
