package poll

import (
	"time"

	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const gutterWidth = 7

func (s *viewModel) formatTitle() string {
	switch {
	case s.IsGuided:
		return ""
	case s.HasTitle:
		return "Trips to the queue"
	case s.isNotifyPage || !s.hasLane(poll.Poll) && s.hasLane(poll.Notify):
		return "A parked worker has upkeep too. How does it keep a beat?"
	case s.Target != "":
		return "How often should a worker check " + s.Target + "?"
	case !s.showsCosts && len(s.lanes) == len(laneLabels):
		return "Three ways to get the same jobs"
	}
	return "A worker checks a queue for jobs. How often should it look?"
}

// buildTimeAxis returns an axis scaled mainly by the arrival rate, so that changing the poll interval visibly changes the
// spacing of the polls.
func (s *viewModel) buildTimeAxis(columns int) chart.TimeAxis {
	span := min(7*s.ArrivalInterval(), max(70*s.params.Interval, 4*time.Second))
	span = max(span, 3*s.params.Interval, 2*time.Second)
	span += span * time.Duration(max(columns-120, 0)) / 200
	if s.isNotifyPage {
		span = 3 * s.params.BlockTimeout
	}
	return chart.NewScrollingAxis(s.At, s.RoundedColumnDuration(span, columns), columns)
}

// buildLegend returns legend entries for the glyphs that appear in lanes.
func buildLegend(lanes chart.Canvas) (legend []chart.Span) {
	add := func(glyph rune, style theme.Style, description string) {
		if lanes.ContainsGlyph(glyph) {
			legend = append(legend, chart.NewLegendEntry(glyph, style, description)...)
		}
	}
	add('○', theme.Wasted, "came back empty")
	add(chart.ThinStroke, theme.Waiting, "job waits")
	add('●', theme.Work, "picked up")
	add(workGlyph, theme.Complete, "work")
	add(chart.DottedStroke, theme.Sleeping, "parked")
	add('◆', theme.Text, "beat")
	return legend
}

func (s *viewModel) drawTimeline(panel chart.Canvas) {
	screen.MarkComponent(panel, timelineComponent)
	c := panel.Inset(2, 1)
	axis := s.buildTimeAxis(c.W - gutterWidth)
	spareRows := c.H - 2 - len(s.lanes)
	if s.hasLane(poll.Poll) && spareRows > 0 && !s.IsGuided {
		s.drawSlider(c.CutTop(1))
		spareRows--
	}
	heights, spareRows := s.allocateLaneRows(spareRows)
	gap := min(spareRows/len(s.lanes), 1)
	c.CutTop((spareRows - gap*len(s.lanes) + 1) / 2)
	axisRow := c.CutBottom(1)
	axisRow.CutLeft(gutterWidth)
	s.DrawTimeAxis(axisRow, axis)
	jobs := c.CutTop(1)
	jobs.CutLeft(gutterWidth).DrawText(0, 0, "jobs", theme.Label)
	s.drawArrivals(jobs, axis)
	lanes := c
	for _, lane := range s.lanes {
		c.CutTop(gap)
		s.drawLane(&c, axis, lane, heights[lane])
	}
	panel.DrawPanel(chart.Panel{Title: s.formatTitle(), Legend: buildLegend(lanes)})
}

// laneLayout holds the height of each section of a lane, from top to bottom.
type laneLayout struct{ queueRows, workerRows, labelRows int }

// allocateLaneRows gives each lane one row, distributes spareRows in order of priority, and returns the number of rows
// left unused.
func (s *viewModel) allocateLaneRows(spareRows int) (heights [poll.Notify + 1]laneLayout, unusedRows int) {
	allocate := func(rows *int, maxRows int) {
		added := max(min(maxRows-*rows, spareRows), 0)
		*rows += added
		spareRows -= added
	}
	for _, lane := range s.lanes {
		heights[lane].workerRows = 1
		if lane == poll.Poll || s.isNotifyPage {
			allocate(&heights[lane].labelRows, 1)
		}
	}
	for _, lane := range s.lanes {
		if s.params.Workers-1 <= spareRows {
			allocate(&heights[lane].workerRows, s.params.Workers)
		}
		if lane == poll.Poll && spareRows > len(s.lanes) && !s.IsGuided { // a tour omits the queue depth chart
			allocate(&heights[lane].queueRows, min(spareRows/3+1, 4))
		}
	}
	for _, lane := range s.lanes {
		if spareRows > 1 {
			allocate(&heights[lane].labelRows, 1)
		}
	}
	return heights, spareRows
}

// drawArrivals marks the arrival time of each job.
func (s *viewModel) drawArrivals(c chart.Canvas, axis chart.TimeAxis) {
	lane := &s.Trace.Lanes[poll.Block]
	if !lane.RetainsAllEvents(axis.From, s.At) {
		s.drawCounterIncreases(c, lane, axis, '▼', theme.Text, func(f *trace.Frame) int64 { return f.Due })
		return
	}
	for item := range lane.ItemsIn(axis.From, s.At) {
		c.SetGlyph(axis.Column(item.Due), 0, '▼', theme.Text)
	}
}

// drawCounterIncreases draws glyph in each column in which the cumulative counter count increased. This is the fallback for a
// trace that does not retain every event.
func (s *viewModel) drawCounterIncreases(c chart.Canvas, lane *trace.Lane, axis chart.TimeAxis, glyph rune, style theme.Style, count func(*trace.Frame) int64) {
	for x, rate := range s.ComputeColumnRates(lane, axis, count) {
		for y := 0; y < c.H && rate > 0; y++ {
			c.SetGlyph(x, y, glyph, style)
		}
	}
}
