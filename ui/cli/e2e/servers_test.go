package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// A countingServer is a loopback HTTP server that counts its requests.
type countingServer struct {
	*httptest.Server
	requestCount atomic.Int64
}

// A numberedHandler handles the nth request, counting from 1.
type numberedHandler func(n int64, w http.ResponseWriter, r *http.Request)

func respondOK(int64, http.ResponseWriter, *http.Request) {}

func blockUntilCancelled(_ int64, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func newCountingServer(t *testing.T, handler numberedHandler) *countingServer {
	s := &countingServer{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler(s.requestCount.Add(1), w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func startCountingServer(t *testing.T, handler numberedHandler) *countingServer {
	s := newCountingServer(t, handler)
	s.Start()
	return s
}

func (s *countingServer) waitForRequests(t *testing.T, n int64) {
	t.Helper()
	waitUntil(t, "requests to arrive", func() bool { return s.requestCount.Load() >= n })
}

func (s *countingServer) assertRequestCount(t *testing.T, n int64) {
	t.Helper()
	if actual := s.requestCount.Load(); actual != n {
		t.Errorf("the server received %d requests, expected %d", actual, n)
	}
}

// newClosedPortAddress returns a loopback address that refuses connections. Its port is the
// local port of an open connection, so no other test's server can bind it.
func newClosedPortAddress(t *testing.T) string {
	t.Helper()
	conn, err := net.Dial("tcp", startCountingServer(t, respondOK).Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}
