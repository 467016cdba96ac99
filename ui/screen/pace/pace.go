// Package pace draws the screen that shows three loops at one rate, with their backlogs and catch-up bursts.
package pace

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's components, other than its lanes.
const (
	lanesComponent        = "lanes"
	sleepChartComponent   = "sleeps"
	codeComponent         = "code"
	backlogChartComponent = "debt"
	captionComponent      = "words"

	loopNameComponent       = "name"
	rateComponent           = "rate"
	backlogComponent        = "owed"
	dueTimesComponent       = "due"
	variableValuesComponent = "values" // the variable values next to the code
)

const (
	loopsPage   = "loops"
	backlogPage = "debt"
)

// Screen is the Pace tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Pace,
	Name: "Pace",
	Description: "Three loops do the same work. Sleeping a fixed time is always slow. Subtracting the work's time " +
		"still loses every overrun. Only a running due time gets lost time back.",
	Glossary: []screen.GlossaryEntry{
		{Term: "turn", Definition: "one time round a loop: work, then sleep"},
		{Term: "interval", Definition: "the time between turns at the rate asked for"},
		{Term: "due", Definition: "when a turn should start"},
		{Term: "owed", Definition: "due, but not started yet; together, the debt"},
		{Term: "stall", Definition: "a turn whose work takes far too long"},
		{Term: "hiccup", Definition: "a stall that comes by itself now and then"},
		{Term: "generator stall", Definition: "the loop itself is frozen, and starts nothing"},
		{Term: "back to back", Definition: "turns with no sleep between them"},
		{Term: "overhead", Definition: "time that a turn spends outside the work"},
		{Term: "jitter", Definition: "how much the work's time varies"},
		{Term: "max lag", Definition: "catch up skips a turn more overdue than this"},
	},
	Draw:         drawScreen,
	Pages:        []screen.Page{{Name: loopsPage}, {Name: backlogPage}},
	VisiblePages: visiblePages,
	InitialState: screen.ViewState{SelectedLane: int(rule.CatchUp)},
	Components: screen.ComponentNames{
		Panels:  []string{lanesComponent, sleepChartComponent, codeComponent, backlogChartComponent, captionComponent},
		Lanes:   []string{rule.FixedSleep.String(), rule.SubtractWork.String(), rule.CatchUp.String()},
		Columns: []string{loopNameComponent, rateComponent, backlogComponent, dueTimesComponent, variableValuesComponent},
	},
	FooterKeys:       []string{"left", "up", "s", "space", "j", "v", "c", "e", ".", "]", "z", "g"},
	KnobKeys:         knobKeys,
	ViewOptions:      []screen.ViewOption{{Key: "code", Label: "code", FormatValue: func(v screen.View) string { return formatLoopName(selectedLoop(v)) }, Adjust: selectNextLoop}},
	Bindings:         keyBindings,
	MouseHandlers:    mouseHandlers,
	SupportsBaseline: func(screen.View) bool { return true },
	SupportsZoom:     func(v screen.View) bool { return v.Page != backlogPage || canShowBothPages(v) },
	StallDuration: func(rate rule.Rate) time.Duration {
		return min(max(time.Second, 4*rate.Interval()), time.Hour)
	},
}

// knobKeys returns the keys of the knobs that apply to the visible loops, in display order.
func knobKeys(v screen.View) []string {
	visible := v.VisibleLanes()
	keys := []string{"rate"}
	if len(visible) > 1 {
		keys = append(keys, "code")
	}
	keys = append(keys, "work", "hiccup")
	if slices.Contains(visible, int(rule.CatchUp)) {
		keys = append(keys, "max-lag")
	}
	return append(keys, "overhead", "jitter")
}

// canShowBothPages reports whether the canvas is large enough to show the loops page and the backlog page together.
func canShowBothPages(v screen.View) bool { return v.W >= 116 && v.H >= 28 }

// visiblePages returns the pages that a large canvas shows together, or nil if only one page fits.
func visiblePages(v screen.View) []string {
	if canShowBothPages(v) {
		return []string{loopsPage, backlogPage}
	}
	return nil
}

func formatLoopName(loop rule.LoopStrategy) string {
	return strings.ReplaceAll(loop.String(), "-", " ")
}

// selectedLoop returns the loop that the code and caption panels explain: the user's selection if it is visible, and
// otherwise the last visible loop.
func selectedLoop(v screen.View) rule.LoopStrategy {
	visible := v.VisibleLanes()
	if slices.Contains(visible, v.SelectedLane) {
		return rule.LoopStrategy(v.SelectedLane)
	}
	return rule.LoopStrategy(visible[len(visible)-1])
}

// selectNextLoop selects the next visible loop, or the previous one if up is true.
func selectNextLoop(c *screen.ActionContext, up bool) {
	visible := c.View.VisibleLanes()
	next := slices.Index(visible, int(selectedLoop(c.View))) + 1
	if up {
		next += len(visible) - 2
	}
	c.State.SelectedLane = visible[next%len(visible)]
}
