package events

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxExcerptBytes is the maximum number of input bytes that an error message quotes.
const maxExcerptBytes = 40

// quoteFirstLinePrefix returns the start of the first line of text, escaped and in backquotes, for an error message.
func quoteFirstLinePrefix(text []byte) string {
	text = text[:min(len(text), maxExcerptBytes+1)]
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	if len(text) <= maxExcerptBytes {
		return "`" + escapeUnprintable(string(text)) + "`"
	}
	return "`" + escapeUnprintable(strings.ToValidUTF8(string(text[:maxExcerptBytes]), "")) + "...`"
}

// quoteLastLineSuffix returns the end of the last line of text, escaped and in backquotes, for an error message.
func quoteLastLineSuffix(text []byte) string {
	text = bytes.TrimLeft(text[bytes.LastIndexByte(text, '\n')+1:], " \t")
	if len(text) <= maxExcerptBytes {
		return "`" + escapeUnprintable(string(text)) + "`"
	}
	return "`..." + escapeUnprintable(strings.ToValidUTF8(string(text[len(text)-maxExcerptBytes:]), "")) + "`"
}

// escapeUnprintable escapes the control and other unprintable characters in text. Unlike %q it does not escape
// quotes, which are frequent in JSON.
func escapeUnprintable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == utf8.RuneError || strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
