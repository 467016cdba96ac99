package bench

import (
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// buildPercentileCurves returns the run's response-time and service-time curves up to the cursor. If the histograms are
// newer than the cursor or were not recorded, the curves connect the summary's percentiles.
func buildPercentileCurves(v screen.View, points int) (response, service chart.Series) {
	lane := &v.Trace.Lanes[0]
	if len(lane.Accounts) == 0 || lane.Accounts[0].At > v.At {
		s := lane.FrameAt(v.At).Summary
		return screen.BuildDistributionCurve(s.Response), screen.BuildDistributionCurve(s.Service)
	}
	total := &lane.Accounts[0]
	newerStats := lane.Stretch(total.At, v.At)
	return screen.BuildHistogramCurve(total.Response.Merge(newerStats.Response), points), screen.BuildHistogramCurve(total.Service.Merge(newerStats.Service), points)
}

// buildLatencyLegend returns a legend that maps the screen's labels to the terms "response" and "service" used in reports.
func (b *viewModel) buildLatencyLegend(panel chart.Canvas) (legend []chart.Span) {
	response, service := "response", "service"
	if panel.W >= 80 {
		response += ", from due"
		service += ", from sent"
	}
	if b.IsVisible(responseLane) {
		legend = chart.NewLegendEntry(panel.SelectGlyph('━', '●'), theme.Waiting, "users wait ("+response+")")
	}
	if b.IsVisible(serviceLane) {
		legend = append(legend, chart.NewLegendEntry(panel.SelectGlyph('━', '·'), theme.Work, "server ("+service+")")...)
	}
	return legend
}

// drawPercentileCurves plots response time and service time by percentile.
func (b *viewModel) drawPercentileCurves(c chart.Canvas) {
	screen.MarkComponent(c, percentileCurvesPanel)
	panel := chart.Panel{Title: "How slow were the slowest?", HeaderNote: []chart.Span{{Text: wholeRunLabel, Style: theme.Label}}}
	panel.Legend = b.buildLatencyLegend(c)
	if b.Baseline != nil {
		panel.Legend = append(panel.Legend, chart.NewLegendEntry(c.SelectGlyph('━', '╌'), theme.Baseline, "pinned")...)
	}
	c = c.DrawPanel(panel)
	scale := b.computeLatencyScale()
	p := screen.DrawPercentileAxes(c, scale)
	if b.summary.Response.Count == 0 {
		p.DrawCentredSpans(p.H/2, chart.Span{Text: "Nothing has succeeded yet.", Style: theme.Label})
		return
	}
	draw := func(s chart.Series, style theme.Style, plainGlyph rune) {
		for i := range s.Y {
			s.Y[i] = min(max(s.Y[i], scale.Min), scale.Max)
		}
		s.Style = style
		s.FallbackGlyph = plainGlyph
		p.DrawLines(s)
	}
	if b.Baseline != nil {
		baseline, baselineService := buildPercentileCurves(*b.Baseline, p.W)
		if !b.IsVisible(responseLane) {
			baseline = baselineService
		}
		draw(baseline, theme.Baseline, '╌')
	}
	response, service := buildPercentileCurves(b.View, p.W)
	if b.IsVisible(responseLane) {
		draw(response, theme.Waiting, '●')
	}
	if b.IsVisible(serviceLane) {
		draw(service, theme.Work, '·')
		screen.DrawP99Label(p, "server", b.summary.Service.P99, theme.Work, 1)
	}
	if b.IsVisible(responseLane) {
		screen.DrawP99Label(p, "users wait", b.summary.Response.P99, theme.Waiting, -1)
	}
	x, top, _ := p.LocatePoint(2, float64(b.summary.Response.P99))
	if !b.IsVisible(responseLane) {
		_, top, _ = p.LocatePoint(2, float64(b.summary.Service.P99))
	}
	for y := top; y < p.H; y++ { // a guide line from the p99 values down to the axis label
		if p.IsBlank(x, y, 1) {
			p.SetGlyph(x, y, '┊', theme.Border)
		}
	}
}
