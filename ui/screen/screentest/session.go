package screentest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/chart"
)

// A Session sends input to a running dashboard as bubbletea would, on the fake clock of testing/synctest.
type Session struct {
	app *ui.App
	t   *testing.T
}

// RunSession opens an 80x24 dashboard on settings, calls body, and closes the dashboard.
// Settings that are not simulated run against the engine's synthetic server.
func RunSession(t *testing.T, settings *scenarios.Settings, body func(Session)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		config := NewConfig(settings)
		config.StartJob = func(s *scenarios.Settings) (job.Job, error) {
			// The name includes an escape sequence, which the screens must not pass to the terminal.
			const name = "sleep \x1b[2J"
			benchmark, err := job.StartBenchmark(context.Background(), job.NewSyntheticTarget(name, nil), job.BenchmarkConfig{Plan: s.Plan})
			if err == nil {
				t.Cleanup(func() { benchmark.Abort(); <-benchmark.Closed() })
			}
			return benchmark, err
		}
		app, err := ui.New(config)
		if err != nil {
			t.Fatal(err)
		}
		defer app.Close()
		body(Session{app, t})
	})
}

// NewRealRunSettings returns the settings of a real, 20-second benchmark of a 25 ms sleep.
func NewRealRunSettings(t *testing.T) *scenarios.Settings {
	t.Helper()
	values := schema.Values{{Key: "target", Text: "sleep:25ms"}, {Key: "duration", Text: "20s"}}
	settings, err := scenarios.Scenario{Kind: kinds.Run, Values: values}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

var keyCodesByName = map[string]rune{
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "end": tea.KeyEnd, "space": tea.KeySpace,
}

// SendKey sends a press of the named key, without waiting for any resulting background work.
func (s Session) SendKey(name string) {
	if code, ok := keyCodesByName[name]; ok {
		s.app.Update(tea.KeyPressMsg{Code: code})
		return
	}
	s.app.Update(tea.KeyPressMsg{Text: name})
}

// PressKeys sends each named key, waits until all goroutines are idle, and draws a frame.
func (s Session) PressKeys(names ...string) {
	for _, name := range names {
		s.SendKey(name)
		synctest.Wait()
		s.Frame()
	}
}

// Click presses the left mouse button at column x and row y.
func (s Session) Click(x, y int) {
	s.app.Update(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	synctest.Wait()
}

// AdvanceClock moves the fake clock forward by duration, and sends the dashboard a tick every 100 ms.
func (s Session) AdvanceClock(duration time.Duration) {
	const tickInterval = 100 * time.Millisecond
	for ; duration > 0; duration -= tickInterval {
		time.Sleep(min(duration, tickInterval))
		synctest.Wait()
		s.app.Update(ui.TickMsg(time.Now()))
	}
}

// Frame returns the text that the dashboard currently shows.
func (s Session) Frame() string { return s.app.View().Content }

// AssertText fails the test unless the current frame contains each of texts.
func (s Session) AssertText(texts ...string) {
	s.t.Helper()
	AssertText(s.t, s.Frame(), texts...)
}

// AssertNoText fails the test if the current frame contains any of texts.
func (s Session) AssertNoText(texts ...string) {
	s.t.Helper()
	AssertNoText(s.t, s.Frame(), texts...)
}

// FindZone returns the current frame's zone with the given name and index, or fails the test.
func (s Session) FindZone(name string, index int) chart.Zone {
	s.t.Helper()
	frame, zones := s.Frame(), s.app.Zones()
	i := slices.IndexFunc(zones, func(z chart.Zone) bool { return z.Name == name && z.Index == index })
	if i < 0 {
		s.t.Fatalf("no zone %q with index %d in\n%s", name, index, frame)
	}
	return zones[i]
}
