package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/internal/tlsconfig"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/meter"
)

// An Endpoint is one server that a target connects to.
type Endpoint struct {
	Addr         string // host:port, or the path of a Unix socket
	IsUnixSocket bool
	TLS          *tls.Config // nil for cleartext
	Meter        *meter.Meter

	staticIPs []netip.Addr // if not nil, used instead of a DNS lookup of the host in Addr
}

// EndpointConfig holds the connection and TLS settings of an [Endpoint]. Its fields have the same syntax as those
// of target.Config.
type EndpointConfig struct {
	Insecure          bool
	CACert, Cert, Key string
	Resolve           []string
	UnixSocket        string
	Files             *input.Files // reads the certificate files
	Meter             *meter.Meter
}

// NewEndpoint returns the endpoint for addr, a host:port. If usesTLS is set, it loads the certificates in config.
func NewEndpoint(addr string, usesTLS bool, config EndpointConfig) (Endpoint, error) {
	e := Endpoint{Addr: addr, Meter: config.Meter}
	host, port, _ := net.SplitHostPort(addr)
	var err error
	if e.staticIPs, err = findStaticIPs(host, port, config.Resolve); err != nil {
		return e, err
	}
	if config.UnixSocket != "" {
		e.Addr = config.UnixSocket
		e.IsUnixSocket = true
	}
	if !usesTLS {
		return e, nil
	}
	if e.TLS, err = tlsconfig.New(addr, config.Insecure, config.CACert, config.Files); err != nil {
		return e, err
	}
	return e, tlsconfig.SetClientCertificate(e.TLS, config.Cert, config.Key, config.Files)
}

// usesNameResolution reports whether the IP addresses come from DNS or --resolve, instead of from the URL.
func (e Endpoint) usesNameResolution() bool {
	_, err := netip.ParseAddrPort(e.Addr)
	return !e.IsUnixSocket && (err != nil || e.staticIPs != nil)
}

// listStaticAddresses returns the addresses of the endpoint, or nil if they require a DNS lookup.
func (e Endpoint) listStaticAddresses() []string {
	if !e.usesNameResolution() {
		return []string{e.Addr}
	}
	return e.formatAddresses(e.staticIPs)
}

func (e Endpoint) lookupAddresses(ctx context.Context, deadline time.Time) ([]string, error) {
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	host, _, _ := net.SplitHostPort(e.Addr)
	startTime := MonotonicNow()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	e.Meter.RecordPhaseDuration(meter.PhaseDNS, MonotonicNow()-startTime)
	return e.formatAddresses(ips), nil
}

func (e Endpoint) formatAddresses(ips []netip.Addr) (addresses []string) {
	_, port, _ := net.SplitHostPort(e.Addr)
	for _, ip := range ips {
		addresses = append(addresses, net.JoinHostPort(ip.Unmap().String(), port))
	}
	return addresses
}

// recordConnectAttempt records a connect attempt in the meter, unless the IP address is a literal in the URL, where it may be
// the value of a secret variable.
func (e Endpoint) recordConnectAttempt(address string, succeeded bool) {
	if e.usesNameResolution() {
		e.Meter.RecordConnectAttempt(address, succeeded)
	}
}

// wrapConn adds TLS and metering to tcp, and returns the protocol that TLS negotiated.
func (e Endpoint) wrapConn(ctx context.Context, tcp net.Conn, raw syscall.RawConn) (conn net.Conn, protocol string, err error) {
	enableKeepAlive(tcp)
	socket := new(rawConn)
	socket.reset(tcp, raw)
	stream, err := e.handshakeTLS(ctx, socket)
	if err != nil {
		_ = tcp.Close()
		return nil, "", err
	}
	if tlsConn, ok := stream.(*tls.Conn); ok {
		protocol = tlsConn.ConnectionState().NegotiatedProtocol
	}
	return meteredConn{stream, tcp, e.Meter}, protocol, nil
}

// A meteredConn records the bytes that it transfers. Its Close skips the TLS close_notify alert, which
// could block.
type meteredConn struct {
	net.Conn
	tcp   net.Conn
	meter *meter.Meter
}

// Read reads from the connection, and records the bytes received.
func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.meter.RecordTransfer(n, 0, -1)
	return n, err
}

// Write records the bytes before writing them, since the response may end the run before the write returns.
func (c meteredConn) Write(p []byte) (int, error) {
	c.meter.RecordTransfer(0, len(p), -1)
	return c.Conn.Write(p)
}

// Close closes the underlying socket.
func (c meteredConn) Close() error { return c.tcp.Close() }

// dial connects to address and records the connect time. A zero deadline means no deadline.
func (e Endpoint) dial(ctx context.Context, address string, deadline time.Time) (net.Conn, syscall.RawConn, error) {
	startTime := MonotonicNow()
	tcp, err := e.connect(ctx, address, deadline)
	if op, ok := errors.AsType[*net.OpError](err); ok && failure.Classify(err) == failure.OutOfPorts && !isRoutable(op.Addr) {
		return nil, nil, failure.HostUnreachable
	}
	if err != nil {
		return nil, nil, err
	}
	e.Meter.RecordPhaseDuration(meter.PhaseConnect, MonotonicNow()-startTime)
	raw, err := tcp.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, nil, errors.Join(err, tcp.Close())
	}
	return tcp, raw, nil
}

// enableKeepAlive enables TCP keep-alive probes, so that firewalls do not drop an idle connection. Callers skip these
// system calls for single-use connections.
func enableKeepAlive(conn net.Conn) {
	const interval = 15 * time.Second
	if tcp, ok := conn.(interface {
		SetKeepAliveConfig(net.KeepAliveConfig) error
	}); ok {
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: interval, Interval: interval}) // the next write detects a broken connection
	}
}

// connect opens a socket to address, which is IP:port or the path of a Unix socket.
func (e Endpoint) connect(ctx context.Context, address string, deadline time.Time) (net.Conn, error) {
	network := "unix"
	if !e.IsUnixSocket {
		network = "tcp"
		parsed, err := netip.ParseAddrPort(address)
		if ip := parsed.Addr(); err == nil && !ip.Is4In6() && !ip.IsUnspecified() && ip.Zone() == "" {
			return dialIP(ctx, parsed, deadline)
		}
	}
	dialer := net.Dialer{KeepAlive: -1, Deadline: deadline}
	return dialer.DialContext(ctx, network, address)
}

// isRoutable reports whether the host has a route to addr. It distinguishes port exhaustion from a
// missing IPv6 route, which have the same errno. Connecting a UDP socket looks up the route and sends
// nothing.
func isRoutable(addr net.Addr) bool {
	probe, err := net.Dial("udp", addr.String())
	if err == nil {
		_ = probe.Close()
	}
	return err == nil
}

// handshakeTLS performs the TLS handshake on conn and returns the TLS connection. It returns conn itself
// if e.TLS is nil.
func (e Endpoint) handshakeTLS(ctx context.Context, conn net.Conn) (net.Conn, error) {
	if e.TLS == nil {
		return conn, nil
	}
	startTime := MonotonicNow()
	tlsConn := tls.Client(conn, e.TLS)
	if err := tlsConn.HandshakeContext(ctx); err != nil {
		if isALPNRejection(err) && slices.Equal(e.TLS.NextProtos, []string{"http/1.1"}) {
			return nil, failure.HTTP2Required.WithDetail(err)
		}
		return nil, failure.ClassifyWithFallback(err, failure.HandshakeFailed).WithDetail(err)
	}
	e.Meter.RecordPhaseDuration(meter.PhaseTLS, MonotonicNow()-startTime)
	return tlsConn, nil
}

// isALPNRejection reports whether err is the alert no_application_protocol. crypto/tls does not
// export the type of a received alert, so the texts are compared.
func isALPNRejection(err error) bool {
	const noApplicationProtocol = tls.AlertError(120)
	op, isOpError := errors.AsType[*net.OpError](err)
	return isOpError && op.Err.Error() == noApplicationProtocol.Error()
}
