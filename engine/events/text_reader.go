package events

import (
	"bytes"

	"github.com/takt/takt/engine/events/internal/lex"
	"github.com/takt/takt/engine/events/internal/timestamp"
)

// trimLinePrefix removes the prefix that docker compose ("web-1  | ") or kubectl ("[pod/web/app] ") adds to a line,
// and any leading white space and terminal escape sequences.
func trimLinePrefix(line []byte) []byte {
	line = trimSpaceAndEscapes(line)
	if lex.IsDigit(lex.ByteAt(line, 0)) {
		return line
	}
	name := line[:timestamp.MeasureFirstWord(line)]
	rest := trimSpaceAndEscapes(line[len(name):])
	switch {
	case bytes.HasPrefix(name, []byte("[pod/")):
		return rest
	case lex.ByteAt(rest, 0) == '|' && bytes.IndexByte(name, ':') < 0:
		return trimSpaceAndEscapes(rest[1:])
	}
	return line
}

// trimSpaceAndEscapes removes leading spaces, control characters and terminal escape sequences from text.
func trimSpaceAndEscapes(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		skip := 1
		if text[0] == '\x1b' {
			skip = lex.MeasureEscape(text)
		}
		text = text[skip:]
	}
	return text
}

// forEachLine calls visit for each non-blank line, after trimLinePrefix.
func (r *eventReader) forEachLine(visit func(line []byte)) {
	src := r.src
	for len(src.window) > 0 || src.fillWindow() {
		end, ok := src.findLineEnd(0)
		if !ok {
			return
		}
		if line := src.window[:end]; !isBlank(line) {
			visit(trimLinePrefix(line))
		}
		src.consumeLine(end)
	}
}

func (r *eventReader) readTimestampedLines() {
	scan := newJSONScanner(&source{atEOF: true}, r.newFieldMatcher())
	// A JSON object's timestamp comes from a field, because the first date in its text may be data.
	readsObjects := r.format.timeField != "" || r.options.Format == "" && r.options.Layout == ""
	r.forEachLine(func(line []byte) {
		if lex.ByteAt(line, 0) == '{' && readsObjects && scan.scanLineObject(line) && isBlank(line[bytes.LastIndexByte(line, '}')+1:]) {
			if r.format.timeField == "" {
				r.deliverUnmatchedLine(line, r.isIndented())
			} else {
				r.deliverScannedObject(&scan, line)
			}
			return
		}
		if r.format.recordMarker == "" || hasRecordMarker(line, r.format.recordMarker) {
			if timeNs, found := r.parser.ParseFirstTimestamp(r.parser.Matcher, line, r.format.requiresFirstWord); found {
				r.endUnmatchedRun(timeNs)
				r.sink.AddEvent(timeNs, r.src.lineNumber)
				return
			}
		}
		r.deliverUnmatchedLine(line, r.isIndented())
	})
}

// isIndented reports whether the current line of forEachLine starts with white space.
func (r *eventReader) isIndented() bool { return isSpace(r.src.window[0]) }

// forEachLogfmtPair calls yield for each key and value of a logfmt line, until yield returns false. A value includes
// its quotes, but not a trailing semicolon.
func forEachLogfmtPair(line []byte, yield func(key, value []byte) bool) {
	for {
		equalsIndex := bytes.IndexByte(line, '=')
		if equalsIndex < 0 {
			return
		}
		key := line[bytes.LastIndexAny(line[:equalsIndex], " \t")+1 : equalsIndex]
		line = line[equalsIndex+1:]
		end := findLogfmtValueEnd(line)
		if !yield(key, bytes.TrimSuffix(line[:end], []byte{';'})) {
			return
		}
		line = line[end:]
	}
}

// findLogfmtValueEnd returns the length of the logfmt value at the start of text.
func findLogfmtValueEnd(text []byte) int {
	quoted := lex.ByteAt(text, 0) == '"'
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !quoted && isSpace(c):
			return i
		case quoted && c == '\\':
			i++
		case quoted && c == '"' && i > 0:
			return i + 1
		}
	}
	return len(text)
}

// findLogfmtValue returns the value of the key name in a logfmt line, or nil if the key is absent.
func findLogfmtValue(line []byte, name string) (found []byte) {
	forEachLogfmtPair(line, func(key, value []byte) bool {
		if string(key) == name {
			found = value
		}
		return found == nil
	})
	return found
}

func (r *eventReader) readLogfmt() {
	r.forEachLine(func(line []byte) {
		if value := findLogfmtValue(line, r.format.timeField); value != nil {
			r.deliverTimestampValue(value)
		} else {
			r.deliverUnmatchedLine(line, r.isIndented())
		}
	})
}

// readPrefixedObjects reads lines that each end with a JSON object.
func (r *eventReader) readPrefixedObjects() {
	scan := newJSONScanner(&source{atEOF: true}, r.newFieldMatcher())
	r.forEachLine(func(line []byte) {
		if scan.scanLineObject(line) {
			r.deliverScannedObject(&scan, line)
		} else {
			r.deliverUnmatchedLine(line, r.isIndented())
		}
	})
}

// scanLineObject scans line from its first "{", and reports whether a valid object starts there. It overwrites the
// window, so the scanner must have a private source with atEOF set.
func (s *jsonScanner) scanLineObject(line []byte) bool {
	braceIndex := bytes.IndexByte(line, '{')
	s.src.window = line[max(braceIndex, 0):]
	return braceIndex >= 0 && s.scanEvent() != invalidOffset
}
