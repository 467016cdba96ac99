package stream

import (
	"io"
	"time"
)

// A waitTimer accumulates the time spent waiting for input after the first read. Times are in nanoseconds.
type waitTimer struct {
	isStarted      bool  // the first read has returned
	totalNanos     int64 // the duration of the finished waits
	waitStartNanos int64 // the start of the current wait, or 0 if there is none
}

// totalAt returns the accumulated time, including the current wait up to now.
func (w *waitTimer) totalAt(now int64) time.Duration {
	if w.waitStartNanos == 0 {
		return time.Duration(w.totalNanos)
	}
	return time.Duration(w.totalNanos + now - w.waitStartNanos)
}

// An unlockingReader releases stream.mu during each read, and times the wait. Its caller must hold stream.mu.
type unlockingReader struct {
	in     io.Reader
	stream *Stream
}

func (r unlockingReader) Read(p []byte) (int, error) {
	s := r.stream
	if s.waitTimer.isStarted {
		s.waitTimer.waitStartNanos = s.now()
	}
	s.mu.Unlock()
	n, err := r.in.Read(p)
	waitEnd := s.now()
	s.mu.Lock()
	s.waitTimer = waitTimer{isStarted: true, totalNanos: int64(s.waitTimer.totalAt(waitEnd))}
	return n, err
}
