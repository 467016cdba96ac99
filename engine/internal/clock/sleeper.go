package clock

import (
	"context"
	"sync"
	"time"
)

// A Sleeper provides precise sleeps from a pool of timers. It is safe for concurrent use, and the zero value is ready to use.
type Sleeper struct {
	mu         sync.Mutex
	idleTimers []Timer
}

// Sleep blocks for d and returns true, or returns false if ctx is done before the last 2 ms.
func (s *Sleeper) Sleep(ctx context.Context, d time.Duration) bool {
	// A runtime timer can be 1 ms late, but a precise timer uses a file descriptor, so it covers only the end of the sleep.
	const preciseDuration = 2 * time.Millisecond
	stopwatch := StartStopwatch()
	if d > preciseDuration {
		select {
		case <-time.After(d - preciseDuration):
		case <-ctx.Done():
			return false
		}
	}
	t := s.acquireTimer()
	defer s.releaseTimer(t)
	for remaining := d - stopwatch.Elapsed(); remaining > 0; remaining = d - stopwatch.Elapsed() {
		t.Set(remaining)
		t.Wait()
	}
	return true
}

func (s *Sleeper) acquireTimer() Timer {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idleTimers) - 1
	if last < 0 {
		return NewTimer()
	}
	t := s.idleTimers[last]
	s.idleTimers = s.idleTimers[:last]
	return t
}

func (s *Sleeper) releaseTimer(t Timer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idleTimers = append(s.idleTimers, t)
}

// Close releases the timers. No call to Sleep may be in progress.
func (s *Sleeper) Close() {
	for _, t := range s.idleTimers {
		t.Stop()
	}
}
