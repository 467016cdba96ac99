package ui

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"go.uber.org/goleak"

	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/theme"
)

var shouldUpdateGoldens = flag.Bool("update", false, "rewrite the golden screens")

// testdataDir is an absolute path, because each session changes to a temporary working directory.
var testdataDir, _ = filepath.Abs("testdata")

var (
	plainTheme  = theme.New(theme.Options{Profile: colorprofile.ASCII})
	asciiTheme  = theme.New(theme.Options{Profile: colorprofile.ASCII, ASCII: true})
	colourTheme = theme.New(theme.Options{Profile: colorprofile.TrueColor})
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("CPU-intensive; skipped with -short")
	}
}

// newSettings returns the settings of kind's first example, with overrides given as alternating keys and values.
func newSettings(t testing.TB, kind kinds.Kind, overrides ...string) *scenarios.Settings {
	t.Helper()
	sc := scenarios.MustResolveBuiltin(scenarios.ExampleNames(kind)[0]).Source
	for i := 0; i < len(overrides); i += 2 {
		sc = sc.WithOverrides(schema.Values{{Key: overrides[i], Text: overrides[i+1]}})
	}
	s, err := sc.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func simulateUntil(s *scenarios.Settings, at time.Duration) *trace.Trace {
	return sim.Simulate(s.NewModel(s.AutoplayPlan()), at, trace.HistoryDuration)
}

func renderSnapshot(s *scenarios.Settings, t *trace.Trace, w, h int, palette *theme.Theme) string {
	return renderPageSnapshot("", s, t, w, h, palette)
}

// renderPageSnapshot renders a snapshot of the named page. An empty name selects the default.
func renderPageSnapshot(view string, s *scenarios.Settings, t *trace.Trace, w, h int, palette *theme.Theme) string {
	return Config{Theme: palette, Width: w, Height: h, InitialPage: view, Scenes: []*scenarios.Settings{s}}.RenderText(0, t)
}

func assertGolden(t *testing.T, name, actual string) {
	t.Helper()
	path := filepath.Join(testdataDir, name+".golden")
	actual += "\n"
	if *shouldUpdateGoldens {
		if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if expected, err := os.ReadFile(path); err != nil || string(expected) != actual {
		t.Errorf("%s differs (%v); to accept the change, run go test ./ui -update\nactual:\n%s\nexpected:\n%s", path, err, actual, expected)
	}
}

func assertFits(t testing.TB, screen string, w, h int) {
	t.Helper()
	lines := strings.Split(screen, "\n")
	if len(lines) > max(h, 1) {
		t.Fatalf("%d rows at %dx%d", len(lines), w, h)
	}
	for _, line := range lines {
		text := ansi.Strip(line)
		if ansi.StringWidth(text) > w || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
			t.Fatalf("at %dx%d: %q", w, h, line)
		}
	}
}
