//go:build unix

package term

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// NotifyStdoutClosed returns a channel that is closed when the reader of standard output closes the pipe. It returns nil if standard
// output is not a pipe.
func NotifyStdoutClosed() <-chan struct{} {
	if info, err := os.Stdout.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return nil
	}
	closed := make(chan struct{})
	go func() {
		// POSIX ignores POLLHUP in Events, but macOS does not watch a descriptor whose Events is 0.
		output := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLHUP}}
		_, err := unix.Poll(output, -1)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(output, -1)
		}
		if output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			close(closed)
		}
	}()
	return closed
}

// canDrawStatus reports whether standard error's terminal is in canonical mode, with this process in the foreground.
func canDrawStatus() bool {
	modes, err := unix.IoctlGetTermios(unix.Stderr, ioctlGetTermios)
	return err == nil && modes.Lflag&unix.ICANON != 0 && !isInBackgroundOf(os.Stderr)
}
