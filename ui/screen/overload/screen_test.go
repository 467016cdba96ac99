package overload_test

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Overload) }

func TestGoldenSystemPage(t *testing.T) {
	for name, c := range map[string]struct {
		knobs string
		at    time.Duration
	}{
		"collapse":      {"", 20 * time.Second},
		"bounded-stall": {"max-queue 8", 11 * time.Second},
		"lifo":          {"queue-order lifo", 16 * time.Second},
		"budget":        {"retry-budget 10%", 20 * time.Second},
		"many-workers":  {"rate 160 workers 80", 14 * time.Second},
	} {
		settings := screentest.NewSettings(t, kinds.Overload, strings.Fields(c.knobs)...)
		screentest.AssertGolden(t, "system-"+name, screentest.Render(settings, screentest.Simulate(settings, c.at+150*time.Millisecond)))
	}
}

func TestKeysStallSendHerdAndRestoreGoodput(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Overload, "stall", "off"), func(s screentest.Session) {
		s.AdvanceClock(2 * time.Second)
		s.AssertText("Healthy", "retries ‹2›")
		s.PressKeys("s")
		s.AdvanceClock(3 * time.Second)
		s.AssertText("server stalled", "abandoned")
		s.AdvanceClock(5 * time.Second)
		s.AssertText("metastable failure", "goodput 0")
		s.PressKeys("c", "right", "right", "right", "right", "up")
		s.AdvanceClock(5 * time.Second)
		s.AssertText("Recovered", "LIFO serves the newest", "pinned goodput")
		s.PressKeys("b")
		s.AdvanceClock(200 * time.Millisecond)
		s.AssertText("herd", "burst of 40")
	})
}

func TestChartKeepsLatestStallOnScreen(t *testing.T) {
	settings := screentest.NewSettings(t, kinds.Overload)
	screentest.AssertText(t, screentest.Render(settings, screentest.Simulate(settings, 44*time.Second)), "╵0s", "╯ stall")
}

func TestClickOnChartRewinds(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Overload, "stall", "4s@2s"), func(s screentest.Session) {
		s.AdvanceClock(4 * time.Second)
		s.AssertText("server stalled")
		zone := s.FindZone("timeline", 0)
		s.Click(zone.X+2, zone.Y)
		s.AssertText("Healthy", "1.5s")
	})
}

func TestScreenDrawsOnlyRequestedComponents(t *testing.T) {
	settings := screentest.NewSettings(t, kinds.Overload)
	v := screentest.NewView(settings, screentest.Simulate(settings, 16*time.Second))
	v.HasCaption = true
	for _, c := range []struct{ components, expected, unexpected string }{
		{"clients queue", "abandoned", "workers"},
		{"workers chart", "wasted work", "clients"},
		{"chart", "capacity 10", "FIFO"},
		{"policies", "backoff", "clients"},
	} {
		v.RequestedComponents = strings.Fields(c.components)
		frame := screentest.RenderView(v)
		screentest.AssertText(t, frame, c.expected)
		screentest.AssertNoText(t, frame, c.unexpected)
	}
}
