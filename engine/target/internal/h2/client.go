// Package h2 is an HTTP/2 client for generating load. It multiplexes requests over shared connections,
// batches reads and writes, and discards each response as it arrives.
//
// A request is resent only if the server reports that it did not process the request (RFC 9113, 8.7), or
// if the request is idempotent and a previously idle connection closed before responding.
package h2

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/net/http2/hpack"
)

// [Client.Do] returns these errors, in addition to dial, socket and context errors.
var (
	ErrNotSupported    = errors.New("the server does not speak HTTP/2")
	ErrStreamReset     = errors.New("the server reset the stream")
	ErrGoAway          = errors.New("the server sent GOAWAY")
	ErrHeadersTooLarge = errors.New("the response's headers are too large")
	ErrProtocol        = errors.New("the server broke the rules of HTTP/2")
	ErrTimeout         = os.ErrDeadlineExceeded
)

const (
	// maxRefusedAttempts is the number of attempts that the server may refuse before a request fails.
	maxRefusedAttempts = 6
	// initialBackoff is the retry delay after the server refuses a request for the second time. The delay doubles with each
	// further refusal.
	initialBackoff = 10 * time.Millisecond
)

// Config configures a [Client]. Every field is required.
type Config struct {
	// Dial returns a connection that is ready for the HTTP/2 preface, after any TLS handshake. Closing
	// the connection must not block.
	Dial func(context.Context) (net.Conn, error)
	// Timeout limits one request, from connecting to the last response byte of its last attempt.
	Timeout time.Duration
	// MaxHeaderBytes limits the HPACK header list size of a response's headers, and of its trailers.
	MaxHeaderBytes uint32
}

// A Field is a header or a pseudo-header.
type Field = hpack.HeaderField

// A Request is the input to [Client.Do], which neither modifies nor retains it, so concurrent calls may share one.
type Request struct {
	// Fields are sent unchanged. Pseudo-headers must come first, and names must be in lower case.
	Fields []Field
	// Body holds the segments of the request body, in order.
	Body [][]byte
	// Idempotent indicates that the server can safely process the request twice.
	Idempotent bool
	// Elapsed is the part of Config.Timeout that was spent before the call to Do.
	Elapsed time.Duration
	// Observer, if not nil, receives the progress of the request.
	Observer Observer
}

// An Observer receives the progress of a request. Its methods are called only during [Client.Do], with
// the connection's lock held, and must not retain their arguments.
type Observer interface {
	// OnAttempt is called before each attempt to send the request.
	OnAttempt()
	// OnHeaders is called with the headers of the final (non-1xx) response.
	OnHeaders(status int, fields []Field)
	// OnData is called with the payload of each DATA frame.
	OnData(data []byte)
}

func (r Request) method() string {
	for _, field := range r.Fields {
		if field.Name == ":method" {
			return field.Value
		}
	}
	return ""
}

// A Result describes a completed request.
type Result struct {
	Status int  // status code of the final response; zero on error
	Resent bool // whether the request was sent more than once; also set on error
}

// A Client sends requests to one server. It is safe for concurrent use.
type Client struct {
	pool    connPool
	streams streamPool
}

// NewClient returns a client that opens no connection until its first request.
func NewClient(config Config) *Client {
	return &Client{pool: connPool{config: config}}
}

// Close fails the requests in flight, and closes every connection.
func (c *Client) Close() { c.pool.close() }

// Do sends a request and waits for the end of its response.
func (c *Client) Do(ctx context.Context, request Request) (Result, error) {
	s := c.streams.get(request, c.pool.config.Timeout-request.Elapsed)
	defer c.streams.put(s)

	refusalCount := 0
	for {
		result := c.sendAttempt(ctx, s)
		switch {
		case result.err == nil:
			return Result{Status: s.status, Resent: s.sendCount > 1}, nil
		case result.retryPolicy == retryOnOtherConn:
			continue
		case result.retryPolicy == retryIfIdempotent && request.Idempotent && !s.avoidIdleConns:
			s.avoidIdleConns = true
			continue
		case result.retryPolicy == retryWithBackoff && refusalCount+1 < maxRefusedAttempts:
			refusalCount++
			result.err = s.waitForBackoff(ctx, refusalCount)
			if result.err == nil {
				continue
			}
		}
		return Result{Resent: s.sendCount > 1}, result.err
	}
}

// sendAttempt sends the request of s once, and waits for the response, the timeout or cancellation.
func (c *Client) sendAttempt(ctx context.Context, s *stream) attemptResult {
	conn, result := c.pool.startStream(ctx, s)
	if conn == nil {
		return result
	}
	select {
	case result = <-s.done:
	case <-s.timer.C:
		conn.cancelStream(s, ErrTimeout)
		result = <-s.done
		result.retryPolicy = retryNever
	case <-ctx.Done():
		conn.cancelStream(s, ctx.Err())
		result = <-s.done
		result.retryPolicy = retryNever
	}
	conn.runnableCallerCount.Add(-1)
	return result
}
