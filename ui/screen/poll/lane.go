package poll

import (
	"strconv"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const workGlyph = '■'

// drawLane draws the lane of strategy at the top of c, and removes its rows from c.
func (s *viewModel) drawLane(c *chart.Canvas, axis chart.TimeAxis, strategy poll.Strategy, height laneLayout) {
	lane := &s.Trace.Lanes[strategy]
	area := c.CutTop(height.queueRows + height.workerRows + height.labelRows)
	screen.MarkComponent(area, lane.Name)
	gutter := area.CutLeft(gutterWidth)
	gutter.DrawText(0, height.queueRows-1, "queue", theme.Label)
	gutter.DrawText(0, height.queueRows, laneLabels[strategy], theme.Bold)
	for y := 0; y < height.workerRows && height.workerRows > 1 && height.workerRows < 10; y++ {
		gutter.DrawTextRight(gutterWidth-1, height.queueRows+y, strconv.Itoa(y+1), theme.Label)
	}
	queue := area.CutTop(height.queueRows)
	workers := area.CutTop(height.workerRows)
	if strategy != poll.Poll {
		for y := range workers.H {
			workers.FillRow(0, axis.Column(s.At-1)+1, y, chart.DottedStroke, theme.Sleeping)
		}
	}
	if !lane.RetainsAllEvents(axis.From, s.At) {
		drawQueueDepth(queue, s.ComputeColumnMaxima(lane, axis, func(f *trace.Frame) float64 { return float64(f.Backlog()) }))
		s.drawCounterIncreases(workers, lane, axis, '○', theme.Wasted, func(f *trace.Frame) int64 { return poll.FrameStateOf(*f).EmptyCount })
		s.drawCounterIncreases(workers, lane, axis, '●', theme.Work, func(f *trace.Frame) int64 { return f.Started })
		area.DrawText(0, 0, "too many to draw one by one", theme.Label)
		return
	}
	roundTrips := poll.RoundTripsOf(lane).InRange(axis.From, s.At)
	drawQueueDepth(queue, s.drawJobs(workers, axis, lane))
	s.drawRoundTrips(workers, axis, roundTrips)
	s.drawRoundTripLabels(area, axis, roundTrips)
}

// drawQueueDepth draws one block per waiting job in each column, and an arrow where the jobs outnumber the rows.
func drawQueueDepth(c chart.Canvas, waiting []float64) {
	for x, jobs := range waiting {
		for y := 0; y < c.H && float64(y) < jobs; y++ {
			c.SetGlyph(x, c.H-1-y, chart.LowStroke, theme.Waiting)
		}
		if jobs > float64(c.H) {
			c.SetGlyph(x, 0, '▲', theme.Waiting)
		}
	}
}

// drawJobs draws each job's wait and service time in the row of its worker, and returns the number of jobs waiting in
// each column.
func (s *viewModel) drawJobs(c chart.Canvas, axis chart.TimeAxis, lane *trace.Lane) []float64 {
	rows := map[int64]int{}
	if c.H > 1 {
		for _, roundTrip := range poll.RoundTripsOf(lane).InRange(axis.From-2*s.params.Work, s.At) {
			if roundTrip.HasJob() {
				rows[roundTrip.JobNumber] = roundTrip.WorkerIndex % c.H
			}
		}
	}
	endColumn := func(t time.Duration) int {
		if t >= s.At {
			return axis.Column(s.At-1) + 1
		}
		return axis.Column(t)
	}
	waiting := make([]float64, c.W)
	for item := range lane.ItemsIn(axis.From, s.At) {
		from, to := max(axis.Column(item.Due), 0), min(endColumn(item.Start), c.W)
		c.FillRow(from, to, rows[item.N], chart.ThinStroke, theme.Waiting)
		for x := from; x < to; x++ {
			waiting[x]++
		}
	}
	for item := range lane.ItemsIn(axis.From, s.At) {
		if item.Start < s.At {
			c.FillRow(axis.Column(item.Start), endColumn(item.End), rows[item.N], workGlyph, theme.Complete)
		}
	}
	return waiting
}

// drawRoundTrips marks pickups, housekeeping and empty polls, in that order of priority. An empty poll whose cell is
// occupied is moved one column right.
func (s *viewModel) drawRoundTrips(c chart.Canvas, axis chart.TimeAxis, roundTrips []poll.RoundTrip) {
	if c.H == 0 {
		return
	}
	occupied := make([]bool, (c.W+2)*c.H)
	drawMarker := func(x, worker int, glyph rune, style theme.Style) bool {
		y := worker % c.H
		cell := &occupied[y*(c.W+2)+min(max(x, 0), c.W+1)]
		if *cell {
			return false
		}
		*cell = glyph != '○'
		c.SetGlyph(x, y, glyph, style)
		return true
	}
	for _, roundTrip := range roundTrips {
		if roundTrip.HasJob() {
			drawMarker(axis.Column(roundTrip.ReceiveTime), roundTrip.WorkerIndex, '●', theme.Work)
		}
	}
	for _, roundTrip := range roundTrips {
		if roundTrip.RanHousekeeping {
			drawMarker(axis.Column(roundTrip.ReceiveTime), roundTrip.WorkerIndex, '◆', theme.Text)
		}
	}
	now := axis.Column(s.At - 1)
	for _, roundTrip := range roundTrips {
		if roundTrip.HasResult || roundTrip.Command != poll.Move {
			continue
		}
		x := axis.Column(roundTrip.ReceiveTime)
		if !drawMarker(x, roundTrip.WorkerIndex, '○', theme.Wasted) && x < now {
			drawMarker(x+1, roundTrip.WorkerIndex, '○', theme.Wasted)
		}
	}
}

// drawRoundTripLabels labels each job's wait with its duration, and each housekeeping event with its name, where the
// labels fit.
func (s *viewModel) drawRoundTripLabels(c chart.Canvas, axis chart.TimeAxis, roundTrips []poll.RoundTrip) {
	nextFreeX := 0
	for _, roundTrip := range roundTrips {
		x := axis.Column(roundTrip.ReceiveTime - roundTrip.PickupTime)
		if c.H == 0 || x < nextFreeX {
			continue
		}
		var label chart.Span
		switch {
		case roundTrip.RanHousekeeping:
			label = chart.Span{Text: "beat", Style: theme.Text}
		case !roundTrip.HasJob() || s.isNotifyPage:
		case roundTrip.PickupTime == 0:
			label = chart.Span{Text: "at once", Style: theme.Label}
		default:
			label = chart.Span{Text: format.Duration(roundTrip.PickupTime), Style: theme.Waiting}
		}
		if label.Text != "" && x+chart.TextWidth(label.Text) <= c.W {
			nextFreeX = c.DrawSpans(x, 0, label) + 1
		}
	}
}
