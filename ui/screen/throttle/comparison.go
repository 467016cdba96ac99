package throttle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

var limiterNames = [...]string{rule.SlidingWindow: "rolling window", rule.FixedWindow: "fixed window", rule.TokenBucket: "token bucket"}

// drawComparison draws the same arrivals under each limiter algorithm, with its remaining quota, starts, peak window
// and current state.
func (f *viewModel) drawComparison(c chart.Canvas) {
	title := "Three limiters"
	if len(f.visibleLimiters()) < len(limiterNames) {
		title = ""
	} else if !f.HasTitle {
		limit := format.Count(int64(f.state.limits.QPS)) + " in " + format.ExactDuration(f.state.limits.Window)
		title = selectFittingText(c.W-6, "Three limiters get the same items. Which keeps to "+limit+"?", title)
	}
	contentArea := c.Inset(2, 1)
	hasCounts, hasWaits := false, false
	visible := f.visibleLimiters()
	if len(visible) == len(limiterNames) {
		f.drawCaption(&contentArea, f.buildComparisonCaption())
	}
	if contentArea.H >= 3*len(visible)+2 {
		f.DrawTimeAxis(contentArea.CutBottom(1).SubCanvas(f.gutterWidth, 0, contentArea.W, 1), f.axis)
		offers := contentArea.CutTop(1 + (contentArea.H-1)%len(visible))
		offers.CutLeft(f.gutterWidth)
		offered := f.collectEvents(&throttle.ComparisonLanesOf(f.Trace)[0], arrivalEvent)
		offered.draw(offers, '○', theme.Waiting)
		hasCounts = offered.exceedsHeight(offers.H)
		x := f.axis.Column(f.At) + 3
		if len(visible) > 1 && !f.IsGuided {
			offers.DrawText(x, offers.H-1, selectFittingText(offers.W-x, "offered to each", "offered"), theme.Label)
		}
	}
	height := contentArea.H / len(visible)
	for _, limiter := range visible {
		lane := contentArea.CutTop(height)
		screen.MarkComponent(lane, limiter.String())
		starts := f.collectEvents(&throttle.ComparisonLanesOf(f.Trace)[limiter], startEvent)
		rows := f.drawLimiterLane(lane, limiter, starts)
		hasCounts = hasCounts || starts.exceedsHeight(rows)
		hasWaits = hasWaits || lane.SubCanvas(0, 0, f.gutterWidth+f.axis.ColumnCount, lane.H).ContainsGlyph(chart.ThinStroke)
	}
	arrivalLabel, waitLabel := "offered", "waits for a slot"
	if f.IsGuided {
		arrivalLabel, waitLabel = "arrived", "waits"
	}
	legend := slices.Concat(chart.NewLegendEntry('○', theme.Waiting, arrivalLabel), chart.NewLegendEntry('●', theme.Work, "started"),
		chart.NewLegendEntry(chart.LowStroke, theme.Window|theme.Faint, "room"))
	if hasWaits {
		legend = append(legend, chart.NewLegendEntry(chart.ThinStroke, theme.Waiting, waitLabel)...)
	}
	if f.IsGuided && slices.Contains(visible, rule.FixedWindow) {
		legend = append(legend, chart.NewLegendEntry('┊', theme.Label, "reset")...)
	}
	if hasCounts {
		legend = append(legend, chart.NewLegendEntry('2', theme.Text, "that many at once")...)
	}
	c.DrawPanel(chart.Panel{Title: title, Legend: legend})
}

// visibleLimiters returns the limiter algorithms to draw.
func (f *viewModel) visibleLimiters() (visible []rule.Algorithm) {
	for i, name := range componentNames.Lanes {
		if f.IsVisible(name) {
			visible = append(visible, rule.Algorithm(i))
		}
	}
	return visible
}

// drawLimiterLane draws one limiter's lane, and returns the height, in rows, of its tallest column of start events.
func (f *viewModel) drawLimiterLane(c chart.Canvas, limiter rule.Algorithm, starts eventSeries) int {
	lane := &throttle.ComparisonLanesOf(f.Trace)[limiter]
	q := computeQuotaState(f.View, lane, limiter)
	statusStyle := f.selectPeakStyle(q.LimiterState)
	peakText := "worst " + format.ExactDuration(q.Window) + ": " + format.Count(int64(q.PeakWindowCount))
	if c.H < 3 || f.rightMarginWidth == 0 {
		c.DrawText(0, 0, limiterNames[limiter], theme.Bold)
		c.DrawTextRight(c.W, 0, peakText, statusStyle|theme.Bold)
		c.CutTop(1)
		starts.draw(c.SubCanvas(f.gutterWidth, 0, c.W, 1), '●', theme.Work)
		return 1
	}
	if c.H >= 7 {
		c.CutBottom(1)
	}
	f.drawLimiterMetrics(c.CutRight(f.rightMarginWidth-2), q, peakText, statusStyle)
	heading := c.CutTop(1)
	x := heading.DrawText(0, 0, limiterNames[limiter], theme.Bold) + 2
	heading.DrawText(x, 0, selectFittingText(heading.W-x, describeLimit(limiter, f.state.limits)), theme.Label)

	gutter := c.CutLeft(f.gutterWidth)
	var bracket chart.Canvas
	if c.H >= 3 {
		bracket = c.CutBottom(1)
	}
	plot := c
	startsArea := c.CutBottom(max(min(c.H/2, q.limit), 1))
	gutter.DrawText(0, c.H-1, "room", theme.Label)
	f.drawRemainingQuota(c, lane)
	starts.draw(startsArea, '●', theme.Work)
	f.drawBlockedIntervals(startsArea.RowAt(startsArea.H-1), lane)
	if limiter == rule.FixedWindow {
		drawWindowBoundaries(plot, f.axis, q.Window)
	}
	peak, from, end := starts.findPeakWindow(q.Window)
	// In a tour, a window that extends past the cursor would reveal the outcome early.
	revealsFuture := f.IsGuided && end > findNearestColumn(f.axis, f.At) && !f.exceedsLimit(peak)
	if peak.PeakWindowCount > 0 && !revealsFuture {
		startsArea.SubCanvas(from, 0, end-from, startsArea.H).SetBackground(theme.Highlight)
		bracket.DrawBracket(from, end, 0, format.Count(int64(peak.PeakWindowCount))+" in "+format.ExactDuration(q.Window), f.selectPeakStyle(peak))
	}
	return startsArea.H
}

// drawBlockedIntervals marks the columns in which an item was blocked by the concurrency limit. In a tour, it also marks those
// blocked by the rate limit.
func (f *viewModel) drawBlockedIntervals(c chart.Canvas, lane *trace.Lane) {
	for x, cause := range sampleBlockingCauses(lane, f.axis)[:findNearestColumn(f.axis, f.At)] {
		marked := cause == rule.ByOutstanding || f.IsGuided && cause == rule.ByQPS
		if marked && c.IsBlank(x, 0, 1) {
			c.SetGlyph(x, 0, chart.ThinStroke, theme.Waiting)
		}
	}
}

// exceedsLimit reports whether w.Peak exceeded every rate limit in effect during its window.
func (f *viewModel) exceedsLimit(w throttle.LimiterState) bool {
	marks := f.Trace.MarksUpTo(w.PeakTime)
	for _, mark := range marks[len(f.Trace.MarksUpTo(w.PeakTime-w.Window))-1:] {
		if k := mark.Knobs; k.QPS == 0 || k.QPS >= w.PeakWindowCount || k.Window < w.Window {
			return false
		}
	}
	return true
}

// selectPeakStyle returns the failure style if w.Peak exceeded the limit, and the success style otherwise.
func (f *viewModel) selectPeakStyle(w throttle.LimiterState) theme.Style {
	if f.exceedsLimit(w) {
		return theme.Wasted
	}
	return theme.Work
}

// drawLimiterMetrics writes a limiter's peak count per window, and draws the limiter's state at the cursor below it.
func (f *viewModel) drawLimiterMetrics(c chart.Canvas, q quotaState, peakText string, statusStyle theme.Style) {
	note := chart.Span{Text: "✓", Style: statusStyle}
	switch {
	case statusStyle == theme.Wasted:
		note.Text = "✗ too many"
	case q.PeakWindowCount > q.limit:
		note = chart.Span{Text: "old limit", Style: theme.Label}
	case c.Theme().ASCII:
		note.Text = "ok"
	}
	if g := f.Baseline; g != nil && len(throttle.ComparisonLanesOf(g.Trace)) > 0 {
		note = chart.Span{Text: "pinned " + format.Count(int64(throttle.LimiterStateAt(&throttle.ComparisonLanesOf(g.Trace)[q.Algorithm], g.At).PeakWindowCount)), Style: theme.Label}
	}
	heading := c.CutTop(1)
	x := heading.DrawText(0, 0, peakText, statusStyle|theme.Bold) + 1
	heading.DrawText(x, 0, selectFittingText(heading.W-x, note.Text), note.Style)
	var usage chart.Canvas
	if c.H >= 3 {
		usage = c.CutTop(1)
		c.CutBottom(min(c.H-2, 1))
	}
	q.draw(c.SubCanvas(0, 0, c.W, min(c.H, q.limit)))
	usage.CutLeft(usage.DrawText(0, 0, selectFittingText(usage.W, "now "+q.formatUsage()), theme.Label))
	drawGaugeTimeLabel(usage, c, strings.TrimRight(timeLeftLabel, " "))
}

// drawRemainingQuota charts the number of starts that the limiter would have allowed in each column.
func (f *viewModel) drawRemainingQuota(c chart.Canvas, lane *trace.Lane) {
	bars := make([]chart.Bar, findNearestColumn(f.axis, f.At))
	for x := range bars {
		at := min(f.axis.ColumnStart(x)+f.axis.ColumnDuration/2, f.At)
		q := quotaState{LimiterState: throttle.LimiterStateAt(lane, at), limit: f.Trace.KnobsAt(at).QPS}
		bars[x] = chart.Bar{X: x, Style: theme.Window | theme.Faint}
		if q.limit > 0 {
			bars[x].Value = min(q.remainingQuota()/float64(q.limit), 1)
		}
	}
	c.DrawBars(1, bars...)
}

// buildComparisonCaption explains which limiters have exceeded the limit, and why.
func (f *viewModel) buildComparisonCaption() []chart.Span {
	fixed := throttle.LimiterStateAt(&throttle.ComparisonLanesOf(f.Trace)[rule.FixedWindow], f.At)
	bucket := throttle.LimiterStateAt(&throttle.ComparisonLanesOf(f.Trace)[rule.TokenBucket], f.At)
	text := "So far all three have kept to the limit."
	switch {
	case f.exceedsLimit(fixed) && f.exceedsLimit(bucket):
		text = fmt.Sprintf("A reset let the fixed window start %s; a refill let the bucket start %s.", format.Count(int64(fixed.PeakWindowCount)), format.Count(int64(bucket.PeakWindowCount)))
	case f.exceedsLimit(fixed):
		text = fmt.Sprintf("The fixed window started %s: it forgets every start when it resets.", format.Count(int64(fixed.PeakWindowCount)))
	case f.exceedsLimit(bucket):
		text = fmt.Sprintf("The bucket started %s: the tokens that it had saved, and then new ones.", format.Count(int64(bucket.PeakWindowCount)))
	case f.AcceptsChange("burst", "1"):
		text += " Press b for a burst."
	}
	return chart.EmphasizeNumbers(text, theme.Text)
}
