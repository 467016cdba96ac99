package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/theme"
)

const gutterWidth = 8

// computeRateScale returns a scale whose maximum is 25% above the highest tested rate, and is therefore constant after the
// first failed stage.
func computeRateScale(f report.Search) chart.Scale {
	maxRate := max(f.StartRate, f.Current.Rate)
	for _, s := range f.Stages {
		maxRate = max(maxRate, s.Rate)
	}
	return chart.Scale{Max: maxRate * 1.25, FormatLabel: func(rate float64) string {
		if rate == 0 {
			return "0"
		}
		return format.Rate(rate)
	}}
}

func buildLegend(f report.Search) []chart.Span {
	var entries []chart.Span
	if slices.ContainsFunc(f.Stages, func(s search.Stage) bool { return s.Passed }) {
		entries = append(entries, chart.NewLegendEntry('●', theme.Work, "passed")...)
	}
	if slices.ContainsFunc(f.Stages, func(s search.Stage) bool { return !s.Passed }) {
		entries = append(entries, chart.NewLegendEntry('✕', theme.Wasted, "failed")...)
	}
	if _, isRunning := findRunningStage(f); isRunning {
		entries = append(entries, chart.NewLegendEntry('○', theme.Waiting, "running")...)
	}
	return entries
}

// drawLatencyChart plots each stage's response time against its rate, with a line at the gate's threshold.
func drawLatencyChart(c chart.Canvas, f report.Search) {
	gate, hasLine := f.PrimaryLatencyGate()
	limit, _ := gate.TimeLimit()
	latencyOf := func(s search.Stage) float64 {
		histogram := s.FindStats(gate.Group()).Response
		if histogram.Count() == 0 {
			return math.NaN()
		}
		return float64(gate.ValueOf(histogram))
	}
	var latencies []float64
	for _, s := range f.Stages {
		latencies = append(latencies, latencyOf(s))
	}
	y := chart.Scale{Max: 1.5 * float64(limit), FormatLabel: func(ns float64) string { return format.Duration(time.Duration(ns)) }}
	if !hasLine {
		y.Max = chart.NiceCeiling(max(chart.MaxValue(latencies)*1.25, float64(time.Millisecond)))
	}
	entries := buildLegend(f)
	if chart.MaxValue(latencies) > y.Max {
		entries = append(entries, chart.NewLegendEntry('▲', theme.Wasted, "off the scale")...)
	}
	contentArea := c.DrawPanel(chart.Panel{Title: "How much can it take? Response time (" + f.LatencyMetricName() + ") against rate", Legend: entries})
	p := contentArea.DrawAxes(gutterWidth, computeRateScale(f), y)
	if hasLine {
		_, row, _ := p.LocatePoint(0, float64(limit))
		p.SubCanvas(0, 0, p.W, row).SetBackground(theme.Highlight)
		p.FillRow(0, p.W, row, '╌', theme.Wasted)
		p.DrawText(1, row, " fails above "+format.Duration(limit)+" ", theme.Wasted)
	}
	lowestFailure, failed := f.LowestFailedStage()
	// Above the lowest failing rate, latency depends mainly on how early the stage was aborted.
	drawStagePoints(p, f, latencyOf, func(s search.Stage) bool { return !failed || s.Rate <= lowestFailure.Rate })
}

// drawGoodputChart plots goodput against the target rate. The curve plateaus at the server's capacity.
func drawGoodputChart(c chart.Canvas, f report.Search) {
	contentArea := c.DrawPanel(chart.Panel{Title: "Did it keep up? Ok against asked", Legend: chart.NewLegendEntry('╱', theme.Border, "all that was asked")})
	scale := computeRateScale(f)
	p := contentArea.DrawAxes(gutterWidth, scale, scale)
	p.DrawLines(chart.Series{X: []float64{0, scale.Max}, Y: []float64{0, scale.Max}, Style: theme.Border, FallbackGlyph: '.'})
	drawStagePoints(p, f, func(s search.Stage) float64 { return s.SuccessRate }, func(search.Stage) bool { return true })
}

// drawStagePoints plots valueOf for each stage, connects the stages for which isOnLine is true in order of rate, and labels
// the two that bound the result. A value that is NaN or above the scale is drawn at the top.
func drawStagePoints(p chart.Plot, f report.Search, valueOf func(search.Stage) float64, isOnLine func(search.Stage) bool) {
	clampedValue := func(s search.Stage) float64 {
		if h := valueOf(s); h <= p.Y.Max {
			return h
		}
		return p.Y.Max
	}
	line := chart.Series{Style: theme.Label, FallbackGlyph: '.'}
	for _, s := range slices.SortedStableFunc(slices.Values(f.Stages), func(a, b search.Stage) int { return cmp.Compare(a.Rate, b.Rate) }) {
		if isOnLine(s) && !f.PassedOnRetry(s) {
			line.X = append(line.X, s.Rate)
			line.Y = append(line.Y, clampedValue(s))
		}
	}
	p.DrawLines(line)
	mark := func(s search.Stage, glyph rune, style theme.Style) (column, row int) {
		column, row, _ = p.LocatePoint(s.Rate, clampedValue(s))
		if valueOf(s) > p.Y.Max {
			glyph = '▲'
		}
		p.SetGlyph(column, row, glyph, style)
		return column, row
	}
	for _, s := range f.Stages {
		glyph, style := selectStageMarker(f, s)
		mark(s, glyph, style)
	}
	if current, isRunning := findRunningStage(f); isRunning && current.FindStats("").OK > 0 {
		mark(current, '○', theme.Waiting|theme.Bold)
	}
	// label annotates s with the first of texts that fits.
	label := func(s search.Stage, texts ...string) {
		glyph, style := selectStageMarker(f, s)
		column, row := mark(s, glyph, style|theme.Bold)
		for _, text := range texts {
			for _, offset := range [...]int{0, 1, -1, 2, -2} {
				if p.DrawAnnotation(column, row+offset, chart.EmphasizeNumbers(text, style)...) {
					return
				}
			}
		}
	}
	if lowestFailure, failed := f.LowestFailedStage(); failed {
		label(lowestFailure, format.Rate(lowestFailure.Rate)+": "+formatFailureReason(lowestFailure), format.Rate(lowestFailure.Rate))
	}
	if highestPass, passed := f.HighestPassedStage(); passed {
		label(highestPass, format.Rate(highestPass.Rate))
	}
}

// drawTimeline draws each stage as a bar whose width is its duration and whose height is its rate.
func drawTimeline(c chart.Canvas, f report.Search) {
	contentArea := c.DrawPanel(chart.Panel{Title: "The load, stage by stage"})
	axisIncrement := chart.RoundUpDuration(5 * f.StageDuration)
	seconds := chart.Scale{Max: (f.Elapsed.Truncate(axisIncrement) + axisIncrement).Seconds(), FormatLabel: func(s float64) string {
		return format.ExactDuration(time.Duration(s * float64(time.Second)))
	}}
	p := contentArea.DrawAxes(gutterWidth, seconds, computeRateScale(f))
	var bars []chart.Bar
	add := func(s search.Stage, style theme.Style, fill rune) {
		from, _, _ := p.LocatePoint(s.StartTime.Seconds(), 0)
		to, _, _ := p.LocatePoint((s.StartTime + s.Elapsed).Seconds(), 0)
		bars = append(bars, chart.Bar{X: from, Width: max(to-from-1, 1), Value: s.Rate, Style: style, FallbackGlyph: fill})
	}
	for _, s := range f.Stages {
		switch {
		case !s.Passed:
			add(s, theme.Wasted, 'x')
		case s.Purpose == search.PurposeConfirm:
			add(s, theme.Work, 0)
		default:
			add(s, theme.Complete, 0)
		}
	}
	if current, isRunning := findRunningStage(f); isRunning {
		add(current, theme.Waiting, ':')
	}
	p.DrawBars(p.Y.Max, bars...)
}
