//go:build unix && !linux

package term

import "golang.org/x/sys/unix"

// ioctlGetTermios is the ioctl request that reads a terminal's attributes.
const ioctlGetTermios = unix.TIOCGETA
