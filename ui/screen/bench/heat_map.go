package bench

import (
	"cmp"
	"image"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const gutterWidth = 7

// A heatMap holds the state of the latency heat map while it is drawn.
type heatMap struct {
	*viewModel
	plotArea       chart.Canvas
	bins           *latencyBins
	columns        []heatColumn
	columnDuration time.Duration
	legend         []chart.Span
}

func (b *viewModel) formatHeatMapTitle(width int) string {
	title := "How long did each request wait?"
	if !b.IsVisible(responseLane) {
		title = "How long did the server take?"
	}
	if b.HasTitle {
		return title
	}
	for _, candidate := range []string{title + "  " + cmp.Or(b.Target, report.SyntheticTargetName), b.Target} {
		if candidate != "" && chart.TextWidth(candidate)+4 <= width {
			return candidate
		}
	}
	return title
}

func (b *viewModel) drawHeatMap(panelArea chart.Canvas) {
	screen.MarkComponent(panelArea, heatMapPanel)
	c := panelArea.Inset(2, 1)
	if c.H < 1 || c.W <= gutterWidth {
		return
	}
	axis := b.buildTimeAxis(c.W - gutterWidth)
	m := heatMap{viewModel: b, columnDuration: axis.ColumnDuration, columns: buildHeatColumns(b.View, axis)}
	if c.H >= 3 {
		axisRow := c.CutBottom(1)
		axisRow.CutLeft(gutterWidth)
		b.DrawTimeAxis(axisRow, axis)
	}
	var rateScale []chart.Span
	if c.H >= 5 && b.IsVisible(okColumn) {
		rateScale = m.drawGoodput(c.CutBottom(1 + c.H/9))
	}
	scale := b.computeLatencyScale()
	m.bins = newLatencyBins(scale, 2*c.H)
	m.drawYAxisLabels(c.CutLeft(gutterWidth), scale)
	m.plotArea = c
	failures := m.drawResponses()
	if b.Baseline != nil {
		m.drawBaseline(axis)
	}
	if b.IsVisible(responseLane) {
		m.drawOldestPendingAge(axis)
	}
	m.drawStallLabels()
	if b.IsVisible(responseLane) {
		m.drawPeakBacklogLabel()
	}
	if n := len(failures); n > 0 {
		m.drawFailureCountLabel(failures[n-1].X, failures[n-1].Y)
	}
	panelArea.DrawPanel(chart.Panel{Title: b.formatHeatMapTitle(panelArea.W), Legend: append(m.legend, rateScale...)}) // drawn last, once the legend is complete
}

// rowOf returns the heat map row that contains the latency d.
func (m *heatMap) rowOf(d time.Duration) int { return m.plotArea.H - 1 - m.bins.indexOf(d)/2 }

// drawYAxisLabels labels the y axis at the top row and at each power of ten. With fewer than three rows per decade, it
// labels every second row instead.
func (m *heatMap) drawYAxisLabels(c chart.Canvas, scale chart.Scale) {
	decades := math.Log10(scale.Max / scale.Min)
	drawMidpointLabel := func(y int) {
		ns := scale.Max / math.Pow(10, decades*(float64(y)+0.5)/float64(c.H))
		digit := math.Pow10(int(math.Log10(ns)))
		c.DrawTextRight(c.W-1, y, screen.FormatNanoseconds(math.Round(ns/digit)*digit), theme.Label)
	}
	drawMidpointLabel(0)
	if float64(c.H) < 3*decades {
		for y := 2; y < c.H; y += 2 {
			drawMidpointLabel(y)
		}
		return
	}
	for decade := scale.Min; decade <= scale.Max*1.01; decade *= 10 {
		y := c.H - 1 - m.bins.indexOf(time.Duration(decade*1.01))/2
		if c.IsBlank(0, y, c.W) {
			c.DrawTextRight(c.W-1, y, screen.FormatNanoseconds(decade), theme.Label)
		}
	}
}

// drawResponses draws the heat map's cells, and returns the positions of those that show failures, from left to right.
func (m *heatMap) drawResponses() (failures []image.Point) {
	height := 2 * m.plotArea.H
	heat := make([]chart.HeatBin, height)
	var hasServed, hasQueued bool
	m.plotArea.DrawHeatMap(func(x, bin int) chart.HeatBin {
		if bin == 0 {
			m.bins.fillFromColumn(m.lane, &m.columns[x], m.lacksHistograms)
			m.bins.computeIntensities(heat, !m.IsVisible(responseLane))
		}
		if h := heat[bin]; h.Intensity > 0 {
			hasServed = hasServed || h.Hue == theme.Work
			hasQueued = hasQueued || h.Hue == theme.Waiting
			if h.Hue == theme.Wasted {
				failures = append(failures, image.Pt(x, m.plotArea.H-1-bin/2))
			}
		}
		return heat[bin]
	})
	if hasServed {
		m.legend = append(m.legend, chart.NewLegendEntry('■', theme.Work, "answered")...)
	}
	if hasQueued && m.plotArea.Theme().HasColour() {
		m.legend = append(m.legend, chart.NewLegendEntry('■', theme.Waiting, "after queueing")...)
	}
	if len(failures) > 0 {
		m.legend = append(m.legend, chart.NewLegendEntry(m.plotArea.SelectGlyph('■', '×'), theme.Wasted, "failed")...)
	}
	if !m.plotArea.Theme().HasColour() {
		for _, cell := range failures {
			m.plotArea.SetGlyph(cell.X, cell.Y, '×', theme.Wasted)
		}
	}
	return failures
}

// drawOldestPendingAge plots the age of the oldest pending request wherever it is more than twice the slowest response,
// so that a hang appears as a rising line.
func (m *heatMap) drawOldestPendingAge(axis chart.TimeAxis) {
	// due[x] is the earliest due time of the items that ended in column x. The last element covers unfinished items.
	due := slices.Repeat([]time.Duration{rule.Never}, axis.ColumnCount+1)
	for item := range m.lane.ItemsIn(axis.From, m.At) {
		if item.End-item.Due >= lagThreshold {
			x := axis.Column(item.End)
			due[x] = min(due[x], item.Due)
		}
	}
	glyph := m.plotArea.SelectGlyph(chart.ThinStroke, '~')
	hasDrawnPoint := false
	earliest := rule.Never
	for x := range slices.Backward(m.columns) {
		earliest = min(earliest, due[x+1])
		column := &m.columns[x]
		if column.frames == nil {
			continue
		}
		wait := max(m.estimateMinPendingAge(column.lastFrame()), min(column.lastFrame().At, axis.ColumnStart(x+1))-earliest)
		if y := m.rowOf(wait); wait >= lagThreshold && wait > 2*column.maxResponseTime && m.plotArea.IsBlank(x, y, 1) {
			m.plotArea.SetGlyph(x, y, glyph, theme.Waiting)
			hasDrawnPoint = true
		}
	}
	if hasDrawnPoint {
		m.legend = append(m.legend, chart.NewLegendEntry(glyph, theme.Waiting, "oldest unanswered")...)
	}
}

func (m *heatMap) drawBaseline(axis chart.TimeAxis) {
	if axis.From > 0 {
		axis = chart.NewScrollingAxis(m.Baseline.At, axis.ColumnDuration, axis.ColumnCount)
	}
	for x, column := range buildHeatColumns(*m.Baseline, axis) {
		if y := m.rowOf(column.maxResponseTime); column.successCount > 0 && m.plotArea.IsBlank(x, y, 1) {
			m.plotArea.SetGlyph(x, y, '╌', theme.Baseline)
		}
	}
	m.legend = append(m.legend, chart.NewLegendEntry('╌', theme.Baseline, "pinned, slowest")...)
}

// drawGoodput charts successes per second with failures stacked on top, and returns a legend entry for the scale.
func (m *heatMap) drawGoodput(c chart.Canvas) []chart.Span {
	screen.MarkComponent(c, okColumn)
	gutter := c.CutLeft(gutterWidth)
	gutter.DrawTextRight(gutter.W-1, gutter.H-1, "ok/s", theme.Label)
	var peak float64
	bars := make([]chart.Bar, 0, len(m.columns))
	for x := range m.columns {
		column := &m.columns[x]
		if column.frames == nil {
			continue
		}
		style := theme.Complete
		if column.lastFrame().ScheduleLag >= lagThreshold {
			style = theme.HeatColour(theme.Waiting, 3)
		}
		totalRate := column.computeRate(column.successCount + column.failureCount)
		// Lowering max lag skips the entire backlog in one frame, so skips raise the scale only up to the offered
		// rate.
		peak = max(peak, column.computeRate(column.responseCount), min(totalRate, column.computeRate(column.dueCount)))
		if column.failureCount > 0 {
			bars = append(bars, chart.Bar{X: x, Value: totalRate, Style: theme.Wasted, FallbackGlyph: '×'})
		}
		if column.failureCount == 0 || c.H > 1 && column.successCount > 0 {
			bars = append(bars, chart.Bar{X: x, Value: column.computeRate(column.successCount), Style: style})
		}
	}
	maxRate := chart.NiceCeiling(1.5 * peak)
	c.DrawBars(maxRate, bars...)
	return chart.NewLegendEntry('▃', theme.Complete, "ok/s, 0 to "+format.Number(maxRate))
}
