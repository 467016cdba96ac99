package throttle

import (
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// drawTimeline draws one row per item: its wait, coloured by blocking cause, and then its service time.
func (f *viewModel) drawTimeline(c chart.Canvas) {
	contentArea := c.Inset(2, 1)
	if f.primaryPanel == timelinePanel {
		f.drawCaption(&contentArea, f.buildCaption())
	}
	axisRow := contentArea.CutBottom(1)
	axisRow.CutLeft(f.gutterWidth)
	windowArea := contentArea
	windowArea.CutLeft(f.gutterWidth)
	var bracket chart.Canvas
	if f.IsGuided {
		bracket = contentArea.CutBottom(1)
		bracket.CutLeft(f.gutterWidth)
		windowArea.CutBottom(1)
	}
	if f.state.limits.QPS > 0 && contentArea.H >= 5 {
		contentArea.CutTop(1)
	}
	rows := f.selectRows(contentArea)
	f.drawPeakWindow(bracket, &rows)
	f.DrawTimeAxis(axisRow, rows.axis)

	rowStride := 1
	if hasShortItemList(f.View) {
		rowStride = min(max(contentArea.H/max(len(f.Settings.Offers), len(rows.items)), 1), 4)
	}
	numberGutter := contentArea.CutLeft(f.gutterWidth)
	if f.IsGuided {
		numberGutter = numberGutter.CutLeft(0) // tour captions do not refer to item numbers
	}
	next := f.state.Due
	for i := range contentArea.H / rowStride {
		row := contentArea.SubCanvas(0, i*rowStride, contentArea.W, max(rowStride-1, 1))
		switch {
		case i < len(rows.items):
			numberGutter.DrawText(0, i*rowStride+row.H/2, formatItemNumber(rows.items[i]), theme.Label)
			f.drawItem(row, &rows, rows.items[i])
		case f.isArrivalExpected(next):
			numberGutter.DrawText(0, i*rowStride+row.H/2, strconv.FormatInt(next, 10), theme.Border)
			next++
		}
	}
	f.drawWindowBackground(windowArea, rows.axis, windowArea.H > contentArea.H)
	c.DrawPanel(chart.Panel{Title: f.formatTitle(timelinePanel, "Each item", c.W), HeaderNote: f.buildTimelineNote(&rows), Legend: f.buildTimelineLegend(c, &rows)})
}

// lastChangeTime returns the time of the latest change to the run before the cursor.
func (f *viewModel) lastChangeTime() time.Duration {
	marks := f.Trace.MarksUpTo(f.At)
	return marks[len(marks)-1].At
}

// drawPeakWindow draws a bracket under the window with the most starts among the items that arrived since the latest
// change. If several windows tie, the latest that has ended is used.
func (f *viewModel) drawPeakWindow(c chart.Canvas, rows *timelineRows) {
	since := f.lastChangeTime()
	window := f.Knobs().Window
	var maxStarts int64
	var from time.Duration
	for i, first := range rows.items {
		var starts int64
		for _, item := range rows.items[i:] {
			if item.Start < min(f.At, first.Start+window) {
				starts++
			}
		}
		isNewPeak := starts > maxStarts || starts == maxStarts && first.Start <= f.At-window
		if first.Due >= since && first.Start >= rows.axis.From && isNewPeak {
			maxStarts = starts
			from = first.Start
		}
	}
	if maxStarts > 0 && c.H > 0 {
		text := format.Plural(maxStarts, "start") + " in " + format.ExactDuration(window)
		c.DrawBracket(findNearestColumn(rows.axis, from), findNearestColumn(rows.axis, from+window), 0, text, theme.Text|theme.Bold)
	}
}

// isArrivalExpected reports whether item n is expected to arrive, so that a row is reserved for it.
func (f *viewModel) isArrivalExpected(n int64) bool {
	if offers := len(f.Settings.Offers); offers > 0 {
		return n < int64(offers)
	}
	return !f.Trace.Done && !f.Trace.Draining && !isHighRate(f.View)
}

// drawItem draws item's wait, service time, baseline start and label in one timeline row.
func (f *viewModel) drawItem(c chart.Canvas, rows *timelineRows, item *trace.Item) {
	y := c.H / 2
	end, drawn := f.drawWaitBar(c.RowAt(y), rows, item)
	if item.Start < f.At {
		end = f.drawServiceBar(c, rows.axis, item)
	}
	if at, ok := rows.baselineStarts[item.N]; ok {
		x := findNearestColumn(rows.axis, at)
		c.SetGlyph(x, y, '◇', theme.Text)
		end = max(end, x+1)
	}
	if f.IsGuided {
		return
	}
	candidates, style := f.formatItemLabels(item, drawn)
	x := end + 1
	text := selectFittingText(c.W-x, candidates...)
	if from, to := f.windowColumnRange(rows.axis); from < to && x <= to && x+len(text) >= from { // move the label to the right of the shaded window
		x = to + 1
		text = selectFittingText(c.W-x, candidates...)
	}
	c.DrawText(x, y, text, style)
}

// drawServiceBar draws the service time of a started item, and returns the column after the bar.
func (f *viewModel) drawServiceBar(c chart.Canvas, axis chart.TimeAxis, item *trace.Item) int {
	start := findNearestColumn(axis, item.Start)
	end := max(findNearestColumn(axis, min(item.End, f.At)), start+1)
	if item.End < axis.From {
		end = 0
	}
	style, mark := theme.Complete, '✓'
	switch {
	case item.End >= f.At:
		style = theme.Work
	case item.Failed:
		style = theme.Wasted
		mark = '✗'
	}
	c.FillRow(start, end, 0, chart.LowStroke, style)
	for y := 1; y < c.H; y++ {
		c.FillRow(start, end, y, chart.SolidStroke, style)
	}
	if item.End >= f.At {
		return end
	}
	c.SetGlyph(end, c.H/2, mark, style)
	return end + 1
}

// windowColumnRange returns the columns [x, end) of the current rate-limit window. The range is empty for a token bucket
// or if there is no limit.
func (f *viewModel) windowColumnRange(axis chart.TimeAxis) (x, end int) {
	q := f.state.quota
	if q.limit == 0 || q.Algorithm == rule.TokenBucket {
		return 0, 0
	}
	return findNearestColumn(axis, q.windowStart()), findNearestColumn(axis, q.windowStart()+q.Window)
}

// drawWindowBackground shades the current rate-limit window.
func (f *viewModel) drawWindowBackground(c chart.Canvas, axis chart.TimeAxis, labelled bool) {
	q := f.state.quota
	if q.limit == 0 || q.Algorithm == rule.TokenBucket {
		return
	}
	label := "last "
	if q.Algorithm == rule.FixedWindow {
		label = "this "
		drawWindowBoundaries(c, axis, q.Window)
	}
	label += format.ExactDuration(q.Window)
	x, end := f.windowColumnRange(axis)
	if x == end {
		return
	}
	c.SubCanvas(x, 0, end-x, c.H).SetHatchedBackground(theme.WindowBackground)
	if labelled && x+chart.TextWidth(label) <= c.W {
		c.DrawText(max(x, (x+end-chart.TextWidth(label))/2), 0, label, theme.Window)
	}
}

// buildTimelineNote returns the text for the timeline's top border: "a sample" if the items are sampled, or else the maximum
// wait of the run and of its baseline.
func (f *viewModel) buildTimelineNote(rows *timelineRows) []chart.Span {
	switch {
	case rows.isSample || !f.Trace.Lanes[0].RetainsAllEvents(rows.axis.From, f.At):
		return chart.NewSpans(theme.Label, "a sample")
	case f.Baseline != nil:
		baseline := f.Baseline.Trace.Lanes[0].FrameAt(f.Baseline.At).Summary.Lag.Max
		return chart.EmphasizeNumbers("longest wait "+formatElapsed(f.state.Summary.Lag.Max)+" pinned "+formatElapsed(baseline), theme.Label)
	}
	return nil
}

// buildTimelineLegend returns legend entries for the glyphs that appear in rows.
func (f *viewModel) buildTimelineLegend(c chart.Canvas, rows *timelineRows) (legend []chart.Span) {
	add := func(visible bool, glyph rune, style theme.Style, description string) {
		if visible {
			legend = append(legend, chart.NewLegendEntry(glyph, style, description)...)
		}
	}
	waitPrefix := "for "
	if f.IsGuided { // a tour draws no item labels
		waitPrefix = "waits for "
	}
	anyItem := func(predicate func(*trace.Item) bool) bool { return slices.ContainsFunc(rows.items, predicate) }
	add(len(rows.baselineStarts) > 0, '◇', theme.Text, "pinned start")
	for _, cause := range [...]rule.Cause{rule.ByOutstanding, rule.ByQPS} {
		add(rows.drawnCauses[cause], selectCauseGlyph(c, cause), blockingCauseStyles[cause], waitPrefix+f.describeBlockingResource(cause, f.At))
	}
	add(rows.drawnCauses[rule.ByGenerator], chart.DottedStroke, theme.Label, "stalled")
	add(anyItem(func(i *trace.Item) bool { return i.Start < f.At && i.End >= f.At }), chart.LowStroke, theme.Work, "running")
	add(anyItem(func(i *trace.Item) bool { return i.End < f.At && !i.Failed }), '✓', theme.Complete, "complete")
	add(anyItem(func(i *trace.Item) bool { return i.End < f.At && i.Failed }), '✗', theme.Wasted, "failed")
	return legend
}
