package input

import (
	"fmt"
	"os"
	"strings"

	"github.com/takt/takt/engine/format"
)

// Open opens a file, a pipe or a device for reading. Its errors redact any
// password in name, which may be a URL that was passed by mistake.
func Open(name string) (*os.File, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory: name a file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", format.MaskURL(name), unwrapPathError(err))
	}
	return file, nil
}

// IsPipe reports whether name refers to standard input, an inherited file descriptor or a named pipe,
// whose content another process could not read again.
func IsPipe(name string) bool {
	if name == StdinName || name == "/dev/stdin" || strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/self/") {
		return true
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}
