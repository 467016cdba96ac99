package ui

import (
	"fmt"
	"image/color"
	"strings"
	"testing"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// installStubScreen replaces the Pace screen, for the duration of the test, with a stub that prints its view as text.
func installStubScreen(t *testing.T) {
	t.Helper()
	pace := lookupScreen(kinds.Pace)
	original := *pace
	t.Cleanup(func() { *pace = original })
	*pace = screen.Screen{
		Kind: kinds.Pace, Name: "Probe", Description: "It writes what it is given.",
		Glossary: []screen.GlossaryEntry{{Term: "probe", Definition: "a screen for tests"}},
		Pages:    []screen.Page{{Name: "near"}, {Name: "far", FooterHint: "look far"}},
		VisiblePages: func(v screen.View) []string {
			if v.W >= 120 {
				return []string{"near", "far"}
			}
			return nil
		},
		KnobKeys: func(v screen.View) []string {
			if v.Page == "near" {
				return []string{"rate", "work"}
			}
			return []string{"work"}
		},
		SupportsBaseline: func(screen.View) bool { return true },
		FooterKeys:       []string{"o", "v", "c"},
		Bindings: []screen.KeyBinding{{
			Keys:        key.NewBinding(key.WithKeys(",", "."), key.WithHelp(", .", "pick an item")),
			FooterHint:  "pick",
			IsAvailable: func(v screen.View) bool { return v.IsPaused },
			Action:      func(c *screen.ActionContext) { c.State.HasSelection = true },
		}, {
			Keys:       key.NewBinding(key.WithKeys("o"), key.WithHelp("o", "work for longer")),
			FooterHint: "overwork",
			Action:     func(c *screen.ActionContext) { c.ApplyChange("work", "77ms") },
		}},
		Draw: func(c chart.Canvas, v screen.View) {
			c.DrawText(0, 0, fmt.Sprintf("%s in %dx%d picked %v", v.Page, c.W, c.H, v.HasSelection), theme.Text)
			if v.Baseline != nil {
				c.DrawText(0, 1, fmt.Sprint("ghost of ", v.Baseline.At.Truncate(time.Second)), theme.Text)
			}
		},
	}
}

func runStubSession(t *testing.T, body func(testSession)) {
	t.Helper()
	installStubScreen(t)
	runSession(t, newConfig(newSettings(t, kinds.Pace)), body)
}

func TestPageKeySwitchesKnobsAndSkipsVisiblePages(t *testing.T) {
	runStubSession(t, func(s testSession) {
		s.assertText("near in 80x21", "v look far", "rate ‹10/s›")
		s.pressKeys("v")
		s.assertText("far in 80x21", "v near", "work ‹")
		s.assertNoText("rate")
		s.resize(120, 35)
		s.pressKeys("v")
		s.assertText("far in 120x32")
		s.assertNoText("v near")
	})
}

func TestScreenBindingsOverrideRootWhenAvailable(t *testing.T) {
	runStubSession(t, func(s testSession) {
		s.resize(200, 24)
		s.pressKeys("o")
		s.advanceTime(time.Second)
		s.assertText("work 77ms", ", . step")
		s.pressKeys("space", ".")
		s.assertText("picked true", ", . pick")
		s.assertNoText(", . step")
		s.pressKeys("space")
		s.assertText("picked false")
	})
}

func TestBaselinePersistsAcrossRestart(t *testing.T) {
	runStubSession(t, func(s testSession) {
		s.advanceTime(2500 * time.Millisecond)
		s.pressKeys("c")
		s.assertText("Pinned", "near in 80x21")
		s.pressKeys("r")
		s.assertText("ghost of 2s", "0.0s", "c unpin")
		s.pressKeys("c")
		s.assertNoText("ghost")
	})
}

func TestHelpScrollsThroughKeysAndGlossary(t *testing.T) {
	runStubSession(t, func(s testSession) {
		s.pressKeys("?")
		assertGolden(t, "help", s.render())
		s.resize(40, 10)
		var seen string
		for range 80 {
			seen += s.render()
			s.pressKeys("down")
		}
		for _, b := range s.buildBindings(s.buildScreenView()) {
			if b.isListed && !strings.Contains(seen, "│ "+b.Help().Key+" ") {
				t.Errorf("the help never shows the key %s", b.Help().Key)
			}
		}
		s.assertText("a screen for tests")
		s.pressKeys("esc")
		s.assertText("near in")
	})
}

func TestFooterOmitsUnavailableKeys(t *testing.T) {
	runSession(t, newTourConfig(), func(s testSession) {
		s.advanceTime(time.Minute)
		s.assertText("n just show me")
		s.assertNoText("p back", "space p", "s stall")
	})
}

func TestPaletteFollowsTerminalUntilSwitched(t *testing.T) {
	runStubSession(t, func(s testSession) {
		s.Update(tea.BackgroundColorMsg{Color: color.White})
		if !s.Theme.IsLight || s.Theme.PaintBackground {
			t.Errorf("on a light terminal: %+v", s.Theme.Options)
		}
		s.pressKeys("t")
		s.Update(tea.BackgroundColorMsg{Color: color.White})
		if s.Theme.IsLight || !s.Theme.PaintBackground {
			t.Errorf("after t: %+v", s.Theme.Options)
		}
	})
}

func TestScreenOfPanicsOnUnknownKind(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("expected a panic for an unknown kind")
		}
	}()
	lookupScreen("unheard of")
}
