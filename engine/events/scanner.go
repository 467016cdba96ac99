package events

import "fmt"

// maxNestingDepth is the maximum JSON nesting depth, which bounds the scanner's recursion.
const maxNestingDepth = 1000

// invalidOffset is returned instead of an offset when the text is not valid JSON.
const invalidOffset = -1

// noIndentLimit is the value of scanner.maxEventIndent that disables the indentation check.
const noIndentLimit = -1

// A jsonScanner validates one JSON object and finds its time field in a single pass. It blocks for more input at its
// current offset, so no byte is scanned twice, and it stops at the first invalid byte. JSON libraries validate only
// complete text, and cannot distinguish a malformed object from one that has not fully arrived.
//
// Each scan method takes the offset of a token in the window, and returns the offset after it, or invalidOffset.
type jsonScanner struct {
	src     *source
	matcher fieldMatcher

	// maxEventIndent, unless it is noIndentLimit, is the maximum indentation at which a line starting with "{" is
	// treated as the next event instead of a nested object.
	maxEventIndent int

	keyCache [16]cachedKey // the first top-level keys of the previous event

	depth        int
	newlineCount int64 // newlines in the text of the last scan
	errorOffset  int   // offset at which the last scan failed
}

func newJSONScanner(src *source, f fieldMatcher) jsonScanner {
	return jsonScanner{src: src, matcher: f, maxEventIndent: noIndentLimit}
}

// scanEvent scans the object at the start of the window.
func (s *jsonScanner) scanEvent() int {
	s.depth = 0
	s.newlineCount = 0
	s.matcher.bestMatch = noMatch
	return s.scanObject(0, s.matcher.path)
}

// recordErrorAt records a syntax error at offset i and returns invalidOffset.
func (s *jsonScanner) recordErrorAt(i int) int {
	s.errorOffset = i
	return invalidOffset
}

// isTruncated reports whether the last scan failed because the event is incomplete: at the end of the input or of a
// line, or at a "{" that starts a line.
func (s *jsonScanner) isTruncated() bool {
	text := s.src.window
	if s.errorOffset >= len(text) || text[s.errorOffset] == '\n' || text[s.errorOffset] == '\r' {
		return true
	}
	i := s.errorOffset
	for i > 0 && text[i-1] != '\n' && isSpace(text[i-1]) {
		i--
	}
	return text[s.errorOffset] == '{' && i > 0 && text[i-1] == '\n'
}

// describeError returns the reason why the last scan, which began at the start of the window, failed.
func (s *jsonScanner) describeError() string {
	switch {
	case s.depth > maxNestingDepth:
		return fmt.Sprintf("event exceeds the maximum nesting depth of %d", maxNestingDepth)
	case s.isTruncated():
		return "truncated event: " + quoteFirstLinePrefix(s.src.window)
	default:
		return "invalid JSON at " + quoteLastLineSuffix(s.src.window[:s.errorOffset+1])
	}
}

// scanObject scans an object and searches it for the time field at path, unless path is empty.
func (s *jsonScanner) scanObject(i int, path string) int {
	s.depth++
	if s.depth > maxNestingDepth {
		return s.recordErrorAt(i)
	}
	var keys []cachedKey
	if s.depth == 1 && path != "" {
		keys = s.keyCache[:]
	}
	i, c := s.nextToken(i + 1)
	for isEmpty := c == '}'; !isEmpty; {
		if c != '"' {
			return s.recordErrorAt(i)
		}
		var cached *cachedKey
		if len(keys) > 0 {
			cached, keys = &keys[0], keys[1:]
		}
		var kind matchKind
		var remainingPath string
		if cached != nil && cached.isPrefixOf(s.src.window[i:]) {
			i += cached.length
			kind, remainingPath = cached.matchKind, cached.remainingPath
		} else if i, kind, remainingPath = s.scanKey(i, path, cached); i == invalidOffset {
			return invalidOffset
		}
		c = s.src.peek(i)
		if c <= ' ' {
			i, c = s.nextToken(i)
		}
		var end int
		if c == '"' { // fast path: most values are strings
			end = s.scanString(i)
		} else {
			end = s.scanValue(i, c, remainingPath)
		}
		if kind > s.matcher.bestMatch {
			s.matcher.bestMatch = kind
			s.matcher.valueRange = byteRange{i, end}
		}
		if end == invalidOffset {
			return invalidOffset
		}
		i = end
		c = s.src.peek(i)
		if c <= ' ' {
			i, c = s.nextToken(i)
		}
		if c == '}' {
			break
		}
		if c != ',' {
			return s.recordErrorAt(i)
		}
		i++
		c = s.src.peek(i)
		if c <= ' ' {
			i, c = s.nextToken(i)
		}
	}
	s.depth--
	return i + 1
}

func (s *jsonScanner) scanArray(i int) int {
	s.depth++
	if s.depth > maxNestingDepth {
		return s.recordErrorAt(i)
	}
	i, c := s.nextToken(i + 1)
	for isEmpty := c == ']'; !isEmpty; {
		if i = s.scanValue(i, c, ""); i == invalidOffset {
			return invalidOffset
		}
		if i, c = s.nextToken(i); c == ']' {
			break
		}
		if c != ',' {
			return s.recordErrorAt(i)
		}
		i, c = s.nextToken(i + 1)
	}
	s.depth--
	return i + 1
}

// scanValue scans the value at offset i, whose first byte is first. If the value is an object, it is searched for
// path.
func (s *jsonScanner) scanValue(i int, first byte, path string) int {
	switch first {
	case '"':
		return s.scanString(i)
	case '{':
		return s.scanObject(i, path)
	case '[':
		return s.scanArray(i)
	case 't':
		return s.scanKeyword(i, "true")
	case 'f':
		return s.scanKeyword(i, "false")
	case 'n':
		return s.scanKeyword(i, "null")
	case 'N': // NaN and Infinity are not JSON, but Python writes them
		return s.scanKeyword(i, "NaN")
	case 'I':
		return s.scanKeyword(i, "Infinity")
	default:
		return s.scanNumber(i)
	}
}

// nextToken skips white space from offset i, and returns the next offset and the byte there. The byte is 0 at the end
// of the input, and at a "{" that starts the next event according to maxEventIndent.
func (s *jsonScanner) nextToken(i int) (int, byte) {
	for lineStart := -1; ; i++ {
		c := s.src.peek(i)
		if c == 0 {
			c = s.src.byteAt(i)
		}
		switch {
		case c == '\n':
			s.newlineCount++
			lineStart = i + 1
		case c == ' ' || c == '\t' || c == '\r':
		case c == '{' && lineStart >= 0 && i-lineStart <= s.maxEventIndent:
			return i, 0
		default:
			return i, c
		}
	}
}
