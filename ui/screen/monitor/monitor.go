// Package monitor draws the screen that shows the throughput of an event stream, by batch size.
package monitor

import (
	"cmp"
	"math"
	"slices"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report/eventstream"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// The names of the screen's pages.
const (
	ratePage  = "rate"
	costsPage = "costs"
)

// The names of the screen's panels and plotted lines.
const (
	headlinePanel = "headline"
	chartPanel    = "chart"
	windowsPanel  = "windows"
	costsPanel    = "costs"
	logPanel      = "log"

	trueRateLane      = "truth"
	smallerBatchLane  = "smaller"
	selectedBatchLane = "chosen"
	largerBatchLane   = "larger"
)

var allPanels = []string{headlinePanel, chartPanel, windowsPanel, costsPanel, logPanel}

// Screen is the Monitor tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Monitor,
	Name: "Monitor",
	Description: "Each time a batch of events has come, the monitor reports their count over the time that they took. " +
		"A small batch is prompt and noisy; a large one is smooth and late.",
	Glossary: []screen.GlossaryEntry{
		{Term: "batch", Definition: "how many events make one reading"},
		{Term: "window", Definition: "the time that a batch takes to come; it closes when full"},
		{Term: "reading", Definition: "a window's events divided by its length"},
		{Term: "true rate", Definition: "what the built-in stream is set to; real input has none"},
		{Term: "noise", Definition: "how far chance alone moves one reading from the next"},
		{Term: "delay", Definition: "how long a window takes to fill, at the latest rate"},
		{Term: "stale", Definition: "no event is coming, so the last reading stands though it is no longer true"},
		{Term: "merged", Definition: "several windows read as one, where events were too many to keep"},
	},
	Draw:  drawScreen,
	Pages: []screen.Page{{Name: ratePage}, {Name: costsPage}},
	VisiblePages: func(v screen.View) []string {
		if v.IsLargeCanvas() {
			return []string{ratePage, costsPage}
		}
		return nil
	},
	Components: screen.ComponentNames{Panels: allPanels, Lanes: []string{trueRateLane, smallerBatchLane, selectedBatchLane, largerBatchLane}},
	Bindings: []screen.KeyBinding{{
		Keys:        key.NewBinding(key.WithKeys("<", ">"), key.WithHelp("< >", "scroll back and forward through the log")),
		FooterHint:  "scroll",
		IsAvailable: isStreamFinished,
		Action:      scrollCursor,
	}},
	FooterKeys:       []string{"left", "up", "v", "c", "space", "z"},
	SupportsBaseline: isChartVisible,
	SupportsZoom:     isChartVisible,
	RealRunKnobKeys:  []string{"batch"}, // the other knobs apply only to the simulated stream
}

// isStreamFinished reports whether v shows a real stream that has ended, in which case the chart covers the entire
// stream.
func isStreamFinished(v screen.View) bool { return monitor.StreamOf(v.Trace) != nil && v.Trace.Done }

// scrollCursor moves the cursor by one eighth of the chart's time span.
func scrollCursor(c *screen.ActionContext) {
	offset := max(c.View.ZoomedColumnDuration(c.View.Trace.Now, 8), 1)
	if c.Key == "<" {
		offset = -offset
	}
	c.Seek(min(max(c.View.At+offset, 1), c.View.Trace.Now))
}

func isChartVisible(v screen.View) bool { return slices.Contains(visiblePanels(v), chartPanel) }

// visiblePanels returns the panels that the scenario requests, or otherwise those of the current page.
func visiblePanels(v screen.View) []string {
	switch requested := v.FilterRequestedComponents(allPanels); {
	case len(requested) > 0:
		return requested
	case v.IsLargeCanvas():
		return allPanels
	case v.Page == costsPage && v.H >= 18:
		return []string{headlinePanel, costsPanel, logPanel}
	case v.Page == costsPage:
		return []string{headlinePanel, costsPanel}
	case v.H < 16:
		return []string{headlinePanel, chartPanel}
	}
	return []string{headlinePanel, chartPanel, windowsPanel}
}

// A viewModel is the state of the event stream at the cursor.
type viewModel struct {
	screen.View
	events        monitor.History
	batchSize     int
	visibleSeries []batchSeries // the batch sizes to draw, smallest first
	isSimulated   bool          // the stream is simulated, so its true rate is known
	hasEnded      bool          // the stream has ended and the cursor is at its end
}

// A batchSeries describes the plotted line of one of the compared batch sizes.
type batchSeries struct {
	batchSize int
	component string
	style     theme.Style
	glyph     rune // identifies the line in labels, and in the plot when colour is unavailable
}

func newViewModel(v screen.View) *viewModel {
	lane := &v.Trace.Lanes[0]
	m := &viewModel{
		View: v, events: monitor.EventsOf(lane).Before(v.At), batchSize: max(monitor.ParamsOf(v.Knobs()).Batch, 1),
		hasEnded: monitor.StreamOf(v.Trace) != nil && v.Trace.Done && v.At >= v.Trace.Now,
	}
	_, m.isSimulated = monitor.ScheduledRateAt(lane, v.At)
	selected := batchSeries{m.batchSize, selectedBatchLane, theme.Window | theme.Bold, '●'}
	larger := batchSeries{10 * m.batchSize, largerBatchLane, theme.Text, '─'}
	all := []batchSeries{{m.batchSize / 10, smallerBatchLane, theme.Label, '·'}, selected, larger}
	if m.batchSize < 10 {
		all = []batchSeries{selected, larger, {100 * m.batchSize, largerBatchLane, theme.Label, '╌'}}
	}
	m.visibleSeries = slices.DeleteFunc(all, func(b batchSeries) bool { return !v.IsVisible(b.component) })
	return m
}

// drawScreen lays out and draws the Monitor screen.
func drawScreen(c chart.Canvas, v screen.View) {
	m := newViewModel(v)
	visible := visiblePanels(v)
	showsPanel := func(panel string) bool { return slices.Contains(visible, panel) }
	if !v.HasCaption && v.H >= 13 {
		screen.DrawCaption(c.CutBottom(2).Inset(1, 0), m.formatCaption())
	}
	if showsPanel(headlinePanel) {
		m.drawHeadline(c.CutTop(1).Inset(1, 0))
	}
	hasBottomPanels := showsPanel(costsPanel) || showsPanel(logPanel)
	windowsHeight := 3 + len(m.visibleSeries)
	if c.H >= 38 {
		windowsHeight += len(m.visibleSeries)
	}
	switch {
	case !showsPanel(windowsPanel):
		windowsHeight = 0
	case !showsPanel(chartPanel) && !hasBottomPanels:
		windowsHeight = c.H
	}
	if showsPanel(chartPanel) {
		height := c.H - windowsHeight
		if hasBottomPanels {
			height -= min(height*3/8, 14)
		}
		m.drawChart(c.CutTop(height))
	}
	if showsPanel(windowsPanel) {
		m.drawWindows(c.CutTop(windowsHeight))
	}
	switch {
	case showsPanel(costsPanel) && showsPanel(logPanel) && c.W >= 110:
		m.drawSampleLog(c.CutRight(c.W * 2 / 5))
	case showsPanel(costsPanel) && showsPanel(logPanel):
		m.drawSampleLog(c.CutBottom(c.H * 2 / 5))
	case showsPanel(logPanel):
		m.drawSampleLog(c)
	}
	if showsPanel(costsPanel) {
		m.drawBatchCosts(c)
	}
}

// drawHeadline writes the event count and the unbiased event rate, which is independent of the batch size.
func (m *viewModel) drawHeadline(c chart.Canvas) {
	screen.MarkComponent(c, headlinePanel)
	rate, text := m.events.RateAt(m.At), " events a second, now"
	switch {
	case m.hasEnded:
		rate = cmp.Or(monitor.StreamOf(m.Trace).Rate, math.NaN())
		text = " events a second, overall"
	case m.events.IsSilentAt(m.At):
		rate = 0
	}
	x := c.DrawSpans(0, 0, chart.Span{Text: format.Number(rate), Style: theme.Work | theme.Bold}, chart.Span{Text: text})
	events := m.events.Count()
	if s := monitor.StreamOf(m.Trace); s != nil && (m.hasEnded || events == 0 && s.Backlog > 0) {
		events = s.Totals.Events // includes events that belong to no window
	}
	count := format.Plural(events, "event")
	for _, total := range []string{count + ", " + m.describeTimeSource(), count} {
		if x+2+chart.TextWidth(total) <= c.W {
			c.DrawTextRight(c.W, 0, total, theme.Label)
			return
		}
	}
}

func (m *viewModel) describeTimeSource() string {
	switch {
	case monitor.StreamOf(m.Trace) != nil:
		return eventstream.FormatTimeSource(monitor.StreamOf(m.Trace).Clock)
	case m.isSimulated:
		return "from the built-in stream"
	}
	return "timed as requests end"
}

// findLatestWindow returns the last closed window of size events, or false if no window has closed.
func findLatestWindow(events monitor.History, size int) (monitor.Batch, bool) {
	for b := range events.Batches(size) {
		return b, true
	}
	return monitor.Batch{}, false
}
