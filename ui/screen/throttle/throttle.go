// Package throttle draws the screen that shows work items under a concurrency limit and a rate limit.
package throttle

import (
	"slices"
	"strconv"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's panels. Each except pipelinePanel is also a page.
const (
	pipelinePanel   = "machine"
	timelinePanel   = "timeline"
	comparisonPanel = "race"
	totalsPanel     = "totals"
)

const timelineRowsZone = "rows"

var componentNames = screen.ComponentNames{
	Panels:  []string{pipelinePanel, timelinePanel, comparisonPanel, totalsPanel},
	Lanes:   []string{rule.SlidingWindow.String(), rule.FixedWindow.String(), rule.TokenBucket.String()},
	Columns: []string{"queue", "window", "slots", "done"},
}

// Screen is the Throttle tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Throttle,
	Name: "Throttle",
	Description: "Max outstanding caps how many items run at once. Max QPS caps how many start in any window, " +
		"however long they then run. Items start in order, as early as both allow.",
	Glossary: []screen.GlossaryEntry{
		{Term: "throttled", Definition: "offered, and waiting in the queue for a limit to let it start"},
		{Term: "slot", Definition: "room for one item to run; an end frees it"},
		{Term: "window", Definition: "the time just past, in which starts are counted; only time frees a place"},
		{Term: "fixed window", Definition: "counts starts from each tick of the clock, then forgets them all"},
		{Term: "token bucket", Definition: "a start takes a token, and tokens drip back until the bucket is full"},
		{Term: "room", Definition: "how many starts a limiter would allow at that instant"},
		{Term: "worst 1s", Definition: "the most starts in any stretch one window long: what a server would see"},
		{Term: "stalled", Definition: "both limits had room, but the generator started nothing"},
	},
	Draw: drawScreen,
	Pages: []screen.Page{
		{Name: totalsPanel, IsAvailable: isHighRate},
		{Name: timelinePanel, FooterHint: "each item"},
		{Name: comparisonPanel, FooterHint: "race limiters", IsAvailable: hasComparison},
	},
	VisiblePages:     visiblePanels,
	Components:       componentNames,
	KnobKeys:         knobKeys,
	SupportsBaseline: func(screen.View) bool { return true },
	FooterKeys:       []string{"left", "up", "o", "b", "v", "c", "e", "space"},
	Bindings: []screen.KeyBinding{
		{
			Keys:        key.NewBinding(key.WithKeys("o"), key.WithHelp("o", "offer one item")),
			FooterHint:  "offer one",
			IsAvailable: func(v screen.View) bool { return v.AcceptsChange("burst", "1") },
			Action:      func(c *screen.ActionContext) { c.ApplyChange("burst", "1") },
		},
		screen.NewScrollBinding(timelineRowsZone, "scroll the rows"),
	},
	MouseHandlers: []screen.MouseHandler{screen.NewScrollHandler(timelineRowsZone)},
	Traits:        screen.RunTraits{IsResumable: true},
}

// isHighRate reports whether items arrive too fast to be shown individually.
func isHighRate(v screen.View) bool { return v.Knobs().Rate.PerSecond() > 30 }

// hasComparison reports whether the limiter comparison page is available. Only the lesson simulates all three
// limiters; the trace of a benchmark or a recording has no comparison.
func hasComparison(v screen.View) bool {
	return v.Settings.Kind == kinds.Throttle && v.Knobs().QPS > 0
}

// knobKeys returns the keys of the knobs that apply to the run, in display order.
func knobKeys(v screen.View) []string {
	hasWindow := v.Settings.QPS > 0 || v.Trace.KnobsAt(v.Trace.Now).QPS > 0
	keys := []string{"max-outstanding", "max-qps"}
	if hasWindow {
		keys = append(keys, "window")
	}
	if hasWindow && slices.Contains(visiblePanels(v), pipelinePanel) { // the limiter knob is unnecessary on the comparison page, which shows every algorithm
		keys = append(keys, "limiter")
	}
	if len(v.Settings.Offers) == 0 {
		keys = append(keys, "rate", "work", "jitter")
	}
	return keys
}

// visiblePanels returns the panels to draw, from top to bottom.
func visiblePanels(v screen.View) []string {
	requested := slices.DeleteFunc(v.FilterRequestedComponents(componentNames.Panels), func(panel string) bool { return panel == comparisonPanel && !hasComparison(v) })
	switch {
	case len(requested) > 0:
		return requested
	case v.H >= 40 && hasComparison(v) && v.Page != totalsPanel:
		return []string{pipelinePanel, timelinePanel, comparisonPanel}
	case v.Page == comparisonPanel:
		return []string{comparisonPanel}
	case v.H >= 30 && isHighRate(v):
		return []string{pipelinePanel, totalsPanel, timelinePanel}
	case v.H >= 30:
		return []string{pipelinePanel, timelinePanel, totalsPanel}
	case v.H >= 15 && v.W >= 70:
		return []string{pipelinePanel, v.Page}
	}
	return []string{v.Page}
}

// A viewModel holds the state that the panels of one frame share.
type viewModel struct {
	screen.View
	state        pipelineState
	primaryPanel string // the panel that shows the screen's title and caption
	// gutterWidth and margin are the widths, in columns, to the left and right of the shared time axis.
	gutterWidth, rightMarginWidth int
	axis                          chart.TimeAxis
}

// drawScreen lays out and draws the Throttle screen.
func drawScreen(c chart.Canvas, v screen.View) {
	panels := visiblePanels(v)
	f := &viewModel{View: v, state: computePipelineState(v)}
	if panels[0] == pipelinePanel {
		panels = panels[1:]
		if len(panels) == 0 {
			f.drawCaption(&c, f.buildCaption())
			f.drawPipeline(c)
			return
		}
		f.drawPipeline(c.CutTop(f.computePipelineHeight(c.H)))
	}
	f.primaryPanel = panels[0]
	weights := make([]int, len(panels))
	for i, panel := range panels {
		weights[i] = 5
		if panel == totalsPanel && !isHighRate(v) {
			weights[i] = 4
		}
	}
	const maxTimelineRows = 19 // a taller timeline would take too long to fill
	if len(panels) == 2 && panels[0] == timelinePanel && c.H > 2*maxTimelineRows {
		weights = []int{maxTimelineRows, c.H - maxTimelineRows}
	}
	areas := c.SplitRows(0, weights...)
	f.gutterWidth = 5
	if isHighRate(v) {
		f.gutterWidth = 8
	}
	f.gutterWidth = max(f.gutterWidth, len(strconv.FormatInt(f.state.Due, 10))+1)
	switch {
	case v.IsGuided:
		f.rightMarginWidth = 2 // a tour draws no labels in the margin
	case c.W >= 60:
		f.rightMarginWidth = min(max(c.W/4, 24), 44)
	}
	items := 8
	if i := slices.Index(panels, timelinePanel); i >= 0 {
		items = min(max(areas[i].H-5, items), 12)
	}
	f.axis = f.buildTimeAxis(c.W-4-f.gutterWidth-f.rightMarginWidth, items)
	for i, panel := range panels {
		screen.MarkComponent(areas[i], panel)
		switch panel {
		case comparisonPanel:
			f.drawComparison(areas[i])
		case totalsPanel:
			f.drawCounterCharts(areas[i])
		default:
			f.drawTimeline(areas[i])
		}
	}
}

// computePipelineHeight returns the height of the pipeline panel: one row per slot or window entry, limited by availableRows.
func (f *viewModel) computePipelineHeight(availableRows int) int {
	const borderAndStatusRows = 3
	return borderAndStatusRows + min(max(f.state.limits.Outstanding, f.state.limits.QPS, 3, availableRows/10), max(availableRows/7, 3), 8)
}
