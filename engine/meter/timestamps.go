package meter

import (
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/lesson/monitor"
)

const (
	// maxPendingGroups is the maximum number of distinct times that a meter buffers in memory for sorting.
	maxPendingGroups = 1 << 18

	// maxLateness is the maximum delay with which an event of a live stream still counts in the open window.
	maxLateness = time.Minute
)

// timestampState is the state that a [Meter] keeps for events that have timestamps.
type timestampState struct {
	lastGroup             eventGroup // the last group emitted in order
	hasDuplicates         bool       // at least two consecutive events have had the same timestamp
	lateCount             int64      // number of events that were too late for any window
	consecutiveLateGroups int        // number of consecutive groups that were too late

	initialEventCount   int64            // number of events at the first Tick that found any
	liveTimeRange       timeRangeTracker // time range of the later events, if initialEventCount is at most maxBacklogLines
	hasRestartedWindows bool             // the windows have been restarted to exclude the initial events
	backlogWindowCount  int64            // number of windows that closed before the restart

	newestTime        int64         // the latest timestamp that Tick has found, in epoch ns
	newestArrivalTime time.Duration // arrival-clock time at which Tick first found newestTime
}

// AddEvent adds an event with the timestamp timeNs, in epoch nanoseconds. line is its line number, for reporting
// outliers.
func (m *Meter) AddEvent(timeNs, line int64) {
	m.timeRange.add(timeNs, line)
	if initialCount := m.timestampState.initialEventCount; initialCount > 0 && initialCount <= maxBacklogLines {
		m.timestampState.liveTimeRange.add(timeNs, line)
	}
	if n := len(m.pendingGroups); n > 0 && timeNs <= m.pendingGroups[n-1].timeNs {
		if timeNs == m.pendingGroups[n-1].timeNs {
			m.pendingGroups[n-1].count++
			m.timestampState.hasDuplicates = true
			return
		}
		m.needsSort = true
	}
	if len(m.pendingGroups) == cap(m.pendingGroups) {
		m.ensurePendingCapacity()
		m.needsSort = m.needsSort || len(m.pendingGroups) > 0 && timeNs <= m.pendingGroups[len(m.pendingGroups)-1].timeNs
	}
	m.pendingGroups = append(m.pendingGroups, eventGroup{timeNs, 1})
}

// ensurePendingCapacity grows the pending buffer or, at its maximum size, spills or emits pending groups.
func (m *Meter) ensurePendingCapacity() {
	const initialCapacity = 1 << 10
	switch {
	case len(m.pendingGroups) == 0:
		m.pendingGroups = make([]eventGroup, 0, initialCapacity)
	case len(m.pendingGroups) < maxPendingGroups:
		m.pendingGroups = append(make([]eventGroup, 0, maxPendingGroups), m.pendingGroups...)
	case !m.spillPendingGroups():
		m.emitPendingGroups(maxPendingGroups / 4)
	}
}

func (m *Meter) sortPendingGroups() {
	if m.needsSort {
		m.pendingGroups = sortAndMergeGroups(m.pendingGroups)
		m.needsSort = false
	}
}

// sortAndMergeGroups sorts groups by time in place, and merges those with equal times.
func sortAndMergeGroups(groups []eventGroup) []eventGroup {
	slices.SortFunc(groups, compareGroups)
	merged := groups[:0]
	for _, g := range groups {
		if n := len(merged); n > 0 && merged[n-1].timeNs == g.timeNs {
			merged[n-1].count += g.count
		} else {
			merged = append(merged, g)
		}
	}
	return merged
}

// emitPendingGroups emits the pending groups in time order. It retains the latest retainCount groups, and any later
// outliers, which future events may show to be valid.
func (m *Meter) emitPendingGroups(retainCount int) {
	if m.spill != nil {
		m.drainSpill()
	}
	m.sortPendingGroups()
	trimmed := m.timeRange.trimOutliers()
	end := len(m.pendingGroups)
	for end > 0 && m.pendingGroups[end-1].timeNs > trimmed.last.timeNs {
		end--
	}
	readyCount := max(end-retainCount, 0)
	for i, g := range m.pendingGroups[:readyCount] {
		if m.isFirstAfterBacklog(g) {
			m.restartWindows()
		}
		switch {
		case g.timeNs < trimmed.first.timeNs:
		case g.timeNs < m.timestampState.lastGroup.timeNs:
			m.emitLateGroup(g)
		case g.count == 1 && g.timeNs > m.lastEmittedTime && m.emittedCount > 0 && m.timestampState.lastGroup.count == 1:
			m.timestampState.lastGroup = g
			m.timestampState.consecutiveLateGroups = 0
			m.emitEvents(g.timeNs, 1)
		default:
			m.emitInterpolatedEvents(g, m.pendingGroups[i+1:end], g.timeNs == trimmed.last.timeNs && !m.isLive)
		}
	}
	m.pendingGroups = m.pendingGroups[:copy(m.pendingGroups, m.pendingGroups[readyCount:])]
	m.flush()
}

// emitLateGroup handles a group that is earlier than the last emitted group. In a live stream, the group joins the open
// window if it is within maxLateness, and repeated late groups restart the windows. Otherwise it is counted as late.
func (m *Meter) emitLateGroup(g eventGroup) {
	switch {
	case m.isLive && m.lastEmittedTime-g.timeNs <= int64(maxLateness):
		m.emitEvents(m.lastEmittedTime, g.count)
		return
	case m.isLive && m.timestampState.consecutiveLateGroups >= maxOutliers: // the log's clock was set back
		m.flush()
		m.monitor.Restart(time.Unix(0, g.timeNs))
		m.lastEmittedTime = g.timeNs - 1
		m.emitInterpolatedEvents(g, nil, false)
		return
	}
	m.timestampState.consecutiveLateGroups++
	m.timestampState.lateCount += g.count
	if m.config.TraceBuilder != nil {
		m.config.TraceBuilder.addLateGroup(g)
	}
}

// emitInterpolatedEvents emits the events of g, evenly spaced over one timestamp resolution interval. The stream's first
// and last groups may cover only part of their interval, so they use the spacing of the adjacent group. following
// holds the groups after g, and isLast is true for the stream's last group.
func (m *Meter) emitInterpolatedEvents(g eventGroup, following []eventGroup, isLast bool) {
	const minDenseCount = 10
	resolution := m.timeRange.resolution
	slotCount := g.count
	skippedSlots := int64(0)
	startTime := g.timeNs
	switch previous := m.timestampState.lastGroup; {
	case m.emittedCount == 0 && m.config.Interval == 0 && len(following) > 0 && following[0].timeNs == g.timeNs+resolution && following[0].count >= minDenseCount:
		slotCount = max(slotCount, following[0].count)
		skippedSlots = slotCount - g.count
	case m.emittedCount > 0 && g.timeNs <= m.lastEmittedTime: // this timestamp has already been partly emitted
		startTime = m.lastEmittedTime
		slotCount++
		skippedSlots = 1
	case isLast && previous.timeNs == g.timeNs-resolution:
		slotCount = max(slotCount, previous.count)
	}
	interval := float64(max(g.timeNs+resolution-startTime, 0))
	for emitted := int64(0); emitted < g.count; {
		n := int64(1)
		if m.config.TraceBuilder == nil { // only the event that closes a window needs an interpolated time
			n = min(max(m.windowCapacity-m.bufferedCount, 1), g.count-emitted)
		}
		emitted += n
		m.emitEvents(startTime+int64(interval*float64(skippedSlots+emitted-1)/float64(slotCount)), n)
	}
	m.timestampState.lastGroup = g
	m.timestampState.consecutiveLateGroups = 0
}

// maxBacklogLines is the number of existing lines that tail -f prints before it follows a file.
const maxBacklogLines = 10

// isFirstAfterBacklog reports whether g is the first live group after a backlog that is still in the open batch.
func (m *Meter) isFirstAfterBacklog(g eventGroup) bool {
	s := &m.timestampState
	return m.isLive && !s.hasRestartedWindows && s.initialEventCount > 1 && s.liveTimeRange.eventCount > 0 && m.config.Interval == 0 && g.timeNs >= s.liveTimeRange.trimOutliers().first.timeNs
}

// restartWindows discards the open batch, so that the next window holds only live events.
func (m *Meter) restartWindows() {
	m.flush()
	m.timestampState.hasRestartedWindows = true
	m.timestampState.backlogWindowCount = m.monitor.Totals().Windows
	m.monitor = engine.NewMonitor(m.config.BatchSize, m.config.OnClose)
	m.emittedCount = 0
	m.windowCapacity = 0
	if m.config.TraceBuilder != nil {
		m.config.TraceBuilder.reset()
	}
}

// excludeBacklog removes a live stream's initial events from the time range and rate in stats, if there are at most
// maxBacklogLines. A single initial event is probably live, so it is excluded only if it lowers the rate.
func (m *Meter) excludeBacklog(stats *monitor.Stream) {
	const minRateRatio = 0.9
	liveExtent := &m.timestampState.liveTimeRange
	if !m.isLive || liveExtent.eventCount == 0 {
		return
	}
	trimmed := liveExtent.trimOutliers()
	rate := trimmed.computeRate(liveExtent.resolution)
	if trimmed.eventCount >= stats.Totals.Events || m.timestampState.initialEventCount == 1 && stats.Rate >= minRateRatio*rate {
		return
	}
	stats.Rate = rate
	stats.Backlog = stats.Totals.Events - trimmed.eventCount
	stats.Totals.First = time.Unix(0, trimmed.first.timeNs)
	stats.Totals.Last = time.Unix(0, trimmed.last.timeNs)
}

// advanceTimestampWindows emits a live stream's pending events, and advances the windows while the stream is idle.
func (m *Meter) advanceTimestampWindows(idleTime time.Duration) {
	now := time.Duration(m.lastActivityTime) + idleTime
	if newest := m.timeRange.trimOutliers().last.timeNs; newest != m.timestampState.newestTime {
		m.timestampState.newestTime = newest
		m.timestampState.newestArrivalTime = now
	}
	// Events that share a timestamp cannot be interpolated until the timestamp's interval has elapsed.
	emitDelay := time.Duration(m.timeRange.resolution) + liveDetectionThreshold
	retainCount := 0
	if m.timestampState.hasDuplicates && now-m.timestampState.newestArrivalTime < emitDelay {
		retainCount = 1
	}
	m.emitPendingGroups(retainCount)
	if overdue := now - m.timestampState.newestArrivalTime - emitDelay; overdue > 0 {
		m.monitor.Advance(time.Unix(0, m.timestampState.newestTime+m.timeRange.resolution).Add(overdue))
	}
}
