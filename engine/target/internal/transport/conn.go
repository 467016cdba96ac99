package transport

import (
	"bufio"
	"errors"
	"net"
	"runtime"
	"syscall"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/response"
)

const (
	readBufferBytes  = 4 << 10
	writeBufferBytes = 16 << 10
)

// Probing a connection before each request reduces maximum throughput by 10%, so the probe is skipped on
// a continuously busy connection.
const (
	skipProbeMaxIdle       = 250 * time.Microsecond // the longest idle time that allows skipping the probe
	skipProbeMinRoundTrips = 32                     // consecutive fast round trips required to skip the probe
	// maxFastRoundTrip is the longest round trip that counts as fast. It also bounds the time to detect
	// a close when the probe is skipped.
	maxFastRoundTrip = 25 * time.Millisecond
)

// A ReceiveResult is the result of reading one response.
type ReceiveResult struct {
	Outcome     engine.Outcome
	Reusable    bool          // whether the connection can be used for another request
	IdleTimeout time.Duration // the keep-alive timeout that the server advertised, or zero
}

// A ReceiveFunc reads one complete response from in. It must be safe for concurrent use.
type ReceiveFunc func(in *bufio.Reader, call response.Call) (ReceiveResult, error)

// errStaleConn means that nothing was sent, because the server had closed the connection or sent unexpected
// data since its last response.
var errStaleConn = errors.New("stale connection")

// A conn is a pooled connection that serves one request at a time. It is not safe for concurrent use.
// After its socket closes it can be reused with a new socket, since a run may open a connection for each
// item.
type conn struct {
	socket lazyDeadlineConn
	stream net.Conn // the socket, or the TLS connection that wraps the socket
	reader *bufio.Reader
	writer *bufio.Writer

	idleSince          time.Duration // the [MonotonicNow] time of the last response; zero before the first response
	minRoundTrip       time.Duration // an upper bound on the network round-trip time
	fastRoundTripCount int           // consecutive round trips within maxFastRoundTrip
	readErr            error         // stored because TLS can return EOF together with the last bytes

	cancelWatcher *cancelWatcher

	// The remaining fields are the state of the current item and the callbacks that use it. They are
	// stored here to avoid allocating them for each item.
	request            *Request
	call               response.Call
	scratch            []byte
	sendTime           time.Duration // the [MonotonicNow] time at which the request was sent
	timeToFirstByte    time.Duration // measured from sendTime; -1 until hasResponseStarted
	bytesIn, bytesOut  int
	readCount          int
	shouldSkipProbe    bool // assume that the socket is open
	wasSendAttempted   bool
	hasResponseStarted bool // at least one byte has been received
	sendErr            error
	probeWouldBlock    bool // result of probeCallback
	probeBuffer        [1]byte
	sendCallback       func(fd uintptr) bool
	probeCallback      func(fd uintptr)
}

func newConn(maxRequestBytes int) *conn {
	c := new(conn)
	c.reader = bufio.NewReaderSize(c, readBufferBytes)
	c.writer = bufio.NewWriterSize(c, min(maxRequestBytes, writeBufferBytes))
	c.probeCallback = func(fd uintptr) { c.probeWouldBlock = readWouldBlock(fd, &c.probeBuffer) }
	c.sendCallback = func(fd uintptr) (done bool) {
		if c.wasSendAttempted {
			return true
		}
		c.wasSendAttempted = true
		c.sendErr = errStaleConn
		if c.shouldSkipProbe || readWouldBlock(fd, &c.probeBuffer) {
			c.sendErr = c.writeRequest()
		}
		return c.sendErr != nil
	}
	return c
}

// attachSocket makes c use a new socket, and resets the state of the previous one.
func (c *conn) attachSocket(tcp net.Conn, raw syscall.RawConn) {
	c.socket.reset(tcp, raw)
	c.reader.Reset(c)
	c.writer.Reset(c)
	c.idleSince = 0
	c.minRoundTrip = c.socket.timeout
	c.fastRoundTripCount = 0
	c.shouldSkipProbe = false
	c.readErr = nil
}

// Read reads from c.stream, and records the byte count and the time to first byte.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.stream.Read(p)
	c.bytesIn += n
	c.readCount++
	if n > 0 && !c.hasResponseStarted {
		c.hasResponseStarted = true
		c.timeToFirstByte = MonotonicNow() - c.sendTime
	}
	if err != nil {
		c.readErr = err
	}
	return n, err
}

// Write writes to c.stream, and records the byte count.
func (c *conn) Write(p []byte) (int, error) {
	n, err := c.stream.Write(p)
	c.bytesOut += n
	return n, err
}

// isOpen reports whether the server has neither closed the idle connection nor written to it.
func (c *conn) isOpen() bool {
	return c.socket.raw.Control(c.probeCallback) == nil && c.probeWouldBlock
}

// close closes the socket without sending the TLS close_notify alert, which could block.
func (c *conn) close() {
	c.cancelWatcher.stop()
	_ = c.socket.Close()
}

// roundTrip sends request for call, and reads the response.
func (c *conn) roundTrip(request *Request, call response.Call) (ReceiveResult, error) {
	c.request = request
	c.call = call
	c.hasResponseStarted = false
	c.timeToFirstByte = -1
	c.readCount = 0
	c.bytesIn = 0
	c.bytesOut = 0
	if !request.Template.FitsIn(writeBufferBytes, call.Item) {
		return c.sendWhileReceiving()
	}
	if err := c.sendAndWaitForReadable(); err != nil {
		return ReceiveResult{}, err
	}
	return request.Receive(c.reader, call)
}

// recordRoundTrip updates the idle time and round-trip statistics after a successful round trip.
func (c *conn) recordRoundTrip() {
	c.idleSince = c.sendTime + c.timeToFirstByte // saves a clock read if the response arrived in one read
	if c.readCount != 1 {
		c.idleSince = MonotonicNow()
	}
	elapsed := c.idleSince - c.socket.startTime
	c.minRoundTrip = min(c.minRoundTrip, elapsed)
	c.fastRoundTripCount++
	if elapsed > maxFastRoundTrip {
		c.fastRoundTripCount = 0
	}
}

// isStale reports whether a previously used connection is no longer usable.
func (c *conn) isStale() bool { return c.idleSince != 0 && !c.isOpen() }

func (c *conn) writeRequest() error {
	c.scratch = c.request.Template.RenderTo(c.writer, c.scratch, c.call.Item)
	return c.writer.Flush()
}

// sendAndWaitForReadable writes the request from inside the callback of RawConn.Read, and waits for the socket to
// become readable. This saves the read after each write that would only return EAGAIN. The wait misses
// readiness events from before it began, so the probe for a stale connection also runs in the callback.
// If the probe is skipped, a short deadline ends the wait, and the next read finds any missed data.
func (c *conn) sendAndWaitForReadable() error {
	// A server may send data first on a new connection, and on Windows the wait is itself a system call.
	if c.idleSince != 0 && runtime.GOOS != "windows" {
		if c.shouldSkipProbe {
			c.socket.shortenDeadline(maxFastRoundTrip)
		}
		c.wasSendAttempted = false
		_ = c.socket.raw.Read(c.sendCallback) // the next write or read returns the same error
		if c.wasSendAttempted {
			return c.sendErr
		}
	}
	if c.isStale() {
		return errStaleConn
	}
	return c.writeRequest()
}

// sendWhileReceiving writes the request and reads the response concurrently. It is for requests that
// need several writes, since a server may reject or start to echo one before it has fully arrived.
func (c *conn) sendWhileReceiving() (ReceiveResult, error) {
	if c.isStale() {
		return ReceiveResult{}, errStaleConn
	}
	sendResult := make(chan error, 1)
	go func() { sendResult <- c.writeRequest() }()

	result, err := c.request.Receive(c.reader, c.call)
	if err != nil || !result.Reusable || result.Outcome.Failed && len(sendResult) == 0 {
		result.Reusable = false
		_ = c.socket.Close() // the server may never read the rest of the request
	}
	// After a successful keep-alive response, the upload must still complete.
	if sendErr := <-sendResult; sendErr != nil {
		if result.Reusable && !result.Outcome.Failed {
			err = sendErr
		}
		result.Reusable = false
	}
	return result, err
}
