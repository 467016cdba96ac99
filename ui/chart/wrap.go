package chart

import (
	"strings"
	"unicode"

	"github.com/takt/takt/ui/theme"
)

type styledRune struct {
	glyph rune
	style theme.Style
}

// flattenSpans returns the printable runes of spans, with leading and trailing whitespace removed and consecutive
// whitespace collapsed to one space.
func flattenSpans(spans []Span) []styledRune {
	flattened := make([]styledRune, 0, SpansWidth(spans...))
	for _, s := range spans {
		for _, r := range s.Text {
			switch {
			case !unicode.IsSpace(r) && runeWidth(r) > 0:
				flattened = append(flattened, styledRune{r, s.Style})
			case unicode.IsSpace(r) && len(flattened) > 0 && flattened[len(flattened)-1].glyph != ' ':
				flattened = append(flattened, styledRune{' ', s.Style})
			}
		}
	}
	if len(flattened) > 0 && flattened[len(flattened)-1].glyph == ' ' {
		return flattened[:len(flattened)-1]
	}
	return flattened
}

// cutLine splits text into a non-empty first line of at most width columns, and the remainder.
func cutLine(text []styledRune, width int) (line, rest []styledRune) {
	space := 0
	for i, l := range text {
		if l.glyph == ' ' {
			space = i
		}
		width -= runeWidth(l.glyph)
		switch {
		case width >= 0 || i == 0:
		case space > 0:
			return text[:space], text[space+1:]
		default:
			return text[:i], text[i:]
		}
	}
	return text, nil
}

// mergeRunes merges adjacent runes of the same style into spans.
func mergeRunes(line []styledRune) (spans []Span) {
	var text strings.Builder
	for i, l := range line {
		text.WriteRune(l.glyph)
		if i == len(line)-1 || line[i+1].style != l.style {
			spans = append(spans, Span{text.String(), l.style})
			text.Reset()
		}
	}
	return spans
}

// WrapSpans wraps spans to lines of width columns. It breaks at spaces, and inside a word that is longer than a line.
func WrapSpans(width int, spans ...Span) (lines [][]Span) {
	for rest := flattenSpans(spans); len(rest) > 0; {
		var line []styledRune
		line, rest = cutLine(rest, width)
		lines = append(lines, mergeRunes(line))
	}
	return lines
}

// WrapText is [WrapSpans] for plain text.
func WrapText(text string, width int) (lines []string) {
	for _, line := range WrapSpans(width, Span{Text: text}) {
		lines = append(lines, line[0].Text)
	}
	return lines
}

// DrawWrappedSpans draws spans wrapped to the width of c, and returns the number of rows used. Truncated text ends in an ellipsis.
func (c Canvas) DrawWrappedSpans(spans ...Span) int {
	lines := WrapSpans(c.W, spans...)
	rows := min(len(lines), c.H)
	for y, line := range lines[:rows] {
		end := c.DrawSpans(0, y, line...)
		if y == rows-1 && rows < len(lines) {
			c.SetGlyph(min(end, c.W-1), y, '…', line[len(line)-1].Style)
		}
	}
	return rows
}

// EmphasizeNumbers splits text into spans of style, and makes each word that starts with a digit bold.
func EmphasizeNumbers(text string, style theme.Style) (spans []Span) {
	for word := range strings.SplitAfterSeq(text, " ") {
		span := Span{word, style}
		if word != "" && word[0] >= '0' && word[0] <= '9' {
			span.Style |= theme.Bold
		}
		spans = append(spans, span)
	}
	return spans
}

// DrawParagraph is like [Canvas.DrawWrappedSpans] for text in one style, with numbers in bold.
func (c Canvas) DrawParagraph(text string, style theme.Style) int {
	return c.DrawWrappedSpans(EmphasizeNumbers(text, style)...)
}
