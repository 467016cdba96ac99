package poll_test

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Poll) }

func TestCostsUpdateImmediatelyAfterKnobChange(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Poll), func(s screentest.Session) {
		s.AssertText("poll measured park", "waits 100ms", "worst 200ms", "day 432k", "month $7.26", "3.22k", "$2.11", "price $0.40/M")
		s.PressKeys("space", "c", "down", "down")
		s.AssertText("poll pinned park", "waits 50ms 100ms", "worst 100ms 200ms", "day 864k 432k", "month $12.44 $7.26")
		slider := s.FindZone("slider", 0)
		s.Click(slider.X+slider.W-1, slider.Y)
		s.AssertText("waits 2.5s")
		s.PressKeys("c", "left", "left", "up")
		s.AssertText("cannot drain", "grows")
		s.PressKeys("down", "r")
		s.AdvanceClock(5100 * time.Millisecond)
		s.PressKeys("space")
		for i := 0; i < 10 && !screentest.ContainsText(s.Frame(), "LMOVE got job 0"); i++ { // step back to the pickup at 5 s
			s.PressKeys(",")
		}
		s.AssertText("LMOVE got job 0")
	})
}

func TestStaggerKnobRequiresMultipleWorkers(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Poll), func(s screentest.Session) {
		s.AssertNoText("stagger")
		s.PressKeys("right", "right", "up", "right", "up")
		s.AssertText("stagger ‹on›", "waits 50ms")
	})
}

// uncachedWorkDuration is incremented on each test run to force a miss in the prediction cache, which is keyed by parameters.
var uncachedWorkDuration = 70 * time.Millisecond

func TestPredictionLoadsAsynchronouslyWhilePaused(t *testing.T) {
	uncachedWorkDuration += time.Microsecond
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Poll, "workers", "3", "work", uncachedWorkDuration.String()), func(s screentest.Session) {
		s.PressKeys("space", "right", "right")
		s.AdvanceClock(time.Second)
		s.SendKey("up")
		if actual := s.Frame(); !strings.Contains(actual, "working it out") {
			t.Errorf("expected a placeholder while the prediction is computed:\n%s", actual)
		}
		s.AdvanceClock(time.Second)
		s.AssertNoText("orking")
		s.AssertText("empty trips a second", "waits ~")
	})
}

func TestCaptionMatchesKnobValues(t *testing.T) {
	for _, c := range []struct{ knobs, expected, unexpected string }{
		{"wait-budget 150ms", "Within budget: every 300ms, $5.53 a month.", "orking"},
		{"wait-budget 150ms work 400ms", "No interval keeps", "Halve the wait"},
		{"workers 40 interval 5s rate 5 work 2s wait-budget 1s", "Within budget", "orking"},
		{"interval 5s beat 100ms", "parking no less wasteful", "off the curve"},
		{"price off", "Halve the wait", "$"},
		{"rate 1/m", "Over 99%", "100%"},
	} {
		settings := screentest.NewSettings(t, kinds.Poll, strings.Fields(c.knobs)...)
		for _, size := range [][2]int{{80, 24}, {120, 35}, {200, 55}} {
			actual := screentest.RenderPage("", settings, screentest.Simulate(settings, 5*time.Second), size[0], size[1], screentest.PlainTheme)
			if !strings.Contains(actual, c.expected) || strings.Contains(actual, c.unexpected) {
				t.Errorf("with %s, expected %q and no %q:\n%s", c.knobs, c.expected, c.unexpected, actual)
			}
		}
	}
}

func TestScreenDrawsOnlyRequestedComponents(t *testing.T) {
	settings := screentest.NewSettings(t, kinds.Poll)
	config := screentest.NewConfig(settings)
	config.Height = 18
	v := config.BuildScreenView(0, screentest.Simulate(settings, 7*time.Second))
	for _, c := range []struct{ components, expected, unexpected string }{
		{"timeline poll", "came back empty", "park"},
		{"costs poll wait", "predicted", "bill"},
		{"curve poll", "every 200ms", "park"},
		{"code wake", "BLPOP", "BLMOVE"},
	} {
		v.RequestedComponents = strings.Fields(c.components)
		actual := screentest.RenderView(v)
		if !strings.Contains(actual, c.expected) || strings.Contains(actual, c.unexpected) {
			t.Errorf("showing %s, expected %q and no %q:\n%s", c.components, c.expected, c.unexpected, actual)
		}
	}
}
