package h2

import (
	"golang.org/x/net/http2"
)

// maxWriteQueueBytes limits the write queue when a server sends frames that require acknowledgements but
// does not read from the connection.
const maxWriteQueueBytes = 16 * writeQueueHighWaterBytes

// readControlFrame handles a frame other than DATA, HEADERS or CONTINUATION. The payload must already be buffered.
func (c *conn) readControlFrame(header http2.FrameHeader) error {
	frame, err := c.frameReader.ReadFrameForHeader(header)
	if err != nil {
		return ErrProtocol
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.writeReady.Signal()
	if c.writeQueue.Len() > maxWriteQueueBytes {
		return ErrProtocol
	}
	c.probeStreamID = 0
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		return c.onSettings(frame)
	case *http2.WindowUpdateFrame:
		return c.onWindowUpdate(frame)
	case *http2.RSTStreamFrame:
		c.onRSTStream(frame)
	case *http2.GoAwayFrame:
		c.onGoAway(frame)
	case *http2.PingFrame:
		if !frame.IsAck() {
			_ = c.frameWriter.WritePing(true, frame.Data)
		}
	case *http2.PushPromiseFrame: // the handshake disabled server push
		return ErrProtocol
	}
	return nil
}

// onSettings applies and acknowledges the server's settings. c.mu must be held.
func (c *conn) onSettings(frame *http2.SettingsFrame) error {
	if frame.IsAck() {
		return nil
	}
	for i := range frame.NumSettings() {
		setting := frame.Setting(i)
		if setting.Valid() != nil {
			return ErrProtocol
		}
		switch setting.ID {
		case http2.SettingMaxConcurrentStreams:
			c.maxStreams = setting.Val
		case http2.SettingHeaderTableSize:
			c.encoder.setTableSize(setting.Val)
		case http2.SettingInitialWindowSize:
			for _, s := range c.streams {
				s.sendWindow += int64(setting.Val) - c.initialSendWindow
			}
			c.initialSendWindow = int64(setting.Val)
		}
	}
	_ = c.frameWriter.WriteSettingsAck()
	return nil
}

// onWindowUpdate increases the send window of the connection or of one stream. c.mu must be held.
func (c *conn) onWindowUpdate(frame *http2.WindowUpdateFrame) error {
	if frame.StreamID == 0 {
		c.sendWindow += int64(frame.Increment)
		if c.sendWindow > maxWindowBytes {
			return ErrProtocol
		}
	} else if s := c.streams[frame.StreamID]; s != nil {
		s.sendWindow += int64(frame.Increment)
		if s.sendWindow > maxWindowBytes {
			c.resetStream(s, http2.ErrCodeFlowControl, ErrProtocol)
		}
	}
	return nil
}

// onRSTStream finishes the stream that the server reset. c.mu must be held.
func (c *conn) onRSTStream(frame *http2.RSTStreamFrame) {
	c.wasIdle = false
	s := c.streams[frame.StreamID]
	if s == nil {
		return
	}
	result := attemptResult{err: &FrameError{Kind: ErrStreamReset, Code: frame.ErrCode}}
	switch {
	case frame.ErrCode == http2.ErrCodeNo && s.hasResponseEnded: // the server does not need the rest of the body (RFC 9113, 8.1)
		result.err = nil
	case frame.ErrCode == http2.ErrCodeRefusedStream && s.status == 0:
		result.retryPolicy = retryWithBackoff
	default:
		c.countResetStream()
	}
	c.finishStream(s, result)
}

// onGoAway drains the connection and finishes the streams that the server will not process. c.mu must be held.
func (c *conn) onGoAway(frame *http2.GoAwayFrame) {
	c.goAwayErr = &FrameError{Kind: ErrGoAway, Code: frame.ErrCode, DebugData: string(frame.DebugData())}
	c.drain()
	for _, s := range c.streams {
		if s.id <= frame.LastStreamID {
			continue
		}
		result := attemptResult{err: c.goAwayErr}
		switch {
		case s.status != 0: // a response has started, so the request was processed despite LastStreamID
		case frame.LastStreamID == 0:
			result.retryPolicy = retryWithBackoff
		default:
			result.retryPolicy = retryOnOtherConn
		}
		c.finishStream(s, result)
	}
}
