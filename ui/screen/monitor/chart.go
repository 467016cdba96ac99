package monitor

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	gutterWidth      = 7  // columns for the y-axis labels
	labelMarginWidth = 18 // columns for the labels at the ends of the lines
)

// A lineLabel is the name of a plotted line, positioned at the line's last value.
type lineLabel struct {
	value float64
	chart.Span
}

func (m *viewModel) buildTimeAxis(columns int) chart.TimeAxis {
	span := 20 * time.Second
	if _, gap, ok := m.events.EstimateNoise(1); ok && gap > time.Second/2 {
		span = chart.RoundUpDuration(min(gap, 1000*time.Hour) * 40)
	}
	if d := m.Trace.Duration; d > 0 && d < span {
		span = d
	}
	span = m.ShrinkInitialSpan(span, columns, 0)
	if isStreamFinished(m.View) {
		span = m.Trace.Now // show the entire stream
	}
	return chart.NewScrollingAxis(m.At, m.ZoomedColumnDuration(span, columns)+1, columns)
}

// computeReferenceRates returns the rate against which samples are compared in each column up to the cursor, and its name:
// the true rate of a simulated stream, or the rate counted over fixed intervals for a real one.
func (m *viewModel) computeReferenceRates(axis chart.TimeAxis) (rates []float64, name string) {
	columnCount := min(axis.Column(m.At-1)+1, axis.ColumnCount)
	if !m.isSimulated {
		return m.events.ComputeIntervalRates(axis.From, axis.ColumnDuration, columnCount, m.At), "counted"
	}
	rates = make([]float64, columnCount)
	for x := range rates {
		rates[x], _ = monitor.ScheduledRateAt(&m.Trace.Lanes[0], min(axis.ColumnStart(x+1), m.At)-1)
	}
	return rates, "true rate"
}

// buildSampleSeries returns the latest throughput sample at each half column of axis for the given batch size, and whether
// any sample merged several windows.
func buildSampleSeries(events monitor.History, size int, axis chart.TimeAxis, at time.Duration) (s chart.Series, merged bool) {
	s.X = make([]float64, 0, 2*axis.ColumnCount)
	s.Y = make([]float64, 0, 2*axis.ColumnCount)
	for half := range 2 * axis.ColumnCount {
		start := axis.ColumnStart(half/2) + time.Duration(half%2)*axis.ColumnDuration/2
		if start >= at {
			break
		}
		window, _ := findLatestWindow(events.Before(min(start+axis.ColumnDuration/2+1, at)), size)
		rate, defined := window.Throughput()
		if !defined {
			rate = math.NaN()
		}
		merged = merged || window.Count >= 2*int64(size)
		s.X = append(s.X, float64(half))
		s.Y = append(s.Y, rate)
	}
	return s, merged
}

// computeYAxisMax returns the maximum of the y axis. For a simulated stream, it includes the surge rate before the surge
// begins.
func (m *viewModel) computeYAxisMax(rates []float64) float64 {
	peak := chart.MaxValue(rates)
	k := m.Knobs()
	if m.isSimulated {
		peak = max(peak, k.Rate.PerSecond()*float64(monitor.ParamsOf(k).Surge))
	}
	maxRate := chart.NiceCeiling(1.25 * peak)
	if reducedMax := 0.8 * maxRate; m.isSimulated && reducedMax >= 1.25*peak {
		return reducedMax
	}
	return maxRate
}

func (m *viewModel) formatChartTitle(width int) string {
	if title := "How many events a second come from " + m.Target + "?"; m.Target != "" && chart.TextWidth(title)+4 <= width {
		return title
	}
	return "How many events a second?"
}

// drawChart plots the samples of each batch size against the reference rate.
func (m *viewModel) drawChart(panelArea chart.Canvas) {
	screen.MarkComponent(panelArea, chartPanel)
	c := panelArea.Inset(2, 1)
	columns := c.W - gutterWidth
	if c.W >= 60 {
		columns -= labelMarginWidth
	}
	if columns < 1 || c.H < 1 {
		return
	}
	axis := m.buildTimeAxis(columns)
	if c.H >= 3 {
		m.DrawTimeAxis(c.CutBottom(1).SubCanvas(gutterWidth, 0, columns, 1), axis)
	}
	showsLanes := !m.IsGuided || len(m.visibleSeries) > 1 // a tour scene with one batch size shows only its line
	for _, b := range slices.Backward(m.visibleSeries) {
		if showsLanes && (c.H >= 14 || c.H >= 7 && b.component == selectedBatchLane) {
			m.drawWindowTimeline(c.CutBottom(1), axis, b)
		}
	}
	rates, name := m.computeReferenceRates(axis)
	scale := chart.Scale{Max: m.computeYAxisMax(rates), FormatLabel: format.Number}
	area := c.DrawAxes(gutterWidth, chart.Scale{}, scale)
	p := chart.Plot{Canvas: area.SubCanvas(0, 0, columns, area.H), X: chart.Scale{Max: float64(2*columns - 1)}, Y: scale}

	var panel chart.Panel
	var labels []lineLabel
	showsReference := m.IsVisible(trueRateLane) && len(rates) > 0
	if showsReference {
		labels = append(labels, lineLabel{rates[len(rates)-1], chart.Span{Text: string(selectReferenceGlyph(c)) + " " + name, Style: theme.Work}})
		if !m.isSimulated {
			panel.Legend = chart.NewLegendEntry(selectReferenceGlyph(c), theme.Work, "counted by the clock: real input has no true rate")
		}
	}
	if g := m.Baseline; g != nil {
		labels = append(labels, drawBaseline(p, axis, newViewModel(*g)))
	}
	lines, merged := m.drawSamples(p, axis)
	if merged {
		panel.HeaderNote = []chart.Span{{Text: "some windows merged", Style: theme.Label}}
	}
	if showsReference {
		drawReferenceLine(p, rates)
		drawReferenceArea(p, rates, m.IsGuided)
	}
	drawLineLabels(area, len(rates)+1, append(labels, lines...))
	panel.Title = m.formatChartTitle(panelArea.W)
	panelArea.DrawPanel(panel)
}

// drawSamples plots the samples of each batch size, with the selected size on top. It returns the lines' labels, and
// whether any sample merged several windows.
func (m *viewModel) drawSamples(p chart.Plot, axis chart.TimeAxis) (labels []lineLabel, merged bool) {
	halfColumnAxis := axis.SubdivideColumns(2)
	idle := make([]bool, halfColumnAxis.ColumnCount)
	for half := range idle {
		idle[half] = m.events.IsSilentAt(min(halfColumnAxis.ColumnStart(half+1), m.At))
	}
	var selected []chart.Series
	for _, b := range m.visibleSeries {
		s, hasMerged := buildSampleSeries(m.events, b.batchSize, axis, m.At)
		merged = merged || hasMerged
		if len(s.Y) == 0 || math.IsNaN(s.Y[len(s.Y)-1]) {
			continue
		}
		s.Style = b.style
		s.FallbackGlyph = b.glyph
		labels = append(labels, lineLabel{s.Y[len(s.Y)-1], b.formatLabel(m.events.IsSilentAt(m.At))})
		if b.component == smallerBatchLane {
			fresh, stale := splitStaleSamples(s, idle)
			p.DrawLines(stale, toScatterSeries(fresh))
			continue
		}
		for i := range s.Y {
			s.Y[i] = min(s.Y[i], p.Y.Max)
		}
		fresh, stale := splitStaleSamples(s, idle)
		if b.component == selectedBatchLane {
			selected = []chart.Series{stale, fresh}
		} else {
			p.DrawLines(stale, fresh)
		}
	}
	p.DrawLines(selected...)
	return labels, merged
}

// formatLabel returns the label of the batch size's line.
func (b batchSeries) formatLabel(stale bool) chart.Span {
	name := string(b.glyph) + " batch "
	if stale {
		return chart.Span{Text: name + format.Number(float64(b.batchSize)) + " stale", Style: b.style.Foreground()}
	}
	return chart.Span{Text: name + format.Count(int64(b.batchSize)), Style: b.style}
}

// drawBaseline plots the baseline run's samples over the same time range, or its latest samples if it ended before
// that range.
func drawBaseline(p chart.Plot, axis chart.TimeAxis, baseline *viewModel) lineLabel {
	if axis.From >= baseline.At {
		axis = chart.NewScrollingAxis(baseline.At, axis.ColumnDuration, axis.ColumnCount)
	}
	s, _ := buildSampleSeries(baseline.events, baseline.batchSize, axis, baseline.At)
	s.Style = theme.Baseline
	s.FallbackGlyph = '╎'
	p.DrawLines(s)
	return lineLabel{p.Y.Max, chart.Span{Text: "╎ pinned " + format.Count(int64(baseline.batchSize)), Style: theme.Baseline}}
}
