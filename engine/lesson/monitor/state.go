package monitor

import (
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// Stream holds the totals and diagnostics of a real event stream.
type Stream struct {
	Clock      string // the timestamp source: "arrival", a field name or a layout; "" before the first event
	Totals     engine.StreamTotals
	Rate       float64       // overall events per second; 0 if the timestamps give no rate
	Resolution time.Duration // the resolution of the timestamps; 0 when timed on arrival

	Backlog   int64 // events that were already buffered at the start, and are counted but excluded from rates
	LateCount int64 // out-of-order events that are excluded from the windows, but included in the rate

	// The counts below are not included in the events.
	MalformedCount   int64
	NoTimestampCount int64 // records without a timestamp in a timestamped stream
	Outliers         []Outlier
}

// An Outlier is a timestamp far from all the others.
type Outlier struct {
	At          time.Time
	Line, Count int64
}

// State is the history of an event stream.
type State struct {
	History History
	Stream  *Stream // nil for the built-in stream

	rateSteps []RateStep // rate changes of the built-in stream
}

// EventTimes implements [trace.LessonState].
func (s State) EventTimes(yield func(time.Duration) bool) {
	for _, entry := range s.History {
		if !yield(entry.At) {
			return
		}
	}
}

// NewLane returns the lane of an event stream at now.
func NewLane(now time.Duration, state State) trace.Lane {
	state.History = slices.Clip(state.History)
	n := state.History.Count()
	return trace.Lane{Name: "events", Lesson: state, Head: trace.Frame{At: now, Counts: trace.Counts{Due: n, Started: n, OK: n}}}
}

// StreamOf returns the real stream that t watches, or nil if it watches none.
func StreamOf(t *trace.Trace) *Stream {
	state, _ := t.Lanes[0].Lesson.(State)
	return state.Stream
}

// A RateStep is a change in the scheduled rate of the built-in stream.
type RateStep struct {
	At   time.Duration
	Rate rule.Rate
	Ramp rule.Ramp // the transition to Rate
}

// PerSecondAt returns the events per second at t, assuming no later step.
func (s RateStep) PerSecondAt(t time.Duration) float64 {
	if remaining := s.Ramp.Remaining(t-s.At, s.Rate); remaining.Over > 0 {
		return remaining.From
	}
	return s.Rate.PerSecond()
}

// ScheduledRateAt returns the built-in stream's scheduled events per second at t. It returns false for any other stream.
func ScheduledRateAt(l *trace.Lane, t time.Duration) (float64, bool) {
	state, _ := l.Lesson.(State)
	i := sort.Search(len(state.rateSteps), func(i int) bool { return state.rateSteps[i].At > t })
	if i == 0 {
		return 0, false
	}
	return state.rateSteps[i-1].PerSecondAt(t), true
}
