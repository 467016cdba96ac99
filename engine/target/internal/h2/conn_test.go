package h2

import (
	"context"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
)

func TestClientValidatesResponseFrames(t *testing.T) {
	type frameSender func(p *serverConn, id uint32)
	sendHeaders := func(endStream bool, pairs ...string) frameSender {
		return func(p *serverConn, id uint32) { p.sendHeaders(id, endStream, pairs...) }
	}
	sendData := func(endStream bool) frameSender {
		return func(p *serverConn, id uint32) { _ = p.WriteDataPadded(id, endStream, []byte("ab"), make([]byte, 5)) }
	}
	sendReset := func(code http2.ErrCode) frameSender {
		return func(p *serverConn, id uint32) { _ = p.WriteRSTStream(id, code) }
	}
	sendOKHeaders := sendHeaders(false, ":status", "200")
	tests := map[string]struct {
		frames []frameSender
		status int
		err    error
	}{
		"interim":          {frames: []frameSender{sendHeaders(false, ":status", "103"), sendHeaders(true, ":status", "404")}, status: 404},
		"trailers":         {frames: []frameSender{sendOKHeaders, sendData(false), sendHeaders(true, "sum", "1")}, status: 200},
		"padded":           {frames: []frameSender{sendHeaders(false, ":status", "200", "content-length", "2"), sendData(true)}, status: 200},
		"not modified":     {frames: []frameSender{sendHeaders(true, ":status", "304", "content-length", "2")}, status: 304},
		"continuation":     {frames: []frameSender{sendHeaders(true, ":status", "200", "a", strings.Repeat("~", testMaxHeaderBytes-100))}, status: 200},
		"too large":        {frames: []frameSender{sendHeaders(true, ":status", "200", "a", strings.Repeat("~", testMaxHeaderBytes))}, err: ErrHeadersTooLarge},
		"short body":       {frames: []frameSender{sendHeaders(false, ":status", "200", "content-length", "3"), sendData(true)}, err: ErrProtocol},
		"no status":        {frames: []frameSender{sendHeaders(true, "a", "b")}, err: ErrProtocol},
		"bad status":       {frames: []frameSender{sendHeaders(true, ":status", "2000")}, err: ErrProtocol},
		"only interim":     {frames: []frameSender{sendHeaders(true, ":status", "100")}, err: ErrProtocol},
		"second status":    {frames: []frameSender{sendOKHeaders, sendHeaders(true, ":status", "200")}, err: ErrProtocol},
		"body first":       {frames: []frameSender{sendData(true)}, err: ErrProtocol},
		"reset":            {frames: []frameSender{sendReset(http2.ErrCodeInternal)}, err: ErrStreamReset},
		"refused too late": {frames: []frameSender{sendOKHeaders, sendReset(http2.ErrCodeRefusedStream)}, err: ErrStreamReset},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(s *clientFixture) {
				p := s.openWarmConn()
				c := s.startRequest(rootPathRequest)
				id := p.readRequest()
				for _, send := range test.frames {
					send(p, id)
				}
				c.assertResult(Result{Status: test.status}, test.err)

				c = s.startRequest(newRequest("HEAD", "/")) // the connection is still usable
				p.sendHeaders(p.readRequest(), true, ":status", "200", "content-length", "2")
				c.assertResult(okResult, nil)
			})
		})
	}
}

func TestMalformedFrameClosesConnection(t *testing.T) {
	for name, send := range map[string]func(p *serverConn, id uint32) error{
		"HPACK":        func(p *serverConn, id uint32) error { return p.WriteRawFrame(http2.FrameHeaders, 4, id, []byte{0xfe}) },
		"padding":      func(p *serverConn, id uint32) error { return p.WriteRawFrame(http2.FrameData, 8, id, []byte{1}) },
		"size":         func(p *serverConn, id uint32) error { return p.WriteData(id, true, make([]byte, maxFrameBytes+1)) },
		"continuation": func(p *serverConn, id uint32) error { return p.WriteContinuation(id, true, nil) },
		"window":       func(p *serverConn, _ uint32) error { return p.WriteWindowUpdate(0, maxWindowBytes) },
		"push": func(p *serverConn, id uint32) error {
			return p.WritePushPromise(http2.PushPromiseParam{StreamID: id, PromiseID: 2, EndHeaders: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(s *clientFixture) {
				p := s.openWarmConn()
				c := s.startRequest(rootPathRequest)
				_ = send(p, p.readRequest())
				c.assertResult(Result{}, ErrProtocol)
				p.assertClosed()
			})
		})
	}
}

func TestRequestHeadersArriveUnchanged(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		largeRequest := newRequest("GET", "/large")
		largeRequest.Fields = append(largeRequest.Fields, newFields("a", strings.Repeat("~", 3*maxFrameBytes))...)
		assertHeadersReceived := func(requests ...Request) {
			for i, r := range requests {
				c := s.startRequest(r)
				actual := readNextFrame[*http2.MetaHeadersFrame](p)
				if !slices.Equal(actual.Fields, r.Fields) {
					s.t.Errorf("request %d: actual %.40v", i, actual.Fields)
				}
				p.respondOK(actual.StreamID)
				c.assertResult(okResult, nil)
			}
		}
		assertHeadersReceived(rootPathRequest, rootPathRequest, largeRequest, rootPathRequest, newRequest("GET", "/other"), rootPathRequest, rootPathRequest)

		_ = p.WriteSettings(http2.Setting{ID: http2.SettingHeaderTableSize})
		p.ReadMetaHeaders.SetMaxDynamicTableSize(0)
		readNextFrame[*http2.SettingsFrame](p)
		assertHeadersReceived(rootPathRequest, rootPathRequest)
	})
}

func TestClientAcknowledgesPing(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		_ = p.WritePing(false, [8]byte{7})
		if actual := readNextFrame[*http2.PingFrame](p); !actual.IsAck() || actual.Data != [8]byte{7} {
			s.t.Errorf("actual %v", actual)
		}
	})
}

func TestUploadRespectsFlowControl(t *testing.T) {
	newWindowSetting := func(size uint32) http2.Setting { return http2.Setting{ID: http2.SettingInitialWindowSize, Val: size} }
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn(newWindowSetting(10))
		c := s.startRequest(newRequest("PUT", "/", make([]byte, 2*defaultWindowBytes)))
		id := p.readRequest()
		assertDataBytes := func(expected int) {
			s.t.Helper()
			actual := 0
			_ = p.socket.SetReadDeadline(time.Now().Add(time.Second))
			for frame, err := p.ReadFrame(); err == nil; frame, err = p.ReadFrame() {
				if data, isMatch := frame.(*http2.DataFrame); isMatch {
					actual += len(data.Data())
				}
			}
			_ = p.socket.SetReadDeadline(time.Time{})
			if actual != expected {
				s.t.Errorf("actual %d bytes, expected %d", actual, expected)
			}
		}
		assertDataBytes(10)
		_ = p.WriteSettings(newWindowSetting(0))
		_ = p.WriteWindowUpdate(id, 15)
		assertDataBytes(5)
		_ = p.WriteSettings(newWindowSetting(1 << 20))
		assertDataBytes(defaultWindowBytes - 15)
		_ = p.WriteWindowUpdate(0, 100)
		assertDataBytes(100)

		p.sendHeaders(id, true, ":status", "413")
		c.assertResult(Result{Status: 413}, nil)
		readNextFrame[*http2.RSTStreamFrame](p)
		_ = p.WriteWindowUpdate(0, 100)
		assertDataBytes(0)
	})
}

func TestClientAppliesUpdatedStreamLimit(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		first := s.startRequest(rootPathRequest)
		id := p.readRequest()
		_ = p.WriteSettings(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 1})
		readNextFrame[*http2.SettingsFrame](p)
		second := s.startRequest(rootPathRequest)
		s.serveOnNewConn()
		second.assertResult(okResult, nil)
		p.respondOK(id)
		first.assertResult(okResult, nil)
	})
}

func TestClientReconnectsWhenStreamIDsAreExhausted(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		synctest.Wait()
		s.client.pool.conns[0].nextStreamID = maxStreamID
		c := s.startRequest(rootPathRequest)
		p.respondOK(p.readRequest())
		c.assertResult(okResult, nil)
		p.assertClosed()
		s.openWarmConn()
	})
}

func TestCancellationResetsOnlyOneStream(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		c := s.startRequest(rootPathRequest)
		id := p.readRequest()
		c.cancel()
		c.assertResult(Result{}, context.Canceled)
		if actual := readNextFrame[*http2.RSTStreamFrame](p); actual.StreamID != id || actual.ErrCode != http2.ErrCodeCancel {
			s.t.Errorf("actual %+v", actual)
		}
		p.sendHeaders(id, true, ":status", "418") // arrives after the reset, but updates the HPACK table
		c = s.startRequest(rootPathRequest)
		p.sendHeaders(p.readRequest(), true, ":status", "418")
		c.assertResult(Result{Status: 418}, nil)
	})
}

func TestClientReplacesUnresponsiveConnection(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		s.openWarmConn() // the server does not read from this connection again
		for range 2 {
			startTime := time.Now()
			s.startRequest(newRequest("PUT", "/", make([]byte, 1<<20))).assertResult(Result{}, ErrTimeout)
			if elapsed := time.Since(startTime); elapsed != testTimeout {
				s.t.Errorf("timed out after %v", elapsed)
			}
		}
		s.openWarmConn()
	})
}

func TestClientKeepsConnectionToSlowServer(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		for range 3 {
			c := s.startRequest(rootPathRequest)
			readNextFrame[*http2.SettingsFrame](p)
			readNextFrame[*http2.RSTStreamFrame](p)
			_ = p.WriteSettingsAck()
			c.assertResult(Result{}, ErrTimeout)
		}
	})
}

func TestCloseFailsRequests(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		c := s.startRequest(rootPathRequest)
		p.readRequest()
		s.client.Close()
		c.assertResult(Result{}, net.ErrClosed)
		p.assertClosed()
		s.startRequest(rootPathRequest).assertResult(Result{}, net.ErrClosed)
	})
}
