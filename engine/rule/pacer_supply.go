package rule

import "time"

// SetSupplyCount sets the total number of items that have their input, such as a feed row. When all of them have started, the
// schedule is delayed until more are supplied, so that the wait is excluded from response times. lastStart is when the
// latest item started.
func (p *Pacer) SetSupplyCount(now, lastStart time.Duration, items int64) {
	now = min(now, p.pausedAt, p.endTime)
	if p.IsWaitingForSupply() {
		since := lastStart
		if !p.schedule.isUnlimited {
			since = max(since, p.schedule.nextDueTime)
		}
		gap := max(0, now-since)
		p.schedule.delayItems(gap)
		p.supplyWaitTime += gap
	}
	p.suppliedCount = items
}

// EndSupply records that no more items will be supplied.
func (p *Pacer) EndSupply() { p.maxCount = min(p.maxCount, p.suppliedCount) }

// IsWaitingForSupply reports whether every supplied item has started.
func (p *Pacer) IsWaitingForSupply() bool { return p.startedCount == p.suppliedCount }

// SupplyWaitTime returns the total duration of the schedule's completed waits for [Pacer.SetSupplyCount].
func (p *Pacer) SupplyWaitTime() time.Duration { return p.supplyWaitTime }
