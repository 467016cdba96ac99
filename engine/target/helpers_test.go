package target

import (
	"bufio"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	longTimeout  = 20 * time.Second      // a timeout that no test should reach
	shortTimeout = 50 * time.Millisecond // a timeout that tests expect to reach
)

func newSuccessOutcome(name string) engine.Outcome { return engine.Outcome{Name: name} }
func newFailureOutcome(name string) engine.Outcome { return engine.Outcome{Name: name, Failed: true} }

func newTarget(t testing.TB, config Config) *Target {
	t.Helper()
	config.Timeout = cmp.Or(config.Timeout, longTimeout)
	target, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(target.Close)
	return target
}

func assertOutcome(t testing.TB, target *Target, n int64, expected engine.Outcome) {
	t.Helper()
	if actual := target.Do(t.Context(), n); actual != expected {
		t.Errorf("item %d of %s: actual %+v, expected %+v", n, target, actual, expected)
	}
}

// assertOutcomes runs items 0 to count-1 on the given number of goroutines, and checks each outcome.
func assertOutcomes(t testing.TB, target *Target, workers int, count int64, expected engine.Outcome) {
	t.Helper()
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for n := next.Add(1) - 1; n < count; n = next.Add(1) - 1 {
				assertOutcome(t, target, n, expected)
			}
		})
	}
	group.Wait()
}

// assertInterruptible checks that both a timeout and cancellation end an item that blocks indefinitely.
func assertInterruptible(t *testing.T, config Config) {
	t.Helper()
	config.Timeout = shortTimeout
	assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("timeout"))

	config.Timeout = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(shortTimeout, cancel).Stop()
	if actual := newTarget(t, config).Do(ctx, 0); actual != newFailureOutcome("cancelled") {
		t.Errorf("actual %+v, expected cancelled", actual)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > longTimeout {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

func writeTempFile(t testing.TB, content []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func listenLoopback(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// A tcpServer is a TCP server that passes each connection to a handler of the test.
type tcpServer struct {
	addr      string
	connCount atomic.Int64
}

func startTCPServer(t testing.TB, serve func(conn *net.TCPConn)) *tcpServer {
	t.Helper()
	listener := listenLoopback(t)
	server := &tcpServer{addr: listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			server.connCount.Add(1)
			go func() {
				serve(conn.(*net.TCPConn))
				_ = conn.Close()
			}()
		}
	}()
	return server
}

// newFixedResponseHandler returns a handler that writes response for every HTTP request,
// or only for the first if closeAfterResponse is set.
func newFixedResponseHandler(response string, closeAfterResponse bool) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		for in := bufio.NewReader(conn); ; {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			if _, err := io.WriteString(conn, response); err != nil || closeAfterResponse {
				return
			}
		}
	}
}

// An httpVariant is a combination of HTTP version and TLS.
type httpVariant struct {
	name               string
	usesTLS, usesHTTP2 bool
}

var (
	plainHTTP1 = httpVariant{"http1", false, false}
	tlsHTTP1   = httpVariant{"https1", true, false}
	plainHTTP2 = httpVariant{"h2c", false, true}
	tlsHTTP2   = httpVariant{"h2", true, true}
)

func forEachHTTPVariant(t *testing.T, test func(*testing.T, httpVariant)) {
	variants := []httpVariant{plainHTTP1, tlsHTTP2}
	if !testing.Short() {
		variants = append(variants, tlsHTTP1, plainHTTP2)
	}
	for _, p := range variants {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// An httpServer is a test server that accepts only one httpVariant.
type httpServer struct {
	*httptest.Server
	config                                         Config // has the server's address and CA certificate
	openedConnCount, closedConnCount, requestCount atomic.Int64
}

func startHTTPServer(t testing.TB, p httpVariant, handler http.HandlerFunc, options ...func(*httptest.Server)) *httpServer {
	t.Helper()
	s := new(httpServer)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requestCount.Add(1)
		handler(w, r)
	}))
	s.EnableHTTP2 = p.usesHTTP2
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(!p.usesHTTP2)
	s.Config.Protocols.SetHTTP2(p.usesHTTP2)
	s.Config.Protocols.SetUnencryptedHTTP2(p.usesHTTP2)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.openedConnCount.Add(1)
		case http.StateClosed:
			s.closedConnCount.Add(1)
		}
	}
	for _, option := range options {
		option(s.Server)
	}
	if p.usesTLS {
		s.StartTLS()
		s.config.CACert = writeTempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	s.config.Address, s.config.HTTP2 = s.URL, p.usesHTTP2
	return s
}

func handleOK(http.ResponseWriter, *http.Request) {}

// writeCertificateFiles returns the paths of a self-signed certificate for 127.0.0.1 and of its key.
func writeCertificateFiles(t *testing.T) (certificate, key string) {
	t.Helper()
	server := startHTTPServer(t, tlsHTTP1, handleOK)
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return server.config.CACert, writeTempFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
