package transport

import (
	"bufio"
	"bytes"
	"errors"
)

// PeekLine returns the next line without its CRLF or LF, and does not consume it. The line is valid
// until the next read, and is truncated if it exceeds the buffer size.
func PeekLine(in *bufio.Reader) ([]byte, error) {
	for searchedBytes := 0; ; {
		if _, err := in.Peek(searchedBytes + 1); err != nil {
			return nil, err
		}
		buffered, _ := in.Peek(in.Buffered())
		if end := bytes.IndexByte(buffered[searchedBytes:], '\n'); end >= 0 {
			return bytes.TrimRight(buffered[:searchedBytes+end], "\r"), nil
		}
		searchedBytes = len(buffered)
		if searchedBytes == in.Size() {
			return buffered, nil
		}
	}
}

// SkipLine discards the next line, of any length, and returns its size in bytes.
func SkipLine(in *bufio.Reader) (size int, err error) {
	for {
		part, err := in.ReadSlice('\n')
		size += len(part)
		if err == nil || !errors.Is(err, bufio.ErrBufferFull) {
			return size, err
		}
	}
}
