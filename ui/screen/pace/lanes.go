package pace

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	noSleepGlyph  = '▓' // marks an iteration with no preceding sleep when colour is unavailable
	selectedStyle = theme.Text | theme.Bold
)

// drawLanes draws one lane per loop, each rows high: a header, the iterations and, if they fit, the due times and
// burst brackets.
func (s *viewModel) drawLanes(area chart.Canvas, rows int) {
	if rows == 0 && s.IsVisible(lanesComponent) { // there are fewer rows than loops
		s.drawLaneHeader(area, s.activeLoop, true)
	}
	for _, loop := range s.loops {
		c := area.CutTop(rows)
		if c.H == 0 {
			return
		}
		c.MarkZone(chart.Zone{Name: loopZone, Index: int(loop.LoopStrategy)})
		screen.MarkComponent(c, lanesComponent)
		screen.MarkComponent(c, loop.String())
		dotsBelow := c.H >= 4 && s.IsVisible(dueTimesComponent) && s.showsIterations && !s.IsGuided
		s.drawLaneHeader(c.CutTop(1), loop, !dotsBelow)
		if c.H >= 6 {
			c.CutTop(1)
		}
		if c.H >= 8 {
			c.CutBottom(1)
		}
		bottomRows := 2
		if !s.IsVisible(dueTimesComponent) && len(s.loops) == 1 {
			bottomRows = 1 // one row for the burst brackets
		}
		lowerArea := c.CutBottom(min(max(c.H-1, 0), bottomRows))
		if s.IsVisible(dueTimesComponent) && lowerArea.H > 0 {
			s.drawDueTimes(lowerArea, loop)
			lowerArea.CutTop(1)
		}
		lowerArea.CutLeft(gutterWidth)
		s.drawBursts(lowerArea.RowAt(0), loop)
		c.CutLeft(gutterWidth)
		c.MarkZone(chart.Zone{Name: laneZone, Index: int(loop.LoopStrategy)})
		if s.showsIterations {
			s.drawIterations(c, loop)
		} else {
			s.drawRates(c, loop)
		}
		s.drawStalls(c, loop)
	}
}

// drawIterations draws each iteration's work at half-column resolution, and dots for the sleeps between them.
func (s *viewModel) drawIterations(c chart.Canvas, loop *loopState) {
	halves := s.computeHalfColumnStyles(loop)
	for x := range min(s.axis.Column(s.At-1)+1, s.axis.ColumnCount) {
		glyph, style := mergeHalfColumns(c, halves[2*x], halves[2*x+1])
		if glyph != 0 {
			for y := range c.H {
				c.SetGlyph(x, y, glyph, style)
			}
		} else if !s.isStalledAt(loop, x) {
			c.SetGlyph(x, c.H/2, '·', theme.Sleeping)
		}
	}
}

// isStalledAt reports whether column lies within a stall of loop, or after the start of an ongoing stall.
func (s *viewModel) isStalledAt(loop *loopState, column int) bool {
	return slices.ContainsFunc(loop.stalls, func(stall stallInterval) bool {
		x, end := s.columnRange(stall.from, stall.to)
		return column >= x && (column < end || stall.isOngoing)
	})
}

// computeHalfColumnStyles returns the style of each half column of loop's lane, or 0 where no work is drawn.
func (s *viewModel) computeHalfColumnStyles(loop *loopState) []theme.Style {
	axis := s.axis.SubdivideColumns(2)
	halves := make([]theme.Style, axis.ColumnCount)
	isHighlighted := loop == s.activeLoop && s.isIterationHighlighted()
	lastEnd := time.Duration(-1)
	nextFree := 0
	for item := range loop.lane.ItemsIn(axis.From, s.At) {
		if item.Start >= s.At {
			break
		}
		noSleep := item.Start == lastEnd || lastEnd < 0 && len(loop.bursts) > 0 && loop.bursts[0].from <= item.Start
		lastEnd = item.End
		if item.IsStalled {
			continue
		}
		style := theme.Work
		first := int(axis.Position(item.Start))
		// Rounding the duration instead of the end time gives equal durations equal widths.
		end := first + max(int((min(item.End, s.At)-item.Start).Round(axis.ColumnDuration)/axis.ColumnDuration), 1)
		if noSleep {
			style = [...]theme.Style{theme.Waiting, theme.WaitingAlt}[item.N%2]
			if (nextFree-first)*(nextFree-first) <= 4 { // draw back-to-back iterations contiguously so that they can be counted
				first = nextFree
			}
			end = max(int(axis.Position(min(item.End, s.At))), first+1)
		} else if first <= nextFree && first >= 2 && first <= len(halves) && halves[first-2] == theme.Work {
			halves[first-1] = 0 // leave a gap so that a short sleep is visible
		}
		if isHighlighted && item.N == loop.iteration.N {
			style = selectedStyle
		}
		for i := max(first, 0); i < min(end, len(halves)); i++ {
			halves[i] = style
		}
		nextFree = end
	}
	return halves
}

// mergeHalfColumns returns the glyph and style of a cell with the given halves, or 0, 0 if both halves are empty.
func mergeHalfColumns(c chart.Canvas, left, right theme.Style) (rune, theme.Style) {
	style := max(left, right)
	switch {
	case style == 0:
		return 0, 0
	case !c.Theme().HasColour() && style == selectedStyle:
		return '@', style
	case !c.Theme().HasColour() && style != theme.Work:
		return noSleepGlyph, style
	case right == 0:
		return '▌', style
	case left == 0:
		return '▐', style
	case left == right:
		return chart.SolidStroke, style
	case !c.Theme().HasBackgrounds():
		return '‖', style
	case right == selectedStyle:
		return '▐', right.WithBackground(left)
	}
	return '▌', left.WithBackground(right)
}

// drawRates draws loop's throughput as bars when there are too many iterations to draw individually. A half-height bar
// equals the target rate.
func (s *viewModel) drawRates(c chart.Canvas, loop *loopState) {
	maxRate := 2 / referenceInterval(s.View).Seconds()
	noSleep := s.ComputeColumnRates(loop.lane, s.buildSamplingAxis(), func(f *trace.Frame) int64 { return pace.FrameStateOf(*f).NoSleepCount })
	for x, rate := range s.ComputeColumnRates(loop.lane, s.buildSamplingAxis(), func(f *trace.Frame) int64 { return f.Started }) {
		bar := chart.Bar{X: x, Value: min(rate, maxRate), Style: theme.Work}
		if noSleep[x] > rate*0.9 {
			bar.Style = theme.Waiting
			bar.FallbackGlyph = noSleepGlyph
		}
		c.DrawBars(maxRate, bar)
	}
}

// drawStalls shades and labels each stall of loop.
func (s *viewModel) drawStalls(c chart.Canvas, loop *loopState) {
	for _, stall := range loop.stalls {
		x, end := s.columnRange(stall.from, stall.to)
		block := c.SubCanvas(x, 0, end-x, c.H)
		block.SetHatchedBackground(theme.Highlight)
		style := theme.Label
		if loop == s.activeLoop && s.isIterationHighlighted() && !stall.isGeneratorStall && loop.iteration.item.Start == stall.from {
			style = selectedStyle
		}
		name := "stall"
		if stall.isGeneratorStall {
			name = "generator stall"
		}
		labels := []string{name, "stall"}
		if stall.duration > 0 && c.H > 1 {
			labels = []string{name + ", " + format.Duration(stall.duration), name, "stall"}
		}
		for _, label := range labels {
			if chart.TextWidth(label)+2 <= block.W {
				block.DrawCentredSpans(c.H/2, chart.Span{Text: label, Style: style})
				break
			}
		}
	}
}

// drawBursts draws a labelled bracket for each catch-up burst that fits in the row, starting with the latest.
func (s *viewModel) drawBursts(c chart.Canvas, loop *loopState) {
	for i := len(loop.bursts) - 1; i >= 0; i-- {
		if burst := loop.bursts[i]; burst.iterationCount > 1 {
			x := max(s.axis.Column(burst.from), 0)
			_, end := s.columnRange(burst.from, burst.to)
			drawBracketIfBlank(c, x, end, burst.formatCount()+" back to back", theme.Waiting)
		}
	}
}

// formatCount returns the burst's iteration count, followed by "+" if the count is a lower bound.
func (b catchUpBurst) formatCount() string {
	if b.isTruncated {
		return format.Count(b.iterationCount) + "+"
	}
	return format.Count(b.iterationCount)
}

// drawBracketIfBlank draws a labelled bracket from column x to end in the first row, unless it would overwrite other content.
func drawBracketIfBlank(c chart.Canvas, x, end int, label string, style theme.Style) {
	end = min(end, c.W)
	from, to := x, end
	switch width := chart.TextWidth(label); {
	case width+4 <= end-x:
	case end+1+width <= c.W:
		to += width + 1
	default:
		from -= width + 1
	}
	if x < end && c.IsBlank(from, 0, to-from) {
		c.DrawBracket(x, end, 0, label, style)
	}
}
