// Package meter measures the rate of a real event stream, which may be out of order, have low-resolution timestamps,
// or be live (written as it is read).
package meter

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
)

// liveDetectionThreshold is the total time that the reader must block on a stream before the stream is considered live.
const liveDetectionThreshold = 250 * time.Millisecond

// An eventGroup is a number of events that have the same time, in epoch nanoseconds.
type eventGroup struct{ timeNs, count int64 }

func compareGroups(a, b eventGroup) int { return cmp.Compare(a.timeNs, b.timeNs) }

// WindowConfig configures how a [Meter] divides a stream into windows, and what receives them.
type WindowConfig struct {
	BatchSize    int                 // number of events per window
	Interval     time.Duration       // duration of each window; overrides the batch size if positive
	OnClose      func(engine.Window) // called with each window when it closes
	TraceBuilder *TraceBuilder       // receives the events for the dashboard; may be nil

	// SortAll makes the meter fully sort a stream that is not live, in a temporary file if necessary, before any
	// window closes.
	SortAll bool
}

// A Meter measures the rate of events that share one clock. It buffers events until they are sorted and checked for
// outliers, and then emits them to the windows. It is not safe for concurrent use.
type Meter struct {
	config  WindowConfig
	monitor *engine.Monitor
	clock   events.Clock
	isLive  bool // the stream is being written as it is read

	pendingGroups  []eventGroup     // events that have not been emitted
	needsSort      bool             // pending is not in time order
	spill          *spillFile       // pending groups that were moved to disk; nil if there are none
	spillWriteErr  error            // error from creating or writing spill
	spillReadErr   error            // error from reading spill
	timeRange      timeRangeTracker // count and time range of the events that have timestamps
	untimedCount   int64
	malformedCount int64

	emittedCount    int64 // number of events emitted to the windows
	lastEmittedTime int64 // time of the last emitted event, in epoch ns
	bufferedCount   int64 // number of emitted events not yet added to monitor
	windowCapacity  int64 // value of bufferedCount at which the open window closes
	timestampState  timestampState
	arrivalState    arrivalState

	lastActivityTime int64 // arrival-clock time at which Tick last found new events, in epoch ns
	eventsAtLastTick int64 // total number of events at the last Tick
}

// New returns an empty meter for events whose times come from clock.
func New(clock events.Clock, config WindowConfig) *Meter {
	m := &Meter{config: config, clock: clock, monitor: engine.NewMonitor(config.BatchSize, config.OnClose)}
	if config.Interval > 0 {
		m.monitor = engine.NewMonitorEvery(config.Interval, config.OnClose)
	}
	if config.TraceBuilder != nil {
		config.TraceBuilder.reset()
	}
	return m
}

// AddUntimed counts a line or object that has no timestamp.
func (m *Meter) AddUntimed() { m.untimedCount++ }

// ExtendClock renames the clock, and subtracts retimedCount lines from the untimed count.
func (m *Meter) ExtendClock(name string, retimedCount int) {
	m.clock.Name = name
	m.untimedCount -= int64(retimedCount)
}

// AddMalformed counts an event that could not be parsed.
func (m *Meter) AddMalformed() { m.malformedCount++ }

// IsLive reports whether the meter has detected that the stream is being written as it is read.
func (m *Meter) IsLive() bool { return m.isLive }

// emitEvents adds n events at timeNs to the windows. timeNs must not be before lastEmittedTime.
func (m *Meter) emitEvents(timeNs, n int64) {
	m.emittedCount += n
	m.lastEmittedTime = timeNs
	m.bufferedCount += n
	if m.bufferedCount >= m.windowCapacity {
		m.flush()
	}
	if m.config.TraceBuilder != nil {
		m.config.TraceBuilder.addGroup(eventGroup{timeNs, n})
	}
}

// flush adds the buffered events to the monitor, which closes any full windows.
func (m *Meter) flush() {
	m.monitor.Add(time.Unix(0, m.lastEmittedTime), int(m.bufferedCount))
	m.bufferedCount = 0
	if m.config.Interval == 0 && m.emittedCount > 0 {
		m.windowCapacity = int64(m.config.BatchSize) - m.monitor.Totals().Leftover
	}
}

// Tick detects a live stream and emits its pending events. Call it periodically while a pipe is open, and never for a
// file. now is the arrival clock in epoch nanoseconds, and blockedTime is the total time that the reader has blocked
// since the first input.
func (m *Meter) Tick(now int64, blockedTime time.Duration) {
	if eventCount := m.timeRange.eventCount + m.arrivalState.eventCount; eventCount != m.eventsAtLastTick {
		m.eventsAtLastTick = eventCount
		m.lastActivityTime = now
	}
	if m.eventsAtLastTick == 0 {
		m.isLive = blockedTime >= liveDetectionThreshold && m.untimedCount+m.malformedCount > 0
		return
	}
	idleTime := time.Duration(now - m.lastActivityTime)
	if m.clock.Name == events.ArrivalClock {
		m.advanceArrivalWindows(now, idleTime)
		return
	}
	if m.timestampState.initialEventCount == 0 {
		m.timestampState.initialEventCount = m.timeRange.eventCount
	}
	m.isLive = m.isLive || m.isLikelyLive(blockedTime, idleTime) && !m.timeRange.isDescending()
	if m.isLive {
		m.advanceTimestampWindows(idleTime)
	}
}

// isLikelyLive reports whether a stream has lasted longer than piping a stored file would. age is the stream's
// duration so far, and idleTime is the time since its last event.
func (m *Meter) isLikelyLive(age, idleTime time.Duration) bool {
	const bulkEventCount, bulkLiveThreshold = 20_000, 2 * time.Second
	return age >= liveDetectionThreshold && (m.eventsAtLastTick <= bulkEventCount || age >= bulkLiveThreshold || idleTime >= 2*liveDetectionThreshold)
}

// End emits the remaining timestamped events and closes the windows that they complete. Call it at the end of the
// stream.
func (m *Meter) End() {
	if m.clock.Name != events.ArrivalClock && m.timeRange.eventCount > 0 {
		m.emitPendingGroups(0)
		m.monitor.Advance(time.Unix(0, m.timeRange.trimOutliers().last.timeNs+m.timeRange.resolution))
	}
}

// Stats returns the statistics of the stream so far.
func (m *Meter) Stats() monitor.Stream {
	m.flush()
	totals := m.monitor.Totals()
	stats := monitor.Stream{Clock: m.clock.Name, MalformedCount: m.malformedCount, NoTimestampCount: m.untimedCount, LateCount: m.timestampState.lateCount}
	stats.Totals = engine.StreamTotals{Windows: m.timestampState.backlogWindowCount + totals.Windows, Leftover: totals.Leftover, OutOfOrder: m.timeRange.outOfOrderCount}
	switch {
	case m.timeRange.eventCount > 0:
		trimmed := m.timeRange.trimOutliers()
		stats.Totals.Events = trimmed.eventCount
		stats.Totals.First = time.Unix(0, trimmed.first.timeNs)
		stats.Totals.Last = time.Unix(0, trimmed.last.timeNs)
		stats.Rate = trimmed.computeRate(m.timeRange.resolution)
		stats.Resolution = time.Duration(m.timeRange.resolution)
		m.excludeBacklog(&stats)
		for _, outlier := range trimmed.outliers {
			stats.Outliers = append(stats.Outliers, monitor.Outlier{At: time.Unix(0, outlier.timeNs), Line: outlier.lineNumber, Count: outlier.count})
		}
	case m.emittedCount > 0:
		stats.Totals.First = totals.First
		stats.Totals.Last = totals.Last
		if span := totals.Last.Sub(totals.First); span >= minArrivalSpan {
			stats.Rate, _ = rule.ComputeThroughput(m.emittedCount-m.arrivalState.firstReadCount, span)
		}
		fallthrough
	default:
		stats.Totals.Events = m.arrivalState.eventCount
		stats.Backlog = m.arrivalState.eventCount - m.emittedCount
	}
	return stats
}
