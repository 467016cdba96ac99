package target

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestHTTPOutcomeIsStatusCode(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(r.URL.Path[1:])
			w.Header().Set("Location", "/200")
			w.WriteHeader(http.StatusEarlyHints)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "body")
		})
		server.config.Address += "/{n}"
		target := newTarget(t, server.config)
		statuses := []int64{200, 204, 302, 304, 399, 400, 404, 503}
		for _, status := range statuses {
			expected := newSuccessOutcome(strconv.FormatInt(status, 10))
			expected.Failed = status >= 400
			assertOutcome(t, target, status, expected)
		}
		if requests, connCount := server.requestCount.Load(), server.openedConnCount.Load(); requests != int64(len(statuses)) || connCount != 1 {
			t.Errorf("%d items made %d requests on %d connections", len(statuses), requests, connCount)
		}
		target.Close()
		waitUntil(t, "Close has closed the connection", func() bool { return server.closedConnCount.Load() == 1 })
	})
}

func TestHTTPDroppedRequestIsNotResent(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/1" {
				panic(http.ErrAbortHandler)
			}
		})
		server.config.Address += "/{n}"
		target := newTarget(t, server.config)
		dropped := "connection closed"
		if p.usesHTTP2 {
			dropped = "HTTP/2: stream reset (INTERNAL_ERROR)"
		}
		assertOutcome(t, target, 0, newSuccessOutcome("200"))
		assertOutcome(t, target, 1, newFailureOutcome(dropped))
		assertOutcome(t, target, 2, newSuccessOutcome("200"))
		if actual := server.requestCount.Load(); actual != 3 {
			t.Errorf("3 items made %d requests", actual)
		}
	})
}

func TestHTTPReconnectsAfterIdleClose(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, handleOK)
		target := newTarget(t, server.config)
		for n := range int64(3) {
			assertOutcome(t, target, n, newSuccessOutcome("200"))
			server.CloseClientConnections()
			time.Sleep(shortTimeout)
		}
	})
}

func TestHTTPTimeoutAndCancellationApplyToBody(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, "drip")
				_ = http.NewResponseController(w).Flush()
				time.Sleep(time.Millisecond)
			}
		})
		assertInterruptible(t, server.config)
	})
}

func TestHTTPConnectionCountAtHighConcurrency(t *testing.T) {
	if testing.Short() {
		t.Skip("opens 600 connections")
	}
	const inFlight = 600
	for _, p := range []httpVariant{plainHTTP1, plainHTTP2} {
		var arrived sync.WaitGroup
		server := startHTTPServer(t, p, func(http.ResponseWriter, *http.Request) {
			arrived.Done()
			arrived.Wait()
		})
		target := newTarget(t, server.config)
		arrived.Add(inFlight)
		assertOutcomes(t, target, inFlight, inFlight, newSuccessOutcome("200"))
		expected := int64(inFlight)
		if p.usesHTTP2 {
			expected = 3
		}
		if server.openedConnCount.Load() != expected {
			t.Errorf("%s: actual %d connections, expected %d", p.name, server.openedConnCount.Load(), expected)
		}
	}
}

func TestHTTPLimitsResponseHeaderSize(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			kib, _ := strconv.Atoi(r.URL.RawQuery)
			for range kib {
				w.Header().Add("Padding", strings.Repeat("x", 980))
			}
		})
		server.config.Address += "?{n}"
		target := newTarget(t, server.config)
		assertOutcome(t, target, 290, newSuccessOutcome("200"))
		assertOutcome(t, target, 1, newSuccessOutcome("200"))
		assertOutcome(t, target, 330, newFailureOutcome("response headers too large"))
	})
}

func TestCertificatesAreVerified(t *testing.T) {
	for _, p := range []httpVariant{tlsHTTP1, tlsHTTP2} {
		server := startHTTPServer(t, p, handleOK)
		config := server.config
		config.Address = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
		assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("TLS: wrong host name"))

		config = Config{Address: server.URL, HTTP2: p.usesHTTP2}
		assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("TLS: unknown authority"))
		config.Insecure = true
		assertOutcome(t, newTarget(t, config), 0, newSuccessOutcome("200"))

		config.Address = strings.Replace(startHTTPServer(t, plainHTTP1, handleOK).URL, "http", "https", 1)
		assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("TLS: not a TLS server"))
	}
}

func TestTLSFailsWithoutRequiredClientCertificate(t *testing.T) {
	server := startHTTPServer(t, tlsHTTP1, handleOK, func(s *httptest.Server) {
		s.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	})
	assertOutcome(t, newTarget(t, server.config), 0, newFailureOutcome("TLS: refused by server"))
}

func TestHTTP2NeverFallsBack(t *testing.T) {
	for _, p := range []httpVariant{plainHTTP1, tlsHTTP1} {
		server := startHTTPServer(t, p, func(_ http.ResponseWriter, r *http.Request) {
			if r.Method != "PRI" { // the preface of HTTP/2
				t.Errorf("actual a request by %s", r.Proto)
			}
		})
		server.config.HTTP2 = true
		assertOutcome(t, newTarget(t, server.config), 0, newFailureOutcome("HTTP/2: not supported"))
	}
}

func TestHTTP2RespectsMaxConcurrentStreams(t *testing.T) {
	server := startHTTPServer(t, tlsHTTP2, func(http.ResponseWriter, *http.Request) { time.Sleep(shortTimeout) },
		func(s *httptest.Server) { s.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 4} })
	assertOutcomes(t, newTarget(t, server.config), 20, 20, newSuccessOutcome("200"))
}

func TestHTTP2ReconnectsAfterGoAway(t *testing.T) {
	server := startHTTPServer(t, plainHTTP2, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
	})
	target := newTarget(t, server.config)
	for n := range int64(3) {
		assertOutcome(t, target, n, newSuccessOutcome("200"))
		waitUntil(t, "the connection is retired", func() bool { return server.closedConnCount.Load() > n })
	}
}
