package events

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/events/internal/timestamp"
)

const (
	// maxSecondaryFormats is the maximum number of formats that are tried on each unmatched line.
	maxSecondaryFormats = 8

	// shortUnmatchedRunLines and longUnmatchedRunLines are thresholds, in consecutive unmatched lines, for accepting a secondary
	// format.
	shortUnmatchedRunLines = 8
	longUnmatchedRunLines  = 100

	// To limit its cost, detection on short runs is allowed initialDetectionCount times, plus once per
	// detectionIntervalLines lines.
	initialDetectionCount  = 64
	detectionIntervalLines = 1 << 14
)

// A secondaryFormat parses the timestamps of lines that the primary format does not match, such as lines from a
// second logger or from after a reconfiguration.
type secondaryFormat struct {
	format     streamFormat
	parser     timestamp.Parser
	scanner    jsonScanner
	timeOffset int64 // added to each timestamp, in ns, to match a year or date that the primary format inferred
}

func newSecondaryFormat(f streamFormat, opts Options) *secondaryFormat {
	return &secondaryFormat{format: f, parser: f.newParser(opts), scanner: newJSONScanner(&source{atEOF: true}, fieldMatcher{path: f.timeField})}
}

// parseTime returns the timestamp of a line or object in epoch nanoseconds, and whether it has one.
func (s *secondaryFormat) parseTime(text []byte) (int64, bool) {
	var value []byte
	switch {
	case s.format.recordMarker != "" && !hasRecordMarker(text, s.format.recordMarker):
	case s.format.syntax == syntaxTimestampedLines:
		timeNs, found := s.parser.ParseFirstTimestamp(s.parser.Matcher, text, s.format.requiresFirstWord)
		return timeNs + s.timeOffset, found
	case s.format.syntax == syntaxLogfmt:
		value = findLogfmtValue(text, s.format.timeField)
	case s.scanner.scanLineObject(text) && s.scanner.matcher.bestMatch != noMatch:
		value = s.scanner.matcher.valueRange.sliceOf(s.scanner.src.window)
	}
	if value == nil {
		return 0, false
	}
	timeNs, err := s.parser.Parse(value)
	return timeNs + s.timeOffset, err == nil
}

// An unmatchedRun holds the lines since the last event that may contain a timestamp in an unknown format.
type unmatchedRun struct {
	text  []byte // each line is followed by a newline
	lines []unmatchedLine

	detectionCounts [shortUnmatchedRunLines + 1]int64 // number of detection attempts, indexed by run length
}

// An unmatchedLine is a line's span in unmatchedRun.text and its line number in the stream.
type unmatchedLine struct {
	byteRange
	lineNumber int64
}

func (u *unmatchedRun) addLine(text []byte, number int64) {
	u.lines = append(u.lines, unmatchedLine{byteRange{len(u.text), len(u.text) + len(text)}, number})
	u.text = append(append(u.text, text...), '\n')
}

func (u *unmatchedRun) reset() { u.text, u.lines = u.text[:0], u.lines[:0] }

func (u *unmatchedRun) isFull() bool {
	return len(u.lines) >= maxSampleLines || len(u.text) >= maxSampleBytes
}

// deliverUnmatchedLine delivers a line or object that the primary format does not match, using a secondary format if one
// matches. An indented line continues an event, so it is not evidence of another format.
func (r *eventReader) deliverUnmatchedLine(text []byte, isIndented bool) {
	for _, s := range r.secondaryFormats {
		if timeNs, found := s.parseTime(text); found {
			r.endUnmatchedRun(timeNs)
			r.sink.AddEvent(timeNs, r.src.lineNumber)
			return
		}
	}
	r.sink.AddUntimed()
	if isIndented || r.options.TimeField != "" || r.options.Layout != "" || len(r.secondaryFormats) == maxSecondaryFormats || len(text) > maxSampleBytes {
		return
	}
	if !timestamp.MayContainTime(text) {
		return
	}
	run := &r.unmatchedRun
	run.addLine(text, r.src.lineNumber)
	switch length := len(run.lines); {
	case run.isFull():
		r.detectSecondaryFormat(true)
		run.reset()
	case r.hasParsedTimestamp && (length == 1 || length == shortUnmatchedRunLines) && run.detectionCounts[length] < initialDetectionCount+r.src.lineNumber/detectionIntervalLines:
		run.detectionCounts[length]++
		r.detectSecondaryFormat(false)
	}
}

// endUnmatchedRun ends the current unmatched run and records timeNs as the last event time. It must be called before
// each event is delivered.
func (r *eventReader) endUnmatchedRun(timeNs int64) {
	if len(r.unmatchedRun.lines) > 0 {
		r.discardUnmatchedRun(timeNs)
	}
	r.hasParsedTimestamp, r.lastEventTime = true, timeNs
}

// discardUnmatchedRun clears the unmatched run. A run at the start of the stream first goes through format detection,
// with timeNs as the reference time.
func (r *eventReader) discardUnmatchedRun(timeNs int64) {
	if !r.hasParsedTimestamp && len(r.unmatchedRun.lines) > 1 {
		r.hasParsedTimestamp, r.lastEventTime = true, timeNs
		r.detectSecondaryFormat(true)
	}
	r.unmatchedRun.reset()
}

// detectSecondaryFormat runs format detection on the unmatched run. A confirmed format is added to secondaryFormats, and
// the run's events are delivered. isFinal is true if the run is full, or is at the start or the end of the stream.
func (r *eventReader) detectSecondaryFormat(isFinal bool) {
	run := &r.unmatchedRun
	if len(run.lines) == 0 || !r.hasParsedTimestamp {
		return
	}
	first := run.lines[max(len(run.lines)-longUnmatchedRunLines, 0)]
	f := detectFormat(run.text[first.start:], true, r.options)
	if f.voteCount == 0 || f.isUnparsable || f.syntax == syntaxTable || f.wrapperPath != "" {
		return
	}
	if f.settingError.Reason != nil {
		if isFinal && f.syntax == syntaxTimestampedLines && f.requiresFirstWord && f.voteCount >= shortUnmatchedRunLines {
			r.sink.AddMalformed(run.lines[0].lineNumber, "the timestamp layout changed: "+r.options.FormatError(&f.settingError))
		}
		return
	}
	s := newSecondaryFormat(f, r.options)
	s.parser.SetReferenceTime(r.lastEventTime)
	var times, lineNumbers []int64
	for _, line := range run.lines {
		if timeNs, found := s.parseTime(line.sliceOf(run.text)); found {
			times, lineNumbers = append(times, timeNs), append(lineNumbers, line.lineNumber)
		}
	}
	if len(times) == 0 {
		return
	}
	s.timeOffset = r.parser.ComputeDateOffset(times[0], r.lastEventTime)
	// Measure from both ends of the run: its last line is nearer to the reference time if the run precedes the
	// reference, or if the log is newest first.
	distance := func(timeNs int64) time.Duration { return time.Duration(timeNs + s.timeOffset - r.lastEventTime).Abs() }
	if !isFormatConfirmed(f, len(times), min(distance(times[0]), distance(times[len(times)-1])), isFinal) {
		return
	}
	r.secondaryFormats = append(r.secondaryFormats, s)
	if name, _, _ := strings.Cut(f.clockName, " and "); !slices.Contains(strings.Split(r.format.clockName, " and "), name) {
		r.format.clockName += " and " + name
	}
	r.sink.ExtendClock(r.format.clockName, len(times))
	for i, timeNs := range times {
		r.lastEventTime = max(timeNs+s.timeOffset, 0)
		r.sink.AddEvent(r.lastEventTime, lineNumbers[i])
	}
	run.reset()
}

// isFormatConfirmed reports whether textLineCount matches of f are a logger's timestamps, as opposed to dates in
// messages. More lines are required if the timestamp's position is atypical, or if gap, the time to the adjacent
// event, is large.
func isFormatConfirmed(f streamFormat, lineCount int, gap time.Duration, isFinal bool) bool {
	const day = 24 * time.Hour // tolerates a change of time zone
	isLoggerPosition := f.syntax == syntaxTimestampedLines && (f.requiresFirstWord || f.isBracketed || f.recordMarker != "")
	switch {
	case f.syntax == syntaxLogfmt && lineCount < shortUnmatchedRunLines: // any message may contain key=value
		return false
	case isLoggerPosition || f.syntax != syntaxTimestampedLines && rankFieldName(f.timeField) < len(commonTimeNames):
		return gap <= time.Minute || lineCount >= shortUnmatchedRunLines && (gap <= day || isFinal) || lineCount >= 2 && gap <= day && isFinal
	case f.syntax == syntaxTimestampedLines && !f.skipsLiterals:
		return false
	}
	return isFinal && (lineCount >= longUnmatchedRunLines || lineCount >= shortUnmatchedRunLines && gap <= day)
}
