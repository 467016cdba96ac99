// Package overload draws the screen that shows how timeouts and retries sustain an overload.
package overload

import (
	"slices"
	"strconv"
	"time"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's pages and panels.
const (
	systemPage      = "system"
	comparePage     = "compare"
	utilizationPage = "utilization"

	clientsComponent  = "clients"
	queueComponent    = "queue"
	workersComponent  = "workers"
	chartComponent    = "chart"
	policiesComponent = "policies"
	curveComponent    = "curve"
)

var panelNames = []string{clientsComponent, queueComponent, workersComponent, chartComponent, policiesComponent, curveComponent}

// Screen is the Overload tab of the dashboard.
var Screen = &screen.Screen{
	Kind: kinds.Overload,
	Name: "Overload",
	Description: "Clients time out and retry, and the server still works on the attempts that they abandoned. " +
		"A short stall then becomes a long outage. Adjust one knob to end it.",
	Glossary: []screen.GlossaryEntry{
		{Term: "attempt", Definition: "one try of a request: the first, or a retry"},
		{Term: "abandoned", Definition: "its client timed out; the server does not know, so its work is wasted"},
		{Term: "goodput", Definition: "responses per second that arrive before the timeout"},
		{Term: "capacity", Definition: "workers ÷ service time; utilization is the fraction in use"},
		{Term: "metastable", Definition: "a failure that outlasts its trigger, because retries sustain it"},
		{Term: "backoff", Definition: "a delay before each retry; jitter makes it random"},
		{Term: "retry budget", Definition: "a retry takes a token; each new request adds a fraction of one"},
		{Term: "load shedding", Definition: "rejecting some attempts at once, so that the rest succeed"},
		{Term: "FIFO, LIFO", Definition: "the queue serves its oldest, or its newest, attempt first"},
		{Term: "herd", Definition: "many requests at the same instant (a thundering herd)"},
	},
	Draw: drawScreen,
	Pages: []screen.Page{
		{Name: systemPage},
		{Name: comparePage, FooterHint: "compare fixes", IsAvailable: hasComparison},
		{Name: utilizationPage},
	},
	Components:       screen.ComponentNames{Panels: panelNames},
	KnobKeys:         listKnobKeys,
	SupportsBaseline: func(v screen.View) bool { return slices.Contains(listVisiblePanels(v), chartComponent) },
	SupportsZoom:     func(v screen.View) bool { return v.Page != utilizationPage },
	FooterKeys:       []string{"left", "up", "s", "v", "b", "space", "c", "e"},
	Bindings: []screen.KeyBinding{{
		Keys:        key.NewBinding(key.WithKeys("b"), key.WithHelp("b", "send a herd of requests")),
		FooterHint:  "herd",
		IsAvailable: func(v screen.View) bool { return !v.IsGuided && v.AcceptsChange("burst", "1") },
		Action:      sendHerd,
	}},
	MouseHandlers:   []screen.MouseHandler{{ZoneName: timelineZone, OnClick: seekToColumn}},
	StallDuration:   func(rule.Rate) time.Duration { return 4 * time.Second },
	RevisionCounter: overload.BackgroundResultCount,
	Traits:          screen.RunTraits{StallHelp: "stall the server"},
}

// hasComparison reports whether the run has a simulated lane for each policy.
func hasComparison(v screen.View) bool {
	return len(v.Trace.Lanes) > 0 && len(overload.ComparisonOf(v.Trace)) > 0
}

// sendHerd adds as many requests as the server completes in a few seconds.
func sendHerd(c *screen.ActionContext) {
	const herdSeconds, minHerdSize, maxHerdSize = 4, 10, 100_000
	config := overload.ConfigOf(c.View.Trace.KnobsAt(c.View.Trace.Now))
	size := 100
	if config.Rate != (rule.Rate{}) && config.Workers > 0 {
		size = int(min(max(herdSeconds*config.Capacity(), minHerdSize), maxHerdSize))
	}
	c.ApplyChange("burst", strconv.Itoa(size))
}

// listKnobKeys returns the keys of the knobs that have an effect, in display order.
func listKnobKeys(v screen.View) []string {
	if v.Page == utilizationPage {
		return []string{"rate", "workers", "work", "work-distribution", "jitter", "timeout", "retries", "max-queue"}
	}
	keys := []string{"retries", "backoff", "timeout", "max-queue", "queue-order", "retry-budget", "queue-timeout", "rate", "workers", "work", "work-distribution"}
	config := overload.ConfigOf(v.Trace.KnobsAt(v.Trace.Now))
	if config.Distribution == overload.Uniform {
		keys = append(keys, "jitter")
	}
	if config.Backoff.Strategy != rule.NoBackoff {
		keys = append(keys, "backoff-base", "backoff-cap")
	}
	return keys
}
