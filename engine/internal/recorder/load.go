package recorder

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// StartGracePeriod is the maximum lag with which an item may start after the run's end. It admits the last items of a run
// that is on schedule, and bounds the overrun of a run that is behind schedule.
const StartGracePeriod = 100 * time.Millisecond

// A Load records the statistics of a paced, rate-limited run, whose work may be real or simulated.
type Load struct {
	Pacer  *rule.Pacer
	Writer *LaneWriter
	// DrainsBacklog makes the run start the items that are in the backlog when the schedule ends, instead of skipping them.
	DrainsBacklog bool
	// TracksPeaks enables [trace.Summary.PeakRunning] and MaxWindowCount.
	TracksPeaks bool

	maxOutstanding int // the maximum number of running items, regardless of the limits
	mix            rule.Mix
	totalStats     statsCollector
	groupStats     []statsCollector

	stages   stageLog
	arrivals rule.Arrivals

	statsSnapshots []trace.Account

	maxRunningCount, maxWindowCount int
	blockedIntervals                blockedIntervalLog

	lastStartTime time.Duration
	delays        delayStats
	stalledUntil  time.Duration // simulated work does not end before this time

	isClosed        bool          // no more items will start; the fields below are set at that point
	scheduleEndTime time.Duration // the end of the interval that the schedule covered
	hasMissedRate   bool          // the run was behind schedule when it closed
	hasReachedCount bool          // the run closed because it reached its count
	completionRate  float64       // completions per second at the unlimited rate; see updateCompletionRate
}

// NewLoad returns the recorder of a run at time 0.
func NewLoad(pacing rule.Pacing, mix rule.Mix, maxOutstanding int) *Load {
	l := &Load{maxOutstanding: maxOutstanding, mix: mix, groupStats: make([]statsCollector, len(mix.Groups()))}
	l.stages = newStageLog(pacing.Rate, pacing.Shard)
	l.arrivals = pacing.Arrivals
	pacing.Outstanding = l.clampOutstanding(pacing.Outstanding)
	l.Pacer = rule.NewPacer(pacing, rule.CatchUp)
	l.Writer = NewLaneWriter("load", l.fillFrame)
	l.Writer.onFrameStart = l.totalStats.markFrameStart
	l.Writer.onFrameEnd = l.snapshotPeriodically
	l.blockedIntervals.closedIntervals.MinRetained = MinRetainedItems
	return l
}

func (l *Load) clampOutstanding(outstanding int) int {
	return min(cmp.Or(outstanding, l.maxOutstanding), l.maxOutstanding)
}

// IsClosed reports whether the run has stopped starting items.
func (l *Load) IsClosed() bool { return l.isClosed }

// IsDone reports whether the run is closed and no item is running.
func (l *Load) IsDone() bool { return l.isClosed && l.Pacer.Limiter.RunningCount() == 0 }

// MaxWindowCount returns the maximum number of starts in any sliding window so far, if TracksPeaks is set.
func (l *Load) MaxWindowCount() int { return l.maxWindowCount }

// StalledUntil returns the instant before which no simulated work ends.
func (l *Load) StalledUntil() time.Duration { return l.stalledUntil }

// NextEventTime returns the next time at which an item can start or the run can close, or [rule.Never].
func (l *Load) NextEventTime(now time.Duration) time.Duration {
	p := l.Pacer
	if l.isClosed || p.IsPaused() {
		return rule.Never
	}
	due := p.NextDueTime(now)
	at, _ := p.EarliestStartFor(due)
	switch {
	case l.DrainsBacklog:
		return at
	case due == rule.Never:
		return p.EndTime()
	}
	return min(at, max(p.EndTime(), due+StartGracePeriod))
}

// AdmitItem starts the next item at now and writes it to item, if the pacer allows that. It closes the run when the schedule
// has ended. duration is the service time from the item's offer, or negative if it has none.
func (l *Load) AdmitItem(now time.Duration, item *trace.Item) (duration time.Duration, ok bool) {
	p := l.Pacer
	if l.isClosed || p.IsPaused() {
		return 0, false
	}
	l.advanceTo(now)
	if !l.blockedIntervals.tryExtendInterval(l.Pacer, now) {
		l.blockedIntervals.recordUntil(l.Pacer, now)
	}
	if now >= p.EndTime() && !l.DrainsBacklog {
		p.SkipOverdue(now)
		if due := p.NextDueTime(now); due == rule.Never || now >= due+StartGracePeriod {
			l.Close(now)
			return 0, false
		}
	}
	var s rule.Admission
	if !p.Admit(now, &s) {
		return 0, false
	}
	initItem(item, &s, now)
	l.totalStats.lag.Add(now - s.Due)
	if len(l.groupStats) > 0 {
		l.findGroupStats(item).lag.Add(now - s.Due)
	}
	if l.TracksPeaks {
		l.updatePeaks(now)
	}
	if s.Due < now {
		l.delays.recordDelay(s.Due, l.lastStartTime, s.AllowedAt, s.BlockedBy, now)
	}
	l.lastStartTime = now
	if p.IsExhausted() {
		l.closeAtCount(now, item.Due, item.Start)
	}
	return s.ServiceTime, true
}

func (l *Load) findGroupStats(item *trace.Item) *statsCollector {
	return &l.groupStats[l.mix.GroupIndexOf(item.N)]
}

func (l *Load) updatePeaks(now time.Duration) {
	limiter := &l.Pacer.Limiter
	l.maxRunningCount = max(l.maxRunningCount, limiter.RunningCount())
	if limiter.WindowHasAtLeast(l.maxWindowCount+1, now) {
		l.maxWindowCount = limiter.CountStartsInWindow(now)
	}
}

// Close stops starting items at now, and counts the backlog as skipped.
func (l *Load) Close(now time.Duration) {
	if l.isClosed {
		return
	}
	p := l.Pacer
	l.advanceTo(now)
	l.blockedIntervals.recordUntil(l.Pacer, now)
	if p.IsWaitingForSupply() {
		p.SetSupplyCount(now, l.lastStartTime, p.StartedCount()) // adds the current wait to the total supply wait time
	}
	l.hasMissedRate = p.SkippedCount() > 0 || p.ScheduleLag(now) >= StartGracePeriod || l.isLimitedBySupply()
	if !p.IsPaused() {
		allowed, blockedBy := p.EarliestStart(now)
		l.delays.recordDelay(p.NextDueTime(now), l.lastStartTime, allowed, blockedBy, now)
	}
	l.isClosed = true
	l.scheduleEndTime = now
	l.updateCompletionRate(min(now, p.PausedAt()))
	l.recordScheduleEnd(now)
	p.Close(now)
	l.blockedIntervals.recordPacerChange(now)
}

// closeAtCount closes a run that has reached its item count. due and start are the due time and the start time of the
// last item.
func (l *Load) closeAtCount(now, due, start time.Duration) {
	p := l.Pacer
	l.isClosed = true
	l.hasReachedCount = true
	l.scheduleEndTime = start + 1
	if start-due < wakeUpTolerance {
		l.scheduleEndTime = due + 1
	}
	if p.NextScheduledTime() != rule.Never {
		l.scheduleEndTime = max(l.scheduleEndTime, p.NextScheduledTime())
	}
	l.hasMissedRate = p.SkippedCount() > 0 || p.ComputeRates(l.scheduleEndTime).Delivered < 0.99 || l.isLimitedBySupply()
	l.recordScheduleEnd(now)
	p.Close(now)
	l.blockedIntervals.recordPacerChange(now)
}

// recordScheduleEnd records in every [GoodputEstimator] that the schedule ended at l.scheduleEndTime.
func (l *Load) recordScheduleEnd(now time.Duration) {
	now -= l.Pacer.PausedDuration()
	span := l.Pacer.ComputeRates(l.scheduleEndTime).Span
	l.totalStats.goodput.RecordScheduleEnd(now, span)
	for i := range l.groupStats {
		l.groupStats[i].goodput.RecordScheduleEnd(now, span)
	}
	l.stages.lastStage().recordScheduleEnd(now, span)
}

// RecordItemEnd records the end of an item at now.
func (l *Load) RecordItemEnd(now time.Duration, item *trace.Item, outcome trace.Outcome) {
	l.releaseSlot(now)
	item.End = now
	item.Failed = outcome.Failed
	if len(l.groupStats) > 0 {
		item.Group = uint8(l.mix.GroupIndexOf(item.N))
	}
	l.Writer.RecordItemEnd(item)
	pausedFor := l.Pacer.PausedDuration()
	l.totalStats.recordEnd(item, outcome, pausedFor)
	l.stages.recordEnd(item, outcome, pausedFor)
	if len(l.groupStats) > 0 {
		l.groupStats[item.Group].recordEnd(item, outcome, pausedFor)
	}
	if l.isClosed {
		l.updateCompletionRate(now)
	}
}

// updateCompletionRate updates the throughput of a closed run at the unlimited rate: the maximum of completions divided by
// elapsed time. The drain time is thus included, but the wait for a slow outlier is excluded unless the run has a fixed
// item count.
func (l *Load) updateCompletionRate(now time.Duration) {
	rate, _ := rule.ComputeThroughput(l.Writer.CurrentFrame.OK+l.Writer.CurrentFrame.Failed, now-l.Pacer.PausedDuration())
	if l.hasReachedCount || rate > l.completionRate {
		l.completionRate = rate
	}
}

// RecordCancellation records an item that was cancelled at now.
func (l *Load) RecordCancellation(now time.Duration, item *trace.Item) {
	l.releaseSlot(now)
	l.totalStats.cancelledCount++
	l.stages.findStage(item.N).cancelledCount++
	if len(l.groupStats) > 0 {
		l.findGroupStats(item).cancelledCount++
	}
}

func (l *Load) releaseSlot(now time.Duration) {
	l.advanceTo(now)
	if !l.blockedIntervals.tryExtendInterval(l.Pacer, now) {
		l.blockedIntervals.recordUntil(l.Pacer, now)
	}
	l.Pacer.Limiter.RecordEnd(now, 1)
	if l.hasReachedCount && l.Pacer.IsUnlimited() {
		l.scheduleEndTime = now // at the unlimited rate, a run with a fixed item count ends with its last item
	}
}

// Apply applies a change at u.At.
func (l *Load) Apply(u rule.Update) {
	l.advanceTo(u.At)
	l.blockedIntervals.recordUntil(l.Pacer, u.At)
	if u.Stall > 0 {
		l.stalledUntil = max(l.stalledUntil, u.At+u.Stall)
	}
	if !l.isClosed {
		l.startStageOnChange(u)
		u.Knobs.Outstanding = l.clampOutstanding(u.Knobs.Outstanding)
		l.Pacer.Apply(u)
		l.blockedIntervals.recordPacerChange(u.At)
	}
}

// Pause pauses the schedule if paused is true, and otherwise resumes it. It reports whether the state changed.
func (l *Load) Pause(now time.Duration, paused bool) bool {
	if l.isClosed || paused == l.Pacer.IsPaused() {
		return false
	}
	l.advanceTo(now)
	l.blockedIntervals.recordUntil(l.Pacer, now)
	if paused {
		l.Pacer.Pause(now)
	} else {
		l.lastStartTime += l.Pacer.Resume(now)
	}
	l.blockedIntervals.recordPacerChange(now)
	return true
}
