package report

import (
	"fmt"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/table"
)

var runReporter = Reporter{
	Kind: kinds.Run,
	Simulate: func(s Simulation) error {
		return s.PrintReport(Run{Trace: s.Settings.FailGatesIfNoTarget(s.runModel()), Target: SyntheticTargetName})
	},
	NewJobReport: func(s *scenarios.Settings, j job.Job) Report {
		return Run{Trace: j.Trace(), Target: j.Name(), ShouldShowErrors: kinds.RunOptionsOf(&s.Config).ShowErrors, Shard: s.Shard, CanRerun: s.HasExternalTarget()}
	},
	ExportsTables: true,
}

// SyntheticTargetName is the target name in the report of a simulated benchmark.
const SyntheticTargetName = "a synthetic server"

// Run is the report of a benchmark.
type Run struct {
	Trace            *trace.Trace
	Target           string
	ShouldShowErrors bool // include a sample of the server's response for each failure
	CanRerun         bool // the command can be run again with --show-errors, so the report suggests that flag
	Shard            rule.Shard
}

// finalFrame returns the run's last frame. In a truncated recording,
// items that are still waiting count as skipped, and items in flight count as cancelled.
func (r Run) finalFrame() trace.Frame {
	f := r.Trace.Lanes[0].FrameAt(rule.Never)
	if f.Summary == nil {
		f.Summary = &trace.Summary{}
	}
	f.Skipped += f.Backlog()
	f.Cancelled += f.Running()
	return f
}

// Succeeded reports whether at least one item succeeded.
func (r Run) Succeeded() bool { return r.finalFrame().OK > 0 }

// Verdicts implements [GatedReport].
func (r Run) Verdicts() []trace.Verdict { return r.Trace.Verdicts }

// formatTargetRate returns the configured rate, or "max" if the rate was unlimited.
func formatTargetRate(s *trace.Summary) string {
	if s.Asked == 0 && s.Achieved > 0 {
		return "max"
	}
	return format.Rate(s.Asked)
}

// FormatShardSuffix returns text such as ", shard 1/3" to follow a target name, or "" for an unsharded run.
func FormatShardSuffix(shard rule.Shard) string {
	if !shard.IsPartial() {
		return ""
	}
	return ", shard " + shard.String()
}

func (r Run) formatTitle() string {
	title := r.Target + " for " + format.Duration(r.finalFrame().Summary.Span) + FormatShardSuffix(r.Shard)
	if r.Trace.Interrupted {
		title += ", interrupted"
	}
	return title
}

// Text implements [Report].
func (r Run) Text() string {
	f := r.finalFrame()
	s := f.Summary
	var text strings.Builder
	text.WriteString(r.formatTitle() + "\n")
	fmt.Fprintf(&text, "rate      %s asked, %s achieved, %s ok\n", formatTargetRate(s), format.Rate(s.Achieved), format.Rate(s.Succeeded))
	fmt.Fprintf(&text, "items     %s due = %s started + %s skipped\n", format.Integer(f.Due), format.Integer(f.Started), format.Integer(f.Skipped))
	fmt.Fprintf(&text, "started   %s ok + %s failed + %s cancelled\n", format.Integer(f.OK), format.Integer(f.Failed), format.Integer(f.Cancelled))
	if f.Resent > 0 {
		fmt.Fprintf(&text, "resent    %s, which the server had not processed\n", format.Integer(f.Resent))
	}
	text.WriteString(r.formatTraffic())
	text.WriteString(table.RenderNonEmpty(table.Table.Text,
		r.buildLatencyTable(textLayout), r.buildPhaseTable(), r.buildRequestTable(textLayout), r.buildStageTable(), r.buildOutcomeTable(textLayout)))
	text.WriteString(r.formatFailures())
	text.WriteString("\n" + FormatConclusion(f, r.Trace.KnobsAt(r.Trace.Now)) + r.formatDiagnosticNotes() + "\n")
	if f.Failed > 0 && r.CanRerun && !r.ShouldShowErrors {
		text.WriteString("--show-errors adds the first reply of each kind of failure.\n")
	}
	for _, v := range r.Trace.Verdicts {
		text.WriteString(FormatVerdict(v) + "\n")
	}
	return text.String()
}

// Markdown returns the report as a heading, the conclusion and the tables.
func (r Run) Markdown() string {
	conclusion := FormatConclusion(r.finalFrame(), r.Trace.KnobsAt(r.Trace.Now)) + r.formatDiagnosticNotes()
	return "### " + table.EscapeMarkdown(strings.TrimSpace(r.formatTitle())) + "\n\n" + table.EscapeMarkdown(conclusion) + "\n" +
		table.RenderNonEmpty(table.Table.Markdown, r.buildCountTable(), r.buildLatencyTable(markdownLayout), r.buildRequestTable(markdownLayout),
			r.buildStageTable(), r.buildOutcomeTable(markdownLayout), buildVerdictTable(r.Trace.Verdicts))
}

// FormatProgress returns a one-line status of the unfinished run in t.
func FormatProgress(t *trace.Trace) string {
	f := t.Lanes[0].Head
	if f.Summary == nil {
		return fmt.Sprintf("%s  %s pushed", format.ElapsedTime(t.Now), format.Count(f.Due))
	}
	if t.Warming {
		return fmt.Sprintf("%s  warming up  %s sent", format.ElapsedTime(t.Now), format.Count(f.Started))
	}
	return fmt.Sprintf("%s  backlog %s  so far: %s  %s ok  %s failed  p99 %s", format.ElapsedTime(t.Now), format.Count(f.Backlog()),
		format.Rate(f.Summary.Achieved), format.Count(f.OK), format.Count(f.Failed), P99.Format(f.Summary.Response))
}
