// Package input reads and caches the small files that settings refer to, and defines the error for an invalid setting.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the maximum size in bytes of a file that [Files] reads.
const MaxFileBytes = 16 << 20

// StdinName is the file name that means standard input.
const StdinName = "-"

// Files caches file contents, because a pipe can be read only once but a run can be configured many times.
// It is safe for concurrent use. The zero value is ready to use, and a nil *Files reads without caching.
type Files struct {
	mu       sync.Mutex
	contents map[string][]byte
}

// Read returns the content of a file or a pipe, which the caller must not modify.
// Its errors omit name, which may be a secret that was passed to the wrong flag.
func (f *Files) Read(name string) ([]byte, error) {
	if f == nil {
		return readFile(name)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if content, isCached := f.contents[name]; isCached {
		return content, nil
	}
	content, err := readFile(name)
	if err != nil {
		return nil, err
	}
	if f.contents == nil {
		f.contents = map[string][]byte{}
	}
	f.contents[name] = content
	return content, nil
}

func readFile(name string) ([]byte, error) {
	if name == StdinName {
		return readWithSizeLimit(os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, unwrapPathError(err)
	}
	defer func() { _ = file.Close() }()
	return readWithSizeLimit(file)
}

func readWithSizeLimit(file *os.File) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxFileBytes>>20)
	}
	return content, unwrapPathError(err)
}

// unwrapPathError returns the cause of an [fs.PathError], which omits the path, or else err itself.
func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ReadText is like [Files.Read], but decodes UTF-8, or UTF-16 with a byte order mark.
func (f *Files) ReadText(name string) (string, error) {
	content, err := f.Read(name)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text), err
}
