package search

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen/screentest"
	"github.com/takt/takt/ui/theme"
)

// collectProgress returns every progress update from a search against a simulated server with 6 workers and a 20 ms
// service time.
func collectProgress(t *testing.T, gateText string) (snapshots []report.Search) {
	t.Helper()
	gate, err := trace.ParseGate(gateText)
	if err != nil {
		t.Fatal(err)
	}
	var server engine.Plan
	server.Outstanding = 6
	server.Work = 20 * time.Millisecond
	config := search.Config{MinRate: 1, StartRate: 10, MaxRate: 1e6, StageDuration: 2 * time.Second, Warmup: time.Second, Gates: []trace.Gate{gate}}
	search.Run(t.Context(), config, search.NewSimulatedRunner(server, func(context.Context, time.Duration) {}), func(r search.Result) {
		snapshots = append(snapshots, report.Search{Result: r})
	})
	return snapshots
}

func renderText(f report.Search, width, height int, ascii bool) string {
	return Render(f, width, height, theme.New(theme.Options{Profile: colorprofile.ASCII, ASCII: ascii})).String()
}

func TestGoldenScreens(t *testing.T) {
	snapshots := collectProgress(t, "p99>100ms")
	actual := strings.Join([]string{
		renderText(snapshots[len(snapshots)/4], 80, 24, false), renderText(snapshots[len(snapshots)-1], 80, 24, true), renderText(snapshots[len(snapshots)-1], 160, 45, false),
	}, "\n\n")
	screentest.AssertGolden(t, "screens", actual)
}

func TestTextIsNotTruncatedAtAnyStage(t *testing.T) {
	for _, gate := range []string{"p99>100ms", "errors>0", "max>1ms"} {
		for i, f := range collectProgress(t, gate) {
			sizes := [][2]int{{80, 24}, {120, 35}, {160, 45}, {i % 130, i % 31}}
			size := sizes[i%len(sizes)]
			text := renderText(f, size[0], size[1], false)
			if i%len(sizes) < 3 && strings.Contains(text, "…") {
				t.Fatalf("text is truncated:\n%s", text)
			}
		}
	}
}
