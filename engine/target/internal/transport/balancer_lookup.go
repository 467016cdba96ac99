package transport

import (
	"context"
	"slices"
	"time"
)

const (
	// dnsCacheTTL is how long a DNS answer is cached for new connections.
	dnsCacheTTL = time.Second
	// removedAddressRetention is how long an address keeps its idle connections after DNS answers omit it, since some DNS servers
	// return a different subset of addresses for each query.
	removedAddressRetention = time.Minute
)

// resolveIfEmpty performs a DNS lookup if the balancer has no backends yet.
func (b *Balancer[C]) resolveIfEmpty(ctx context.Context, deadline time.Time) error {
	b.mu.Lock()
	isEmpty := len(b.backends) == 0
	b.mu.Unlock()
	if !isEmpty {
		return nil
	}
	return b.resolveAddresses(ctx, deadline)
}

// resolveIfExpired repeats the DNS lookup if its answer is older than dnsCacheTTL.
func (b *Balancer[C]) resolveIfExpired(ctx context.Context, deadline time.Time) error {
	b.mu.Lock()
	isExpired := b.lookupTime != 0 && MonotonicNow()-b.lookupTime > dnsCacheTTL
	b.mu.Unlock()
	if !isExpired {
		return nil
	}
	return b.resolveAddresses(ctx, deadline)
}

func (b *Balancer[C]) resolveAddresses(ctx context.Context, deadline time.Time) error {
	addresses, err := b.endpoint.lookupAddresses(ctx, deadline)
	if err == nil {
		b.setAddresses(addresses, MonotonicNow())
	}
	return err
}

// setAddresses updates the backends to match addresses. lookupTime is the time of the DNS lookup, or zero for static
// addresses.
func (b *Balancer[C]) setAddresses(addresses []string, lookupTime time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lookupTime = lookupTime
	for _, address := range addresses {
		index := slices.IndexFunc(b.backends, func(backend *Backend[C]) bool { return backend.address == address })
		if index < 0 {
			index = len(b.backends)
			backend := &Backend[C]{balancer: b, address: address, isAvailable: len(addresses) == 1}
			backend.client = b.newClient(backend)
			b.backends = append(b.backends, backend)
			if b.isClosed {
				backend.client.Close()
			}
		}
		b.backends[index].lastInDNSTime = lookupTime
	}
	b.backends = slices.DeleteFunc(b.backends, func(backend *Backend[C]) bool {
		// Adding b.timeout ensures that no request to the backend is still in flight.
		isObsolete := backend.removedFromDNSTime != 0 && !backend.isInDNSAnswer() && lookupTime-backend.removedFromDNSTime > removedAddressRetention+b.timeout
		switch {
		case isObsolete:
			backend.client.Close()
		case backend.isInDNSAnswer():
			backend.removedFromDNSTime = 0
		case backend.removedFromDNSTime == 0:
			backend.removedFromDNSTime = lookupTime
		}
		return isObsolete
	})
	b.publishRoundRobin()
}
