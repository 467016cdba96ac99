package ui

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/chart"
)

// A testSession drives an App as bubbletea would, inside synctest.
type testSession struct {
	*App
	t *testing.T
}

func runSession(t *testing.T, config Config, body func(testSession)) {
	t.Helper()
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		config.Theme, config.Width, config.Height = plainTheme, 80, 24
		config.StartJob = func(s *scenarios.Settings) (job.Job, error) {
			if s.Kind == kinds.Poll {
				return startPollJob(t, s), nil
			}
			// The name includes an escape sequence, which the screens must not pass to the terminal.
			const name = "sleep \x1b[2J"
			benchmark, err := job.StartBenchmark(context.Background(), job.NewSyntheticTarget(name, nil), job.BenchmarkConfig{Plan: s.Plan})
			if err == nil {
				t.Cleanup(func() { benchmark.Abort(); <-benchmark.Closed() })
			}
			return benchmark, err
		}
		app, err := New(config)
		if err != nil {
			t.Fatal(err)
		}
		defer app.Close()
		body(testSession{app, t})
	})
}

func newConfig(s *scenarios.Settings) Config { return Config{Scenes: []*scenarios.Settings{s}} }

func newTourConfig() Config {
	config := Config{IsTour: true}
	for _, name := range scenarios.TourSceneNames() {
		config.Scenes = append(config.Scenes, scenarios.MustResolveBuiltin(name))
	}
	return config
}

func (s testSession) pressKeys(names ...string) {
	for _, name := range names {
		s.handleKey(tea.KeyPressMsg{Text: name})
		s.frameKey = frameKey{}
		synctest.Wait()
		s.render()
	}
}

func (s testSession) advanceTime(d time.Duration) {
	for ; d > 0; d -= 100 * time.Millisecond {
		time.Sleep(min(d, 100*time.Millisecond))
		synctest.Wait()
		s.Update(TickMsg(time.Now()))
	}
}

func (s testSession) assertText(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(s.render()), " "), text) {
			s.t.Fatalf("no %q in\n%s", text, s.render())
		}
	}
}

func newRealRunConfig(t *testing.T) Config {
	sc := scenarios.Scenario{Kind: kinds.Run, Values: schema.Values{{Key: "target", Text: "sleep:25ms"}, {Key: "duration", Text: "20s"}}}
	s, err := sc.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return newConfig(s)
}

func (s testSession) hasText(text string) bool {
	return strings.Contains(strings.Join(strings.Fields(s.render()), " "), text)
}

func (s testSession) assertNoText(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if s.hasText(text) {
			s.t.Fatalf("%q in\n%s", text, s.render())
		}
	}
}

func (s testSession) resize(w, h int) { s.Update(tea.WindowSizeMsg{Width: w, Height: h}) }

// findZone returns the current frame's zone with the given name and index, or fails the test.
func (s testSession) findZone(name string, index int) chart.Zone {
	s.t.Helper()
	s.render()
	i := slices.IndexFunc(s.mouseZones, func(z chart.Zone) bool { return z.Name == name && z.Index == index })
	if i < 0 {
		s.t.Fatalf("no zone %s %d in\n%s", name, index, s.render())
	}
	return s.mouseZones[i]
}

func (s testSession) click(x, y int) {
	s.Update(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	synctest.Wait()
}
