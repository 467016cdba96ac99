package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// statsSnapshotInterval is the time between snapshots of a live lane's statistics.
const statsSnapshotInterval = time.Second

// Snapshot returns the lane at now. running lists the items in flight. If final is true, the lane's statistics are
// recomputed and its stages are included.
func (l *Load) Snapshot(now time.Duration, running []trace.Item, final bool) trace.Lane {
	l.advanceTo(now)
	lane := l.Writer.Snapshot(now, AppendWaitingItems(running, l.Pacer, now))
	if final || l.statsSnapshots == nil {
		l.statsSnapshots = l.snapshotStats(&lane.Head)
	}
	lane.Accounts = l.statsSnapshots
	if final {
		lane.Stages = l.snapshotStages(&lane.Head)
	}
	lane.BlockedIntervals = l.blockedIntervals.toSeries()
	return lane
}

// PrecomputeFrame precomputes the current frame's histograms if the frame ends by the time next, which reduces the cost of
// closing the frame.
func (l *Load) PrecomputeFrame(next time.Duration) {
	if next >= l.Writer.CurrentFrame.At {
		l.totalStats.precomputeHistograms()
	}
}

// snapshotPeriodically snapshots the statistics at a frame boundary once per statsSnapshotInterval, so that they agree with
// that frame.
func (l *Load) snapshotPeriodically(f *trace.Frame) {
	if f.At%statsSnapshotInterval == 0 {
		l.statsSnapshots = l.snapshotStats(f)
	}
}

func (l *Load) snapshotStats(f *trace.Frame) []trace.Account {
	total := l.totalStats.snapshotStats("", f.Due, f.Started+f.Skipped)
	total.Rates = f.Summary.Rates
	total.At = f.At
	accounts := []trace.Account{total}
	due, taken := l.mix.CountItemsByGroup(f.Due), l.mix.CountItemsByGroup(f.Started+f.Skipped)
	for i, group := range l.mix.Groups() {
		groupSnapshot := l.groupStats[i].snapshotStats(group.Name, due[i], taken[i])
		groupSnapshot.Rates = computeGroupRates(groupSnapshot.Counts, &total)
		groupSnapshot.Succeeded = l.computeSuccessRate(f, &l.groupStats[i])
		groupSnapshot.At = f.At
		accounts = append(accounts, groupSnapshot)
	}
	return accounts
}

func (l *Load) fillFrame(f *trace.Frame) {
	p := l.Pacer
	l.blockedIntervals.recordUntil(p, f.At)
	FillFrame(p, f)
	f.WindowCount = p.Limiter.CountStartsInWindow(f.At)
	f.Cancelled = l.totalStats.cancelledCount
	f.Resent = l.totalStats.resentCount
	if l.Writer.CurrentFrame.At >= l.Writer.RecordingStartTime {
		f.Latencies = l.totalStats.recentLatencies()
	}
	until, missed := f.At, p.SkippedCount() > 0 || f.ScheduleLag >= StartGracePeriod || l.isLimitedBySupply()
	if l.isClosed {
		until, missed = l.scheduleEndTime, l.hasMissedRate
		f.TargetRate = 0
	}
	f.Summary = l.totalStats.buildSummary()
	f.Summary.Rates = l.computeRates(f, until)
	f.Summary.Succeeded = l.computeSuccessRate(f, &l.totalStats)
	f.Summary.GeneratorLag = l.delays.maxGeneratorLag
	f.Summary.PeakRunning, f.Summary.PeakInWindow = l.maxRunningCount, l.maxWindowCount
	if missed {
		f.Summary.LimitedBy = l.findLimitingCause(f.At)
	}
}

func (l *Load) computeRates(f *trace.Frame, until time.Duration) rule.Rates {
	p := l.Pacer
	r := p.ComputeRates(until)
	r.Span = min(r.Span, f.At-p.PausedDuration()) // a run with a fixed item count ends before its next item would be due
	if p.IsUnlimited() {
		r.Achieved = l.completionRate
		if !l.isClosed {
			r.Achieved, _ = rule.ComputeThroughput(f.OK+f.Failed, r.Span)
		}
	}
	return r
}

// computeSuccessRate returns the successes per second in t, the statistics of the run or of one group. f.Summary.Rates must
// already be set.
func (l *Load) computeSuccessRate(f *trace.Frame, t *statsCollector) float64 {
	p, s := l.Pacer, f.Summary
	successCount := float64(t.response.Count())
	switch {
	case successCount == 0:
		return 0
	case p.IsUnlimited(): // Achieved is already the completion rate
		return s.Achieved * successCount / float64(f.OK+f.Failed)
	}
	now := min(f.At, p.PausedAt()) - p.PausedDuration()
	maxRate := t.goodput.EstimateMaxRate(now, s.Span, t.response.Distribution(), f.CountExcessInFlight() > 0)
	return min(s.Achieved*successCount/float64(f.Ended()), maxRate)
}

func (l *Load) findLimitingCause(now time.Duration) rule.Cause {
	blockedTime := l.delays.delayByCause
	if at, cause := l.Pacer.EarliestStart(now); at > now {
		blockedTime[cause] += now - max(l.lastStartTime, min(l.Pacer.NextDueTime(now), now))
	}
	limitingCause := rule.ByGenerator
	for _, cause := range [...]rule.Cause{rule.ByOutstanding, rule.ByQPS} {
		if blockedTime[cause] > blockedTime[limitingCause] {
			limitingCause = cause
		}
	}
	if l.Pacer.SupplyWaitTime() > blockedTime[limitingCause] {
		return rule.ByFeed
	}
	return limitingCause
}
