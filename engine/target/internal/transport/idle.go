package transport

import (
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// MinIdleTimeout is the minimum idle time after which a close is attributed to the server's idle
	// timeout. An earlier close means that the server dropped a busy connection.
	MinIdleTimeout = 250 * time.Millisecond
	// idleTimeoutResolution is the granularity of servers' idle timeouts, and the maximum delay before a
	// server enforces one.
	idleTimeoutResolution = time.Second
)

// An idleTimeoutEstimator estimates how long a server keeps an idle connection open. A request that
// races with the server's close is lost, so connections near the timeout are not reused.
type idleTimeoutEstimator struct {
	advertisedTimeout time.Duration // the timeout in the server's Keep-Alive header, or zero
	minClosedIdleTime time.Duration // shortest idle time after which a connection was found closed, or zero
	maxOpenIdleTime   time.Duration // longest idle time after which a connection was found open
}

// recordOpenConn records that a connection was still open after idleDuration.
func (e *idleTimeoutEstimator) recordOpenConn(idleDuration time.Duration) {
	e.maxOpenIdleTime = max(e.maxOpenIdleTime, idleDuration)
	if idleDuration > e.minClosedIdleTime+idleTimeoutResolution {
		e.minClosedIdleTime = 0 // the earlier close had another cause, such as a restart
	}
}

// recordClosedConn records that a connection was found closed after idleDuration.
func (e *idleTimeoutEstimator) recordClosedConn(idleDuration time.Duration) {
	if idleDuration < MinIdleTimeout {
		return
	}
	if e.minClosedIdleTime == 0 || idleDuration < e.minClosedIdleTime {
		e.minClosedIdleTime = idleDuration
	}
	e.maxOpenIdleTime = min(e.maxOpenIdleTime, idleDuration)
}

// canReuse reports whether a connection that has been idle for idleDuration is safe to reuse. An
// idempotent request can be resent, so it may use any idle time that has not failed before. Other
// requests are limited to idle times that the server is known to allow.
func (e *idleTimeoutEstimator) canReuse(idleDuration, roundTrip time.Duration, idempotent bool) bool {
	var timeout time.Duration
	switch {
	case e.advertisedTimeout > 0:
		timeout = e.advertisedTimeout
	case idempotent:
		timeout = math.MaxInt64
	default:
		timeout = max(idleTimeoutResolution, e.maxOpenIdleTime-idleTimeoutResolution)
	}
	if e.minClosedIdleTime > 0 {
		timeout = min(timeout, e.minClosedIdleTime)
	}
	// The server's idle timer also runs while the response and the next request are in transit.
	margin := min(timeout/10+roundTrip, timeout/2)
	return idleDuration < timeout-margin
}

// An idlePool holds the idle connections to one address. It is safe for concurrent use.
type idlePool struct {
	mu            sync.Mutex
	conns         []*conn // ordered from least to most recently used
	recycledConns []*conn // conns with closed sockets, retained to reuse their buffers
	estimator     idleTimeoutEstimator
	isClosed      bool
}

// takeConn removes and returns the most recently used connection, or nil if none is safe to reuse.
func (p *idlePool) takeConn(now time.Duration, idempotent bool) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.popReusableConn(now, idempotent); c != nil {
		return c
	}
	p.probeOldestConns(now)
	if c := p.popReusableConn(now, idempotent); c != nil {
		return c
	}
	// The oldest connection is retained, to test later whether the server allows a longer idle time.
	if len(p.conns) > 1 {
		p.closeConnRange(1, len(p.conns))
	}
	return nil
}

// popReusableConn removes and returns the most recently used connection if it is safe to reuse, or else nil.
// p.mu must be held.
func (p *idlePool) popReusableConn(now time.Duration, idempotent bool) *conn {
	last := len(p.conns) - 1
	if last < 0 {
		return nil
	}
	c := p.conns[last]
	if !p.estimator.canReuse(now-c.idleSince, c.minRoundTrip, idempotent) {
		return nil
	}
	p.conns[last] = nil
	p.conns = p.conns[:last]
	return c
}

// probeOldestConns probes connections, oldest first, until one is open. It records the results in the
// estimator, and removes the connections that the server has closed. p.mu must be held.
func (p *idlePool) probeOldestConns(now time.Duration) {
	closedCount := 0
	for _, c := range p.conns {
		if c.isOpen() {
			p.estimator.recordOpenConn(now - c.idleSince)
			break
		}
		p.estimator.recordClosedConn(now - c.idleSince)
		closedCount++
	}
	p.closeConnRange(0, closedCount)
}

// closeConnRange closes and removes p.conns[start:end]. p.mu must be held.
func (p *idlePool) closeConnRange(start, end int) {
	for _, c := range p.conns[start:end] {
		c.close()
	}
	p.conns = slices.Delete(p.conns, start, end)
}

// putConn adds c to the pool. advertisedTimeout is the idle timeout in its last response, or zero.
func (p *idlePool) putConn(c *conn, advertisedTimeout time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		c.close()
		return
	}
	if advertisedTimeout > 0 {
		p.estimator.advertisedTimeout = advertisedTimeout
	}
	p.conns = append(p.conns, c)
}

// putRecycledConn retains c, whose socket is closed, for reuse with a new socket.
func (p *idlePool) putRecycledConn(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		c.close()
		return
	}
	p.recycledConns = append(p.recycledConns, c)
}

// takeRecycledConn removes and returns a conn that was passed to putRecycledConn, or nil if there is none.
func (p *idlePool) takeRecycledConn() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.recycledConns) - 1
	if last < 0 {
		return nil
	}
	c := p.recycledConns[last]
	p.recycledConns = slices.Delete(p.recycledConns, last, last+1)
	return c
}

func (p *idlePool) recordClosedConn(idleDuration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.estimator.recordClosedConn(idleDuration)
}

// close closes the pooled connections, and any that are added later.
func (p *idlePool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isClosed = true
	p.conns = append(p.conns, p.recycledConns...)
	p.recycledConns = nil
	p.closeConnRange(0, len(p.conns))
}
