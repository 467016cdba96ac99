package recorder

import "time"

// SetSupplyCount sets the total number of items that may start. If ended is set, no more will be supplied.
func (l *Load) SetSupplyCount(now time.Duration, items int64, ended bool) {
	p := l.Pacer
	if l.isClosed {
		return
	}
	l.Writer.AdvanceTo(now)
	l.blockedIntervals.recordUntil(p, now)
	if items > p.StartedCount() || !ended {
		p.SetSupplyCount(now, l.lastStartTime, items)
	}
	if ended {
		p.EndSupply()
	}
	if p.IsExhausted() {
		l.closeAtCount(now, l.lastStartTime, l.lastStartTime)
		l.updateCompletionRate(now)
	}
	l.blockedIntervals.recordPacerChange(now)
}

// isLimitedBySupply reports whether waiting for input has made the run miss its target rate.
func (l *Load) isLimitedBySupply() bool {
	return l.Pacer.SupplyWaitTime() >= max(StartGracePeriod, l.lastStartTime/100)
}
