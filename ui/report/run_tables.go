package report

import (
	"math"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report/table"
)

// A runLayout holds the differences between the text and Markdown forms of a benchmark's tables.
type runLayout struct {
	latencyHeading    string      // the heading of the latency table's first column
	hasScopeLabels    bool        // if items failed, each latency row says which items it covers
	hasPhaseRows      bool        // the latency table includes the network phases
	requestStatistics []Statistic // the latency columns of the request table
	resultHeading     string      // the heading of the outcome table's last column
	successLabel      string      // the cell in that column for a successful outcome
}

var (
	textLayout     = runLayout{hasScopeLabels: true, requestStatistics: compactStatistics}
	markdownLayout = runLayout{latencyHeading: "time", hasPhaseRows: true, requestStatistics: Statistics, resultHeading: "result", successLabel: "ok"}
)

// buildCountTable returns one row with the run's rates and item counts.
func (r Run) buildCountTable() table.Table {
	f := r.finalFrame()
	s := f.Summary
	t := table.New("asked", "achieved", "ok a second", "due", "started", "skipped", "ok", "failed", "cancelled")
	t.AddRow(table.Number(formatTargetRate(s), s.Asked), table.Rate(s.Achieved), table.Rate(s.Succeeded), table.Count(f.Due), table.Count(f.Started),
		table.Count(f.Skipped), table.Count(f.OK), table.Count(f.Failed), table.Count(f.Cancelled))
	return t
}

// buildLatencyTable returns rows for response time, service time and lag.
func (r Run) buildLatencyTable(layout runLayout) table.Table {
	f := r.finalFrame()
	t := newStatisticsTable(Statistics, layout.latencyHeading)
	addRow := func(label string, d trace.Distribution) {
		t.AddRow(buildStatisticsRow(Statistics, d, table.Text(label))...)
	}
	var okScope, allScope string
	if layout.hasScopeLabels && f.Failed > 0 {
		okScope, allScope = ", ok", ", all"
	}
	addRow("response"+okScope, f.Summary.Response)
	if f.Summary.Failure.Count > 0 {
		addRow("response, failed", f.Summary.Failure)
	}
	addRow("service"+okScope, f.Summary.Service)
	addRow("lag"+allScope, f.Summary.Lag)
	if layout.hasPhaseRows {
		for _, phase := range ListPhases(r.Trace.Traffic) {
			addRow(phase.Name, phase.Durations)
		}
	}
	return t
}

// buildPhaseTable returns a row for each network phase that has samples.
func (r Run) buildPhaseTable() table.Table {
	t := newStatisticsTable(compactStatistics, "phase", "count")
	for _, phase := range ListPhases(r.Trace.Traffic) {
		t.AddRow(buildStatisticsRow(compactStatistics, phase.Durations, table.Text(phase.Name), table.Count(phase.Durations.Count))...)
	}
	return t
}

// buildRequestTable returns a row for each request of a mix.
func (r Run) buildRequestTable(layout runLayout) table.Table {
	t := newStatisticsTable(layout.requestStatistics, "request", "started", "ok", "failed")
	for _, request := range ListRequestStats(r.Trace) {
		t.AddRow(buildStatisticsRow(layout.requestStatistics, request.Response.Distribution(),
			table.Text(request.Name), table.Count(request.Started), table.Count(request.OK), table.Count(request.Failed))...)
	}
	return t
}

// buildStageTable returns a row for each stage of a ramp or a stepped run, and no rows for a constant-rate run.
func (r Run) buildStageTable() table.Table {
	t := table.New("stage", "asked", "ok", "due", "failed", "skipped", "p50", "p90", "p99", "max")
	for _, s := range r.Trace.Lanes[0].Stages {
		targetRate := table.Rate(s.TargetRate)
		if isRateUnlimited(s) {
			targetRate = table.Number("max", math.NaN())
		}
		t.AddRow(slices.Concat([]table.Cell{
			table.Text(format.ElapsedTime(s.From) + "-" + format.ElapsedTime(s.To)), targetRate, table.Rate(s.SuccessRate),
			table.Count(s.Due), table.Count(s.Failed), table.Count(s.Skipped),
		}, buildPercentileCells(s.Response, 50, 90, 99, 100))...)
	}
	return t
}

// isRateUnlimited reports whether a stage ran without a target rate.
func isRateUnlimited(s trace.Stage) bool { return s.TargetRate == 0 && s.Due > 0 }

// buildOutcomeTable returns a row for each outcome, such as an HTTP status.
func (r Run) buildOutcomeTable(layout runLayout) table.Table {
	t := table.New("outcome", "count", layout.resultHeading)
	for _, outcome := range r.finalFrame().Summary.Outcomes {
		result := layout.successLabel
		if outcome.Failed {
			result = "failed"
		}
		t.AddRow(table.Text(outcome.Name), table.Count(outcome.Count), table.Text(result))
	}
	return t
}
