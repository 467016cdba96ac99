package target

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/trace"
)

// newGoAwayHandler returns a handler that responds to the first goAwayCount requests with GOAWAY, and then with 200.
func newGoAwayHandler(goAwayCount int64) func(*net.TCPConn) {
	var received atomic.Int64
	return func(conn *net.TCPConn) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			switch header := frame.Header(); {
			case header.Type != http2.FrameHeaders:
			case received.Add(1) <= goAwayCount:
				_ = framer.WriteGoAway(0, http2.ErrCodeNo, nil)
			default:
				status200 := []byte{0x88}
				_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: header.StreamID, BlockFragment: status200, EndHeaders: true, EndStream: true})
			}
		}
	}
}

func TestHTTP2OutcomeReportsResend(t *testing.T) {
	target := newTarget(t, Config{Address: startTCPServer(t, newGoAwayHandler(1)).addr, HTTP2: true})
	assertOutcome(t, target, 0, engine.Outcome{Name: "200", Resent: true})
	assertOutcome(t, target, 1, newSuccessOutcome("200"))

	target = newTarget(t, Config{Address: startTCPServer(t, newGoAwayHandler(100)).addr, HTTP2: true})
	assertOutcome(t, target, 0, engine.Outcome{Name: "HTTP/2: server sent GOAWAY", Failed: true, Resent: true})
}

func TestHTTP2OnlyServerIsRecognized(t *testing.T) {
	required := newFailureOutcome("HTTP/2 required: add --http2")
	settingsFirst := startTCPServer(t, func(conn *net.TCPConn) {
		_ = http2.NewFramer(conn, conn).WriteSettings()
		_, _ = io.Copy(io.Discard, conn)
	})
	assertOutcome(t, newTarget(t, Config{Address: settingsFirst.addr}), 0, required)

	noApplicationProtocol := startTCPServer(t, func(conn *net.TCPConn) {
		_, _ = conn.Write([]byte{21, 3, 3, 0, 2, 2, 120}) // a fatal TLS alert
		_, _ = io.Copy(io.Discard, conn)
	})
	assertOutcome(t, newTarget(t, Config{Address: "https://" + noApplicationProtocol.addr}), 0, required)

	// Go's HTTP/2 server closes the connection without sending a frame.
	config := startHTTPServer(t, plainHTTP2, handleOK).config
	config.HTTP2 = false
	target := newTarget(t, config)
	outcome := target.Do(t.Context(), 0)
	if sample := target.meter.Traffic().FindSampleText("", outcome.Name); !strings.Contains(sample, trace.HTTP2Hint) {
		t.Errorf("the sample of %q is %q, expected the hint", outcome.Name, sample)
	}
}

func TestHTTP1StalledUploadFailsAfterEarlyResponse(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a timeout")
	}
	server := startTCPServer(t, func(conn *net.TCPConn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
		<-t.Context().Done()
	})
	body := "@" + writeTempFile(t, make([]byte, 15<<20))
	assertOutcome(t, newTarget(t, Config{Address: server.addr, Data: []string{body}, Timeout: 4 * shortTimeout}), 0, newFailureOutcome("timeout"))
}
