package e2e

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

const constantWorkFlags = " --jitter 0 --overhead 0 --hiccup 0 --json"

func TestPaceOnlyCatchUpLoopRecoversFromStall(t *testing.T) {
	t.Parallel()
	runTakt(t, 0, "pace --rate 20 --duration 8s --work 10ms --stall 500ms@2s"+constantWorkFlags).parseJSON().
		assertValue("due", "160").assertValue("loops.fixed-sleep.started", "125").assertValue("loops.fixed-sleep.rate", "15.625").
		assertValue("loops.subtract-work.started", "151").assertValue("loops.catch-up.started", "160").assertValue("loops.catch-up.no_sleep", "12")
}

func TestPaceIsExactAtExtremeRates(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	runTakt(t, 0, "pace --rate 3 --duration 24h --work 0"+constantWorkFlags).parseJSON().assertValue("loops.catch-up.started", "259200")
	runTakt(t, 0, "pace --rate 7M --duration 1s --work 1us"+constantWorkFlags).parseJSON().assertValue("due", "7000000")
}

func TestThrottleStartsItemsAtEarliestAllowedTime(t *testing.T) {
	t.Parallel()
	for flags, starts := range map[string]string{
		"--max-outstanding 2 --max-qps 0 --items 4500ms,1s,3s,1s,1s":                       "[0,0,1000,4000,4500]",
		"--max-outstanding 0 --max-qps 1 --items 3s,3s,3s,3s":                              "[0,1000,2000,3000]",
		"--max-outstanding 0 --max-qps 2 --items 10ms" + strings.Repeat(",10ms@500ms", 3):  "[0,500,1000,1500]",
		"--max-outstanding 0 --max-qps 5 --items 10ms" + strings.Repeat(",10ms@990ms", 10): "[0,990,990,990,990,1000,1990,1990,1990,1990,2000]",
	} {
		runTakt(t, 0, "throttle --json "+flags).parseJSON().assertValue("items.#.start_ms", starts)
	}
	runTakt(t, 0, "throttle --json --max-outstanding 0 --max-qps 1 --items 3s,3s,3s,3s").parseJSON().
		assertValue("peak_running", "3").assertValue("peak_in_window", "1").assertValue("items.#.held_by", `[null,"qps","qps","qps"]`)
}

func TestThrottleOnlySlidingWindowBoundsEveryWindow(t *testing.T) {
	t.Parallel()
	command := "throttle --max-qps 5 --items 10ms" + strings.Repeat(",10ms@990ms", 10)
	for flag, peak := range map[string]string{"": "5", " --limiter rolling": "5", " --limiter fixed": "9", " --limiter bucket": "9"} {
		runTakt(t, 0, command+" --json"+flag).parseJSON().assertValue("peak_in_window", peak)
	}
	runTakt(t, 2, "run noop --limiter bucket")
}

func TestThrottleDiagramHasOneRowPerItem(t *testing.T) {
	t.Parallel()
	diagram := runTakt(t, 0, "throttle --plain --max-outstanding 1 --max-qps 0 --items 1s,1s,1s").stdout.String()
	if rows, blockedCount := strings.Count(diagram, "*!"), strings.Count(diagram, ".*"); rows != 3 || blockedCount != 2 {
		t.Errorf("%d rows, %d of them throttled; expected 3 and 2", rows, blockedCount)
	}
	runTakt(t, 0, "throttle --rate 1/h --arrivals poisson --duration 1ms").assertStdout("No item came due in 1ms.\n")
}

func TestPollCostsMatchPrediction(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for flags, expected := range map[string][3]float64{
		"--work 0":              {5, 7, 100},
		"--work 0 --loop tick":  {3, 5, 166.666667},
		"--work 100ms":          {4, 6, 112.5},
		"--work 0 --workers 4":  {20, 22, 40},
		"--workers 4 --stagger": {20, 22, 25},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			r := runTakt(t, 0, "poll --json --interval 200ms --rate 2 --duration 10h "+flags).parseJSON()
			for i, name := range []string{"empty_per_s", "trips_per_s", "pickup_mean_ms"} {
				r.assertBetween("predicted."+name, expected[i], expected[i]).assertBetween("lanes.poll."+name, 0.97*expected[i], 1.03*expected[i])
			}
		})
	}
}

func TestPollOmitsPredictionForUnstableQueue(t *testing.T) {
	t.Parallel()
	const line = "poll --loop tick --rate 10 --duration 1m"
	runTakt(t, 0, line+" --json").parseJSON().assertValue("predicted.drains", "false").assertValue("predicted.pickup_mean_ms", "null")
	assertContains(t, runTakt(t, 0, line).stdout.String(), "cannot drain")
}

func TestLessonIsDeterministicForSeed(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, lesson := range []string{"pace", "throttle", "poll", "monitor", "run run-freeze"} {
		runWithSeed := func(seed string) string {
			return runTakt(t, 0, lesson+" --json --arrivals poisson --duration 1m --seed", seed).stdout.String()
		}
		if first := runWithSeed("7"); first != runWithSeed("7") || first == runWithSeed("8") {
			t.Errorf("%s: expected equal output for equal seeds, and different output for different seeds", lesson)
		}
	}
}

func TestSnapshotFitsSizeWithoutEscapeCodes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, lesson := range []string{"pace", "throttle", "poll", "monitor", "run"} {
		for _, size := range [][2]int{{1, 1}, {40, 10}, {80, 24}} {
			p := newTaktProcess(t, fmt.Sprintf("%s --snapshot 5s --size %dx%d", lesson, size[0], size[1]))
			p.Env = append(p.Environ(), "LC_ALL=C")
			rows := strings.Split(strings.TrimSuffix(p.start().assertExitCode(0).stdout.String(), "\n"), "\n")
			for _, row := range rows {
				if len(rows) > size[1] || len(row) > size[0] || strings.ContainsFunc(row, func(r rune) bool { return r < ' ' || r >= utf8.RuneSelf }) {
					t.Fatalf("%s at %v has %d rows, among them %q", lesson, size, len(rows), row)
				}
			}
		}
	}
}
