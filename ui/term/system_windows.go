package term

import (
	"errors"

	"golang.org/x/sys/windows"
)

func isBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

func hasControllingTerminal() bool { return true }

func hasJobControl() bool { return false }

func stopProcessGroup() {}

func isInBackground() bool { return false }

func catchSuspension(func() func()) {}
