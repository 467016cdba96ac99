// Raw system calls hide the happens-before edges of socket I/O from the race detector.
//go:build !race

package transport

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// A rawConn reads and writes with raw system calls, which bypass the Go scheduler. That is safe because
// the socket is non-blocking. A regular system call from an idle process wakes the runtime's sysmon
// thread, which costs more than the call itself.
type rawConn struct {
	net.Conn
	raw             syscall.RawConn
	readOp, writeOp ioOperation
}

// reset replaces the connection that c wraps with conn. raw must be the SyscallConn of conn.
func (c *rawConn) reset(conn net.Conn, raw syscall.RawConn) {
	if c.Conn == nil {
		c.readOp = ioOperation{syscallName: "read", syscallNumber: syscall.SYS_READ, waitUntilReady: syscall.RawConn.Read, callback: c.readOp.trySyscall}
		c.writeOp = ioOperation{syscallName: "write", syscallNumber: syscall.SYS_WRITE, waitUntilReady: syscall.RawConn.Write, callback: c.writeOp.trySyscall}
	}
	c.Conn = conn
	c.raw = raw
}

// Read implements [io.Reader] with a raw system call.
func (c *rawConn) Read(p []byte) (int, error) {
	n, err := c.readOp.run(c.raw, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

// Write implements [io.Writer] with raw system calls.
func (c *rawConn) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := c.writeOp.run(c.raw, p[written:])
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

// An ioOperation performs either the reads or the writes of a socket. It is not safe for concurrent use.
type ioOperation struct {
	syscallName    string
	syscallNumber  uintptr
	waitUntilReady func(raw syscall.RawConn, callback func(fd uintptr) (done bool)) error
	callback       func(fd uintptr) bool // trySyscall, bound once so that run does not allocate

	buffer    []byte
	byteCount uintptr
	errno     syscall.Errno
}

// run blocks until it has read or written part of p, and returns the number of bytes transferred.
func (op *ioOperation) run(raw syscall.RawConn, p []byte) (int, error) {
	op.buffer = p
	err := op.waitUntilReady(raw, op.callback)
	op.buffer = nil
	if err != nil {
		return 0, err
	}
	if op.errno != 0 {
		return 0, os.NewSyscallError(op.syscallName, op.errno)
	}
	return int(op.byteCount), nil
}

// trySyscall makes the system call once, and returns false if it would block.
func (op *ioOperation) trySyscall(fd uintptr) bool {
	op.byteCount, op.errno = rawSyscall(op.syscallNumber, fd, op.buffer)
	return op.errno != syscall.EAGAIN
}

// rawSyscall makes the read or write system call on fd, and retries on EINTR.
func rawSyscall(syscallNumber, fd uintptr, p []byte) (uintptr, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall(syscallNumber, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		if errno != syscall.EINTR {
			return n, errno
		}
	}
}

// readWouldBlock reports, without blocking, whether the socket fd is open and has no unread data. If it
// returns false, it may have consumed one byte into buffer.
func readWouldBlock(fd uintptr, buffer *[1]byte) bool {
	_, errno := rawSyscall(syscall.SYS_READ, fd, buffer[:])
	return errno == syscall.EAGAIN
}
