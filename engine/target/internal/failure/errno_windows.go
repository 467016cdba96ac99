package failure

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// errnoCauses maps system error numbers to causes.
var errnoCauses = map[syscall.Errno]Cause{
	windows.WSAECONNREFUSED:         ConnectionRefused,
	windows.WSAECONNRESET:           ConnectionReset,
	windows.WSAECONNABORTED:         ConnectionReset,
	windows.ERROR_NETNAME_DELETED:   ConnectionReset,
	windows.WSAETIMEDOUT:            Timeout,
	windows.WSAENETUNREACH:          HostUnreachable,
	windows.WSAEHOSTUNREACH:         HostUnreachable,
	windows.WSAEADDRNOTAVAIL:        HostUnreachable,
	windows.WSAEMFILE:               OutOfDescriptors,
	windows.WSAEADDRINUSE:           OutOfPorts,
	windows.WSAENOBUFS:              OutOfPorts,
	windows.ERROR_NOT_ENOUGH_MEMORY: OutOfMemory,
}
