package transport

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/failure"
)

// An address that failed to connect is retried after minRetryDelay, doubling up to maxRetryDelay.
const (
	minRetryDelay = time.Second
	maxRetryDelay = 16 * time.Second
)

// A Client holds the connections to one address.
type Client interface{ Close() }

// A Balancer distributes requests evenly over the addresses of an endpoint that accept
// connections, with one client for each. It is safe for concurrent use.
type Balancer[C Client] struct {
	endpoint  Endpoint
	timeout   time.Duration // timeout of one request
	newClient func(*Backend[C]) C

	roundRobin   atomic.Pointer[roundRobinSnapshot[C]]
	requestCount atomic.Uint64

	mu              sync.Mutex
	backends        []*Backend[C]
	lookupTime      time.Duration // the [MonotonicNow] time at which the last DNS lookup finished
	connectDuration time.Duration // duration of the last successful connect
	isClosed        bool
}

// A Backend is one address of an endpoint.
type Backend[C Client] struct {
	balancer *Balancer[C]
	address  string
	client   C

	// balancer.mu guards the remaining fields. Each timestamp is a value of [MonotonicNow].
	lastInDNSTime      time.Duration // time of the last DNS lookup that returned the address
	removedFromDNSTime time.Duration // time of the first later DNS lookup that omitted the address, or zero
	isAvailable        bool          // whether round-robin selection includes the backend
	retryTime          time.Duration // when a request may next try an unavailable backend
	retryDelay         time.Duration
	maxExpiredTimeout  time.Duration // the longest connect timeout that has expired since the last successful connect
}

// A roundRobinSnapshot is an immutable snapshot of the available backends, for lock-free round-robin selection.
type roundRobinSnapshot[C Client] struct {
	availableBackends []*Backend[C]
	earliestRetryTime time.Duration // the earliest earliestRetryTime of the unavailable backends
}

// NewBalancer returns a balancer that calls newClient for each address of endpoint. It neither resolves
// nor connects until the first request.
func NewBalancer[C Client](endpoint Endpoint, timeout time.Duration, newClient func(*Backend[C]) C) *Balancer[C] {
	b := &Balancer[C]{endpoint: endpoint, timeout: timeout, newClient: newClient}
	b.setAddresses(endpoint.listStaticAddresses(), 0)
	return b
}

// Do calls send with the client of the next address and the time elapsed since startTime, a [MonotonicNow]
// time. If that address fails to connect, Do calls send again for another address. It returns a connect
// error only if every address fails.
func (b *Balancer[C]) Do(ctx context.Context, startTime time.Duration,
	send func(client C, elapsed time.Duration) (engine.Outcome, error),
) (engine.Outcome, error) {
	var failed []*Backend[C]
	var connectErr error
	var elapsed time.Duration
	for attempt := 0; ; attempt++ {
		var backend *Backend[C]
		r := b.roundRobin.Load()
		isRoundRobinSelection := attempt == 0 && len(r.availableBackends) > 0 && startTime < r.earliestRetryTime
		if isRoundRobinSelection {
			backend = b.selectRoundRobin(r.availableBackends)
		} else {
			if err := b.resolveIfEmpty(ctx, toDeadline(startTime+b.timeout)); err != nil {
				return engine.Outcome{}, err
			}
			if backend = b.selectBackendExcluding(failed, attempt == 0); backend == nil {
				return engine.Outcome{}, connectErr
			}
			if elapsed = MonotonicNow() - startTime; elapsed >= b.timeout {
				return engine.Outcome{}, failure.Timeout
			}
		}
		outcome, err := send(backend.client, elapsed)
		if err == nil {
			if !isRoundRobinSelection && !outcome.Failed { // send may have reused a connection instead of dialling
				backend.markAvailable()
			}
			return outcome, nil
		}
		addressErr, isAddressErr := errors.AsType[*addressError](err)
		if !isAddressErr || ctx.Err() != nil {
			return outcome, err
		}
		if !addressErr.isRetryable {
			failed = append(failed, backend)
		}
		// Prefer "connection refused" over IPv4 to "host unreachable" over IPv6, which is less informative.
		if connectErr == nil || failure.Classify(err) != failure.HostUnreachable {
			connectErr = addressErr.cause
		}
	}
}

// selectRoundRobin selects one of backends by round robin. Each round starts at a different offset, derived
// from the golden ratio, so that a periodic mix does not pin each of its requests to one address.
func (b *Balancer[C]) selectRoundRobin(backends []*Backend[C]) *Backend[C] {
	count := uint64(len(backends))
	if count == 1 {
		return backends[0]
	}
	const goldenRatio = 0x9E3779B97F4A7C15 // the fractional part, times 2^64
	index := b.requestCount.Add(1) - 1
	offset, _ := bits.Mul64(index/count*goldenRatio, count)
	return backends[(index+offset)%count]
}

// selectBackendExcluding returns a backend that is not in failed, or nil. In order of preference, it selects
// one whose retry is due (only if mayRetry is set), an available one, or one with the shortest expired
// connect timeout.
func (b *Balancer[C]) selectBackendExcluding(failed []*Backend[C], mayRetry bool) *Backend[C] {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := MonotonicNow()
	var available, unavailable []*Backend[C]
	for _, backend := range b.backends {
		switch {
		case !backend.isInDNSAnswer() || slices.Contains(failed, backend):
		case backend.isAvailable:
			available = append(available, backend)
		case mayRetry && backend.retryTime <= now:
			backend.retryDelay = min(max(2*backend.retryDelay, minRetryDelay), maxRetryDelay)
			backend.retryTime = now + backend.retryDelay
			b.publishRoundRobin()
			return backend
		case len(unavailable) == 0 || backend.maxExpiredTimeout < unavailable[0].maxExpiredTimeout:
			unavailable = append(unavailable[:0], backend)
		case backend.maxExpiredTimeout == unavailable[0].maxExpiredTimeout:
			unavailable = append(unavailable, backend)
		}
	}
	switch {
	case len(available) > 0:
		return b.selectRoundRobin(available)
	case len(unavailable) > 0:
		return b.selectRoundRobin(unavailable)
	}
	return nil
}

// publishRoundRobin stores a new snapshot of the available backends. b.mu must be held.
func (b *Balancer[C]) publishRoundRobin() {
	r := &roundRobinSnapshot[C]{earliestRetryTime: math.MaxInt64}
	for _, backend := range b.backends {
		switch {
		case !backend.isInDNSAnswer():
		case backend.isAvailable:
			r.availableBackends = append(r.availableBackends, backend)
		default:
			r.earliestRetryTime = min(r.earliestRetryTime, backend.retryTime)
		}
	}
	b.roundRobin.Store(r)
}

// isInDNSAnswer reports whether the last DNS answer included the address. balancer.mu must be held.
func (a *Backend[C]) isInDNSAnswer() bool { return a.lastInDNSTime == a.balancer.lookupTime }

func (a *Backend[C]) markAvailable() {
	b := a.balancer
	b.mu.Lock()
	defer b.mu.Unlock()
	if !a.isAvailable {
		a.isAvailable, a.retryDelay, a.maxExpiredTimeout = true, 0, 0
		b.publishRoundRobin()
	}
}

// markUnavailable excludes the backend from round-robin selection, unless no other backend is available. expiredTimeout
// is the connect timeout that expired, or zero.
func (a *Backend[C]) markUnavailable(expiredTimeout time.Duration) {
	b := a.balancer
	b.mu.Lock()
	defer b.mu.Unlock()
	a.maxExpiredTimeout = max(a.maxExpiredTimeout, expiredTimeout)
	if a.isAvailable && len(b.roundRobin.Load().availableBackends) == 1 {
		return
	}
	a.isAvailable = false
	a.retryDelay = max(a.retryDelay, minRetryDelay)
	a.retryTime = MonotonicNow() + a.retryDelay
	b.publishRoundRobin()
}

// Close closes the client of every address.
func (b *Balancer[C]) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isClosed = true
	for _, backend := range b.backends {
		backend.client.Close()
	}
}
