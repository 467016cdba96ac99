package bench

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// hasNetworkStats reports whether the trace has network statistics.
func hasNetworkStats(v screen.View) bool { return v.Trace.Traffic != nil }

// drawErrorsPage draws a sample response for each kind of failure, and the duration of each network phase.
func (b *viewModel) drawErrorsPage(c chart.Canvas) {
	const borderAndHeaderRows = 3 // the rows used by the border and the table header
	screen.MarkComponent(c, tablesPanel)
	if phases := report.ListPhases(b.Trace.Traffic); len(phases) > 0 && c.H >= len(phases)+2*borderAndHeaderRows {
		b.drawNetworkPhases(c.CutBottom(len(phases)+borderAndHeaderRows), phases)
	}
	failures := report.ListFailures(b.Trace)
	lines := b.buildErrorLines(failures, c.W-4)
	if spareRows := c.H - len(lines) - 2; spareRows >= 8 {
		b.drawHeatMap(c.CutTop(spareRows))
	}
	panel := chart.Panel{Title: "Errors, whole run"}
	if requests := b.listRequestStats(); len(requests) > 0 && !b.Trace.Done {
		panel.Title = "Errors, up to " + format.ElapsedTime(requests[0].At)
	}
	if len(failures) > 0 && !b.IsReplay {
		panel.HeaderNote = chart.NewSpans(theme.Label, "the first reply of each kind")
	}
	hiddenRows := max(len(lines)-max(c.H-2, 1), 0)
	first := min(max(b.ScrollOffset, 0), hiddenRows)
	if hiddenRows > 0 {
		c.MarkZone(chart.Zone{Name: requestsZone, MaxValue: hiddenRows})
		panel.Legend = chart.NewSpans(theme.Label, fmt.Sprintf("lines %d to %d of %d", first+1, first+len(lines)-hiddenRows, len(lines)))
	}
	c = c.DrawPanel(panel)
	for y, line := range lines[first:] {
		c.DrawSpans(0, y, line...)
	}
}

func (b *viewModel) buildErrorLines(failures []report.FailureCount, width int) (lines [][]chart.Span) {
	if len(failures) == 0 {
		return [][]chart.Span{chart.NewSpans(theme.Label, "Nothing has failed.")}
	}
	for _, f := range failures {
		heading := []chart.Span{{Text: "✗ " + f.Outcome, Style: theme.Wasted | theme.Bold}}
		if f.Request != "" {
			heading = append(heading, chart.Span{Text: "  " + f.Request, Style: theme.Text | theme.Bold})
		}
		lines = append(lines, append(heading, chart.Span{Text: "  " + format.Plural(f.Count, "time"), Style: theme.Label}))
		if f.Text == "" {
			continue
		}
		for _, line := range chart.WrapText(f.Text, max(width-2, 1)) {
			lines = append(lines, chart.NewSpans(theme.Text, "  "+line))
		}
	}
	if b.IsReplay {
		lines = append(lines, chart.NewSpans(theme.Label, "A recording keeps no replies."))
	}
	return lines
}

// drawNetworkPhases draws a table and a waterfall chart of the network phases of a request.
func (b *viewModel) drawNetworkPhases(c chart.Canvas, phases []report.NetworkPhase) {
	traffic := b.Trace.Traffic
	note := fmt.Sprintf("%s, %s in, %s out", format.Plural(traffic.Connections, "new connection"), report.FormatBytes(traffic.BytesIn), report.FormatBytes(traffic.BytesOut))
	c = c.DrawPanel(chart.Panel{Title: "Phases, whole run", HeaderNote: chart.NewSpans(theme.Label, note)})
	slowest := report.FindLongestPhase(phases)
	rows := [][]chart.Span{chart.NewSpans(theme.Label, "", "count", "p50", "p99")}
	for _, phase := range phases {
		style := theme.Text
		if phase == slowest {
			style |= theme.Bold
		}
		rows = append(rows, chart.NewSpans(style, phase.Name, format.Count(phase.Durations.Count), report.P50.Format(phase.Durations), report.P99.Format(phase.Durations)))
	}
	c.CutLeft(min(c.W, 38)).DrawTable(chart.Table{Rows: rows})

	// The bars form a waterfall: each phase starts where the previous one ends, as on a new connection.
	bars := c.Inset(2, 0)
	var total, from float64
	for _, phase := range phases {
		total += float64(phase.Durations.P50)
	}
	if bars.W < 26 || total == 0 {
		return
	}
	bars.DrawText(0, 0, "one after another, at p50", theme.Label)
	for i, phase := range phases {
		to := from + float64(bars.W)*float64(phase.Durations.P50)/total
		bars.DrawSegment(i+1, from, to, chart.SolidStroke, theme.Work)
		from = to
	}
}
