package overload

import (
	"slices"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// listVisiblePanels returns the panels to draw: those that the scenario requests, or those of the page that fit.
func listVisiblePanels(v screen.View) []string {
	if requested := v.FilterRequestedComponents(panelNames); len(requested) > 0 {
		return requested
	}
	switch v.Page {
	case comparePage:
		return []string{policiesComponent}
	case utilizationPage:
		return []string{curveComponent}
	}
	panels := []string{clientsComponent, queueComponent, workersComponent, chartComponent}
	switch {
	case v.H < 14:
		return []string{chartComponent}
	case v.IsGuided: // the other panels would answer the scenario's question
		return panels
	}
	if v.W >= 118 && (v.H >= 32 || v.HasCaption && v.H >= 30) && hasComparison(v) {
		panels = append(panels, policiesComponent)
	}
	if v.W >= 160 && v.H >= 40 && v.Knobs().Rate.PerSecond() > 0 {
		panels = append(panels, curveComponent)
	}
	return panels
}

// drawScreen lays out and draws the Overload screen.
func drawScreen(c chart.Canvas, v screen.View) {
	panels := listVisiblePanels(v)
	isShown := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(panels, name) })
	}
	showsSystem, showsChart := isShown(clientsComponent, queueComponent, workersComponent), isShown(chartComponent)
	if !showsSystem && !showsChart {
		drawSecondaryPage(c, v, isShown(policiesComponent), isShown(curveComponent))
		return
	}
	m := newViewModel(v)
	diagnosis := m.diagnose()
	height := c.H
	if isShown(policiesComponent) {
		const frameHeight, laneCount = 4, 6
		drawComparison(c.CutBottom(frameHeight+laneCount*max(height/22, 1)), v)
	}
	drawCaption(&c, v, diagnosis.caption)
	if showsSystem {
		systemHeight := c.H
		if showsChart || isShown(curveComponent) {
			systemHeight = min(max(c.H*2/5, minSystemHeight), 16)
		}
		m.drawSystem(c.CutTop(systemHeight))
	}
	switch {
	case showsChart && isShown(curveComponent):
		drawUtilization(c.CutRight(c.W*2/5), v)
		m.drawTimeline(c, diagnosis.title)
	case showsChart:
		m.drawTimeline(c, diagnosis.title)
	case isShown(curveComponent):
		drawUtilization(c, v)
	}
}

// drawSecondaryPage draws the comparison of policies, the utilization curve, or both.
func drawSecondaryPage(c chart.Canvas, v screen.View, showsPolicies, showsCurve bool) {
	if !showsPolicies {
		drawCaption(&c, v, buildUtilizationCaption(v))
		drawUtilization(c, v)
		return
	}
	drawCaption(&c, v, buildComparisonCaption(v))
	if showsCurve {
		drawUtilization(c.CutBottom(c.H/2), v)
	}
	drawComparison(c, v)
}

// drawCaption cuts rows from the bottom of c for text. Their number does not depend on text, so that the panels hold still.
func drawCaption(c *chart.Canvas, v screen.View, text string) {
	if v.HasCaption || v.H < 10 {
		return
	}
	rowCount := 2
	if c.W < 118 && v.H >= 21 && v.Page == systemPage {
		rowCount = 3
	}
	screen.DrawCaption(c.CutBottom(rowCount).InsetMargins(), text)
}
