package transport

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"github.com/takt/takt/engine/target/internal/failure"
)

// addressFallbackDelay is the minimum connect timeout of an unavailable address, after which a request tries
// another address, as in net.Dialer.
const addressFallbackDelay = 300 * time.Millisecond

// An addressError is a connect error that is specific to one address, so another address may succeed.
type addressError struct {
	cause       error
	isRetryable bool // the same request may try this address again
}

// Error returns the message of the underlying connect error.
func (e *addressError) Error() string { return e.cause.Error() }

// Unwrap returns the underlying connect error.
func (e *addressError) Unwrap() error { return e.cause }

// Open returns a new, unpooled connection to the backend, and the protocol negotiated by ALPN.
func (a *Backend[C]) Open(ctx context.Context) (conn net.Conn, protocol string, err error) {
	deadline, _ := ctx.Deadline()
	tcp, raw, err := a.dial(ctx, deadline)
	if err != nil {
		return nil, "", err
	}
	return a.balancer.endpoint.wrapConn(ctx, tcp, raw)
}

// dial connects to the backend, and updates its availability with the result. A zero deadline means no deadline.
func (a *Backend[C]) dial(ctx context.Context, deadline time.Time) (net.Conn, syscall.RawConn, error) {
	b := a.balancer
	if err := b.resolveIfExpired(ctx, deadline); err != nil {
		return nil, nil, err
	}
	b.mu.Lock()
	isListed, timeout := a.isInDNSAnswer(), a.computeConnectTimeout()
	b.mu.Unlock()
	if !isListed {
		return nil, nil, &addressError{cause: failure.NoSuchHost, isRetryable: true}
	}
	if timeout > 0 && (deadline.IsZero() || timeout < time.Until(deadline)) {
		deadline = time.Now().Add(timeout)
	} else {
		timeout = 0
	}

	startTime := MonotonicNow()
	tcp, raw, err := b.endpoint.dial(ctx, a.address, deadline)
	if err == nil {
		b.mu.Lock()
		b.connectDuration = MonotonicNow() - startTime
		b.mu.Unlock()
		a.markAvailable()
		b.endpoint.recordConnectAttempt(a.address, true)
		return tcp, raw, nil
	}
	cause := failure.Classify(err)
	if errors.Is(ctx.Err(), context.Canceled) || cause == failure.OutOfDescriptors || cause == failure.OutOfPorts || cause == failure.OutOfMemory {
		return nil, nil, err // a local error does not affect the availability of the address
	}
	if cause != failure.Timeout {
		timeout = 0
	}
	a.markUnavailable(timeout)
	b.endpoint.recordConnectAttempt(a.address, false)
	return nil, nil, &addressError{cause: err, isRetryable: timeout > 0}
}

// computeConnectTimeout returns the connect timeout for the backend, which limits the time lost to an address that drops
// packets. It returns zero if only the request's timeout applies. balancer.mu must be held.
func (a *Backend[C]) computeConnectTimeout() time.Duration {
	b := a.balancer
	switch {
	case a.isAvailable || len(b.backends) == 1:
		return 0
	case len(b.roundRobin.Load().availableBackends) > 0:
		return addressFallbackDelay + 2*b.connectDuration
	}
	return max(addressFallbackDelay, 2*a.maxExpiredTimeout) // every address may have high latency
}
