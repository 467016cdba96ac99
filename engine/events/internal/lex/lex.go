// Package lex provides the byte-scanning functions shared by the event and timestamp parsers.
package lex

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// ByteAt returns text[i], or 0 if i is out of range.
func ByteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// SkipDigits returns the offset after the digits at text[i:].
func SkipDigits(text []byte, i int) int {
	for i < len(text) && IsDigit(text[i]) {
		i++
	}
	return i
}

// maxUnescapeBytes is the maximum length of a string whose escape sequences Unquote decodes.
const maxUnescapeBytes = 1 << 10

// Unquote returns the content of a valid, quoted JSON string. It allocates only if the string has escape sequences.
func Unquote(quoted []byte) []byte {
	if len(quoted) <= maxUnescapeBytes && bytes.IndexByte(quoted, '\\') >= 0 {
		return []byte(gjson.ParseBytes(quoted).Str)
	}
	return quoted[1 : len(quoted)-1]
}

// MeasureEscape returns the length in bytes of the ECMA-48 escape sequence at text[0], which must be ESC.
func MeasureEscape(text []byte) int {
	i, minFinal := 1, byte('0')
	switch ByteAt(text, 1) {
	case '[': // CSI: parameter and intermediate bytes, then a final byte
		i, minFinal = 2, '@'
	case ']': // OSC: ends at BEL, or at the ESC that starts the string terminator
		return 2 + max(bytes.IndexAny(text[2:], "\a\x1b"), 0)
	}
	for i < len(text) && ' ' <= text[i] && text[i] < minFinal {
		i++
	}
	return min(i+1, len(text))
}
