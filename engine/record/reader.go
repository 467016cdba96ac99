package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// A Reader reads a recording sequentially, once. Its error messages are meant to be prefixed with the file's name.
type Reader struct {
	Header Header
	// IsTruncated is set when reading reaches the end of a recording that lacks the run's final entry.
	IsTruncated bool

	scanner        *bufio.Scanner
	lineNumber     int  // 1-based number of the last line read
	isUnterminated bool // the last line read ends the file without a newline
	validator      sequenceValidator
	migration      rateMigration

	missingFrameCount int64
	firstGapLine      int // the line after the first missing frame

	lineBatch    [maxBatchLines]recordingLine
	batchText    []byte          // backing buffer for the text of the lines in batch
	pendingLines []recordingLine // the lines in batch that have not been returned yet
}

var (
	// ErrNotRecording is returned by [NewReader] if its input is not a recording.
	ErrNotRecording  = errors.New("is not a takt recording; create one with takt run --record")
	errInvalidHeader = errors.New("has a truncated or corrupt header at line 1, so no frames can be read")
)

// NewReader reads the header of the recording in input, and returns a Reader for its frames.
func NewReader(input io.Reader) (*Reader, error) {
	r := &Reader{scanner: bufio.NewScanner(input), lineNumber: 1}
	r.scanner.Buffer(nil, maxLineBytes)
	r.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		r.isUnterminated = atEOF && bytes.IndexByte(data, '\n') < 0
		return bufio.ScanLines(data, atEOF)
	})
	r.scanner.Scan()
	if err := r.scanner.Err(); err != nil && !errors.Is(err, bufio.ErrTooLong) {
		return nil, wrapReadError(err)
	}
	var err error
	r.Header, err = parseHeader(r.scanner.Bytes())
	if err != nil {
		return nil, err
	}
	return r, nil
}

func parseHeader(text []byte) (h Header, err error) {
	// The header of a newer version may not decode into headerJSON, so the version is decoded first.
	var versionFields struct {
		Format  string
		Version int
	}
	_ = json.Unmarshal(text, &versionFields) // invalid JSON leaves both fields zero
	switch {
	case versionFields.Format != formatName && !bytes.HasPrefix(text, []byte(`{"format":"`+formatName)):
		return h, ErrNotRecording
	case versionFields.Version > formatVersion:
		return h, fmt.Errorf("is a version %d recording, and this takt reads up to version %d: upgrade takt", versionFields.Version, formatVersion)
	}
	var header headerJSON
	err = json.Unmarshal(text, &header)
	h = header.decode()
	if err != nil || header.Format != formatName || !h.isValid() {
		return Header{}, errInvalidHeader
	}
	return h, nil
}

// CheckMissingFrames returns an error if frames are missing between those read so far. The totals in later frames still include the
// missing frames' items.
func (r *Reader) CheckMissingFrames() error {
	if r.missingFrameCount == 0 {
		return nil
	}
	return fmt.Errorf("is missing %s, the first before line %d; its totals are complete, but its timeline is not", format.Plural(r.missingFrameCount, "frame"), r.firstGapLine)
}

// NewReplayModel returns a model that replays the recording.
func (r *Reader) NewReplayModel() *sim.Model { return r.newModel(true, nil) }

// ReadFinalTrace reads the whole recording and returns the trace at its last complete frame, without items. The trace's Err is set if
// corruption or a read error stopped the reading before the end of the file.
func (r *Reader) ReadFinalTrace() *trace.Trace {
	return sim.Simulate(r.newModel(false, nil), rule.Never, 0)
}

func (r *Reader) newModel(withItems bool, visit FrameVisitor) *sim.Model {
	plan := engine.Plan{Knobs: r.Header.Knobs, Duration: r.Header.Duration, Count: r.Header.Count}
	return newReplayModel(plan, func() (frameEntry, error) {
		e, err := r.readEntry(withItems)
		r.IsTruncated = err != nil && !r.validator.hasEnded
		if err == nil && visit != nil {
			visit(e.frame, e.items)
		}
		return e, err
	})
}

// wrapReadError wraps an I/O error. It omits the path, because callers prefix the file's name.
func wrapReadError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
