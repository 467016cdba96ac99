package pace

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawLaneHeader writes loop's name, throughput and backlog. If showsDots is true, it also draws the backlog as dots.
func (s *viewModel) drawLaneHeader(c chart.Canvas, loop *loopState, showsDots bool) {
	const nameWidth, rateWidth = 13, 8
	style := theme.Label
	if loop == s.activeLoop {
		style = theme.Text | theme.Bold
	}
	gutter := c.CutLeft(gutterWidth)
	if loop == s.activeLoop && len(s.loops) > 1 {
		gutter.SetGlyph(gutterWidth-2, 0, '▸', style)
	}
	switch {
	case s.IsVisible(loopNameComponent):
		name := c.CutLeft(nameWidth)
		name.DrawText(0, 0, formatLoopName(loop.LoopStrategy), style)
		screen.MarkComponent(name, loopNameComponent)
	case len(s.loops) == 1:
		const description = "work, sleep, work, sleep"
		c.CutLeft(len(description)).DrawText(0, 0, description, theme.Label)
	}
	if s.IsVisible(rateComponent) && c.W >= rateWidth {
		rate := c.CutLeft(rateWidth)
		rate.DrawTextRight(rate.W, 0, format.Rate(loop.frame.Summary.Achieved), theme.Text|theme.Bold)
		screen.MarkComponent(rate, rateComponent)
	}
	c.CutLeft(2)
	if s.Baseline != nil && c.W >= 44 {
		baseline := newLoopState(*s.Baseline, loop.LoopStrategy)
		c.CutLeft(c.DrawText(0, 0, "pinned "+format.Rate(baseline.frame.Summary.Achieved)+", "+format.Count(baseline.backlog)+" owed  ", theme.Label))
	}
	if s.IsVisible(backlogComponent) {
		screen.MarkComponent(c, backlogComponent)
		s.drawBacklog(c, loop, showsDots)
	}
}

// drawBacklog writes loop's status and skip count and, if showsDots is true, a row of dots for its backlog.
func (s *viewModel) drawBacklog(c chart.Canvas, loop *loopState, showsDots bool) {
	const statusWidth = 8 // a fixed width keeps the dots from shifting as the text changes
	status := s.formatStatus(loop)
	if status.Style == theme.Work && !c.Theme().ASCII {
		status.Text = "✓ " + status.Text
	}
	if chart.TextWidth(status.Text) > c.W {
		return
	}
	c.DrawTextRight(c.W, 0, status.Text, status.Style)
	c.CutRight(max(chart.TextWidth(status.Text)+1, statusWidth))
	if skipped := format.Count(loop.skippedCount) + " skipped "; loop.skippedCount > 0 && len(skipped) <= c.W {
		c.CutLeft(c.DrawText(0, 0, skipped, theme.Wasted))
	}
	if status.Style == theme.Work || !showsDots {
		return
	}
	const maxDots = 40
	c = c.CutRight(maxDots)
	dots := int((loop.backlog + s.iterationsPerDot() - 1) / s.iterationsPerDot())
	c.FillRow(c.W-dots, c.W, 0, '●', theme.Waiting)
	if dots > c.W {
		c.SetGlyph(0, 0, '+', theme.Waiting)
	}
}

// formatStatus returns a short status for loop: its backlog, its lag, or "on time".
func (s *viewModel) formatStatus(loop *loopState) chart.Span {
	const timerTolerance = 2 * time.Millisecond // a smaller lag is within the error of a real timer
	lag := loop.iteration.item.Start - loop.iteration.item.Due
	switch {
	case loop.backlog > 0 && (s.showsIterations || loop.frame.ScheduleLag >= timerTolerance):
		return chart.Span{Text: format.Count(loop.backlog) + " owed", Style: theme.Waiting}
	case loop.LoopStrategy != rule.CatchUp && !s.HasSelection && lag >= timerTolerance:
		return chart.Span{Text: format.Duration(lag) + " late", Style: theme.Waiting}
	}
	return chart.Span{Text: "on time", Style: theme.Work}
}

// drawDueTimes draws a tick at each past due time, or a dot if that iteration is in the backlog, and brackets the dots
// in the second row.
func (s *viewModel) drawDueTimes(c chart.Canvas, loop *loopState) {
	screen.MarkComponent(c, dueTimesComponent)
	c.CutLeft(gutterWidth).DrawText(0, 0, "due", theme.Label)
	oldestDue := rule.Never
	if loop.backlog > 0 && s.formatStatus(loop).Style != theme.Work {
		oldestDue = loop.frame.At - loop.frame.ScheduleLag
	}
	first, last := c.W, -1
	offScreenCount := loop.backlog
	s.forEachDueTime(func(due time.Duration) {
		x := s.axis.Column(due)
		if due < oldestDue {
			c.SetGlyph(x, 0, '╵', theme.Label)
			return
		}
		c.SetGlyph(x, 0, '●', theme.Waiting)
		offScreenCount--
		first, last = min(first, x), max(last, x)
	})
	s.drawSkippedIterations(c.RowAt(0), loop)
	s.drawFutureDueTimes(c)
	text := format.Plural(loop.backlog, "turn") + " owed"
	if s.showsIterations && oldestDue < s.axis.From && offScreenCount > 0 {
		text += ": these and " + format.Count(offScreenCount) + " earlier"
	}
	drawBracketIfBlank(c.RowAt(1), first, last+1, text, theme.Waiting)
}

// drawFutureDueTimes draws faint ticks at the due times after the cursor, if the rate is constant and arrivals are
// even.
func (s *viewModel) drawFutureDueTimes(c chart.Canvas) {
	interval := referenceInterval(s.View)
	if !s.showsIterations || s.Settings.Arrivals != rule.Even || s.ArrivalInterval() != interval {
		return
	}
	last := time.Duration(0)
	s.forEachDueTime(func(due time.Duration) { last = max(last, due) })
	end := min(s.axis.End(), cmp.Or(s.Trace.Duration, rule.Never))
	for due := last + interval; due >= s.At && due < end; due += interval {
		c.SetGlyph(s.axis.Column(due), 0, '╵', theme.Border)
	}
}

// forEachDueTime calls visit with each due time on the axis before the cursor, or once per column if there are too
// many to draw individually.
func (s *viewModel) forEachDueTime(visit func(time.Duration)) {
	if !s.showsIterations {
		for x := 0; x < s.axis.ColumnCount && s.axis.ColumnStart(x) < s.At; x++ {
			visit(min(s.axis.ColumnStart(x+1), s.At) - 1)
		}
		return
	}
	lane := &s.Trace.Lanes[rule.CatchUp]
	for item := range lane.ItemsIn(s.axis.From, s.At) {
		if item.Due >= s.axis.From {
			visit(item.Due)
		}
	}
	for skip := range pace.StateOf(lane).SkipsIn(s.axis.From, s.At) {
		for i := skip.Count - 1; i >= 0 && skip.Due(i) >= s.axis.From; i-- {
			if skip.Due(i) < s.At {
				visit(skip.Due(i))
			}
		}
	}
	// The trace retains only the head of a long backlog. The remaining due times are one interval apart.
	if n := len(lane.OpenItems); n > 0 && lane.OpenItems[n-1].N+1 < lane.Head.Due {
		interval := referenceInterval(s.View)
		lastKnownDue := lane.OpenItems[n-1].Due
		for due := lastKnownDue + max(s.axis.From-lastKnownDue, 0).Truncate(interval) + interval; due < s.At; due += interval {
			visit(due)
		}
	}
}

// drawSkippedIterations draws a cross in the first row at the due time of each iteration that loop skipped.
func (s *viewModel) drawSkippedIterations(c chart.Canvas, loop *loopState) {
	if loop.skippedCount == 0 {
		return
	}
	for x := range s.axis.ColumnCount {
		if pace.StateOf(loop.lane).CountSkippedIn(s.axis.ColumnStart(x), s.axis.ColumnStart(x+1), s.At) > 0 {
			c.SetGlyph(x, 0, '×', theme.Wasted)
		}
	}
}
