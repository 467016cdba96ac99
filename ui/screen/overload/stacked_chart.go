package overload

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// A chartLayer is one area of a stackedChart, measured from the bottom of the plot.
type chartLayer struct {
	values        []float64 // one for each column up to the cursor
	style         theme.Style
	fallbackGlyph rune
	label         chart.Span
}

// A stackedChart is a set of overlaid areas with a scale on the left, and a label after the last column of each area.
type stackedChart struct {
	plot, gutter   chart.Canvas
	labels         chart.Canvas // plot and the margin to its right
	layers         []chartLayer // from back to front
	threshold      float64      // the value of a dashed line; 0 or +Inf for none
	thresholdLabel string
	baseline       []float64 // a dotted line, with one value for each column
	baselineLabel  string
}

// A rowLabel is a label and its preferred height in rows.
type rowLabel struct {
	chart.Span
	height float64
}

// draw draws the chart on a scale that reaches at least minScale.
func (c *stackedChart) draw(minScale float64) {
	if c.plot.H == 0 {
		return
	}
	maxValue, thresholdRows := c.computeScale(minScale)
	toRows := func(value float64) float64 { return value / maxValue * float64(c.plot.H) }
	var labels []rowLabel
	columnCount := len(c.layers[0].values)
	for x := range columnCount {
		c.drawColumn(x, maxValue)
	}
	for i, layer := range c.layers {
		height := toRows(getLastValue(layer.values)) - 0.5
		if i > 0 && i+1 < len(c.layers) {
			height = toRows(getLastValue(layer.values)+getLastValue(c.layers[i+1].values)) / 2
		} else if i > 0 {
			height /= 2
		}
		if i > 0 && i+1 < len(c.layers) && toRows(getLastValue(layer.values)-getLastValue(c.layers[i+1].values)) < 0.01 {
			height = 0
		}
		labels = append(labels, rowLabel{layer.label, height})
	}
	slices.Reverse(labels)
	c.gutter.CutRight(1)
	c.drawTick(c.plot.H-1, 0)
	if thresholdRows == 0 {
		c.drawTick(0, maxValue)
	} else {
		multiple := (c.plot.H - 1) / thresholdRows
		c.drawTick(c.plot.H-1-multiple*thresholdRows, float64(multiple)*c.threshold)
		for x := 0; x < c.plot.W; x += 2 {
			c.drawOverlay(x, thresholdRows, '▁', theme.Text, maxValue)
		}
		c.drawTick(c.plot.H-1-thresholdRows, c.threshold)
		labels = append(labels, rowLabel{chart.Span{Text: c.thresholdLabel, Style: theme.Text}, float64(thresholdRows)})
	}
	for x, value := range c.baseline {
		c.drawOverlay(x, min(int(toRows(value)), c.plot.H-1), '•', theme.Text, maxValue)
	}
	if c.baselineLabel != "" {
		labels = append(labels, rowLabel{chart.Span{Text: "•" + c.baselineLabel, Style: theme.Text}, toRows(getLastValue(c.baseline))})
	}
	c.labels.CutLeft(max(columnCount, len(c.baseline)))
	c.drawLabels(labels)
}

// drawColumn draws the layers of column x. A cell has only two colours, so if two layers end in the same cell, one of
// them is rounded, whichever moves less.
func (c *stackedChart) drawColumn(x int, maxValue float64) {
	const minHeight = 0.02 // in rows
	bars := make([]chart.Bar, 0, len(c.layers))
	for _, layer := range c.layers {
		height := layer.values[x] / maxValue * float64(c.plot.H)
		if !(height > minHeight) {
			continue
		}
		height = max(math.Round(8*height), 1) / 8
		bars = slices.DeleteFunc(bars, func(b chart.Bar) bool { return b.Value <= height })
		if len(bars) > 0 {
			back, floor := &bars[len(bars)-1].Value, math.Floor(height)
			switch gap := *back - height; {
			case height == floor || *back >= floor+1:
			case gap <= min(height-floor, floor+1-*back):
				height, bars = *back, bars[:len(bars)-1]
			case height-floor < floor+1-*back && floor > 0:
				height = floor
			default:
				*back = floor + 1
			}
		}
		style := layer.style
		if c.plot.Theme().ASCII { // a tint is too faint for a thin glyph
			style = layer.label.Style.Foreground()
		}
		bars = append(bars, chart.Bar{X: x, Value: height, Style: style, FallbackGlyph: layer.fallbackGlyph})
	}
	if c.plot.Theme().ASCII { // the block glyphs have too few replacements to tell the layers apart
		for _, bar := range bars {
			for row := range min(max(int(bar.Value+0.5), 1), c.plot.H) {
				c.plot.SetGlyph(x, c.plot.H-1-row, bar.FallbackGlyph, bar.Style)
			}
		}
	} else {
		c.plot.DrawBars(float64(c.plot.H), bars...)
	}
	if len(c.layers) < 3 {
		return
	}
	// The back layer is drawn as a line where the middle layer hides it.
	if back := c.layers[0].values[x]; back > 1.02*c.layers[2].values[x] && back < 0.98*c.layers[1].values[x] {
		c.drawOverlay(x, int(back/maxValue*float64(c.plot.H)), '─', c.layers[0].label.Style|theme.Bold, maxValue)
	}
}

func getLastValue(values []float64) float64 {
	if len(values) == 0 || math.IsNaN(values[len(values)-1]) {
		return 0
	}
	return values[len(values)-1]
}

// computeScale returns the value at the top of the plot, and the number of whole rows below the threshold, or 0 if the
// threshold is not drawn. If minScale is 0, the scale grows in steps to fit the peak.
func (c *stackedChart) computeScale(minScale float64) (maxValue float64, thresholdRows int) {
	const growthFactor, maxThresholdRatio, tolerance = 1.5, 20, 1.001
	peak, rowCount := chart.MaxValue(c.layers[0].values, c.baseline), float64(c.plot.H)
	if math.IsInf(minScale, 1) {
		minScale = 0
	}
	if c.threshold == 0 || math.IsInf(c.threshold, 1) || c.plot.H < 3 || minScale > 0 && c.threshold > maxThresholdRatio*max(minScale, peak) {
		if peak <= minScale*tolerance && minScale > 0 {
			return minScale, 0
		}
		return chart.NiceCeiling(peak), 0
	}
	maxValue = max(minScale, c.threshold*growthFactor)
	for {
		thresholdRows = max(int(rowCount*c.threshold/maxValue), 1)
		if top := c.threshold * rowCount / float64(thresholdRows); top*tolerance >= peak || thresholdRows == 1 || minScale > 0 {
			return top, thresholdRows
		}
		maxValue *= growthFactor
	}
}

func (c *stackedChart) drawTick(y int, value float64) {
	c.gutter.RowAt(y).Clear()
	c.gutter.DrawTextRight(c.gutter.W, y, selectFittingText(c.gutter.W, formatRateValue(value)), theme.Label)
}

// drawOverlay draws glyph in column x, height rows above the bottom row, on the colour of the area that covers that cell.
func (c *stackedChart) drawOverlay(x, height int, glyph rune, style theme.Style, maxValue float64) {
	for _, layer := range c.layers {
		if !c.plot.Theme().ASCII && x < len(layer.values) && layer.values[x]/maxValue*float64(c.plot.H) >= float64(height)+0.5 {
			style = style.WithBackground(layer.style)
		}
	}
	c.plot.SetGlyph(x, c.plot.H-1-height, glyph, style)
}

// drawLabels draws each label in the free row that is nearest to its height. The threshold's label moves last.
func (c *stackedChart) drawLabels(labels []rowLabel) {
	slices.SortStableFunc(labels, func(a, b rowLabel) int { return cmp.Compare(max(a.height, 0), max(b.height, 0)) })
	thresholdIndex := slices.IndexFunc(labels, func(l rowLabel) bool { return l.Text == c.thresholdLabel })
	row := -1
	for i, label := range labels {
		maxRow := c.labels.H - len(labels) + i
		if i < thresholdIndex {
			maxRow = min(maxRow, int(labels[thresholdIndex].height)-thresholdIndex+i)
		}
		row = max(int(min(label.height, float64(maxRow))), row+1)
		name := label.Text[:max(strings.LastIndex(label.Text, " "), 0)]
		if text := selectFittingText(c.labels.W-1, label.Text, name); text != "" {
			c.labels.DrawText(0, c.labels.H-1-row, " "+text+" ", label.Style)
		}
	}
}
