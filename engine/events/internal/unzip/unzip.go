// Package unzip decompresses a stream that starts with the gzip signature.
package unzip

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// decompressCommands maps the signature of each unsupported compression format to a command that decompresses it.
// Without this check, such data would be counted as lines of text.
var decompressCommands = map[string]string{"\xfd7zXZ": "xzcat", "\x28\xb5\x2f\xfd": "zstdcat", "BZh91AY&SY": "bzcat", "PK\x03\x04": "funzip"}

// A decompressingReader decompresses raw if it starts with the gzip signature, and otherwise passes it through.
type decompressingReader struct {
	rawReader     io.Reader
	decodedReader io.Reader // nil until the first read
	bufferSize    int
}

// NewReader returns a reader of the decompressed bytes of raw, or of raw unchanged if it is not gzip data. It reads
// raw lazily, bufferSize bytes at a time.
func NewReader(raw io.Reader, bufferSize int) io.Reader {
	return &decompressingReader{rawReader: raw, bufferSize: bufferSize}
}

// Read implements [io.Reader].
func (r *decompressingReader) Read(p []byte) (int, error) {
	if r.decodedReader == nil {
		if err := r.detectCompression(); err != nil {
			return 0, err
		}
	}
	n, err := r.decodedReader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("truncated gzip data")
	}
	return n, err
}

// detectCompression inspects the first bytes of raw and sets decoded.
func (r *decompressingReader) detectCompression() error {
	const magic = "\x1f\x8b"
	buffered := bufio.NewReaderSize(r.rawReader, r.bufferSize)
	r.decodedReader = buffered
	if _, err := buffered.Peek(1); err != nil {
		return err
	}
	available, _ := buffered.Peek(buffered.Buffered())
	for signature, command := range decompressCommands {
		if bytes.HasPrefix(available, []byte(signature)) {
			return fmt.Errorf("the input is compressed in a format other than gzip; pipe it through %s", command)
		}
	}
	if available[0] != magic[0] {
		return nil
	}
	if signature, _ := buffered.Peek(len(magic)); string(signature) != magic {
		return nil
	}
	gzipReader, err := gzip.NewReader(buffered)
	if err != nil {
		return fmt.Errorf("invalid gzip header: %w", err)
	}
	r.decodedReader = gzipReader
	return nil
}
