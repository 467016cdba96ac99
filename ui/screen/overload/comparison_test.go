package overload_test

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	overloadscreen "github.com/takt/takt/ui/screen/overload"
	"github.com/takt/takt/ui/screen/screentest"
)

const comparedHerdKnobs = "rate 0 workers 5 work 50ms retries 8 max-queue 0 stall off"

// simulatePanelView returns the view at the end of a run with the given knobs, and a burst at 1 s if burstSize is not 0.
func simulatePanelView(t testing.TB, knobs string, burstSize int, duration time.Duration) screen.View {
	settings := screentest.NewSettings(t, kinds.Overload, strings.Fields(knobs)...)
	plan := settings.AutoplayPlan()
	if burstSize > 0 {
		plan.Changes = []rule.Change{{At: time.Second, Burst: burstSize}}
	}
	return screentest.NewView(settings, sim.Simulate(overload.NewModel(plan), duration, trace.HistoryDuration))
}

func renderPanel(draw func(chart.Canvas, screen.View), v screen.View, width, height int) string {
	c := chart.New(width, height, screentest.PlainTheme)
	draw(c, v)
	return c.String()
}

func TestComparisonMatchesRun(t *testing.T) {
	for _, c := range []struct {
		knobs                string
		burstSize, seconds   int
		expected, unexpected string // separated by "|"
	}{
		{"", 0, 5, "keeps up|no request has failed", "stall|wasted"},
		{"", 0, 10, "stalled in every lane", "not yet"},
		{"", 0, 20, "only 8.8 attempts/s: the queue is draining|the queue must drain", "denied"},
		{"", 0, 44, "load 240%|still 24 attempts/s|✓ in 24s|240 failed|still sends them all|Load shedding", "come later|no queue"},
		{"max-queue 8", 0, 44, "still 24 attempts/s|✓ in 24s|240 failed", "no queue"},
		{"max-queue 0", 0, 30, "the server has no queue|Every lane has recovered", "not yet"},
		{"rate 12 stall off", 0, 30, "goodput is 0/s|too low|at capacity|120% of capacity", "same stall"},
		{"rate 9 max-queue 0 jitter 50% stall off", 0, 60, "keeps up|Compare how many have failed", "✓"},
		{"", 100, 20, "same herd|▲herd|not yet", "breaks up"},
		{comparedHerdKnobs, 100, 30, "720 attempts, in synchronized waves|✓ all ok|100 succeeded, against 45", "LIFO"},
	} {
		v := simulatePanelView(t, c.knobs, c.burstSize, time.Duration(c.seconds)*time.Second)
		frame := renderPanel(overloadscreen.DrawComparison, v, 80, 19) + overloadscreen.BuildComparisonCaption(v)
		screentest.AssertText(t, frame, strings.Split(c.expected, "|")...)
		screentest.AssertNoText(t, frame, strings.Split(c.unexpected, "|")...)
	}
}

func TestComparisonDrawsOnlyThePastWhenRewound(t *testing.T) {
	earlier, rewound := simulatePanelView(t, "", 0, 10*time.Second), simulatePanelView(t, "", 0, 44*time.Second)
	rewound.At = earlier.At
	expected := renderPanel(overloadscreen.DrawComparison, earlier, 120, 30)
	if actual := renderPanel(overloadscreen.DrawComparison, rewound, 120, 30); actual != expected {
		t.Errorf("rewound to 10 s:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestComparisonMatchesHerdGolden(t *testing.T) {
	v := simulatePanelView(t, comparedHerdKnobs, 100, 5*time.Second)
	screentest.AssertGolden(t, "comparison-herd", renderPanel(overloadscreen.DrawComparison, v, 80, 19))
}

func TestComparisonAndUtilizationFitAnyCanvas(t *testing.T) {
	screentest.SkipIfShort(t)
	for knobs, burstSize := range map[string]int{"": 0, "work 0": 0, "rate 0 timeout off": 0, comparedHerdKnobs: 100} {
		v := simulatePanelView(t, knobs, burstSize, 15*time.Second)
		for i, size := range [][2]int{{0, 0}, {1, 1}, {5, 3}, {36, 5}, {40, 9}, {200, 4}, {107, 16}, {12, 50}} {
			v.ZoomLevel, v.At = 3*(i%3-1), v.Trace.Now*time.Duration(i%2)
			screentest.AssertFrameFits(t, renderPanel(overloadscreen.DrawComparison, v, size[0], size[1]), size[0], max(size[1], 1))
			screentest.AssertFrameFits(t, renderPanel(overloadscreen.DrawUtilization, v, size[0], size[1]), size[0], max(size[1], 1))
		}
	}
}

func BenchmarkComparison(b *testing.B) {
	v := simulatePanelView(b, "", 0, 44*time.Second)
	for b.Loop() {
		overloadscreen.DrawComparison(chart.New(160, 40, screentest.ColourTheme), v)
		overloadscreen.BuildComparisonCaption(v)
	}
}
