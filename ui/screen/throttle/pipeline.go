package throttle

import (
	"fmt"
	"math"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawPipeline draws the stages that an item passes through, and highlights the stage that blocks the queue.
func (f *viewModel) drawPipeline(c chart.Canvas) {
	screen.MarkComponent(c, pipelinePanel)
	stages := []struct {
		weight int
		draw   func(chart.Canvas)
	}{{17, f.drawQueueStage}, {22, f.drawRateLimiterStage}, {22, f.drawConcurrencyStage}, {13, f.drawCompletedStage}}
	var visible, weights []int
	for i, name := range componentNames.Columns {
		if f.IsVisible(name) {
			visible = append(visible, i)
			weights = append(weights, stages[i].weight)
		}
	}
	const arrowWidth = 2
	x := 0
	for i, area := range c.SplitColumns(arrowWidth, weights...) {
		if i > 0 {
			c.DrawText(x-arrowWidth, (c.H-1)/2, "─▶", theme.Label)
		}
		screen.MarkComponent(area, componentNames.Columns[visible[i]])
		stages[visible[i]].draw(area)
		x += area.W + arrowWidth
	}
}

// drawStagePanel draws a stage's border with the first title and status that fit, and returns the remaining interior.
func drawStagePanel(c chart.Canvas, p chart.Panel, titles []string, status ...string) chart.Canvas {
	p.Title = selectFittingText(c.W-4, titles...)
	contentArea := c.DrawPanel(p)
	style := theme.Label
	if p.IsHighlighted {
		style = p.Style
	}
	contentArea.CutBottom(1).DrawText(0, 0, selectFittingText(contentArea.W, status...), style)
	return contentArea
}

// formatLimitStatus returns the alternative status texts of the limit identified by cause, longest first.
func (f *viewModel) formatLimitStatus(cause rule.Cause, limit int, full bool, fullStatus string) []string {
	switch {
	case f.state.blockedBy == cause && len(f.state.waitingItems) > 0 && !isHighRate(f.View):
		blockedText := "holds item " + formatItemNumber(f.state.waitingItems[0])
		return []string{fullStatus + ": " + blockedText, blockedText, fullStatus}
	case f.state.blockedBy == cause:
		return []string{fullStatus + ": holds the queue", fullStatus + ": items wait", fullStatus}
	case limit == 0:
		return []string{"no limit"}
	case full:
		return []string{fullStatus}
	}
	return []string{"has room"}
}

// drawQueueStage draws the pipeline stage of the items that are waiting to start.
func (f *viewModel) drawQueueStage(c chart.Canvas) {
	s := f.state
	status := []string{"none waits"}
	if s.Backlog() > 0 {
		status = []string{"oldest " + formatElapsed(s.ScheduleLag)}
	}
	count := format.Count(s.Backlog())
	contentArea := drawStagePanel(c, chart.Panel{Style: theme.Waiting}, []string{"throttled " + count, "queue " + count, count}, status...)
	if s.Skipped > 0 {
		skipped := format.Count(s.Skipped) + " skipped"
		contentArea.CutBottom(1).DrawText(0, 0, selectFittingText(contentArea.W, skipped), theme.Wasted)
	}
	if len(s.waitingItems) == 0 || isHighRate(f.View) {
		drawUsageGrid(contentArea, min(s.Backlog(), int64(contentArea.W*contentArea.H)), 0, '●', theme.Waiting)
		return
	}
	// The head of the queue is at the right, next to the arrow. A long queue wraps onto further rows.
	width := len(formatItemNumber(s.waitingItems[len(s.waitingItems)-1])) + 3
	columnCount := max((contentArea.W+1)/width, 1)
	visibleCount := min(len(s.waitingItems), columnCount*contentArea.H)
	top := max(min((contentArea.H-1)/2, contentArea.H-(visibleCount+columnCount-1)/columnCount), 0)
	for i, item := range s.waitingItems[:visibleCount] {
		x, y := contentArea.W+1-(i%columnCount+1)*width, top+i/columnCount
		if i == visibleCount-1 && s.Backlog() > int64(visibleCount) {
			contentArea.DrawText(x, y, selectFittingText(width-1, "+"+format.Count(s.Backlog()-int64(i)), "+"), theme.Waiting)
			break
		}
		style := theme.Waiting | theme.Reverse | theme.Bold
		if i >= columnCount {
			style = theme.Waiting.WithBackground(theme.Highlight) // highlighted chips in adjacent rows would merge
		}
		contentArea.DrawChip(x, y, chart.Span{Text: fmt.Sprintf("%*d", width-3, item.N), Style: style})
	}
}

// drawRateLimiterStage draws the pipeline stage of the rate limiter.
func (f *viewModel) drawRateLimiterStage(c chart.Canvas) {
	q := f.state.quota
	titles := formatTitleVariants("window", q.formatUsage())
	fullStatus := "full"
	switch {
	case q.limit == 0:
		titles[0] = q.formatUsage() + " in the last " + format.ExactDuration(q.Window)
		titles[1] = q.formatUsage() + " in " + format.ExactDuration(q.Window)
	case q.Algorithm == rule.FixedWindow:
		titles = slices.Insert(titles, 0, "fixed window "+q.formatUsage(), "fixed "+q.formatUsage())
	case q.Algorithm == rule.TokenBucket:
		titles = formatTitleVariants("bucket:", q.formatUsage())
		fullStatus = "empty"
	}
	panel := chart.Panel{Style: theme.Window, IsHighlighted: f.state.blockedBy == rule.ByQPS}
	contentArea := drawStagePanel(c, panel, titles, f.formatLimitStatus(rule.ByQPS, q.limit, q.isExhausted(), fullStatus)...)
	q.draw(contentArea)
	drawGaugeTimeLabel(c.RowAt(c.H-1).Inset(1, 0), contentArea, timeLeftLabel)
}

// drawConcurrencyStage draws the pipeline stage of the concurrency limit, with the running items.
func (f *viewModel) drawConcurrencyStage(c chart.Canvas) {
	s := f.state
	panel := chart.Panel{Style: theme.Work}
	if s.blockedBy == rule.ByOutstanding {
		panel = chart.Panel{Style: theme.Waiting, IsHighlighted: true}
	}
	limit := s.limits.Outstanding
	usage := formatUsageRatio(s.Running(), limit)
	contentArea := drawStagePanel(c, panel, formatTitleVariants("running", usage), f.formatLimitStatus(rule.ByOutstanding, limit, s.hasNoFreeSlot(), "full")...)
	// An item's end time is unknown while it runs, so its bar shows elapsed time.
	maxDuration := max(f.estimateServiceTime()*3/2, 1)
	gauges := make([]gauge, len(s.runningItems))
	for i, item := range s.runningItems {
		age := f.At - item.Start
		gauges[i] = gauge{formatItemNumber(item), float64(age) / float64(maxDuration), formatElapsed(age)}
	}
	showsGauges := int64(len(gauges)) == s.Running() && (!isHighRate(f.View) || limit > 0 && limit <= contentArea.H)
	if !showsGauges || !drawGauges(contentArea, gauges, limit, theme.Work) {
		drawUsageGrid(contentArea, s.Running(), limit, '■', theme.Work)
	}
	drawGaugeTimeLabel(c.RowAt(c.H-1).Inset(1, 0), contentArea, " time so far ")
}

// drawCompletedStage draws the pipeline stage of the completed and failed items.
func (f *viewModel) drawCompletedStage(c chart.Canvas) {
	s := f.state
	done := format.Count(s.OK)
	contentArea := drawStagePanel(c, chart.Panel{Style: theme.Complete}, []string{"complete"}, done+" done", done)
	if s.Failed > 0 {
		failed := format.Count(s.Failed)
		contentArea.CutBottom(1).DrawText(0, 0, selectFittingText(contentArea.W, failed+" failed", failed+" ✗"), theme.Wasted)
	}
	// When the items outnumber the cells, the glyphs preserve the fraction that failed.
	marks := min(s.OK+s.Failed, int64(contentArea.W*contentArea.H))
	drawUsageGrid(contentArea, marks, 0, '✓', theme.Complete)
	if s.Failed > 0 {
		failedFraction := float64(s.Failed) / float64(s.OK+s.Failed)
		drawUsageGrid(contentArea, max(int64(math.Round(failedFraction*float64(marks))), 1), 0, '✗', theme.Wasted)
	}
}
