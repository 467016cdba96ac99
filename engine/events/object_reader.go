package events

import (
	"bytes"

	"github.com/takt/takt/engine/events/internal/timestamp"
)

// maxArrayLookahead is the number of bytes at the start of an array that are searched for an object.
const maxArrayLookahead = 1 << 10

// An objectReader reads a stream of JSON objects. Commas between objects are optional, both inside and outside an
// array.
type objectReader struct {
	*eventReader
	scanner jsonScanner

	hasSeenJSON    bool   // an object or array has been read, so later text is not a banner
	eventPrefix    []byte // prefix of the first valid event, used to recognize other events
	arrayStartLine int64  // first line of the unclosed array of events, or 0
	wrapperDepth   int    // number of unclosed objects around the array of events
	lastErrorLine  int64  // the highest line number at which a scan has failed

	outerArrays    []outerArray // outermost first
	batchStartLine int64        // first line of the object that contains outerArrays[0]
}

func (r *eventReader) readObjects() {
	objects := objectReader{eventReader: r, scanner: newJSONScanner(r.src, r.newFieldMatcher())}
	objects.readAll()
}

func (r *objectReader) readAll() {
	src := r.src
	for src.err == nil && src.skipSpace() {
		switch c := src.window[0]; {
		case c == '{' && r.format.wrapperPath != "" && !r.isInArray() && r.enterWrapper():
			r.hasSeenJSON = true
		case c == '{':
			r.readEvent()
		case c == ',':
			r.consumeToken(1)
		case c == '[' && r.format.wrapperPath != "" && len(r.outerArrays) == 0 && r.isEventArrayStart():
			r.outerArrays = append(r.outerArrays, outerArray{remainingPath: r.format.wrapperPath})
			r.consumeToken(1)
		case c == '[' && r.isEventArrayStart():
			r.hasSeenJSON = true
			r.arrayStartLine = src.lineNumber
			r.consumeToken(1)
		case c == ']' && r.isInArray():
			r.arrayStartLine = 0
			r.consumeToken(1)
			r.leaveWrapper()
		case c == ']' && len(r.outerArrays) > 0:
			r.leaveOuterArray()
		case !r.hasSeenJSON || r.isTextLine():
			r.readTextLine()
		default:
			r.rejectEvent("not a JSON object: " + quoteFirstLinePrefix(src.window))
		}
	}
	if r.isInArray() && src.err == nil {
		r.sink.AddMalformed(r.arrayStartLine, "truncated array: the input ends before the closing ]")
	} else if len(r.outerArrays) > 0 && src.err == nil {
		r.sink.AddMalformed(src.lineNumber, "truncated array: the input ends inside "+quoteFirstLinePrefix([]byte(r.format.wrapperPath)))
	}
}

// isTextLine reports whether the window starts with a line of plain text, as opposed to a fragment of JSON.
func (r *objectReader) isTextLine() bool {
	src := r.src
	if src.isMidLine || r.isInArray() || r.options.Format == formatJSON || bytes.IndexByte([]byte(`"}]`), src.window[0]) >= 0 {
		return false
	}
	end, _ := src.findLineEnd(0)
	line := src.window[:end]
	// An event that directly follows other bytes was appended to a partial write.
	if i := bytes.Index(line, r.eventPrefix); i > 0 && line[i-1] != ' ' && line[0] != '\x1b' {
		return false
	}
	// A key outside any object is the remainder of an event whose start is missing.
	key := bytes.Index(line, []byte(`":`))
	return key < 0 || bytes.IndexByte(line[:key], '{') >= 0 || timestamp.ContainsTimeOfDay(line[:bytes.IndexByte(line, '"')])
}

func (r *objectReader) readTextLine() {
	if end, ok := r.src.findLineEnd(0); ok {
		r.deliverUnmatchedLine(trimLinePrefix(r.src.window[:end]), r.src.indent > 0)
		r.src.consumeLine(end)
	}
}

func (r *objectReader) isInArray() bool { return r.arrayStartLine != 0 }

// isEventArrayStart reports whether the "[" at the start of the window opens an array of events, as opposed to a text
// line such as "[WARN] slow".
func (r *objectReader) isEventArrayStart() bool {
	if r.isInArray() {
		return false
	}
	r.scanner.newlineCount = 0
	if _, c := r.scanner.nextToken(1); c == ']' || c == 0 || r.scanner.newlineCount > 0 {
		return true
	}
	return r.scanner.arrayContainsObject(0)
}

// arrayContainsObject reports whether the array at offset start has an object within its first maxArrayLookahead
// bytes, as in `[null, {`.
func (s *jsonScanner) arrayContainsObject(start int) bool {
	s.depth = 0
	for i := start; i < start+maxArrayLookahead; {
		var c byte
		if i, c = s.nextToken(i + 1); c == '{' {
			return true
		}
		if i = s.scanValue(i, c, ""); i == invalidOffset || s.src.byteAt(i) != ',' {
			break
		}
	}
	return false
}

func (r *objectReader) readEvent() {
	src := r.src
	// Lines that were scanned as part of a malformed event are scanned again. The indent limit prevents each of a
	// series of such events from rescanning all the following ones, which would take quadratic time.
	if src.lineNumber < r.lastErrorLine {
		r.scanner.maxEventIndent = src.indent
	}
	end := r.scanner.scanEvent()
	r.scanner.maxEventIndent = noIndentLimit
	switch {
	case end == invalidOffset:
		r.lastErrorLine = max(r.lastErrorLine, src.lineNumber+r.scanner.newlineCount)
		r.rejectEvent(r.scanner.describeError())
	case end > MaxEventBytes:
		src.setError(errEventTooLarge)
	default:
		if r.eventPrefix == nil {
			r.eventPrefix = bytes.Clone(extractEventPrefix(src.window[:end]))
		}
		r.hasSeenJSON = true
		r.deliverScannedObject(&r.scanner, src.window[:end])
		src.lineNumber += r.scanner.newlineCount
		r.consumeToken(end)
	}
}

// consumeToken consumes n bytes, the last of which must not be white space.
func (r *objectReader) consumeToken(n int) {
	r.src.consume(n)
	r.src.isMidLine = true
}

// rejectEvent reports the malformed event at the start of the window to the sink, and skips that event.
func (r *objectReader) rejectEvent(reason string) {
	if r.src.err != nil {
		return
	}
	r.sink.AddMalformed(r.src.lineNumber, reason)
	// A truncated batch (a top-level wrapper object) ends with its line; the next batch starts on the next line.
	if len(r.outerArrays) > 0 && r.src.lineNumber == r.batchStartLine {
		if end, ok := r.src.findLineEnd(0); ok {
			r.src.consumeLine(end)
		}
		r.arrayStartLine, r.wrapperDepth, r.outerArrays = 0, 0, nil
		return
	}
	if !skipMalformedEvent(r.src, r.isInArray(), r.eventPrefix) {
		// If the input ends in a malformed event, the unclosed array is not reported as a second error.
		r.arrayStartLine = 0
		r.wrapperDepth = 0
		r.outerArrays = nil
	}
}
