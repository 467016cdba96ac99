package transport

import (
	"context"
	"net"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/failure"
)

// newListenerWithFullBacklog returns a listener whose accept backlog is full, and its address.
func newListenerWithFullBacklog(t *testing.T) (net.Listener, netip.AddrPort) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	raw, _ := listener.SyscallConn()
	_ = raw.Control(func(fd uintptr) { err = syscall.Listen(int(fd), 0) })
	if err != nil {
		t.Fatal(err)
	}
	addr := netip.MustParseAddrPort(listener.Addr().String())
	first, err := dialIP(t.Context(), addr, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = first.Close() })
	return listener, addr
}

func TestDialIPStopsWhenContextExpires(t *testing.T) {
	_, addr := newListenerWithFullBacklog(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := dialIP(ctx, addr, time.Time{}); failure.Classify(err) != failure.Timeout {
		t.Errorf("actual %v, expected a timeout", err)
	}
}

func TestDialIPStopsAtDeadline(t *testing.T) {
	_, addr := newListenerWithFullBacklog(t)
	if _, err := dialIP(t.Context(), addr, time.Now().Add(50*time.Millisecond)); failure.Classify(err) != failure.Timeout {
		t.Errorf("actual %v, expected a timeout", err)
	}
}

func TestDialIPReportsDelayedRefusal(t *testing.T) {
	t.Parallel()
	listener, addr := newListenerWithFullBacklog(t)
	time.AfterFunc(50*time.Millisecond, func() { _ = listener.Close() })
	if _, err := dialIP(t.Context(), addr, time.Time{}); failure.Classify(err) != failure.ConnectionRefused {
		t.Errorf("actual %v, expected connection refused", err)
	}
}

func TestDialIPCompletesDelayedConnectWithKeepAlive(t *testing.T) {
	t.Parallel()
	listener, addr := newListenerWithFullBacklog(t)
	time.AfterFunc(50*time.Millisecond, func() {
		if accepted, err := listener.Accept(); err == nil {
			_ = accepted.Close()
		}
	})
	conn, err := dialIP(t.Context(), addr, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	enableKeepAlive(conn)
	raw, _ := conn.(syscall.Conn).SyscallConn()
	var enabled int
	_ = raw.Control(func(fd uintptr) {
		enabled, err = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_KEEPALIVE)
	})
	if enabled != 1 {
		t.Errorf("SO_KEEPALIVE is %d, %v", enabled, err)
	}
}

func TestBalancerSkipsAddressThatDropsPackets(t *testing.T) {
	t.Parallel()
	_, unresponsive := newListenerWithFullBacklog(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	b := newStubBalancer(unresponsive.String(), listener.Addr().String())
	attemptCount := 0
	for range 5 {
		_, err := b.Do(t.Context(), MonotonicNow(), func(c *stubClient, _ time.Duration) (engine.Outcome, error) {
			attemptCount++
			conn, _, err := c.backend.Open(t.Context())
			if err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{}, conn.Close()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if attemptCount != 6 {
		t.Errorf("5 requests made %d attempts, expected 6", attemptCount)
	}
}
