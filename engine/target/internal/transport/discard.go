package transport

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/takt/takt/engine/target/internal/response"
)

type scratchBuffer [32 << 10]byte

// scratchPool holds the buffers for reading large bodies, so that each connection needs only a small buffer.
var scratchPool = sync.Pool{New: func() any { return new(scratchBuffer) }}

// Discard reads exactly size bytes from in and writes them to body, which may be nil.
func Discard(in *bufio.Reader, size int, body *response.BodyScanner) error {
	if size <= in.Size() && body == nil {
		_, err := in.Discard(size)
		return err
	}
	buffer := scratchPool.Get().(*scratchBuffer)
	defer scratchPool.Put(buffer)
	for size > 0 {
		n, err := in.Read(buffer[:min(size, len(buffer))])
		_, _ = body.Write(buffer[:n])
		size -= n
		if err != nil && size > 0 {
			return err
		}
	}
	return nil
}

// DiscardAll reads r until EOF and writes the bytes to body, which may be nil.
func DiscardAll(r io.Reader, body *response.BodyScanner) error {
	buffer := scratchPool.Get().(*scratchBuffer)
	defer scratchPool.Put(buffer)
	for {
		n, err := r.Read(buffer[:])
		_, _ = body.Write(buffer[:n])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
