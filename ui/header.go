package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
	"github.com/takt/takt/ui/tour"
)

func (a *App) drawHeader(c chart.Canvas, v screen.View) {
	const minWidthForDuration, logoWidth = 78, len("takt")
	c.SetBackground(theme.HeaderBackground)
	c = c.InsetMargins()
	status := []chart.Span{a.playback().formatStatus(v.Trace), {Text: " " + format.ElapsedTime(v.At), Style: theme.Bold}}
	if v.Trace.Duration > 0 && c.W >= minWidthForDuration && !v.IsGuided {
		status = append(status, chart.Span{Text: " of " + format.ExactDuration(v.Trace.Duration), Style: theme.Label})
	}
	if a.IsTour && v.Settings.HasQuestionOrResult() && a.playback().script.IsStopped(v) {
		status = []chart.Span{{Text: tour.WaitingLabel, Style: theme.Label}}
		if a.isTourExport() {
			status = nil
		}
	}
	names, selected := a.listTabNames()
	minTabsWidth := 3*len(names) + len(names[selected]) - 1
	if !a.IsTour {
		status = abbreviateStatus(status, c.W-logoWidth-chart.TabsWidth(names...))
		status = prependRealTarget(status, v, c.W-logoWidth-1-minTabsWidth)
	}
	c.CutRight(chart.SpansWidth(status...)).DrawSpans(0, 0, status...)
	if c.W >= 22 {
		c.CutLeft(ifElse(a.IsTour || c.W > logoWidth+chart.TabsWidth(names...), logoWidth+1, logoWidth)).DrawText(0, 0, "takt", theme.Work|theme.Bold)
	}
	if a.IsTour {
		a.progress.DrawHeader(c, v, a.playback().script, a.Width)
		return
	}
	if c.W < minTabsWidth {
		c.DrawTabs("", 0, names[selected])
		return
	}
	c.DrawTabs(tabZone, selected, names...)
}

// listTabNames returns the label of each tab, and the index of the visible one.
func (a *App) listTabNames() (names []string, selected int) {
	for i, kind := range kinds.All {
		names = append(names, fmt.Sprint(i+1, " ", lookupScreen(kind).Name))
	}
	return names, slices.Index(kinds.All, a.activeTab)
}

// abbreviateStatus removes the words of status that its symbol implies, and then the run's duration, until it fits in
// maxWidth columns. It returns status unchanged if it cannot fit.
func abbreviateStatus(status []chart.Span, maxWidth int) []chart.Span {
	const margin = 2 // the preferred gap after the logo and after the tabs
	for _, spans := range [][]chart.Span{status, status[:2]} {
		abbreviated := slices.Clone(spans)
		for _, word := range []string{" live", " slow", " fast", " virtual", " 1×"} {
			if chart.SpansWidth(abbreviated...) > maxWidth-margin {
				abbreviated[0].Text = strings.Replace(abbreviated[0].Text, word, "", 1)
			}
		}
		if chart.SpansWidth(abbreviated...) <= maxWidth {
			return abbreviated
		}
	}
	return status
}

// prependRealTarget marks the status of a lesson that is not simulated, and names its server if that fits in maxWidth columns.
func prependRealTarget(status []chart.Span, v screen.View, maxWidth int) []chart.Span {
	if !v.Settings.HasExternalTarget() || v.Settings.Kind == kinds.Run {
		return status
	}
	label := chart.Span{Text: " real ", Style: theme.Work | theme.Bold}
	named := append([]chart.Span{label, {Text: v.Target + " ", Style: theme.Text}}, status...)
	if chart.SpansWidth(named...) <= maxWidth {
		return named
	}
	return append([]chart.Span{label}, status...)
}

// formatStatus returns the header's playback status, such as live, paused or replay, with the speed.
func (p *playback) formatStatus(t *trace.Trace) chart.Span {
	speed := format.Number(p.speed) + "×"
	if p.speed < 1 {
		speed = "1/" + format.Number(1/p.speed) + "×"
	}
	switch at := p.cursorTime(t); {
	case p.snapshot != nil && p.recordedTarget != "":
		return chart.Span{Text: "▶ replay", Style: theme.Sleeping}
	case p.snapshot != nil:
		return chart.Span{Text: "◐ virtual", Style: theme.Window}
	case at < t.Now && p.isPaused:
		return chart.Span{Text: "‖ past", Style: theme.Waiting}
	case at < t.Now:
		return chart.Span{Text: "▶ past " + speed, Style: theme.Waiting}
	case t.Done:
		return chart.Span{Text: "■ done", Style: theme.Sleeping}
	case t.Paused || p.isPaused:
		return chart.Span{Text: "‖ paused", Style: theme.Waiting}
	case p.recordedTarget != "":
		return chart.Span{Text: "▶ replay " + speed, Style: theme.Sleeping}
	case t.Slowed:
		return chart.Span{Text: "◐ CPU-bound", Style: theme.Wasted}
	case p.speed < 1 && p.job == nil:
		return chart.Span{Text: "◐ slow " + speed, Style: theme.Window}
	case p.speed > 1 && p.job == nil:
		return chart.Span{Text: "◐ fast " + speed, Style: theme.Window}
	}
	return chart.Span{Text: "● live 1×", Style: theme.Work}
}
