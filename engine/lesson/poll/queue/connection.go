package queue

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/internal/redisdial"
)

// idleThreshold is the idle time after which the server may have closed a connection. It is well below one second, the
// minimum of Redis's `timeout` setting.
const idleThreshold = 500 * time.Millisecond

// A connection is a Redis connection that reconnects if the server closed it for being idle. Only one goroutine may use it
// at a time, but any goroutine may close it.
type connection struct {
	server   redisdial.Server
	lastUsed time.Time

	mu       sync.Mutex // guards isClosed, and replacing conn
	conn     redis.Conn
	isClosed bool
}

func dial(ctx context.Context, server redisdial.Server) (*connection, error) {
	conn, err := server.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return &connection{server: server, conn: conn, lastUsed: time.Now()}, nil
}

func (c *connection) redial(ctx context.Context) error {
	conn, err := c.server.Dial(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed {
		_ = conn.Close()
		return net.ErrClosed
	}
	_ = c.conn.Close()
	c.conn = conn
	return nil
}

func (c *connection) do(timeout time.Duration, command string, args ...any) (any, error) {
	return c.doWithReconnect(func(conn redis.Conn) (any, error) { return redis.DoWithTimeout(conn, timeout, command, args...) })
}

// doWithReconnect calls send, and retries once on a new connection if the server closed this one while it was idle. The
// server never read the first attempt, so no command runs twice.
func (c *connection) doWithReconnect(send func(redis.Conn) (any, error)) (any, error) {
	wasIdle := time.Since(c.lastUsed) >= idleThreshold
	response, err := send(c.conn)
	if wasIdle && c.isBroken() && !errors.Is(err, os.ErrDeadlineExceeded) {
		if err := c.redial(context.Background()); err != nil {
			return nil, err
		}
		response, err = send(c.conn)
	}
	c.lastUsed = time.Now()
	return response, err
}

func (c *connection) isBroken() bool { return c.conn.Err() != nil }

// close closes the connection, which fails any command in flight.
func (c *connection) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isClosed = true
	_ = c.conn.Close()
}

// isServerError reports whether err is an error response from the server, as opposed to a network error.
func isServerError(err error) bool {
	var serverErr redis.Error
	return errors.As(err, &serverErr)
}
