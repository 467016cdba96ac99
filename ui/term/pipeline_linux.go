package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// ioctlGetTermios is the ioctl request that reads a terminal's attributes.
const ioctlGetTermios = unix.TCGETS

// HasPendingInput reports whether standard input is a pipe or a file with unread bytes. It does not read or block.
func HasPendingInput() bool {
	unread, err := unix.IoctlGetUint32(unix.Stdin, unix.TIOCINQ)
	return err == nil && unread > 0 && !IsTerminal(os.Stdin)
}
