// Package bench draws the screen that shows a benchmark's rates, latencies and errors.
package bench

import (
	"slices"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's pages.
const (
	latencyPage     = "latency"
	queuePage       = "queue"
	percentilesPage = "percentiles"
	errorsPage      = "errors"
)

// The names of the screen's panels, latency series and metric cards.
const (
	metricsPanel          = "figures"
	heatMapPanel          = "heat"
	queuePanel            = "queue"
	percentileCurvesPanel = "curves"
	tablesPanel           = "tables"

	responseLane = "response"
	serviceLane  = "service"

	okColumn     = "ok"
	p99Column    = "p99"
	failedColumn = "failed"
)

var defaultPanels = []string{metricsPanel, queuePanel, heatMapPanel, percentileCurvesPanel, tablesPanel}

// Screen is the Bench tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Run,
	Name: "Bench",
	Description: "Requests fall due on a schedule, whether or not the server keeps up. Each is timed twice: " +
		"from when it was due, as a user feels it, and from when it was sent, as the server sees it.",
	Glossary: []screen.GlossaryEntry{
		{Term: "users wait", Definition: "response time: from when a request was due until its answer"},
		{Term: "server", Definition: "service time: from when it was sent until its answer"},
		{Term: "p99", Definition: "99 in 100 took no longer than this; p50 is the middle one"},
		{Term: "heat map", Definition: "each answer, at its time; the brighter, the more of them"},
		{Term: "queued", Definition: "due, but not yet sent, as when every slot is taken"},
		{Term: "in flight", Definition: "sent, and not yet answered"},
		{Term: "skipped", Definition: "never sent, because it was later than max lag"},
		{Term: "gate", Definition: "a --fail-if condition, judged when the run ends"},
	},
	Draw: drawScreen,
	Pages: []screen.Page{
		{Name: latencyPage},
		{Name: queuePage, IsAvailable: isSimulated},
		{Name: percentilesPage},
		{Name: errorsPage, IsAvailable: hasNetworkStats},
	},
	VisiblePages: func(v screen.View) []string {
		if v.IsLargeCanvas() && v.Page != errorsPage {
			return []string{latencyPage, queuePage, percentilesPage}
		}
		return nil
	},
	Components: screen.ComponentNames{
		Panels:  append(slices.Clone(defaultPanels), queueDelayByRatePanel, rankedLatenciesPanel),
		Lanes:   []string{responseLane, serviceLane},
		Columns: []string{okColumn, p99Column, failedColumn},
	},
	Bindings:         []screen.KeyBinding{screen.NewScrollBinding(requestsZone, "scroll the requests or the errors")},
	MouseHandlers:    []screen.MouseHandler{screen.NewScrollHandler(requestsZone)},
	FooterKeys:       []string{"left", "up", "s", "v", "space", "c"},
	SupportsBaseline: func(screen.View) bool { return true },
	SupportsZoom:     func(v screen.View) bool { return slices.Contains(visiblePanels(v), heatMapPanel) },
	Traits: screen.RunTraits{
		AdditionalTabKinds: []kinds.Kind{kinds.Throttle, kinds.Monitor},
		StallName:          "freeze",
		StallHelp:          "freeze the synthetic server",
	},
}

func isSimulated(v screen.View) bool { return v.Target == "" }

// visiblePanels returns the panels that the scenario requests, or otherwise those of the current page.
func visiblePanels(v screen.View) []string {
	requested := v.FilterRequestedComponents(v.Screen.Components.Panels)
	switch {
	case len(requested) > 0:
		return requested
	case v.Page == errorsPage:
		return []string{metricsPanel, tablesPanel}
	case v.IsLargeCanvas() && isSimulated(v):
		return defaultPanels
	case v.IsLargeCanvas():
		return []string{metricsPanel, heatMapPanel, percentileCurvesPanel, tablesPanel}
	case v.Page == percentilesPage:
		return []string{metricsPanel, percentileCurvesPanel}
	case v.Page == queuePage && v.H < 18:
		return []string{metricsPanel, queuePanel}
	case v.Page == queuePage:
		return []string{metricsPanel, queuePanel, heatMapPanel}
	case v.H < 18:
		return []string{metricsPanel, heatMapPanel}
	}
	return []string{metricsPanel, heatMapPanel, tablesPanel}
}

// drawScreen lays out and draws the Bench screen.
func drawScreen(c chart.Canvas, v screen.View) {
	b := newViewModel(v)
	visible := visiblePanels(v)
	showsPanel := func(panel string) bool { return slices.Contains(visible, panel) }
	if showsPanel(metricsPanel) {
		height := b.computeMetricsHeight(c, len(visible) == 1)
		b.drawMetrics(c.CutTop(height))
	}
	if !v.HasCaption && v.H >= 13 {
		screen.DrawCaption(c.CutBottom(2).Inset(1, 0), b.formatCaption())
	}
	if len(v.RequestedComponents) == 0 && v.H >= 10 {
		b.drawStatus(&c)
	}

	if v.Page == errorsPage && len(v.RequestedComponents) == 0 {
		b.drawErrorsPage(c)
		return
	}
	if showsPanel(percentileCurvesPanel) && showsPanel(tablesPanel) && c.W >= 110 {
		b.drawWideLayout(c, visible)
		return
	}
	b.drawStackedLayout(c, visible)
}

// drawWideLayout draws the heat map across the top, with the percentile curves below it on the left, and the queue and
// tables on the right.
func (b *viewModel) drawWideLayout(c chart.Canvas, visible []string) {
	showsQueue := slices.Contains(visible, queuePanel)
	if slices.Contains(visible, heatMapPanel) {
		bottomHeight := max(c.H*2/5, min(b.computeTablesHeight()+5, c.H*3/5))
		if showsQueue {
			bottomHeight = max(c.H/2, min(16, c.H*3/5))
		}
		b.drawHeatMap(c.CutTop(c.H - bottomHeight))
	}
	rightArea := c.CutRight(max(c.W/2, 72))
	if showsQueue {
		b.drawQueue(rightArea.CutTop(max(rightArea.H*2/5, 6)))
	}
	b.drawTables(rightArea)
	b.drawPercentileCurves(c)
}

// drawStackedLayout draws the panels in one column. The tables get their required height, and the charts share the
// remaining rows.
func (b *viewModel) drawStackedLayout(c chart.Canvas, visible []string) {
	var charts []func(chart.Canvas)
	var weights []int
	add := func(panel string, weight int, draw func(chart.Canvas)) {
		if slices.Contains(visible, panel) {
			charts = append(charts, draw)
			weights = append(weights, weight)
		}
	}
	add(queuePanel, 7, b.drawQueue)
	add(queueDelayByRatePanel, 8, b.drawQueueDelayByRate)
	add(rankedLatenciesPanel, 9, b.drawRankedLatencies)
	add(heatMapPanel, 9, b.drawHeatMap)
	add(percentileCurvesPanel, 9, b.drawPercentileCurves)
	if slices.Contains(visible, tablesPanel) {
		height := c.H
		if len(charts) > 0 {
			height = min(b.computeTablesHeight(), c.H*2/5)
		}
		b.drawTables(c.CutBottom(height))
	}
	for i, row := range c.SplitRows(0, weights...) {
		charts[i](row)
	}
}
