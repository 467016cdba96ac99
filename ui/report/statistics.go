package report

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report/table"
)

// A Statistic is a named summary value of a distribution, such as its mean or a percentile.
type Statistic struct {
	Name    string
	extract func(trace.Distribution) time.Duration
}

// P50, P90, P99 and Max are the statistics that a narrow table shows.
var (
	P50 = Statistic{"p50", func(d trace.Distribution) time.Duration { return d.P50 }}
	P90 = Statistic{"p90", func(d trace.Distribution) time.Duration { return d.P90 }}
	P99 = Statistic{"p99", func(d trace.Distribution) time.Duration { return d.P99 }}
	Max = Statistic{"max", func(d trace.Distribution) time.Duration { return d.Max }}
)

// Statistics lists every statistic, in column order.
var Statistics = []Statistic{
	{"min", func(d trace.Distribution) time.Duration { return d.Min }},
	{"mean", func(d trace.Distribution) time.Duration { return d.Mean }},
	P50, P90, P99,
	{"p99.9", func(d trace.Distribution) time.Duration { return d.P999 }},
	Max,
}

// Format returns the statistic of d as text, or a dash if d is empty.
func (s Statistic) Format(d trace.Distribution) string { return formatIfNonEmpty(d, s.extract(d)) }

// formatIfNonEmpty returns value as text, or a dash if d is empty.
func formatIfNonEmpty(d trace.Distribution, value time.Duration) string {
	if d.Count == 0 {
		return format.UndefinedText
	}
	return format.Duration(value)
}

// compactStatistics are the columns of a table that must fit in 80 characters.
var compactStatistics = []Statistic{P50, P90, P99, Max}

// newStatisticsTable returns an empty table with the columns in headings, followed by one for each statistic.
func newStatisticsTable(statistics []Statistic, headings ...string) table.Table {
	for _, statistic := range statistics {
		headings = append(headings, statistic.Name)
	}
	return table.New(headings...)
}

// buildStatisticsRow returns cells, followed by each statistic of d.
func buildStatisticsRow(statistics []Statistic, d trace.Distribution, cells ...table.Cell) []table.Cell {
	for _, statistic := range statistics {
		cell := table.Undefined()
		if d.Count > 0 {
			cell = table.Duration(statistic.extract(d))
		}
		cells = append(cells, cell)
	}
	return cells
}

// buildPercentileCells returns a cell for each percentile (0 to 100) of h.
func buildPercentileCells(h trace.Histogram, percentiles ...float64) []table.Cell {
	cells := make([]table.Cell, len(percentiles))
	for i, percentile := range percentiles {
		cells[i] = table.Undefined()
		if h.Count() > 0 {
			cells[i] = table.Duration(h.Percentile(percentile))
		}
	}
	return cells
}
