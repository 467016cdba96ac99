package transport

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/meter"
)

type stubClient struct {
	backend  *Backend[*stubClient]
	isClosed bool
}

func (c *stubClient) Close() { c.isClosed = true }

func newStubBalancer(addresses ...string) *Balancer[*stubClient] {
	endpoint := Endpoint{Addr: "localhost:1", Meter: new(meter.Meter)}
	b := NewBalancer(endpoint, time.Minute, func(backend *Backend[*stubClient]) *stubClient { return &stubClient{backend: backend} })
	b.setAddresses(addresses, 0)
	return b
}

// collectSelectedAddresses sends count requests through b, and returns the address selected for each.
func collectSelectedAddresses(t *testing.T, b *Balancer[*stubClient], count int) (addresses []string) {
	for range count {
		_, _ = b.Do(t.Context(), MonotonicNow(), func(c *stubClient, _ time.Duration) (engine.Outcome, error) {
			addresses = append(addresses, c.backend.address)
			return engine.Outcome{}, nil
		})
	}
	return addresses
}

func TestBalancerSpreadsEachRequestOfPeriodicMix(t *testing.T) {
	counts := map[string]int{}
	for i, address := range collectSelectedAddresses(t, newStubBalancer("a", "b", "c"), 900) {
		if i%3 == 0 {
			counts[address]++
		}
	}
	for _, address := range []string{"a", "b", "c"} {
		if count := counts[address]; count < 95 || count > 105 {
			t.Errorf("address %s received %d of 300, expected about 100", address, count)
		}
	}
}

func TestBalancerFollowsDNSAnswer(t *testing.T) {
	b := newStubBalancer("a", "b")
	collectSelectedAddresses(t, b, 2)
	removed := b.backends[0].client
	b.setAddresses([]string{"b", "c"}, time.Second)
	actual := slices.Compact(slices.Sorted(slices.Values(collectSelectedAddresses(t, b, 10))))
	if !slices.Equal(actual, []string{"b", "c"}) || removed.isClosed {
		t.Errorf("selected %v, and closed is %v; expected [b c] and false", actual, removed.isClosed)
	}
	b.setAddresses([]string{"b", "c"}, time.Hour)
	if !removed.isClosed || len(b.backends) != 2 {
		t.Errorf("after an hour closed is %v, with %d backends; expected true and 2", removed.isClosed, len(b.backends))
	}
}
