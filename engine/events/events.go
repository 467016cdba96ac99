// Package events parses a log stream and reports the time of each event in it.
//
// A stream is lines of text, JSON objects or a table with a header, and may be gzipped. Its primary format is
// detected from a sample of its start, and secondary formats from the lines in which the primary format finds no
// time. Memory use does not depend on the stream's length. An event in a known format is delivered as soon as its
// last byte has been read.
package events

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/engine/events/internal/timestamp"
	"github.com/takt/takt/engine/events/internal/unzip"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/input"
)

// MaxEventBytes is the maximum size of one event or line, in bytes of UTF-8.
const MaxEventBytes = 16 << 20

// ArrivalClock is the name of the clock that gives each event the time of the read that completed it, instead of a
// timestamp in the event.
const ArrivalClock = "arrival"

// The valid non-empty values of [Options.Format].
const (
	formatJSON  = "json"
	formatLines = "lines"
	formatCSV   = "csv"
)

// Options configure [Read]. The zero value detects the format and the timestamps automatically.
type Options struct {
	// Format is "json", "csv" or "lines". If it is empty, the format is detected from the start of the stream.
	Format string

	// TimeField is [ArrivalClock], or the column name, logfmt key or dotted JSON path that holds the timestamp. If it is empty,
	// timestamps are detected automatically, and arrival times are used if there are none.
	TimeField string

	// Layout is the timestamp layout, in Go or strftime syntax. If it is empty, the known layouts are tried.
	Layout string

	// Unit is the unit of numeric timestamps: "s", "ms", "us" (or "µs") or "ns". If it is empty, a number is accepted
	// only if one of those units makes it a date from 1992 to 2191; at most one unit can.
	Unit string

	// Now returns the current time in epoch nanoseconds, for arrival times. If it is nil, [NewWallClock] is used.
	Now func() int64

	// FormatError formats a warning about a setting, so that the caller can substitute its own name for the setting, such as
	// a flag. If it is nil, the error's own text is used.
	FormatError func(*input.Error) string

	compiledLayout *timestamp.Layout // set by Read from Layout; nil if Layout is empty
}

// A Clock identifies the source of a stream's event times.
type Clock struct {
	Name      string // [ArrivalClock], a field name or a layout; contains no control characters
	Ambiguity string // a one-line warning if another time source was possible; otherwise empty
}

// A Sink receives the events of a stream, in input order, on the goroutine that calls [Read].
type Sink interface {
	// BeginStream is called before the first event. Until the format is final it may be called again with a better clock;
	// the sink must then discard its state, because the stream is replayed from the start.
	BeginStream(Clock)

	// ExtendClock reports that a secondary format was detected, and gives the clock's new name. retimedCount lines
	// that were reported as untimed are events, and are delivered next.
	ExtendClock(name string, retimedCount int)

	// AddEvent receives an event that has a timestamp. timeNs is in epoch nanoseconds; it is never negative, but may be
	// out of order. line is the 1-based line number.
	AddEvent(timeNs, line int64)

	// AddArrivals receives the n events completed by the read at timeNs. It is called only when the clock is [ArrivalClock].
	AddArrivals(timeNs int64, n int)

	// AddUntimed receives a line or object that has no timestamp. It is not called when the clock is [ArrivalClock].
	AddUntimed()

	// AddMalformed receives an event that cannot be parsed or has an invalid timestamp. line is the event's first line, and
	// reason is one short line of printable text.
	AddMalformed(line int64, reason string)

	// BeforeRead is called before each read of the input, which may block. An error stops [Read].
	BeforeRead() error
}

var errEventTooLarge = fmt.Errorf("event or line exceeds the maximum size of %d MiB", MaxEventBytes>>20)

// Validate returns an [*input.Error] if Format, Unit or Layout is invalid, regardless of the stream's content.
func (opts Options) Validate() error {
	if !slices.Contains([]string{"", formatJSON, formatCSV, formatLines}, opts.Format) {
		return input.Errorf(input.Format, "is %q; it must be json, csv or lines", format.MaskURL(opts.Format))
	}
	if _, isKnown := timestamp.UnitsByName[opts.Unit]; !isKnown {
		return input.Errorf(input.TimeUnit, "is %q; it must be s, ms, us or ns", format.MaskURL(opts.Unit))
	}
	if opts.Layout != "" && !timestamp.Compile(opts.Layout).IsValid() {
		return input.Errorf(input.TimeFormat, "is %q; it must be a layout such as '2006-01-02 15:04:05' or '%%Y-%%m-%%d %%H:%%M:%%S'", format.MaskURL(opts.Layout))
	}
	return nil
}

// hasTimeField reports whether [Options.TimeField] names a field, column or key.
func (opts Options) hasTimeField() bool {
	return opts.TimeField != "" && opts.TimeField != ArrivalClock
}

// NewWallClock returns a monotonic clock, in epoch nanoseconds, that starts at the current wall time.
func NewWallClock() func() int64 {
	start := time.Now()
	return func() int64 { return start.UnixNano() + int64(time.Since(start)) }
}

// Read parses r until EOF and delivers its events to sink. An error from [Sink.BeforeRead] is returned unwrapped. An error
// that a different setting would fix is an [*input.Error]; any other error includes the line number.
func Read(r io.Reader, opts Options, sink Sink) error {
	if err := opts.Validate(); err != nil {
		return err
	}
	if opts.Now == nil {
		opts.Now = NewWallClock()
	}
	if opts.FormatError == nil {
		opts.FormatError = (*input.Error).Error
	}
	if opts.Layout != "" {
		opts.compiledLayout = timestamp.Compile(opts.Layout)
	}
	src := newSource(unzip.NewReader(r, maxReadBytes), opts.Now, sink.BeforeRead)
	src.sample = &streamSample{options: opts}
	for current := (streamFormat{}); ; src.rewind() {
		current.readStream(src, opts, sink)
		if !errors.Is(src.err, errFormatChanged) {
			return src.err
		}
		current = src.sample.format
	}
}
