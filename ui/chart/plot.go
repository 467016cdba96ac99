package chart

import (
	"math"
	"slices"

	"github.com/NimbleMarkets/ntcharts/v2/canvas"
	"github.com/NimbleMarkets/ntcharts/v2/canvas/graph"
	"github.com/NimbleMarkets/ntcharts/v2/canvas/runes"

	"github.com/takt/takt/ui/theme"
)

// A Plot is a canvas with x and y scales. [Canvas.DrawAxes] returns one with labelled axes; a struct literal has no axes.
type Plot struct {
	Canvas
	X, Y Scale
}

// DrawAxes draws each axis whose scale has labels, and returns the remaining plot area. The x axis takes two rows. The y axis
// takes gutter columns, which lets stacked charts align, or the width of its labels if gutter is 0.
func (c Canvas) DrawAxes(gutter int, x, y Scale) Plot {
	var axisArea Canvas
	if x.FormatLabel != nil {
		axisArea = c.CutBottom(2)
	}
	var yTicks []float64
	if y.FormatLabel != nil {
		yTicks = Plot{Canvas: c, Y: y}.selectYTicks()
	}
	if gutter == 0 {
		for _, v := range yTicks {
			gutter = max(gutter, TextWidth(y.FormatLabel(v))+1)
		}
	}
	left := c.CutLeft(gutter)
	p := Plot{c, x, y}
	for row := range left.H {
		if y.FormatLabel != nil {
			left.SetGlyph(left.W-1, row, runes.LineVertical, theme.Border)
		}
	}
	for _, v := range yTicks {
		row := p.rowOf(v)
		left.SubCanvas(0, 0, left.W-1, left.H).DrawTextRight(left.W-1, row, y.FormatLabel(v), theme.Label)
		left.SetGlyph(left.W-1, row, runes.LineVerticalLeft, theme.Border)
	}
	if x.FormatLabel != nil {
		p.drawXAxis(axisArea, left.W)
	}
	return p
}

// selectYTicks returns the tick values of the y axis. On a linear scale it drops ticks until their rows are evenly spaced,
// because rounding closely spaced ticks to rows would misrepresent the scale.
func (p Plot) selectYTicks() []float64 {
	const minUnevenSpacing = 3 // in rows; at this spacing a rounding error of one row is unnoticeable
	allTicks := p.Y.computeTicks(p.H / 2)
	for stride := 1; ; stride++ {
		var values []float64
		var gaps []int
		for i := 0; i < len(allTicks); i += stride {
			values = append(values, allTicks[i])
			if i > 0 {
				gaps = append(gaps, p.rowOf(allTicks[i-stride])-p.rowOf(allTicks[i]))
			}
		}
		if p.Y.IsLogarithmic || len(gaps) < 2 || slices.Min(gaps) >= minUnevenSpacing || slices.Min(gaps) == slices.Max(gaps) {
			return values
		}
	}
}

func (p Plot) rowOf(y float64) int { return p.dotAt(0, p.Y.Normalize(y)).Y / 4 }

func (p Plot) drawXAxis(axisArea Canvas, gutter int) {
	axisArea.FillRow(gutter, axisArea.W, 0, runes.LineHorizontal, theme.Border)
	axisArea.SetGlyph(gutter-1, 0, runes.LineUpRight, theme.Border)
	nextFreeColumn := 0
	for _, v := range p.X.computeTicks(p.W / 8) {
		column, label := gutter+p.dotAt(p.X.Normalize(v), 0).X/2, p.X.FormatLabel(v)
		from := max(min(column-TextWidth(label)/2, axisArea.W-TextWidth(label)), 0)
		if from >= nextFreeColumn {
			axisArea.SetGlyph(column, 0, runes.LineHorizontalDown, theme.Border)
			nextFreeColumn = axisArea.DrawText(from, 1, label, theme.Label) + 1
		}
	}
}

// dotAt returns the coordinates of the braille dot at the fractions x and y of the plot's width and height.
func (p Plot) dotAt(x, y float64) canvas.Point {
	return canvas.Point{
		X: int(math.Round(clampFraction(x) * float64(max(2*p.W-1, 0)))),
		Y: int(math.Round((1 - clampFraction(y)) * float64(max(4*p.H-1, 0)))),
	}
}

// LocatePoint returns the cell that contains the data point x, y. For a point outside the plot, it returns the nearest cell and
// false.
func (p Plot) LocatePoint(x, y float64) (column, row int, ok bool) {
	x, y = p.X.Normalize(x), p.Y.Normalize(y)
	dot := p.dotAt(x, y)
	return dot.X / 2, dot.Y / 4, isInUnitRange(x) && isInUnitRange(y)
}

// DrawPoint draws glyph at the data point x, y, and label in the nearest row with free space. It ignores a point outside the
// plot.
func (p Plot) DrawPoint(x, y float64, glyph rune, label string, style theme.Style) {
	column, row, ok := p.LocatePoint(x, y)
	if !ok {
		return
	}
	if p.Theme().MapGlyph(glyph) == '*' {
		glyph = '@' // in ASCII mode, "*" is used for lines
	}
	p.SetGlyph(column, row, glyph, style)
	for _, offset := range [...]int{0, -1, 1, -2, 2} {
		if p.DrawAnnotation(column, row+offset, Span{label, style}) {
			return
		}
	}
}

// A Series is one line of a plot.
type Series struct {
	X, Y          []float64 // the data coordinates; NaN creates a gap; if X is empty, the Y values are evenly spaced across the plot
	Style         theme.Style
	FallbackGlyph rune // if not 0, replaces the braille dots in ASCII mode and when the theme has no colour
}

// DrawLines draws each series in braille, clipped to the plot. A cell has only one colour, so a later series overwrites an
// earlier series of another colour in the cells that they share.
func (p Plot) DrawLines(series ...Series) {
	if p.W == 0 || p.H == 0 {
		return
	}
	for _, s := range series {
		k := extendKey(extendKey(newCacheKey("line", p.W, p.H, len(s.X)), p.X.cacheKeyFields()), p.Y.cacheKeyFields())
		for _, values := range [...][]float64{s.X, s.Y} {
			for _, v := range values {
				k = extendKey(k, math.Float64bits(v))
			}
		}
		useFallback := s.FallbackGlyph != 0 && (p.Theme().ASCII || !p.Theme().HasColour())
		for _, m := range getOrRenderSprite(k, func() []spriteCell { return p.renderLine(s) }) {
			x, y, glyph := int(m.x), int(m.y), m.glyph
			switch existing := p.cellAt(x, y); {
			case useFallback:
				glyph = s.FallbackGlyph
			case runes.IsBraillePattern(existing.glyph) && (existing.style == s.Style || !p.Theme().HasColour()):
				glyph = runes.CombineBraillePatterns(existing.glyph, glyph)
			}
			p.storeGlyph(x, y, glyph, s.Style)
		}
	}
}

// normalizePoint returns point i of s as fractions of the x and y scales.
func (p Plot) normalizePoint(s Series, i int) canvas.Float64Point {
	point := canvas.Float64Point{X: math.NaN(), Y: p.Y.Normalize(s.Y[i])}
	switch {
	case len(s.X) == 0:
		point.X = float64(i) / float64(max(len(s.Y)-1, 1))
	case i < len(s.X):
		point.X = p.X.Normalize(s.X[i])
	}
	return point
}

// brailleBits maps the row and column of a dot within a cell to its bit in a braille pattern.
var brailleBits = [4][2]uint8{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

// renderLine renders s using one byte per cell. ntcharts' braille grid allocates far more, and cannot be reused.
func (p Plot) renderLine(s Series) (sprite []spriteCell) {
	patterns := make([]uint8, p.W*p.H)
	set := func(dot canvas.Point) {
		if dot.X >= 0 && dot.X < 2*p.W && dot.Y >= 0 && dot.Y < 4*p.H {
			patterns[dot.Y/4*p.W+dot.X/2] |= brailleBits[dot.Y%4][dot.X%2]
		}
	}
	previous := canvas.Float64Point{X: math.NaN()}
	for i := range s.Y {
		point := p.normalizePoint(s, i)
		if math.IsNaN(previous.X + previous.Y) {
			previous = point
		}
		from, to, ok := clipSegment(previous, point)
		previous = point
		if !ok {
			continue
		}
		a, b := p.dotAt(from.X, from.Y), p.dotAt(to.X, to.Y)
		set(a)
		set(b)
		if d := b.Sub(a); d.X*d.X+d.Y*d.Y > 2 {
			for _, dot := range graph.GetLinePoints(a, b) {
				set(dot)
			}
		}
	}
	for i, pattern := range patterns {
		if pattern != 0 {
			sprite = append(sprite, spriteCell{x: int32(i % p.W), y: int32(i / p.W), glyph: runes.BrailleBlockOffset + rune(pattern)})
		}
	}
	return sprite
}

// clipSegment returns the part of the segment from a to b that is inside the unit square, or false if no part is.
func clipSegment(a, b canvas.Float64Point) (from, to canvas.Float64Point, ok bool) {
	entryFraction, exitFraction := 0.0, 1.0
	dx, dy := b.X-a.X, b.Y-a.Y
	for _, axis := range [...]struct{ start, change float64 }{{a.X, dx}, {a.Y, dy}} {
		if axis.change == 0 {
			if !isInUnitRange(axis.start) {
				return from, to, false
			}
			continue
		}
		low, high := -axis.start/axis.change, (1-axis.start)/axis.change
		entryFraction, exitFraction = max(entryFraction, min(low, high)), min(exitFraction, max(low, high))
	}
	from = canvas.Float64Point{X: a.X + entryFraction*dx, Y: a.Y + entryFraction*dy}
	to = canvas.Float64Point{X: a.X + exitFraction*dx, Y: a.Y + exitFraction*dy}
	return from, to, entryFraction <= exitFraction
}
