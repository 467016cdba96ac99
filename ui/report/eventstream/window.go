// Package eventstream formats the monitor's output: each window of an event stream as it closes, and the stream's summary.
package eventstream

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
)

// AppendMillis appends ns nanoseconds to b as exact decimal milliseconds. ns must be >= 0.
// A float64 would lose the fractional part of a Unix timestamp.
func AppendMillis(b []byte, ns int64) []byte {
	b = strconv.AppendInt(b, ns/1e6, 10)
	if fraction := ns % 1e6; fraction != 0 {
		point := len(b)
		b = bytes.TrimRight(strconv.AppendInt(b, 1e6+fraction, 10), "0")
		b[point] = '.'
	}
	return b
}

// appendWindowJSON appends w to b as one line of JSON.
func appendWindowJSON(b []byte, w engine.Window) []byte {
	start, end := w.Start.UnixNano(), w.End.UnixNano()
	b = append(b, `{"timestamp":`...)
	offset := len(b)
	b = AppendMillis(b, end)
	endText := b[offset:]
	b = AppendMillis(append(b, `,"starttime":`...), start)
	b = append(append(b, `,"endtime":`...), endText...)
	b = AppendMillis(append(b, `,"duration":`...), end-start)
	b = append(strconv.AppendInt(append(b, `,"eventcount":`...), w.Count, 10), `,"throughput":`...)
	if throughput, isDefined := w.Throughput(); isDefined {
		return append(strconv.AppendFloat(b, throughput, 'f', -1, 64), "}\n"...)
	}
	return append(b, "null}\n"...)
}

const windowRowFormat = "%23s  %23s %8s %10s %11s\n"

// appendWindowHeader appends the header line of the window table to b.
func appendWindowHeader(b []byte) []byte {
	return fmt.Appendf(b, windowRowFormat, "starttime", "endtime", "duration", "eventcount", "throughput")
}

// appendWindowRow appends w to b as one table row. Columns have fixed widths, because rows are streamed.
func appendWindowRow(b []byte, w engine.Window) []byte {
	rate := format.UndefinedText
	if throughput, isDefined := w.Throughput(); isDefined {
		rate = strconv.FormatFloat(throughput, 'f', 3, 64)
	}
	duration := format.ASCII(format.Duration(w.End.Sub(w.Start)))
	return fmt.Appendf(b, windowRowFormat, formatWindowTime(w.Start), formatWindowTime(w.End), duration, strconv.FormatInt(w.Count, 10), rate)
}

// formatWindowTime formats t as a UTC date, or as elapsed seconds if t is in 1970, which indicates a clock that starts at 0.
func formatWindowTime(t time.Time) string {
	t = t.UTC()
	if t.Year() == 1970 {
		return strconv.FormatFloat(float64(t.UnixNano())/1e9, 'f', 3, 64) + "s"
	}
	return t.Format("2006-01-02 15:04:05.000")
}

// A WindowWriter writes windows as they close, as JSON lines or as a table.
type WindowWriter struct {
	out       *bufio.Writer
	isJSON    bool
	hasHeader bool
}

// NewWindowWriter returns a writer that buffers until Flush.
func NewWindowWriter(out io.Writer, isJSON bool) *WindowWriter {
	return &WindowWriter{out: bufio.NewWriterSize(out, 64<<10), isJSON: isJSON}
}

// Add buffers one window. [WindowWriter.Flush] returns any write error.
func (w *WindowWriter) Add(window engine.Window) {
	b := w.out.AvailableBuffer()
	switch {
	case w.isJSON:
		b = appendWindowJSON(b, window)
	case w.hasHeader:
		b = appendWindowRow(b, window)
	default:
		b = appendWindowRow(appendWindowHeader(b), window)
		w.hasHeader = true
	}
	_, _ = w.out.Write(b)
}

// Flush writes the buffered windows, and returns the first write error.
func (w *WindowWriter) Flush() error { return w.out.Flush() }
