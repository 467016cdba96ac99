package transport

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/internal/clock"
)

var stopwatch = clock.StartStopwatch()

// MonotonicNow returns the time since the process started, from the system's most precise monotonic clock.
func MonotonicNow() time.Duration { return stopwatch.Elapsed() }

// toDeadline converts a [MonotonicNow] time to a time.Time. It reads both clocks, because they drift apart on Windows.
func toDeadline(clockTime time.Duration) time.Time {
	remaining := clockTime - MonotonicNow()
	return time.Now().Add(remaining)
}

// A lazyDeadlineConn is a TCP connection with a lazily updated deadline. The runtime deadline keeps the value from
// an earlier item and is extended only when it expires, so a timer is updated once per timeout period
// instead of once per item.
type lazyDeadlineConn struct {
	rawConn

	startTime        time.Duration // the [MonotonicNow] time at which the current item started
	timeout          time.Duration
	hasShortDeadline atomic.Bool // whether shortenDeadline set the runtime deadline
}

// Read implements [io.Reader]. It times out only at the deadline of the current item.
func (s *lazyDeadlineConn) Read(p []byte) (int, error) {
	for {
		n, err := s.rawConn.Read(p)
		if !s.renewExpiredDeadline(err) {
			return n, err
		}
	}
}

// Write implements [io.Writer]. It times out only at the deadline of the current item.
func (s *lazyDeadlineConn) Write(p []byte) (int, error) {
	for written := 0; ; {
		n, err := s.rawConn.Write(p[written:])
		written += n
		if !s.renewExpiredDeadline(err) {
			return written, err
		}
	}
}

// renewExpiredDeadline extends the runtime deadline if err is a timeout that precedes the deadline of
// the current item. It reports whether the caller should retry.
func (s *lazyDeadlineConn) renewExpiredDeadline(err error) bool {
	if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) || s.remainingTimeout() <= 0 {
		return false
	}
	return s.setItemDeadline() == nil
}

func (s *lazyDeadlineConn) remainingTimeout() time.Duration {
	return s.timeout - (MonotonicNow() - s.startTime)
}

// setItemDeadline sets the runtime deadline to the deadline of the current item.
func (s *lazyDeadlineConn) setItemDeadline() error {
	s.hasShortDeadline.Store(false)
	return s.SetDeadline(toDeadline(s.startTime + s.timeout))
}

// shortenDeadline ensures that the runtime deadline expires within d, which must be the same on every
// call. A read that this deadline interrupts is retried.
func (s *lazyDeadlineConn) shortenDeadline(d time.Duration) {
	if !s.hasShortDeadline.Load() {
		s.hasShortDeadline.Store(true)
		_ = s.SetDeadline(time.Now().Add(min(d, s.remainingTimeout()))) // the next write returns the same error
	}
}

// SetReadDeadline is a no-op, because redigo calls it to clear the deadline during login.
func (*lazyDeadlineConn) SetReadDeadline(time.Time) error { return nil }
