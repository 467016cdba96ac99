package poll

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A costRow is one row of the cost table.
type costRow struct {
	component, name string
	style           theme.Style
	selectValue     func(report.FormattedPollCosts) string
}

// buildCostRows returns the rows of the cost table that apply to the visible lanes and panels.
func (s *viewModel) buildCostRows() (costs []costRow) {
	add := func(shown bool, cost costRow) {
		if shown && s.IsVisible(cost.component) {
			costs = append(costs, cost)
		}
	}
	hasPrice := s.params.Price > 0
	add(true, costRow{"wait", "a job waits", theme.Waiting, func(c report.FormattedPollCosts) string { return c.MeanPickupTime }})
	add(!s.isNotifyPage, costRow{"worst", "  at worst", theme.Waiting, func(c report.FormattedPollCosts) string { return c.MaxPickupTime }})
	add(s.showsCurve, costRow{"waste", "empty a second", theme.Wasted, func(c report.FormattedPollCosts) string { return c.EmptyPerSecond }})
	add(true, costRow{"waste", "empty a day", theme.Wasted, func(c report.FormattedPollCosts) string { return c.EmptyPerDay }})
	add(hasPrice && s.hasLane(poll.Notify), costRow{"bill", "trips a second", theme.Text, func(c report.FormattedPollCosts) string { return c.RoundTripsPerSecond }})
	add(hasPrice, costRow{"bill", "bill a month", theme.Text, func(c report.FormattedPollCosts) string { return c.MonthlyCost }})
	return costs
}

func (s *viewModel) drawCostPanel(c chart.Canvas) {
	screen.MarkComponent(c, costsComponent)
	c = c.DrawPanel(chart.Panel{Title: "What it costs, predicted"})
	costs := s.buildCostRows()
	rows := 1 + len(costs)
	rowStride := 1
	captionLines := s.wrapCaption(c.W, c.H-rows-1)
	if c.H >= 2*rows+len(captionLines) {
		rows = 2*rows - 1
		rowStride = 2
	}
	c.CutTop(max(c.H-rows-len(captionLines)-1, 0) / 2)
	s.drawCostTable(c.CutTop(rows), costs, rowStride)
	c.CutTop(1)
	for y, line := range captionLines {
		c.DrawSpans(0, y, line...)
	}
}

// primaryLane returns the lane whose measured and baseline costs have priority in the table.
func (s *viewModel) primaryLane() poll.Strategy {
	if s.isNotifyPage {
		return s.lanes[len(s.lanes)-1]
	}
	return s.lanes[0]
}

// A costColumn holds one lane's predicted, measured or baseline costs.
type costColumn struct {
	lane    poll.Strategy
	heading string
	costs   report.FormattedPollCosts
	style   theme.Style // overrides the row's style; zero for a prediction
}

const nameColumnWidth = 14

// buildCostColumns returns each lane's predicted costs, with as many columns of measured costs as fit in width.
func (s *viewModel) buildCostColumns(width int) (columns []costColumn) {
	const minWidth, minPairWidth = 8, 20
	measuresEveryLane := width >= nameColumnWidth+minPairWidth*len(s.lanes)
	spareColumns := (width-nameColumnWidth)/minWidth - len(s.lanes)
	if s.Baseline != nil {
		spareColumns--
	}
	for _, lane := range s.lanes {
		columns = append(columns, costColumn{lane: lane, heading: laneLabels[lane], costs: s.formatPredictedCosts(lane)})
		if lane == s.primaryLane() && s.Baseline != nil {
			columns = append(columns, costColumn{lane, "pinned", s.newBaselineViewModel().formatPredictedCosts(lane), theme.Baseline})
		}
		if measuresEveryLane && spareColumns >= len(s.lanes) || spareColumns > 0 && lane == s.primaryLane() {
			columns = append(columns, costColumn{lane, "measured", s.formatMeasuredCosts(lane), theme.Label})
		}
	}
	return columns
}

// drawCostTable draws the cost table, with rowStride rows per cost.
func (s *viewModel) drawCostTable(c chart.Canvas, costs []costRow, rowStride int) {
	const maxColumnWidth = 16
	columns := s.buildCostColumns(c.W)
	c = c.CutLeft(nameColumnWidth + maxColumnWidth*len(columns))
	rows := make([][]chart.Span, 1+rowStride*len(costs))
	rows[0] = []chart.Span{{}}
	for _, column := range columns {
		rows[0] = append(rows[0], chart.Span{Text: column.heading, Style: cmp.Or(column.style, theme.Bold)})
	}
	for i, cost := range costs {
		y := (i + 1) * rowStride
		rows[y] = chart.NewSpans(theme.Label, cost.name)
		for _, column := range columns {
			rows[y] = append(rows[y], chart.Span{Text: cost.selectValue(column.costs), Style: cmp.Or(column.style, cost.style|theme.Bold)})
		}
		screen.MarkComponent(c.RowAt(y), cost.component)
	}
	ends := c.DrawTable(chart.Table{Rows: rows})
	for i := 1; i < len(ends); i++ {
		screen.MarkComponent(c.SubCanvas(ends[i-1], 0, ends[i]-ends[i-1], c.H), columns[i-1].lane.String())
	}
}

// newBaselineViewModel returns the view model of the baseline run, which inherits [screen.View.IsNonBlocking] from s.
func (s *viewModel) newBaselineViewModel() *viewModel {
	baseline := *s.Baseline
	baseline.IsNonBlocking = s.IsNonBlocking
	return newViewModel(baseline)
}

var unknownCosts = report.FormattedPollCosts{
	EmptyPerSecond: format.UndefinedText, RoundTripsPerSecond: format.UndefinedText, MeanPickupTime: format.UndefinedText, MaxPickupTime: format.UndefinedText, EmptyPerDay: format.UndefinedText, MonthlyCost: format.UndefinedText,
}

func (s *viewModel) formatPredictedCosts(lane poll.Strategy) report.FormattedPollCosts {
	if p, known := s.predictor.PredictLane(lane, s.params); known {
		return report.FormatPredictedCosts(p, s.params)
	}
	return unknownCosts
}

// formatMeasuredCosts returns lane's measured costs, or unknownCosts until the current parameters have been measured for a
// second.
func (s *viewModel) formatMeasuredCosts(lane poll.Strategy) report.FormattedPollCosts {
	frame := s.Trace.Lanes[lane].FrameAt(s.At)
	m := poll.FrameStateOf(frame).MeasuredCost
	// A frame that precedes the latest change was measured with different parameters.
	frameKnobs := poll.ConfigOf(s.Trace.KnobsAt(frame.At - 1))
	frameKnobs.Price, frameKnobs.WaitBudget = s.params.Price, s.params.WaitBudget
	if m.Duration < time.Second || frameKnobs != s.params {
		return unknownCosts
	}
	return report.FormatMeasuredCosts(lane, m, s.params)
}
