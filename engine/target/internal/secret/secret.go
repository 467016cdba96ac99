// Package secret locates credentials by their context, and masks them even if a server has encoded or
// truncated them.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// Mask is the text that replaces a secret.
	Mask = "***"
	// matchWindowBytes is the length of the sliding window for matching secrets: any substring of a secret with this length is
	// masked.
	matchWindowBytes = 8
	// maxEncodingDepth is the number of nested encodings under which a secret is still recognized.
	maxEncodingDepth = 2
	// LookaheadBytes is how many bytes past a truncation point are needed to recognize a secret that spans it.
	LookaheadBytes = 32 * matchWindowBytes
)

// escapePattern matches one percent-encoded byte, backslash escape or HTML character reference.
var escapePattern = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\.|&#?\w{2,8};`)

// A Set is a set of secrets. The zero value is empty. It is safe for concurrent use after the last call to Add.
type Set struct {
	substrings       map[string]bool // normalized substrings of each variant of each secret, of up to matchWindowBytes
	substringLengths []int           // distinct lengths of the keys of substrings
}

// Add adds value to the set, along with its trimmed, unescaped and base64 variants.
func (s *Set) Add(value string) {
	s.addVariant(value)
	s.addVariant(strings.TrimSpace(value))
	decoded, _ := decodeEscapes(value, make([]int, len(value)+1))
	s.addVariant(decoded)
	// A value has three base64 encodings, depending on its offset modulo 3.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for prefixLength := range 3 {
			encoded := encoding.EncodeToString([]byte(strings.Repeat("\x00", prefixLength) + value))
			start := (8*prefixLength + 5) / 6
			end := 8 * (prefixLength + len(value)) / 6
			if end-start >= matchWindowBytes/2 {
				s.addVariant(encoded[start:end])
			}
		}
	}
}

func (s *Set) addVariant(variant string) {
	length := min(len(variant), matchWindowBytes)
	if length == 0 {
		return
	}
	if s.substrings == nil {
		s.substrings = map[string]bool{}
	}
	if !slices.Contains(s.substringLengths, length) {
		s.substringLengths = append(s.substringLengths, length)
	}
	variant = normalizeForMatching(variant)
	for i := 0; i+length <= len(variant); i++ {
		s.substrings[variant[i:i+length]] = true
	}
}

// normalizeForMatching converts ASCII letters to lower case, and "+" and control characters to spaces, since
// servers often change these. Byte offsets are preserved.
func normalizeForMatching(text string) string {
	normalized := []byte(text)
	for i, b := range normalized {
		switch {
		case 'A' <= b && b <= 'Z':
			normalized[i] = b + 'a' - 'A'
		case b == '+' || b < ' ':
			normalized[i] = ' '
		}
	}
	return string(normalized)
}

// decodeEscapes removes one layer of escaping from text. offsets maps each index of text, including
// len(text), to an offset in the original input. The returned slice is the same mapping for the decoded
// text.
func decodeEscapes(text string, offsets []int) (string, []int) {
	var decoded strings.Builder
	var decodedOffsets []int
	start := 0
	for _, span := range escapePattern.FindAllStringIndex(text, -1) {
		unescaped := decodeEscapeSequence(text[span[0]:span[1]])
		decoded.WriteString(text[start:span[0]] + unescaped)
		decodedOffsets = append(decodedOffsets, offsets[start:span[0]]...)
		decodedOffsets = append(decodedOffsets, slices.Repeat(offsets[span[0]:span[0]+1], len(unescaped))...)
		start = span[1]
	}
	return decoded.String() + text[start:], append(decodedOffsets, offsets[start:]...)
}

func decodeEscapeSequence(escaped string) string {
	if escaped[0] == '&' {
		return html.UnescapeString(escaped)
	}
	if escaped[0] == '%' || len(escaped) == len(`\x00`) && escaped[1] == 'x' {
		unescaped, _ := url.PathUnescape("%" + escaped[len(escaped)-2:])
		return unescaped
	}
	unescaped := escaped[1:] // the fallback if escaped is not a valid JSON escape
	_ = json.Unmarshal([]byte(`"`+escaped+`"`), &unescaped)
	return unescaped
}

// OccursIn reports whether text contains any secret in the set.
func (s *Set) OccursIn(text string) bool {
	if len(s.substrings) == 0 {
		return false
	}
	isSecret := make([]bool, len(text))
	s.markSecretBytes(text, isSecret)
	return slices.Contains(isSecret, true)
}

// markSecretBytes sets isSecret[i] for each byte i of text that is part of a secret.
func (s *Set) markSecretBytes(text string, isSecret []bool) {
	if len(s.substrings) == 0 {
		return
	}
	offsets := make([]int, len(text)+1)
	for i := range offsets {
		offsets[i] = i
	}
	for range 1 + maxEncodingDepth {
		normalized := normalizeForMatching(text)
		for _, length := range s.substringLengths {
			for i := 0; i+length <= len(normalized); i++ {
				if s.substrings[normalized[i:i+length]] {
					for offset := offsets[i]; offset < offsets[i+length]; offset++ {
						isSecret[offset] = true
					}
				}
			}
		}
		text, offsets = decodeEscapes(text, offsets)
	}
}
