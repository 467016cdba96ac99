package timestamp

import (
	"slices"

	"github.com/takt/takt/engine/events/internal/lex"
)

// A Matcher matches one layout repeatedly. Consecutive timestamps usually share the minute, and often the second, so
// it caches the previous match.
type Matcher struct {
	*Layout
	SkipsLiterals bool // a line whose first timestamp is in a string literal has no timestamp

	secondsElementIndex int      // index of the seconds element, or 0 if no prefix is cached
	cachedPrefix        []byte   // the previous timestamp, up to its seconds
	cachedPrefixTime    dateTime // the parsed fields of cachedPrefix

	cachedText []byte   // a complete timestamp without a fraction, and the "]" or quote after it
	cachedTime dateTime // the parsed fields of cachedText

	wasBracketed bool // the previous timestamp followed a "["
}

// NewMatcher returns a matcher for l, or nil if l is nil.
func NewMatcher(l *Layout) *Matcher {
	if l == nil {
		return nil
	}
	m := &Matcher{Layout: l}
	if i := slices.IndexFunc(l.elements, func(s layoutElement) bool { return s.kind == elementSecond }); i > 0 && l.elements[i-1].kind == elementLiteral {
		m.secondsElementIndex = i
	}
	return m
}

// match behaves like [Layout.match], but uses and updates the cache.
func (m *Matcher) match(text []byte, pos int, dt *dateTime) int {
	if m.hasCachedText(text[min(pos, len(text)):]) {
		*dt = m.cachedTime
		return pos + len(m.cachedText) - 1
	}
	end := pos + len(m.cachedPrefix)
	if len(m.cachedPrefix) > 0 && end <= len(text) && string(text[pos:end]) == string(m.cachedPrefix) {
		*dt = m.cachedPrefixTime
	} else {
		*dt = dateTime{month: 1, day: 1}
		if end = dt.parseElements(m.elements[:m.secondsElementIndex], text, pos); end == NoMatch {
			return NoMatch
		}
		m.cachedPrefix = append(m.cachedPrefix[:0], text[pos:end]...)
		m.cachedPrefixTime = *dt
	}
	end = m.matchRemainingElements(m.elements[m.secondsElementIndex:], text, end, dt)
	// A bracket or quote always terminates a timestamp, so the complete text can be cached.
	if c := lex.ByteAt(text, end); dt.nanos == 0 && (c == ']' || c == '"') {
		m.cachedText = append(m.cachedText[:0], text[pos:end+1]...)
		m.cachedTime = *dt
	}
	return end
}

// hasCachedText reports whether text starts with cachedText.
func (m *Matcher) hasCachedText(text []byte) bool {
	return len(m.cachedText) > 0 && len(text) >= len(m.cachedText) && string(text[:len(m.cachedText)]) == string(m.cachedText)
}
