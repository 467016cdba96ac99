package screentest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
)

var updateGoldenFiles = flag.Bool("update", false, "rewrite the golden files")

// ContainsText reports whether frame contains text after consecutive whitespace in frame is collapsed to one space.
func ContainsText(frame, text string) bool {
	return strings.Contains(strings.Join(strings.Fields(frame), " "), text)
}

// AssertText fails the test unless frame [ContainsText] each of texts.
func AssertText(t testing.TB, frame string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !ContainsText(frame, text) {
			t.Fatalf("expected %q in\n%s", text, frame)
		}
	}
}

// AssertNoText fails the test if frame [ContainsText] any of texts.
func AssertNoText(t testing.TB, frame string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if ContainsText(frame, text) {
			t.Fatalf("unexpected %q in\n%s", text, frame)
		}
	}
}

// AssertFrameFits fails the test if frame exceeds width or height, or contains a control character or a formatting error.
func AssertFrameFits(t testing.TB, frame string, width, height int) {
	t.Helper()
	lines := strings.Split(frame, "\n")
	if len(lines) > max(height, 1) {
		t.Fatalf("the frame has %d rows at %dx%d", len(lines), width, height)
	}
	for _, line := range lines {
		text := ansi.Strip(line)
		if ansi.StringWidth(text) > width || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
			t.Fatalf("invalid line at %dx%d: %q", width, height, line)
		}
	}
}

// AssertGolden compares actual with testdata/NAME.golden. With the -update flag, it rewrites the file first.
func AssertGolden(t testing.TB, name, actual string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	actual += "\n"
	if *updateGoldenFiles {
		if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if expected, err := os.ReadFile(path); err != nil || string(expected) != actual {
		t.Errorf("%s differs (%v); to accept the change, run go test -update in this package\nactual:\n%s\nexpected:\n%s", path, err, actual, expected)
	}
}

// AssertGoldenScreens checks the golden files of kind's screen. Each page is rendered at three sizes and in
// ASCII, from the first example that has the page. Each example after the first is also rendered at 80x24.
func AssertGoldenScreens(t *testing.T, kind kinds.Kind) {
	t.Helper()
	checked := map[string]bool{}
	for i, name := range scenarios.ExampleNames(kind) {
		settings, duration := scenarios.MustResolveBuiltin(name), 7*time.Second
		if testing.Short() && settings.Rate.PerSecond() > 100_000 {
			continue // simulating this rate takes several seconds
		}
		if len(settings.TimedSteps) > 0 {
			duration = settings.TimedSteps[len(settings.TimedSteps)-1].At + time.Second
		}
		run := Simulate(settings, duration)
		if i > 0 {
			AssertGolden(t, "example-"+strings.TrimPrefix(name, string(kind)+"-"), Render(settings, run))
		}
		for _, page := range ListPages(settings, run) {
			if checked[page] {
				continue
			}
			checked[page] = true
			AssertGolden(t, "view-"+strings.ReplaceAll(page, " ", "-"), strings.Join([]string{
				RenderPage(page, settings, run, 80, 24, PlainTheme), RenderPage(page, settings, run, 120, 35, PlainTheme),
				RenderPage(page, settings, run, 40, 10, PlainTheme), RenderPage(page, settings, run, 80, 24, ASCIITheme),
			}, "\n\n"))
		}
	}
}
