package events

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
)

// scanString scans a JSON string, which need not be valid UTF-8.
func (s *jsonScanner) scanString(i int) int {
	for i++; ; i++ {
		for w := s.src.window; i+8 <= len(w); i += 8 {
			if mask := maskStringSpecialBytes(binary.LittleEndian.Uint64(w[i:])); mask != 0 {
				i += bits.TrailingZeros64(mask) / 8
				if w[i] == '"' {
					return i + 1
				}
				break
			}
		}
		switch c := s.src.byteAt(i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return s.recordErrorAt(i)
		case c == '\\':
			end := s.scanEscape(i)
			if end == invalidOffset {
				return invalidOffset
			}
			i = end - 1
		}
	}
}

// maskStringSpecialBytes tests the eight bytes of token in parallel. The lowest set bit of the result is in the first byte
// that is a quote, a backslash or a control character.
func maskStringSpecialBytes(token uint64) uint64 {
	quoteMask := (token ^ '"'*byteLowBitsMask) - byteLowBitsMask
	backslashMask := (token ^ '\\'*byteLowBitsMask) - byteLowBitsMask
	controlMask := token - ' '*byteLowBitsMask
	return (quoteMask | backslashMask | controlMask) &^ token & byteHighBitsMask
}

func (s *jsonScanner) scanEscape(i int) int {
	switch s.src.byteAt(i + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for j := i + 2; j < i+6; j++ {
			if strings.IndexByte("0123456789abcdefABCDEF", s.src.byteAt(j)) < 0 {
				return s.recordErrorAt(j)
			}
		}
		return i + 6
	default:
		return s.recordErrorAt(i + 1)
	}
}

func (s *jsonScanner) scanKeyword(i int, keyword string) int {
	for j := range len(keyword) {
		if s.src.byteAt(i+j) != keyword[j] {
			return s.recordErrorAt(i + j)
		}
	}
	return i + len(keyword)
}

func (s *jsonScanner) scanNumber(i int) int {
	// Fast path: a positive integer that is entirely in the window.
	if end := lex.SkipDigits(s.src.window, i); end > i && s.src.window[i] != '0' {
		if c := s.src.peek(end); c == ',' || c == '}' {
			return end
		}
	}
	if s.src.byteAt(i) == '-' {
		i++
	}
	if s.src.byteAt(i) == 'I' {
		return s.scanKeyword(i, "Infinity")
	}
	if s.src.byteAt(i) == '0' {
		i++
	} else if i = s.scanDigits(i); i == invalidOffset {
		return invalidOffset
	}
	if s.src.byteAt(i) == '.' {
		if i = s.scanDigits(i + 1); i == invalidOffset {
			return invalidOffset
		}
	}
	if c := s.src.byteAt(i); c != 'e' && c != 'E' {
		return i
	}
	if c := s.src.byteAt(i + 1); c == '+' || c == '-' {
		i++
	}
	return s.scanDigits(i + 1)
}

// scanDigits scans one or more digits.
func (s *jsonScanner) scanDigits(i int) int {
	start := i
	for lex.IsDigit(s.src.byteAt(i)) {
		i = lex.SkipDigits(s.src.window, i)
	}
	if i == start {
		return s.recordErrorAt(i)
	}
	return i
}
