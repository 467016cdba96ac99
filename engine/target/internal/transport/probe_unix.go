//go:build unix && (!linux || race)

package transport

import (
	"errors"
	"syscall"
)

// readWouldBlock reports, without blocking, whether the socket fd is open and has no unread data. If it
// returns false, it may have consumed one byte into buffer.
func readWouldBlock(fd uintptr, buffer *[1]byte) bool {
	_, err := syscall.Read(int(fd), buffer[:])
	return errors.Is(err, syscall.EAGAIN)
}
