package transport

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An ipConn is a TCP connection created without net.Dialer, whose overhead is 10% of the cost of a
// request on a new connection.
type ipConn struct {
	*os.File
	local, remote netip.AddrPort
}

// LocalAddr implements [net.Conn].
func (c *ipConn) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(c.local) }

// RemoteAddr implements [net.Conn].
func (c *ipConn) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.remote) }

// dialIP opens a TCP connection to addr. Its errors have the same form as those of net.Dialer.
func dialIP(ctx context.Context, addr netip.AddrPort, deadline time.Time) (net.Conn, error) {
	c := &ipConn{remote: addr}
	if err := c.connect(ctx, deadline); err != nil {
		_ = c.Close() // Close is safe to call if c.File is nil
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: c.RemoteAddr(), Err: err}
	}
	return c, nil
}

// connect creates a non-blocking socket and connects it to c.remote.
func (c *ipConn) connect(ctx context.Context, deadline time.Time) error {
	family := syscall.AF_INET6
	if c.remote.Addr().Is4() {
		family = syscall.AF_INET
	}
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1) // supported by every TCP socket
	err = rawConnect(uintptr(fd), c.remote)
	c.File = os.NewFile(uintptr(fd), "tcp") // must follow connect, since the poller reports an unconnected socket as ready
	if errors.Is(err, syscall.EINPROGRESS) {
		err = rawConnect(uintptr(fd), c.remote) // a second call returns the result of the first
	}
	if errors.Is(err, syscall.EALREADY) {
		err = c.waitForConnect(ctx, deadline)
	}
	if err != nil {
		return os.NewSyscallError("connect", err)
	}
	localAddr, err := syscall.Getsockname(fd)
	if err != nil {
		return os.NewSyscallError("getsockname", err)
	}
	c.local = toAddrPort(localAddr)
	if c.local == c.remote { // a TCP self-connect: nothing listens on the port, and the kernel chose it as the local port
		return os.NewSyscallError("connect", syscall.ECONNREFUSED)
	}
	return nil
}

// waitForConnect blocks until the connect in progress completes, and returns its result.
func (c *ipConn) waitForConnect(ctx context.Context, deadline time.Time) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	_ = c.SetWriteDeadline(deadline) // raw.Write returns the same error
	stop := context.AfterFunc(ctx, func() { _ = c.SetWriteDeadline(time.Now()) })
	var result error
	err = raw.Write(func(fd uintptr) (done bool) {
		result = rawConnect(fd, c.remote)
		return !errors.Is(result, syscall.EALREADY)
	})
	if !stop() {
		return os.ErrDeadlineExceeded
	}
	return cmp.Or(err, result)
}

// rawConnect calls connect(2) on a non-blocking socket, bypassing the Go scheduler. The call is slow
// enough that sysmon would otherwise hand the processor to another thread, at a net cost.
func rawConnect(fd uintptr, addr netip.AddrPort) error {
	port := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, addr.Port()))
	var errno syscall.Errno
	if ip := addr.Addr(); ip.Is4() {
		sockaddr := unix.RawSockaddrInet4{Family: unix.AF_INET, Port: port, Addr: ip.As4()}
		_, _, errno = unix.RawSyscall(unix.SYS_CONNECT, fd, uintptr(unsafe.Pointer(&sockaddr)), unsafe.Sizeof(sockaddr))
	} else {
		sockaddr := unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: port, Addr: ip.As16()}
		_, _, errno = unix.RawSyscall(unix.SYS_CONNECT, fd, uintptr(unsafe.Pointer(&sockaddr)), unsafe.Sizeof(sockaddr))
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func toAddrPort(sockaddr syscall.Sockaddr) netip.AddrPort {
	switch s := sockaddr.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(s.Addr), uint16(s.Port))
	case *syscall.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(s.Addr), uint16(s.Port))
	}
	return netip.AddrPort{}
}

// SetKeepAliveConfig enables TCP keep-alive probes with config.Idle and config.Interval.
func (c *ipConn) SetKeepAliveConfig(config net.KeepAliveConfig) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var sockoptErr error
	err = raw.Control(func(fd uintptr) {
		sockoptErr = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_KEEPIDLE, int(config.Idle.Seconds())),
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_KEEPINTVL, int(config.Interval.Seconds())),
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_KEEPALIVE, 1),
		)
	})
	return errors.Join(err, sockoptErr)
}
