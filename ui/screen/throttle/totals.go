package throttle

import (
	"cmp"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// A counterChart describes one of the pipeline's counters, to be charted over time.
type counterChart struct {
	name         string
	currentValue int64
	limit        int // 0 means no limit
	style        theme.Style
	valueAtFrame func(*trace.Frame) float64
}

// drawCounterCharts charts the backlog, the starts per window and the running items over time, each against its limit.
func (f *viewModel) drawCounterCharts(c chart.Canvas) {
	contentArea := c.Inset(2, 1)
	if f.primaryPanel == totalsPanel {
		f.drawCaption(&contentArea, f.buildCaption())
	}
	axis := f.axis
	if isHighRate(f.View) {
		duration := time.Duration(axis.ColumnCount) * 2 * trace.FrameDuration
		axis = f.FrameAlignedAxis(min(duration, cmp.Or(f.Trace.Duration*9/10, duration)), axis.ColumnCount)
	}
	f.DrawTimeAxis(contentArea.CutBottom(1).SubCanvas(f.gutterWidth, 0, contentArea.W, 1), axis)

	s := f.state
	queue := counterChart{"throttled", s.Backlog(), 0, theme.Waiting, func(f *trace.Frame) float64 { return float64(f.Backlog()) }}
	starts := counterChart{"starts in " + format.ExactDuration(s.quota.Window), int64(s.quota.SlidingWindowCount), s.limits.QPS, theme.Window,
		func(f *trace.Frame) float64 { return float64(f.WindowCount) }}
	slots := counterChart{"running", s.Running(), s.limits.Outstanding, theme.Work, func(f *trace.Frame) float64 { return float64(f.Running()) }}
	if s.quota.Algorithm != rule.SlidingWindow {
		starts.limit = 0 // the other algorithms do not bound the count in a sliding window
	}
	areas := contentArea.SplitRows(0, 1, 1, 1)
	causes := f.computeQueueBlockingCauses(axis)
	f.drawCounter(areas[0], axis, queue, causes)
	f.drawCounter(areas[1], axis, starts, nil)
	f.drawCounter(areas[2], axis, slots, nil)

	var legend []chart.Span
	for _, cause := range [...]rule.Cause{rule.ByOutstanding, rule.ByQPS} {
		if slices.Contains(causes, cause) && c.Theme().HasColour() {
			legend = append(legend, chart.NewLegendEntry(chart.LowStroke, blockingCauseStyles[cause], "throttled for "+f.describeBlockingResource(cause, f.At))...)
		}
	}
	if f.Baseline != nil {
		legend = append(legend, chart.NewLegendEntry('·', theme.Baseline, "pinned")...)
	}
	c.DrawPanel(chart.Panel{Title: f.formatTitle(totalsPanel, "Over time", c.W), Legend: legend})
}

// computeQueueBlockingCauses returns the blocking cause in each column of axis. A recording does not store causes, so they are inferred
// from the frame counters.
func (f *viewModel) computeQueueBlockingCauses(axis chart.TimeAxis) []rule.Cause {
	lane := &f.Trace.Lanes[0]
	causes := sampleBlockingCauses(lane, axis)
	clear(causes[findNearestColumn(axis, f.At):])
	if !f.IsReplay {
		return causes
	}
	for x := range findNearestColumn(axis, f.At) {
		at := min(axis.ColumnStart(x+1), f.At)
		s := pipelineState{Frame: lane.FrameAt(at), limits: f.Trace.KnobsAt(at).Limits}
		s.quota = quotaState{LimiterState: throttle.LimiterState{SlidingWindowCount: s.WindowCount}, limit: s.limits.QPS}
		if s.Backlog() > 0 {
			causes[x] = s.inferBlockingCause()
		}
	}
	return causes
}

// drawCounter charts one counter, dimmed where it is below its limit. If causes is not nil, each column has the colour
// of its blocking cause.
func (f *viewModel) drawCounter(c chart.Canvas, axis chart.TimeAxis, counter counterChart, causes []rule.Cause) {
	values := f.ComputeColumnMaxima(&f.Trace.Lanes[0], axis, counter.valueAtFrame)
	var baseline []float64
	if g := f.Baseline; g != nil {
		baseline = g.ComputeColumnMaxima(&g.Trace.Lanes[0], axis, counter.valueAtFrame)
	}
	peak := chart.MaxValue(values, baseline)
	maxValue := chart.NiceCeiling(max(peak, 5))
	if limit := float64(counter.limit); peak <= limit && limit > 0 && limit <= 4*maxValue {
		maxValue = limit
	}
	gutter := c.CutLeft(f.gutterWidth)
	gutter.DrawTextRight(f.gutterWidth-1, 0, selectFittingText(f.gutterWidth-1, format.Count(int64(maxValue))), theme.Label)
	plot := c.CutLeft(axis.ColumnCount)
	if plot.H > 1 {
		limitRow := plot.CutTop(1)
		if maxValue == float64(counter.limit) {
			limitRow.FillRow(limitRow.DrawText(0, 0, "limit", theme.Label), limitRow.W, 0, '_', theme.Label)
		}
	}
	plot.FillRow(0, plot.W, plot.H-1, '▁', theme.Border)
	bars := make([]chart.Bar, 0, len(values))
	for x, value := range values {
		if !(value > 0) {
			continue
		}
		style := counter.style
		switch {
		case causes != nil && causes[x] != rule.NotHeld:
			style = blockingCauseStyles[causes[x]]
		case value < float64(counter.limit):
			style |= theme.Faint
		}
		bars = append(bars, chart.Bar{X: x, Value: value, Style: style})
	}
	plot.DrawBars(maxValue, bars...)
	if baseline != nil {
		chart.Plot{Canvas: plot, X: chart.Scale{Max: 1}, Y: chart.Scale{Max: maxValue}}.DrawLines(chart.Series{Y: baseline, Style: theme.Baseline, FallbackGlyph: '·'})
	}

	c.CutLeft(2)
	candidates := formatTitleVariants(counter.name+":", formatUsageRatio(counter.currentValue, counter.limit))
	if c.H >= 3 {
		y := (c.H - 1) / 2
		c.DrawText(0, y, selectFittingText(c.W, counter.name), counter.style)
		c.DrawText(0, y+1, selectFittingText(c.W, candidates[len(candidates)-1]), counter.style|theme.Bold)
		return
	}
	c.DrawText(0, c.H/2, selectFittingText(c.W, candidates...), counter.style|theme.Bold)
}
