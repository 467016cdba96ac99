package search

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/theme"
)

// Render draws the search state f on a new canvas of the given size.
func Render(f report.Search, width, height int, t *theme.Theme) chart.Canvas {
	canvas := chart.New(width, height, t)
	c := canvas
	drawHeader(c.CutTop(1), f)
	drawFooter(c.CutBottom(1).Inset(1, 0), f)
	captionRows := 2
	if c.W >= 150 {
		captionRows = 1
	}
	c.CutBottom(captionRows).Inset(1, 0).DrawParagraph(formatCaption(f), theme.Text)
	switch {
	case c.W >= 120 && c.H >= 26:
		drawMetricCards(c.CutTop(chart.LargeNumberHeight+2), f)
		rows := c.SplitRows(0, 1, 1)
		top := rows[0].SplitColumns(1, 2, 1)
		bottom := rows[1].SplitColumns(1, 2, 1)
		drawLatencyChart(top[0], f)
		drawGoodputChart(top[1], f)
		drawStageTable(bottom[0], f)
		drawTimeline(bottom[1], f)
	case c.H >= 18:
		drawMetricCards(c.CutTop(3), f)
		drawStageTable(c.CutBottom(max(c.H*2/5-2, 5)), f)
		drawLatencyChart(c, f)
	default:
		drawLatencyChart(c, f)
	}
	return canvas
}

func drawHeader(c chart.Canvas, f report.Search) {
	c.SetBackground(theme.HeaderBackground)
	c = c.Inset(1, 0)
	state := chart.Span{Text: "● live", Style: theme.Work}
	switch {
	case f.IsComplete():
		state = chart.Span{Text: "■ done", Style: theme.Sleeping}
	case f.Done:
		state = chart.Span{Text: "■ stopped", Style: theme.Waiting}
	case f.Target == "":
		state = chart.Span{Text: fmt.Sprintf("◐ fast %d×", SimulationSpeedFactor), Style: theme.Window}
	}
	clock := []chart.Span{state, {Text: " " + format.ElapsedTime(f.Elapsed), Style: theme.Bold}}
	c.CutRight(chart.SpansWidth(clock...)+1).DrawSpans(1, 0, clock...)
	c.DrawSpans(0, 0, chart.Span{Text: "takt", Style: theme.Work | theme.Bold}, chart.Span{Text: " find  ", Style: theme.Bold}, chart.Span{Text: f.TargetName(), Style: theme.Label})
}

func drawFooter(c chart.Canvas, f report.Search) {
	quitHint := " stop, and print what is known"
	if f.Done {
		quitHint = " quit, and print the report"
	}
	c.DrawSpans(0, 0, chart.Span{Text: "q", Style: theme.Bold}, chart.Span{Text: quitHint + "  ", Style: theme.Label},
		chart.Span{Text: "t", Style: theme.Bold}, chart.Span{Text: " palette", Style: theme.Label})
}

// formatCaption describes the current stage of the search or, once the search has ended, its result.
func formatCaption(f report.Search) string {
	if f.Err != nil {
		return f.FormatConclusion() + " It ended because " + f.Err.Error() + "."
	}
	if f.Done {
		return f.FormatConclusion()
	}
	highestPass, passed := f.HighestPassedStage()
	lowestFailure, failed := f.LowestFailedStage()
	switch purpose := f.Current.Purpose; {
	case purpose == search.PurposeWarmup:
		return "Warming up. Nothing is judged yet."
	case purpose == search.PurposeConfirm && f.Limiter != nil:
		return fmt.Sprintf("Confirming %s, the refill rate of a rate limiter. Higher rates passed only on its burst.", format.Rate(f.Current.Rate))
	case purpose == search.PurposeConfirm:
		return fmt.Sprintf("Confirming %s over %s, since a short stage can hide a queue that grows slowly.", format.Rate(f.Current.Rate), format.Duration(f.Current.Duration))
	case purpose == search.PurposeRetry:
		return fmt.Sprintf("Trying %s again, in case its failure was chance.", format.Rate(f.Current.Rate))
	case (purpose == search.PurposeCooldown || purpose == search.PurposeProbe) && !f.Stages[len(f.Stages)-1].Passed:
		last := f.Stages[len(f.Stages)-1]
		return fmt.Sprintf("%s failed on %s. Resting until the target has recovered.", format.Rate(last.Rate), report.FormatStageFailure(last))
	case passed && failed:
		return fmt.Sprintf("The limit is between %s and %s. Narrowing the gap to under 5%%.", format.Rate(highestPass.Rate), format.Rate(lowestFailure.Rate))
	case failed:
		return "Nothing has passed yet, so each stage halves the rate."
	}
	return "Each stage doubles the rate, until one fails on " + f.FormatGateNames() + " or a growing queue."
}

func drawMetricCards(c chart.Canvas, f report.Search) {
	cards := c.SplitColumns(1, 1, 1, 1)
	highestPass, passed := f.HighestPassedStage()
	lowestFailure, failed := f.LowestFailedStage()
	title := "passes so far"
	switch {
	case !f.IsComplete():
	case passed && !f.IsConfirmed():
		title = "not confirmed"
	case passed && f.IsLowerBound():
		title = "sustains at least"
	default:
		title = "sustains"
	}
	drawMetricCard(cards[0], title, formatRateIfKnown(passed, highestPass), theme.Work, f.LatencyMetricName()+" "+f.BuildLatencyCell(highestPass).String())
	if limiter := f.Limiter; limiter != nil {
		drawMetricCard(cards[1], "rate limit", format.Rate(limiter.Rate), theme.Wasted, "burst "+format.Integer(int64(limiter.Burst)))
	} else {
		drawMetricCard(cards[1], "breaks at", formatRateIfKnown(failed, lowestFailure), theme.Wasted, formatFailureReason(lowestFailure))
	}
	drawCurrentStage(cards[2], f)
}

func formatRateIfKnown(known bool, s search.Stage) string {
	if !known {
		return ""
	}
	return format.Rate(s.Rate)
}

func formatFailureReason(s search.Stage) string {
	if s.Failure.Gate == "" {
		return "a queue grows"
	}
	return s.Failure.Gate
}

func drawMetricCard(c chart.Canvas, title, value string, style theme.Style, note string) {
	contentArea := c.DrawPanel(chart.Panel{Title: title, Style: theme.Label})
	if value == "" {
		contentArea.DrawText(0, contentArea.H-1, "none", theme.Label)
		return
	}
	x := contentArea.DrawLargeNumber(value, style|theme.Bold)
	contentArea.DrawText(x+2, contentArea.H-1, note, theme.Label)
}

func drawCurrentStage(c chart.Canvas, f report.Search) {
	if f.Done {
		var sentCount int64
		for _, s := range f.Stages {
			sentCount += s.FindStats("").Started
		}
		drawMetricCard(c, "stages", fmt.Sprint(len(f.Stages)), theme.Text, "with "+format.Count(sentCount)+" items")
		return
	}
	contentArea := c.DrawPanel(chart.Panel{Title: f.FormatCurrentActivity(), Style: theme.Waiting})
	if current, isRunning := findRunningStage(f); isRunning {
		contentArea.RowAt(contentArea.H/2).DrawProgressBar(min(float64(current.Elapsed)/float64(current.Duration), 1), theme.Waiting)
	}
}

// findRunningStage returns the current stage, or false if the search is not measuring a rate.
func findRunningStage(f report.Search) (search.Stage, bool) {
	switch f.Current.Purpose {
	case search.PurposeExpand, search.PurposeBisect, search.PurposeRetry, search.PurposeConfirm:
		return f.Current, true
	}
	return search.Stage{}, false
}

// selectStageMarker returns the glyph and style of a completed stage.
func selectStageMarker(f report.Search, s search.Stage) (rune, theme.Style) {
	switch {
	case s.Passed:
		return '●', theme.Work
	case f.PassedOnRetry(s):
		return '✕', theme.Label
	}
	return '✕', theme.Wasted
}

// drawStageTable draws a table of the latest stages that fit in c.
func drawStageTable(c chart.Canvas, f report.Search) {
	const metricsWidth, minReasonWidth = 46, 50
	contentArea := c.DrawPanel(chart.Panel{Title: "Stages"})
	var rows [][]chart.Span
	var verdicts []chart.Span
	add := func(s search.Stage, glyph rune, style theme.Style, verdict string) {
		row := chart.NewSpans(theme.Text, fmt.Sprintf("%2d %-7s", len(rows)+1, s.Purpose), format.Rate(s.Rate), format.Rate(s.SuccessRate), f.BuildLatencyCell(s).String(), format.Duration(s.Elapsed))
		row[0].Style = theme.Label
		row[1].Style = theme.Bold
		rows = append(rows, row)
		verdicts = append(verdicts, chart.Span{Text: string(glyph) + " " + verdict, Style: style})
	}
	metricsArea := contentArea.CutLeft(min(metricsWidth, contentArea.W))
	for _, s := range f.Stages {
		glyph, style := selectStageMarker(f, s)
		switch {
		case s.Passed || f.PassedOnRetry(s):
			add(s, glyph, style, f.FormatStageResult(s))
		case contentArea.W >= minReasonWidth:
			add(s, glyph, style, report.FormatStageFailure(s))
		default:
			add(s, glyph, style, formatFailureReason(s))
		}
	}
	if current, isRunning := findRunningStage(f); isRunning {
		add(current, '○', theme.Waiting, "running")
	}
	first := max(len(rows)-max(contentArea.H-1, 0), 0)
	heading := chart.NewSpans(theme.Label, "", "asked", "ok", f.LatencyMetricName(), "for")
	metricsArea.DrawTable(chart.Table{Rows: append([][]chart.Span{heading}, rows[first:]...)})
	for i, verdict := range verdicts[first:] {
		contentArea.DrawSpans(3, i+1, verdict)
	}
}
