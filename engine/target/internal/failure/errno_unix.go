//go:build unix

package failure

import "syscall"

// errnoCauses maps system error numbers to causes.
var errnoCauses = map[syscall.Errno]Cause{
	syscall.ECONNREFUSED:  ConnectionRefused,
	syscall.ENOENT:        NoSuchSocket,
	syscall.ECONNRESET:    ConnectionReset,
	syscall.ECONNABORTED:  ConnectionReset,
	syscall.EPIPE:         ConnectionReset,
	syscall.ENETUNREACH:   HostUnreachable,
	syscall.EHOSTUNREACH:  HostUnreachable,
	syscall.EHOSTDOWN:     HostUnreachable,
	syscall.ENETDOWN:      HostUnreachable,
	syscall.EAFNOSUPPORT:  HostUnreachable,
	syscall.EMFILE:        OutOfDescriptors,
	syscall.ENFILE:        OutOfDescriptors,
	syscall.EADDRNOTAVAIL: OutOfPorts,
	syscall.EADDRINUSE:    OutOfPorts,
	syscall.ENOMEM:        OutOfMemory,
	syscall.ENOBUFS:       OutOfMemory,
}
