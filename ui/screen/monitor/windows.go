package monitor

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawWindowTimeline draws one batch size's windows on the chart's time axis: a tick where each window closed, and a bar for the
// open window.
func (m *viewModel) drawWindowTimeline(c chart.Canvas, axis chart.TimeAxis, b batchSeries) {
	screen.MarkComponent(c, b.component)
	gutter := c.CutLeft(gutterWidth)
	if b.component == selectedBatchLane {
		gutter.DrawText(0, 0, "closes", b.style.Foreground())
	}
	if len(m.events) == 0 {
		return
	}
	now := axis.Column(m.At - 1)
	countClosedBefore := func(x int) int64 { return m.events.Before(axis.ColumnStart(x)).Count() / int64(b.batchSize) }
	for x := max(axis.Column(m.events[0].At), 0); x <= now; x++ {
		if countClosedBefore(x+1) > countClosedBefore(x) {
			c.SetGlyph(x, 0, '│', b.style.Foreground())
		} else {
			c.SetGlyph(x, 0, '─', theme.Border)
		}
	}
	open := m.events.OpenBatchAt(b.batchSize, m.At)
	c.FillRow(axis.Column(open.Start)+1, now+1, 0, chart.ThinStroke, b.style)
	text := "◀ open window"
	switch {
	case b.component != selectedBatchLane:
		text = "  batch " + format.Number(float64(b.batchSize))
	case m.IsGuided:
		text = "◀ batch filling"
	}
	if now+2+chart.TextWidth(text) <= c.W {
		c.DrawText(now+2, 0, text, b.style.Foreground())
	}
}

// drawWindows draws, for each batch size, the fill level of its open window and the rate of its last closed window.
func (m *viewModel) drawWindows(c chart.Canvas) {
	screen.MarkComponent(c, windowsPanel)
	c = c.DrawPanel(chart.Panel{Title: "A window closes when its batch is full"})
	rowStride := min(max((c.H-1)/max(len(m.visibleSeries), 1), 1), 3)
	c.CutTop((c.H - 1 - rowStride*len(m.visibleSeries)) / 2)
	splitRow := func(row chart.Canvas) (size, gauge, count, sample, costs chart.Canvas) {
		size = row.CutLeft(9)
		if row.W >= 64 {
			costs = row.CutRight(max(15, row.W/6))
		}
		if row.W >= 40 {
			sample = row.CutRight(max(27, row.W/4))
		}
		count = row.CutRight(7)
		return size, row, count, sample, costs
	}
	size, gauge, _, sample, costs := splitRow(c.CutTop(1))
	size.DrawTextRight(size.W-1, 0, "batch", theme.Label)
	gauge.DrawText(0, 0, "open window", theme.Label)
	if sample.W > 0 {
		sample.DrawTextRight(sample.W, 0, "last reading", theme.Label)
	}
	drawColumnPair(costs, "noise", "delay", theme.Label)
	for _, b := range m.visibleSeries {
		row := c.CutTop(rowStride)
		row.CutTop(min(rowStride-1, 1))
		screen.MarkComponent(row, b.component)
		size, gauge, count, sample, costs := splitRow(row)
		size.DrawTextRight(size.W-1, 0, format.Count(int64(b.batchSize)), b.style)
		if b.component == selectedBatchLane {
			size.SetGlyph(0, 0, '▸', b.style)
		}
		open := m.events.OpenBatchAt(b.batchSize, m.At)
		for y := range gauge.H {
			drawGauge(gauge.RowAt(y), open.Count, b)
		}
		count.DrawText(1, 0, format.Count(open.Count), b.style)
		m.drawLatestSample(sample, b)
		cost := m.estimateBatchCost(b.batchSize)
		drawColumnPair(costs, cost.FormatNoise(), cost.FormatDelay(), b.style)
	}
}

// drawColumnPair writes left and right, right-aligned in the two halves of c.
func drawColumnPair(c chart.Canvas, left, right string, style theme.Style) {
	if c.W > 0 {
		c.DrawTextRight(c.W/2, 0, left, style)
		c.DrawTextRight(c.W, 0, right, style)
	}
}

func drawGauge(c chart.Canvas, count int64, b batchSeries) {
	filled := int(count * int64(c.W) / int64(b.batchSize))
	if count > 0 {
		filled = max(filled, 1)
	}
	c.FillRow(0, filled, 0, '■', b.style)
	c.FillRow(filled, c.W, 0, c.SelectGlyph('■', '□'), theme.Border)
}

// drawLatestSample draws the last closed window's count, duration and rate. The rate is highlighted briefly when the
// window closes, except for windows so short that the highlight would flicker.
func (m *viewModel) drawLatestSample(c chart.Canvas, b batchSeries) {
	const highlightDuration = 150 * time.Millisecond
	if c.W == 0 {
		return
	}
	window, closed := findLatestWindow(m.events, b.batchSize)
	if !closed {
		c.DrawTextRight(c.W, 0, "none yet", theme.Label)
		return
	}
	style := b.style
	if m.At-window.End < highlightDuration && window.End-window.Start >= 3*highlightDuration && !m.hasEnded {
		style |= theme.Reverse
	}
	rate := formatWindowRate(window)
	c.DrawTextRight(c.W, 0, rate, style)
	formula := format.Count(window.Count) + " ÷ " + format.Duration(window.End-window.Start) + " ="
	if end := c.W - max(len(rate), 6) - 1; chart.TextWidth(formula) <= end {
		c.DrawTextRight(end, 0, formula, theme.Label)
	}
}

func formatWindowRate(window monitor.Batch) string {
	if rate, defined := window.Throughput(); defined {
		return format.Rate(rate)
	}
	return format.UndefinedText
}

// drawSampleLog lists the closed windows of the selected batch size, latest first, as the headless monitor prints them.
func (m *viewModel) drawSampleLog(c chart.Canvas) {
	screen.MarkComponent(c, logPanel)
	c = c.DrawPanel(chart.Panel{Title: "Latest readings, batch " + format.Count(int64(m.batchSize))})
	rows := [][]chart.Span{chart.NewSpans(theme.Label, "closed", "events", "took", "rate")}
	for window := range m.events.Batches(m.batchSize) {
		if len(rows) >= c.H {
			break
		}
		closed := format.ElapsedTime(window.End)
		if window.End >= time.Hour {
			closed = format.Duration(window.End)
		}
		row := chart.NewSpans(theme.Text, closed, format.Count(window.Count), format.Duration(window.End-window.Start))
		rows = append(rows, append(row, chart.Span{Text: formatWindowRate(window), Style: theme.Window}))
	}
	if len(rows) == 1 && c.H > 1 {
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "no window has closed yet", Style: theme.Label})
	}
	c.DrawTable(chart.Table{Rows: rows})
}
