//go:build !linux

package term

import "os"

// HasPendingInput reports whether standard input is a pipe or a file with unread bytes. It does not read or block.
func HasPendingInput() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Size() > 0 // macOS gives a pipe's unread bytes as its size
}
