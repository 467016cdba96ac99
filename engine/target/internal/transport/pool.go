// Package transport dials, load-balances and pools a target's connections. It also sends the requests of
// protocols that allow one request at a time on a connection.
package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

// A Pool is a connection pool for HTTP/1.1 and Redis. Each item in flight has exclusive use of one
// connection. A Pool is safe for concurrent use once its fields are set.
type Pool struct {
	Endpoint Endpoint
	Timeout  time.Duration        // limits one item, from connecting to the last response byte
	Login    func(net.Conn) error // optional; runs on each new connection

	// CloseHint, if not empty, is appended to the error detail when a new connection closes before any response.
	CloseHint string

	maxRequestBytes int // estimated size of the largest bound request
	balancer        *Balancer[*addressPool]
}

// An addressPool is the part of a Pool that connects to one address.
type addressPool struct {
	*Pool
	backend   *Backend[*addressPool]
	idleConns idlePool
	mustProbe atomic.Bool // set once the server closes a busy connection without notice; disables shouldSkipProbe
}

// A Request is a request template that a [Pool] sends once for each item.
type Request struct {
	Template   template.Template
	Idempotent bool // whether the request is safe to resend
	Receive    ReceiveFunc
	Checker    *response.Checker
}

// NewSendFunc returns the function that sends request for one item. Call Bind before any item starts.
func (p *Pool) NewSendFunc(request *Request) response.SendFunc {
	const typicalRowBytes = 256
	p.maxRequestBytes = max(p.maxRequestBytes, request.Template.MaxRenderedSize(typicalRowBytes))
	if p.balancer == nil {
		p.balancer = NewBalancer(p.Endpoint, p.Timeout, func(backend *Backend[*addressPool]) *addressPool {
			return &addressPool{Pool: p, backend: backend}
		})
	}
	return func(ctx context.Context, call response.Call) engine.Outcome {
		return p.sendBalanced(ctx, request, call)
	}
}

// sendBalanced sends request to the address that the balancer selects, and converts any error to an outcome.
func (p *Pool) sendBalanced(ctx context.Context, request *Request, call response.Call) engine.Outcome {
	startTime := MonotonicNow()
	wasSent := false
	outcome, err := p.balancer.Do(ctx, startTime, func(pool *addressPool, elapsed time.Duration) (engine.Outcome, error) {
		return pool.send(ctx, request, call, startTime, elapsed, &wasSent)
	})
	isResent := outcome.Resent
	if err != nil {
		outcome = request.Checker.RecordError(ctx, call, err)
	}
	outcome.Resent = isResent
	return outcome
}

// send sends request on an idle connection, or else on a new one. It sets *wasSent if an idle connection
// closed after the request was written. On error, only Resent is set in the outcome.
func (p *addressPool) send(ctx context.Context, request *Request, call response.Call, startTime, elapsed time.Duration, wasSent *bool) (engine.Outcome, error) {
	now := startTime + elapsed
	for {
		var c *conn
		if !*wasSent {
			c = p.idleConns.takeConn(now, request.Idempotent)
		}
		if c == nil {
			return p.sendOnNewConn(ctx, request, call, startTime, *wasSent)
		}
		c.acquire(ctx)
		idleDuration := now - c.idleSince
		c.socket.startTime = startTime
		c.sendTime = now
		c.shouldSkipProbe = idleDuration < skipProbeMaxIdle && c.fastRoundTripCount >= skipProbeMinRoundTrips && !p.mustProbe.Load()
		outcome, err := p.sendOnConn(c, request, call)
		switch {
		case err == nil:
			return outcome, nil
		case ctx.Err() != nil:
			return failure.Cancelled.Outcome(), nil
		case errors.Is(err, errStaleConn):
			p.recordServerClose(idleDuration)
			continue
		case !c.hasResponseStarted && isClosedByServer(err):
			p.recordServerClose(idleDuration)
			if request.Idempotent && idleDuration >= MinIdleTimeout {
				*wasSent = true
				continue
			}
		}
		return engine.Outcome{}, err
	}
}

// recordServerClose records that the server closed a connection that had been idle for idleDuration.
func (p *addressPool) recordServerClose(idleDuration time.Duration) {
	if idleDuration < MinIdleTimeout {
		p.mustProbe.Store(true)
	}
	p.idleConns.recordClosedConn(idleDuration)
}

func isClosedByServer(err error) bool {
	cause := failure.Classify(err)
	return cause == failure.ConnectionClosed || cause == failure.ConnectionReset
}

// sendOnNewConn sends request on a new connection, within the timeout that started at startTime.
func (p *addressPool) sendOnNewConn(ctx context.Context, request *Request, call response.Call, startTime time.Duration, isResent bool) (engine.Outcome, error) {
	c, err := p.connect(ctx, startTime)
	if err != nil {
		return engine.Outcome{}, err
	}
	outcome, err := p.sendOnConn(c, request, call)
	outcome.Resent = isResent
	return outcome, err
}

// sendOnConn performs one round trip on c, and then returns c to the pool or closes it.
func (p *addressPool) sendOnConn(c *conn, request *Request, call response.Call) (engine.Outcome, error) {
	result, err := c.roundTrip(request, call)
	p.Endpoint.Meter.RecordTransfer(c.bytesIn, c.bytesOut, c.timeToFirstByte)
	if err != nil && p.CloseHint != "" && c.idleSince == 0 && !c.hasResponseStarted && isClosedByServer(err) {
		err = failure.Classify(err).WithDetail(fmt.Errorf("%w; %s", err, p.CloseHint))
	}
	if !c.release() {
		c.close()
		return result.Outcome, err
	}
	// Bytes buffered after the response would be parsed as the next item's response.
	if err != nil || !result.Reusable || c.reader.Buffered() > 0 || c.readErr != nil {
		_ = c.socket.Close()
		p.idleConns.putRecycledConn(c)
		return result.Outcome, err
	}
	if c.idleSince == 0 {
		enableKeepAlive(c.socket.Conn)
	}
	c.recordRoundTrip()
	p.idleConns.putConn(c, result.IdleTimeout)
	return result.Outcome, nil
}

// connect returns a new connection that is ready for a request and acquired for ctx.
func (p *addressPool) connect(ctx context.Context, startTime time.Duration) (*conn, error) {
	tcp, raw, err := p.backend.dial(ctx, toDeadline(startTime+p.Timeout))
	if err != nil {
		return nil, err
	}
	c := p.idleConns.takeRecycledConn()
	if c == nil {
		c = newConn(p.maxRequestBytes)
	}
	c.socket.startTime = startTime
	c.socket.timeout = p.Timeout
	c.attachSocket(tcp, raw)
	c.acquire(ctx)
	if err := p.handshake(ctx, c); err != nil {
		c.close()
		return nil, err
	}
	c.sendTime = MonotonicNow()
	return c, nil
}

// handshake sets the deadline of c, and performs any TLS handshake and login.
func (p *addressPool) handshake(ctx context.Context, c *conn) error {
	if err := c.socket.setItemDeadline(); err != nil {
		return err
	}
	stream, err := p.Endpoint.handshakeTLS(ctx, &c.socket)
	if err != nil {
		return err
	}
	c.stream = stream
	if p.Login == nil {
		return nil
	}
	return p.Login(stream)
}

// Close closes the idle connections immediately, and each busy connection when its item finishes.
func (p *Pool) Close() {
	if p.balancer != nil {
		p.balancer.Close()
	}
}

// Close implements [Client].
func (p *addressPool) Close() { p.idleConns.close() }
