package events

import (
	"bytes"

	"github.com/takt/takt/engine/events/internal/lex"
	"github.com/takt/takt/engine/events/internal/timestamp"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/input"
)

// A formatDetector counts the matches of each candidate format in a sample of a stream.
type formatDetector struct {
	options Options
	layouts []*timestamp.Layout // the layouts to try

	objects               [][]byte              // JSON objects that start a line or follow other JSON
	isLastObjectTruncated bool                  // the last object is truncated by the end of the sample
	arrayCount            int                   // number of event arrays, including empty ones
	textLineCount         int                   // number of non-blank lines that are not JSON
	prefixedLineCount     int                   // number of lines with a docker compose or kubectl prefix
	prefixedFields        *candidateSet         // fields of the JSON objects at the end of text lines
	logfmtKeys            *candidateSet         // keys of logfmt lines
	layoutVotes           timestamp.LayoutVotes // layout matches of the first timestamp in each line

	recordMarker      string                // the last record marker found, or ""
	markedLayoutVotes timestamp.LayoutVotes // layout matches of the lines that have a record marker
}

// detectFormat returns the format of a stream that starts with text. isComplete is true if text is the entire stream.
func detectFormat(text []byte, isComplete bool, opts Options) streamFormat {
	// A lone CR usually comes from a progress bar, so it is a line terminator only if that yields a table or several
	// timestamps.
	if body := bytes.TrimSpace(text); bytes.IndexByte(body, '\r') >= 0 && bytes.IndexByte(body, '\n') < 0 {
		lines := bytes.Clone(text)
		replaceCRWithLF(lines)
		if f := detectFormat(lines, isComplete, opts); f.voteCount > 1 || f.syntax == syntaxTable {
			f.usesCRLineEndings = true
			return f
		}
	}
	d := formatDetector{options: opts, layouts: timestamp.KnownLayouts}
	if opts.compiledLayout != nil {
		d.layouts = []*timestamp.Layout{opts.compiledLayout}
	}
	d.prefixedFields = d.newCandidateSet()
	d.logfmtKeys = d.newCandidateSet()
	lines := text
	if !isComplete {
		lines = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	var tableFormat streamFormat
	var isTable bool
	if opts.Format == "" && !startsLikeJSON(text) || opts.Format == formatCSV {
		tableFormat, isTable = d.detectTable(lines)
	}
	if isTable && (tableFormat.timeField != "" || opts.TimeField == ArrivalClock) {
		return tableFormat.withClock(opts)
	}
	// A table with no timestamp column may still have a date in one column and a time of day in the next.
	d.splitSample(text, isComplete)
	f := d.chooseFormat(text)
	if isTable && (f.voteCount == 0 || f.layout.IsBareNumber()) {
		f = tableFormat
	}
	return f.withClock(opts)
}

func startsLikeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n\x1e[")
	return lex.ByteAt(text, 0) == '{'
}

// splitSample splits text into JSON objects and other lines, and records both in the detector.
func (d *formatDetector) splitSample(text []byte, isComplete bool) {
	src := &source{window: text, atEOF: true}
	scan := newJSONScanner(src, fieldMatcher{})
	for src.skipSpace() {
		if d.options.Format != formatLines && d.consumeJSON(&scan, isComplete) {
			src.isMidLine = true
			continue
		}
		end, _ := src.findLineEnd(0)
		if next := bytes.Index(src.window[:end], []byte(",{")); next >= 0 && src.isMidLine && d.arrayCount > 0 {
			src.consume(next + 1) // skip a malformed array element
			continue
		}
		if !src.isMidLine && (isComplete || end < len(src.window)) {
			d.addLine(src.window[:end])
		}
		src.consumeLine(end)
	}
}

// consumeJSON consumes the next object, comma or array bracket, and reports whether there was one.
func (d *formatDetector) consumeJSON(scan *jsonScanner, isComplete bool) bool {
	src := scan.src
	end := 1
	switch src.window[0] {
	case ',', ']':
		if len(d.objects)+d.arrayCount == 0 {
			return false
		}
	case '[':
		i, c := scan.nextToken(1)
		if c == ']' && hasTrailingText(src.window[i:]) || c != ']' && i < len(src.window) && !scan.arrayContainsObject(0) {
			return false
		}
		if _, key := scan.nextToken(i + 1); c == '{' && key != '"' && key != '}' && key != 0 {
			return false
		}
		d.arrayCount++
		if c != ']' {
			end = max(bytes.IndexByte(src.window, '{'), 1)
		}
	case '{':
		if end = d.findObjectEnd(scan, isComplete); end == invalidOffset {
			return false
		}
		d.objects = append(d.objects, src.window[:end])
	default:
		return false
	}
	src.consume(end)
	return true
}

// findObjectEnd returns the end offset of the object at the start of the window, or invalidOffset if the text is not
// JSON. A malformed object counts as JSON if it does not resemble a text line, for example if it is truncated or
// pretty-printed.
func (d *formatDetector) findObjectEnd(scan *jsonScanner, isComplete bool) int {
	text := scan.src.window
	end := scan.scanEvent()
	if end != invalidOffset {
		if hasTrailingText(text[end:]) && scan.newlineCount == 0 && d.arrayCount == 0 {
			return invalidOffset
		}
		return end
	}
	isLikelyJSON := scan.isTruncated() || scan.newlineCount > 0 || scan.depth > maxNestingDepth || d.arrayCount > 0
	errorOffset := min(scan.errorOffset, len(text))
	if _, first := scan.nextToken(1); first != '"' || !isLikelyJSON && !bytes.Contains(text[:errorOffset], []byte(`"`+defaultTimeField+`":`)) {
		return invalidOffset
	}
	d.isLastObjectTruncated = errorOffset == len(text) && !isComplete
	return errorOffset
}

// hasTrailingText reports whether rest, the input after a JSON value, continues the line with text that cannot follow
// an event, as in `{"id":7} logged in`.
func hasTrailingText(rest []byte) bool {
	for _, c := range rest {
		switch {
		case c == '\n' || c == '{' || c == '[':
			return false
		case c != ',' && c != ']' && !isSpace(c):
			return true
		}
	}
	return false
}

// addLine records the timestamp, trailing JSON object and logfmt keys of a text line.
func (d *formatDetector) addLine(rawLine []byte) {
	line := trimLinePrefix(rawLine)
	d.textLineCount++
	if len(line) < len(trimSpaceAndEscapes(rawLine)) {
		d.prefixedLineCount++
	}
	scan := newJSONScanner(&source{atEOF: true}, fieldMatcher{})
	braceIndex := bytes.IndexByte(line, '{')
	hasObject := d.options.Format != formatLines && scan.scanLineObject(line)
	if hasObject && braceIndex == 0 {
		d.prefixedFields.addObject(line)
		return
	}
	start := d.layoutVotes.AddLine(line, d.layouts)
	if marker := findRecordMarker(line[:max(start, 0)]); marker != "" {
		d.recordMarker = marker
		d.markedLayoutVotes.AddLine(line, d.layouts)
	}
	if hasObject && (start == timestamp.NoMatch || braceIndex < start || d.options.hasTimeField()) {
		d.prefixedFields.addObject(line[braceIndex:])
		return
	}
	// A timestamp that precedes all key=value pairs takes precedence over the keys.
	if start == timestamp.NoMatch || bytes.IndexByte(line[:start], '=') >= 0 || d.options.hasTimeField() {
		d.logfmtKeys.eventCount++
		forEachLogfmtPair(line, func(key, value []byte) bool {
			if rankFieldName(string(key)) != uncommonNameRank || string(key) == d.options.TimeField {
				d.logfmtKeys.addValue(string(key), value)
			}
			return true
		})
	}
}

// chooseFormat returns the format that finds timestamps in the most events, provided that it has enough votes.
func (d *formatDetector) chooseFormat(text []byte) streamFormat {
	opts := d.options
	objects := d.detectObjectFormat()
	total := d.textLineCount + len(d.objects)
	prefixedFormat := d.prefixedFields.chooseFormat(syntaxPrefixedJSON)
	var textFormat streamFormat
	if !opts.hasTimeField() {
		textFormat = d.chooseTextFormat()
	}
	var best streamFormat
	for _, f := range []streamFormat{objects, prefixedFormat, d.logfmtKeys.chooseFormat(syntaxLogfmt), textFormat} {
		// The vote threshold is low, because stack traces may outnumber timestamped lines, but high enough to
		// exclude an occasional date in a message.
		hasEnoughVotes := 2*f.voteCount >= total || f.requiresFirstWord && f.voteCount >= 2 || f.voteCount >= 3 && 25*f.voteCount >= total || f.recordMarker != ""
		if hasEnoughVotes && f.computeScore() > best.computeScore() {
			best = f
		}
	}
	if best.syntax == syntaxTimestampedLines || best.syntax == syntaxPrefixedJSON {
		best = d.addExtraLayouts(best, textFormat, prefixedFormat)
	}
	isJSON := len(d.objects)+d.arrayCount > 0 && len(d.objects) >= d.textLineCount && (d.textLineCount == 0 || startsLikeJSON(text) || len(d.objects) > 2*d.textLineCount)
	switch {
	case best.syntax == syntaxPrefixedJSON || best.voteCount > 0 && opts.Format != formatJSON && (!isJSON || 2*best.voteCount > len(d.objects)):
		return best
	case isJSON || opts.Format == formatJSON:
		return objects
	case opts.hasTimeField() && total > 0:
		return newRejectedFormat(input.Time, "%q matches no field, column or key in the input, which starts with %s", opts.TimeField, quoteFirstLinePrefix(bytes.TrimSpace(text)))
	case opts.compiledLayout != nil && total > 0:
		return newRejectedFormat(input.TimeFormat, "%q matches no timestamp in the input, which starts with %s", format.MaskURL(opts.Layout), quoteFirstLinePrefix(bytes.TrimSpace(text)))
	}
	return streamFormat{}
}

// detectObjectFormat returns the format of the sample's JSON objects, or of the events that they wrap.
func (d *formatDetector) detectObjectFormat() streamFormat {
	fields := d.newCandidateSet()
	for _, object := range d.objects {
		fields.addObject(object)
	}
	f := fields.chooseFormat(syntaxJSON)
	if f.voteCount == 0 || len(d.objects) == 1 && rankFieldName(f.timeField) >= len(commonTimeNames) || len(d.objects) == 1 && d.isLastObjectTruncated {
		if wrapped := d.detectWrappedFormat(); wrapped.voteCount > f.voteCount {
			f = wrapped
		}
	}
	switch {
	case f.voteCount > 0:
	case d.options.hasTimeField():
		f.timeField = d.options.TimeField
	case len(d.objects) == 1 && d.isLastObjectTruncated && len(d.objects[0]) > maxSampleBytes/2:
		f.timeField = defaultTimeField
	}
	f.requiresFirstWord = true
	return f
}
