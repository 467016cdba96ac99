package pace

import (
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	gutterWidth               = 4  // columns to the left of the time axis
	codePanelWidth            = 46 // in columns, including the border
	captionPanelWidth         = 33
	timelineBorderAndAxisRows = 3 // the timeline's border and time labels
	minSleepRows              = 3 // minimum height of the sleep chart, including its label
)

// drawScreen lays out and draws the Pace screen.
func drawScreen(c chart.Canvas, v screen.View) {
	isCompact := c.H < 2*len(v.VisibleLanes())+timelineBorderAndAxisRows || c.W < 30
	columns := c.W - gutterWidth
	if !isCompact {
		columns -= 4
	}
	s := newViewModel(v, columns)
	showsTimeline := v.IsVisible(lanesComponent) || v.IsVisible(sleepChartComponent)
	switch {
	case isCompact && showsTimeline:
		s.drawLanes(c, min(c.H/len(s.loops), 2))
	case showsTimeline && (v.Page != backlogPage || canShowBothPages(v)):
		s.drawBottomPanels(&c)
		s.drawTimeline(c)
	case v.IsVisible(backlogChartComponent):
		if c.H >= 16 {
			s.drawPanelRow(&c, s.codeRowCount()+2, false)
		}
		s.drawBacklogChart(c)
	default:
		s.drawPanelRow(&c, c.H, false)
	}
}

func (s *viewModel) isCaptionVisible() bool { return s.IsVisible(captionComponent) && !s.HasCaption }

// drawBottomPanels draws the panels that fit below the timeline, and removes their rows from the bottom of c.
func (s *viewModel) drawBottomPanels(c *chart.Canvas) {
	spareRows := c.H - 2*len(s.loops) - timelineBorderAndAxisRows
	codeHeight := s.codeRowCount() + 2
	showsBacklog := s.IsVisible(backlogChartComponent) && (canShowBothPages(s.View) || slices.Contains(s.RequestedComponents, backlogChartComponent))
	switch {
	case spareRows < codeHeight:
	case c.W >= 150 && c.H >= 40 && len(s.loops) > 1 && showsBacklog && s.IsVisible(codeComponent):
		bottomRow := c.CutBottom(c.H / 4)
		if s.isCaptionVisible() {
			s.drawCaption(bottomRow.CutRight(bottomRow.W / len(s.loops)))
			bottomRow.CutRight(1)
		}
		s.drawBacklogChart(bottomRow)
		for i, panel := range c.CutBottom(codeHeight+1).SplitColumns(1, slices.Repeat([]int{1}, len(s.loops))...) {
			s.drawCode(panel, s.loops[i])
		}
	default:
		s.drawPanelRow(c, max(codeHeight, c.H*3/10), showsBacklog)
	}
}

// drawPanelRow draws the visible code, backlog and caption panels side by side in an area of height rows, which is
// removed from the bottom of c. If no panel is visible, c is unchanged.
func (s *viewModel) drawPanelRow(c *chart.Canvas, rows int, showsBacklog bool) {
	showsCode := s.IsVisible(codeComponent)
	if !showsCode && !showsBacklog && !s.isCaptionVisible() {
		return
	}
	row := c.CutBottom(rows)
	switch {
	case !s.isCaptionVisible():
	case !showsCode && !showsBacklog:
		s.drawCaption(row)
	case row.W >= codePanelWidth+1+captionPanelWidth && showsBacklog:
		s.drawCaption(row.CutRight(captionPanelWidth))
		row.CutRight(1)
	case row.W >= codePanelWidth+1+captionPanelWidth:
		s.drawCaption(row.CutRight(max(captionPanelWidth, row.W*2/5)))
		row.CutRight(1)
	}
	switch {
	case showsCode && showsBacklog && row.W >= codePanelWidth+24:
		s.drawCode(row.CutLeft(codePanelWidth), s.activeLoop)
		row.CutLeft(1)
		s.drawBacklogChart(row)
	case showsCode:
		s.drawCode(row, s.activeLoop)
	case showsBacklog:
		s.drawBacklogChart(row)
	}
}

// drawTimeline draws the lanes and the sleep chart on a shared time axis.
func (s *viewModel) drawTimeline(panel chart.Canvas) {
	innerRows := panel.H - timelineBorderAndAxisRows
	laneRows, sleepRows := s.allocateRows(innerRows)
	hasSkipRow := sleepRows > 0 && s.activeLoop.skippedCount > 0 || laneRows > 2 && s.IsVisible(dueTimesComponent) && s.loops[len(s.loops)-1].skippedCount > 0
	c := panel.DrawPanel(chart.Panel{Title: s.formatTitle(panel.W), Legend: s.buildLegend(panel, hasSkipRow)})
	c = c.Inset(0, max(innerRows-laneRows*len(s.loops)-sleepRows, 0)/2)
	lanes := c.CutTop(laneRows * len(s.loops))
	s.drawLanes(lanes, laneRows)
	if sleepRows > 0 {
		sleeps := c.CutTop(sleepRows)
		if laneRows == 2 { // the last lane's brackets share a row with the sleep chart's label
			s.drawBursts(sleeps.SubCanvas(gutterWidth, 0, sleeps.W, 1), s.loops[len(s.loops)-1])
		}
		s.drawSleepChart(sleeps)
	}
	c.CutLeft(gutterWidth)
	s.drawAxisLabels(c.RowAt(0))
}

// allocateRows divides rows between the lanes and the sleep chart, and returns the height of one lane and of the
// chart.
func (s *viewModel) allocateRows(rows int) (lane, sleeps int) {
	const maxLaneRows = 11
	lanes := len(s.loops)
	if !s.IsVisible(lanesComponent) {
		return 0, rows
	}
	minLaneRows := 2
	if lanes == 1 {
		minLaneRows = 6 // with a single lane, the due-time rows have priority over the sleep chart
	}
	if !s.IsVisible(sleepChartComponent) || rows-minLaneRows*lanes < minSleepRows {
		return min(rows/lanes, maxLaneRows), 0
	}
	lane = min(max(minLaneRows, (rows-max(5, rows/4))/lanes), maxLaneRows)
	return lane, rows - lane*lanes
}

// formatTitle returns the timeline's title, shortened to fit width, or "" if the scenario supplies a title.
func (s *viewModel) formatTitle(width int) string {
	targetRate := s.Knobs().Rate.String()
	title := "Three loops are asked for " + targetRate + ". Which one delivers?"
	switch {
	case s.HasTitle:
		return ""
	case len(s.loops) < len(s.Trace.Lanes) || chart.TextWidth(title)+4 > width:
		return "Asked for " + targetRate
	}
	return title
}

// buildLegend returns legend entries for the visible glyphs that have no adjacent label. hasSkipRow is whether a row
// is available for the skipped iterations.
func (s *viewModel) buildLegend(c chart.Canvas, hasSkipRow bool) (entries []chart.Span) {
	if !s.IsVisible(lanesComponent) {
		return nil
	}
	noSleep := slices.ContainsFunc(s.loops, func(l *loopState) bool { return len(l.bursts) > 0 })
	if s.showsIterations {
		entries = slices.Concat(chart.NewLegendEntry('■', theme.Work, "work "), chart.NewLegendEntry('·', theme.Sleeping, "sleep "))
	} else {
		entries = chart.NewLegendEntry('▄', theme.Work, "turns a second ")
	}
	if s.IsGuided && s.isIterationHighlighted() && !s.activeLoop.iteration.item.IsStalled {
		entries = append(entries, chart.NewLegendEntry(c.SelectGlyph('■', '@'), selectedStyle, "this turn ")...)
	}
	if noSleep {
		description := "no sleep first "
		if s.IsGuided {
			description = "started without sleeping "
		}
		entries = append(entries, chart.NewLegendEntry(c.SelectGlyph('■', noSleepGlyph), theme.Waiting, description)...)
	}
	if s.iterationsPerDot() > 1 && s.IsVisible(backlogComponent) {
		entries = append(entries, chart.NewLegendEntry('●', theme.Waiting, format.Number(float64(s.iterationsPerDot()))+" owed ")...)
	}
	if hasSkipRow && pace.StateOf(&s.Trace.Lanes[rule.CatchUp]).CountSkippedIn(s.axis.From, s.At, s.At) > 0 {
		entries = append(entries, chart.NewLegendEntry('×', theme.Wasted, "skipped ")...)
	}
	last := &entries[len(entries)-1]
	last.Text = strings.TrimSuffix(last.Text, " ")
	return entries
}

// drawAxisLabels labels the time axis, and marks the end time and next due time of the highlighted iteration.
func (s *viewModel) drawAxisLabels(c chart.Canvas) {
	iteration := s.activeLoop.iteration
	if !s.isIterationHighlighted() || !iteration.hasEnded || iteration.End < s.axis.From {
		s.DrawTimeAxis(c, s.axis)
		return
	}
	const style = theme.Text | theme.Bold
	earlierX, laterX := s.axis.Column(iteration.End-1), s.axis.Column(iteration.NextDue)
	earlierLabel, laterLabel := "now", s.activeLoop.wakeTimeLabel()
	if iteration.SleepDuration() < 0 {
		earlierX, laterX = laterX, earlierX
		earlierLabel, laterLabel = laterLabel, earlierLabel
	}
	if s.IsGuided {
		gapStyle := theme.Sleeping
		if iteration.SleepDuration() < 0 {
			gapStyle = theme.Waiting
		}
		c.FillRow(earlierX+1, laterX, 0, chart.ThinStroke, gapStyle)
	}
	if earlierX >= 0 {
		c.SetGlyph(earlierX, 0, '↑', style)
	}
	if earlierX >= len(earlierLabel) {
		c.DrawTextRight(earlierX, 0, earlierLabel, style)
	}
	c.SetGlyph(laterX, 0, '↑', style)
	if laterX+len(laterLabel) < c.W {
		c.DrawText(laterX+1, 0, laterLabel, style)
	}
	s.axis.DrawLabels(c)
}
