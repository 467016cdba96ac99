package overload

import (
	"sort"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/screen"
)

// comparisonRateWindow is the time over which a lane's current rates are measured.
const comparisonRateWindow = 5 * time.Second

// defaultComparisonSpan is the initial duration of the time axis, in which the default scenario's slowest fix recovers.
const defaultComparisonSpan = 44 * time.Second

// A comparison holds the state of every policy at the cursor.
type comparison struct {
	screen.View
	config overload.Config // the live run's knobs at the cursor
	lanes  []policyLane    // indexed by [overload.Policy]; empty if the run has no comparison

	isBurst   bool // the latest disturbance is a burst, and not a stall
	isHerd    bool // that burst is rejected or is the only load, so the lanes show attempts and count from burstTime
	burstTime time.Duration
}

// A policyLane is one policy's lane and its state at the cursor.
type policyLane struct {
	*overload.ComparedLane
	state                    overload.Snapshot
	totals                   overload.Totals // since the burst for a herd, and otherwise since the start of the run
	attemptRate, goodputRate float64         // per second, over comparisonRateWindow
}

func newComparison(v screen.View) *comparison {
	m := &comparison{View: v, config: overload.ConfigOf(v.Knobs())}
	compared := overload.ComparisonOf(v.Trace)
	for i := range compared {
		lane := policyLane{ComparedLane: &compared[i]}
		lane.state = lane.snapshotAt(v.At)
		lane.totals = lane.state.Totals
		// Once a stall has ended, the window excludes the time before its end.
		from := v.At - comparisonRateWindow
		if end := lane.state.Stall.End; end > 0 {
			from = max(from, min(end, v.At-time.Second))
		}
		if earlier := lane.snapshotAt(from); lane.state.At > earlier.At {
			recent, seconds := lane.state.Sub(earlier.Totals), (lane.state.At - earlier.At).Seconds()
			lane.attemptRate, lane.goodputRate = float64(recent.Attempts)/seconds, float64(recent.OK)/seconds
		}
		m.lanes = append(m.lanes, lane)
	}
	if len(m.lanes) == 0 {
		return m
	}
	first := &m.lanes[0]
	hasNoLoad := m.config.Rate == rule.Rate{}
	m.burstTime = first.state.Recovery.DisturbanceEnd
	m.isBurst = m.burstTime > first.state.Stall.End || m.burstTime == 0 && hasNoLoad && first.state.Requests > 0
	m.isHerd = m.isBurst && (hasNoLoad || first.Config.Queue.IsBounded)
	for i := range m.lanes {
		lane := &m.lanes[i]
		if m.isHerd {
			lane.totals = lane.totals.Sub(lane.snapshotAt(m.burstTime).Totals)
		}
		if !m.isDisturbed() && lane.hasHealth(overload.Recovered) { // a recovery time needs a stall or burst to count from
			lane.state.Recovery.Health = overload.Undisturbed
		}
	}
	return m
}

// isDisturbed reports whether there has been a stall or a burst.
func (m *comparison) isDisturbed() bool { return m.isBurst || m.lanes[0].state.Stall.End > 0 }

// snapshotAt returns the lane's state in the latest frame that ends by at.
func (l *policyLane) snapshotAt(at time.Duration) overload.Snapshot {
	if at <= 0 {
		return overload.Snapshot{}
	}
	return overload.SnapshotOf(l.FrameAt(at))
}

func (l *policyLane) hasHealth(health overload.Health) bool { return l.state.Recovery.Health == health }

// findLastActivityTime returns the end of the last frame in which the lane had an attempt or a success.
func (l *policyLane) findLastActivityTime() time.Duration {
	frames := l.FramesIn(0, l.state.At)
	index := sort.Search(len(frames), func(i int) bool {
		s := overload.SnapshotOf(frames[i])
		return s.Attempts == l.state.Attempts && s.OK == l.state.OK
	})
	if index == len(frames) {
		return l.state.At
	}
	return frames[index].At
}

// formatName returns the displayed name of the lane's policy.
func (l *policyLane) formatName() string {
	switch l.Policy {
	case overload.RetryImmediately:
		return "retry at once"
	case overload.BackOff:
		return "backoff"
	case overload.BackOffWithJitter:
		return "backoff + jitter"
	case overload.LimitRetries:
		return "retry budget " + format.Percent(l.Config.RetryBudget)
	case overload.BoundQueue:
		return "max queue " + format.Count(int64(l.Config.Queue.MaxLength))
	default:
		return "LIFO queue"
	}
}

// computeSpan returns the start and the duration of the time axis. The duration grows in steps when the run outgrows it.
func (m *comparison) computeSpan(columns int) (from, span time.Duration) {
	span, end := defaultComparisonSpan, m.At
	switch duration := m.Trace.Duration; {
	case m.isHerd:
		from, span = max(m.burstTime-2*trace.FrameDuration, 0).Truncate(trace.FrameDuration), time.Duration(max(columns, 1))*trace.FrameDuration
		end = max(m.lanes[overload.BackOff].findLastActivityTime(), m.lanes[overload.BackOffWithJitter].findLastActivityTime())
	case duration > 0 && duration <= 2*defaultComparisonSpan:
		span = duration
	}
	for from+span < end && span < trace.HistoryDuration {
		span += span / 2
	}
	return from, span
}
