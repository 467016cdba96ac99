package bench_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/screen/screentest"
	"github.com/takt/takt/ui/theme"
)

func newView(s *scenarios.Settings, run *trace.Trace, show ...string) screen.View {
	v := screentest.NewView(s, run)
	v.RequestedComponents = show
	return v
}

// assertScreenText checks that the rendered screen of v contains each of texts. A text prefixed with "!" must be absent
// instead.
func assertScreenText(t *testing.T, v screen.View, texts ...string) {
	t.Helper()
	actual := screentest.RenderView(v)
	for _, text := range texts {
		text, absent := strings.CutPrefix(text, "!")
		if strings.Contains(strings.Join(strings.Fields(actual), " "), text) == absent {
			t.Errorf("expected presence of %q to be %t in\n%s", text, !absent, actual)
		}
	}
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Run) }

func TestPauseCreatesNoBacklog(t *testing.T) {
	screentest.RunSession(t, screentest.NewRealRunSettings(t), func(s screentest.Session) {
		s.AdvanceClock(1950 * time.Millisecond)
		s.PressKeys("space")
		s.AdvanceClock(5 * time.Second)
		s.AssertText("paused", "no debt", "20 due", "queued 0")
		s.PressKeys("space")
		s.AdvanceClock(19 * time.Second)
		s.AssertText("done", "200 due", "ok 200", "Finished.")
		s.AssertNoText("skipped")
	})
}

func TestMetricsShowRecentAndWholeRunValues(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "rate", "600", "jitter", "0%")
	plan := s.AutoplayPlan()
	plan.Changes = append(plan.Changes, rule.Change{At: 2 * time.Second, Turn: func(k *rule.Knobs) { k.Rate = screentest.NewSettings(t, kinds.Run).Rate }})
	run := sim.Simulate(s.NewModel(plan), 20*time.Second, trace.HistoryDuration)
	runP99 := run.Lanes[0].Head.Summary.Response.P99
	if runP99 < time.Second {
		t.Fatalf("the run's p99 is %v, expected at least 1s", runP99)
	}
	assertScreenText(t, newView(s, run, "figures", "response"), "users wait, p99", "run: "+runP99.Round(10*time.Millisecond).String())
	assertScreenText(t, newView(s, run), "100 of 100 asked │", "│ 4ms last 2s ││ 4ms last 2s │")
}

func TestServerStallShowsInResponseTime(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "stall", "2s@3s")
	during := screentest.Simulate(s, 4505*time.Millisecond)
	assertScreenText(t, newView(s, during), "1.5s unanswered", "150 requests queued", "oldest unanswered")
	assertScreenText(t, newView(s, during, "queue"), "150 queued, the first for 1.5s", "server, frozen", "over 1s", "!How long")

	after := screentest.Simulate(s, 9*time.Second)
	assertScreenText(t, newView(s, after), "queued behind a 2s freeze", "!s unanswered")
	assertScreenText(t, newView(s, after, "service"), "server, p99", "!users wait", "!queued behind", "!oldest unanswered")

	rewound := newView(s, after)
	rewound.At = during.Now
	assertScreenText(t, rewound, "1.5s unanswered", "150 requests queued", "!behind a 2s")
}

func TestHungRequestsAreShownWithoutBacklog(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "stall", "5s@3s", "max-outstanding", "1000")
	assertScreenText(t, newView(s, screentest.Simulate(s, 6005*time.Millisecond)), "3s unanswered", "0 of 100 asked", "301 requests in flight", "frozen")
}

func TestGoodputIsGreenOnlyAtTargetRate(t *testing.T) {
	green, _ := screentest.ColourTheme.RGB(theme.Work | theme.Bold)
	for rate, expected := range map[string]bool{"100": true, "400": false} {
		s := screentest.NewSettings(t, kinds.Run, "rate", rate)
		for cell := range screentest.DrawView(newView(s, screentest.Simulate(s, 5*time.Second)), screentest.ColourTheme).SubCanvas(2, 1, 1, 1).Cells() {
			if (cell.Foreground == green) != expected {
				t.Errorf("at %s/s, %c has the colour %v; expected green: %t", rate, cell.Glyph, cell.Foreground, expected)
			}
		}
	}
}

func TestQueueLabelDistinguishesPeakBacklog(t *testing.T) {
	s := scenarios.MustResolveBuiltin("run-rush")
	assertScreenText(t, newView(s, screentest.Simulate(s, 16*time.Second)), "555 queued at the peak", "catching up", "ramp to 500/s", "!asked")
}

func TestGoodputIsNotOverstatedAtLowRate(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "rate", "1/m")
	assertScreenText(t, newView(s, screentest.Simulate(s, 3*time.Second)), "0.02 of 0.02")
}

func TestStatusShowsVerdictOfEachGate(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "target", "sleep:4ms", "duration", "2s", "fail-if", "p99>1ms", "fail-if", "errors>1%")
	assertScreenText(t, newView(s, screentest.Simulate(s, time.Second)), "1.0s to go, then 2 gates")
	assertScreenText(t, newView(s, screentest.Simulate(s, time.Minute)), "gate p99>1ms failed", "gate errors>1% passed", "Finished.", "!last 2s")
}

func TestRequestTableHasRowPerRequest(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run)
	plan := s.AutoplayPlan()
	mix, err := rule.NewMix([]rule.Group{{Name: "item", Weight: 7}, {Name: "search", Weight: 2}, {Name: "order", Weight: 1}}...)
	if err != nil {
		t.Fatal(err)
	}
	plan.Mix = mix
	run := sim.Simulate(sim.NewBenchmark(plan, nil), 10*time.Second, trace.HistoryDuration)
	assertScreenText(t, newView(s, run), "item 70% 700 0", "search 20% 200 0", "order 10% 100 0", "!slowest")

	slowSettings := screentest.NewSettings(t, kinds.Run, "work", "40ms", "rate", "10")
	run.Lanes[0].Accounts[2].Service = screentest.Simulate(slowSettings, 2*time.Second).Lanes[0].Accounts[0].Service
	assertScreenText(t, newView(s, run), "slowest: search", "▸ search")
}

func TestHeatMapDrawsRecordingWithoutHistograms(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "stall", "2s@3s")
	run := screentest.Simulate(s, 9*time.Second)
	v := newView(s, run, "heat")
	expected := screentest.RenderView(v)
	lane := &run.Lanes[0]
	lane.Accounts = nil
	lane.Head.Latencies = nil
	lane.Frames = slices.Clone(lane.Frames)
	for i := range lane.Frames {
		lane.Frames[i].Latencies = nil
	}
	v.IsReplay = true
	countHeatCells := func(text string) int {
		return strings.Count(text, "█") + strings.Count(text, "▓") + strings.Count(text, "░")
	}
	if actual := screentest.RenderView(v); countHeatCells(actual) < countHeatCells(expected)*9/10 {
		t.Errorf("the heat map has too few cells; from items:\n%s\nfrom histograms:\n%s", actual, expected)
	}
	v.RequestedComponents = nil
	assertScreenText(t, v, "users wait, max", "Times, whole run", "!users wait, p99")
}

func TestErrorsPageShowsResponsesAndPhases(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "timeout", "1ms")
	run := *sim.Simulate(s.NewModel(s.AutoplayPlan()), 3*time.Second, trace.HistoryDuration)
	newHistogram := func(d time.Duration) trace.Histogram {
		var c trace.Collector
		c.Add(d)
		return c.Snapshot()
	}
	run.Traffic = &trace.Traffic{
		Connections: 1, BytesIn: 1500, TLS: newHistogram(150 * time.Millisecond), FirstByte: newHistogram(time.Millisecond),
		Samples: []trace.FailureSample{{Outcome: "timeout", Text: "the stock service " + strings.Repeat("is slow ", 40)}},
	}
	v := newView(s, &run)
	v.Page = "errors"
	assertScreenText(t, v, "✗ timeout", "the stock service is slow", "TLS 1 150ms", "1 new connection, 1.5 kB in", "!DNS")
	for v.W = 0; v.W < 140; v.W += 13 {
		for v.H = 0; v.H < 45; v.H++ {
			if actual := screentest.RenderView(v); v.W >= 40 && v.H >= 15 && !strings.Contains(actual, "✗ timeout") {
				t.Errorf("the failure is not shown at %dx%d:\n%s", v.W, v.H, actual)
			}
		}
	}
}

func TestRateScaleIgnoresASkippedBacklog(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Run, "rate", "600", "jitter", "0%")
	plan := s.AutoplayPlan()
	plan.Changes = append(plan.Changes, rule.Change{At: 8 * time.Second, Turn: func(k *rule.Knobs) { k.MaxLag = 100 * time.Millisecond }})
	run := sim.Simulate(s.NewModel(plan), 10*time.Second, trace.HistoryDuration)
	if skipped := run.Lanes[0].Head.Skipped; skipped < 2000 {
		t.Fatalf("skipped %d requests, expected at least 2000", skipped)
	}
	assertScreenText(t, newView(s, run), "ok/s, 0 to 1k")
}
