package h2

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testTimeout        = 10 * time.Second
	testMaxHeaderBytes = 32 << 10
)

func newRequest(method, path string, body ...[]byte) Request {
	return Request{
		Fields:     newFields(":method", method, ":scheme", "http", ":authority", "test", ":path", path),
		Body:       body,
		Idempotent: method != "POST",
	}
}

var rootPathRequest = newRequest("GET", "/")

func newFields(pairs ...string) (list []Field) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, Field{Name: pairs[i], Value: pairs[i+1]})
	}
	return list
}

// A clientFixture is a client whose server side the test drives frame by frame, over pipes and on a fake clock.
type clientFixture struct {
	t           *testing.T
	client      *Client
	dialedConns chan net.Conn
}

// runWithFixture runs test in a synctest bubble, and fails if the client dials a connection that test
// does not accept.
func runWithFixture(t *testing.T, test func(s *clientFixture)) {
	synctest.Test(t, func(t *testing.T) {
		s := &clientFixture{t: t, dialedConns: make(chan net.Conn, 1)}
		s.client = NewClient(Config{Timeout: testTimeout, MaxHeaderBytes: testMaxHeaderBytes, Dial: func(context.Context) (net.Conn, error) {
			clientSide, serverSide := net.Pipe()
			s.dialedConns <- serverSide
			return clientSide, nil
		}})
		defer s.client.Close()
		test(s)
		synctest.Wait()
		if len(s.dialedConns) > 0 {
			t.Error("the client dialled an unexpected connection")
		}
	})
}

// A pendingRequest is a request in flight.
type pendingRequest struct {
	t      *testing.T
	done   chan struct{}
	cancel func()
	result Result
	err    error
}

// startRequest calls Client.Do in a goroutine, and returns once that goroutine blocks or finishes.
func (s *clientFixture) startRequest(r Request) *pendingRequest {
	ctx, cancel := context.WithCancel(s.t.Context())
	c := &pendingRequest{t: s.t, done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(c.done)
		c.result, c.err = s.client.Do(ctx, r)
	}()
	synctest.Wait()
	return c
}

var (
	okResult       = Result{Status: 200}
	okResentResult = Result{Status: 200, Resent: true}
)

// assertResult waits for the request to finish, and checks its result and error.
func (c *pendingRequest) assertResult(result Result, err error) {
	c.t.Helper()
	<-c.done
	if c.result != result || !errors.Is(c.err, err) {
		c.t.Errorf("actual %+v and %v, expected %+v and %v", c.result, c.err, result, err)
	}
}

// A serverConn is the server side of a connection. It reads only when the test calls a read method.
type serverConn struct {
	*http2.Framer
	t           *testing.T
	socket      net.Conn
	encoder     *hpack.Encoder
	headerBlock bytes.Buffer
}

func (s *clientFixture) acceptConn(settings ...http2.Setting) *serverConn {
	p := &serverConn{t: s.t, socket: <-s.dialedConns}
	p.Framer = http2.NewFramer(p.socket, p.socket)
	p.ReadMetaHeaders = hpack.NewDecoder(headerTableBytes, nil)
	p.SetMaxReadFrameSize(maxFrameBytes)
	p.encoder = hpack.NewEncoder(&p.headerBlock)
	_, _ = io.CopyN(io.Discard, p.socket, int64(len(http2.ClientPreface)))
	readNextFrame[*http2.WindowUpdateFrame](p)
	_ = p.WriteSettings(settings...)
	return p
}

// readNextFrame discards frames until one of type F, and returns that frame.
func readNextFrame[F http2.Frame](p *serverConn) F {
	p.t.Helper()
	for {
		frame, err := p.ReadFrame()
		if err != nil {
			p.t.Fatalf("waiting for a %T: %v", *new(F), err)
		}
		if typed, isMatch := frame.(F); isMatch {
			return typed
		}
	}
}

// readRequest reads the headers of the next request, and returns its stream ID.
func (p *serverConn) readRequest() uint32 {
	p.t.Helper()
	return readNextFrame[*http2.MetaHeadersFrame](p).StreamID
}

func (p *serverConn) sendHeaders(id uint32, endStream bool, pairs ...string) {
	p.headerBlock.Reset()
	for _, field := range newFields(pairs...) {
		_ = p.encoder.WriteField(field)
	}
	first := p.headerBlock.Next(maxFrameBytes / 2)
	_ = p.WriteHeaders(http2.HeadersFrameParam{
		StreamID: id, BlockFragment: first, EndStream: endStream, EndHeaders: p.headerBlock.Len() == 0,
		PadLength: 3, Priority: http2.PriorityParam{Weight: 1},
	})
	for p.headerBlock.Len() > 0 {
		fragment := p.headerBlock.Next(maxFrameBytes)
		_ = p.WriteContinuation(id, p.headerBlock.Len() == 0, fragment)
	}
}

func (p *serverConn) respondOK(id uint32) { p.sendHeaders(id, true, ":status", "200") }

// assertClosed checks that the client closes the connection without sending another request.
func (p *serverConn) assertClosed() {
	p.t.Helper()
	for frame, err := p.ReadFrame(); err == nil; frame, err = p.ReadFrame() {
		if frame.Header().Type == http2.FrameHeaders {
			p.t.Error("received a request on a draining connection")
		}
	}
}

// openWarmConn opens a connection, serves one request on it, and returns its server side.
func (s *clientFixture) openWarmConn(settings ...http2.Setting) *serverConn {
	first := s.startRequest(rootPathRequest)
	p := s.acceptConn(settings...)
	p.respondOK(p.readRequest())
	first.assertResult(okResult, nil)
	return p
}

// serveOnNewConn accepts a connection and responds to one request on it.
func (s *clientFixture) serveOnNewConn() {
	p := s.acceptConn()
	p.respondOK(p.readRequest())
}
