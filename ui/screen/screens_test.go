package screen_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/screen/screentest"
)

// These tests check properties that every page of every screen must have.

func TestFrameFitsEveryTerminalSize(t *testing.T) {
	screentest.SkipIfShort(t)
	examples := []*scenarios.Settings{scenarios.MustResolveBuiltin("tour-3-catch-up"), scenarios.MustResolveBuiltin("tour-6-limits"), scenarios.MustResolveBuiltin("tour-11-capacity")}
	for _, kind := range kinds.All {
		examples = append(examples, screentest.NewSettings(t, kind))
	}
	for _, s := range examples {
		t.Run(string(s.Kind), func(t *testing.T) {
			for _, at := range []time.Duration{0, 7 * time.Second} {
				run := screentest.Simulate(s, at)
				for _, page := range screentest.ListPages(s, run) {
					for w := 0; w <= 130; w += 1 + w/8 {
						for h := 0; h <= 40; h += 1 + h/16 {
							screentest.AssertFrameFits(t, screentest.RenderPage(page, s, run, w, h, screentest.ColourTheme), w, h)
						}
					}
				}
			}
		})
	}
}

func TestTextIsNotTruncatedAtCommonSizes(t *testing.T) {
	screentest.SkipIfShort(t)
	for _, name := range scenarios.BuiltinNames() {
		s := scenarios.MustResolveBuiltin(name)
		if s.Rate.PerSecond() > 100_000 || s.HasQuestionOrResult() { // too slow to simulate, or covered by the tour's tests
			continue
		}
		t.Run(name, func(t *testing.T) {
			model := s.NewModel(s.AutoplayPlan())
			for at := time.Duration(0); at < 16*time.Second; at += 730 * time.Millisecond {
				run := sim.Simulate(model, at, trace.HistoryDuration)
				for _, page := range screentest.ListPages(s, run) {
					for _, size := range [][2]int{{80, 24}, {120, 35}, {200, 60}} {
						actual := screentest.RenderPage(page, s, run, size[0], size[1], screentest.PlainTheme)
						screentest.AssertFrameFits(t, actual, size[0], size[1])
						if strings.Contains(actual, "…") {
							t.Fatalf("text is truncated at %v:\n%s", at, actual)
						}
					}
				}
			}
		})
	}
}

// forEachPage runs test on each page of the first example of each kind.
func forEachPage(t *testing.T, test func(t *testing.T, config ui.Config, run *trace.Trace)) {
	t.Helper()
	for _, kind := range kinds.All {
		s := screentest.NewSettings(t, kind)
		run := screentest.Simulate(s, 6*time.Second)
		for _, page := range screentest.ListPages(s, run) {
			config := ui.Config{Theme: screentest.PlainTheme, Width: 160, Height: 45, InitialPage: page, Scenes: []*scenarios.Settings{s}}
			t.Run(string(kind)+"/"+page, func(t *testing.T) { test(t, config, run) })
		}
	}
}

func TestLayoutFillsLargeTerminal(t *testing.T) {
	forEachPage(t, func(t *testing.T, config ui.Config, run *trace.Trace) {
		actual, usedRows := config.RenderText(0, run), 0
		for line := range strings.Lines(actual) {
			if strings.Trim(line, " │┃\n") != "" { // panel borders do not count as content
				usedRows++
			}
		}
		if usedRows < 36 {
			t.Errorf("%d of 45 rows have content, expected at least 36:\n%s", usedRows, actual)
		}
	})
}

func TestGlyphsHaveASCIIFallback(t *testing.T) {
	forEachPage(t, func(t *testing.T, config ui.Config, run *trace.Trace) {
		for cell := range config.Render(0, run).Cells() {
			if cell.Glyph != '?' && screentest.ASCIITheme.MapGlyph(cell.Glyph) == '?' {
				t.Fatalf("glyph %c has no ASCII fallback", cell.Glyph)
			}
		}
	})
}

func TestBaselineIsDrawnWhereSupported(t *testing.T) {
	forEachPage(t, func(t *testing.T, config ui.Config, run *trace.Trace) {
		config.Theme = screentest.ColourTheme
		v := config.BuildScreenView(0, run)
		if v.Screen.SupportsBaseline == nil || !v.Screen.SupportsBaseline(v) {
			t.Skip("this page does not draw a baseline")
		}
		draw := func() string {
			c := chart.New(v.W, v.H, screentest.ColourTheme)
			v.Draw(c)
			return c.String()
		}
		withoutBaseline, baseline := draw(), v
		baseline.Settings = screentest.NewSettings(t, v.Settings.Kind, "rate", "3")
		baseline.Trace = screentest.Simulate(baseline.Settings, v.At)
		v.Baseline = &baseline
		if draw() == withoutBaseline {
			t.Error("setting a baseline does not change the frame")
		}
	})
}

func TestComponentsAreDeclaredAndCanBeShownOrHighlighted(t *testing.T) {
	forEachPage(t, func(t *testing.T, config ui.Config, run *trace.Trace) {
		v := config.BuildScreenView(0, run)
		draw := func(show, highlight []string) chart.Canvas {
			c := chart.New(v.W, v.H, screentest.ColourTheme)
			v.RequestedComponents, v.HighlightedComponents = show, highlight
			v.Draw(c)
			return c
		}
		full := draw(nil, nil)
		for _, z := range full.Zones() {
			component, ok := screen.ComponentOf(z)
			if !ok {
				continue
			}
			if !slices.Contains(slices.Concat(v.Screen.Components.Panels, v.Screen.Components.Lanes, v.Screen.Components.Columns), component) {
				t.Errorf("component %s is not declared", component)
			}
			if z.W*z.H < v.W*v.H && draw(nil, []string{component}).String() == full.String() {
				t.Errorf("highlighting %s dims nothing", component)
			}
			screentest.AssertFrameFits(t, draw([]string{component}, nil).String(), v.W, v.H)
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	for _, kind := range kinds.All {
		for _, rate := range []string{"10", "1M"} {
			b.Run(fmt.Sprintf("%s/%s", kind, rate), func(b *testing.B) {
				overrides, at := []string{"rate", rate}, 6*time.Minute
				if rate == "1M" {
					at = 4 * time.Second
					if kind != kinds.Monitor {
						overrides = append(overrides, "work", "500ns")
					}
					if kind == kinds.Pace {
						overrides = append(overrides, "overhead", "0")
					}
				}
				s := screentest.NewSettings(b, kind, overrides...)
				run := screentest.Simulate(s, at)
				for _, page := range screentest.ListPages(s, run) {
					b.Run(page, func(b *testing.B) {
						b.ReportAllocs()
						for b.Loop() {
							screentest.RenderPage(page, s, run, 160, 45, screentest.ColourTheme)
						}
					})
				}
			})
		}
	}
}
