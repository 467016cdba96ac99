package report

import (
	"cmp"
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/table"
)

var pollReporter = Reporter{
	Kind: kinds.Poll,
	Simulate: func(s Simulation) error {
		return s.PrintReport(Poll{Trace: s.runModel(), Arrivals: s.Settings.Arrivals})
	},
	NewJobReport: func(s *scenarios.Settings, j job.Job) Report {
		return Poll{Trace: j.Trace(), ServerName: j.Name(), Arrivals: s.Arrivals}
	},
}

// unboundedPickupText replaces the pickup time of a queue that grows without bound.
const unboundedPickupText = "grows"

// Poll is the report of the poll lesson.
type Poll struct {
	Trace      *trace.Trace
	ServerName string // the Redis server, or "" for simulated queues
	Arrivals   rule.Arrivals
}

// formatUnstableQueueWarning returns a sentence that says jobs arrive faster than the polling workers can take them.
func formatUnstableQueueWarning(k poll.Config) string {
	return fmt.Sprintf("The poll queue cannot drain: %s arrive, and its workers can take at most %s, so pickup time grows without end.",
		k.Rate, format.Rate(poll.ComputeCapacity(k)))
}

// FormattedPollCosts holds the formatted costs of one polling strategy.
type FormattedPollCosts struct {
	EmptyPerSecond, RoundTripsPerSecond string // round trips per second: empty, and in total
	MeanPickupTime, MaxPickupTime       string
	EmptyPerDay                         string // empty round trips per day
	MonthlyCost                         string // dollars per month
}

// formatRoundTripCosts returns the costs computed from the round-trip rates. Both pickup times are set to
// unboundedPickupText.
func formatRoundTripCosts(emptyPerSecond, roundTripsPerSecond float64, k poll.Config) FormattedPollCosts {
	return FormattedPollCosts{
		EmptyPerSecond: format.Number(emptyPerSecond), RoundTripsPerSecond: format.Number(roundTripsPerSecond), MeanPickupTime: unboundedPickupText, MaxPickupTime: unboundedPickupText,
		EmptyPerDay: format.Number(emptyPerSecond * poll.Day.Seconds()), MonthlyCost: kinds.ComputeMonthlyPollCost(roundTripsPerSecond, k).Text,
	}
}

// FormatPredictedCosts formats the costs in p. "~" marks an approximate mean, and "+" a maximum that queueing can exceed.
func FormatPredictedCosts(p poll.Prediction, k poll.Config) FormattedPollCosts {
	cells := formatRoundTripCosts(p.EmptyRate, p.RoundTripRate, k)
	if !p.IsStable {
		return cells
	}
	cells.MeanPickupTime = format.Duration(p.MeanPickupTime)
	cells.MaxPickupTime = format.Duration(p.MaxPickupTime)
	if p.HasQueueing {
		cells.MaxPickupTime += "+"
	}
	if !p.IsExact && (p.MeanPickupTime > 0 || p.HasQueueing) {
		cells.MeanPickupTime = "~" + cells.MeanPickupTime
	}
	return cells
}

// FormatMeasuredCosts formats the costs m that were measured for the strategy lane.
func FormatMeasuredCosts(lane poll.Strategy, m poll.Cost, k poll.Config) FormattedPollCosts {
	cells := formatRoundTripCosts(m.EmptyRate, m.RoundTripRate, k)
	if poll.IsLaneStable(lane, k) {
		cells.MeanPickupTime = formatIfNonEmpty(m.PickupTime, m.PickupTime.Mean)
		cells.MaxPickupTime = formatIfNonEmpty(m.PickupTime, m.PickupTime.Max)
	}
	return cells
}

// newPollCostTable returns an empty table for rows from [FormattedPollCosts.buildRow].
func newPollCostTable(labelHeading string) table.Table {
	return table.New(labelHeading, "empty/s", "trips/s", "pickup", "worst", "wasted/day", "bill/month")
}

func (c FormattedPollCosts) buildRow(label string) (row []table.Cell) {
	for _, text := range []string{label, c.EmptyPerSecond, c.RoundTripsPerSecond, c.MeanPickupTime, c.MaxPickupTime, c.EmptyPerDay, c.MonthlyCost} {
		row = append(row, table.Text(text))
	}
	return row
}

// Text implements [Report].
func (p Poll) Text() string {
	k := poll.ConfigOf(p.Trace.KnobsAt(p.Trace.Now))
	predictions := computePollPredictions(k, p.Arrivals)
	costs := newPollCostTable("")
	counts := table.New("", "pushed", "picked", "left", "beats")
	for i, lane := range p.Trace.Lanes {
		f := lane.Head
		costs.AddRow(FormatMeasuredCosts(poll.Strategy(i), poll.FrameStateOf(f).MeasuredCost, k).buildRow(lane.Name)...)
		costs.AddRow(FormatPredictedCosts(predictions.lanes[i], k).buildRow("  predicted")...)
		counts.AddRow(table.Text(lane.Name), table.Count(f.Due), table.Count(f.Started), table.Count(f.Backlog()), table.Count(poll.FrameStateOf(f).HousekeepingCount))
	}
	text := fmt.Sprintf("%s of jobs, polled every %s by %s, for %s on %s.\n", k.Rate, format.Duration(k.Interval),
		format.Plural(int64(k.Workers), "worker"), format.Duration(poll.FrameStateOf(p.Trace.Lanes[0].Head).MeasuredCost.Duration), cmp.Or(p.ServerName, "the virtual clock"))
	text += "\n" + costs.Text() + "\n" + counts.Text() + "\n" + predictions.formatIntervalTable()
	if !predictions.lanes[poll.Poll].IsStable {
		text += "\n" + formatUnstableQueueWarning(k) + "\n"
	}
	if p.Trace.Slowed {
		text += "\ntakt could not push jobs as fast as they came due, so these are the figures of a lower rate.\n"
	}
	if p.Trace.Interrupted {
		text += "\nInterrupted: these are the figures so far.\n"
	}
	return text
}
