package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report/table"
)

// Comparison is the report of takt compare: the changes between two recordings, and the gate verdicts.
type Comparison struct {
	*compare.Comparison
	Verdicts []trace.Verdict
}

// FormatMetricName returns the display name of the metric f.
func FormatMetricName(f compare.Metric) string {
	return strings.NewReplacer("p999", "p99.9", "rate", "ok rate").Replace(f.Name)
}

// ClassifyChange classifies the change in f as "same", "cannot tell", "within noise", "worse" or "better".
func ClassifyChange(f compare.Metric) string {
	switch {
	case f.Change() == 0:
		return "same"
	case !f.HasNoiseEstimate():
		return "cannot tell"
	case !f.IsSignificant():
		return "within noise"
	case f.IsRegression():
		return "worse"
	}
	return "better"
}

// FormatConclusion returns sentences that name the main metrics that changed by more than the noise.
func (c Comparison) FormatConclusion() string {
	changes := map[string][]string{}
	isConclusive := true
	for _, name := range []string{"p50", "p99", "rate", "errors"} {
		f := c.Total.Metric(name)
		isConclusive = isConclusive && f.HasNoiseEstimate()
		changes[ClassifyChange(f)] = append(changes[ClassifyChange(f)], FormatMetricName(f)+" "+f.FormatChange())
	}
	for _, request := range c.Requests {
		if f := request.Metric("p99"); ClassifyChange(f) != ClassifyChange(c.Total.Metric("p99")) {
			changes[ClassifyChange(f)] = append(changes[ClassifyChange(f)], request.Name+" p99 "+f.FormatChange())
		}
	}
	var sentences []string
	if worse := changes["worse"]; worse != nil {
		sentences = append(sentences, "Worse, beyond noise: "+strings.Join(worse, ", ")+".")
	}
	if better := changes["better"]; better != nil {
		sentences = append(sentences, "Better, beyond noise: "+strings.Join(better, ", ")+".")
	}
	switch {
	case !isConclusive:
		sentences = append(sentences, "A run is too short, or has too few successes, to show its noise.")
	case sentences == nil:
		return "No change in p50, p99, ok rate or errors is beyond the runs' own noise" + c.formatSignificantMedianChanges() + "."
	}
	return strings.Join(sentences, " ")
}

// formatSignificantMedianChanges returns a clause that names the requests whose p50 changed by more than the noise, or "".
func (c Comparison) formatSignificantMedianChanges() string {
	var changes []string
	for _, request := range c.Requests {
		if f := request.Metric("p50"); f.IsSignificant() {
			changes = append(changes, request.Name+" p50 "+f.FormatChange())
		}
	}
	if changes == nil {
		return ""
	}
	return ", except " + strings.Join(changes, ", ")
}

// ListWarnings returns a sentence for each recording that is truncated, interrupted or of version 1, or whose queue was growing.
func (c Comparison) ListWarnings() (notes []string) {
	for _, r := range []*compare.Run{c.Before, c.After} {
		switch {
		case r.IsTruncated:
			notes = append(notes, fmt.Sprintf("Recording %s was cut off, and counts up to %s.", r.Name, format.Duration(r.Trace.Now)))
		case r.Trace.Interrupted:
			notes = append(notes, fmt.Sprintf("Recording %s is of a run that was interrupted.", r.Name))
		}
		if growth := r.QueueGrowth(); growth > 0 {
			notes = append(notes, fmt.Sprintf("The queue in %s was growing: latency rose by %s per second, so its percentiles depend on the run's duration.",
				r.Name, format.Duration(time.Duration(growth*float64(time.Second)))))
		}
		if r.Header.Version == 1 {
			notes = append(notes, fmt.Sprintf("Recording %s is of version 1, with no histograms or requests and few settings.", r.Name))
		}
	}
	return notes
}

// formatRunSummary returns the file name, target, duration and success count of r.
func formatRunSummary(r *compare.Run) string {
	return fmt.Sprintf("%s: %s for %s%s, %s ok", r.Name, r.Header.Target, format.Duration(r.Total.Span), FormatShardSuffix(r.Header.Shard), format.Integer(r.Total.OK))
}

func buildMetricCells(f compare.Metric) []table.Cell {
	return []table.Cell{
		table.Number(f.FormatValue(f.Before), convertToReportUnits(f, f.Before)), table.Number(f.FormatValue(f.After), convertToReportUnits(f, f.After)),
		table.Number(f.FormatChange(), f.Change()), table.Number(f.FormatNoise(), f.Noise), table.Text(ClassifyChange(f)),
	}
}

// convertToReportUnits converts value from nanoseconds to milliseconds if f is a time, and otherwise returns it unchanged.
func convertToReportUnits(f compare.Metric, value float64) float64 {
	if f.Kind == compare.KindResponseTime {
		return value / 1e6
	}
	return value
}

func (c Comparison) buildTables() []table.Table {
	total := table.New("figure", "before", "after", "change", "noise", "")
	for _, f := range c.Total.Metrics {
		total.AddRow(append([]table.Cell{table.Text(FormatMetricName(f))}, buildMetricCells(f)...)...)
	}
	requests := table.New("request", "before", "after", "change", "noise", "")
	for _, request := range c.Requests {
		for _, name := range []string{"p50", "p99", "errors"} {
			if f := request.Metric(name); f.Kind == compare.KindResponseTime || f.Before+f.After > 0 {
				requests.AddRow(append([]table.Cell{table.Text(request.Name + " " + name)}, buildMetricCells(f)...)...)
			}
		}
	}
	settings := table.New("setting", "before", "after")
	for _, s := range c.SettingDiffs {
		settings.AddRow(table.Text(s.Key), table.Text(cmp.Or(s.Before, "none")), table.Text(cmp.Or(s.After, "none")))
	}
	return []table.Table{total, requests, settings}
}

// Text implements [Report].
func (c Comparison) Text() string {
	text := "before  " + formatRunSummary(c.Before) + "\nafter   " + formatRunSummary(c.After) + "\n" + table.RenderNonEmpty(table.Table.Text, c.buildTables()...) + "\n"
	for _, line := range append(c.ListWarnings(), c.FormatConclusion()) {
		text += line + "\n"
	}
	for _, v := range c.Verdicts {
		text += FormatVerdict(v) + "\n"
	}
	return text
}

// Markdown implements [TabularReport].
func (c Comparison) Markdown() string {
	return "### " + table.EscapeMarkdown(c.After.Name+" against "+c.Before.Name) + "\n\n" +
		table.EscapeMarkdown(strings.Join(append([]string{c.FormatConclusion()}, c.ListWarnings()...), " ")) + "\n\n" +
		"- Before, " + table.EscapeMarkdown(formatRunSummary(c.Before)) + "\n- After, " + table.EscapeMarkdown(formatRunSummary(c.After)) + "\n" +
		table.RenderNonEmpty(table.Table.Markdown, append(c.buildTables(), buildVerdictTable(c.Verdicts))...)
}

// CSV implements [TabularReport], with a row for each metric of the whole run and of each request.
func (c Comparison) CSV(out io.Writer) error {
	t := table.New("request", "figure", "unit", "before", "after", "change", "noise", "reading")
	unit := [...]string{compare.KindResponseTime: "ms", compare.KindRate: "per_s", compare.KindErrors: "share"}
	for _, pair := range append([]compare.GroupComparison{c.Total}, c.Requests...) {
		for _, f := range pair.Metrics {
			t.AddRow(append([]table.Cell{table.Text(pair.Name), table.Text(f.Name), table.Text(unit[f.Kind])}, buildMetricCells(f)...)...)
		}
	}
	return t.CSV(out)
}
