package format

import (
	"strings"
	"unicode"
)

// Printable makes untrusted text safe for a terminal. It replaces each whitespace
// character with a space, and removes other non-printable characters.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return -1
		}
		return r
	}, text)
}

// MaskURL masks the userinfo and the query of text, if it is or resembles a URL,
// so that user input can be included in a message.
func MaskURL(text string) string {
	const mask = "***"
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL {
		scheme += "://"
	} else {
		scheme, rest = "", text
	}
	if atIndex := strings.LastIndexByte(rest, '@'); atIndex >= 0 && (isURL || strings.Contains(rest[:atIndex], ":")) {
		rest = mask + rest[atIndex:]
	}
	if path, query, _ := strings.Cut(rest, "?"); query != "" {
		rest = path + "?" + mask
	}
	return scheme + rest
}

// ASCII replaces the unit "µs" in text with "us". Other non-ASCII characters are unchanged.
func ASCII(text string) string { return strings.ReplaceAll(text, "µs", "us") }
