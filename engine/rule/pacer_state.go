package rule

import (
	"iter"
	"math"
	"sort"
	"time"
)

// StartedCount returns the number of admitted items.
func (p *Pacer) StartedCount() int64 { return p.startedCount }

// SkippedCount returns the number of skipped items.
func (p *Pacer) SkippedCount() int64 { return p.skippedCount }

// Quota returns the state of the fixed window and the token bucket, or nil before [Pacer.SetAlgorithm].
func (p *Pacer) Quota() *Quota { return p.quota }

// IsExhausted reports whether [Pacing.Count] items have started, or the pacer is closed.
func (p *Pacer) IsExhausted() bool { return p.startedCount == p.maxCount }

// IsUnlimited reports whether the rate is [Max].
func (p *Pacer) IsUnlimited() bool { return p.schedule.isUnlimited }

// IsDueOnAdmission reports whether every item becomes due only when it is admitted: the rate is [Max], and no offer is
// pending.
func (p *Pacer) IsDueOnAdmission() bool { return p.schedule.isUnlimited && len(p.offers) == 0 }

// EndTime returns when the schedule ends. Each pause delays it.
func (p *Pacer) EndTime() time.Duration { return p.endTime }

// NextScheduledTime returns the due time of the next scheduled item, ignoring offers and the end. At [Max] it returns
// [Never].
func (p *Pacer) NextScheduledTime() time.Duration { return p.schedule.nextDueTime }

// IsPaused reports whether the schedule is paused.
func (p *Pacer) IsPaused() bool { return p.pausedAt != Never }

// PausedAt returns when the current pause began, or [Never] if the schedule is not paused.
func (p *Pacer) PausedAt() time.Duration { return p.pausedAt }

// PausedDuration returns the total duration of completed pauses.
func (p *Pacer) PausedDuration() time.Duration { return p.pausedDuration }

// TargetRate returns the scheduled items per second at t. It is 0 at [Max], during a pause and after the end.
func (p *Pacer) TargetRate(t time.Duration) float64 {
	if p.schedule.isUnlimited || p.IsPaused() || t > p.endTime {
		return 0
	}
	return p.shard.ScaleRate(p.schedule.curve.rateAt(t))
}

// CountBacklog returns the number of items that are due before t and have been neither started nor skipped.
func (p *Pacer) CountBacklog(t time.Duration) int64 {
	if p.IsWaitingForSupply() {
		return 0
	}
	due := p.countScheduledBefore(t) + p.dequeuedOfferCount + p.countOffersBefore(t)
	return min(p.shard.CountOwnedItems(due)-p.shard.CountOwnedItems(p.dequeuedCount()), p.maxCount-p.startedCount)
}

// ScheduleLag returns how long the next item has been overdue at now.
func (p *Pacer) ScheduleLag(now time.Duration) time.Duration {
	return max(0, min(now, p.pausedAt)-p.NextDueTime(now))
}

// WaitingItems yields the index and due time of each item in the backlog, oldest first.
func (p *Pacer) WaitingItems(now time.Duration) iter.Seq2[int64, time.Duration] {
	return func(yield func(int64, time.Duration) bool) {
		future := *p
		for i := range p.CountBacklog(now) {
			due := future.NextDueTime(now)
			if p.shard.IsPartial() {
				future.skipOtherShards()
			}
			future.dequeueItem(due)
			if !yield(p.startedCount+p.skippedCount+i, due) {
				return
			}
		}
	}
}

// countScheduledBefore returns the number of scheduled items due before t, excluding offers.
func (p *Pacer) countScheduledBefore(t time.Duration) int64 {
	return p.schedule.countItemsBefore(min(t, p.endTime, p.pausedAt))
}

// countOffersBefore returns the number of pending offers that are due before t.
func (p *Pacer) countOffersBefore(t time.Duration) int64 {
	return int64(sort.Search(len(p.offers), func(i int) bool { return p.offers[i].At >= t }))
}

// Rates compare a run's throughput with its target rate.
type Rates struct {
	// Span is the time that the schedule covered, without pauses.
	Span time.Duration
	// Asked is the target rate and Achieved is the rate of starts, in items per second. Asked is 0 at [Max].
	Asked, Achieved float64
	// Succeeded is the goodput, in successful items per second.
	Succeeded float64
	// Delivered is the fraction of scheduled items that started.
	Delivered float64
}

// Drawn returns the actual arrival rate in items per second, and whether it differs from Asked by more than both 2% and
// two items. That can happen by chance in a short run with [Poisson] arrivals.
func (r Rates) Drawn() (rate float64, differs bool) {
	if r.Asked == 0 || r.Delivered == 0 {
		return r.Asked, false
	}
	rate = r.Achieved / r.Delivered
	return rate, math.Abs(rate-r.Asked) > max(0.02*r.Asked, 2/r.Span.Seconds())
}

// ComputeRates returns the rates over [0, until). It leaves Succeeded at 0.
func (p *Pacer) ComputeRates(until time.Duration) Rates {
	until = min(until, p.endTime, p.pausedAt)
	r := Rates{Span: until - p.pausedDuration, Delivered: 1}
	if r.Span <= 0 {
		return r
	}
	r.Achieved = float64(p.startedCount) * 1e9 / float64(r.Span)
	offered := p.dequeuedOfferCount + p.countOffersBefore(until)
	targetItems := p.schedule.curve.positionAt(until + p.supplyWaitTime).toFloat()
	items := p.countScheduledBefore(until) + offered
	if p.supplyWaitTime > 0 {
		items += int64(targetItems - p.schedule.curve.positionAt(until).toFloat())
	}
	items = p.shard.CountOwnedItems(items)
	if items > 0 {
		r.Delivered = float64(p.startedCount) / float64(items)
	}
	if p.schedule.isUnlimited {
		return r
	}
	r.Asked = p.shard.ScaleRate(targetItems+float64(offered)) * 1e9 / float64(r.Span)
	if p.schedule.arrivals == Even && items > 0 && r.Asked > 0 {
		// This avoids rounding error: 0.5/s for 7 s starts 4 items, but the rate is 0.5/s rather than 4/7.
		r.Achieved = r.Asked * float64(p.startedCount) / float64(items)
	}
	return r
}
