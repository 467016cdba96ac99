package chart

import (
	"math"

	"github.com/NimbleMarkets/ntcharts/v2/barchart"
	"github.com/NimbleMarkets/ntcharts/v2/canvas"
	"github.com/NimbleMarkets/ntcharts/v2/canvas/runes"
	"github.com/NimbleMarkets/ntcharts/v2/sparkline"

	"github.com/takt/takt/ui/theme"
)

// A Bar is one bar of a bar chart.
type Bar struct {
	X, Width      int // the left edge and the width, in columns; a Width of 0 is treated as 1
	Value         float64
	Style         theme.Style
	FallbackGlyph rune // if not 0, replaces the block glyphs when the theme has no colour
}

// DrawBars draws bars upward from the bottom of c; maxValue is the value of a full-height bar. Any positive value is
// visible, and a bar above maxValue ends in an arrow. To stack bars, pass the total first and then the bar that overlays
// it.
func (c Canvas) DrawBars(maxValue float64, bars ...Bar) {
	for _, b := range bars {
		fraction := b.Value / maxValue
		height := toEighths(fraction, c.H)
		if height == 0 {
			continue
		}
		// Each bar is cached separately, so scrolling causes no cache misses.
		sprite := getOrRenderSprite(newCacheKey("bar", height), func() []spriteCell { return renderBar(height) })
		rows := (height + 7) / 8
		for x := max(b.X, 0); x < min(b.X+max(b.Width, 1), c.W); x++ {
			for _, m := range sprite {
				c.drawBarCell(x, c.H-rows+int(m.y), m.glyph, b)
			}
			if fraction > 1.001 {
				c.SetGlyph(x, 0, '▲', b.Style)
			}
		}
	}
}

func (c Canvas) drawBarCell(x, y int, glyph rune, b Bar) {
	style := b.Style
	existing := c.cellAt(x, y)
	if existing.glyph == SolidStroke && glyph != SolidStroke && c.Theme().HasBackgrounds() {
		style = style.WithBackground(existing.style)
	}
	if b.FallbackGlyph != 0 {
		glyph = c.SelectGlyph(glyph, b.FallbackGlyph)
	}
	c.SetGlyph(x, y, glyph, style)
}

// toEighths converts a fraction of rows to eighths of a row. It returns at least 1 for a positive fraction, and 0 for NaN.
func toEighths(fraction float64, rows int) int {
	if !(fraction > 0) || rows == 0 {
		return 0
	}
	return max(int(math.Round(clampFraction(fraction)*float64(8*rows))), 1)
}

// renderBar renders a bar of height eighths of a row with ntcharts.
func renderBar(height int) []spriteCell {
	rows := (height + 7) / 8
	model := barchart.New(1, rows, barchart.WithNoAxis(), barchart.WithNoAutoMaxValue(), barchart.WithMaxValue(float64(8*rows)))
	model.Push(barchart.BarData{Values: []barchart.BarValue{{Value: float64(height)}}})
	model.Draw()
	return copyChartCells(&model.Canvas)
}

// DrawSparkline draws the last c.W values in the first row, right-aligned, one per column. maxValue is the full height.
func (c Canvas) DrawSparkline(values []float64, maxValue float64, style theme.Style) {
	values = values[max(len(values)-c.W, 0):]
	if len(values) == 0 {
		return
	}
	k := newCacheKey("sparkline")
	for _, v := range values {
		k = extendKey(k, toEighths(v/maxValue, 1))
	}
	c.drawSprite(c.W-len(values), 0, getOrRenderSprite(k, func() []spriteCell {
		model := sparkline.New(len(values), 1, sparkline.WithNoAutoMaxValue(), sparkline.WithMaxValue(8))
		for _, v := range values {
			model.Push(float64(toEighths(v/maxValue, 1)))
		}
		model.DrawColumnsOnly()
		return copyChartCells(&model.Canvas)
	}), style)
}

// copyChartCells returns the non-blank cells of an ntcharts canvas. Reading the cells is much faster than calling View.
func copyChartCells(source *canvas.Model) (sprite []spriteCell) {
	for y := range source.Height() {
		for x := range source.Width() {
			if glyph := source.Cell(canvas.Point{X: x, Y: y}).Rune; glyph != runes.Null {
				sprite = append(sprite, spriteCell{x: int32(x), y: int32(y), glyph: glyph})
			}
		}
	}
	return sprite
}
