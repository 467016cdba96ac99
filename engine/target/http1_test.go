package target

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

const (
	okStatusLine        = "HTTP/1.1 200 OK\r\n"
	emptyOKResponse     = okStatusLine + "Content-Length: 0\r\n\r\n"
	chunkedResponseHead = okStatusLine + "Transfer-Encoding: chunked\r\n\r\n"
)

func TestHTTP1ResponseFraming(t *testing.T) {
	for name, test := range map[string]struct {
		config             Config
		response           string
		closeAfterResponse bool
		expected           engine.Outcome
		connCount          int64 // expected number of connections for two items
	}{
		"length":            {response: okStatusLine + "content-length: 2\r\n\r\nhi", expected: newSuccessOutcome("200"), connCount: 1},
		"chunks":            {response: chunkedResponseHead + "2;x=y\r\nhi\r\n0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"trailers":          {response: chunkedResponseHead + "0\r\nA: b\r\nC: " + strings.Repeat("d", 4093) + "\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"until close":       {response: okStatusLine + "\r\nhi", closeAfterResponse: true, expected: newSuccessOutcome("200"), connCount: 2},
		"HEAD":              {config: Config{Method: "HEAD"}, response: okStatusLine + "Content-Length: 9\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"HEAD chunked":      {config: Config{Method: "HEAD"}, response: chunkedResponseHead, expected: newSuccessOutcome("200"), connCount: 1},
		"204":               {response: "HTTP/1.1 204\r\n\r\n", expected: newSuccessOutcome("204"), connCount: 1},
		"304":               {response: "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", expected: newSuccessOutcome("304"), connCount: 1},
		"100":               {response: "HTTP/1.1 100 Continue\r\n\r\n" + emptyOKResponse, expected: newSuccessOutcome("200"), connCount: 1},
		"101":               {response: "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\n\r\n", expected: newSuccessOutcome("101"), connCount: 2},
		"server closes":     {response: okStatusLine + "Connection: Close\r\nContent-Length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 2},
		"client closes":     {config: Config{Headers: []string{"Connection: close"}}, response: emptyOKResponse, expected: newSuccessOutcome("200"), connCount: 2},
		"HTTP/1.0":          {response: "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 2},
		"surplus":           {response: emptyOKResponse + "HTTP/1.1 500 No\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 2},
		"bare LF":           {response: "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", expected: newSuccessOutcome("200"), connCount: 1},
		"bare LF in chunks": {response: chunkedResponseHead + "2\nhi\n0\nA: b\n\n", expected: newSuccessOutcome("200"), connCount: 1},
		"repeated length":   {response: okStatusLine + "Content-Length: 2\r\nContent-Length: 2, 02\r\n\r\nhi", expected: newSuccessOutcome("200"), connCount: 1},
		"two codings":       {response: okStatusLine + "Transfer-Encoding: gzip, Chunked\r\n\r\n0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"identity":          {response: okStatusLine + "Transfer-Encoding: identity\r\nContent-Length: 2\r\n\r\nhi", expected: newSuccessOutcome("200"), connCount: 1},
		"chunks and length": {response: okStatusLine + "Transfer-Encoding: chunked\r\nContent-Length: 99\r\n\r\n0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"any trailer":       {response: okStatusLine + "Trailer: Content-Type\r\nContent-Length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"chunk extension":   {response: chunkedResponseHead + "2 ;a=b\r\nhi\r\n0;" + strings.Repeat("c", 9000) + "\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"folded":            {response: okStatusLine + "A: b\r\n c\r\nTransfer-Encoding: gzip,\r\n\tchunked\r\n\r\n0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"odd fields":        {response: okStatusLine + "A b: \xff\x01\r\nC:\r\nD: " + strings.Repeat("e", 9000) + "\r\nContent-Length:0 \r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"odd status line":   {response: "\r\nHTTP/1.1  200\tOK\r\nContent-Length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"keep-alive":        {response: "HTTP/1.0 200 OK\r\nconnection: keep-alive\r\ncontent-length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"close in a list":   {response: okStatusLine + "connection: TE, close\r\nContent-Length: 0\r\n\r\n", expected: newSuccessOutcome("200"), connCount: 2},
		"HEAD, no length":   {config: Config{Method: "head"}, response: okStatusLine + "\r\n", expected: newSuccessOutcome("200"), connCount: 1},
		"two lengths":       {response: okStatusLine + "Content-Length: 2\r\nContent-Length: 1\r\n\r\nhi", expected: newFailureOutcome("bad response"), connCount: 2},
		"long chunk":        {response: chunkedResponseHead + "1\r\nhi\r\n0\r\n\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"0x chunk":          {response: chunkedResponseHead + "0x2\r\nhi\r\n0\r\n\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"extra separators":  {response: okStatusLine + "Content-Length: 2;\r\n\r\r\nhi", expected: newSuccessOutcome("200"), connCount: 1},
		"huge chunk":        {response: chunkedResponseHead + "ffffffffffffffff\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"no colon":          {response: okStatusLine + "oops\r\n\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"no line":           {response: "\x00\x00\x12\x04", closeAfterResponse: true, expected: newFailureOutcome("bad response"), connCount: 2},
		"no response":       {closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"short header":      {response: okStatusLine + "Conte", closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"short body":        {response: okStatusLine + "Content-Length: 9\r\n\r\nhi", closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"short large body":  {response: okStatusLine + "Content-Length: 99999\r\n\r\nhi", closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"short chunks":      {response: chunkedResponseHead + "2\r\nhi\r\n", closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"short trailers":    {response: chunkedResponseHead + "0\r\n", closeAfterResponse: true, expected: newFailureOutcome("connection closed"), connCount: 2},
		"bad chunk":         {response: chunkedResponseHead + "zz\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"bad length":        {response: okStatusLine + "Content-Length: -1\r\n\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"bad status":        {response: "HTTP/1.1 099 Odd\r\n\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
		"not HTTP":          {response: "SSH-2.0-\x1b[2J\r\n", expected: newFailureOutcome("bad response"), connCount: 2},
	} {
		t.Run(name, func(t *testing.T) {
			server := startTCPServer(t, newFixedResponseHandler(test.response, test.closeAfterResponse))
			test.config.Address = server.addr
			assertOutcomes(t, newTarget(t, test.config), 1, 2, test.expected)
			if actual := server.connCount.Load(); actual != test.connCount {
				t.Errorf("actual %d connections, expected %d", actual, test.connCount)
			}
		})
	}
}

func TestHTTP1ReportsConnectionReset(t *testing.T) {
	server := startTCPServer(t, func(conn *net.TCPConn) {
		newFixedResponseHandler(okStatusLine, true)(conn)
		_ = conn.SetLinger(0)
	})
	assertOutcome(t, newTarget(t, Config{Address: server.addr}), 0, newFailureOutcome("connection reset"))
}

func TestHTTP1StopsUploadAfterErrorResponse(t *testing.T) {
	if testing.Short() {
		t.Skip("uploads 16 MiB")
	}
	server := startTCPServer(t, func(conn *net.TCPConn) {
		newFixedResponseHandler("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", true)(conn)
		<-t.Context().Done()
	})
	assertOutcome(t, newTarget(t, Config{Address: server.addr, Body: strings.Repeat("x", 16<<20), Timeout: time.Hour}), 0, newFailureOutcome("413"))
}

func TestHTTP1FullDuplexUpload(t *testing.T) {
	if testing.Short() {
		t.Skip("uploads 16 MiB")
	}
	server := startHTTPServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	})
	server.config.Body = strings.Repeat("x", 16<<20)
	assertOutcome(t, newTarget(t, server.config), 0, newSuccessOutcome("200"))
}

func TestHTTP1DiscardsLargeBodies(t *testing.T) {
	if testing.Short() {
		t.Skip("transfers 768 MiB")
	}
	const mib, size = 1 << 20, 256 << 20
	block := make([]byte, mib)
	for _, framing := range []struct{ head, before, after, tail string }{
		{head: fmt.Sprintf("%sContent-Length: %d\r\n\r\n", okStatusLine, size)},
		{head: okStatusLine + "\r\n"},
		{chunkedResponseHead, "100000\r\n", "\r\n", "0\r\n\r\n"},
	} {
		server := startTCPServer(t, func(conn *net.TCPConn) {
			newFixedResponseHandler(framing.head, true)(conn)
			for range size / mib {
				_, _ = (&net.Buffers{[]byte(framing.before), block, []byte(framing.after)}).WriteTo(conn)
			}
			_, _ = io.WriteString(conn, framing.tail)
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		assertOutcome(t, newTarget(t, Config{Address: server.addr}), 0, newSuccessOutcome("200"))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/16 {
			t.Errorf("%q: allocated %d bytes", framing.head, allocated)
		}
	}
}

func TestHTTP1ReusesMostRecentConnection(t *testing.T) {
	peers, release := make(chan string, 2), make(chan struct{})
	server := startHTTPServer(t, plainHTTP1, func(_ http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr
		if r.URL.Path == "/0" {
			<-release
		}
	})
	target := newTarget(t, Config{Address: server.URL + "/{n}"})
	slow := make(chan engine.Outcome)
	go func() { slow <- target.Do(t.Context(), 0) }()
	lastToFinish := <-peers
	assertOutcome(t, target, 1, newSuccessOutcome("200"))
	<-peers
	close(release)
	<-slow
	for range 3 {
		assertOutcome(t, target, 2, newSuccessOutcome("200"))
		if actual := <-peers; actual != lastToFinish {
			t.Errorf("actual %s, expected %s", actual, lastToFinish)
		}
	}
}

func TestTimeoutRestartsForEachItem(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for several timeouts")
	}
	t.Parallel()
	const timeout = 500 * time.Millisecond
	server := startHTTPServer(t, plainHTTP1, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/1" {
			<-r.Context().Done()
		}
	})
	target := newTarget(t, Config{Address: server.URL + "/{n}", Timeout: timeout})
	assertOutcome(t, target, 0, newSuccessOutcome("200"))
	time.Sleep(timeout + shortTimeout) // the first deadline passes while idle
	assertOutcome(t, target, 0, newSuccessOutcome("200"))
	time.Sleep(timeout / 2) // the second deadline passes in the middle of the next item
	start := time.Now()
	assertOutcome(t, target, 1, newFailureOutcome("timeout"))
	if elapsed := time.Since(start); elapsed < timeout || server.openedConnCount.Load() != 1 {
		t.Errorf("timed out after %v, on %d connections", elapsed, server.openedConnCount.Load())
	}
}

func TestDoAcceptsDifferentContexts(t *testing.T) {
	first, cancelFirst := context.WithCancel(t.Context())
	second, cancelSecond := context.WithCancel(t.Context())
	defer cancelFirst()
	defer cancelSecond()
	server := startTCPServer(t, func(conn *net.TCPConn) {
		for in := bufio.NewReader(conn); ; {
			r, err := http.ReadRequest(in)
			switch {
			case err != nil:
				return
			case r.URL.Path == "/1":
				cancelFirst()
				time.Sleep(shortTimeout)
			case r.URL.Path == "/2":
				cancelSecond()
				continue
			}
			_, _ = io.WriteString(conn, emptyOKResponse)
		}
	})
	target := newTarget(t, Config{Address: server.addr + "/{n}", Timeout: time.Hour})
	actual := [...]engine.Outcome{target.Do(first, 0), target.Do(second, 1), target.Do(second, 2)}
	if expected := [...]engine.Outcome{newSuccessOutcome("200"), newSuccessOutcome("200"), newFailureOutcome("cancelled")}; actual != expected {
		t.Errorf("actual %+v, expected %+v", actual, expected)
	}

	for range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		if actual := target.Do(ctx, 0); actual != newSuccessOutcome("200") {
			t.Errorf("after an earlier context was cancelled: actual %+v", actual)
		}
		cancel()
	}
}
