package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/takt/takt/engine/trace"
)

// Lines are decoded in parallel, in batches. A batch ends when it reaches either limit.
const (
	maxBatchLines = 64
	maxBatchBytes = 256 << 10
)

// A recordingLine is a non-blank line of a recording, with the entry or the error that decoding it produced.
type recordingLine struct {
	number int
	text   []byte // the line's text, without the checksum
	entry  frameEntry
	err    error // io.EOF after the last line
}

// readEntry returns the next entry after validating it against the previous entries. It parses the entry's items only if
// withItems is true.
func (r *Reader) readEntry(withItems bool) (frameEntry, error) {
	if len(r.pendingLines) == 0 {
		r.readBatch()
		decodeLines(r.pendingLines, r.Header.Version, withItems)
	}
	l := &r.pendingLines[0]
	previous := r.validator.previousFrame
	if l.err == nil && !r.validator.acceptEntry(l.entry) {
		l.err = newCorruptionError(l.number)
	}
	if l.err != nil {
		return frameEntry{}, l.err
	}
	if gap := l.entry.frame.At - previous.At; gap > trace.FrameDuration {
		r.missingFrameCount += int64((gap - 1) / trace.FrameDuration)
		r.firstGapLine = cmp.Or(r.firstGapLine, l.number)
	}
	if r.Header.Revision == 0 {
		r.migration.apply(&l.entry, previous)
	}
	r.pendingLines = r.pendingLines[1:]
	return l.entry, nil
}

// readBatch reads at least one line into r.pending, reusing the previous batch's buffers.
func (r *Reader) readBatch() {
	r.pendingLines = r.lineBatch[:0]
	r.batchText = r.batchText[:0]
	for len(r.pendingLines) < maxBatchLines && len(r.batchText) < maxBatchBytes {
		text, err := r.readLine()
		startIndex := len(r.batchText)
		r.batchText = append(r.batchText, text...)
		r.pendingLines = append(r.pendingLines, recordingLine{number: r.lineNumber, text: r.batchText[startIndex:], err: err})
		if err != nil {
			return
		}
	}
}

// readLine verifies the next line's checksum and returns the line without the checksum. An invalid last line with no
// newline is a truncated write, for which readLine returns io.EOF.
func (r *Reader) readLine() ([]byte, error) {
	for r.lineNumber++; r.scanner.Scan(); r.lineNumber++ {
		text := r.scanner.Bytes()
		if tabIndex := bytes.LastIndexByte(text, '\t'); tabIndex >= 0 && string(text[tabIndex+1:]) == computeChecksum(text[:tabIndex]) {
			return text[:tabIndex], nil
		}
		if len(text) > 0 && !r.isUnterminated {
			return nil, newCorruptionError(r.lineNumber)
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, newCorruptionError(r.lineNumber)
	case err != nil:
		return nil, wrapReadError(err)
	}
	return nil, io.EOF
}

// decodeLines decodes lines in parallel, and sets the entry or the error of each.
func decodeLines(lines []recordingLine, version int, withItems bool) {
	const minLinesPerWorker = 8
	workerCount := min(runtime.GOMAXPROCS(0), 1+len(lines)/minLinesPerWorker)
	var group sync.WaitGroup
	for worker := range workerCount {
		group.Go(func() {
			for i := worker; i < len(lines); i += workerCount {
				if l := &lines[i]; l.err == nil && !l.decode(version, withItems) {
					l.err = newCorruptionError(l.number)
				}
			}
		})
	}
	group.Wait()
}

// decode parses l.text into l.entry, and reports whether it succeeded.
func (l *recordingLine) decode(version int, withItems bool) (ok bool) {
	frame, items, _ := bytes.Cut(l.text, []byte{'\t'})
	var wire lineJSON
	if json.Unmarshal(frame, &wire) != nil || wire.Summary == nil {
		return false
	}
	l.entry = wire.decode(version)
	if !withItems {
		return true
	}
	l.entry.items, ok = parseItems(items, version)
	return ok
}

func newCorruptionError(lineNumber int) error {
	return fmt.Errorf("is corrupt at line %d; a replay shows the frames before that line", lineNumber)
}
