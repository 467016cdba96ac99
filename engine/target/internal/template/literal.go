package template

import (
	"regexp"
	"strings"
)

const (
	escapePrefix = "literal."
	// escapableExpr matches the part of a placeholder, escaped any number of times, after its opening
	// brace. A URL copied from a browser has a backslash before the closing brace.
	escapableExpr = `((?:literal\.)*(?:` + placeholderNameExpr + `)\\?\})`

	// LiteralFilePrefix is the prefix, as in @literal:NAME, that disables the placeholders in a file.
	LiteralFilePrefix = "literal:"
)

var (
	escapablePattern = regexp.MustCompile(`\{` + escapableExpr)
	escapedPattern   = regexp.MustCompile(`\{` + regexp.QuoteMeta(escapePrefix) + escapableExpr)
)

// Escape returns a template that produces text unchanged: {n} becomes {literal.n}.
func Escape(text string) string {
	return escapablePattern.ReplaceAllString(text, "{"+escapePrefix+"$1")
}

// Unescape is the inverse of [Escape].
func Unescape(text string) string {
	if !strings.Contains(text, "{"+escapePrefix) {
		return text
	}
	return escapedPattern.ReplaceAllString(text, "{$1")
}

// FindEscapable returns the first part of text that [Escape] changes, or "".
func FindEscapable(text string) string { return escapablePattern.FindString(text) }

// CutFileName returns the NAME in "@NAME" or "@literal:NAME". isFile is false if text has neither form.
func CutFileName(text string) (name string, isLiteral, isFile bool) {
	if name, isFile = strings.CutPrefix(text, "@"); isFile {
		name, isLiteral = strings.CutPrefix(name, LiteralFilePrefix)
	}
	return name, isLiteral, isFile
}
