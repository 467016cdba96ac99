package rule

import (
	"math"
	"time"
)

// Arrivals is the distribution of the gaps between items.
type Arrivals uint8

// These are the values of [Arrivals].
const (
	Even    Arrivals = iota // item n is due at n / rate
	Poisson                 // independent, exponential gaps
)

// A scheduleCursor is an item's index and its position on the rate curve.
type scheduleCursor struct {
	n        int64
	position schedulePosition
}

// A Schedule computes when each item is due. It stores no items: the backlog is the difference between two counts.
type Schedule struct {
	curve       rateCurve
	arrivals    Arrivals
	seed        uint64
	isUnlimited bool           // the rate is Max, so the next item is always due
	head        scheduleCursor // the next item to dequeue
	nextDueTime time.Duration  // due time of head, unless isUnlimited
	countCursor scheduleCursor // progress of countItemsBefore, for Poisson arrivals
}

// NewSchedule returns a schedule at time 0.
func NewSchedule(rate Rate, arrivals Arrivals, seed uint64) Schedule {
	s := Schedule{curve: rateCurve{{}}, arrivals: arrivals, seed: seed}
	if arrivals == Poisson {
		s.head = s.nextCursor(scheduleCursor{n: -1})
	}
	s.countCursor = s.head
	s.SetRate(0, rate, 0)
	return s
}

func (s *Schedule) nextCursor(c scheduleCursor) scheduleCursor {
	if s.arrivals == Even {
		return scheduleCursor{c.n + 1, schedulePosition{integer: c.n + 1}}
	}
	return scheduleCursor{c.n + 1, c.position.add(-math.Log(RandomFloat(s.seed, arrivalStream, c.n+1)))}
}

func (s *Schedule) moveTo(c scheduleCursor) {
	s.head, s.nextDueTime = c, s.curve.timeAt(c.position)
}

// moveToIndex makes item n the next item. It requires [Even] arrivals.
func (s *Schedule) moveToIndex(n int64) { s.moveTo(scheduleCursor{n, schedulePosition{integer: n}}) }

// NextDueTime returns when the next item is due. At [Max] it returns [Never].
func (s *Schedule) NextDueTime() time.Duration { return s.nextDueTime }

// Advance moves the schedule to its next item.
func (s *Schedule) Advance() {
	s.head = s.nextCursor(s.head)
	if s.nextDueTime != Never { // if this item is never due, neither is a later one
		s.nextDueTime = s.curve.timeAt(s.head.position)
	}
}

// findFirstItemDueFrom returns the first pending item that is due at or after t, searching from c.
func (s *Schedule) findFirstItemDueFrom(c scheduleCursor, t time.Duration) scheduleCursor {
	if s.isUnlimited {
		return s.head
	}
	if s.arrivals == Even {
		// positionAt and timeAt can disagree by a rounding error; timeAt is authoritative.
		n := max(c.n, s.curve.positionAt(t).integer-1)
		c = scheduleCursor{n, schedulePosition{integer: n}}
	}
	for s.curve.timeAt(c.position) < t {
		c = s.nextCursor(c)
	}
	return c
}

// countItemsBefore returns the number of items that are due before t or already dequeued. For Poisson arrivals, t must not
// decrease between calls.
func (s *Schedule) countItemsBefore(t time.Duration) int64 {
	if s.arrivals == Even || s.countCursor.n < s.head.n {
		s.countCursor = s.head
	}
	s.countCursor = s.findFirstItemDueFrom(s.countCursor, t)
	return s.countCursor.n
}

// A SkippedRange summarizes a set of skipped items.
type SkippedRange struct {
	Count                     int64
	FirstDueTime, LastDueTime time.Duration // the earliest and latest due times
}

// Merge returns the union of g and other.
func (g SkippedRange) Merge(other SkippedRange) SkippedRange {
	if g.Count == 0 {
		return other
	}
	if other.Count == 0 {
		return g
	}
	return SkippedRange{g.Count + other.Count, min(g.FirstDueTime, other.FirstDueTime), max(g.LastDueTime, other.LastDueTime)}
}

// skipBefore removes the pending items that are due before t, and returns their range.
func (s *Schedule) skipBefore(t time.Duration) SkippedRange {
	if s.nextDueTime >= t {
		return SkippedRange{}
	}
	gap := SkippedRange{FirstDueTime: s.nextDueTime}
	first := s.head.n
	if s.arrivals == Even {
		last := s.findFirstItemDueFrom(s.head, t).n - 1
		s.moveToIndex(last)
	}
	for s.nextDueTime < t {
		gap.LastDueTime = s.nextDueTime
		s.Advance()
	}
	gap.Count = s.head.n - first
	return gap
}

// SetRate changes the rate at now, linearly over rampDuration. The backlog must be empty if rate is [Max].
func (s *Schedule) SetRate(now time.Duration, rate Rate, rampDuration time.Duration) {
	if s.isUnlimited {
		s.curve, rampDuration = rateCurve{{startTime: now, startPosition: s.head.position}}, 0
	}
	s.isUnlimited = rate == Max
	if s.isUnlimited {
		rate, rampDuration = Rate{}, 0
	}
	for len(s.curve) > 1 && s.curve[1].startTime < now && !s.head.position.isBefore(s.curve[1].startPosition) {
		s.curve = s.curve[1:]
	}
	s.curve = s.curve.withRate(now, rate, rampDuration)
	s.moveTo(s.head)
}

// delayItems makes every item due later by gap.
func (s *Schedule) delayItems(gap time.Duration) {
	for i := range s.curve {
		s.curve[i].startTime += gap
	}
	s.moveTo(s.head)
}
