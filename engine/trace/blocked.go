package trace

import (
	"iter"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Series is a list, oldest first, whose latest entry may still grow.
type Series[T comparable] struct {
	Closed []T
	Open   T // the zero value if there is none
}

// EntriesFrom yields the entries, starting at the first for which matches returns true. matches must be monotonic, as for
// [sort.Search].
func (s *Series[T]) EntriesFrom(matches func(T) bool) iter.Seq[T] {
	first := sort.Search(len(s.Closed), func(i int) bool { return matches(s.Closed[i]) })
	return func(yield func(T) bool) {
		for _, entry := range s.Closed[first:] {
			if !yield(entry) {
				return
			}
		}
		var none T
		if s.Open != none && matches(s.Open) {
			yield(s.Open)
		}
	}
}

// A BlockedInterval is a time interval [From, To) in which one cause blocked the first item of the backlog. A lesson may
// also record a generator stall, whether or not an item was due.
type BlockedInterval struct {
	From, To time.Duration
	Cause    rule.Cause
}

// BlockedIntervalsIn yields the blocked intervals in [from, to), in order and clipped to that range. BlockedIntervalsIn(item.Due,
// item.Start) explains an item's wait. The result for a past range does not change while the lane retains it.
func (l *Lane) BlockedIntervalsIn(from, to time.Duration) iter.Seq[BlockedInterval] {
	to = min(to, l.Head.At)
	return func(yield func(BlockedInterval) bool) {
		for h := range l.BlockedIntervals.EntriesFrom(func(h BlockedInterval) bool { return h.To > from }) {
			h.From, h.To = max(h.From, from), min(h.To, to)
			if h.From >= h.To || !yield(h) {
				return
			}
		}
	}
}

// BlockingCauseAt returns the cause that blocked the backlog immediately before t.
func (l *Lane) BlockingCauseAt(t time.Duration) rule.Cause {
	for h := range l.BlockedIntervalsIn(t-1, t) {
		return h.Cause
	}
	return rule.NotHeld
}
