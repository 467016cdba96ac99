package chart

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/takt/takt/ui/theme"
)

// widthCondition measures characters of ambiguous width as one cell, regardless of the locale.
var widthCondition = &runewidth.Condition{StrictEmojiNeutral: true}

// runeWidth returns the width of r in cells. It returns 0 for control characters, so they are never drawn.
func runeWidth(r rune) int {
	if r >= ' ' && r <= '~' || r >= '─' && r <= '◗' || r >= '⠀' && r <= '⣿' {
		return 1
	}
	if unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) {
		return 0
	}
	return widthCondition.RuneWidth(r)
}

// TextWidth returns the width of text in cells.
func TextWidth(text string) (width int) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// DrawText draws text at x, y and returns the next free column. Truncated text ends in an ellipsis.
func (c Canvas) DrawText(x, y int, text string, style theme.Style) int {
	limit := c.W
	if x+TextWidth(strings.TrimRight(text, " ")) > c.W && x < c.W {
		limit--
		c.SetGlyph(limit, y, '…', style)
	}
	for _, r := range text {
		width := runeWidth(r)
		if width > 0 && x >= 0 && x+width <= limit {
			c.storeGlyph(x, y, r, style)
			if width == 2 {
				c.storeGlyph(x+1, y, wideGlyphContinuation, style)
			}
		}
		x += width
	}
	return x
}

// DrawTextRight draws text in row y so that it ends before column end, and returns its first column.
func (c Canvas) DrawTextRight(end, y int, text string, style theme.Style) int {
	x := max(0, end-TextWidth(text))
	c.DrawText(x, y, text, style)
	return x
}

// A Span is a run of text in one style.
type Span struct {
	Text  string
	Style theme.Style
}

// DrawSpans draws spans consecutively from x, y and returns the next free column.
func (c Canvas) DrawSpans(x, y int, spans ...Span) int {
	for _, s := range spans {
		x = c.DrawText(x, y, s.Text, s.Style)
	}
	return x
}

// SpansWidth returns the total width of spans in cells.
func SpansWidth(spans ...Span) (width int) {
	for _, s := range spans {
		width += TextWidth(s.Text)
	}
	return width
}

// NewSpans returns one span in style for each of texts.
func NewSpans(style theme.Style, texts ...string) []Span {
	spans := make([]Span, len(texts))
	for i, text := range texts {
		spans[i] = Span{text, style}
	}
	return spans
}

// DrawCentredSpans draws spans horizontally centred in row y.
func (c Canvas) DrawCentredSpans(y int, spans ...Span) {
	c.DrawSpans(max(c.W-SpansWidth(spans...), 0)/2, y, spans...)
}

// DrawAnnotation draws spans to the right or else to the left of the cell at x, y. It returns false if neither side is blank.
func (c Canvas) DrawAnnotation(x, y int, spans ...Span) bool {
	width := SpansWidth(spans...)
	for _, from := range [...]int{x + 2, x - 1 - width} {
		if c.IsBlank(from, y, width) {
			c.DrawSpans(from, y, spans...)
			return true
		}
	}
	return false
}

// truncateText removes unprintable characters from text, and truncates it with an ellipsis if it is wider than width.
func truncateText(text string, width int) string {
	var out strings.Builder
	suffix := ""
	if TextWidth(text) > width && width > 0 {
		suffix = "…"
		width--
	}
	for _, r := range text {
		w := runeWidth(r)
		if w > width {
			break
		}
		if w > 0 {
			out.WriteRune(r)
		}
		width -= w
	}
	return out.String() + suffix
}
