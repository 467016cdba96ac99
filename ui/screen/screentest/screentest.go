// Package screentest provides the fixtures and assertions shared by the tests of the screen packages.
package screentest

import (
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"

	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

var (
	// PlainTheme draws Unicode glyphs without colour.
	PlainTheme = theme.New(theme.Options{Profile: colorprofile.ASCII})
	// ASCIITheme draws ASCII glyphs without colour.
	ASCIITheme = theme.New(theme.Options{Profile: colorprofile.ASCII, ASCII: true})
	// ColourTheme draws Unicode glyphs in 24-bit colour.
	ColourTheme = theme.New(theme.Options{Profile: colorprofile.TrueColor})
)

// NewSettings returns the settings of kind's first example, with overrides given as alternating keys and values.
func NewSettings(t testing.TB, kind kinds.Kind, overrides ...string) *scenarios.Settings {
	t.Helper()
	source := scenarios.MustResolveBuiltin(scenarios.ExampleNames(kind)[0]).Source
	for i := 0; i < len(overrides); i += 2 {
		source = source.WithOverrides(schema.Values{{Key: overrides[i], Text: overrides[i+1]}})
	}
	settings, err := source.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// Simulate runs settings on the virtual clock for duration and returns the trace.
func Simulate(settings *scenarios.Settings, duration time.Duration) *trace.Trace {
	return sim.Simulate(settings.NewModel(settings.AutoplayPlan()), duration, trace.HistoryDuration)
}

// NewConfig returns the configuration of an 80x24 dashboard that shows settings in [PlainTheme].
func NewConfig(settings *scenarios.Settings) ui.Config {
	return ui.Config{Theme: PlainTheme, Width: 80, Height: 24, Scenes: []*scenarios.Settings{settings}}
}

// NewView returns the view that an 80x24 dashboard passes to its screen at the end of run.
func NewView(settings *scenarios.Settings, run *trace.Trace) screen.View {
	return NewConfig(settings).BuildScreenView(0, run)
}

// ListPages returns the names of the pages that are available at the end of run.
func ListPages(settings *scenarios.Settings, run *trace.Trace) []string {
	return NewConfig(settings).ListPageNames(0, run)
}

// Render returns the text of an 80x24 dashboard on its default page at the end of run.
func Render(settings *scenarios.Settings, run *trace.Trace) string {
	return NewConfig(settings).RenderText(0, run)
}

// RenderPage returns the text of the dashboard on page at the end of run. An empty page selects the default.
func RenderPage(page string, settings *scenarios.Settings, run *trace.Trace, width, height int, t *theme.Theme) string {
	config := NewConfig(settings)
	config.InitialPage, config.Width, config.Height, config.Theme = page, width, height, t
	return config.RenderText(0, run)
}

// DrawView draws the screen of v, without the dashboard's header and footer, on a new canvas.
func DrawView(v screen.View, t *theme.Theme) chart.Canvas {
	c := chart.New(v.W, v.H, t)
	v.Draw(c)
	return c
}

// RenderView returns the text of [DrawView] in [PlainTheme].
func RenderView(v screen.View) string { return DrawView(v, PlainTheme).String() }

// SkipIfShort skips a CPU-intensive test under go test -short.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("CPU-intensive; skipped with -short")
	}
}
