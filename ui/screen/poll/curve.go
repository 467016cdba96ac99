package poll

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	curveIntervalRatio = 20 // ratio of the curve's longest poll interval to its shortest
	curveSegmentCount  = 6  // segments between predicted points, each of which may need a simulation
)

// A tradeoffCurve plots empty polls per second against mean wait in nanoseconds, in order of increasing poll interval.
type tradeoffCurve struct{ meanWaitTimes, emptyPollRates []float64 }

// listCurveIntervals returns the poll intervals at which to predict the curve. The range is one of a fixed set and contains
// the current interval, so that the axes are stable while the interval is adjusted.
func (s *viewModel) listCurveIntervals() []time.Duration {
	minInterval := 50 * time.Millisecond
	for s.params.Interval < minInterval {
		minInterval /= curveIntervalRatio
	}
	for s.params.Interval > minInterval*curveIntervalRatio {
		minInterval *= curveIntervalRatio
	}
	intervals := []time.Duration{s.params.Interval}
	for i := range curveSegmentCount + 1 {
		intervals = append(intervals, time.Duration(math.Round(float64(minInterval)*math.Pow(curveIntervalRatio, float64(i)/curveSegmentCount))))
	}
	slices.Sort(intervals)
	return intervals
}

// predictCurve returns the trade-off curve, and whether all its predictions are available. The curve assumes Poisson
// arrivals, because evenly spaced arrivals phase-lock with some poll intervals and make the curve discontinuous.
func (s *viewModel) predictCurve() (curve tradeoffCurve, known bool) {
	known = true
	poisson := poll.Predictor{Arrivals: rule.Poisson, NonBlocking: s.IsNonBlocking}
	for _, interval := range s.listCurveIntervals() {
		p, ok := poisson.PredictPolling(s.params, interval)
		known = known && (ok || interval == s.params.Interval) // the curve stays visible while the interval is adjusted
		if p.IsStable && p.MeanPickupTime > 0 && p.EmptyRate > 0 {
			curve.appendPoint(float64(p.MeanPickupTime), p.EmptyRate)
		}
	}
	return curve, known
}

// appendPoint appends a point to the curve, interpolating linearly on log-log scales from the previous point.
func (c *tradeoffCurve) appendPoint(wait, empty float64) {
	const interpolationSteps = 6
	if last := len(c.meanWaitTimes) - 1; last >= 0 {
		for i := 1.0; i < interpolationSteps; i++ {
			c.meanWaitTimes = append(c.meanWaitTimes, c.meanWaitTimes[last]*math.Pow(wait/c.meanWaitTimes[last], i/interpolationSteps))
			c.emptyPollRates = append(c.emptyPollRates, c.emptyPollRates[last]*math.Pow(empty/c.emptyPollRates[last], i/interpolationSteps))
		}
	}
	c.meanWaitTimes = append(c.meanWaitTimes, wait)
	c.emptyPollRates = append(c.emptyPollRates, empty)
}

// A strategyPoint is one strategy's prediction, marked on the plot.
type strategyPoint struct {
	poll.Prediction
	glyph rune
	label string
	style theme.Style
}

// buildStrategyPoints returns the points to mark on the curve, omitting strategies that cannot sustain the arrival rate.
func (s *viewModel) buildStrategyPoints() (points []strategyPoint) {
	add := func(model *viewModel, lane poll.Strategy, glyph rune, label string, style theme.Style) {
		if p, known := model.predictor.PredictLane(lane, model.params); known && p.IsStable {
			points = append(points, strategyPoint{p, glyph, label, style})
		}
	}
	if s.Baseline != nil {
		add(s.newBaselineViewModel(), poll.Poll, '◌', "pinned", theme.Baseline)
	}
	for _, lane := range s.lanes {
		if lane != poll.Poll {
			add(s, lane, '■', laneLabels[lane], theme.Sleeping|theme.Bold)
		}
	}
	add(s, poll.Poll, '●', "every "+format.Duration(s.params.Interval), theme.Text|theme.Bold)
	return points
}

// drawTradeoffCurve plots the trade-off between mean wait and empty polls.
func (s *viewModel) drawTradeoffCurve(c chart.Canvas) {
	screen.MarkComponent(c, curveComponent)
	panel := chart.Panel{Title: "No interval is cheap on both", Legend: chart.NewSpans(theme.Waiting, "a job waits, predicted")}
	if s.Settings.Arrivals == rule.Even {
		panel.Title = "The curve for random jobs"
	}
	c = c.DrawPanel(panel)
	curve, known := s.predictCurve()
	points := s.buildStrategyPoints()
	switch {
	case !known:
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "working it out", Style: theme.Label})
		return
	case len(curve.meanWaitTimes) == 0:
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "no interval nearby keeps up", Style: theme.Wasted})
		return
	}
	// The wait is unbounded near capacity, so the scale may exclude the far end of the curve.
	maxWait := min(slices.Max(curve.meanWaitTimes), curveIntervalRatio*curve.meanWaitTimes[0])
	maxEmptyRate := slices.Max(curve.emptyPollRates)
	for _, point := range points {
		maxWait = max(maxWait, float64(point.MeanPickupTime))
		maxEmptyRate = max(maxEmptyRate, point.EmptyRate)
	}
	plot := c.DrawAxes(0, chart.Scale{Max: screen.RoundUpNanoseconds(maxWait), FormatLabel: screen.FormatNanoseconds}, chart.Scale{Max: chart.NiceCeiling(maxEmptyRate), FormatLabel: chart.FormatNumber})
	if s.Baseline != nil {
		if baseline, known := s.newBaselineViewModel().predictCurve(); known {
			plot.DrawLines(chart.Series{X: baseline.meanWaitTimes, Y: baseline.emptyPollRates, Style: theme.Baseline, FallbackGlyph: '.'})
		}
	}
	plot.DrawLines(chart.Series{X: curve.meanWaitTimes, Y: curve.emptyPollRates, Style: theme.Label})
	drawPoints(plot, points)
	drawYAxisLabel(plot)
	if !poll.IsPollingStable(s.params) {
		plot.DrawTextRight(plot.W, plot.H/3, format.Duration(s.params.Interval)+" cannot keep up", theme.Waiting|theme.Bold)
	}
	s.drawWaitBudgetLine(plot)
}

// drawYAxisLabel writes the y-axis label in the top row, at the leftmost position that does not overlap the curve.
func drawYAxisLabel(plot chart.Plot) {
	const name = "empty trips a second"
	for x := range plot.W {
		if plot.IsBlank(x, 0, len(name)+1) {
			plot.DrawText(x+1, 0, name, theme.Wasted)
			return
		}
	}
}

// drawPoints marks the points. Points in the same cell are drawn once, with the last glyph and all their labels.
func drawPoints(plot chart.Plot, points []strategyPoint) {
	cell := func(p strategyPoint) [2]int {
		x, y, _ := plot.LocatePoint(float64(p.MeanPickupTime), p.EmptyRate)
		return [2]int{x, y}
	}
	for i, point := range points {
		later := points[i+1:]
		if duplicateIndex := slices.IndexFunc(later, func(p strategyPoint) bool { return cell(p) == cell(point) }); duplicateIndex >= 0 {
			later[duplicateIndex].label = point.label + ", " + later[duplicateIndex].label
			continue
		}
		plot.DrawPoint(float64(point.MeanPickupTime), point.EmptyRate, point.glyph, point.label, point.style)
	}
}

// drawWaitBudgetLine draws a vertical line at the wait budget, if one is set.
func (s *viewModel) drawWaitBudgetLine(plot chart.Plot) {
	x, _, ok := plot.LocatePoint(float64(s.params.WaitBudget), 0)
	if !ok || s.params.WaitBudget == 0 {
		return
	}
	for y := 1; y < plot.H; y++ {
		if plot.IsBlank(x, y, 1) {
			plot.SetGlyph(x, y, '┊', theme.Waiting)
		}
	}
	plot.DrawAnnotation(x, 1, chart.Span{Text: "budget", Style: theme.Waiting})
}
