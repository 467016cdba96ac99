package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sort"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// FlushInterval is the interval between writes, and therefore the maximum duration that a recording loses if the process
// is killed.
const FlushInterval = time.Second

// These limits keep a recording under 200 MB per hour.
const (
	maxStatsBytesPerSecond = 3000 // limits how often a line includes statistics
	targetLineBytes        = 5000 // items are appended until the line reaches this size
)

// A TraceSource is a run that can be recorded.
type TraceSource interface {
	// Trace returns the run's latest trace.
	Trace() *trace.Trace
	// Done returns a channel that is closed when the run has finished.
	Done() <-chan struct{}
}

// A Writer writes a run to a recording. It polls the run for traces, so a slow disk never blocks the run.
type Writer struct {
	out                io.WriteCloser
	buffer, itemBuffer []byte
	writtenUntil       time.Duration // frames that end by this time have been written
	marksWrittenUntil  time.Duration // marks before this time have been written
	nextStatsTime      time.Duration // statistics are omitted from frames before this time
	frameBytes         int           // encoded size of a recent frame, without items, marks or statistics
	err                atomic.Pointer[error]
	consumedUntil      atomic.Int64 // a copy of writtenUntil for other goroutines
}

// CreateFile creates an empty file for a recording. It returns an error if path already exists.
func CreateFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s already exists; a recording never overwrites a file, so choose another path", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", format.MaskURL(path), errors.Unwrap(err))
	}
	return file, nil
}

// Create creates a file at path as [CreateFile] does, writes header to it, and returns its Writer.
func Create(path string, header Header) (*Writer, error) {
	file, err := CreateFile(path)
	if err != nil {
		return nil, err
	}
	w, err := NewWriter(file, header)
	if err != nil {
		_, _ = file.Close(), os.Remove(path) // the empty file would make a retry fail
	}
	return w, err
}

// NewWriter writes header to out, and returns a Writer for the frames.
func NewWriter(out io.WriteCloser, header Header) (*Writer, error) {
	text, err := json.Marshal(encodeHeader(header))
	if err == nil {
		_, err = out.Write(append(text, '\n'))
	}
	if err != nil {
		return nil, err
	}
	return &Writer{out: out}, nil
}

// Close closes the output. Call it only if [Writer.Record] will not be called.
func (w *Writer) Close() error { return w.out.Close() }

// Record records run until it is done or a write fails, and closes the output.
func (w *Writer) Record(run TraceSource) error {
	ticker := time.NewTicker(FlushInterval)
	defer ticker.Stop()
	var err error
	for done := false; !done && err == nil; {
		select {
		case <-ticker.C:
		case <-run.Done():
		}
		t := run.Trace()
		done = t.Done
		err = w.writeNewFrames(t)
		w.consumedUntil.Store(int64(w.writtenUntil))
	}
	w.consumedUntil.Store(int64(rule.Never))
	closeErr := w.out.Close()
	if err == nil {
		err = closeErr
	}
	if err != nil {
		err = fmt.Errorf("the recording is incomplete: %w", err)
		w.err.Store(&err)
	}
	return err
}

// Err returns the error that [Writer.Record] returned, or nil. It is safe for concurrent use.
func (w *Writer) Err() error {
	if err := w.err.Load(); err != nil {
		return *err
	}
	return nil
}

// ConsumedUntil returns the time up to which the run's frames have been written, so that the run may discard them. It is safe for
// concurrent use.
func (w *Writer) ConsumedUntil() time.Duration { return time.Duration(w.consumedUntil.Load()) }

// writeNewFrames writes the frames of t that have not been written yet, and the final entry if t is done.
func (w *Writer) writeNewFrames(t *trace.Trace) error {
	w.buffer = w.buffer[:0]
	lane := &t.Lanes[0]
	for _, frame := range lane.FramesIn(w.writtenUntil, rule.Never) {
		e := frameEntry{frame: frame}
		if !t.Done && frame.At >= w.nextStatsTime && frame.At == lane.Accounts[0].At {
			e.stats = lane.Accounts
		}
		if err := w.appendLine(t, &e); err != nil {
			return err
		}
	}
	if t.Done {
		last := frameEntry{frame: lane.Head, stats: lane.Accounts, result: &runResult{t.Interrupted, t.Verdicts, t.Traffic, t.Warmup, lane.Stages}}
		if err := w.appendLine(t, &last); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.buffer)
	return err
}

// appendLine copies the marks and items of e's frame from the trace t into e, and appends e's line to w.buffer.
func (w *Writer) appendLine(t *trace.Trace, e *frameEntry) error {
	lane := &t.Lanes[0]
	findFirstEndingAt := func(at time.Duration) int {
		return sort.Search(len(lane.Items), func(i int) bool { return lane.Items[i].End >= at })
	}
	at := e.frame.At
	e.items = lane.Items[findFirstEndingAt(w.writtenUntil):findFirstEndingAt(at)]
	e.frame.IsSampled = e.frame.IsSampled || w.writtenUntil < lane.RetainedFrom
	for item := range lane.ItemsIn(at, at) {
		e.maxInFlightAge = max(e.maxInFlightAge, at-item.Start)
	}
	for _, mark := range t.Marks[1:] {
		if w.marksWrittenUntil <= mark.At && mark.At < at {
			e.marks = append(e.marks, mark)
		}
	}
	if n := len(e.marks); n > 0 {
		w.marksWrittenUntil = e.marks[n-1].At + 1
	}
	return w.appendEntry(e)
}

// appendEntry appends e's line to w.buffer, with as many items as fit in targetLineBytes.
func (w *Writer) appendEntry(e *frameEntry) error {
	at := e.frame.At
	var isComplete bool
	w.itemBuffer, isComplete = appendItems(w.itemBuffer[:0], e.items, targetLineBytes-w.frameBytes)
	e.frame.IsSampled = e.frame.IsSampled || !isComplete
	text, err := json.Marshal(encodeEntry(e))
	if err != nil {
		return err
	}
	if e.stats != nil {
		w.nextStatsTime = at + time.Duration(len(text))*time.Second/maxStatsBytesPerSecond
	} else if e.marks == nil {
		w.frameBytes = len(text)
	}
	startIndex := len(w.buffer)
	w.buffer = append(append(w.buffer, text...), '\t')
	w.buffer = append(w.buffer, w.itemBuffer...)
	w.buffer = fmt.Appendf(w.buffer, "\t%s\n", computeChecksum(w.buffer[startIndex:]))
	w.writtenUntil = at
	return nil
}
