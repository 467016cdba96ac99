package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxReadBytes is the maximum number of bytes in one read of the input.
	maxReadBytes = 64 << 10

	// maxDecodedBytes is the maximum size of one read after conversion from UTF-16 to UTF-8.
	maxDecodedBytes = 2 * maxReadBytes

	// maxWindowBytes is the maximum size of the window: the largest event plus its surrounding delimiters.
	maxWindowBytes = MaxEventBytes + 1<<10
)

// A source is a sliding window over the input, decoded to UTF-8. A call to fill keeps offsets into the window valid,
// but invalidates slices of it.
type source struct {
	window      []byte // bytes that have been read but not consumed
	lineNumber  int64  // 1-based line number of window[0]
	indent      int    // indentation of the current line, in bytes
	isMidLine   bool   // a non-space byte of the current line has been consumed
	arrivalTime int64  // time of the last non-empty read, in epoch ns

	usesCRLineEndings bool          // CR is treated as a line terminator
	sample            *streamSample // nil once the format is final
	chunksToReplay    []inputChunk  // chunks to append to the window before the next read
	reader            io.Reader
	decoder           transform.Transformer
	hasCheckedBOM     bool   // the decoder has checked for a byte order mark
	undecodedBytes    []byte // an incomplete character, at the start of the read buffer
	buffer            []byte // backing array of window
	now               func() int64
	beforeRead        func() error
	atEOF             bool  // reader has returned EOF or an error
	readErr           error // the error from reader, unless it was EOF
	err               error // the error that stopped parsing, or nil
}

func newSource(reader io.Reader, now func() int64, beforeRead func() error) *source {
	buffer := make([]byte, 2*maxDecodedBytes)
	return &source{
		window:         buffer[:0],
		lineNumber:     1,
		reader:         reader,
		decoder:        unicode.BOMOverride(transform.Nop),
		undecodedBytes: make([]byte, 0, maxReadBytes),
		buffer:         buffer,
		now:            now,
		beforeRead:     beforeRead,
	}
}

// setError stops parsing with cause, prefixed by the current line number. An earlier error takes precedence.
func (src *source) setError(cause error) {
	if src.err == nil {
		src.err = fmt.Errorf("line %d: %w", src.lineNumber, cause)
	}
}

// consume removes the first n bytes of the window. The caller must update lineNumber for any newlines in them.
func (src *source) consume(n int) { src.window = src.window[n:] }

// byteAt returns window[i], blocking until that byte has been read. It returns 0 if the stream ends first.
func (src *source) byteAt(i int) byte {
	for i >= len(src.window) {
		if !src.fillWindow() {
			return 0
		}
	}
	return src.window[i]
}

// peek returns window[i], or 0 if that byte has not been read. Unlike byteAt it is inlined, so the scanner calls it
// first.
func (src *source) peek(i int) byte {
	if uint(i) < uint(len(src.window)) {
		return src.window[i]
	}
	return 0
}

// skipSpace consumes white space and reports whether anything follows it.
func (src *source) skipSpace() bool {
	for len(src.window) > 0 || src.fillWindow() {
		for i, c := range src.window {
			switch {
			case !isSpace(c):
				src.consume(i)
				return true
			case c == '\n':
				src.lineNumber++
				src.indent = 0
				src.isMidLine = false
			case !src.isMidLine && c != recordSeparator:
				src.indent++
			}
		}
		src.consume(len(src.window))
	}
	return false
}

// recordSeparator precedes each value in a JSON text sequence (RFC 7464).
const recordSeparator = 0x1e

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' || c == recordSeparator }

// fillWindow blocks until the window has grown. It returns false at the end of the stream or after an error.
func (src *source) fillWindow() bool {
	oldLength := len(src.window)
	for len(src.window) == oldLength {
		switch {
		case src.err != nil:
			return false
		case len(src.chunksToReplay) > 0:
			src.replayChunk()
		case src.readErr != nil:
			src.setError(src.readErr)
		case src.atEOF:
			return false
		case oldLength > maxWindowBytes:
			src.setError(errEventTooLarge)
		default:
			src.err = src.beforeRead()
			if src.err == nil {
				src.readChunk()
			}
		}
	}
	if src.usesCRLineEndings {
		replaceCRWithLF(src.window[oldLength:])
	}
	return true
}

func replaceCRWithLF(text []byte) {
	for i, c := range text {
		if c == '\r' {
			text[i] = '\n'
		}
	}
}

// readChunk reads once from reader and appends the decoded bytes to the window. It does not use transform.Reader,
// which limits reads to 4 KiB and delays a two-byte line.
func (src *source) readChunk() {
	raw := src.undecodedBytes
	n, err := src.reader.Read(raw[len(raw):cap(raw)])
	raw = raw[:len(raw)+n]
	if n > 0 {
		src.arrivalTime = src.now()
	}
	src.atEOF = err != nil
	if src.atEOF && !errors.Is(err, io.EOF) {
		src.readErr = err
	}

	// The decoder buffers three bytes to check for a byte order mark, unless its atEOF argument is true.
	isTwoByteLine := !src.hasCheckedBOM && len(raw) == 2 && raw[1] == '\n'
	src.ensureCapacity()
	// The destination is large enough, so the only possible error is an incomplete character, which stays in
	// undecoded.
	written, consumed, _ := src.decoder.Transform(src.buffer[len(src.window):], raw, src.atEOF || isTwoByteLine)
	src.hasCheckedBOM = src.hasCheckedBOM || consumed > 0
	decoded := src.buffer[len(src.window):][:written]
	src.undecodedBytes = raw[:copy(raw, raw[consumed:])]
	if src.sample != nil && src.sample.addChunk(decoded, src.arrivalTime, src.atEOF) {
		src.err = errFormatChanged
		return
	}
	src.window = src.buffer[:len(src.window)+written]
	if src.sample != nil && src.sample.isFinal {
		src.sample = nil
	}
}

// rewind restarts the stream from its first byte, by replaying the chunks that the sample has retained.
func (src *source) rewind() {
	src.chunksToReplay = src.sample.splitChunks()
	if src.sample.isFinal {
		src.sample = nil
	}
	src.window = src.buffer[:0]
	src.lineNumber = 1
	src.indent = 0
	src.isMidLine = false
	src.err = nil
}

// replayChunk moves the first of chunksToReplay to the window, and restores its arrival time.
func (src *source) replayChunk() {
	next := src.chunksToReplay[0]
	src.chunksToReplay = src.chunksToReplay[1:]
	src.ensureCapacity()
	src.window = append(src.window, next.text...)
	src.arrivalTime = next.arrivalTime
}

// findLineEnd returns the offset of the first newline at or after offset i, or of the end of the stream. It returns
// false if an error stops the stream.
func (src *source) findLineEnd(i int) (int, bool) {
	for {
		if n := bytes.IndexByte(src.window[i:], '\n'); n >= 0 {
			i += n
			break
		}
		i = len(src.window)
		if !src.fillWindow() {
			break
		}
	}
	if i > MaxEventBytes && len(bytes.TrimSuffix(src.window[:i], []byte{'\r'})) > MaxEventBytes {
		src.setError(errEventTooLarge)
	}
	return i, src.err == nil
}

// consumeLine consumes the line that ends at offset end, including its newline.
func (src *source) consumeLine(end int) {
	src.consume(min(end+1, len(src.window)))
	src.lineNumber++
	src.indent = 0
	src.isMidLine = false
}

// ensureCapacity moves the window to the start of a buffer that has capacity for one more read.
func (src *source) ensureCapacity() {
	if len(src.window)+maxDecodedBytes > len(src.buffer) {
		// A growth factor of 9 reaches the maximum size in two allocations. Unwritten pages use no memory, whereas
		// doubling would produce garbage equal to the final size.
		src.buffer = make([]byte, min(9*len(src.buffer), maxWindowBytes+maxDecodedBytes))
	}
	if cap(src.window) != cap(src.buffer) {
		src.window = src.buffer[:copy(src.buffer, src.window)]
	}
}
