package throttle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Throttle) }

func TestExampleKeyOpensScrollableItemList(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Throttle), func(s screentest.Session) {
		s.PressKeys("e")
		s.AdvanceClock(7 * time.Second)
		s.AssertText("5 done", "waited 1.0s for a slot", "waited 4.0s for a slot", "waited 4.5s for a slot")
		s.AssertNoText("limiter", "rate", "work")
		s.PressKeys("b", "b", "b")
		s.AdvanceClock(time.Second)
		s.AssertText("throttled 16", "● 1×")
		s.AssertNoText("│ 22 ")
		s.PressKeys(strings.Split(strings.Repeat("j", 14), "")...)
		s.AssertText("│ 22 ")
	})
}

func TestOfferKeyAddsOneItem(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Throttle, "items", "1s", "max-outstanding", "1", "max-qps", "0"), func(s screentest.Session) {
		s.AdvanceClock(200 * time.Millisecond)
		s.AssertText("throttled 0")
		s.PressKeys("o")
		s.AdvanceClock(200 * time.Millisecond)
		s.AssertText("throttled 1", "full: holds item 1", "next, needs a slot")
	})
}

func TestLimiterKnobSwitchesAlgorithm(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Throttle), func(s screentest.Session) {
		s.PressKeys("right", "right", "right", "up")
		s.AdvanceClock(500 * time.Millisecond)
		s.AssertText("2 starts in each fixed 1s")
		s.PressKeys("up")
		s.AdvanceClock(100 * time.Millisecond)
		s.AssertText("bucket:", "2 tokens, refilled over 1s")
	})
}

func TestComparisonShowsPeakOfEachLimiter(t *testing.T) {
	for name, expected := range map[string][]string{
		"throttle":        {"worst 1s: 2 ✓", "worst 1s: 3 ✗", "worst 1s: 3 ✗"},
		"throttle-window": {"worst 1s: 5 ✓", "5 in 1s", "worst 1s: 9 ✗", "9 in 1s", "worst 1s: 9 ✗", "9 in 1s"},
	} {
		s := scenarios.MustResolveBuiltin(name)
		actual := screentest.RenderPage("race", s, screentest.Simulate(s, 2*time.Second), 80, 24, screentest.PlainTheme)
		remainder := actual
		for _, text := range expected {
			var found bool
			if _, remainder, found = strings.Cut(remainder, text); !found {
				t.Fatalf("%s: %q is missing or out of order:\n%s", name, text, actual)
			}
		}
	}
}

func TestPipelineHighlightsBlockingLimit(t *testing.T) {
	screentest.SkipIfShort(t)
	for _, limiter := range []string{"rolling", "fixed", "bucket"} {
		s := screentest.NewSettings(t, kinds.Throttle, "limiter", limiter, "rate", "2", "work", "1s")
		model, seen := s.NewModel(s.AutoplayPlan()), map[rule.Cause]bool{}
		for at := time.Duration(0); at < 30*time.Second; at += 50 * time.Millisecond {
			run := sim.Simulate(model, at, trace.HistoryDuration)
			lane, actual := &run.Lanes[0], screentest.Render(s, run)
			cause := lane.BlockingCauseAt(run.Now)
			seen[cause] = true
			slots := strings.Contains(actual, "┏ running")
			window := !slots && strings.Contains(actual, "┏")
			counted := strings.Contains(actual, fmt.Sprintf("throttled %d ", lane.Head.Backlog()))
			full := strings.Contains(actual, "window 2 of 2") || strings.Contains(actual, "fixed 2 of 2") || strings.Contains(actual, "bucket: 0 tokens")
			if window && !full || slots != (cause == rule.ByOutstanding) || window != (cause == rule.ByQPS) || !counted {
				t.Fatalf("%s at %v: the frame does not match the blocking cause %q:\n%s", limiter, at, cause, actual)
			}
		}
		if !seen[rule.ByOutstanding] || !seen[rule.ByQPS] {
			t.Errorf("%s: observed the causes %v, expected both limits", limiter, seen)
		}
	}
}

func TestWaitBarRetainsEarlierCauses(t *testing.T) {
	// The second item waits 1 s for the slot, and then 1 s for the window.
	s := screentest.NewSettings(t, kinds.Throttle, "items", "1s,1s", "max-outstanding", "1", "max-qps", "1", "window", "2s")
	wait := func(at time.Duration) string {
		_, row, _ := strings.Cut(screentest.Render(s, screentest.Simulate(s, at)), "\n│ 1 ")
		row = strings.TrimSpace(row)
		return row[:len(row)-len(strings.TrimLeft(row, "━┄"))]
	}
	early, middle, late := wait(900*time.Millisecond), wait(1500*time.Millisecond), wait(2900*time.Millisecond)
	if early == "" || !strings.HasPrefix(middle, early) || !strings.HasPrefix(late, middle) || !strings.Contains(late, "━┄") {
		t.Errorf("the wait bars were %q, %q and %q; expected each to extend the previous one", early, middle, late)
	}
}

func TestWaitLabelsMatchWaitBars(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Throttle)
	actual := screentest.Render(s, screentest.Simulate(s, 6200*time.Millisecond))
	for _, row := range strings.Split(actual, "\n") {
		slot := strings.Contains(row, "s for a slot") || strings.Contains(row, "both limits")
		window := strings.Contains(row, "s for the window") || strings.Contains(row, "both limits")
		if slot && !strings.Contains(row, "━") || window && !strings.Contains(row, "┄") {
			t.Errorf("the label does not match the wait bar in %s", row)
		}
	}
	screentest.AssertText(t, actual, "waited 31ms for the window", "mostly for a slot", "time left", "time so far")
}

func TestScreenDrawsOnlyRequestedComponents(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Throttle)
	config := screentest.NewConfig(s)
	config.Height = 18
	v := config.BuildScreenView(0, screentest.Simulate(s, 5*time.Second))
	for _, c := range []struct{ components, expected, unexpected string }{
		{"machine queue slots", "running 3 of 3", "window 2 of 2"},
		{"timeline", "next, needs", "throttled"},
		{"race fixed", "fixed window", "bucket"},
		{"totals", "starts in 1s", "waited"},
	} {
		v.RequestedComponents = strings.Fields(c.components)
		if actual := screentest.RenderView(v); !strings.Contains(actual, c.expected) || strings.Contains(actual, c.unexpected) {
			t.Errorf("showing %s, expected %q and no %q:\n%s", c.components, c.expected, c.unexpected, actual)
		}
	}
}

func TestFrameFitsAtExtremeKnobValues(t *testing.T) {
	for _, knobs := range []string{
		"rate 1/m", "work 0", "max-qps 0 max-outstanding 0", "window 1ms", "window 24h", "items 0s", "items 1h@1h",
		"rate 20k work 1ms max-qps 10000 max-outstanding 0 limiter bucket", "rate 5k max-qps 1000000 max-outstanding 512",
	} {
		s := screentest.NewSettings(t, kinds.Throttle, strings.Fields(knobs)...)
		run := screentest.Simulate(s, 3*time.Second)
		for _, page := range screentest.ListPages(s, run) {
			for _, size := range [][2]int{{80, 24}, {120, 35}, {200, 55}} {
				actual := screentest.RenderPage(page, s, run, size[0], size[1], screentest.PlainTheme)
				screentest.AssertFrameFits(t, actual, size[0], size[1])
				if strings.Contains(actual, "…") {
					t.Errorf("text is truncated with %s:\n%s", knobs, actual)
				}
			}
		}
	}
}

func TestScreenShowsItemsOfRealRun(t *testing.T) {
	screentest.RunSession(t, screentest.NewRealRunSettings(t), func(s screentest.Session) {
		s.AdvanceClock(1950 * time.Millisecond)
		s.PressKeys("2")
		s.AssertText("20 done")
		s.AssertNoText("race")
	})
}
