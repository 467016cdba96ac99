package transport

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var wsaPoll = windows.NewLazySystemDLL("ws2_32.dll").NewProc("WSAPoll")

// readWouldBlock reports, without blocking, whether the socket fd is open and has no unread data.
func readWouldBlock(fd uintptr, _ *[1]byte) bool {
	const pollReadNormal = 0x0100
	query := struct {
		fd              uintptr
		events, revents int16
	}{fd: fd, events: pollReadNormal}
	ready, _, _ := wsaPoll.Call(uintptr(unsafe.Pointer(&query)), 1, 0)
	return int32(ready) == 0
}
