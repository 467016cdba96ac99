package meter

import "time"

// minArrivalSpan is the minimum time range of arrivals that gives a rate. A shorter range would measure the speed of
// the pipe.
const minArrivalSpan = 100 * time.Millisecond

// arrivalState is the state that a [Meter] keeps for events that have no timestamps.
type arrivalState struct {
	eventCount     int64
	firstReadCount int64 // number of events in the first emitted read; excluded from the rate because their duration is unknown
}

// AddArrivals adds n events that have no timestamps and were completed by the read at timeNs, in epoch nanoseconds.
func (m *Meter) AddArrivals(timeNs int64, n int) {
	m.arrivalState.eventCount += int64(n)
	last := len(m.pendingGroups) - 1
	switch {
	case m.isLive:
		m.emitArrival(eventGroup{timeNs, int64(n)})
	case last >= 0 && (m.pendingGroups[last].timeNs == timeNs || len(m.pendingGroups) == maxPendingGroups):
		m.pendingGroups[last].count += int64(n)
	default:
		m.pendingGroups = append(m.pendingGroups, eventGroup{timeNs, int64(n)})
	}
}

func (m *Meter) emitArrival(g eventGroup) {
	if m.emittedCount == 0 || m.emittedCount == m.arrivalState.firstReadCount && g.timeNs == m.lastEmittedTime {
		m.arrivalState.firstReadCount += g.count
	}
	m.emitEvents(g.timeNs, g.count)
}

// advanceArrivalWindows emits the pending events once the stream is detected as live, and advances the windows to now.
func (m *Meter) advanceArrivalWindows(now int64, idleTime time.Duration) {
	if !m.isLive {
		if !m.isLikelyLive(time.Duration(now-m.pendingGroups[0].timeNs), idleTime) {
			return
		}
		m.isLive = true
		backlogReadCount := countBacklogReads(m.pendingGroups, now)
		if backlogReadCount > 0 && m.config.Interval > 0 {
			m.monitor.Restart(time.Unix(0, m.pendingGroups[backlogReadCount-1].timeNs))
		}
		for _, g := range m.pendingGroups[backlogReadCount:] {
			m.emitArrival(g)
		}
		m.pendingGroups = nil
	}
	m.flush()
	m.monitor.Advance(time.Unix(0, now))
}

// countBacklogReads returns how many of a live stream's first reads held preexisting events, as with tail -f. Such
// reads form a burst that is much denser than the reads after it.
func countBacklogReads(reads []eventGroup, now int64) int {
	const minPause, burstDuration, minDensityRatio = int64(20 * time.Millisecond), int64(2 * time.Millisecond), 4
	readsBeforePause := 1
	for readsBeforePause < len(reads) && reads[readsBeforePause].timeNs-reads[readsBeforePause-1].timeNs < minPause {
		readsBeforePause++
	}
	readsInBurst := 1
	for readsInBurst < len(reads) && reads[readsInBurst].timeNs-reads[0].timeNs < burstDuration {
		readsInBurst++
	}
	for _, n := range []int{readsBeforePause, readsInBurst} {
		end := reads[n-1].timeNs
		burstCount := float64(countEvents(reads[:n]))
		laterCount := float64(countEvents(reads[n:]))
		if burstCount > 1 && now-end >= minPause && burstCount/float64(end-reads[0].timeNs+burstDuration) > minDensityRatio*laterCount/float64(now-end) {
			return n
		}
	}
	return 0
}

func countEvents(groups []eventGroup) (n int64) {
	for _, g := range groups {
		n += g.count
	}
	return n
}
