// Package suspend provides the functions that real-time runs use to prepare for process suspension, as by Ctrl-Z.
package suspend

import (
	"sync"
	"time"

	"github.com/takt/takt/engine/internal/clock"
)

// drainPollInterval is how often [WaitUntilDrained] checks for operations in flight.
const drainPollInterval = 20 * time.Millisecond

// WaitUntilDrained blocks until countInFlight returns 0 or timeout has elapsed. It reports whether no operation is in flight.
func WaitUntilDrained(timeout time.Duration, countInFlight func() int64) bool {
	for waited := time.Duration(0); waited < timeout && countInFlight() > 0; waited += drainPollInterval {
		time.Sleep(drainPollInterval)
	}
	return countInFlight() == 0
}

// A Stopwatch measures elapsed time, excluding suspensions. It is safe for concurrent use.
type Stopwatch struct {
	mu                sync.Mutex
	baseStopwatch     clock.Stopwatch
	isSuspended       bool
	suspendedAt       time.Duration // the elapsed time when the current suspension began
	suspendedDuration time.Duration // the total duration of the finished suspensions
}

// NewStopwatch returns a running stopwatch.
func NewStopwatch() *Stopwatch { return &Stopwatch{baseStopwatch: clock.StartStopwatch()} }

// Elapsed returns the time for which s has been running.
func (s *Stopwatch) Elapsed() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isSuspended {
		return s.suspendedAt
	}
	return s.baseStopwatch.Elapsed() - s.suspendedDuration
}

// Suspend stops s until resume is called. s must be running.
func (s *Stopwatch) Suspend() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isSuspended = true
	s.suspendedAt = s.baseStopwatch.Elapsed() - s.suspendedDuration
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.isSuspended = false
		s.suspendedDuration = s.baseStopwatch.Elapsed() - s.suspendedAt
	}
}
