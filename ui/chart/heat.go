package chart

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/NimbleMarkets/ntcharts/v2/canvas"
	"github.com/NimbleMarkets/ntcharts/v2/heatmap"
	"github.com/NimbleMarkets/ntcharts/v2/linechart"

	"github.com/takt/takt/ui/theme"
)

// A HeatBin is one bin of a heat map, which is half a cell high.
type HeatBin struct {
	Intensity float64     // in the range 0 to 1; any positive value is visible
	Hue       theme.Style // theme.Work, theme.Waiting or theme.Wasted
}

// DrawHeatMap fills c with c.W columns of 2*c.H bins, with bin 0 at the bottom. It calls getBin once for each bin. Below 256
// colours, each cell shows its more intense bin as a shading glyph.
func (c Canvas) DrawHeatMap(binAt func(column, bin int) HeatBin) {
	if c.H == 0 {
		return
	}
	bins := make([]HeatBin, 2*c.H)
	for x := range c.W {
		// Each column is cached separately, so scrolling renders only the newest column.
		k := newCacheKey("heat", c.H)
		for i := range bins {
			bins[i] = binAt(x, i)
			if fraction := clampFraction(bins[i].Intensity); fraction > 0 {
				k = extendKey(k, [...]int{i, int(fraction * theme.HeatLevelCount), int(bins[i].Hue)})
			}
		}
		for _, m := range getOrRenderSprite(k, func() []spriteCell { return renderHeatColumn(bins) }) {
			glyph, style := m.glyph, m.style
			if !c.Theme().HasBackgrounds() {
				glyph, style = selectHeatFallback(style)
			}
			c.storeGlyph(x, int(m.y), glyph, style)
		}
	}
}

var heatHues = [...]theme.Style{theme.Work, theme.Waiting, theme.Wasted}

// selectHeatFallback returns the shading glyph and the hue that represent the more intense of the two heat colours in style.
func selectHeatFallback(style theme.Style) (rune, theme.Style) {
	weights := [theme.HeatLevelCount]rune{'·', '░', '░', '▓', '▓', '█'}
	for level := theme.HeatLevelCount - 1; level >= 0; level-- {
		for _, hue := range heatHues {
			if colour := theme.HeatColour(hue, level); colour == style.Foreground() || colour == style.Background() {
				return weights[level], hue
			}
		}
	}
	return 0, theme.Text
}

// renderHeatColumn renders one column of bins with ntcharts, two bins per cell.
func renderHeatColumn(bins []HeatBin) (sprite []spriteCell) {
	area := linechart.New(1, len(bins), 0, 1, 0, float64(len(bins)), linechart.WithXYSteps(0, 0))
	model := heatmap.Model{Model: area, ColorScale: make([]color.Color, theme.HeatLevelCount)}
	model.SetValueRange(0, 1)
	for i, bin := range bins {
		if bin.Intensity > 0 {
			for level := range model.ColorScale {
				model.ColorScale[level] = encodeColour(theme.HeatColour(bin.Hue, level))
			}
			model.DrawPoint(heatmap.NewHeatPointInt(0, i, clampFraction(bin.Intensity)))
		}
	}
	colour := func(y int) theme.Style {
		index, ok := model.Canvas.Cell(canvas.Point{Y: y}).Style.GetBackground().(lipgloss.ANSIColor)
		if !ok {
			return 0
		}
		return theme.Style(index - firstExtendedColourIndex)
	}
	for y := range len(bins) / 2 {
		switch upper, lower := colour(2*y), colour(2*y+1); {
		case lower != 0:
			sprite = append(sprite, spriteCell{0, int32(y), '▄', lower.WithBackground(upper)})
		case upper != 0:
			sprite = append(sprite, spriteCell{0, int32(y), '▀', upper})
		}
	}
	return sprite
}
