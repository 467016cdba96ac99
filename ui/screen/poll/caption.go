package poll

import (
	"fmt"
	"math"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/theme"
)

// wrapCaption returns as many complete caption sentences as fit in rows lines of width columns, in order of priority.
func (s *viewModel) wrapCaption(width, rows int) (lines [][]chart.Span) {
	if s.HasCaption || !s.IsVisible("wait") || !s.IsVisible("waste") {
		return nil
	}
	for _, sentence := range s.buildCaptionSentences() {
		if sentence == "" {
			continue
		}
		if wrapped := chart.WrapSpans(width, chart.EmphasizeNumbers(sentence, theme.Text)...); len(lines)+len(wrapped) <= rows {
			lines = append(lines, wrapped...)
		}
	}
	return lines
}

// buildCaptionSentences returns the caption's sentences in order of priority. Those that do not apply are empty.
func (s *viewModel) buildCaptionSentences() []string {
	cursorText := s.describeRoundTripAtCursor()
	if !s.hasLane(poll.Poll) {
		return []string{cursorText, s.describeNotificationOverhead(), s.describeHousekeeping()}
	}
	p, known := s.predictor.PredictLane(poll.Poll, s.params)
	switch {
	case !known:
		return []string{cursorText, "Working out the prediction."}
	case !p.IsStable:
		waiting := s.Trace.Lanes[poll.Poll].StateAt(s.At).Backlog()
		return []string{cursorText, fmt.Sprintf("The queue cannot drain: %s arrive, and polling takes %s at most. Waiting now: %s.",
			s.params.Rate, format.Rate(p.Capacity), format.Count(waiting)), s.describeWaitBudget()}
	case s.Settings.Arrivals == rule.Even && s.params.Rate != (rule.Rate{}):
		return []string{cursorText, s.describeWaitBudget(), s.describeEvenArrivals(p), describeEmptyPollFraction(p)}
	}
	return []string{cursorText, s.describeWaitBudget(), describeEmptyPollFraction(p), s.describeHalvedInterval(p), s.describeBlockingRead(p), s.describeNotificationOverhead(), s.describeHousekeeping()}
}

// describeEmptyPollFraction states the predicted percentage of polls that return no job.
func describeEmptyPollFraction(p poll.Prediction) string {
	percent := 100 * p.EmptyRate / p.RoundTripRate
	switch {
	case percent > 99 && percent < 100:
		return "Over 99% of polls bring nothing."
	case percent < 1:
		return "Under 1% of polls bring nothing."
	}
	return fmt.Sprintf("%.0f%% of polls bring nothing.", percent)
}

// describeHalvedInterval describes the effect of halving the poll interval, given the current prediction p.
func (s *viewModel) describeHalvedInterval(p poll.Prediction) string {
	halved, known := s.predictor.PredictPolling(s.params, s.params.Interval/2)
	if !known || !halved.IsStable {
		return ""
	}
	isDouble := func(larger, smaller float64) bool { return math.Abs(larger/smaller-2) < 0.1 }
	if isDouble(float64(p.MeanPickupTime), float64(halved.MeanPickupTime)) && isDouble(halved.EmptyRate, p.EmptyRate) {
		return "Halve the wait and the waste doubles."
	}
	cells := report.FormatPredictedCosts(halved, s.params)
	return fmt.Sprintf("At %s: %s wait, %s empty/day.", format.Duration(s.params.Interval/2), cells.MeanPickupTime, cells.EmptyPerDay)
}

// describeBlockingRead compares a blocking read with the polling prediction p.
func (s *viewModel) describeBlockingRead(p poll.Prediction) string {
	blocking, known := s.predictor.PredictLane(poll.Block, s.params)
	switch {
	case !known || !s.hasLane(poll.Block):
		return ""
	case blocking.EmptyRate >= p.EmptyRate:
		return "This beat makes parking no less wasteful."
	case s.showsCurve && s.hasLane(poll.Notify):
		return "Park asks once, then waits. It and wake are off the curve."
	case s.showsCurve:
		return "Park asks once, then waits: off the curve."
	}
	return "Park asks once, then waits: it cuts both."
}

// describeWaitBudget states which poll interval keeps the mean wait within the wait budget.
func (s *viewModel) describeWaitBudget() string {
	if s.params.WaitBudget == 0 {
		return ""
	}
	budget := format.Duration(s.params.WaitBudget)
	interval, known := s.predictor.FindIntervalForBudget(s.params)
	switch {
	case !known:
		return "Working out the interval for the budget."
	case interval == 0:
		return fmt.Sprintf("No interval keeps the wait within %s: it takes more workers.", budget)
	}
	advice := "Within budget: every " + format.Duration(interval)
	if p, known := s.predictor.PredictPolling(s.params, interval); known && s.params.Price > 0 {
		advice += ", " + kinds.ComputeMonthlyPollCost(p.RoundTripRate, s.params).Text + " a month"
	}
	return advice + "."
}

// describeEvenArrivals compares the wait under even arrivals, predicted in p, with the wait under Poisson arrivals.
func (s *viewModel) describeEvenArrivals(p poll.Prediction) string {
	poisson, known := poll.Predictor{Arrivals: rule.Poisson, NonBlocking: s.IsNonBlocking}.PredictLane(poll.Poll, s.params)
	if !known {
		return ""
	}
	return fmt.Sprintf("Evenly paced jobs can lock phase with the looks: they wait %s, and random ones %s.",
		format.Duration(p.MeanPickupTime), format.Duration(poisson.MeanPickupTime))
}

// describeNotificationOverhead returns a sentence on the extra round trip that each notification costs the [poll.Notify]
// strategy.
func (s *viewModel) describeNotificationOverhead() string {
	if !s.hasLane(poll.Notify) {
		return ""
	}
	p, known := s.predictor.PredictLane(poll.Notify, s.params)
	if !known || !p.IsStable {
		return ""
	}
	return "Wake pays for more than its empty trips: each signal that it gets is a trip too."
}

// describeHousekeeping compares the housekeeping counts of the [poll.Block] and [poll.Notify] strategies.
func (s *viewModel) describeHousekeeping() string {
	if !s.hasLane(poll.Block) || !s.hasLane(poll.Notify) {
		return ""
	}
	countHousekeeping := func(lane poll.Strategy) int64 {
		l := &s.Trace.Lanes[lane]
		f := l.FrameAt(s.At)
		count := poll.FrameStateOf(f).HousekeepingCount
		for _, roundTrip := range poll.RoundTripsOf(l).InRange(f.At, s.At) {
			if roundTrip.RanHousekeeping {
				count++
			}
		}
		return count
	}
	return fmt.Sprintf("Each job puts off park's upkeep, so it has run %s. Wake's has run %s.",
		format.Plural(countHousekeeping(poll.Block), "time"), format.Plural(countHousekeeping(poll.Notify), "time"))
}

// describeRoundTripAtCursor describes the commands and responses at the paused cursor, or returns "" if there are
// none.
func (s *viewModel) describeRoundTripAtCursor() string {
	if !s.IsPaused {
		return ""
	}
	for _, lane := range s.lanes {
		roundTrips := poll.RoundTripsOf(&s.Trace.Lanes[lane]).InRange(s.At-1, s.At)
		if len(roundTrips) == 0 {
			continue
		}
		var responses []string
		for _, roundTrip := range roundTrips[:min(len(roundTrips), 2)] {
			responses = append(responses, fmt.Sprintf("%s got %s", roundTrip.Command, formatResponse(roundTrip).Text))
		}
		return fmt.Sprintf("In %s, worker %d's %s.", laneLabels[lane], roundTrips[0].WorkerIndex+1, strings.Join(responses, ", then "))
	}
	return ""
}

// formatResponse describes the response that roundTrip received.
func formatResponse(roundTrip poll.RoundTrip) chart.Span {
	switch {
	case roundTrip.HasJob():
		return chart.Span{Text: "job " + format.Count(roundTrip.JobNumber), Style: theme.Work}
	case roundTrip.HasResult:
		return chart.Span{Text: "a signal", Style: theme.Sleeping}
	case roundTrip.Command != poll.Move:
		return chart.Span{Text: "a time-out", Style: theme.Wasted}
	}
	return chart.Span{Text: "nothing", Style: theme.Wasted}
}
