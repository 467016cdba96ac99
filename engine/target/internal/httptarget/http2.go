package httptarget

import (
	"context"
	"errors"
	"net"
	"time"

	"golang.org/x/net/http2"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/h2"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/transport"
)

const (
	errHTTP2NotSupported failure.Cause = "HTTP/2: not supported"
	errStreamReset       failure.Cause = "HTTP/2: stream reset"
	errGoAway            failure.Cause = "HTTP/2: server sent GOAWAY"
)

// http2Causes maps the errors of package h2 to outcome names.
var http2Causes = map[error]failure.Cause{
	h2.ErrNotSupported:    errHTTP2NotSupported,
	h2.ErrStreamReset:     errStreamReset,
	h2.ErrGoAway:          errGoAway,
	h2.ErrHeadersTooLarge: failure.HeadersTooLarge,
	h2.ErrProtocol:        failure.BadResponse,
}

// http1OnlyHeaders are the connection-specific headers that HTTP/2 forbids.
var http1OnlyHeaders = []string{"Connection", "Keep-Alive", "Proxy-Connection", "Upgrade"}

// An http2Client is the [Client] for HTTP/2.
type http2Client struct {
	balancer *transport.Balancer[*h2.Client]
}

func newHTTP2Client(endpoint transport.Endpoint, timeout time.Duration) *http2Client {
	if endpoint.TLS != nil {
		// If both are offered, a server without HTTP/2 selects HTTP/1.1. If only h2 is offered, it sends
		// an ambiguous TLS alert.
		endpoint.TLS.NextProtos = []string{"h2", "http/1.1"}
	}
	return &http2Client{transport.NewBalancer(endpoint, timeout, func(backend *transport.Backend[*h2.Client]) *h2.Client {
		dial := func(ctx context.Context) (net.Conn, error) { return dialHTTP2(ctx, backend, endpoint.TLS != nil) }
		return h2.NewClient(h2.Config{Dial: dial, Timeout: timeout, MaxHeaderBytes: maxHeaderBytes})
	})}
}

// NewSendFunc implements [Client].
func (h *http2Client) NewSendFunc(request *Request, checker *response.Checker) response.SendFunc {
	compiled := newHTTP2Request(request)
	return func(ctx context.Context, call response.Call) engine.Outcome {
		state := http2CallPool.Get().(*http2Call)
		defer http2CallPool.Put(state)
		rendered := state.prepareRequest(compiled, checker, call)
		wasSent, isResent := false, false
		outcome, err := h.balancer.Do(ctx, transport.MonotonicNow(), func(client *h2.Client, elapsed time.Duration) (engine.Outcome, error) {
			rendered.Elapsed = elapsed
			state.sendTime = 0
			result, err := client.Do(ctx, rendered)
			isResent = isResent || result.Resent || wasSent && state.sendTime != 0
			wasSent = wasSent || state.sendTime != 0
			if err != nil {
				return engine.Outcome{}, err
			}
			return state.bodyScanner.Finish(state.outcome), nil
		})
		if err != nil {
			state.bodyScanner.Abort()
			outcome = checker.RecordError(ctx, call, classifyHTTP2Error(err))
		}
		outcome.Resent = isResent
		return outcome
	}
}

// Close implements [Client].
func (h *http2Client) Close() { h.balancer.Close() }

// formatErrorCode returns the suffix of an outcome's name for the error code in err, if it has one.
// Undefined codes share a suffix, so that a server cannot create an unbounded number of outcomes.
func formatErrorCode(err error) failure.Cause {
	frame, isFrameError := errors.AsType[*h2.FrameError](err)
	switch {
	case !isFrameError || frame.Code == http2.ErrCodeNo:
		return ""
	case frame.Code > http2.ErrCodeHTTP11Required:
		return " (unknown code)"
	}
	return failure.Cause(" (" + frame.Code.String() + ")")
}

// classifyHTTP2Error attaches a [failure.Cause] to an error from the HTTP/2 client.
func classifyHTTP2Error(err error) error {
	for sentinel, cause := range http2Causes {
		if errors.Is(err, sentinel) {
			return (cause + formatErrorCode(err)).WithDetail(err)
		}
	}
	if failure.Classify(err) == failure.Unclassified {
		return failure.BadResponse.WithDetail(err)
	}
	return err
}

func dialHTTP2(ctx context.Context, backend *transport.Backend[*h2.Client], usesTLS bool) (net.Conn, error) {
	conn, protocol, err := backend.Open(ctx)
	if err == nil && usesTLS && protocol != "h2" {
		_ = conn.Close()
		return nil, errHTTP2NotSupported
	}
	return conn, err
}
