package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// NotifyStdoutClosed returns nil, because on Windows only a write detects a closed pipe.
func NotifyStdoutClosed() <-chan struct{} { return nil }

// canDrawStatus reports whether standard error's console supports escape sequences and is in line input mode.
func canDrawStatus() bool {
	consoleInput, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer func() { _ = consoleInput.Close() }()
	return hasMode(os.Stderr, windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) && hasMode(consoleInput, windows.ENABLE_LINE_INPUT)
}

func hasMode(console *os.File, flag uint32) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(console.Fd()), &mode) == nil && mode&flag != 0
}
