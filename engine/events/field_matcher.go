package events

import (
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
)

// defaultTimeField is the time field that is assumed when the first event is too large for format detection.
const defaultTimeField = "timestamp"

// A byteRange is the half-open range of byte offsets [start, end).
type byteRange struct{ start, end int }

func (s byteRange) sliceOf(window []byte) []byte { return window[s.start:s.end] }

// A matchKind grades how well a key matches the time field; higher is better. The first key with the highest grade
// wins.
type matchKind uint8

const (
	noMatch matchKind = iota
	caseInsensitiveMatch
	exactMatch
)

// A fieldMatcher holds the path of the time field, and the best matching key of the last scan.
type fieldMatcher struct {
	path       string // dotted path; empty if no field is required
	ignoreCase bool

	bestMatch  matchKind
	valueRange byteRange // the value of the best matching key, in the window
}

// matchKey compares a quoted JSON key with path. If the key is only a dotted prefix of path, it returns noMatch and
// the remaining path to search for in the key's value. A key may itself contain dots.
func (f *fieldMatcher) matchKey(quoted []byte, path string) (m matchKind, remainingPath string) {
	key := quoted[1 : len(quoted)-1]
	if string(key) == path {
		return exactMatch, ""
	}
	// Fast path: most keys differ from path in their first letter, ignoring case.
	if len(key) > 0 && key[0]|0x20 != path[0]|0x20 && key[0] != '\\' {
		return noMatch, ""
	}
	key = lex.Unquote(quoted)
	switch {
	case string(key) == path:
		return exactMatch, ""
	case len(key) < len(path) && path[len(key)] == '.' && string(key) == path[:len(key)]:
		return noMatch, path[len(key)+1:]
	case f.ignoreCase && len(key) == len(path) && strings.EqualFold(string(key), path):
		return caseInsensitiveMatch, ""
	default:
		return noMatch, ""
	}
}
