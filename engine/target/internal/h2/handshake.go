package h2

import (
	"context"
	"io"

	"golang.org/x/net/http2"
)

// dialConn opens a connection and waits for the server's settings, because assuming a stream limit could
// get the first requests refused. The caller must start readLoop and writeLoop.
func dialConn(ctx context.Context, config Config) (*conn, error) {
	socket, err := config.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := newConn(socket, config.MaxHeaderBytes)
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = c.handshake(config.MaxHeaderBytes)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return c, nil
}

// handshake sends the client preface and settings, and applies the server's first SETTINGS frame.
func (c *conn) handshake(maxHeaderBytes uint32) error {
	_, _ = io.WriteString(c.writeQueue, http2.ClientPreface)
	_ = c.frameWriter.WriteSettings(
		http2.Setting{ID: http2.SettingEnablePush, Val: 0},
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindowBytes},
		http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: maxHeaderBytes},
	)
	_ = c.frameWriter.WriteWindowUpdate(0, receiveWindowBytes-defaultWindowBytes)
	if _, err := c.writeQueue.WriteTo(c.socket); err != nil {
		return err
	}

	const typeOffset = 3 // the type follows the 3-byte length in a frame header
	prefix, err := c.readBuffer.Peek(typeOffset + 1)
	if err != nil {
		return err
	}
	if http2.FrameType(prefix[typeOffset]) != http2.FrameSettings {
		return ErrNotSupported
	}
	return c.readFrame()
}
