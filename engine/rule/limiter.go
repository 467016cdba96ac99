package rule

import (
	"sort"
	"time"
)

// A Limiter enforces [Limits]. The zero value has no limits.
type Limiter struct {
	runningCount int
	startTimes   startTimeRing
	limits       Limits
	unblockedAt  time.Duration // when a completion or a change of limits last unblocked an item
	unblockedBy  Cause
}

// EarliestStart returns when the limits next allow a start, and the limit that determines that time.
func (l *Limiter) EarliestStart() (time.Duration, Cause) {
	if l.IsFull() {
		return Never, ByOutstanding
	}
	if k := l.limits.QPS; k > 0 && k <= l.startTimes.len() {
		if freeAt := l.startTimes.nthLatest(k) + l.limits.Window; freeAt > l.unblockedAt {
			return freeAt, ByQPS
		}
	}
	return l.unblockedAt, l.unblockedBy
}

// IsFull reports whether the number of running items has reached [Limits.Outstanding].
func (l *Limiter) IsFull() bool {
	return l.limits.Outstanding > 0 && l.runningCount >= l.limits.Outstanding
}

// HasRateLimit reports whether QPS is limited.
func (l *Limiter) HasRateLimit() bool { return l.limits.QPS > 0 }

// RecordStart records that an item started at now, which counts against both limits.
func (l *Limiter) RecordStart(now time.Duration) {
	l.runningCount++
	l.startTimes.add(now, now-l.limits.Window, l.limits.QPS)
}

// RecordEnd records that n items ended at now.
func (l *Limiter) RecordEnd(now time.Duration, n int) {
	if l.IsFull() {
		l.unblockedAt, l.unblockedBy = now, ByOutstanding
	}
	l.runningCount -= n
}

// SetLimits changes the limits at now. Earlier starts still count towards the rate limit.
func (l *Limiter) SetLimits(now time.Duration, limits Limits) {
	if limits.Window == 0 {
		limits.Window = time.Second
	}
	if at, cause := l.EarliestStart(); at > now {
		l.unblockedAt, l.unblockedBy = now, cause
	}
	l.limits = limits
}

// RunningCount returns the number of items that have started and not ended.
func (l *Limiter) RunningCount() int { return l.runningCount }

// WindowHasAtLeast reports whether the window that ends at now has k or more starts. It is faster than
// [Limiter.CountStartsInWindow].
func (l *Limiter) WindowHasAtLeast(k int, now time.Duration) bool {
	return k <= l.startTimes.len() && l.startTimes.nthLatest(k) > now-l.limits.Window
}

// CountStartsInWindow returns the number of starts in the window that ends at now. It saturates slightly above [MaxQPS].
func (l *Limiter) CountStartsInWindow(now time.Duration) int {
	return sort.Search(l.startTimes.len(), func(i int) bool {
		return l.startTimes.nthLatest(i+1) <= now-l.limits.Window
	})
}

// A startTimeRing is a ring buffer of the latest start times. It retains one window of starts even while QPS is 0, so that a
// limit set later counts them.
type startTimeRing struct {
	head, tail int             // the entries are ring[head:tail], with indexes modulo len(ring)
	ring       []time.Duration // len(ring) is a power of two
}

func (s *startTimeRing) len() int { return s.tail - s.head }

// nthLatest returns the k-th latest start time; k = 1 is the most recent.
func (s *startTimeRing) nthLatest(k int) time.Duration { return s.ring[(s.tail-k)&(len(s.ring)-1)] }

// add appends a start at now. It may drop starts at or before expired, but retains the latest minRetained.
func (s *startTimeRing) add(now, expired time.Duration, minRetained int) {
	if n := s.len(); n == len(s.ring) {
		if n >= MaxQPS || n > 0 && n >= minRetained && s.nthLatest(n) <= expired {
			s.head++
		} else {
			s.grow()
		}
	}
	s.ring[s.tail&(len(s.ring)-1)] = now
	s.tail++
}

func (s *startTimeRing) grow() {
	n := s.len()
	ring := make([]time.Duration, max(2*n, 64))
	for i := range n {
		ring[i] = s.nthLatest(n - i)
	}
	*s = startTimeRing{ring: ring, tail: n}
}
