package h2

import (
	"io"
	"testing"
	"time"

	"golang.org/x/net/http2"
)

func TestStreamsAboveGoAwayAreResent(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		firstConn := s.openWarmConn()
		accepted := s.startRequest(rootPathRequest)
		lastStreamID := firstConn.readRequest()
		unprocessed := s.startRequest(newRequest("POST", "/", []byte("a"), nil, []byte("b")))
		readNextFrame[*http2.DataFrame](firstConn)
		readNextFrame[*http2.DataFrame](firstConn)
		_ = firstConn.WriteGoAway(lastStreamID, http2.ErrCodeNo, nil)

		secondConn := s.acceptConn()
		id := secondConn.readRequest()
		body := string(readNextFrame[*http2.DataFrame](secondConn).Data())
		body += string(readNextFrame[*http2.DataFrame](secondConn).Data())
		if body != "ab" {
			s.t.Errorf("resent the body %q", body)
		}
		secondConn.respondOK(id)
		unprocessed.assertResult(okResentResult, nil)
		firstConn.respondOK(lastStreamID)
		accepted.assertResult(okResult, nil)
		firstConn.assertClosed()
	})
}

func TestStreamBelowGoAwayFailsIfConnectionCloses(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		time.Sleep(time.Second)
		c := s.startRequest(rootPathRequest)
		_ = p.WriteGoAway(p.readRequest(), http2.ErrCodeInternal, nil)
		_ = p.socket.Close()
		c.assertResult(Result{}, ErrGoAway)
	})
}

func TestRefusedStreamIsResentWithinOriginalTimeout(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		c := s.startRequest(rootPathRequest)
		_ = p.WriteRSTStream(p.readRequest(), http2.ErrCodeRefusedStream)
		p.respondOK(p.readRequest())
		c.assertResult(okResentResult, nil)

		startTime := time.Now()
		c = s.startRequest(rootPathRequest)
		time.Sleep(testTimeout / 2)
		_ = p.WriteRSTStream(p.readRequest(), http2.ErrCodeRefusedStream)
		c.assertResult(Result{Resent: true}, ErrTimeout)
		if elapsed := time.Since(startTime); elapsed != testTimeout {
			s.t.Errorf("timed out after %v", elapsed)
		}
	})
}

func TestClientFailsAfterMaxRefusals(t *testing.T) {
	tests := map[string]struct {
		refuseRequest func(s *clientFixture, conn *serverConn) *serverConn
		result        Result
		err           error
	}{
		"REFUSED_STREAM": {func(s *clientFixture, p *serverConn) *serverConn {
			if p == nil {
				p = s.acceptConn()
			}
			_ = p.WriteRSTStream(p.readRequest(), http2.ErrCodeRefusedStream)
			return p
		}, Result{Resent: true}, ErrStreamReset},
		"GOAWAY": {func(s *clientFixture, _ *serverConn) *serverConn {
			p := s.acceptConn()
			p.readRequest()
			_ = p.WriteGoAway(0, http2.ErrCodeNo, nil)
			return p
		}, Result{Resent: true}, ErrGoAway},
		"no streams": {func(s *clientFixture, _ *serverConn) *serverConn {
			return s.acceptConn(http2.Setting{ID: http2.SettingMaxConcurrentStreams})
		}, Result{}, ErrStreamReset},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(s *clientFixture) {
				startTime := time.Now()
				c := s.startRequest(rootPathRequest)
				var p *serverConn
				for range 6 {
					p = test.refuseRequest(s, p)
				}
				c.assertResult(test.result, test.err)
				if elapsed := time.Since(startTime); elapsed != 150*time.Millisecond {
					s.t.Errorf("six attempts took %v", elapsed)
				}
			})
		})
	}
}

func TestClientResendsOnlyIdempotentRequestAfterIdleClose(t *testing.T) {
	tests := map[string]struct {
		idleDuration             time.Duration
		method                   string
		startsResponse, isResent bool
	}{
		"idle":                       {idleDuration: time.Second, method: "GET", isResent: true},
		"not idempotent":             {idleDuration: time.Second, method: "POST"},
		"busy":                       {idleDuration: time.Millisecond, method: "GET"},
		"after the response started": {idleDuration: time.Second, method: "GET", startsResponse: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(s *clientFixture) {
				p := s.openWarmConn()
				time.Sleep(test.idleDuration)
				c := s.startRequest(newRequest(test.method, "/"))
				id := p.readRequest()
				if test.startsResponse {
					p.sendHeaders(id, false, ":status", "200")
				}
				_ = p.socket.Close()
				if test.isResent {
					s.serveOnNewConn()
					c.assertResult(okResentResult, nil)
				} else {
					c.assertResult(Result{}, io.EOF)
				}
			})
		})
	}
}

func TestClientRetriesIdleCloseOnce(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		time.Sleep(time.Second)
		c := s.startRequest(rootPathRequest)
		p.readRequest()
		_ = p.socket.Close()
		p = s.acceptConn()
		p.readRequest()
		_ = p.socket.Close()
		c.assertResult(Result{Resent: true}, io.EOF)
	})
}

func TestUnwrittenRequestIsSentOnNewConnection(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		inProgress := s.startRequest(rootPathRequest)
		queued := s.startRequest(newRequest("POST", "/"))
		_ = p.socket.Close()
		inProgress.assertResult(Result{}, io.EOF)
		s.serveOnNewConn()
		queued.assertResult(okResult, nil)
	})
}
