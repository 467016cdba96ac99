package h2

import (
	"errors"
	"net/http"

	"golang.org/x/net/http2"
)

// priorityFieldBytes is the size of the optional priority fields of a HEADERS frame.
const priorityFieldBytes = 5

// readLoop handles incoming frames until an error, and then closes the connection.
func (c *conn) readLoop() {
	for {
		if err := c.readFrame(); err != nil {
			c.close(err)
			return
		}
	}
}

// readFrame reads and handles the next frame. Any error is fatal to the connection.
func (c *conn) readFrame() error {
	header, err := c.frameReader.ReadFrameHeader()
	if _, isConnError := errors.AsType[http2.ConnectionError](err); isConnError || errors.Is(err, http2.ErrFrameTooLarge) {
		return ErrProtocol
	}
	if err != nil {
		return err
	}
	payload, err := c.readBuffer.Peek(int(header.Length))
	if err != nil {
		return err
	}

	// Response frames are parsed in the read buffer, because the Framer would copy and allocate.
	switch header.Type {
	case http2.FrameData:
		err = c.readData(header, payload)
	case http2.FrameHeaders, http2.FrameContinuation:
		err = c.readHeaders(header, payload)
	default:
		return c.readControlFrame(header)
	}
	_, _ = c.readBuffer.Discard(len(payload))
	return err
}

// trimPayload returns the payload of a DATA, HEADERS or CONTINUATION frame without its padding and
// priority fields.
func trimPayload(header http2.FrameHeader, payload []byte) ([]byte, error) {
	if header.StreamID == 0 {
		return nil, ErrProtocol
	}
	if header.Type == http2.FrameContinuation {
		return payload, nil
	}
	start, end := 0, len(payload)
	if header.Flags.Has(http2.FlagDataPadded) && len(payload) > 0 { // FlagHeadersPadded is the same bit
		start++
		end -= int(payload[0])
	}
	if header.Type == http2.FrameHeaders && header.Flags.Has(http2.FlagHeadersPriority) {
		start += priorityFieldBytes
	}
	if start > end {
		return nil, ErrProtocol
	}
	return payload[start:end], nil
}

// readHeaders handles a HEADERS or CONTINUATION frame. It decodes the headers of cancelled streams too,
// because they update the HPACK dynamic table that all streams share.
func (c *conn) readHeaders(header http2.FrameHeader, payload []byte) error {
	fragment, err := trimPayload(header, payload)
	if err != nil {
		return err
	}
	if header.Type == http2.FrameHeaders {
		c.decoder.startBlock(header.Flags.Has(http2.FlagHeadersEndStream))
	}
	isLast := header.Flags.Has(http2.FlagHeadersEndHeaders)
	if err := c.decoder.decode(fragment, isLast); err != nil || !isLast {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.wasIdle = false
	c.probeStreamID = 0
	if s := c.streams[header.StreamID]; s != nil {
		c.onHeaders(s, c.decoder.block)
	}
	return nil
}

// onHeaders applies a complete block of headers or trailers to s. c.mu must be held.
func (c *conn) onHeaders(s *stream, block headerBlock) {
	isTrailers := s.status != 0
	isInformational := block.status < http.StatusOK
	switch {
	case block.isTooLarge:
		c.resetStream(s, http2.ErrCodeCancel, ErrHeadersTooLarge)
	case block.isMalformed, s.hasResponseEnded,
		isTrailers && (block.status != 0 || !block.endsStream),
		!isTrailers && (block.status == 0 || isInformational && block.endsStream):
		c.resetStream(s, http2.ErrCodeProtocol, ErrProtocol)
	case isTrailers:
		c.onResponseEnd(s)
	case !isInformational:
		s.status = block.status
		s.contentLength = block.contentLength
		if o := s.request.Observer; o != nil {
			o.OnHeaders(s.status, c.decoder.fields)
		}
		if s.status == http.StatusNoContent || s.status == http.StatusNotModified || s.request.method() == http.MethodHead {
			s.contentLength = unknownContentLength // these responses have no body, regardless of content-length
		}
		if block.endsStream {
			c.onResponseEnd(s)
		}
	}
}

// readData handles a DATA frame.
func (c *conn) readData(header http2.FrameHeader, payload []byte) error {
	data, err := trimPayload(header, payload)
	if err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.probeStreamID = 0
	c.consumeReceiveWindow(0, &c.consumedBytes, header.Length)
	s := c.streams[header.StreamID]
	if s == nil {
		return nil
	}
	s.receivedBytes += int64(len(data))
	if o := s.request.Observer; o != nil {
		o.OnData(data)
	}
	switch {
	case s.status == 0, s.hasResponseEnded:
		c.resetStream(s, http2.ErrCodeProtocol, ErrProtocol)
	case header.Flags.Has(http2.FlagDataEndStream):
		c.onResponseEnd(s)
	default:
		c.consumeReceiveWindow(s.id, &s.consumedBytes, header.Length)
	}
	return nil
}

// consumeReceiveWindow adds size to *consumedBytes for stream id, or for the connection if id is zero. It sends
// WINDOW_UPDATE once a quarter of the receive window is consumed. c.mu must be held.
func (c *conn) consumeReceiveWindow(id uint32, consumedBytes *uint32, size uint32) {
	*consumedBytes += size
	if *consumedBytes >= receiveWindowBytes/4 {
		_ = c.frameWriter.WriteWindowUpdate(id, *consumedBytes)
		c.writeReady.Signal()
		*consumedBytes = 0
	}
}

// onResponseEnd handles END_STREAM from the server. A server may respond before it reads the request
// body, so only an error cancels the upload. c.mu must be held.
func (c *conn) onResponseEnd(s *stream) {
	var err error
	if s.contentLength != unknownContentLength && s.contentLength != s.receivedBytes {
		err = ErrProtocol
	}
	s.hasResponseEnded = true
	switch {
	case s.unsentBytes == 0:
		c.finishStream(s, attemptResult{err: err})
	case err != nil || s.status >= http.StatusBadRequest:
		c.resetStream(s, http2.ErrCodeCancel, err)
	}
}
