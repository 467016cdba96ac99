package h2

import (
	"bytes"
	"runtime"
	"slices"

	"golang.org/x/net/http2"
)

// writeLoop writes queued frames to the socket in batches until the connection closes.
func (c *conn) writeLoop() {
	var batch bytes.Buffer
	for c.dequeueWriteBatch(&batch) {
		if _, err := batch.WriteTo(c.socket); err != nil {
			// Responses and a GOAWAY may still be unread, so readLoop fails the remaining streams.
			c.mu.Lock()
			c.drain()
			c.mu.Unlock()
			return
		}
	}
}

// dequeueWriteBatch waits for queued frames and moves them to batch, which must be empty. It returns false once
// the connection is closed.
func (c *conn) dequeueWriteBatch(batch *bytes.Buffer) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finishFlushedStreams()
	c.queueDataFrames()
	for c.writeQueue.Len() == 0 && !c.isSocketClosed {
		c.writeReady.Wait()
		c.queueDataFrames()
	}
	// Callers that have just received a response are runnable and may send more requests. Yielding to
	// them coalesces those requests into one write. A single request does not yield.
	if c.runnableCallerCount.Load() > 0 {
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
		c.queueDataFrames()
	}
	*batch, *c.writeQueue = *c.writeQueue, *batch
	c.firstUnwrittenStreamID = c.nextStreamID
	return !c.isSocketClosed
}

// finishFlushedStreams finishes the streams that were waiting only for the previous batch to be written.
// c.mu must be held.
func (c *conn) finishFlushedStreams() {
	for _, id := range c.flushingStreamIDs {
		if s := c.streams[id]; s != nil {
			c.finishStream(s, attemptResult{})
		}
	}
	c.flushingStreamIDs = c.flushingStreamIDs[:0]
}

// queueHeaders queues the HEADERS and CONTINUATION frames of s. c.mu must be held.
func (c *conn) queueHeaders(s *stream) {
	block := c.encoder.encode(s.request.Fields)
	size := min(len(block), maxFrameBytes)
	_ = c.frameWriter.WriteHeaders(http2.HeadersFrameParam{
		StreamID:      s.id,
		BlockFragment: block[:size],
		EndStream:     s.unsentBytes == 0,
		EndHeaders:    size == len(block),
	})
	for block = block[size:]; len(block) > 0; block = block[size:] {
		size = min(len(block), maxFrameBytes)
		_ = c.frameWriter.WriteContinuation(s.id, size == len(block), block[:size])
	}
}

// queueDataFrames queues DATA frames, round-robin across streams, until the batch is full or the
// flow-control windows are exhausted. c.mu must be held.
func (c *conn) queueDataFrames() {
	for index := 0; index < len(c.uploadingStreams) && c.sendWindow > 0 && c.writeQueue.Len() < ioBatchBytes; {
		s := c.uploadingStreams[index]
		if s.sendWindow <= 0 {
			index++
			continue
		}
		data := s.consumeBodyChunk(int(min(maxFrameBytes, s.sendWindow, c.sendWindow)))
		s.sendWindow -= int64(len(data))
		c.sendWindow -= int64(len(data))
		_ = c.frameWriter.WriteData(s.id, s.unsentBytes == 0, data)

		c.uploadingStreams = slices.Delete(c.uploadingStreams, index, index+1)
		if s.unsentBytes > 0 {
			c.uploadingStreams = append(c.uploadingStreams, s)
		} else if s.hasResponseEnded {
			c.flushingStreamIDs = append(c.flushingStreamIDs, s.id)
		}
	}
}
