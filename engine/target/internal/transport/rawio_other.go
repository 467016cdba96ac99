//go:build !linux || race

package transport

import (
	"net"
	"syscall"
)

// A rawConn is a net.Conn together with its syscall.RawConn. In this build it uses regular system calls.
type rawConn struct {
	net.Conn
	raw syscall.RawConn
}

func (c *rawConn) reset(conn net.Conn, raw syscall.RawConn) { *c = rawConn{conn, raw} }
