package compare_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	comparescreen "github.com/takt/takt/ui/screen/compare"
	"github.com/takt/takt/ui/screen/screentest"
)

// newComparison compares a version 1 recording with itself.
func newComparison(t *testing.T) report.Comparison {
	t.Helper()
	recording, err := os.ReadFile("../../../engine/record/testdata/version-1.takt")
	if err != nil {
		t.Fatal(err)
	}
	readRun := func(name string) *compare.Run {
		run, err := compare.Read(name, bytes.NewReader(recording))
		if err != nil {
			t.Fatal(err)
		}
		return run
	}
	return report.Comparison{Comparison: compare.New(readRun("before.takt"), readRun("after.takt"))}
}

func renderText(comparison report.Comparison, width, height int) string {
	c := chart.New(width, height, screentest.PlainTheme)
	comparescreen.Draw(c, comparison)
	return c.String()
}

func TestGoldenScreens(t *testing.T) {
	screentest.AssertGolden(t, "identical-runs", renderText(newComparison(t), 80, 24))
}

func TestMinHeightIsSmallestHeightWithAllRows(t *testing.T) {
	comparison := newComparison(t)
	height := comparescreen.MinHeight(comparison, 80)
	screentest.AssertNoText(t, renderText(comparison, 80, height), "more row")
	screentest.AssertText(t, renderText(comparison, 80, height-1), "1 more row")
}

func TestFrameFitsEveryTerminalSize(t *testing.T) {
	comparison := newComparison(t)
	for width := 0; width <= 130; width += 13 {
		for height := 0; height <= 40; height += 3 {
			screentest.AssertFrameFits(t, renderText(comparison, width, height), width, height)
		}
	}
}
