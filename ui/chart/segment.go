package chart

import (
	"math"

	"github.com/NimbleMarkets/ntcharts/v2/canvas/runes"

	"github.com/takt/takt/ui/theme"
)

// The stroke glyphs for [Canvas.DrawSegment]. Any other glyph is drawn in whole cells.
const (
	SolidStroke  = '█' // resolution: half a cell at the start, an eighth at the end
	ThinStroke   = '━' // resolution: half a cell
	LowStroke    = '▆' // a partial-height block, which leaves a gap between adjacent rows
	DottedStroke = '·' // drawn only in blank cells
)

// DrawSegment draws a horizontal segment in row y between the fractional columns from and to, as returned by [TimeAxis.Position]. Even a
// zero-length segment is visible. The segments of a row must be drawn from left to right.
func (c Canvas) DrawSegment(y int, from, to float64, stroke rune, style theme.Style) {
	if !(from <= to) || to < 0 || to == 0 && from < 0 || from >= float64(c.W) {
		return
	}
	from, to = max(from, 0), min(to, float64(c.W))
	first, end := int(from), int(math.Ceil(to))
	if stroke != SolidStroke && stroke != ThinStroke {
		first, end = min(int(from+0.5), c.W-1), int(to+0.5)
	}
	for x := first; x < max(end, first+1); x++ {
		left, right := max(from-float64(x), 0), min(to-float64(x), 1)
		switch {
		case x > first && right < 1.0/16: // below the resolution of the block glyphs
		case stroke == SolidStroke:
			c.drawPartialBlock(x, y, left, right, style)
		case stroke == ThinStroke && left >= 0.5 && c.IsBlank(x, y, 1):
			c.SetGlyph(x, y, '╺', style)
		case stroke == ThinStroke && right <= 0.5:
			c.SetGlyph(x, y, '╸', style)
		case stroke != DottedStroke || c.IsBlank(x, y, 1):
			c.SetGlyph(x, y, stroke, style)
		}
	}
}

// drawPartialBlock fills the cell at x, y between left and right, which are fractions of its width.
func (c Canvas) drawPartialBlock(x, y int, left, right float64, style theme.Style) {
	target := c.cellAt(x, y)
	if target == nil {
		return
	}
	isContinuation := left > 0 && target.glyph > SolidStroke && target.glyph <= runes.LeftBlockOne // the previous segment ends in this cell
	switch {
	case isContinuation && right > 0.75 && c.Theme().HasBackgrounds():
		target.style = target.style.WithBackground(style)
	case isContinuation || left < 0.25:
		c.SetGlyph(x, y, runes.LeftBlockElementFromFloat64(max(right, 0.125)), style)
	case right > 0.75:
		c.SetGlyph(x, y, '▐', style)
	default:
		c.SetGlyph(x, y, runes.LeftBlockElementFromFloat64(max(right-left, 0.125)), style)
	}
}

// DrawBracket draws a horizontal bracket in row y across the columns [x, end). label is drawn inside the bracket if
// there is enough width, and otherwise beside the bracket.
func (c Canvas) DrawBracket(x, end, y int, label string, style theme.Style) {
	c.FillRow(x, end, y, '─', style)
	c.SetGlyph(x, y, '╰', style)
	c.SetGlyph(end-1, y, '╯', style)
	if end-x < 2 {
		c.SetGlyph(x, y, '╵', style)
	}
	switch width := TextWidth(label); {
	case width == 0:
	case width+4 <= end-x:
		c.DrawText((x+end-width)/2-1, y, " "+label+" ", style)
	case end+1+width <= c.W:
		c.DrawText(end+1, y, label, style)
	default:
		c.DrawTextRight(x-1, y, label, style)
	}
}

// DrawProgressBar draws a progress bar in the first row, filled to fraction (0 to 1).
func (c Canvas) DrawProgressBar(fraction float64, style theme.Style) {
	track := '─'
	if c.Theme().HasBackgrounds() {
		track = ThinStroke
	}
	c.FillRow(0, c.W, 0, track, theme.Border)
	c.FillRow(0, int(clampFraction(fraction)*float64(c.W)+0.5), 0, ThinStroke, style)
}

// DrawSlider draws a slider in the first row with its handle at fraction (0 to 1). Call [Canvas.MarkZone] to receive mouse events.
func (c Canvas) DrawSlider(fraction float64, style theme.Style) {
	c.DrawProgressBar(fraction, style)
	c.SetGlyph(int(clampFraction(fraction)*float64(c.W-1)+0.5), 0, '●', theme.Text|theme.Bold)
}

// DrawDots draws count dots, at most width, and returns the next free column. If count exceeds width, the last dot is "+".
func (c Canvas) DrawDots(x, y, width, count int, style theme.Style) int {
	end := x + max(min(count, width), 0)
	c.FillRow(x, end, y, '●', style)
	if count > width && width > 0 {
		c.SetGlyph(end-1, y, '+', style)
	}
	return end
}
