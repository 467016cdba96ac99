package timestamp

import (
	"bytes"

	"github.com/takt/takt/engine/events/internal/lex"
)

// maxStartOffset is the number of bytes at the start of a line in which a timestamp may begin.
const maxStartOffset = 256

// maxLeadingOffset is the maximum start offset of a requiresLineStart layout. It allows for a bracket or a log level
// letter.
const maxLeadingOffset = 1

// canStartAt reports whether a timestamp can start at line[i], which must not be inside a number, a word or a file
// name.
func canStartAt(line []byte, i int) bool {
	before := lex.ByteAt(line, i-1)
	if lex.IsDigit(line[i]) {
		return !lex.IsDigit(before) && before != '.'
	}
	return line[i] > ' ' && (!lex.IsLetter(before) || !lex.IsLetter(line[i]))
}

// MeasureFirstWord returns the length in bytes of the first word of line, up to maxStartOffset.
func MeasureFirstWord(line []byte) int {
	for i, c := range line[:min(len(line), maxStartOffset)] {
		if c == ' ' || c == '\t' {
			return i
		}
	}
	return min(len(line), maxStartOffset)
}

// ParseFirstTimestamp returns the first timestamp that m matches in line, in epoch nanoseconds, and whether there is one. If
// firstWordOnly is true, the timestamp must start in the first word.
func (p *Parser) ParseFirstTimestamp(m *Matcher, line []byte, firstWordOnly bool) (int64, bool) {
	var dt dateTime
	if !m.findFirstTimestamp(line, firstWordOnly, &dt) {
		return 0, false
	}
	timeNs, err := p.toEpochNanos(m.Layout, &dt)
	return timeNs, err == nil
}

// findFirstTimestamp parses the first timestamp in line into dt, and reports whether there is one.
func (m *Matcher) findFirstTimestamp(line []byte, firstWordOnly bool, dt *dateTime) bool {
	limit := min(len(line), maxStartOffset)
	if m.requiresLineStart {
		limit = min(limit, maxLeadingOffset+1)
	}
	if m.wasBracketed && !firstWordOnly {
		if i := bytes.IndexByte(line[:limit], '['); i >= 0 && m.match(line, i+1, dt) != NoMatch {
			return true
		}
	}
	for i, c := range line[:limit] {
		if firstWordOnly && (c == ' ' || c == '\t') {
			break
		}
		if m.canStartWith(c) && canStartAt(line, i) && m.match(line, i, dt) != NoMatch {
			before := lex.ByteAt(line, i-1)
			m.wasBracketed = before == '['
			return before != '"' && before != '\'' || !m.SkipsLiterals || !isInStringLiteral(line, i)
		}
	}
	return false
}

// canStartWith reports whether c can be the first byte of a timestamp in the layout.
func (l *Layout) canStartWith(c byte) bool {
	switch l.elements[0].kind {
	case elementMonthName, elementDayName:
		return lex.IsLetter(c)
	case elementLiteral, elementSeparator, elementMeridiem, elementZone, elementZoneName:
		return true
	}
	return lex.IsDigit(c)
}

// isInStringLiteral reports whether the timestamp at line[i] starts a string literal in a message, as in SQL. It is
// false for a timestamp in the first word, and for the double-quoted value of a JSON or logfmt key.
func isInStringLiteral(line []byte, i int) bool {
	switch lex.ByteAt(line, i-1) {
	case '\'':
	case '"':
		before := bytes.TrimSuffix(line[:i-1], []byte{' '})
		if c := lex.ByteAt(before, len(before)-1); c == '=' || c == ':' {
			return false
		}
	default:
		return false
	}
	return i > MeasureFirstWord(line)
}

// ContainsTimeOfDay reports whether text has a colon between two digits.
func ContainsTimeOfDay(text []byte) bool {
	for i := 0; ; i++ {
		n := bytes.IndexByte(text[i:], ':')
		if n < 0 {
			return false
		}
		if i += n; lex.IsDigit(lex.ByteAt(text, i-1)) && lex.IsDigit(lex.ByteAt(text, i+1)) {
			return true
		}
	}
}

// MayContainTime is a fast prefilter. It reports whether line has a time of day or a key=value pair, or starts with a
// number or a JSON object.
func MayContainTime(line []byte) bool {
	line = line[:min(len(line), maxStartOffset)]
	first := lex.ByteAt(line, 0)
	return first == '{' || lex.IsDigit(first) || lex.IsDigit(lex.ByteAt(line, maxLeadingOffset)) || ContainsTimeOfDay(line) || bytes.IndexByte(line, '=') >= 0
}
