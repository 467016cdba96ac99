package overload

import (
	"context"
	"fmt"
	"time"
)

// The limits on a [Run].
const (
	// MaxRealRate is the maximum number of new requests per second.
	MaxRealRate = 500
	// MaxAttemptsInFlight is the number of attempts that clients may wait for. One more ends the run with an error.
	MaxAttemptsInFlight = 4000
)

// maxTransitTime is the delay between an attempt's due time and its arrival above which a trace is marked as Slowed.
const maxTransitTime = 100 * time.Millisecond

// A Status is the server's response to an attempt.
type Status uint8

// The values of Status.
const (
	StatusUnknown  Status = iota // no client waits for an attempt with that ID
	StatusOK                     // a worker finished it
	StatusRejected               // the queue was full, or its queue timeout expired
)

// A Handler passes an attempt to the server. It blocks until there is a response or ctx is done.
type Handler func(ctx context.Context, attemptID int64) Status

// A Network carries attempts and their responses between the clients and the server of a [Run].
type Network interface {
	// Serve starts to call handler for each attempt that arrives, with a context that is done if the client disconnects.
	// It does not block. It calls onError if it can no longer accept attempts.
	Serve(handler Handler, onError func(error))
	// Send sends an attempt, and blocks until its response arrives or ctx is done. It is safe for concurrent use.
	Send(ctx context.Context, attemptID int64) (Status, error)
}

// An exchange is an attempt that its client waits for. An abandoned attempt has none, and exists only in the server.
type exchange struct {
	attempt    *attempt
	cancel     context.CancelFunc
	response   chan Status // has capacity for the one response
	hasArrived bool
}

// A networkTransport is the [transport] of a run's system. Its methods are called with run.mu held.
type networkTransport struct{ run *Run }

func (t networkTransport) sendAttempt(a *attempt) {
	r := t.run
	if r.ctx.Err() != nil {
		return
	}
	if len(r.exchanges) >= MaxAttemptsInFlight {
		r.stop(fmt.Errorf("stopped at the limit of %d real attempts in flight; lower the rate, the timeout or the burst", MaxAttemptsInFlight))
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	id := a.id()
	r.exchanges[id] = &exchange{attempt: a, cancel: cancel, response: make(chan Status, 1)}
	r.clients.Go(func() {
		defer cancel()
		r.awaitResponse(ctx, id)
	})
}

func (t networkTransport) sendResponse(a *attempt, isOK bool) {
	switch e := t.run.exchanges[a.id()]; {
	case e == nil: // the client has disconnected
	case isOK:
		e.response <- StatusOK
	default:
		e.response <- StatusRejected
	}
}

func (t networkTransport) cancelAttempt(a *attempt) {
	if e := t.run.exchanges[a.id()]; e != nil {
		if !e.hasArrived {
			t.run.recordTransitTime(a)
		}
		e.cancel()
		delete(t.run.exchanges, a.id())
	}
}

// awaitResponse sends an attempt, and gives the response to its client. A network error ends the run, because counting
// it as a rejection would attribute it to the server.
func (r *Run) awaitResponse(ctx context.Context, attemptID int64) {
	status, err := r.network.Send(ctx, attemptID)
	r.withLock(func() {
		switch {
		case ctx.Err() != nil: // the attempt has timed out, or the run has ended
		case err != nil:
			r.stop(err)
		case status == StatusUnknown:
			r.stop(fmt.Errorf("the server did not recognize attempt %d", attemptID))
		default:
			a := r.exchanges[attemptID].attempt
			delete(r.exchanges, attemptID)
			r.system.receiveResponse(a, status == StatusOK)
			r.system.recordSnapshot()
		}
	})
}

// handleAttempt implements [Handler]. When the client disconnects it returns, and the attempt stays in the server.
func (r *Run) handleAttempt(ctx context.Context, attemptID int64) Status {
	var response chan Status
	r.withLock(func() {
		if e := r.exchanges[attemptID]; e != nil && !e.hasArrived && r.ctx.Err() == nil {
			e.hasArrived, response = true, e.response
			r.recordTransitTime(e.attempt)
			r.system.acceptAttempt(e.attempt)
			r.system.recordSnapshot()
		}
	})
	if response == nil {
		return StatusUnknown
	}
	select {
	case status := <-response:
		return status
	case <-ctx.Done():
		return StatusUnknown
	}
}

// recordTransitTime marks the next second as slowed if a has taken over maxTransitTime to reach the server.
func (r *Run) recordTransitTime(a *attempt) {
	if r.now-a.sendTime > maxTransitTime {
		r.slowedUntil = r.now + time.Second
	}
}
