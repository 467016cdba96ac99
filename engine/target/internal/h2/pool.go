package h2

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

// A connPool multiplexes requests over shared connections. It dials only when no connection accepts a new stream.
type connPool struct {
	config Config

	mu          sync.Mutex // acquired before any conn.mu
	conns       []*conn
	pendingDial *sharedDial // nil unless a dial is in progress
	isClosed    bool
}

// A sharedDial is a dial in progress. Requests that arrive during the dial wait for its result.
type sharedDial struct {
	done chan struct{}
	err  error // valid after done is closed
}

// startStream starts s on an existing or new connection, and returns that connection. On failure it
// returns nil and the failed result.
func (p *connPool) startStream(ctx context.Context, s *stream) (*conn, attemptResult) {
	for {
		c, dial, isDialer := p.startStreamOrJoinDial(s)
		switch {
		case c != nil:
			return c, attemptResult{}
		case dial == nil:
			return nil, attemptResult{err: net.ErrClosed}
		case isDialer:
			return p.dialAndStartStream(ctx, s, dial)
		}
		if err := s.waitForEvent(ctx, dial.done); err != nil {
			return nil, attemptResult{err: err}
		}
		if dial.err != nil {
			return nil, attemptResult{err: dial.err}
		}
	}
}

// startStreamOrJoinDial starts s on an existing connection and returns that connection. If none accepts
// s, it returns the pending dial, and isDialer reports whether the caller must perform the dial. If the
// pool is closed, both c and dial are nil.
func (p *connPool) startStreamOrJoinDial(s *stream) (c *conn, dial *sharedDial, isDialer bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		return nil, nil, false
	}
	for _, existing := range p.conns {
		if existing.startStream(s) {
			return existing, nil, false
		}
	}
	isDialer = p.pendingDial == nil
	if isDialer {
		p.pendingDial = &sharedDial{done: make(chan struct{})}
	}
	return nil, p.pendingDial, isDialer
}

// dialAndStartStream opens a connection and starts s as its first stream. Every dial thus consumes one
// attempt of a request, so a server cannot make the pool dial indefinitely.
func (p *connPool) dialAndStartStream(ctx context.Context, s *stream, dial *sharedDial) (*conn, attemptResult) {
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	c, err := dialConn(ctx, p.config)

	p.mu.Lock()
	defer p.mu.Unlock()
	defer close(dial.done)
	p.pendingDial = nil
	switch {
	case err != nil && ctx.Err() != nil: // the error is specific to this request, so dial.err stays nil
		return nil, attemptResult{err: ctx.Err()}
	case err != nil && time.Until(s.deadline) <= 0: // the dialer may detect the deadline before ctx does
		return nil, attemptResult{err: ErrTimeout}
	case err != nil:
		dial.err = err
		return nil, attemptResult{err: err}
	case p.isClosed:
		c.close(net.ErrClosed)
		return nil, attemptResult{err: net.ErrClosed}
	case !c.startStream(s): // the server allows no streams
		c.close(net.ErrClosed)
		return nil, attemptResult{err: ErrStreamReset, retryPolicy: retryWithBackoff}
	}
	p.conns = slices.DeleteFunc(p.conns, (*conn).isClosed)
	p.conns = append(p.conns, c)
	go c.readLoop()
	go c.writeLoop()
	return c, attemptResult{}
}

// close closes every connection, and makes later requests fail with [net.ErrClosed].
func (p *connPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		c.close(net.ErrClosed)
	}
	p.conns = nil
	p.isClosed = true
}
