// Package loopback carries the overload lesson's attempts over HTTP/1.1, between a client and a server in this process.
package loopback

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/takt/takt/engine/lesson/overload"
)

const (
	attemptPath        = "/attempts/" // followed by the attempt's ID
	tokenHeader        = "Takt-Run"
	maxIdleConnections = 256
)

var statusCodes = [...]int{
	overload.StatusUnknown:  http.StatusNotFound,
	overload.StatusOK:       http.StatusOK,
	overload.StatusRejected: http.StatusServiceUnavailable,
}

// A Network is an [overload.Network] on 127.0.0.1. Neither side has a timeout of its own, since the run's clock can stop.
type Network struct {
	url       string
	token     string // random; distinguishes this network's requests from any others
	listener  net.Listener
	server    *http.Server
	transport *http.Transport
}

// Listen returns a network that listens on a free port. The caller must close it.
func Listen() (*Network, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, wrapError(err)
	}
	return &Network{
		url: "http://" + listener.Addr().String(), token: rand.Text(), listener: listener,
		server: &http.Server{DisableGeneralOptionsHandler: true, ErrorLog: log.New(io.Discard, "", 0)},
		// Proxy is nil, so the environment's proxy is never used.
		transport: &http.Transport{DialContext: dialWithoutLinger, MaxIdleConnsPerHost: maxIdleConnections, DisableCompression: true},
	}, nil
}

// String returns the server's URL.
func (n *Network) String() string { return n.url }

// Close closes the listener and every connection.
func (n *Network) Close() error {
	err := n.server.Close()
	_ = n.listener.Close() // already closed, unless the server had not started
	n.transport.CloseIdleConnections()
	return err
}

// Serve implements [overload.Network].
func (n *Network) Serve(handler overload.Handler, onError func(error)) {
	n.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		status := overload.StatusUnknown
		if attemptID, ok := n.parseAttemptID(request); ok {
			status = handler(request.Context(), attemptID)
		}
		if status == overload.StatusUnknown {
			w.Header().Set("Connection", "close")
		}
		// Without a body, net/http reuses a connection before its request returns, and a cancellation can fail the next one.
		w.WriteHeader(statusCodes[status])
		_, _ = io.WriteString(w, http.StatusText(statusCodes[status])+"\n")
	})
	go func() {
		if err := n.server.Serve(failFastListener{n.listener}); !errors.Is(err, http.ErrServerClosed) {
			onError(err)
		}
	}()
}

// parseAttemptID returns the attempt ID in request, and whether this network sent request.
func (n *Network) parseAttemptID(request *http.Request) (int64, bool) {
	text, hasPrefix := strings.CutPrefix(request.URL.Path, attemptPath)
	attemptID, err := strconv.ParseInt(text, 10, 64)
	return attemptID, hasPrefix && err == nil && request.Header.Get(tokenHeader) == n.token
}

// Send implements [overload.Network]. When ctx is done, it closes the request's connection.
func (n *Network) Send(ctx context.Context, attemptID int64) (overload.Status, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.url+attemptPath+strconv.FormatInt(attemptID, 10), nil)
	if err != nil {
		return overload.StatusUnknown, wrapError(err)
	}
	request.Header.Set(tokenHeader, n.token)
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return overload.StatusUnknown, wrapError(err)
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return overload.StatusUnknown, wrapError(err)
	}
	for status, code := range statusCodes {
		if code == response.StatusCode {
			return overload.Status(status), nil
		}
	}
	return overload.StatusUnknown, wrapError(fmt.Errorf("unexpected status %d", response.StatusCode))
}

// dialWithoutLinger returns a connection that skips TIME_WAIT. Each timeout closes one, which would exhaust the local ports.
func dialWithoutLinger(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // the connection is usable without it
	}
	return conn, err
}

// A failFastListener makes every error permanent. [http.Server] retries a temporary one, such as EMFILE, and the
// attempts that time out meanwhile would look like overload.
type failFastListener struct{ net.Listener }

func (l failFastListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, wrapError(err) // no longer a net.Error
	}
	return conn, nil
}

func wrapError(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return errors.New("out of file descriptors: each attempt in flight uses 2; raise ulimit -n, or lower the rate or the timeout")
	}
	return fmt.Errorf("HTTP on loopback failed: %w", err)
}
