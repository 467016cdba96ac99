package transport

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/takt/takt/engine"
)

// maxDescriptors allows one connection for each item in flight, plus 1000 other files.
const maxDescriptors = engine.MaxOutstanding + 1000

// ReserveDescriptors grows the process's file descriptor table in advance, once. Linux blocks a thread
// for 10 to 20 ms each time it doubles the table, which would add to an item's latency.
var ReserveDescriptors = sync.OnceFunc(func() {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // fails only for an invalid argument
	highestFD := int(min(limit.Cur, maxDescriptors)) - 1
	if fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, highestFD); err == nil {
		_ = unix.Close(fd)
	}
})
