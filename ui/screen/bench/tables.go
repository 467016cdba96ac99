package bench

import (
	"fmt"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const requestsZone = "requests"

// listRequestStats returns the statistics of each request in the run's mix.
func (b *viewModel) listRequestStats() []trace.Account { return report.ListRequestStats(b.Trace) }

func (b *viewModel) computeTablesHeight() int {
	const borderAndHeaderRows = 3 // the rows used by the border and the table header
	switch {
	case len(b.listRequestStats()) > 0:
		return borderAndHeaderRows + len(b.listRequestStats())
	case b.summary.Failure.Count > 0:
		return borderAndHeaderRows + 3
	}
	return borderAndHeaderRows + 2
}

func (b *viewModel) drawTables(c chart.Canvas) {
	screen.MarkComponent(c, tablesPanel)
	isTall := c.H >= b.computeTablesHeight()+4
	switch {
	case len(b.listRequestStats()) > 0 && isTall:
		b.drawRequestTable(c.CutTop(b.computeTablesHeight()))
	case len(b.listRequestStats()) > 0:
		b.drawRequestTable(c)
		return
	case isTall:
		b.drawLatencyTable(c.CutTop(max(b.computeTablesHeight(), min(c.H-5, 7))))
	case c.W < 72:
		b.drawLatencyTable(c)
		return
	default:
		b.drawLatencyTable(c.CutLeft(c.W * 3 / 5))
	}
	b.drawOutcomes(c)
}

func (b *viewModel) drawLatencyTable(c chart.Canvas) {
	panel := chart.Panel{Title: "Times, whole run"}
	if !slices.Contains(visiblePanels(b.View), percentileCurvesPanel) {
		panel.Legend = b.buildLatencyLegend(c)
	}
	c = c.DrawPanel(panel)
	statistics := []report.Statistic{report.P50, report.P90, report.P99, report.Max}
	if c.W >= 66 {
		statistics = report.Statistics
	}
	rows := [][]chart.Span{{{}}}
	for _, s := range statistics {
		rows[0] = append(rows[0], chart.Span{Text: s.Name, Style: theme.Label})
	}
	add := func(name string, style theme.Style, distribution trace.Distribution) {
		row := []chart.Span{{Text: name, Style: style}}
		for _, s := range statistics {
			row = append(row, chart.Span{Text: s.Format(distribution)})
		}
		rows = append(rows, row)
	}
	if b.IsVisible(responseLane) {
		add("users wait", theme.Waiting, b.summary.Response)
	}
	if b.IsVisible(serviceLane) {
		add("server", theme.Work, b.summary.Service)
	}
	if b.IsVisible(responseLane) {
		if b.summary.Failure.Count > 0 {
			add("failed", theme.Wasted, b.summary.Failure)
		}
		add("queued", theme.Label, b.summary.Lag)
	}
	c.DrawTable(chart.Table{Rows: rows})
}

// An outcomeRow is one row of the outcomes table.
type outcomeRow struct {
	glyph rune
	name  string
	count int64
	style theme.Style
}

// buildOutcomeRows returns the request count for each outcome, in order of priority. Rows for pending requests are added if
// fewer than rows rows are used, or if a pending request is older than lagThreshold.
func (b *viewModel) buildOutcomeRows(rows int) (outcomes []outcomeRow) {
	add := func(t outcomeRow) {
		if t.count > 0 {
			outcomes = append(outcomes, t)
		}
	}
	for _, o := range b.summary.Outcomes {
		if o.Failed {
			add(outcomeRow{'✗', o.Name, o.Count, theme.Wasted})
		} else {
			add(outcomeRow{'✓', o.Name, o.Count, theme.Work})
		}
	}
	add(outcomeRow{'✗', "skipped", b.frame.Skipped, theme.Wasted})
	add(outcomeRow{'✗', "cancelled", b.frame.Cancelled, theme.Label})
	pending := []outcomeRow{{'■', "in flight", b.frame.Running(), theme.Text}, {'●', "queued", b.frame.Backlog(), theme.Waiting}}
	for _, t := range pending {
		if t.count > 0 && b.oldestPendingAge >= lagThreshold || len(outcomes) < rows && !b.hasEnded {
			outcomes = append(outcomes, t)
		}
	}
	return outcomes
}

func (b *viewModel) drawOutcomes(c chart.Canvas) {
	c = c.DrawPanel(chart.Panel{Title: "Outcomes", HeaderNote: []chart.Span{{Text: format.Count(b.frame.Due) + " due", Style: theme.Label}}})
	outcomes := b.buildOutcomeRows(c.H)
	for y, t := range outcomes {
		row := c.RowAt(y)
		if remaining := outcomes[y:]; y == c.H-1 && len(remaining) > 1 {
			t = outcomeRow{'+', fmt.Sprintf("%d more", len(remaining)), 0, theme.Label}
			for _, other := range remaining {
				t.count += other.count
			}
		}
		row.CutRight(7).DrawTextRight(7, 0, format.Count(t.count), theme.Text)
		if row.W >= 44 && t.count > 0 {
			bar := row.CutRight(row.W - 26)
			bar.DrawSegment(0, 0, float64(bar.W-1)*float64(t.count)/float64(b.frame.Due), chart.ThinStroke, t.style)
		}
		row.SetGlyph(0, 0, t.glyph, t.style)
		row.DrawText(2, 0, t.name, t.style)
	}
}

// drawRequestTable draws a scrollable table with one row per request in the mix.
func (b *viewModel) drawRequestTable(c chart.Canvas) {
	groups := b.listRequestStats()
	total := &b.lane.Accounts[0]
	panel := chart.Panel{Title: "Requests, whole run"}
	if total.At > b.At {
		panel.Title = "Requests, up to " + format.ElapsedTime(total.At)
	}
	slowest := report.FindSlowestRequest(groups)
	if slowest >= 0 {
		panel.HeaderNote = []chart.Span{{Text: "▸ slowest: " + groups[slowest].Name, Style: theme.Waiting}}
	}
	hiddenRows := max(len(groups)-max(c.H-3, 1), 0)
	first := min(max(b.ScrollOffset, 0), hiddenRows)
	if hiddenRows > 0 {
		c.MarkZone(chart.Zone{Name: requestsZone, MaxValue: hiddenRows})
		panel.Legend = []chart.Span{{Text: fmt.Sprintf("%d to %d of %d", first+1, first+len(groups)-hiddenRows, len(groups)), Style: theme.Label}}
	}
	heading := chart.NewSpans(theme.Label, "", "share", "ok", "failed")
	if b.IsVisible(responseLane) {
		heading = append(heading, chart.NewSpans(theme.Label, "p50", "p99")...)
	}
	if b.IsVisible(serviceLane) {
		heading = append(heading, chart.Span{Text: "server p99", Style: theme.Label})
	}
	rows := [][]chart.Span{heading}
	for i := first; i < first+len(groups)-hiddenRows; i++ {
		rows = append(rows, b.buildRequestRow(&groups[i], total.Due, i == slowest))
	}
	c.DrawPanel(panel).DrawTable(chart.Table{Rows: rows})
}

func (b *viewModel) buildRequestRow(group *trace.Account, due int64, slowest bool) []chart.Span {
	name, style := "  "+group.Name, theme.Text
	if slowest {
		name = "▸ " + group.Name
		style = theme.Waiting | theme.Bold
	}
	failed := chart.Span{Text: format.Count(group.Failed)}
	if group.Failed > 0 {
		failed.Style = theme.Wasted | theme.Bold
	}
	row := []chart.Span{
		{Text: name, Style: style | theme.Bold}, {Text: format.Percent(float64(group.Due) / float64(max(due, 1)))},
		{Text: format.Count(group.OK)}, failed,
	}
	if b.IsVisible(responseLane) {
		response := group.Response.Distribution()
		row = append(row, chart.NewSpans(style, report.P50.Format(response), report.P99.Format(response))...)
	}
	if b.IsVisible(serviceLane) {
		row = append(row, chart.Span{Text: report.P99.Format(group.Service.Distribution()), Style: style})
	}
	return row
}
