package pace

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawSleepChart charts the selected loop's requested sleep durations, each at the time when the sleep ends.
func (s *viewModel) drawSleepChart(c chart.Canvas) {
	screen.MarkComponent(c, sleepChartComponent)
	maxSleep := referenceInterval(s.View)
	label := c.CutTop(1)
	label.CutLeft(gutterWidth)
	s.drawSleepChartLabel(label)
	drawAxisMaxLabel(c.CutLeft(gutterWidth), maxSleep)
	c.MarkZone(chart.Zone{Name: sleepChartZone, Index: int(s.activeLoop.LoopStrategy)})
	if s.showsIterations {
		s.drawSleepBars(c, maxSleep)
	} else {
		s.drawMeanSleeps(c, maxSleep)
	}
	s.drawSkippedIterations(c.RowAt(c.H-1), s.activeLoop)
	s.drawZeroSleepLabels(c)
	if s.Baseline != nil {
		s.drawBaselineSleep(c, maxSleep)
	}
}

// drawZeroSleepLabels labels the zero-length sleeps of the catch-up iterations that became due during a stall.
func (s *viewModel) drawZeroSleepLabels(c chart.Canvas) {
	if s.activeLoop.LoopStrategy != rule.CatchUp || c.H < 2 {
		return
	}
	for _, stall := range s.activeLoop.stalls {
		x, end := s.columnRange(stall.from, stall.to)
		lowerArea := c.SubCanvas(x+1, 0, end-x, c.H) // skip the stalled iteration's own bar
		bottomRow := lowerArea.CutBottom(1)
		if !bottomRow.ContainsGlyph('0') {
			continue
		}
		text := chart.WrapText("due during the stall", lowerArea.W-2)
		if lowerArea.W < len("due during")+2 || len(text) > lowerArea.H {
			continue
		}
		for i, line := range text {
			y := lowerArea.H - len(text) + i
			if left := (lowerArea.W - len(line) + 1) / 2; lowerArea.IsBlank(left, y, len(line)) {
				lowerArea.DrawText(left, y, line, theme.Waiting)
			}
		}
	}
}

// drawSleepChartLabel writes the sleep chart's label at whichever end of the row is blank.
func (s *viewModel) drawSleepChartLabel(c chart.Canvas) {
	label := "sleep until each due time"
	switch {
	case !s.showsIterations:
		label = "mean sleep of a turn"
	case s.activeLoop.LoopStrategy != rule.CatchUp:
		label = "sleep after each turn"
	}
	if s.activeLoop != s.loops[len(s.loops)-1] {
		label = formatLoopName(s.activeLoop.LoopStrategy) + ": " + label
	}
	width := chart.TextWidth(label)
	switch {
	case c.IsBlank(0, 0, width+1):
		c.DrawText(0, 0, label, theme.Label)
	case c.IsBlank(c.W-width-1, 0, width+1):
		c.DrawTextRight(c.W, 0, label, theme.Label)
	}
}

// drawAxisMaxLabel writes maxValue in a narrow gutter, with the unit on a second row if it does not fit on one.
func drawAxisMaxLabel(c chart.Canvas, maxValue time.Duration) {
	text := format.Duration(maxValue)
	if chart.TextWidth(text) < c.W {
		c.DrawTextRight(c.W-1, 0, text, theme.Label)
		return
	}
	unit := strings.TrimLeft(text, "0123456789.")
	c.DrawTextRight(c.W-1, 0, strings.TrimSuffix(text, unit), theme.Label)
	c.DrawTextRight(c.W-1, 1, unit, theme.Label)
}

// drawSleepBars draws one bar per iteration, or "0" for an iteration that did not sleep.
func (s *viewModel) drawSleepBars(c chart.Canvas, maxSleep time.Duration) {
	width := min(max(int(maxSleep/s.axis.ColumnDuration)/2, 1), 3)
	draw := func(iteration pace.Iteration, selected bool) {
		x := s.axis.Column(iteration.NextDue)
		bar := chart.Bar{X: x, Width: width, Value: float64(iteration.SleepDuration()), Style: theme.Sleeping}
		zeroStyle := theme.Waiting | theme.Bold
		if selected {
			bar.Style, bar.FallbackGlyph = selectedStyle, '@'
			zeroStyle = selectedStyle | theme.Reverse
		}
		if iteration.SleepDuration() <= 0 {
			c.SetGlyph(x, c.H-1, '0', zeroStyle)
		} else if x >= 0 {
			c.DrawBars(float64(maxSleep), bar)
		}
	}
	isHighlighted := s.isIterationHighlighted()
	for _, iteration := range slices.Backward(listCompletedIterations(s.View, s.activeLoop.LoopStrategy)) {
		if max(iteration.End, iteration.NextDue) < s.axis.From {
			break
		}
		draw(iteration, isHighlighted && iteration.N == s.activeLoop.iteration.N)
	}
}

// drawMeanSleeps draws the mean sleep in each column, when there are too many iterations to draw individually.
func (s *viewModel) drawMeanSleeps(c chart.Canvas, maxSleep time.Duration) {
	lane := s.activeLoop.lane
	means := s.AggregateColumns(lane, s.buildSamplingAxis(), func(before *trace.Frame, frames []trace.Frame) float64 {
		return computeMeanSleep(lane, before, &frames[len(frames)-1])
	})
	for x, mean := range means {
		if mean == 0 {
			c.SetGlyph(x, c.H-1, '0', theme.Waiting)
		}
		c.DrawBars(float64(maxSleep), chart.Bar{X: x, Value: min(mean, float64(maxSleep)), Style: theme.Sleeping})
	}
}

// computeMeanSleep returns the mean sleep, in nanoseconds, of the iterations started between the frames before and f. It
// returns NaN if none started.
func computeMeanSleep(lane *trace.Lane, before, f *trace.Frame) float64 {
	iterations := f.Started - before.Started
	if iterations == 0 {
		return math.NaN()
	}
	if isBurstFrame(before, f) {
		return 0
	}
	idle := f.At - before.At - (pace.FrameStateOf(*f).BusyTime - pace.FrameStateOf(*before).BusyTime)
	for blockedPeriod := range lane.BlockedIntervalsIn(before.At, f.At) {
		idle -= blockedPeriod.To - blockedPeriod.From
	}
	return float64(max(idle, 0)) / float64(iterations)
}

// drawBaselineSleep draws a horizontal line behind the bars at the median of the baseline run's latest sleeps.
func (s *viewModel) drawBaselineSleep(c chart.Canvas, maxSleep time.Duration) {
	const sampleCount = 51
	iterations := listCompletedIterations(*s.Baseline, s.activeLoop.LoopStrategy)
	if len(iterations) == 0 {
		return
	}
	sleeps := make([]time.Duration, 0, sampleCount)
	for _, iteration := range iterations[max(len(iterations)-sampleCount, 0):] {
		sleeps = append(sleeps, max(iteration.SleepDuration(), 0))
	}
	slices.Sort(sleeps)
	median := sleeps[len(sleeps)/2]
	y := c.H - max(int(math.Ceil(min(float64(median)/float64(maxSleep), 1)*float64(c.H))), 1)
	for x := range c.W {
		if c.IsBlank(x, y, 1) {
			c.SetGlyph(x, y, '╌', theme.Baseline)
		}
	}
	if label := " pinned " + format.Duration(median); len(label) < c.W {
		c.DrawTextRight(c.W, y, label, theme.Label)
	}
}
