package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/ui/report/table"
)

// Search is the report of a capacity search.
type Search struct {
	search.Result
	Target string // the target's name, or "" for a simulated server
	Limits rule.Limits
}

// TargetName returns the name of the searched target.
func (f Search) TargetName() string { return cmp.Or(f.Target, "a simulated server") }

// FormatGateNames returns the comma-separated gates that each stage must pass.
func (f Search) FormatGateNames() string {
	var names []string
	for _, g := range f.StageGates() {
		names = append(names, g.String())
	}
	return strings.Join(names, ", ")
}

// FormatStageFailure returns the gate on which stage s failed, and the measured value.
func FormatStageFailure(s search.Stage) string {
	return formatFailedGate(s) + ": " + s.Failure.ObservedValue
}

func formatFailedGate(s search.Stage) string { return cmp.Or(s.Failure.Gate, "a growing queue") }

// FormatConclusion returns sentences that state the highest sustained rate, and what failed above it.
func (f Search) FormatConclusion() string {
	highestPass, passed := f.HighestPassedStage()
	lowestFailure, failed := f.LowestFailedStage()
	failure := fmt.Sprintf("%s failed on %s.", format.Rate(lowestFailure.Rate), FormatStageFailure(lowestFailure))
	switch {
	case !passed && !failed:
		return "Stopped before any stage had ended."
	case !f.IsComplete() && !passed:
		return "Stopped before anything had passed. " + failure
	case !f.IsComplete() && !failed:
		return fmt.Sprintf("Stopped early: %s passed, and nothing had failed yet.", format.Rate(highestPass.Rate))
	case !f.IsComplete():
		return fmt.Sprintf("Stopped early: %s passed, and %s", format.Rate(highestPass.Rate), failure)
	case !passed && f.Limiter != nil:
		return "Nothing in the range is sustainable. " + f.describeRateLimiter()
	case !passed:
		return strings.TrimSpace("Nothing passed, even at the bottom of the range. " + failure + " " + f.describeClientLimit(lowestFailure))
	case !f.IsConfirmed():
		return fmt.Sprintf("%s is not confirmed: %s.", format.Rate(highestPass.Rate), f.DescribeUnevaluatedGates())
	case f.Limiter != nil:
		return fmt.Sprintf("It sustains %s, confirmed over %s. %s", format.Rate(highestPass.Rate), format.Duration(highestPass.Duration), f.describeRateLimiter())
	case !failed:
		return fmt.Sprintf("It sustains at least %s: the top of the range passed. Raise --rate to look further.", format.Rate(highestPass.Rate))
	case f.IsLowerBound():
		return fmt.Sprintf("It sustains at least %s. %s", format.Rate(highestPass.Rate), f.describeClientLimit(lowestFailure))
	case lowestFailure.LimitedBy != rule.NotHeld:
		return fmt.Sprintf("It sustains %s. %s", format.Rate(highestPass.Rate), f.describeClientLimit(lowestFailure))
	}
	return fmt.Sprintf("It sustains %s, confirmed over %s. %s", format.Rate(highestPass.Rate), format.Duration(highestPass.Duration), failure)
}

// IsLowerBound reports whether the target may sustain a higher rate than the result, because the search reached its
// maximum rate or a client-side limit. For a simulated server, the limits count as server-side.
func (f Search) IsLowerBound() bool {
	lowestFailure, failed := f.LowestFailedStage()
	return f.Limiter == nil && (!failed || lowestFailure.LimitedBy != rule.NotHeld && f.Target != "")
}

func (f Search) describeRateLimiter() string {
	return fmt.Sprintf("It behaves as a rate limiter (token bucket) of %s with a burst of about %s.",
		format.Rate(f.Limiter.Rate), format.Integer(int64(f.Limiter.Burst)))
}

// DescribeUnevaluatedGates returns a message with the first gate that had too few samples in the confirmation stage, and
// the required --stage duration.
func (f Search) DescribeUnevaluatedGates() string {
	highestPass, _ := f.HighestPassedStage()
	gate := f.UnevaluatedGates()[0]
	return fmt.Sprintf("gate %s needs %d requests and had %d; raise the request's weight, or use --stage %s",
		gate, search.MinGateSamples, highestPass.FindStats(gate.Group()).Due, f.RequiredStageDuration())
}

// describeClientLimit returns a sentence that names the client-side limit that caused stage s to fail, or "" if there
// was none.
func (f Search) describeClientLimit(s search.Stage) string {
	switch cause := s.LimitedBy; {
	case cause == rule.NotHeld:
		return ""
	case cause == rule.ByGenerator && s.LocalError() == "out of file descriptors":
		return "The limit was takt itself, which ran out of file descriptors, not the target: raise ulimit -n to look further."
	case cause == rule.ByGenerator && s.LocalError() != "":
		return fmt.Sprintf("The limit was takt itself (%s), not the target.", s.LocalError())
	case cause == rule.ByOutstanding && f.Target == "":
		return "The limit was its number of workers, which --max-outstanding sets."
	case cause == rule.ByOutstanding && f.Limits.Outstanding == 0:
		return fmt.Sprintf("The limit was takt's own cap of %s outstanding items, not the target.", format.Integer(engine.MaxOutstanding))
	case cause == rule.ByOutstanding:
		return fmt.Sprintf("The limit was --max-outstanding %d, not the target: raise it to look further.", f.Limits.Outstanding)
	case cause == rule.ByQPS:
		return fmt.Sprintf("The limit was --max-qps %d, not the target: raise it to look further.", f.Limits.QPS)
	case cause == rule.ByFeed:
		return "The limit was the feed, whose rows came too slowly, not the target."
	}
	return "The limit was takt itself, which fell behind on this machine, not the target."
}

// FormatStageResult returns "passed", "failed", or "failed once" if stage s failed and its retry passed.
func (f Search) FormatStageResult(s search.Stage) string {
	switch {
	case s.Passed:
		return "passed"
	case f.PassedOnRetry(s):
		return "failed once"
	}
	return "failed"
}

// BuildLatencyCell returns the response-time statistic that the first latency gate tests, over the successes of stage s.
func (f Search) BuildLatencyCell(s search.Stage) table.Cell {
	gate, _ := f.PrimaryLatencyGate()
	times := s.FindStats(gate.Group()).Response
	if times.Count() == 0 {
		return table.Undefined()
	}
	return table.Duration(gate.ValueOf(times))
}

// LatencyMetricName returns the name of the statistic that the first latency gate tests, such as p99 or search.p99.
func (f Search) LatencyMetricName() string {
	gate, _ := f.PrimaryLatencyGate()
	return strings.TrimPrefix(gate.Group()+"."+gate.Statistic(), ".")
}

// buildStageTable returns a row for each stage. formatReason supplies the last cell of a failed stage.
func (f Search) buildStageTable(formatReason func(search.Stage) string) table.Table {
	t := table.Table{Columns: []table.Column{
		{Heading: "stage", Key: "stage"}, {Heading: "rate", Key: "rate"}, {Heading: "ok", Key: "ok_per_s"},
		{Heading: "for", Key: "duration_ms"}, {Heading: "p50", Key: "p50_ms"}, {Heading: "p99", Key: "p99_ms"},
	}}
	needsGateColumn := f.LatencyMetricName() != "p50" && f.LatencyMetricName() != "p99"
	if needsGateColumn {
		t.Columns = append(t.Columns, table.Column{Heading: f.LatencyMetricName(), Key: f.LatencyMetricName() + "_ms"})
	}
	t.Columns = append(t.Columns, table.Column{Heading: "errors"}, table.Column{Heading: "verdict"}, table.Column{Heading: "why"})
	for _, s := range f.Stages {
		total := s.FindStats("")
		row := []table.Cell{table.Text(string(s.Purpose)), table.Rate(s.Rate), table.Rate(s.SuccessRate), table.Duration(s.Elapsed)}
		row = append(row, buildPercentileCells(total.Response, 50, 99)...)
		if needsGateColumn {
			row = append(row, f.BuildLatencyCell(s))
		}
		row = append(row, table.Count(total.Failed), table.Text(f.FormatStageResult(s)))
		if !s.Passed {
			row = append(row, table.Text(formatReason(s)))
		}
		t.AddRow(row...)
	}
	return t
}

func (f Search) formatTitle() string {
	return fmt.Sprintf("%s, %s in %s, failing on %s", f.TargetName(), format.Plural(int64(len(f.Stages)), "stage"), format.Duration(f.Elapsed), f.FormatGateNames())
}

func (f Search) formatConclusionLines() []string {
	lines := []string{f.FormatConclusion()}
	for _, v := range f.Verdicts() {
		lines = append(lines, FormatVerdict(v))
	}
	return lines
}

// Text implements [Report].
func (f Search) Text() string {
	text := f.formatTitle() + "\n\n"
	if len(f.Stages) > 0 {
		text += f.buildStageTable(formatFailedGate).Text() + "\n"
	}
	return text + strings.Join(f.formatConclusionLines(), "\n") + "\n"
}

// CSV implements [TabularReport], with a row for each stage.
func (f Search) CSV(out io.Writer) error { return f.buildStageTable(FormatStageFailure).CSV(out) }

// Markdown implements [TabularReport].
func (f Search) Markdown() string {
	text := "### takt find: " + table.EscapeMarkdown(f.formatTitle()) + "\n\n"
	for _, line := range f.formatConclusionLines() {
		text += table.EscapeMarkdown(line) + "\n\n"
	}
	return text + f.buildStageTable(FormatStageFailure).Markdown()
}

// FormatCurrentActivity returns a phrase for the stage in progress, such as "trying 100/s".
func (f Search) FormatCurrentActivity() string {
	switch f.Current.Purpose {
	case search.PurposeCooldown, search.PurposeProbe:
		return "letting it recover"
	case search.PurposeWarmup:
		return "warming up at " + format.Rate(f.Current.Rate)
	case search.PurposeConfirm:
		return "confirming " + format.Rate(f.Current.Rate)
	case "":
		return "starting"
	}
	return "trying " + format.Rate(f.Current.Rate)
}

// FormatProgress returns a one-line status of an unfinished search.
func (f Search) FormatProgress() string {
	line := format.ElapsedTime(f.Elapsed) + "  " + f.FormatCurrentActivity()
	if highestPass, passed := f.HighestPassedStage(); passed {
		line += "  passed " + format.Rate(highestPass.Rate)
	}
	if lowestFailure, failed := f.LowestFailedStage(); failed {
		line += "  failed " + format.Rate(lowestFailure.Rate)
	}
	return line
}
