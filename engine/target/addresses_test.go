package target

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/trace"
)

// startHTTPServerAt starts a server on ip and port. It skips the test if the system does not route ip to loopback.
func startHTTPServerAt(t *testing.T, p httpVariant, ip, port string) *httpServer {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, port))
	if err != nil {
		t.Skipf("cannot listen on %s: %v", ip, err)
	}
	return startHTTPServer(t, p, handleOK, func(s *httptest.Server) {
		_ = s.Listener.Close()
		s.Listener = listener
	})
}

func getServerPort(s *httpServer) string {
	_, port, _ := net.SplitHostPort(s.Listener.Addr().String())
	return port
}

// newResolvedConfig returns the config of s under a host name that resolves to ips.
func newResolvedConfig(s *httpServer, ips string) Config {
	config := s.config
	config.Address = strings.Replace(config.Address, "127.0.0.1", "example.com", 1) // the test certificate's name
	config.Resolve = []string{"example.com:" + getServerPort(s) + ":" + ips}
	return config
}

func TestRequestsAreBalancedAcrossAddresses(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		first := startHTTPServer(t, p, handleOK)
		port := getServerPort(first)
		servers := []*httpServer{first, startHTTPServerAt(t, p, "127.0.0.2", port), startHTTPServerAt(t, p, "127.0.0.3", port)}
		target := newTarget(t, newResolvedConfig(first, "127.0.0.4,127.0.0.1,127.0.0.2,127.0.0.3"))
		assertOutcomes(t, target, 1, 90, newSuccessOutcome("200"))

		var expected trace.Addresses
		for i, server := range servers {
			if count := server.requestCount.Load(); count < 28 || count > 32 {
				t.Errorf("server %d handled %d requests, expected about 30", i, count)
			}
			expected = append(expected, trace.Address{Address: fmt.Sprintf("127.0.0.%d:%s", i+1, port), Connections: 1})
		}
		actual := target.meter.Traffic().Addresses
		if len(actual) != 4 || !slices.Equal(actual[:3], expected) || actual[3].Connections != 0 || actual[3].FailedConnects == 0 {
			t.Errorf("actual addresses %+v, expected %+v and one that failed to connect", actual, expected)
		}
	})
}

func TestRequestFailsOnlyIfEveryAddressRefuses(t *testing.T) {
	for _, p := range []httpVariant{plainHTTP1, plainHTTP2} {
		server := startHTTPServer(t, p, handleOK)
		target := newTarget(t, newResolvedConfig(server, "127.0.0.1,[::1]"))
		server.Close()
		assertOutcomes(t, target, 4, 20, newFailureOutcome("connection refused"))
		startHTTPServerAt(t, p, "127.0.0.1", getServerPort(server))
		assertOutcomes(t, target, 4, 20, newSuccessOutcome("200"))
	}
}

func TestRecoveredAddressReceivesRequests(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the retry delay")
	}
	t.Parallel()
	first := startHTTPServer(t, plainHTTP1, handleOK)
	startHTTPServerAt(t, plainHTTP1, "127.0.0.2", getServerPort(first)).Close()
	target := newTarget(t, newResolvedConfig(first, "127.0.0.1,127.0.0.2"))
	assertOutcomes(t, target, 1, 4, newSuccessOutcome("200"))
	second := startHTTPServerAt(t, plainHTTP1, "127.0.0.2", getServerPort(first))
	waitUntil(t, "the second address has 10 requests", func() bool {
		time.Sleep(5 * time.Millisecond)
		assertOutcome(t, target, 0, newSuccessOutcome("200"))
		return second.requestCount.Load() >= 10
	})
}

func TestLocalhostSubdomainIsLoopback(t *testing.T) {
	server := startHTTPServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Host, "api.localhost:") {
			w.WriteHeader(http.StatusMisdirectedRequest)
		}
	})
	assertOutcomes(t, newTarget(t, Config{Address: "api.localhost:" + getServerPort(server)}), 4, 40, newSuccessOutcome("200"))
}
