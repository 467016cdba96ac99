package h2

import (
	"context"
	"sync"
	"time"
)

// A retryPolicy specifies whether and when a failed request may be resent.
type retryPolicy int

const (
	retryNever retryPolicy = iota
	// retryOnOtherConn means that the connection processed other requests but not this one. The server
	// is making progress, so only the timeout limits these retries.
	retryOnOtherConn
	// retryWithBackoff means that the request was not processed, and the server may be refusing all requests.
	retryWithBackoff
	// retryIfIdempotent means that a previously idle connection closed before any response.
	retryIfIdempotent
)

// An attemptResult is the result of one attempt to send a request. err is nil on success.
type attemptResult struct {
	err         error
	retryPolicy retryPolicy
}

// A stream is the state of a request across all of its attempts. From conn.startStream until the send on
// done, the connection owns the stream and conn.mu guards it.
type stream struct {
	request        Request
	deadline       time.Time
	timer          *time.Timer        // fires at the deadline
	done           chan attemptResult // receives one result for each attempt
	sendCount      int                // attempts that were written to a socket
	avoidIdleConns bool               // an attempt has already failed on a previously idle connection

	attempt
}

// An attempt is the part of a stream's state that is reset each time the request is sent.
type attempt struct {
	id uint32

	currentSegment    []byte   // unsent part of the current segment of the request body
	remainingSegments [][]byte // later segments of the request body
	unsentBytes       int      // request body bytes not yet queued
	sendWindow        int64    // may be negative after SETTINGS reduces the initial window

	status        int    // zero until the headers of the final response arrive
	contentLength int64  // the response's content-length, or unknownContentLength
	receivedBytes int64  // response body bytes received
	consumedBytes uint32 // received bytes not yet returned to the stream window by WINDOW_UPDATE

	hasResponseEnded bool // the stream stays open only to send the rest of the request body
}

// A streamPool recycles streams, with their timers and channels.
type streamPool struct{ pool sync.Pool }

// get returns a stream for request, with its timer set to timeout.
func (p *streamPool) get(request Request, timeout time.Duration) *stream {
	s, isReused := p.pool.Get().(*stream)
	if isReused {
		s.timer.Reset(timeout)
	} else {
		s = &stream{timer: time.NewTimer(timeout), done: make(chan attemptResult, 1)}
	}
	s.request = request
	s.deadline = time.Now().Add(timeout)
	return s
}

func (p *streamPool) put(s *stream) {
	s.timer.Stop()
	*s = stream{timer: s.timer, done: s.done}
	p.pool.Put(s)
}

// startAttempt resets the per-attempt state of s, and notifies the observer.
func (s *stream) startAttempt(id uint32, sendWindow int64) {
	s.attempt = attempt{id: id, remainingSegments: s.request.Body, sendWindow: sendWindow}
	if o := s.request.Observer; o != nil {
		o.OnAttempt()
	}
	for _, segment := range s.remainingSegments {
		s.unsentBytes += len(segment)
	}
}

// consumeBodyChunk consumes and returns the next chunk of the request body, of at most limit bytes. s.unsentBytes must be
// positive.
func (s *stream) consumeBodyChunk(limit int) []byte {
	for len(s.currentSegment) == 0 {
		s.currentSegment = s.remainingSegments[0]
		s.remainingSegments = s.remainingSegments[1:]
	}
	data := s.currentSegment[:min(limit, len(s.currentSegment))]
	s.currentSegment = s.currentSegment[len(data):]
	s.unsentBytes -= len(data)
	return data
}

// waitForBackoff waits for the exponential backoff after refusalCount refusals. The first refusal has no delay.
func (s *stream) waitForBackoff(ctx context.Context, refusalCount int) error {
	if refusalCount == 1 {
		return nil
	}
	expired := make(chan struct{})
	timer := time.AfterFunc(initialBackoff<<(refusalCount-2), func() { close(expired) })
	defer timer.Stop()
	return s.waitForEvent(ctx, expired)
}

// waitForEvent blocks until event is closed. It returns an error if the request times out or ctx is done first.
func (s *stream) waitForEvent(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-s.timer.C:
		return ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}
