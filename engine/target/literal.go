package target

import "github.com/takt/takt/engine/target/internal/template"

// LiteralFilePrefix is the prefix, as in @literal:NAME, that disables the placeholders in a body or header file.
const LiteralFilePrefix = template.LiteralFilePrefix

// Escape escapes the placeholders in text, so that a [Config] field sends text unchanged: {n} becomes {literal.n}.
func Escape(text string) string { return template.Escape(text) }

// FindEscapable returns the first part of text that [Escape] changes, or "".
func FindEscapable(text string) string { return template.FindEscapable(text) }

// CutFileName parses "@NAME" and "@literal:NAME", as in Config.Data and Config.Headers.
func CutFileName(text string) (name string, isLiteral, isFile bool) {
	return template.CutFileName(text)
}

// Unescape is the inverse of [Escape].
func Unescape(text string) string { return template.Unescape(text) }
