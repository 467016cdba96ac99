package target

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

// startOneResponseServer responds normally to the first request on each connection. For the second it writes
// secondResponse and closes the connection, as if its idle timeout had expired with the request in transit.
func startOneResponseServer(t *testing.T, response, secondResponse string) (addr string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	return startTCPServer(t, func(conn *net.TCPConn) {
		in := bufio.NewReader(conn)
		for _, data := range []string{response, secondResponse} {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			requests.Add(1)
			_, _ = io.WriteString(conn, data)
		}
	}).addr, requests
}

func TestHTTP1IdleCloseRacingWithRequest(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for idle timeouts")
	}
	const keepAliveResponse = okStatusLine + "keep-alive: max=9, timeout=1\r\nContent-Length: 0\r\n\r\n"
	const idleTime = 300 * time.Millisecond
	resent := engine.Outcome{Name: "200", Resent: true}
	for name, test := range map[string]struct {
		method, response, secondResponse string
		idle                             time.Duration
		second                           engine.Outcome
		requests                         int64 // expected number of requests for three items
	}{
		"GET is resent once":                 {"GET", emptyOKResponse, "", idleTime, resent, 4},
		"POST avoids a long-idle connection": {"POST", emptyOKResponse, "", time.Second, newSuccessOutcome("200"), 3},
		"POST is never resent":               {"POST", emptyOKResponse, "", idleTime, newFailureOutcome("connection closed"), 3},
		"Keep-Alive timeout":                 {"GET", keepAliveResponse, "", 950 * time.Millisecond, newSuccessOutcome("200"), 3},
		"partial response":                   {"GET", emptyOKResponse, "HTTP/1.1 2", idleTime, newFailureOutcome("connection closed"), 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr, requests := startOneResponseServer(t, test.response, test.secondResponse)
			target := newTarget(t, Config{Address: addr, Method: test.method})
			assertOutcome(t, target, 0, newSuccessOutcome("200"))
			time.Sleep(test.idle)
			assertOutcome(t, target, 1, test.second)
			time.Sleep(test.idle)
			assertOutcome(t, target, 2, newSuccessOutcome("200"))
			if actual := requests.Load(); actual != test.requests {
				t.Errorf("the server actual %d requests, expected %d", actual, test.requests)
			}
		})
	}
}

func TestHTTP1DetectsHalfClose(t *testing.T) {
	for _, responseCount := range []int{3, 100} {
		assertNoTimeoutAfterHalfClose(t, responseCount)
	}
}

func assertNoTimeoutAfterHalfClose(t *testing.T, responseCount int) {
	var answered, unanswered atomic.Int64
	server := startTCPServer(t, func(conn *net.TCPConn) {
		in := bufio.NewReader(conn)
		for served := 1; ; served++ {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			if served > responseCount {
				unanswered.Add(1)
				<-t.Context().Done()
				return
			}
			answered.Add(1)
			_, _ = io.WriteString(conn, emptyOKResponse)
			if served == responseCount {
				_ = conn.CloseWrite()
			}
		}
	})
	target := newTarget(t, Config{Address: server.addr, Method: "POST"})
	counts := map[engine.Outcome]int64{}
	for n := range int64(300) {
		counts[target.Do(t.Context(), n)]++
		if counts[newFailureOutcome("timeout")] > 0 {
			t.Fatalf("item %d timed out", n)
		}
	}
	closedCount := counts[newFailureOutcome("connection closed")]
	if counts[newSuccessOutcome("200")] != answered.Load() || answered.Load()+closedCount != 300 {
		t.Errorf("actual %v, and the server answered %d", counts, answered.Load())
	}
	waitUntil(t, "the server has seen each failed request", func() bool { return unanswered.Load() == closedCount })
}
