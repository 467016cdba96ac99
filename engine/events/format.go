package events

import (
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt/engine/events/internal/timestamp"
	"github.com/takt/takt/engine/input"
)

// A streamSyntax determines how a stream is split into events and where their timestamps are.
type streamSyntax uint8

const (
	syntaxPlainLines       streamSyntax = iota // lines without timestamps
	syntaxTimestampedLines                     // lines with a timestamp in their text
	syntaxLogfmt                               // lines of key=value pairs
	syntaxPrefixedJSON                         // lines that end with a JSON object
	syntaxJSON                                 // JSON objects, possibly in arrays
	syntaxTable                                // delimited rows below a header
)

// A streamFormat holds the parameters for parsing a stream. The zero value gives each line its arrival time.
type streamFormat struct {
	syntax            streamSyntax
	clockName         string                             // printable name of the clock; "" for arrival times
	timeField         string                             // the field, column or key that holds the timestamp; "" if there is none
	layout            *timestamp.Layout                  // nil if timestamps are numbers
	requiresFirstWord bool                               // a timestamp must start in the first word of its line
	extraLayouts      [maxExtraLayouts]*timestamp.Layout // tried on lines that do not match layout
	recordMarker      string                             // if not empty, only lines with this record marker are events
	skipsLiterals     bool                               // a date in a string literal is not a line's timestamp
	hasLeapDay        bool                               // the sample contains 29 February
	usesCRLineEndings bool                               // lines end with a lone CR
	wrapperPath       string                             // dotted path to the array of events inside a wrapper object, or ""

	// The following fields apply only to syntaxTable.
	delimiter  byte
	timeColumn int   // 0-based
	headerLine int64 // 1-based

	voteCount        int         // number of events in the sample that have this layout or field
	isUnparsable     bool        // no value of timeField is a valid timestamp
	isBracketed      bool        // every timestamp in the sample follows a "["
	ambiguityWarning input.Error // a warning that another choice was possible; unset if Reason is nil
	settingError     input.Error // an error that the user must resolve with a setting; unset if Reason is nil
}

// newRejectedFormat returns a format that holds only an error about setting. reason is a format string for args.
func newRejectedFormat(setting input.Setting, reason string, args ...any) streamFormat {
	return streamFormat{settingError: input.Error{Setting: setting, Reason: fmt.Errorf(reason, args...)}}
}

// computeScore returns a score for comparing formats; higher is better. A field that never parses has half the weight
// of a layout or field that does. A record marker outranks a key in the same records, even if the first record's
// marker is missing.
func (f streamFormat) computeScore() int {
	switch {
	case f.isUnparsable:
		return f.voteCount
	case f.recordMarker != "":
		return 2*(f.voteCount+1) + 1
	}
	return 2 * f.voteCount
}

// newParser returns a parser for the format's timestamps.
func (f streamFormat) newParser(opts Options) timestamp.Parser {
	parser := timestamp.NewParser(f.layout, timestamp.UnitsByName[opts.Unit], time.Unix(0, opts.Now()), f.hasLeapDay)
	if parser.Matcher != nil {
		parser.Matcher.SkipsLiterals = f.skipsLiterals
	}
	return parser
}

// isEquivalent reports whether f and other parse a stream identically and give the same warning and error.
func (f streamFormat) isEquivalent(other streamFormat) bool {
	formatReasons := func(f streamFormat) string { return fmt.Sprint(f.ambiguityWarning.Reason, f.settingError.Reason) }
	if formatReasons(f) != formatReasons(other) {
		return false
	}
	f.voteCount, f.isUnparsable, f.isBracketed = other.voteCount, other.isUnparsable, other.isBracketed
	f.ambiguityWarning = other.ambiguityWarning
	f.settingError = other.settingError
	return f == other
}

// withClock returns f with the arrival clock if opts.TimeField is ArrivalClock. Otherwise clockName defaults to
// timeField.
func (f streamFormat) withClock(opts Options) streamFormat {
	switch {
	case opts.TimeField == ArrivalClock:
		return f.withArrivalClock()
	case f.clockName == "":
		f.clockName = escapeUnprintable(f.timeField)
	}
	return f
}

// withArrivalClock returns a format that splits events as f does but gives them their arrival times.
func (f streamFormat) withArrivalClock() streamFormat {
	if f.syntax != syntaxJSON && f.syntax != syntaxTable {
		return streamFormat{}
	}
	return streamFormat{syntax: f.syntax, wrapperPath: f.wrapperPath, delimiter: f.delimiter, headerLine: f.headerLine}
}

// An eventReader parses a stream in one primary format and delivers its events to a sink.
type eventReader struct {
	src                *source
	format             streamFormat
	options            Options
	parser             timestamp.Parser
	sink               Sink
	hasParsedTimestamp bool  // a timestamp has been parsed
	lastEventTime      int64 // time of the last event delivered, in epoch ns

	secondaryFormats []*secondaryFormat
	unmatchedRun     unmatchedRun
}

// readStream parses src until it ends or its detected format changes. A rejected format is read with the arrival
// clock until the sample is final, because more input may resolve the rejection.
func (f streamFormat) readStream(src *source, opts Options, sink Sink) {
	if rejection := f.settingError; rejection.Reason != nil {
		if src.sample == nil {
			src.err = &rejection
			return
		}
		f = f.withArrivalClock()
		f.ambiguityWarning = rejection
	}
	clock := Clock{Name: f.clockName}
	if f.clockName == "" {
		clock.Name = ArrivalClock
	}
	if f.ambiguityWarning.Reason != nil {
		clock.Ambiguity = opts.FormatError(&f.ambiguityWarning)
	}
	sink.BeginStream(clock)
	src.usesCRLineEndings = f.usesCRLineEndings
	r := eventReader{src: src, format: f, options: opts, sink: sink}
	r.parser = f.newParser(opts)
	for _, layout := range f.extraLayouts {
		if layout != nil {
			r.secondaryFormats = append(r.secondaryFormats, newSecondaryFormat(streamFormat{syntax: syntaxTimestampedLines, layout: layout, skipsLiterals: f.skipsLiterals}, opts))
		}
	}
	switch f.syntax {
	case syntaxPlainLines:
		countArrivals(src, sink)
	case syntaxTimestampedLines:
		r.readTimestampedLines()
	case syntaxLogfmt:
		r.readLogfmt()
	case syntaxPrefixedJSON:
		r.readPrefixedObjects()
	case syntaxJSON:
		r.readObjects()
	case syntaxTable:
		r.readTable()
	}
	if src.err == nil {
		r.detectSecondaryFormat(true)
	}
}

// newFieldMatcher returns a matcher for the format's time field. It ignores case unless the user named the field.
func (r *eventReader) newFieldMatcher() fieldMatcher {
	return fieldMatcher{path: r.format.timeField, ignoreCase: !r.options.hasTimeField()}
}

// deliverScannedObject delivers the object that scan has just scanned, using its time field. text is the object's source
// text.
func (r *eventReader) deliverScannedObject(scan *jsonScanner, text []byte) {
	switch matcher := &scan.matcher; {
	case matcher.path == "":
		r.sink.AddArrivals(r.src.arrivalTime, 1)
	case matcher.bestMatch == noMatch:
		r.deliverUnmatchedLine(text, false)
	default:
		r.deliverTimestampValue(matcher.valueRange.sliceOf(scan.src.window))
	}
}

// deliverTimestampValue parses the timestamp in value and delivers the event. An empty or null value is reported as untimed,
// and an invalid one as malformed.
func (r *eventReader) deliverTimestampValue(value []byte) {
	timeNs, err := r.parser.Parse(value)
	if err == nil {
		r.endUnmatchedRun(timeNs)
		r.sink.AddEvent(timeNs, r.src.lineNumber)
		return
	}
	switch string(value) {
	case "", `""`, "null", "NULL":
		r.sink.AddUntimed()
		return
	}
	reason := fmt.Errorf("timestamp %s %w", quoteFirstLinePrefix(value), err)
	switch {
	case errors.Is(err, timestamp.ErrUnknownUnit):
		r.sink.AddMalformed(r.src.lineNumber, r.options.FormatError(&input.Error{Setting: input.TimeUnit, Reason: fmt.Errorf("is required: %w", reason)}))
	case errors.Is(err, timestamp.ErrNotTime) && !r.hasParsedTimestamp:
		r.sink.AddMalformed(r.src.lineNumber, r.options.FormatError(&input.Error{Setting: input.TimeFormat, Reason: fmt.Errorf("is required: %w", reason)}))
	default:
		r.sink.AddMalformed(r.src.lineNumber, reason.Error())
	}
}
