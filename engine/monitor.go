package engine

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Window is a batch of events or an interval of time. It starts at the end of
// the previous window; the first window starts at the first event.
type Window struct {
	Start, End time.Time
	Count      int64
}

// Throughput returns events per second, or false if the window has zero duration. It overestimates
// the first batch of a stream, whose N events span only N − 1 intervals.
func (w Window) Throughput() (float64, bool) {
	return rule.ComputeThroughput(w.Count, w.End.Sub(w.Start))
}

// StreamTotals holds the cumulative counts and the time range of the events added to a [Monitor].
type StreamTotals struct {
	Events, Windows int64     // the numbers of events and of closed windows
	Leftover        int64     // the number of events in the open window
	OutOfOrder      int64     // the number of events with an earlier time than a previous event
	First, Last     time.Time // the earliest and the latest event times
}

// Rate returns the unbiased rate per second, (Events − 1) / (Last − First), or false if no time has elapsed.
func (t StreamTotals) Rate() (float64, bool) {
	return rule.ComputeThroughput(t.Events-1, t.Last.Sub(t.First))
}

// A Monitor divides an event stream into windows of a fixed count or a fixed duration. It is not safe for concurrent use.
type Monitor struct {
	batchSize      int64
	windowDuration time.Duration // the duration of each window; 0 if windows have a fixed count
	hasStarted     bool
	latestTime     time.Time // the latest event time since the last Restart
	onWindow       func(Window)
	windowStart    time.Time
	totals         StreamTotals
}

// NewMonitor returns a monitor that calls onWindow after every batchSize events.
// A batchSize below 1 is treated as 1.
func NewMonitor(batchSize int, onWindow func(Window)) *Monitor {
	m := &Monitor{onWindow: onWindow}
	m.SetBatch(batchSize)
	return m
}

// NewMonitorEvery returns a monitor that calls onWindow for each consecutive interval of the given
// duration, including empty intervals. A duration below 1 ns is treated as 1 ns.
func NewMonitorEvery(duration time.Duration, onWindow func(Window)) *Monitor {
	return &Monitor{windowDuration: max(duration, 1), onWindow: onWindow}
}

// Advance closes the fixed-duration windows that have ended by now. Call it while no events arrive.
func (m *Monitor) Advance(now time.Time) {
	for m.windowDuration > 0 && m.hasStarted && now.Sub(m.windowStart) >= m.windowDuration {
		window := Window{m.windowStart, m.windowStart.Add(m.windowDuration), m.totals.Leftover}
		m.windowStart = window.End
		m.totals.Windows++
		m.totals.Leftover = 0
		m.onWindow(window)
	}
}

// Restart sets the start of the open window to at, for example after the clock has been set back.
func (m *Monitor) Restart(at time.Time) {
	m.hasStarted = true
	m.windowStart = at
	m.latestTime = at
}

// SetBatch changes the batch size. An open window that already exceeds batchSize closes at the next event.
func (m *Monitor) SetBatch(batchSize int) { m.batchSize = int64(max(batchSize, 1)) }

// Add records n events at the time at. If at is earlier than the latest event, they count as out of order:
// they extend the range in the totals, but windows use the latest time, so no window has a negative duration.
func (m *Monitor) Add(at time.Time, n int) {
	t := &m.totals
	switch {
	case n <= 0:
		return
	case t.Events == 0:
		t.First = at
		t.Last = at
	case at.Before(t.First):
		t.First = at
	case at.After(t.Last):
		t.Last = at
	}
	switch {
	case !m.hasStarted:
		m.Restart(at)
	case at.Before(m.latestTime):
		t.OutOfOrder += int64(n)
	default:
		m.latestTime = at
	}
	t.Events += int64(n)
	if m.windowDuration > 0 {
		m.Advance(at)
		t.Leftover += int64(n)
		return
	}
	windowSize := max(m.batchSize, t.Leftover+1)
	t.Leftover += int64(n)
	for t.Leftover >= windowSize {
		t.Windows++
		t.Leftover -= windowSize
		m.onWindow(Window{m.windowStart, m.latestTime, windowSize})
		m.windowStart = m.latestTime
		windowSize = m.batchSize
	}
}

// Totals returns the totals of all events added so far.
func (m *Monitor) Totals() StreamTotals { return m.totals }
