package overload

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const timelineZone = "timeline"

// drawTimeline draws the rates over time, and below them the queue's length if c is tall enough.
func (m *viewModel) drawTimeline(c chart.Canvas, title string) {
	const gutterWidth, labelWidth, minLabelledWidth, minQueueChartHeight = 5, 16, 50, 15
	screen.MarkComponent(c, chartComponent)
	if m.HasTitle {
		title = ""
	}
	panel := chart.Panel{Title: selectFittingText(c.W-4, title, "Goodput"), HeaderNote: chart.NewSpans(theme.Label, "per second")}
	content := c.DrawPanel(panel)
	rightWidth := 0
	if c.W >= minLabelledWidth {
		rightWidth = labelWidth + min(c.W/100, 1)*4
	}
	splitArea := func(area chart.Canvas) stackedChart {
		gutter := area.CutLeft(gutterWidth)
		return stackedChart{plot: area.SubCanvas(0, 0, area.W-rightWidth, area.H), gutter: gutter, labels: area}
	}
	plot := splitArea(content).plot
	if plot.W == 0 || plot.H == 0 {
		return
	}
	axis := m.FrameAlignedAxis(m.computeTimelineSpan(plot.W), plot.W)
	plot.MarkZone(chart.Zone{Name: timelineZone, MinValue: int(axis.From.Milliseconds()), MaxValue: int(axis.End().Milliseconds())})
	for _, stall := range m.listStalls() {
		from := max(axis.Column(stall.Start), 0)
		plot.SubCanvas(from, 0, axis.Column(stall.End-1)+1-from, plot.H).SetBackground(theme.Highlight)
	}
	if queue := m.config.Queue; content.H >= minQueueChartHeight && (!queue.IsBounded || queue.MaxLength > 0 || m.state.QueueLength > 0) {
		m.drawQueueChart(splitArea(content.CutBottom(content.H/3)), axis)
		content.CutBottom(1)
	}
	m.drawRateChart(splitArea(content), axis)
	m.drawBorderAxis(c.SubCanvas(2+gutterWidth, c.H-1, plot.W, 1), axis)
}

// computeTimelineSpan returns the duration of the time axis at zoom level 0. It doubles to keep the latest stall and the
// time just before it on screen, unless that stall is too old.
func (m *viewModel) computeTimelineSpan(columnCount int) time.Duration {
	const defaultSpan, maxSpan, leadTime = 26 * time.Second, 104 * time.Second, 4 * time.Second
	if m.config.Rate.PerSecond() == 0 {
		return min(max(time.Duration(max(columnCount, 100))*min(m.config.Work, defaultSpan), 10*time.Second), defaultSpan)
	}
	for span := defaultSpan; span <= maxSpan && m.state.Stall.End > 0; span *= 2 {
		if m.At-span <= max(m.state.Stall.Start-leadTime, 0) {
			return span
		}
	}
	return defaultSpan
}

// listStalls returns the stalls that have started by the cursor.
func (m *viewModel) listStalls() []overload.Interval {
	return slices.DeleteFunc(slices.Clone(m.history.Stalls), func(stall overload.Interval) bool { return stall.Start >= m.At })
}

// drawBorderAxis draws the time axis in a panel's bottom border, with a bracket in place of the marker of each stall.
func (m *viewModel) drawBorderAxis(c chart.Canvas, axis chart.TimeAxis) {
	c.Clear()
	for _, stall := range m.listStalls() {
		if end := min(axis.Column(stall.End-1)+1, c.W); end > 0 {
			from := max(axis.Column(stall.Start), 0)
			if label := "stall"; end-from >= len(label)+2 {
				c.DrawBracket(from, end, 0, "", theme.Text)
				c.DrawText((from+end-len(label))/2, 0, label, theme.Text|theme.Bold)
			} else {
				c.DrawBracket(from, end, 0, label, theme.Text)
			}
		}
	}
	v, run := m.View, *m.Trace
	run.Marks = slices.Clone(run.Marks)
	for i := range run.Marks {
		if label := run.Marks[i].Label; strings.HasPrefix(label, "stall") && !strings.Contains(label, ",") {
			run.Marks[i].Label = ""
		}
	}
	v.Trace = &run
	v.DrawTimeAxis(c, axis)
}

// drawRateChart draws goodput and wasted work in front of attempts, against the capacity.
func (m *viewModel) drawRateChart(c stackedChart, axis chart.TimeAxis) {
	columns := computeColumnRates(m.View, axis)
	attempts, served, goodput := make([]float64, len(columns)), make([]float64, len(columns)), make([]float64, len(columns))
	for x, rates := range columns {
		attempts[x], served[x], goodput[x] = rates[attemptCounter], rates[successCounter]+rates[wastedCounter], rates[successCounter]
	}
	formatLabel := func(name string, k counter) string { return name + " " + formatRateValue(m.rates[k]) }
	c.layers = []chartLayer{
		{attempts, theme.HeatColour(theme.Waiting, 1), '░', chart.Span{Text: formatLabel("attempts", attemptCounter), Style: theme.Waiting}},
		{served, theme.HeatColour(theme.Wasted, 3), '×', chart.Span{Text: formatLabel("wasted work", wastedCounter), Style: theme.Wasted}},
		{goodput, theme.Work, '█', chart.Span{Text: formatLabel("goodput", successCounter), Style: theme.Work | theme.Bold}},
	}
	if !slices.ContainsFunc(columns, func(rates counterSet) bool { return rates[wastedCounter] >= minVisibleRate }) {
		c.layers = slices.Delete(c.layers, 1, 2)
	}
	c.threshold, c.thresholdLabel = m.capacity, "capacity "+format.Number(m.capacity)
	if m.Baseline != nil && len(m.Baseline.Trace.Lanes) > 0 {
		for _, rates := range computeColumnRates(*m.Baseline, axis) {
			c.baseline = append(c.baseline, rates[successCounter])
		}
		c.baselineLabel = "pinned goodput"
	}

	// The scale follows from the knobs, so that it is the same before and during a collapse.
	const maxLoadRatio = 2.5 // to capacity; a higher load is clipped, so that goodput stays legible
	maxRate := 0.0
	for _, mark := range m.Trace.MarksUpTo(m.At) {
		config := overload.ConfigOf(mark.Knobs)
		if mark.At < axis.From {
			maxRate = 0
		}
		rate := config.Rate.PerSecond()
		maxRate = max(maxRate, rate, min(rate*float64(1+config.Retries), maxLoadRatio*m.capacity))
	}
	c.draw(maxRate)
}

// drawQueueChart draws the queue's length.
func (m *viewModel) drawQueueChart(c stackedChart, axis chart.TimeAxis) {
	lane := &m.Trace.Lanes[0]
	lengths := m.ComputeColumnMaxima(lane, axis, func(f *trace.Frame) float64 { return float64(overload.SnapshotOf(*f).QueueLength) })
	columnCount := min(axis.Column(m.At-trace.FrameDuration)+1, len(lengths))
	c.layers = []chartLayer{{
		lengths[:columnCount], theme.HeatColour(theme.Waiting, 3), '░',
		chart.Span{Text: "queue length " + format.Count(int64(m.state.QueueLength)), Style: theme.Waiting},
	}}
	minScale := 2 * m.computeCriticalLength()
	if m.config.Queue.IsBounded {
		minScale = min(minScale, float64(m.config.Queue.MaxLength))
	}
	c.draw(chart.NiceCeiling(max(minScale, chart.MaxValue(lengths), 10)))
}

// seekToColumn pauses at the end of the clicked column.
func seekToColumn(c *screen.ActionContext) {
	milliseconds := c.Zone.MinValue + (c.Zone.MaxValue-c.Zone.MinValue)*(c.X+1)/max(c.Zone.W, 1)
	c.Seek(min(time.Duration(milliseconds)*time.Millisecond, c.View.Trace.Now))
}
