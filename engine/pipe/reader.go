package pipe

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/takt/takt/engine/internal/suspend"
)

const (
	readChunkBytes = 64 << 10
	// maxReadAheadBytes limits the read-ahead buffer. At millions of lines per second,
	// it covers the periods in which the producer is not scheduled.
	maxReadAheadBytes = 2 << 20
	// maxBufferedLineBytes is the length above which an incomplete line is written in parts.
	maxBufferedLineBytes = 1 << 20
)

// A lineReader reads ahead on a separate goroutine, so that it records when
// bytes arrive even while the Pipe is sleeping or blocked on its output.
type lineReader struct {
	source    io.Reader
	stopwatch *suspend.Stopwatch

	// Only the goroutine that calls fillBuffer accesses these fields.
	buffer        []byte
	writableBytes []byte // complete lines, or part of an oversized line; at EOF, all remaining bytes
	partialLine   []byte // the remaining bytes, which have no newline yet
	atEOF         bool   // the source has no more bytes

	mu             sync.Mutex // guards the fields below
	stateChanged   sync.Cond
	readAheadBytes []byte
	arrivalTime    time.Duration // when the first read-ahead byte arrived, or when err occurred if there is none
	err            error         // the error that ended reading, including io.EOF
	isClosed       bool
}

func newLineReader(source io.Reader, stopwatch *suspend.Stopwatch) *lineReader {
	r := &lineReader{
		source: source, stopwatch: stopwatch,
		buffer:         make([]byte, 0, 2*(maxReadAheadBytes+readChunkBytes)),
		readAheadBytes: make([]byte, 0, maxReadAheadBytes+readChunkBytes),
	}
	r.stateChanged.L = &r.mu
	return r
}

// readAhead reads until the source returns an error or r is closed.
func (r *lineReader) readAhead() {
	chunk := make([]byte, readChunkBytes)
	for {
		n, err := r.source.Read(chunk)
		if !r.appendChunk(chunk[:n], err) {
			return
		}
	}
}

// appendChunk stores the result of one read, blocks while the buffer is full, and reports whether to read again.
func (r *lineReader) appendChunk(data []byte, err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.readAheadBytes) == 0 {
		r.arrivalTime = r.stopwatch.Elapsed()
	}
	r.readAheadBytes = append(r.readAheadBytes, data...)
	r.err = err
	r.stateChanged.Broadcast()
	for len(r.readAheadBytes) >= maxReadAheadBytes && !r.isClosed {
		r.stateChanged.Wait()
	}
	return err == nil && !r.isClosed
}

// fillBuffer blocks until more bytes or EOF arrive, moves complete lines to r.writableBytes, and returns the arrival time.
// r.writableBytes must be empty, and remains empty if the new bytes complete no line.
func (r *lineReader) fillBuffer() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.readAheadBytes) == 0 && r.err == nil {
		r.stateChanged.Wait()
	}
	r.buffer = append(r.buffer[:0], r.partialLine...)
	r.buffer = append(r.buffer, r.readAheadBytes...)
	r.atEOF = r.err != nil

	readyLength := 0
	if last := bytes.LastIndexByte(r.readAheadBytes, '\n'); last >= 0 {
		readyLength = len(r.partialLine) + last + 1
	}
	switch {
	case r.atEOF:
		readyLength = len(r.buffer)
	case readyLength == 0 && len(r.buffer) > maxBufferedLineBytes:
		readyLength = len(r.buffer) - 1 // a line is counted when its last part is written, so one byte is retained
	}
	r.writableBytes, r.partialLine = r.buffer[:readyLength], r.buffer[readyLength:]
	r.readAheadBytes = r.readAheadBytes[:0]
	r.stateChanged.Broadcast()
	return r.arrivalTime
}

// readError returns the error that ended reading, or nil if it was io.EOF.
func (r *lineReader) readError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *lineReader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isClosed = true
	r.stateChanged.Broadcast()
}
