//go:build !linux

package transport

import (
	"context"
	"net"
	"net/netip"
	"time"
)

// dialIP opens a TCP connection to addr.
func dialIP(ctx context.Context, addr netip.AddrPort, deadline time.Time) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1, Deadline: deadline}
	return dialer.DialContext(ctx, "tcp", addr.String())
}
