package engine_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/lesson/monitor"
)

func collectWindows(batch int, offsets ...time.Duration) (windows []monitor.Batch, totals engine.StreamTotals) {
	origin := time.Unix(1586380104, 0)
	m := engine.NewMonitor(batch, func(w engine.Window) {
		windows = append(windows, monitor.Batch{Start: w.Start.Sub(origin), End: w.End.Sub(origin), Count: w.Count})
	})
	for _, offset := range offsets {
		m.Add(origin.Add(offset), 1)
	}
	return windows, m.Totals()
}

func TestMonitorWindowsAreContiguous(t *testing.T) {
	windows, totals := collectWindows(3, 0, 100*ms, 200*ms, 300*ms, 400*ms, 500*ms, 600*ms)
	if expected := []monitor.Batch{{Start: 0, End: 200 * ms, Count: 3}, {Start: 200 * ms, End: 500 * ms, Count: 3}}; !slices.Equal(windows, expected) {
		t.Errorf("actual %v, expected %v", windows, expected)
	}
	if rate, _ := totals.Rate(); rate != 10 || totals.Leftover != 1 {
		t.Errorf("rate is %v/s, expected 10/s; totals: %+v", rate, totals)
	}
}

func TestMonitorClampsOutOfOrderEvents(t *testing.T) {
	windows, totals := collectWindows(1, 100*ms, 0, 300*ms)
	if expected := []monitor.Batch{{Start: 100 * ms, End: 100 * ms, Count: 1}, {Start: 100 * ms, End: 100 * ms, Count: 1}, {Start: 100 * ms, End: 300 * ms, Count: 1}}; !slices.Equal(windows, expected) || totals.OutOfOrder != 1 {
		t.Errorf("actual %v and %+v", windows, totals)
	}
	if _, defined := windows[0].Throughput(); defined {
		t.Error("a window of zero duration has a throughput, expected none")
	}
}

func TestMonitorTotalsAreIndependentOfEventOrder(t *testing.T) {
	_, totals := collectWindows(10, 200*ms, 100*ms, 0)
	if rate, _ := totals.Rate(); rate != 10 {
		t.Errorf("rate is %v/s, expected 10/s; totals: %+v", rate, totals)
	}
}

func TestMonitorEveryClosesEmptyWindows(t *testing.T) {
	var counts []int64
	m := engine.NewMonitorEvery(time.Second, func(w engine.Window) { counts = append(counts, w.Count) })
	m.Add(time.UnixMilli(0), 2)
	m.Add(time.UnixMilli(2000), 1)
	m.Advance(time.UnixMilli(4500))
	if !slices.Equal(counts, []int64{2, 0, 1, 0}) {
		t.Errorf("window counts are %v, expected [2 0 1 0]", counts)
	}
}

func TestMonitorWindowsMatchLessonBatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var offsets []time.Duration
		var cumulativeCounts monitor.History
		var now time.Duration
		for n := range rapid.Int64Range(0, 60).Draw(t, "events") {
			now += enginetest.DrawMilliseconds(t, "gap", 0, 5)
			offsets, cumulativeCounts = append(offsets, now), cumulativeCounts.Append(monitor.CumulativeCount{At: now, Count: n + 1})
		}
		batch := rapid.IntRange(1, 9).Draw(t, "batch")
		expected, _ := collectWindows(batch, offsets...)
		actual := slices.Collect(cumulativeCounts.Batches(batch))
		slices.Reverse(actual)
		if !slices.Equal(actual, expected) {
			t.Fatalf("actual %v, expected %v", actual, expected)
		}
	})
}
