package events

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/takt/takt/engine/events/internal/lex"
)

// maxEventPrefixBytes is the maximum length of the prefix that is used to recognize the start of an event.
const maxEventPrefixBytes = 64

// An malformedEventSkipper tracks the structure of a malformed event to find the event's end. Quotes and brackets may be
// unbalanced, so they are used only within a line; at the start of a line, the indentation is used instead.
type malformedEventSkipper struct {
	src         *source
	isInArray   bool   // the event is an element of an array of events
	eventPrefix []byte // the prefix that events start with, such as `{"id"`; empty if unknown

	isText          bool // the event starts a line, outside any array, with a byte other than "{"
	isPrettyPrinted bool // the event has one member per line
	indent          int  // indentation of the event's first line
	memberIndent    int  // minimum indentation of a later line that starts with a key
	isOnFirstLine   bool

	braceDepth, bracketDepth int // numbers of unclosed "{" and "["
	isInString, isInEscape   bool
	lastNonSpaceByte         byte // the last byte that was not white space
}

// skipMalformedEvent consumes the malformed event at the start of the window, and reports whether more input follows.
// It never blocks for input beyond the current line.
func skipMalformedEvent(src *source, inArray bool, eventPrefix []byte) bool {
	first := src.window[0]
	firstLine := src.lineNumber
	s := malformedEventSkipper{
		src: src, isInArray: inArray, eventPrefix: eventPrefix,
		isText: !src.isMidLine && !inArray && first != '{',
		indent: src.indent, memberIndent: math.MaxInt, isOnFirstLine: true,
	}
	if len(eventPrefix) == 0 && first == '{' {
		s.eventPrefix = bytes.Clone(extractEventPrefix(src.window))
	}
	for size := 0; len(src.window) > 0 || src.fillWindow(); size++ {
		if src.window[0] == '\n' {
			s.endLine(first)
			if !src.skipSpace() || s.endsAtLineStart() {
				return len(src.window) > 0
			}
		} else if size > 0 && s.endsMidLine() {
			return true
		}
		if size >= MaxEventBytes && src.window[0] != '\r' {
			src.lineNumber = firstLine
			src.setError(errEventTooLarge)
			break
		}
		s.updateState(src.window[0])
		src.consume(1)
		src.isMidLine = true
	}
	return false
}

// updateState updates the string and nesting state for c, the first byte of the window.
func (s *malformedEventSkipper) updateState(c byte) {
	switch {
	case s.isInEscape:
		s.isInEscape = false
	case c == '"':
		// A quote before a letter always opens a string, which resynchronizes isInString.
		s.isInString = !s.isInString || isKeyStart(s.src.byteAt(1))
	case s.isInString:
		s.isInEscape = c == '\\'
	case c == ':' && s.lastNonSpaceByte == '"' && s.braceDepth+s.bracketDepth == 0 && s.isOnFirstLine:
		// A key outside any object means that the event's opening brace is missing.
		s.braceDepth = 1
		s.isPrettyPrinted = !s.isText || s.indent > 0
	case c == '{':
		s.braceDepth++
	case c == '[':
		s.bracketDepth++
	case c == '}':
		s.braceDepth = max(s.braceDepth-1, 0)
	case c == ']':
		s.bracketDepth = max(s.bracketDepth-1, 0)
	}
	if !isSpace(c) {
		s.lastNonSpaceByte = c
	}
}

// endLine resets the per-line state at a newline. first is the first byte of the event.
func (s *malformedEventSkipper) endLine(first byte) {
	if s.isOnFirstLine && (first == '{' || first == '[') {
		s.isPrettyPrinted = s.lastNonSpaceByte == '{' || s.lastNonSpaceByte == '['
	}
	s.isOnFirstLine = false
	s.isInString = false
	s.isInEscape = false
}

// endsAtLineStart reports whether the malformed event ends before the current line, judging by the line's indentation
// and first non-space byte.
func (s *malformedEventSkipper) endsAtLineStart() bool {
	c := s.src.window[0]
	indent := s.src.indent
	switch {
	case c == '{':
		// A nested object is indented at least as much as its key.
		return indent <= s.indent || indent < s.memberIndent
	case c == ']':
		return s.isInArray && (indent < s.indent || s.braceDepth+s.bracketDepth == 0)
	case c == '}':
		return false
	case indent <= s.indent && (!s.isPrettyPrinted || s.braceDepth+s.bracketDepth == 0):
		return true
	case c == '"':
		s.memberIndent = min(s.memberIndent, indent)
	}
	return false
}

// endsMidLine reports whether the malformed event ends before the first byte of the window, within a line.
func (s *malformedEventSkipper) endsMidLine() bool {
	c := s.src.window[0]
	isBalanced := !s.isInString && s.braceDepth+s.bracketDepth == 0
	switch {
	case c == ',' || c == ']':
		return isBalanced && s.isInArray
	case c != '{' || s.lastNonSpaceByte == ':' || s.bracketDepth > 0:
		// An object that is a member's value or an array element is not a new event.
		return false
	case s.hasEventPrefix():
		return true
	case s.isText && s.memberIndent == math.MaxInt:
		return false
	case s.isInString:
		return s.lastNonSpaceByte == ',' && s.src.byteAt(1) == '"' && isKeyStart(s.src.byteAt(2))
	default:
		return isBalanced || s.lastNonSpaceByte == ','
	}
}

// hasEventPrefix reports whether eventPrefix is known and the window starts with it.
func (s *malformedEventSkipper) hasEventPrefix() bool {
	for i, c := range s.eventPrefix {
		if s.src.byteAt(i) != c {
			return false
		}
	}
	return len(s.eventPrefix) > 0
}

// extractEventPrefix returns object up to the end of its first key. It returns nil unless the key ends on the first
// line, within maxEventPrefixBytes.
func extractEventPrefix(object []byte) []byte {
	quoteCount := 0
	for i, c := range object[:min(len(object), maxEventPrefixBytes)] {
		switch {
		case c == '"' && quoteCount == 1:
			return object[:i+1]
		case c == '"':
			quoteCount++
		case c < ' ', c == '\\', quoteCount == 0 && i > 0 && c != ' ':
			return nil
		}
	}
	return nil
}

// isKeyStart reports whether c is a common first byte of a JSON key. In valid JSON, no such byte follows a closing
// quote.
func isKeyStart(c byte) bool {
	return lex.IsLetter(c) || c == '_' || c == '@' || c == '$' || c >= utf8.RuneSelf
}
