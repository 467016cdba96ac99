// Package compare draws the screen that shows two recordings side by side.
package compare

import (
	"cmp"
	"math"
	"time"

	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// The styles of the two runs. Green and red are reserved for improvements and regressions.
const (
	beforeRunStyle = theme.Sleeping
	afterRunStyle  = theme.Waiting
)

// minCurveRows is the minimum readable height of the percentile chart.
const minCurveRows = 9

// MinHeight returns the number of rows that [Draw] needs to show all of r at the given width.
func MinHeight(r report.Comparison, width int) int {
	rows := minCurveRows + len(wrapCaption(r, width))
	for _, t := range buildTables(r) {
		rows += len(t.table.Rows) + 2
	}
	return rows
}

// Draw draws the percentile curves of two runs on one chart, with tables of their metrics below. If c is too short,
// the last tables are truncated or omitted.
func Draw(c chart.Canvas, r report.Comparison) {
	captionLines := wrapCaption(r, c.W)
	footer := c.CutBottom(min(len(captionLines), c.H/3))
	for y, line := range captionLines {
		footer.DrawSpans(1, y, line...)
	}
	tables := buildTables(r)
	requiredRows := 0
	for _, t := range tables {
		requiredRows += len(t.table.Rows) + 2
	}
	const minTableRows = 3
	drawPercentileCurves(c.CutTop(max(c.H-requiredRows, minCurveRows)), r)
	for _, t := range tables {
		if c.H < minTableRows {
			break
		}
		area := c.CutTop(len(t.table.Rows) + 2)
		if hiddenRows := len(t.table.Rows) + 2 - area.H; hiddenRows > 0 {
			t.panel.Legend = chart.NewLegendEntry('…', theme.Label, format.Plural(int64(hiddenRows), "more row"))
		}
		area.DrawPanel(t.panel).DrawTable(t.table)
	}
}

// wrapCaption returns the conclusion, gate verdicts and notes of r, wrapped to width.
func wrapCaption(r report.Comparison, width int) [][]chart.Span {
	lines := chart.WrapSpans(width-2, chart.Span{Text: r.FormatConclusion(), Style: theme.Text | theme.Bold})
	for _, v := range r.Verdicts {
		style := theme.Work
		if v.Failed {
			style = theme.Wasted
		}
		lines = append(lines, chart.WrapSpans(width-2, chart.Span{Text: report.FormatVerdict(v), Style: style})...)
	}
	for _, note := range r.ListWarnings() {
		lines = append(lines, chart.WrapSpans(width-2, chart.Span{Text: note, Style: theme.Label})...)
	}
	return lines
}

type titledTable struct {
	panel chart.Panel
	table chart.Table
}

// selectChangeStyle returns the style of a metric's change: within noise, worse or better.
func selectChangeStyle(f compare.Metric) theme.Style {
	switch {
	case !f.IsSignificant():
		return theme.Label
	case f.IsRegression():
		return theme.Wasted | theme.Bold
	}
	return theme.Work | theme.Bold
}

func buildMetricRow(name string, f compare.Metric) []chart.Span {
	return []chart.Span{
		{Text: name}, {Text: f.FormatValue(f.Before)}, {Text: f.FormatValue(f.After)}, {Text: f.FormatChange(), Style: selectChangeStyle(f)},
		{Text: f.FormatNoise(), Style: theme.Label}, {Text: report.ClassifyChange(f), Style: selectChangeStyle(f)},
	}
}

func buildTables(r report.Comparison) []titledTable {
	heading := []chart.Span{{}, {Text: "before", Style: beforeRunStyle}, {Text: "after", Style: afterRunStyle}}
	heading = append(heading, chart.NewSpans(theme.Label, "change", "noise", "")...)
	metricRows := [][]chart.Span{heading}
	for _, name := range []string{"p50", "p90", "p99", "p999", "rate", "errors"} {
		f := r.Total.Metric(name)
		metricRows = append(metricRows, buildMetricRow(report.FormatMetricName(f), f))
	}
	for _, request := range r.Requests {
		metricRows = append(metricRows, buildMetricRow(request.Name+" p99", request.Metric("p99")))
		if f := request.Metric("errors"); f.IsSignificant() {
			metricRows = append(metricRows, buildMetricRow(request.Name+" errors", f))
		}
	}
	tables := []titledTable{{chart.Panel{Title: "What changed?"}, chart.Table{Rows: metricRows}}}
	if len(r.SettingDiffs) == 0 {
		return tables
	}
	var settings [][]chart.Span
	for _, s := range r.SettingDiffs {
		settings = append(settings, []chart.Span{
			{Text: s.Key}, {Text: cmp.Or(s.Before, "none"), Style: beforeRunStyle}, {Text: cmp.Or(s.After, "none"), Style: afterRunStyle},
		})
	}
	return append(tables, titledTable{chart.Panel{Title: "Settings that differ"}, chart.Table{Rows: settings, LastLeftAlignedColumn: 2}})
}

func buildPercentileCurve(p *compare.GroupStats, points int) chart.Series {
	if p.HasHistogram() {
		return screen.BuildHistogramCurve(p.Response, points)
	}
	return screen.BuildDistributionCurve(p.ResponseSummary)
}

// computeLatencyScale returns a scale that covers curves. It is logarithmic only if their values span a factor of 20 or more.
func computeLatencyScale(curves ...chart.Series) chart.Scale {
	minLatency, maxLatency := math.Inf(1), 0.0
	for _, curve := range curves {
		for _, latency := range curve.Y {
			minLatency = min(minLatency, latency)
			maxLatency = max(maxLatency, latency)
		}
	}
	minLatency = max(minLatency, maxLatency/1e6, 1)
	if maxLatency < 20*minLatency {
		step := chart.NiceCeiling(maxLatency / 6)
		return chart.Scale{Max: step * math.Ceil(maxLatency/step), FormatLabel: screen.FormatNanoseconds}
	}
	return chart.Scale{Min: math.Pow10(int(math.Log10(minLatency))), Max: chart.NiceCeiling(maxLatency), IsLogarithmic: true, FormatLabel: screen.FormatNanoseconds}
}

func drawPercentileCurves(c chart.Canvas, r report.Comparison) {
	c = c.DrawPanel(chart.Panel{
		Title:  "How long did users wait?",
		Legend: append(chart.NewLegendEntry(c.SelectGlyph('━', '·'), beforeRunStyle, r.Before.Name), chart.NewLegendEntry(c.SelectGlyph('━', '●'), afterRunStyle, r.After.Name)...),
	})
	before, after := buildPercentileCurve(&r.Before.Total, 2*c.W), buildPercentileCurve(&r.After.Total, 2*c.W)
	if len(before.Y)+len(after.Y) == 0 {
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "Nothing succeeded in either run.", Style: theme.Label})
		return
	}
	before.Style = beforeRunStyle
	before.FallbackGlyph = '·'
	after.Style = afterRunStyle
	after.FallbackGlyph = '●'
	p := screen.DrawPercentileAxes(c, computeLatencyScale(before, after))
	p.DrawLines(before, after)
	p99 := r.Total.Metric("p99")
	side := 1
	if p99.After < p99.Before {
		side = -1
	}
	if !math.IsNaN(p99.Before) {
		screen.DrawP99Label(p, "before", time.Duration(p99.Before), beforeRunStyle, side)
	}
	if !math.IsNaN(p99.After) {
		screen.DrawP99Label(p, "after", time.Duration(p99.After), afterRunStyle, -side)
	}
}
