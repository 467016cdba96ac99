package target

import (
	"net"
	"testing"

	"github.com/takt/takt/engine/redistest"
)

// startFixedResponseServer starts a server that writes response after each read, without allocating, and returns the
// server's address.
func startFixedResponseServer(t testing.TB, response string) string {
	responseBytes := []byte(response)
	return startTCPServer(t, func(conn *net.TCPConn) {
		for request := make([]byte, 4096); ; {
			if _, err := conn.Read(request); err != nil {
				return
			}
			_, _ = conn.Write(responseBytes)
		}
	}).addr
}

func TestDoAllocatesNothing(t *testing.T) {
	for _, config := range []Config{
		{Address: startFixedResponseServer(t, okStatusLine+"Date: now\r\nContent-Length: 2\r\n\r\nhi") + "/{n}", Body: "{n}"},
		{Address: startFixedResponseServer(t, okStatusLine+"Keep-Alive: timeout=5\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n")},
		{Address: "redis://" + startFixedResponseServer(t, "*2\r\n$2\r\nhi\r\n:1\r\n"), Command: "GET {n}"},
		{
			Address: startFixedResponseServer(t, emptyOKResponse), Feed: writeTempFile(t, []byte("a,b\n1,two words\n")), Headers: []string{"A: {feed.b}"},
			Requests: []Request{{Path: "/{feed.b}?{random.1..9}", Data: []string{`{"a": {feed.a}, "b": "{feed.b}", "c": {random.uuid}}`}}},
		},
	} {
		target := newTarget(t, config)
		allocations := testing.AllocsPerRun(200, func() {
			if actual := target.Do(t.Context(), 12345); actual.Failed {
				t.Fatalf("actual %+v", actual)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations per item, expected 0", target, allocations)
		}
	}
}

func BenchmarkHTTP1(b *testing.B) {
	target := newTarget(b, Config{Address: startFixedResponseServer(b, emptyOKResponse) + "/{n}"})
	b.ReportAllocs()
	b.ResetTimer()
	assertOutcomes(b, target, 64, int64(b.N), newSuccessOutcome("200"))
}

func BenchmarkHTTP2(b *testing.B) {
	target := newTarget(b, startHTTPServer(b, plainHTTP2, handleOK).config)
	b.ReportAllocs()
	b.ResetTimer()
	assertOutcomes(b, target, 64, int64(b.N), newSuccessOutcome("200"))
}

func BenchmarkRedisPing(b *testing.B) {
	target := newTarget(b, Config{Address: redistest.Start(b).URL()})
	b.ReportAllocs()
	b.ResetTimer()
	assertOutcomes(b, target, 50, int64(b.N), newSuccessOutcome("ok"))
}
