package monitor

import (
	"cmp"
	"math"
	"slices"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// splitStaleSamples splits s into fresh samples and dimmed stale samples. Sample i is stale if idle[i] is true.
func splitStaleSamples(s chart.Series, idle []bool) (fresh, stale chart.Series) {
	fresh = s
	stale = chart.Series{X: s.X, Y: slices.Repeat([]float64{math.NaN()}, len(s.Y)), Style: s.Style.Foreground() | theme.Faint, FallbackGlyph: '.'}
	for i := range s.Y {
		if idle[i] {
			stale.Y[i], fresh.Y[i] = fresh.Y[i], stale.Y[i]
		}
	}
	return fresh, stale
}

// toScatterSeries returns a copy of s whose points are not connected by lines.
func toScatterSeries(s chart.Series) chart.Series {
	dots := chart.Series{Style: s.Style, FallbackGlyph: s.FallbackGlyph, X: make([]float64, 0, 2*len(s.X)), Y: make([]float64, 0, 2*len(s.Y))}
	for i := range s.Y {
		dots.X = append(dots.X, s.X[i], s.X[i])
		dots.Y = append(dots.Y, s.Y[i], math.NaN())
	}
	return dots
}

func selectReferenceGlyph(c chart.Canvas) rune {
	if c.Theme().HasBackgrounds() {
		return '■'
	}
	return '━'
}

// drawReferenceLine draws rates as a line, for themes without the background colours that [drawReferenceArea] needs.
func drawReferenceLine(p chart.Plot, rates []float64) {
	if p.Theme().HasBackgrounds() {
		return
	}
	for x, rate := range rates {
		_, y, _ := p.LocatePoint(0, rate)
		if x%2 == 0 || p.IsBlank(x, y, 1) { // where a sample line occupies the same row, draw only every second cell
			p.SetGlyph(x, y, selectReferenceGlyph(p.Canvas), theme.Work)
		}
	}
}

// drawReferenceArea draws rates as a filled area behind the lines. If wholeRowsOnly is true, the height is rounded to
// whole rows, because a line cannot overlap a partially filled cell.
func drawReferenceArea(p chart.Plot, rates []float64, wholeRowsOnly bool) {
	if !p.Theme().HasBackgrounds() {
		return
	}
	style := theme.HeatColour(theme.Work, 0)
	for x, rate := range rates {
		fullRows, fraction := math.Modf(min(rate/p.Y.Max, 1) * float64(p.H))
		y := p.H - int(fullRows)
		if !wholeRowsOnly && p.IsBlank(x, y-1, 1) {
			p.SubCanvas(x, y-1, 1, 1).DrawBars(1, chart.Bar{Value: fraction, Style: style})
		} else if fraction >= 0.5 {
			y--
		}
		p.SubCanvas(x, y, 1, p.H).SetBackground(style)
	}
}

// drawLineLabels writes the labels starting at column x, each as close to its value's row as possible without
// overlapping.
func drawLineLabels(p chart.Plot, x int, labels []lineLabel) {
	slices.SortStableFunc(labels, func(a, b lineLabel) int { return cmp.Compare(b.value, a.value) })
	nextFreeRow := 0
	for i, label := range labels {
		_, y, _ := p.LocatePoint(0, label.value)
		if i+2 < len(labels) { // spread three adjacent labels both up and down
			if _, thirdY, _ := p.LocatePoint(0, labels[i+2].value); thirdY-y < 2 {
				y--
			}
		}
		y = max(min(y, p.H-len(labels)+i), nextFreeRow)
		nextFreeRow = y + 1
		if x+chart.TextWidth(label.Text) <= p.W {
			p.DrawSpans(x, y, label.Span)
		}
	}
}
