//go:build !windows

package clock

import "time"

// A Stopwatch measures elapsed time.
type Stopwatch struct{ startTime time.Time }

// StartStopwatch returns a running stopwatch.
func StartStopwatch() Stopwatch { return Stopwatch{time.Now()} }

// Elapsed returns the time since the stopwatch was started.
func (s *Stopwatch) Elapsed() time.Duration { return time.Since(s.startTime) }
