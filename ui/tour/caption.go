package tour

import (
	"slices"
	"strings"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// minScreenRows is the minimum number of rows reserved for the screen between the caption and the outcome.
const minScreenRows = 3

// A Caption is the scenario's text that is drawn above the screen.
type Caption struct {
	// Annotation is the annotation at the cursor, with its metric placeholders expanded.
	tour.Annotation
	// Title is the scenario's title, or "" if the screen shows its own.
	Title string
	// HasOutcome is true if the scenario has questions, conclusions or goals, which are drawn below the screen.
	HasOutcome bool

	// allSteps holds every step of the run. The caption area uses the maximum height over these steps, so that the layout is
	// stable.
	allSteps []scenarios.Step
}

// NewCaption returns the caption of script at the cursor of v.
func NewCaption(v screen.View, script *Script) Caption {
	settings := v.Settings
	timed := settings.TimedSteps
	if len(timed)+len(settings.ManualSteps) == 0 { // a recording stores its captions in the trace's marks
		for _, mark := range v.Trace.Marks {
			timed = append(timed, scenarios.Step{Change: rule.Change{At: mark.At}, Annotation: tour.Annotation{Caption: mark.Caption}})
		}
	}
	c := Caption{
		Annotation: findAnnotation(v.At, script.steps, timed),
		HasOutcome: settings.HasQuestionOrResult(),
		allSteps:   slices.Concat(script.steps[:1], timed, settings.ManualSteps),
	}
	for _, text := range []*string{&c.Caption, &c.Headline, &c.Label} {
		*text = ExpandMetrics(v, *text)
	}
	// A built-in lesson keeps its screen's title, which reflects the knobs. A file or a scene supplies its own.
	name, tab := settings.Source.Name, v.Screen.Kind
	if !settings.Source.Values.Has("title") || tab != settings.Kind || name == string(tab) || slices.Contains(scenarios.ExampleNames(tab), name) {
		return c
	}
	c.Title = settings.Title
	if v.Target != "" {
		c.Title += " (" + v.Target + ")"
	}
	return c
}

// ExpandMetrics replaces each {name} placeholder in text with that metric's value at the cursor of v.
func ExpandMetrics(v screen.View, text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return tour.ExpandPlaceholders(text, v.Settings.Definition.Metrics, metric.NewSample(v.Trace, v.At, v.IsNonBlocking))
}

func (c Caption) countTitleRows(width int) int { return min(len(chart.WrapText(c.Title, width)), 2) }

// measureMetricWidth returns the number of columns for the headline metric and its label, or 0 if width is too small.
func measureMetricWidth(label string, width int) int {
	if width < 70 {
		return 0
	}
	return max(24, min(chart.TextWidth(label)+2, width/3))
}

// countRows returns the rows of area that the title and the run's tallest caption require.
func (c Caption) countRows(area chart.Canvas) int {
	maxRows := countAnnotationRows(c.Annotation, area.W)
	for _, step := range c.allSteps {
		maxRows = max(maxRows, countAnnotationRows(step.Annotation, area.W))
	}
	return min(c.countTitleRows(area.W)+maxRows, max(area.H-minScreenRows, 0))
}

func countAnnotationRows(annotation tour.Annotation, width int) int {
	text := tour.ExpandForLayout(annotation.Caption)
	if annotation.Headline == "" {
		return len(chart.WrapText(text, width))
	}
	metricWidth := measureMetricWidth(annotation.Label, width)
	lineCount := len(chart.WrapText(text, width-metricWidth))
	if metricWidth == 0 {
		return lineCount + 1
	}
	return max(lineCount, chart.LargeNumberHeight+1)
}

// Draw draws the title, the headline metric and the text on area.
func (c Caption) Draw(area chart.Canvas) {
	if area.H > 1 || c.Caption == "" {
		area.CutTop(c.countTitleRows(area.W)).DrawParagraph(c.Title, theme.Bold)
	}
	style := theme.Waiting | theme.Bold
	switch width := measureMetricWidth(c.Label, area.W); {
	case c.Headline == "":
	case width == 0 || area.H <= chart.LargeNumberHeight:
		area.CutTop(1).DrawSpans(0, 0, chart.Span{Text: c.Headline, Style: style}, chart.Span{Text: " " + c.Label})
	default:
		metricArea := area.CutLeft(width)
		metricArea.CutTop(chart.LargeNumberHeight).DrawLargeNumber(c.Headline, theme.Waiting)
		metricArea.DrawText(0, 0, c.Label, style)
	}
	area.DrawParagraph(c.Caption, theme.Text)
}

// DrawCodeListing draws the annotation's Text in a panel that replaces the screen. Code comments get their own colour.
func (c Caption) DrawCodeListing(area chart.Canvas) {
	lines := strings.Split(c.Text, "\n")
	content := area.DrawPanel(chart.Panel{Title: c.Label}).Inset(1, 0)
	spacing := selectLineSpacing(content.H, len(lines))
	content.CutTop(max(content.H-spacing*(len(lines)-1)-1, 0) / 2)
	for i, line := range lines {
		code, comment := line, ""
		if start := max(strings.Index(line, " // "), strings.Index(line, " # ")); start >= 0 {
			code, comment = line[:start], line[start:]
		}
		content.DrawSpans(0, i*spacing, chart.Span{Text: code}, chart.Span{Text: comment, Style: theme.Sleeping})
	}
}

// selectLineSpacing returns 2 if lineCount lines fit in height rows when double-spaced, and otherwise 1.
func selectLineSpacing(height, lineCount int) int {
	if height >= 2*lineCount-1 {
		return 2
	}
	return 1
}
