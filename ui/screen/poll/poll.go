// Package poll draws the screen that shows the cost of polling a queue, against blocking on it.
package poll

import (
	"slices"

	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's pages and panels.
const (
	costsPage  = "costs"
	codePage   = "code"
	notifyPage = "wake"

	timelineComponent = "timeline"
	costsComponent    = "costs"
	curveComponent    = "curve"
	codeComponent     = "code"
)

// laneLabels holds the displayed name of each lane, indexed by [poll.Strategy].
var laneLabels = [...]string{"poll", "park", "wake"}

// Screen is the Poll tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Poll,
	Name: "Poll",
	Description: "Three queues get the same jobs. One worker looks and sleeps, one parks on its queue, and one parks on a signal. " +
		"Turn the knobs to your own figures, and read off the wait, the waste and the bill.",
	Draw:             drawScreen,
	Pages:            []screen.Page{{Name: costsPage}, {Name: codePage, FooterHint: "show code"}, {Name: notifyPage, FooterHint: "why a beat"}},
	VisiblePages:     visiblePages,
	KnobKeys:         knobKeys,
	SupportsBaseline: func(v screen.View) bool { return newViewModel(v).showsCosts },
	FooterKeys:       []string{"left", "up", "v", "c", "space", "."},
	MouseHandlers:    []screen.MouseHandler{{ZoneName: sliderZone, IsDraggable: true, OnClick: handleSliderClick, OnWheel: func(c *screen.ActionContext, up bool) { c.AdjustKnob("interval", up) }}},
	Components: screen.ComponentNames{
		Panels:  []string{timelineComponent, costsComponent, curveComponent, codeComponent},
		Lanes:   []string{poll.Poll.String(), poll.Block.String(), poll.Notify.String()},
		Columns: []string{"wait", "worst", "waste", "bill"},
	},
	Glossary: []screen.GlossaryEntry{
		{Term: "trip", Definition: "one request to the queue; it is empty if it brings nothing"},
		{Term: "wait", Definition: "from a job's arrival until a worker picks it up"},
		{Term: "park", Definition: "ask once, and let the queue answer when a job comes; the block lane in reports"},
		{Term: "wake", Definition: "empty the queue, then park until a signal or the next beat"},
		{Term: "upkeep", Definition: "a worker's chores, such as renewing a lease"},
		{Term: "beat", Definition: "when a parked worker comes back for its upkeep; a time-out counts as an empty trip"},
		{Term: "predicted", Definition: "the long run, by formula; ~ marks a simulated figure, and + a wait that grows if jobs queue"},
		{Term: "bill", Definition: "30 days of all trips, at the price of a million"},
		{Term: "wait budget", Definition: "the longest mean wait that will do"},
		{Term: "stagger", Definition: "keep the workers' looks evenly spread"},
		{Term: "loop", Definition: "drain sleeps only after an empty trip; tick looks once an interval"},
	},
	RevisionCounter: poll.BackgroundResultCount,
}

// visiblePages returns the pages that a large canvas shows together, or nil if only one page fits.
func visiblePages(v screen.View) []string {
	switch {
	case v.W >= 110 && v.H >= 40:
		return []string{costsPage, codePage, notifyPage}
	case v.W >= 110 && v.H >= 32 && v.Page != notifyPage:
		return []string{costsPage, codePage}
	}
	return nil
}

// knobKeys returns the keys of the knobs that apply to the visible lanes, in display order.
func knobKeys(v screen.View) []string {
	s := newViewModel(v)
	keys := []string{"beat", "rate", "workers", "work", "price"}
	if s.hasLane(poll.Poll) {
		keys = []string{"interval", "rate", "workers", "stagger", "price", "wait-budget", "work", "loop", "beat"}
	}
	singleWorker := poll.ConfigOf(v.Trace.KnobsAt(v.Trace.Now)).Workers == 1
	return slices.DeleteFunc(keys, func(key string) bool {
		return key == "stagger" && singleWorker || (key == "price" || key == "wait-budget") && !s.showsCosts
	})
}

// A viewModel holds a view, and the lanes and panels to draw for that view.
type viewModel struct {
	screen.View
	params    poll.Config // the parameters in effect at the cursor
	predictor poll.Predictor
	lanes     []poll.Strategy

	showsTimeline, showsCosts, showsCurve, showsCode bool
	isNotifyPage                                     bool // the current page explains the poll.Notify strategy
}

// newViewModel selects the lanes and panels to draw from v's page, size and requested components.
func newViewModel(v screen.View) *viewModel {
	s := &viewModel{
		View: v, params: poll.ConfigOf(v.Knobs()), predictor: poll.Predictor{Arrivals: v.Settings.Arrivals, NonBlocking: v.IsNonBlocking},
		lanes: []poll.Strategy{poll.Poll, poll.Block, poll.Notify}, showsTimeline: true,
	}
	isRequested := func(component string) bool { return slices.Contains(v.RequestedComponents, component) }
	switch {
	case len(visiblePages(v)) > 0:
		s.showsCosts, s.showsCurve, s.showsCode = true, true, true
	case v.Page == codePage:
		s.showsCode = true
	case v.Page == notifyPage:
		s.showsCosts, s.showsCode, s.isNotifyPage = true, true, true
		s.lanes = s.lanes[poll.Block:]
	default:
		s.showsCosts, s.showsCurve = true, true
		s.lanes = s.lanes[:poll.Notify]
	}
	if slices.ContainsFunc(v.Screen.Components.Panels, isRequested) {
		s.showsTimeline = isRequested(timelineComponent)
		s.showsCosts = isRequested(costsComponent)
		s.showsCurve = isRequested(curveComponent)
		s.showsCode = isRequested(codeComponent)
	}
	if slices.ContainsFunc(v.Screen.Components.Lanes, isRequested) {
		s.lanes = nil
		for _, lane := range v.VisibleLanes() {
			s.lanes = append(s.lanes, poll.Strategy(lane))
		}
		s.showsCurve = s.showsCurve && (s.hasLane(poll.Poll) || isRequested(curveComponent))
	}
	return s
}

func (s *viewModel) hasLane(lane poll.Strategy) bool { return slices.Contains(s.lanes, lane) }

// drawScreen lays out and draws the Poll screen.
func drawScreen(c chart.Canvas, v screen.View) {
	s := newViewModel(v)
	codeBelow := s.showsCode && s.showsCosts && !s.isNotifyPage
	if s.showsTimeline {
		s.drawTimeline(c.CutTop(s.computeTimelineHeight(c.H, codeBelow)))
	}
	if codeBelow {
		s.drawCode(c.CutBottom(min(max(c.H-15, codePanelRows), codePanelRows+4, c.H/2)), s.lanes)
	}
	switch {
	case s.showsCode && !s.showsCosts && !s.showsCurve:
		s.drawCode(c, s.lanes)
	case s.showsCode && !codeBelow && c.W >= 76:
		s.drawCode(c.CutLeft(c.W*2/5), s.lanes[len(s.lanes)-1:])
	}
	switch {
	case s.showsCosts && s.showsCurve && c.W >= 76:
		costs := c.CutLeft(min(c.W*23/40, max(84, c.W*9/20)))
		s.drawTradeoffCurve(c) // drawn first so that the table's predictions, requested last, are computed first
		s.drawCostPanel(costs)
	case s.showsCosts:
		s.drawCostPanel(c)
	case s.showsCurve:
		s.drawTradeoffCurve(c)
	}
}

// computeTimelineHeight returns the number of rows allocated to the timeline. When height is small, the cost table has
// priority.
func (s *viewModel) computeTimelineHeight(height int, codeBelow bool) int {
	if !s.showsCosts && !s.showsCurve && !s.showsCode {
		return height
	}
	minRows := len(s.lanes) + 4
	rowsBelow := codePanelRows
	if s.showsCosts {
		rowsBelow = len(s.buildCostRows()) + 3
	}
	switch {
	case codeBelow:
		return max(height*7/20, minRows)
	case height < minRows+rowsBelow && s.showsCosts:
		return 0
	}
	return max(min(height*9/20, height-rowsBelow), minRows)
}
