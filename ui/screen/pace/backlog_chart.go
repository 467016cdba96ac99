package pace

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawBacklogChart plots each loop's backlog over a longer time span than the timeline covers.
func (s *viewModel) drawBacklogChart(panel chart.Canvas) {
	const gutter, nameWidth = 5, 14
	screen.MarkComponent(panel, backlogChartComponent)
	frame := chart.Panel{Title: "Turns owed"}
	if s.Baseline != nil {
		frame.Legend = chart.NewLegendEntry(panel.SelectGlyph('─', '.'), theme.Baseline, "pinned")
	}
	c := panel.DrawPanel(frame)
	labelArea := c.CutRight(nameWidth)
	axisRow := c.CutBottom(1)
	axisRow.CutLeft(gutter)
	axis := s.buildBacklogAxis(axisRow.W)
	axis.DrawLabels(axisRow)

	var series []chart.Series
	if s.Baseline != nil {
		for _, loop := range s.loops {
			backlog := computeBacklogSeries(*s.Baseline, &s.Baseline.Trace.Lanes[loop.LoopStrategy], axis)
			series = append(series, chart.Series{Y: backlog, Style: theme.Baseline, FallbackGlyph: '.'})
		}
	}
	for _, loop := range s.loops {
		if loop != s.activeLoop {
			line := chart.Series{Y: computeBacklogSeries(s.View, loop.lane, axis), Style: s.selectBacklogStyle(loop), FallbackGlyph: '+'}
			if line.Style == theme.Label {
				line.FallbackGlyph = '-'
			}
			series = append(series, line)
		}
	}
	series = append(series, chart.Series{Y: computeBacklogSeries(s.View, s.activeLoop.lane, axis), Style: s.selectBacklogStyle(s.activeLoop)})
	peak := 10.0
	for _, line := range series {
		peak = max(peak, chart.MaxValue(line.Y))
	}
	step := chart.NiceCeiling(peak / 4)
	plot := c.DrawAxes(gutter, chart.Scale{Max: 1}, chart.Scale{Max: math.Ceil(peak/step) * step, FormatLabel: format.Number})
	plot.DrawLines(series...)
	s.drawBacklogLineLabels(plot, panel.Inset(2, 1).SubCanvas(gutter, 0, plot.W+labelArea.W, plot.H), axis)
}

// drawBacklogLineLabels writes each loop's name at the end of its line. c covers the plot and its right margin.
func (s *viewModel) drawBacklogLineLabels(plot chart.Plot, c chart.Canvas, axis chart.TimeAxis) {
	x := min(axis.Column(s.At), plot.W-1) + 2
	previousY := c.H
	for i := len(s.loops) - 1; i >= 0; i-- { // later loops have smaller backlogs
		loop := s.loops[i]
		_, y, _ := plot.LocatePoint(0, float64(loop.lane.FrameAt(s.At).Backlog()))
		previousY = min(max(y, i), previousY-1)
		c.DrawText(x, previousY, formatLoopName(loop.LoopStrategy), s.selectBacklogStyle(loop)|theme.Bold)
	}
}

// selectBacklogStyle returns the style of loop's line: theme.Waiting for the selected loop, theme.Label for the unselected
// loop with the larger backlog, and theme.Text for the remaining loop.
func (s *viewModel) selectBacklogStyle(loop *loopState) theme.Style {
	switch {
	case loop == s.activeLoop:
		return theme.Waiting
	case loop == s.loops[0] || s.activeLoop == s.loops[0] && loop == s.loops[1]:
		return theme.Label
	}
	return theme.Text
}

// buildBacklogAxis returns the backlog chart's time axis, which grows in round steps to about a minute and then scrolls.
func (s *viewModel) buildBacklogAxis(columns int) chart.TimeAxis {
	elapsed := max(s.At, 5*time.Second)
	if s.Baseline != nil {
		elapsed = max(elapsed, s.Baseline.At)
	}
	maxSpan := min(max(time.Minute, 40*referenceInterval(s.View)), trace.HistoryDuration)
	span := chart.RoundUpDuration(min(elapsed, maxSpan))
	return chart.NewScrollingAxis(s.At, span/time.Duration(max(columns, 1)), columns)
}

// computeBacklogSeries returns the peak backlog of lane in each half column of axis.
func computeBacklogSeries(v screen.View, lane *trace.Lane, axis chart.TimeAxis) []float64 {
	return v.ComputeColumnMaxima(lane, axis.SubdivideColumns(2), func(f *trace.Frame) float64 { return float64(f.Backlog()) })
}
