package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// wakeUpTolerance is the scheduling latency that is not attributed to the generator.
const wakeUpTolerance = 2 * time.Millisecond

// A blockedIntervalLog records the intervals in which a load's backlog was blocked, with their causes.
type blockedIntervalLog struct {
	closedIntervals Log[trace.BlockedInterval]
	openInterval    trace.BlockedInterval
	recordedUntil   time.Duration // all time before this offset has been recorded
	isGeneratorLate bool          // the open interval's cause is ByGenerator, and only a full limiter can end the interval

	frameEndTime       time.Duration
	frameIntervalCount int // the number of intervals that started in the frame that ends at frameEndTime
}

// tryExtendInterval is the fast path of recordUntil, for a run that never waits or a generator that stays behind schedule. If
// tryExtendInterval returns false, the caller must call recordUntil.
func (h *blockedIntervalLog) tryExtendInterval(p *rule.Pacer, now time.Duration) bool {
	if !h.isGeneratorLate {
		return p.IsDueOnAdmission()
	}
	if p.NextScheduledTime() >= h.recordedUntil || p.Limiter.IsFull() {
		return false
	}
	h.recordedUntil = now
	h.openInterval.To = now
	return true
}

// recordUntil attributes the blocked time up to now to its causes. It must be called before p or its limiter changes.
func (h *blockedIntervalLog) recordUntil(p *rule.Pacer, now time.Duration) {
	h.isGeneratorLate = false
	due := p.NextDueTime(now)
	from := max(due, h.recordedUntil)
	if from >= now {
		return
	}
	h.recordedUntil = now
	allowed, cause := p.EarliestStartFor(due)
	if allowed > from && cause != rule.NotHeld {
		h.addInterval(trace.BlockedInterval{From: from, To: min(allowed, now), Cause: cause})
	}
	from = max(from, allowed)
	switch {
	case from >= now:
	case now-allowed >= wakeUpTolerance:
		h.addInterval(trace.BlockedInterval{From: from, To: now, Cause: rule.ByGenerator})
		h.isGeneratorLate = h.openInterval.To == now && h.openInterval.Cause == rule.ByGenerator && !p.Limiter.HasRateLimit() && p.Quota() == nil
	case h.openInterval.To == from && h.openInterval.Cause != rule.NotHeld:
		h.openInterval.To = now // the wake-up latency belongs to the preceding interval
	}
}

// recordPacerChange records that the pacer was changed, paused, resumed or closed at now. It must be called after each such
// change.
func (h *blockedIntervalLog) recordPacerChange(now time.Duration) {
	h.recordedUntil = max(h.recordedUntil, now)
	h.isGeneratorLate = false
}

// addInterval appends interval. After MaxItemsPerFrame intervals in one frame, it only extends the open interval.
func (h *blockedIntervalLog) addInterval(interval trace.BlockedInterval) {
	if interval.From >= h.frameEndTime {
		h.frameEndTime = interval.From.Truncate(trace.FrameDuration) + trace.FrameDuration
		h.frameIntervalCount = 0
	}
	isFrameFull := h.frameIntervalCount >= MaxItemsPerFrame && interval.To <= h.frameEndTime
	switch {
	case h.openInterval.To == interval.From && (h.openInterval.Cause == interval.Cause || isFrameFull):
		h.openInterval.To = interval.To
	case !isFrameFull:
		if h.openInterval.Cause != rule.NotHeld {
			h.closedIntervals.Add(h.openInterval)
		}
		h.openInterval = interval
		h.frameIntervalCount++
	}
}

func (h *blockedIntervalLog) toSeries() trace.Series[trace.BlockedInterval] {
	return trace.Series[trace.BlockedInterval]{Closed: h.closedIntervals.Entries(), Open: h.openInterval}
}
