package events

import (
	"bytes"
	"encoding/binary"
)

// byteLowBitsMask and byteHighBitsMask have the lowest and highest bit set in each byte of a 64-bit word. Multiplying a byte by
// byteLowBitsMask repeats it in all eight bytes.
const (
	byteLowBitsMask  = 0x0101010101010101
	byteHighBitsMask = 0x80 * byteLowBitsMask
)

var newline = []byte{'\n'}

// countArrivals counts the non-blank lines that each read completes, and delivers them in one call per read.
func countArrivals(src *source, sink Sink) {
	var partial partialLine
	for len(src.window) > 0 || src.fillWindow() {
		head, rest, hasNewline := bytes.Cut(src.window, newline)
		src.consume(len(src.window))
		partial.appendText(head)
		if partial.lengthWithoutCR() > MaxEventBytes {
			src.setError(errEventTooLarge)
			return
		}
		if !hasNewline {
			continue
		}
		completeBytes := bytes.LastIndexByte(rest, '\n') + 1
		lineCount, eventCount := countLines(rest[:completeBytes])
		if partial.hasText {
			eventCount++
		}
		if eventCount > 0 {
			sink.AddArrivals(src.arrivalTime, eventCount)
		}
		src.lineNumber += int64(1 + lineCount)
		partial = partialLine{}
		partial.appendText(rest[completeBytes:])
	}
	if partial.hasText && src.err == nil {
		sink.AddArrivals(src.arrivalTime, 1)
	}
}

// A partialLine summarizes a line whose newline has not been read, so that its text need not be retained.
type partialLine struct {
	length     int
	hasText    bool // the line has a non-space byte
	endsWithCR bool
}

func (l *partialLine) appendText(part []byte) {
	if len(part) > 0 {
		l.length += len(part)
		l.hasText = l.hasText || !isBlank(part)
		l.endsWithCR = part[len(part)-1] == '\r'
	}
}

// lengthWithoutCR returns the line's length in bytes, excluding a trailing CR.
func (l *partialLine) lengthWithoutCR() int {
	if l.endsWithCR {
		return l.length - 1
	}
	return l.length
}

// countLines returns the number of lines in text, which must end with a newline, and the number of non-blank lines.
func countLines(text []byte) (lineCount, nonBlankCount int) {
	lineCount = bytes.Count(text, newline)
	nonBlankCount = lineCount
	for i := 0; i < len(text); i = findIndentedLine(text, i) {
		for text[i] != '\n' && isSpace(text[i]) {
			i++
		}
		if text[i] == '\n' {
			nonBlankCount--
		}
	}
	return lineCount, nonBlankCount
}

// findIndentedLine returns the offset of the first line after offset i that starts with white space, as every blank
// line does. It returns len(text) if there is none.
func findIndentedLine(text []byte, i int) int {
	for {
		for ; i+33 <= len(text); i += 32 {
			b := (*[33]byte)(text[i:])
			if (maskIndentedNewlines(b[0:])|maskIndentedNewlines(b[8:])|maskIndentedNewlines(b[16:])|maskIndentedNewlines(b[24:]))&byteHighBitsMask != 0 {
				break
			}
		}
		i += bytes.IndexByte(text[i:], '\n') + 1
		if i == len(text) || isSpace(text[i]) {
			return i
		}
	}
}

// maskIndentedNewlines tests b[0:8] in parallel. The result has the high bit set in each byte that is a newline
// followed by white space; false positives are possible but rare.
func maskIndentedNewlines(b []byte) uint64 {
	current, next := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[1:])
	return ((current ^ '\n'*byteLowBitsMask) - byteLowBitsMask) & (next - (' '+1)*byteLowBitsMask) &^ current
}

func isBlank(text []byte) bool {
	for _, c := range text {
		if !isSpace(c) {
			return false
		}
	}
	return true
}
