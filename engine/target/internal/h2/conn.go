package h2

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"

	"github.com/takt/takt/engine/target/internal/transport"
)

// These defaults and limits are from RFC 9113. Every peer accepts frames of maxFrameBytes, so the client
// neither sends nor accepts larger frames.
const (
	defaultWindowBytes = 65535
	maxWindowBytes     = math.MaxInt32
	maxStreamID        = math.MaxInt32
	maxFrameBytes      = 16 << 10
	headerTableBytes   = 4 << 10
)

const (
	// receiveWindowBytes is the flow-control window that the client advertises. A large window uses no memory, because
	// bodies are discarded as they are read.
	receiveWindowBytes = 32 << 20
	// ioBatchBytes is the size of the read buffer, and the approximate limit on DATA frames in one write.
	ioBatchBytes = 64 << 10
	// writeQueueHighWaterBytes is the size of the write queue above which a connection accepts no new streams.
	writeQueueHighWaterBytes = 1 << 20
)

// A conn is one HTTP/2 connection. Callers only queue frames; readLoop and writeLoop do all socket I/O,
// so an unresponsive server blocks no caller.
type conn struct {
	socket              net.Conn
	runnableCallerCount atomic.Int32 // callers whose streams have finished but that have not yet resumed

	// Only readLoop accesses these fields.
	readBuffer    *bufio.Reader
	frameReader   *http2.Framer
	decoder       *headerDecoder
	consumedBytes uint32 // received bytes not yet returned to the connection window by WINDOW_UPDATE

	// mu guards the remaining fields.
	mu          sync.Mutex
	writeReady  sync.Cond     // wakes writeLoop
	writeQueue  *bytes.Buffer // frames queued for writeLoop
	frameWriter *http2.Framer // appends to writeQueue, so it cannot fail
	encoder     *headerEncoder

	streams                map[uint32]*stream
	uploadingStreams       []*stream // streams with unsent body bytes, in round-robin order
	flushingStreamIDs      []uint32  // streams with a complete response, whose last DATA frame is in the current batch
	nextStreamID           uint32
	firstUnwrittenStreamID uint32 // the first stream whose headers writeLoop has not yet dequeued

	maxStreams        uint32
	resetStreamCount  uint32 // reset streams, which count towards maxStreams
	initialSendWindow int64  // the send window of a new stream, in bytes
	sendWindow        int64

	idleSince      time.Time // time at which the last stream finished; zero until a stream has finished
	wasIdle        bool      // the connection was reused after an idle period, and has received no response since
	probeStreamID  uint32    // nextStreamID when an unanswered liveness probe was sent, or zero
	goAwayErr      error     // the error from the last GOAWAY frame, or nil
	isDraining     bool      // the connection accepts no new streams, and closes after the last stream finishes
	isSocketClosed bool
}

func newConn(socket net.Conn, maxHeaderBytes uint32) *conn {
	c := &conn{
		socket:                 socket,
		readBuffer:             bufio.NewReaderSize(socket, ioBatchBytes),
		decoder:                newHeaderDecoder(maxHeaderBytes),
		writeQueue:             new(bytes.Buffer),
		encoder:                newHeaderEncoder(),
		streams:                make(map[uint32]*stream),
		nextStreamID:           1,
		firstUnwrittenStreamID: 1,
		maxStreams:             math.MaxUint32,
		initialSendWindow:      defaultWindowBytes,
		sendWindow:             defaultWindowBytes,
	}
	c.writeReady.L = &c.mu
	c.frameReader = http2.NewFramer(nil, c.readBuffer)
	c.frameReader.SetMaxReadFrameSize(maxFrameBytes)
	c.frameWriter = http2.NewFramer(c.writeQueue, nil)
	return c
}

// startStream assigns s a stream ID and queues its request. It returns false if the connection cannot accept s.
func (c *conn) startStream(s *stream) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isDraining || uint32(len(c.streams))+c.resetStreamCount >= c.maxStreams || c.writeQueue.Len() > writeQueueHighWaterBytes {
		return false
	}
	if len(c.streams) == 0 && !c.idleSince.IsZero() && time.Since(c.idleSince) >= transport.MinIdleTimeout {
		c.wasIdle = true
	}
	if c.wasIdle && s.avoidIdleConns {
		return false
	}

	s.startAttempt(c.nextStreamID, c.initialSendWindow)
	c.streams[s.id] = s
	c.nextStreamID += 2
	c.isDraining = c.nextStreamID > maxStreamID
	c.queueHeaders(s)
	if s.unsentBytes > 0 {
		c.uploadingStreams = append(c.uploadingStreams, s)
	}
	c.writeReady.Signal()
	return true
}

// finishStream removes s from the connection and delivers result to the caller of [Client.Do]. c.mu must be held.
func (c *conn) finishStream(s *stream, result attemptResult) {
	delete(c.streams, s.id)
	if s.unsentBytes > 0 {
		c.uploadingStreams = slices.DeleteFunc(c.uploadingStreams, func(other *stream) bool { return other == s })
	}
	if s.id < c.firstUnwrittenStreamID || !c.isSocketClosed {
		s.sendCount++
	}
	c.runnableCallerCount.Add(1)
	s.done <- result

	if len(c.streams) == 0 {
		c.idleSince = time.Now()
		if c.isDraining {
			c.closeSocket()
		}
	}
}

// resetStream sends RST_STREAM with code, and finishes s with err. c.mu must be held.
func (c *conn) resetStream(s *stream, code http2.ErrCode, err error) {
	_ = c.frameWriter.WriteRSTStream(s.id, code)
	c.writeReady.Signal()
	if !s.hasResponseEnded {
		c.countResetStream()
	}
	c.finishStream(s, attemptResult{err: err})
}

// countResetStream counts a reset stream towards the concurrent stream limit, because Go's server counts that stream until its
// handler returns, without notifying the client. The connection is drained once reset streams exceed half of the limit.
// c.mu must be held, and the caller must then call finishStream.
func (c *conn) countResetStream() {
	c.resetStreamCount++
	c.isDraining = c.isDraining || c.resetStreamCount > c.maxStreams/2
}

// cancelStream resets s and finishes it with err, unless s has already finished.
func (c *conn) cancelStream(s *stream, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streams[s.id] != s {
		return
	}
	if errors.Is(err, ErrTimeout) {
		c.probeLiveness(s)
	}
	c.resetStream(s, http2.ErrCodeCancel, err)
}

// probeLiveness distinguishes a slow server from a dead connection. It sends a probe, and drains the
// connection if a stream started after an unanswered probe also times out. The probe is an empty
// SETTINGS frame, because some servers disconnect a client that sends PING. c.mu must be held.
func (c *conn) probeLiveness(timedOut *stream) {
	switch {
	case c.probeStreamID == 0:
		c.probeStreamID = c.nextStreamID
		_ = c.frameWriter.WriteSettings()
	case timedOut.id >= c.probeStreamID:
		c.drain()
	}
}

// drain stops accepting streams, and closes the connection once those in flight finish. c.mu must be held.
func (c *conn) drain() {
	c.isDraining = true
	if len(c.streams) == 0 {
		c.closeSocket()
	}
}

// closeSocket closes the socket, which stops readLoop and writeLoop. c.mu must be held.
func (c *conn) closeSocket() {
	if c.isSocketClosed {
		return
	}
	c.isSocketClosed = true
	c.isDraining = true
	c.writeReady.Signal()
	_ = c.socket.Close()
}

// close closes the connection and fails all of its streams with err.
func (c *conn) close(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeSocket()
	isProtocolError := errors.Is(err, ErrProtocol) || errors.Is(err, ErrHeadersTooLarge)
	for _, s := range c.streams {
		result := attemptResult{err: err}
		switch {
		case s.id >= c.firstUnwrittenStreamID:
			result.retryPolicy = retryWithBackoff
		case c.goAwayErr != nil:
			result.err = c.goAwayErr
		case c.wasIdle && !isProtocolError:
			result.retryPolicy = retryIfIdempotent
		}
		c.finishStream(s, result)
	}
}

func (c *conn) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isSocketClosed
}
