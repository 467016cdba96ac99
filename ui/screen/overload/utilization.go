package overload

import (
	"math"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	maxPlottedUtilization = 1.2
	measuredPointGlyph    = '○'
	operatingPointGlyph   = '●'
)

// A latencyPlot is a plot of mean latency in nanoseconds against utilization.
type latencyPlot struct {
	chart.Plot
	config overload.Config
}

// A latencySeries is the server's predicted and measured curves under one distribution of arrivals.
type latencySeries struct {
	name                string
	style               theme.Style
	fallbackGlyph       rune
	predicted, measured overload.Curve
}

// drawUtilization draws latency against utilization: the formula, simulations of the same server, and the live run.
func drawUtilization(c chart.Canvas, v screen.View) {
	screen.MarkComponent(c, "curve")
	config := overload.ConfigOf(v.Knobs())
	panel := chart.Panel{Title: "Mean latency against utilization (load ÷ capacity)"}
	if !config.HasCurve() {
		c = c.DrawPanel(panel)
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "needs a worker and a service time", Style: theme.Label})
		return
	}
	series := []latencySeries{{name: "random arrivals", style: theme.Waiting, fallbackGlyph: '*'}, {name: "even arrivals", style: theme.Work, fallbackGlyph: '.'}}
	if v.Settings.Arrivals != rule.Even {
		series = series[:1]
	}
	measuredLabel := "measured in short simulations"
	for i, arrivals := range []rule.Arrivals{rule.Poisson, rule.Even}[:len(series)] {
		var isAvailable bool
		series[i].predicted = overload.PredictCurve(config, arrivals)
		if series[i].measured, isAvailable = overload.MeasureCurve(config, arrivals, v.IsNonBlocking); !isAvailable {
			measuredLabel = "measuring…"
		}
	}
	panel.Legend = slices.Concat(chart.NewLegendEntry(c.SelectGlyph('⠒', '*'), theme.Label, "predicted"), chart.NewLegendEntry(measuredPointGlyph, theme.Text, measuredLabel))
	panel.HeaderNote = chart.NewSpans(theme.Label, format.Plural(int64(config.Workers), "worker")+", "+format.Duration(config.Work)+" each")
	c = c.DrawPanel(panel)
	p := latencyPlot{config: config, Plot: c.DrawAxes(0,
		chart.Scale{Max: maxPlottedUtilization, FormatLabel: formatUtilization},
		chart.Scale{Max: computeMaxPlottedLatency(&config), FormatLabel: screen.FormatNanoseconds})}

	p.shadeOverload()
	for _, s := range slices.Backward(series) {
		p.drawPrediction(s, false)
	}
	for _, s := range series[1:] { // so that both curves are visible where they overlap
		p.drawPrediction(s, true)
	}
	for _, s := range series {
		for _, point := range s.measured.Points {
			if x, y, ok := p.LocatePoint(point.Utilization, float64(point.MeanResponseTime)); ok {
				p.SetGlyph(x, y, measuredPointGlyph, s.style|theme.Bold)
			}
		}
	}
	p.drawOperatingPoint(measureOperatingPoint(v, &config))
	p.drawTimeoutLabel()
	for _, s := range series {
		p.drawSeriesLabel(s)
	}
	p.drawKneeLabel(series[0])
	p.drawOverloadLabel()
	p.drawTimeoutLine()
}

// computeMaxPlottedLatency returns the top of the latency axis in nanoseconds. It includes the timeout, unless that
// would flatten the curve.
func computeMaxPlottedLatency(config *overload.Config) float64 {
	if config.Timeout > 12*config.Work {
		return 8 * float64(config.Work)
	}
	return max(1.2*float64(config.Timeout), 6*float64(config.Work))
}

// selectOverloadArea returns the part of the plot above 100% utilization.
func (p latencyPlot) selectOverloadArea() chart.Canvas {
	x, _, _ := p.LocatePoint(1, 0)
	return p.SubCanvas(x+1, 0, p.W, p.H)
}

func (p latencyPlot) shadeOverload() { p.selectOverloadArea().SetBackground(theme.Highlight) }

func (p latencyPlot) drawOverloadLabel() {
	area, words := p.selectOverloadArea(), []string{"overload:", "the queue", "grows"}
	if p.config.Queue.IsBounded || p.config.Queue.Timeout > 0 {
		words = []string{"overload:", "excess is", "rejected"}
	}
	y := area.H / 2
	for i := range words {
		if !area.IsBlank(0, y+i, max(area.W, len(words[0]))) {
			return
		}
	}
	for i, word := range words {
		area.DrawCentredSpans(y+i, chart.Span{Text: word, Style: theme.Label})
	}
}

func (p latencyPlot) drawPrediction(s latencySeries, isDashed bool) {
	line := chart.Series{Style: s.style, FallbackGlyph: s.fallbackGlyph}
	for i, point := range s.predicted.Points {
		if isDashed && i%3 == 0 {
			point.Utilization = math.NaN()
		}
		line.X, line.Y = append(line.X, point.Utilization), append(line.Y, float64(point.MeanResponseTime))
	}
	p.DrawLines(line)
}

// drawLabelLeftOf writes text so that it ends left of column x, in the first of rows that has space near x.
func (p latencyPlot) drawLabelLeftOf(x int, text string, style theme.Style, rows ...int) bool {
	const maxDistance = 8
	width := chart.TextWidth(text)
	for _, y := range rows {
		for from := x - width - 1; from >= max(x-width-maxDistance, 0); from-- {
			if p.IsBlank(from, y, width+1) {
				p.DrawText(from, y, text, style)
				return true
			}
		}
	}
	return false
}

// drawSeriesLabel names the arrivals and the formula of s, beside the steep part of its curve or else under the curve.
func (p latencyPlot) drawSeriesLabel(s latencySeries) {
	formula := s.predicted.Formula
	switch {
	case formula == "":
		formula = "no formula"
	case !s.predicted.IsExact:
		formula += " approximation"
	case !isCurveFlat(s.predicted):
		formula += " formula"
	}
	labels := []string{s.name + ": " + formula, s.name + ": " + s.predicted.Formula, s.name}
	if s.style == theme.Waiting && !isCurveFlat(s.predicted) {
		labels = slices.Insert(labels, 0, s.name+": bursts queue ("+formula+")", s.name+": bursts queue ("+s.predicted.Formula+")")
	}
	index := slices.IndexFunc(s.predicted.Points, func(point overload.CurvePoint) bool { return float64(point.MeanResponseTime) > 0.55*p.Y.Max })
	x, y, _ := p.LocatePoint(1, float64(p.config.Work))
	rows := []int{y + 1, y - 1, y - 2, y - 3}
	if index >= 0 && s.style == theme.Waiting {
		x, y, _ = p.LocatePoint(s.predicted.Points[index].Utilization, 0.55*p.Y.Max)
		rows = []int{y, y - 1, y + 1}
	} else if s.style == theme.Waiting {
		rows = []int{y - 2, y - 3, y - 4, y - 1}
	}
	for _, label := range labels {
		x := x
		if s.style == theme.Work {
			x = max(x/2, chart.TextWidth(label)+2)
		}
		if p.drawLabelLeftOf(x, label, s.style, rows...) {
			return
		}
	}
}

func (p latencyPlot) drawKneeLabel(s latencySeries) {
	if knee, ok := findLatencyKnee(s.predicted, p.config.Work); ok {
		x, y, _ := p.LocatePoint(knee, 2*float64(p.config.Work))
		p.drawLabelLeftOf(x, "knee: latency doubles at "+formatUtilization(knee)+" →", theme.Text, y, y-1)
	}
}

func (p latencyPlot) drawTimeoutLabel() {
	if p.config.Timeout == 0 {
		return
	}
	label := "timeout " + format.Duration(p.config.Timeout) + " "
	_, y, isInside := p.LocatePoint(0, float64(p.config.Timeout))
	if !isInside {
		label = "↑ " + label
	}
	if p.IsBlank(0, y, chart.TextWidth(label)) {
		p.DrawText(0, y, label, theme.Wasted)
	}
}

func (p latencyPlot) drawTimeoutLine() {
	_, y, isInside := p.LocatePoint(0, float64(p.config.Timeout))
	for x := range p.W {
		if isInside && p.config.Timeout > 0 && p.IsBlank(x, y, 1) {
			p.SetGlyph(x, y, '╌', theme.Wasted)
		}
	}
}
