package redisdial

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// dialTimeout limits the total time for connecting, the TLS handshake and authentication.
const dialTimeout = 5 * time.Second

// Dial connects and authenticates. It fails after 5s or when ctx is done. The connection has no read
// timeout, so a blocking command can wait indefinitely. Errors are already wrapped by [Server.WrapError].
func (s Server) Dial(ctx context.Context) (redis.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	conn, err := s.connect(ctx)
	if err != nil {
		return nil, s.describeError(err, "cannot reach")
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = s.AuthenticateAndSelectDatabase(conn)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, s.describeError(err, "cannot reach")
	}
	return redis.NewConn(conn, 0, 0), nil
}

// connect opens a TCP or TLS connection. It avoids redigo's dialer, whose TLS handshake ignores ctx.
func (s Server) connect(ctx context.Context) (net.Conn, error) {
	addr := s.addr
	if host, port, _ := net.SplitHostPort(addr); strings.HasSuffix(strings.ToLower(host), ".localhost") {
		addr = net.JoinHostPort("localhost", port) // RFC 6761, 6.3
	}
	if s.UsesTLS() {
		return (&tls.Dialer{Config: s.TLS}).DialContext(ctx, "tcp", addr)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", addr)
}

// AuthenticateAndSelectDatabase sends AUTH on conn if the URL has credentials, and SELECT if it has a database number.
// An error response is returned as a [redis.Error] that holds only its [ParseErrorName].
func (s Server) AuthenticateAndSelectDatabase(conn net.Conn) error {
	client := redis.NewConn(conn, 0, 0)
	var err error
	switch {
	case s.user != "":
		_, err = client.Do("AUTH", s.user, s.password)
	case s.password != "":
		_, err = client.Do("AUTH", s.password)
	}
	if err == nil && s.database != 0 {
		_, err = client.Do("SELECT", s.database)
	}
	if response, ok := errors.AsType[redis.Error](err); ok {
		return redis.Error(ParseErrorName(string(response)))
	}
	return err
}
