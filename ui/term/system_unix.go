//go:build unix

package term

import (
	"errors"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

func isBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

func hasControllingTerminal() bool {
	tty, err := os.Open("/dev/tty")
	if err == nil {
		_ = tty.Close()
	}
	return err == nil
}

// hasJobControl reports whether a shell put the process in its own process group. The kernel ignores SIGTSTP for the session
// leader's group.
func hasJobControl() bool {
	session, errSession := unix.Getsid(0)
	group, errGroup := unix.Getpgid(0)
	return errors.Join(errSession, errGroup) == nil && session != group
}

// stopProcessGroup sends SIGTSTP to the process group, as Ctrl-Z does, and returns after SIGCONT.
func stopProcessGroup() { stopUntilContinued(0, unix.SIGTSTP) }

func stopUntilContinued(pid int, stop unix.Signal) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(pid, stop) // a process may always signal itself and its own group
	<-continued
}

// isInBackground reports whether another process group is in the foreground of standard output's terminal.
func isInBackground() bool { return isInBackgroundOf(os.Stdout) }

func isInBackgroundOf(terminal *os.File) bool {
	owner, errOwner := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, errGroup := unix.Getpgid(0)
	return errors.Join(errOwner, errGroup) == nil && owner != group
}

// catchSuspension installs a SIGTSTP handler that calls prepare before stopping the process. It applies to a terminal that
// is not in raw mode. It does nothing without job control, where no shell could resume the process.
func catchSuspension(prepare func() (resume func())) {
	if !hasJobControl() || signal.Ignored(unix.SIGTSTP) {
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTSTP)
	go func() {
		for range signals {
			resume := prepare()
			stopUntilContinued(os.Getpid(), unix.SIGSTOP) // Go cannot restore the default action of SIGTSTP
			select {
			case <-signals: // discard a second Ctrl-Z that arrived during prepare
			default:
			}
			resume()
		}
	}()
}
