package bench

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A metricCard is one of the headline metrics: its recent value, with the value for the whole run below it.
type metricCard struct {
	components        []string
	title, shortTitle string
	value, note       string
	wholeRunValue     string
	style             theme.Style
	isWarning         bool
}

const wholeRunLabel = "whole run"

// computeMetricsHeight returns the height of the metrics panel: all of c if isOnlyPanel is true, 3 rows for bordered cards,
// or 1 row on a small canvas.
func (b *viewModel) computeMetricsHeight(c chart.Canvas, isOnlyPanel bool) int {
	switch {
	case isOnlyPanel:
		return c.H
	case c.W >= 72 && c.H >= 12:
		return 3
	}
	return 1
}

func (b *viewModel) buildVisibleMetricCards() (visible []metricCard) {
	cards := []metricCard{b.buildGoodputCard(), b.buildResponseTimeCard(), b.buildServiceTimeCard(), b.buildFailuresCard()}
	for _, f := range cards {
		if b.IsVisible(f.components[0]) && b.IsVisible(f.components[len(f.components)-1]) {
			visible = append(visible, f)
		}
	}
	return visible
}

func (b *viewModel) drawMetrics(c chart.Canvas) {
	screen.MarkComponent(c, metricsPanel)
	cards := b.buildVisibleMetricCards()
	if c.H < 3 {
		x := 1
		for _, f := range cards {
			spans := []chart.Span{{Text: f.value, Style: f.style | theme.Bold}, {Text: " " + f.shortTitle, Style: theme.Label}}
			if x+chart.SpansWidth(spans...) > c.W {
				return
			}
			x = c.DrawSpans(x, 0, spans...) + 2
		}
		return
	}
	for i, f := range cards {
		f.draw(c.CutLeft(c.W / (len(cards) - i)))
	}
}

func (f metricCard) draw(c chart.Canvas) {
	for _, component := range f.components {
		screen.MarkComponent(c, component)
	}
	panel := chart.Panel{Title: f.title, Style: theme.Label, IsHighlighted: f.isWarning}
	if f.isWarning {
		panel.Style = f.style
	}
	if f.wholeRunValue != "" {
		panel.Legend = []chart.Span{{Text: "run: ", Style: theme.Label}, {Text: f.wholeRunValue}}
	}
	c = c.DrawPanel(panel)
	var x, y int
	if c.H >= chart.LargeNumberHeight {
		c.CutTop((c.H - chart.LargeNumberHeight) / 2)
		x = c.DrawLargeNumber(f.value, f.style)
		y = chart.LargeNumberHeight - 1
	} else {
		x = c.DrawText(0, 0, f.value, f.style|theme.Bold)
	}
	if x+1+chart.TextWidth(f.note) <= c.W {
		c.DrawText(x+1, y, f.note, theme.Label)
	}
}

// buildGoodputCard returns the card for successful requests per second.
func (b *viewModel) buildGoodputCard() metricCard {
	f := metricCard{components: []string{okColumn}, title: "ok a second", shortTitle: "ok/s", style: theme.Work}
	rates, counts := b.recentStats.Rates, b.recentStats.Counts
	if b.hasEnded {
		counts = b.frame.Counts
		f.title = "ok/s, whole run"
	}
	runGoodput := b.summary.Succeeded
	if b.lacksHistograms && b.frame.OK > 0 {
		runGoodput = b.summary.Achieved * float64(b.frame.OK) / float64(b.frame.Ended())
	}
	if b.hasEnded || b.At < b.recentWindow && b.ArrivalInterval() > time.Second/2 { // the recent interval has too few requests to give a rate
		rates = b.summary.Rates
		rates.Succeeded = runGoodput
	}
	if !b.hasEnded {
		f.wholeRunValue = format.Number(runGoodput)
	}
	f.value = format.Number(rates.Succeeded)
	// Tolerate two requests, which may fall on either side of the interval's boundary.
	shortfall := (rates.Asked - rates.Succeeded) * rates.Span.Seconds()
	belowTarget := shortfall > 2 && rates.Succeeded < 0.95*rates.Asked
	switch {
	case b.IsLoadPaused && !b.hasEnded:
		f.note = "paused"
	case b.isUnlimited():
		f.note = "flat out"
		belowTarget = false
	case shortfall < -2 && rates.Succeeded > 1.05*rates.Asked:
		f.note = "catching up"
		if b.frame.Backlog() == 0 {
			f.note = "caught up"
		}
	default:
		f.note = "of " + format.Number(rates.Asked) + " asked"
		if chart.TextWidth(f.value+f.note) > 15 {
			f.note = "of " + format.Number(rates.Asked)
		}
	}
	switch {
	case counts.Failed > counts.OK:
		f.style = theme.Wasted
	case belowTarget, counts.Skipped > 0, b.frame.ScheduleLag >= lagThreshold, b.isServerStalled():
		f.style = theme.Waiting
	}
	f.isWarning = f.style != theme.Work
	return f
}

// buildLatencyCard returns the card for the p99 of response time or service time.
func (b *viewModel) buildLatencyCard(name, component string, style theme.Style, recent, run trace.Distribution) metricCard {
	f := metricCard{
		components: []string{p99Column, component}, title: name + ", p99", shortTitle: component + " p99", style: style,
		value: format.RoundedDuration(recent.P99), note: b.formatRecentWindowLabel(), wholeRunValue: report.P99.Format(run),
	}
	switch {
	case b.hasEnded:
		f.value = f.wholeRunValue
		f.note = wholeRunLabel
		f.wholeRunValue = ""
	case b.recentStats.OK == 0:
		f.value = format.UndefinedText
		f.style = theme.Label
	case b.lacksHistograms:
		f.title = name + ", max"
		f.shortTitle = component + " max"
		f.value = format.RoundedDuration(recent.Max)
		f.wholeRunValue = report.Max.Format(run)
	}
	return f
}

func (b *viewModel) buildResponseTimeCard() metricCard {
	f := b.buildLatencyCard("users wait", responseLane, theme.Waiting, b.responseTimes, b.summary.Response)
	if b.hasHungRequest() {
		f.title = "longest wait"
		f.value = format.RoundedDuration(b.oldestPendingAge.Truncate(100 * time.Millisecond))
		f.note = "unanswered"
		f.shortTitle = f.note
		f.wholeRunValue = ""
		f.style = theme.Waiting
		f.isWarning = true
	}
	return f
}

func (b *viewModel) buildServiceTimeCard() metricCard {
	f := b.buildLatencyCard("server", serviceLane, theme.Work, b.serviceTimes, b.summary.Service)
	if b.isServerStalled() && b.IsVisible(responseLane) {
		f.style = theme.Label
	}
	return f
}

func (b *viewModel) buildFailuresCard() metricCard {
	f := metricCard{components: []string{failedColumn}, title: "failed", shortTitle: "failed", style: theme.Text, note: b.formatRecentWindowLabel()}
	countUnsuccessful := func(c trace.Counts) int64 { return c.Failed + c.Skipped }
	count := countUnsuccessful(b.recentStats.Counts)
	if b.frame.Skipped > 0 {
		f.title = "failed, skipped"
		f.shortTitle = "failed or skipped"
	}
	if b.hasEnded {
		count = countUnsuccessful(b.frame.Counts)
		f.note = wholeRunLabel
	} else {
		f.wholeRunValue = format.Count(countUnsuccessful(b.frame.Counts))
	}
	f.value = format.Count(count)
	if count > 0 {
		f.style = theme.Wasted
		f.isWarning = true
	}
	return f
}
