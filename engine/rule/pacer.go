package rule

import (
	"cmp"
	"slices"
	"time"
)

// Pacing is the configuration of a [Pacer].
type Pacing struct {
	Knobs
	Arrivals       Arrivals
	Seed           uint64
	Duration       time.Duration // items are due in [0, Duration); 0 for no end
	Count          int64         // maximum number of items to start; 0 for no limit
	Offers         []Offer
	Shard          Shard // the other fields describe all shards together, except Outstanding
	WaitsForSupply bool  // items wait for [Pacer.SetSupplyCount]
}

// EndTime returns Duration, or [Never] if Duration is 0.
func (p Pacing) EndTime() time.Duration { return cmp.Or(p.Duration, Never) }

// A Pacer combines a schedule, a loop strategy and limits, and computes when each item of a run may start.
type Pacer struct {
	// Limiter enforces the limits. The pacer records each start in it; the pacer's caller must record each end.
	Limiter Limiter
	// IntervalStart is the instant from which a loop other than [CatchUp] measures its next interval.
	IntervalStart time.Duration

	schedule     Schedule
	limits       Limits  // QPS is this shard's fraction of the total
	quota        *Quota  // nil until SetAlgorithm
	offers       []Offer // the pending offers, in order of At
	loop         LoopStrategy
	rate         Rate
	maxLag       time.Duration
	maxCount     int64
	endTime      time.Duration // no scheduled item is due at or after this time
	stalledUntil time.Duration // the generator starts no item before this time

	pausedAt       time.Duration // Never unless paused
	pausedDuration time.Duration // total duration of completed pauses

	suppliedCount  int64         // the total number of items whose input has been supplied
	supplyWaitTime time.Duration // the total delay of the schedule from waiting for input

	startedCount, skippedCount int64
	dequeuedOfferCount         int64 // the number of offers that have started or been skipped
	skippedRange               SkippedRange

	shard     Shard
	lookahead lookaheadCache
}

// NewPacer returns a pacer at time 0.
func NewPacer(pacing Pacing, loop LoopStrategy) *Pacer {
	p := &Pacer{
		schedule: NewSchedule(pacing.Rate, pacing.Arrivals, pacing.Seed),
		offers:   slices.Clone(pacing.Offers),
		loop:     loop, rate: pacing.Rate, maxLag: pacing.MaxLag,
		shard: pacing.Shard, maxCount: cmp.Or(pacing.Shard.CountOwnedItems(pacing.Count), int64(Never)), endTime: pacing.EndTime(), pausedAt: Never, suppliedCount: int64(Never),
	}
	if pacing.WaitsForSupply {
		p.suppliedCount = 0
	}
	slices.SortStableFunc(p.offers, func(a, b Offer) int { return cmp.Compare(a.At, b.At) })
	p.setLimits(0, pacing.Limits)
	return p
}

// SetAlgorithm selects the algorithm that enforces [Limits.QPS] from now on. The default is [SlidingWindow]. The other
// algorithms count only the starts after the first call to SetAlgorithm.
func (p *Pacer) SetAlgorithm(now time.Duration, algorithm Algorithm) {
	if p.quota == nil {
		p.quota = &Quota{window: time.Second}
	}
	p.applyLimits(now, algorithm)
}

func (p *Pacer) setLimits(now time.Duration, limits Limits) {
	if limits.QPS > 0 {
		limits.QPS = int(max(p.shard.CountOwnedItems(int64(limits.QPS)), 1))
	}
	p.limits = limits
	algorithm := SlidingWindow
	if p.quota != nil {
		algorithm = p.quota.algorithm
	}
	p.applyLimits(now, algorithm)
}

func (p *Pacer) applyLimits(now time.Duration, algorithm Algorithm) {
	limits := p.limits
	if p.quota != nil {
		p.quota.setLimits(now, limits, algorithm)
	}
	if algorithm != SlidingWindow {
		limits.QPS = 0
	}
	p.Limiter.SetLimits(now, limits)
}

// NextDueTime returns when the next item is due, or [Never]. At [Max] it returns now.
func (p *Pacer) NextDueTime(now time.Duration) time.Duration {
	if p.IsWaitingForSupply() {
		return Never
	}
	if p.shard.IsPartial() {
		return p.nextShardDueTime(now)
	}
	return p.nextGlobalDueTime(now)
}

// nextGlobalDueTime returns when the next item of any shard is due.
func (p *Pacer) nextGlobalDueTime(now time.Duration) time.Duration {
	due := p.schedule.nextDueTime
	if p.schedule.isUnlimited {
		due = now
	}
	if due >= p.endTime {
		due = Never
	}
	if len(p.offers) > 0 {
		due = min(due, p.offers[0].At)
	}
	return due
}

// EarliestStart returns when the next item may start, and the cause of any delay after its due time.
func (p *Pacer) EarliestStart(now time.Duration) (time.Duration, Cause) {
	return p.EarliestStartFor(p.NextDueTime(now))
}

// EarliestStartFor is like [Pacer.EarliestStart], for a caller that already has the item's due time.
func (p *Pacer) EarliestStartFor(due time.Duration) (at time.Duration, blockedBy Cause) {
	if p.IsPaused() || p.IsExhausted() {
		return Never, NotHeld
	}
	at = due
	if p.loop != CatchUp && p.startedCount > 0 {
		at = max(at, min(p.IntervalStart+p.rate.Interval(), Never))
	}
	if p.stalledUntil > at {
		at, blockedBy = p.stalledUntil, ByGenerator
	}
	if allowed, limit := p.Limiter.EarliestStart(); allowed > at {
		at, blockedBy = allowed, limit
	}
	if p.quota != nil && p.quota.earliestStart() > at {
		at, blockedBy = p.quota.earliestStart(), ByQPS
	}
	return at, blockedBy
}

// An Admission describes an item that a pacer has allowed to start.
type Admission struct {
	N           int64 // index among the shard's items
	Due         time.Duration
	AllowedAt   time.Duration // the earliest time at which the item could have started
	ServiceTime time.Duration // the service time from the item's [Offer]; negative if there is no offer
	BlockedBy   Cause
}

// Admit starts the next item at now and describes it in s, if every rule allows that. It reports whether an item
// started.
func (p *Pacer) Admit(now time.Duration, s *Admission) bool {
	if p.schedule.nextDueTime < now || len(p.offers) > 0 { // avoids the call on the fast path
		p.SkipOverdue(now)
	}
	due := p.nextGlobalDueTime(now) // the compiler inlines this call, but not NextDueTime
	if p.IsWaitingForSupply() || p.shard.IsPartial() {
		due = p.NextDueTime(now)
	}
	allowed, blockedBy := p.EarliestStartFor(due)
	if allowed > now {
		return false
	}
	s.N = p.startedCount + p.skippedCount
	s.Due, s.AllowedAt = due, allowed
	s.BlockedBy = blockedBy
	if p.shard.IsPartial() {
		p.skipOtherShards()
	}
	s.ServiceTime = p.dequeueItem(due)
	p.startedCount++
	p.Limiter.RecordStart(now)
	if p.quota != nil {
		p.quota.recordStart(now)
	}
	return true
}

// dequeueItem removes the next item, which is due at due. It returns the offer's service time, or -1 for a scheduled item.
func (p *Pacer) dequeueItem(due time.Duration) time.Duration {
	if len(p.offers) == 0 || p.offers[0].At != due {
		p.schedule.Advance()
		return -1
	}
	duration := p.offers[0].Length
	p.offers = p.offers[1:]
	p.dequeuedOfferCount++
	return duration
}

// SkipOverdue skips the items that are overdue at now by more than [Knobs.MaxLag].
func (p *Pacer) SkipOverdue(now time.Duration) {
	if p.maxLag > 0 && !p.IsWaitingForSupply() {
		p.SkipBefore(min(now, p.pausedAt) - p.maxLag)
	}
}

// SkipBefore skips the items that are due before t.
func (p *Pacer) SkipBefore(t time.Duration) {
	if p.schedule.nextDueTime < t {
		p.recordSkippedRange(p.schedule.skipBefore(min(t, p.endTime)))
	}
	for len(p.offers) > 0 && p.offers[0].At < t {
		due := p.offers[0].At
		p.dequeueItem(due)
		p.recordSkippedRange(SkippedRange{Count: 1, FirstDueTime: due, LastDueTime: due})
	}
}

// recordSkippedRange records this shard's part of the items in gap, which have just been removed from the schedule.
func (p *Pacer) recordSkippedRange(gap SkippedRange) {
	gap.Count = p.shard.CountOwnedItems(p.dequeuedCount()) - p.shard.CountOwnedItems(p.dequeuedCount()-gap.Count)
	p.skippedCount += gap.Count
	p.skippedRange = p.skippedRange.Merge(gap)
}

// DrainSkippedRange returns the items skipped as overdue since the previous call.
func (p *Pacer) DrainSkippedRange() SkippedRange {
	gap := p.skippedRange
	p.skippedRange = SkippedRange{}
	return gap
}

// Close counts the backlog as skipped, and prevents further starts.
func (p *Pacer) Close(now time.Duration) {
	p.SkipOverdue(now)
	p.skippedCount += p.CountBacklog(now)
	p.maxCount = p.startedCount
	p.maxLag = 0
}

// Apply applies a change of knobs, a generator stall or a burst at u.At.
func (p *Pacer) Apply(u Update) {
	p.SkipOverdue(u.At)
	p.lookahead.isValid = false
	if u.Knobs.Rate != u.Previous.Rate {
		now := min(u.At, p.pausedAt)
		if u.Knobs.Rate == Max {
			p.recordSkippedRange(p.schedule.skipBefore(min(now, p.endTime)))
		}
		p.schedule.SetRate(now, u.Knobs.Rate, u.Over)
	}
	p.rate = u.Knobs.Rate
	p.maxLag = u.Knobs.MaxLag
	p.setLimits(u.At, u.Knobs.Limits)
	if u.StallGenerator > 0 {
		p.stalledUntil = max(p.stalledUntil, u.At+u.StallGenerator)
	}
	if u.Burst > 0 {
		burst := slices.Repeat([]Offer{{At: u.At, Length: -1}}, u.Burst)
		p.offers = slices.Insert(p.offers, int(p.countOffersBefore(u.At+1)), burst...)
	}
}

// Pause pauses the schedule at now. No backlog accumulates during a pause.
func (p *Pacer) Pause(now time.Duration) { p.pausedAt = now }

// Resume restarts a paused schedule where it stopped, and returns the duration of the pause.
func (p *Pacer) Resume(now time.Duration) time.Duration {
	pauseDuration := now - p.pausedAt
	p.schedule.delayItems(pauseDuration)
	p.lookahead.isValid = false
	for i := range p.offers {
		p.offers[i].At += pauseDuration
	}
	p.endTime = min(p.endTime+pauseDuration, Never)
	p.pausedAt = Never
	p.pausedDuration += pauseDuration
	return pauseDuration
}
