package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Monitor) }

func TestScreenShowsThroughputOfRealRun(t *testing.T) {
	screentest.RunSession(t, screentest.NewRealRunSettings(t), func(s screentest.Session) {
		s.AdvanceClock(1950 * time.Millisecond)
		s.PressKeys("4")
		s.AssertText("20 events", "counted", "real input has no true rate")
	})
}

func TestWindowClosesWhenBatchIsFull(t *testing.T) {
	evenSettings := screentest.NewSettings(t, kinds.Monitor, "rate", "10", "arrivals", "even", "surge", "1", "batch", "20")
	screentest.RunSession(t, evenSettings, func(s screentest.Session) {
		s.AdvanceClock(3850 * time.Millisecond)
		s.AssertText("□ 19 20 ÷ 1.9s = 10.5/s", "□ 39 none yet", "true rate", "batch 2 ", "batch 20 ")
		s.AssertNoText("batch 200")
		s.AdvanceClock(100 * time.Millisecond)
		s.AssertText("□ 0 20 ÷ 2s = 10/s", "□ 40 none yet")
	})
}

func TestCaptionReportsStaleSample(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Monitor, "batch", "1000"), func(s screentest.Session) {
		s.AdvanceClock(6500 * time.Millisecond)
		s.AssertText("The true rate is now 600/s, but the last reading says")
		s.AdvanceClock(8500 * time.Millisecond)
		s.AssertText("Silence for", "holds 970 of 1,000", "batch 1k stale")
	})
}

func TestDelayFollowsCurrentRate(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Monitor, "arrivals", "even")
	for at, expected := range map[time.Duration]string{5 * time.Second: "500ms", 8 * time.Second: "170ms", 11 * time.Second: "500ms"} {
		if actual := screentest.Render(s, screentest.Simulate(s, at)); !strings.Contains(actual, "every ~"+expected) {
			t.Errorf("at %v, expected a delay of %s in\n%s", at, expected, actual)
		}
	}
}

func TestDelaysUseOneRateWhileStreamIsIdle(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Monitor, "arrivals", "even")
	actual := screentest.RenderPage("costs", s, screentest.Simulate(s, 15500*time.Millisecond), 80, 24, screentest.PlainTheme)
	screentest.AssertText(t, actual, "Silence", "~50ms", "~100ms", "~500ms", "~5s")
}

func TestCostsIncludeSelectedBatchSize(t *testing.T) {
	for _, batch := range []int{1, 7, 100, 1_000_000_000} {
		s := screentest.NewSettings(t, kinds.Monitor, "batch", fmt.Sprint(batch))
		actual := screentest.RenderPage("costs", s, screentest.Simulate(s, 3*time.Second), 80, 24, screentest.PlainTheme)
		if strings.Count(actual, "▸") != 1 || strings.Contains(actual, "…") {
			t.Errorf("with batch size %d, expected one selected row and no truncation:\n%s", batch, actual)
		}
	}
}

func TestCaptionClaimsLowerNoiseOnlyWhenMeasured(t *testing.T) {
	for arrivals, expected := range map[string]bool{"poisson": true, "even": false} {
		s := screentest.NewSettings(t, kinds.Monitor, "arrivals", arrivals)
		if actual := screentest.Render(s, screentest.Simulate(s, 5*time.Second)); strings.Contains(actual, "calmer") != expected {
			t.Errorf("with %s arrivals, expected \"calmer\" to be shown: %t\n%s", arrivals, expected, actual)
		}
	}
}

func TestHeadlineIsZeroWhileStreamIsIdle(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Monitor)
	screentest.AssertText(t, screentest.Render(s, screentest.Simulate(s, 14900*time.Millisecond)), " 0 events a second, now", "stale")
}
