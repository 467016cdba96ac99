package trace_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func drawDurations(t *rapid.T, label string, minCount int) []time.Duration {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) time.Duration {
		return time.Duration(rapid.Int64Range(0, int64(rule.Never)-1).Draw(t, "time") >> rapid.IntRange(0, 60).Draw(t, "scale"))
	}), minCount, 200).Draw(t, label)
}

func newCollector(parts ...[]time.Duration) *trace.Collector {
	var c trace.Collector
	for _, part := range parts {
		c.SetMark()
		for _, duration := range part {
			c.Add(duration)
		}
	}
	return &c
}

func TestPercentileRankAndPrecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := drawDurations(t, "times", 1)
		c := newCollector(times)
		slices.Sort(times)
		percent := rapid.IntRange(1, 100).Draw(t, "percentile")
		expected := times[(percent*len(times)+99)/100-1]
		if actual := c.Snapshot().Percentile(float64(percent)); actual < expected || actual-expected > expected/100 {
			t.Fatalf("fine: %v, expected %v", actual, expected)
		}
		if actual := c.SnapshotSinceMark().Percentile(float64(percent)); (actual - expected).Abs() > expected/26+1 {
			t.Fatalf("coarse: %v, expected %v", actual, expected)
		}
		if d := c.Distribution(); d != c.Snapshot().Distribution() || d.Min != times[0] || d.Max != times[len(times)-1] {
			t.Fatalf("%+v of %v", d, times)
		}
	})
}

func TestHistogramMergeEqualsCombinedInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawDurations(t, "a", 0)
		b := drawDurations(t, "b", 0)
		c := drawDurations(t, "c", 0)
		combined := newCollector(slices.Concat(a, b, c))
		if actual := newCollector(a).Snapshot().Merge(newCollector(b).Snapshot(), newCollector(c).Snapshot()); actual != combined.Snapshot() {
			t.Fatalf("fine: %+v, expected %+v", actual.Distribution(), combined.Distribution())
		}
		if actual := newCollector(a).SnapshotSinceMark().Merge(newCollector(a, b).SnapshotSinceMark(), newCollector(a, b, c).SnapshotSinceMark()); actual != combined.SnapshotSinceMark() {
			t.Fatalf("coarse: %+v, expected %+v", actual.Distribution(), combined.SnapshotSinceMark().Distribution())
		}
	})
}

func TestCollectorReadsHaveNoSideEffects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := [][]time.Duration{drawDurations(t, "a", 0), drawDurations(t, "b", 0)}
		var read trace.Collector
		for _, part := range parts {
			read.SetMark()
			for _, duration := range part {
				read.Add(duration)
				if duration%3 == 0 {
					_, _, _ = read.Snapshot(), read.SnapshotSinceMark(), read.Distribution()
				}
			}
		}
		if unread := newCollector(parts...); read.Snapshot() != unread.Snapshot() || read.SnapshotSinceMark() != unread.SnapshotSinceMark() || read.Distribution() != unread.Distribution() {
			t.Fatalf("%+v, expected %+v", read.Distribution(), unread.Distribution())
		}
	})
}

func TestHistogramSubRemovesEarlierSnapshot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawDurations(t, "a", 0), drawDurations(t, "b", 1)
		earlier, later := newCollector(a).Snapshot(), newCollector(a, b).Snapshot()
		remainder, err := later.Sub(earlier)
		actual, expected := remainder.Distribution(), newCollector(b).Distribution()
		if err != nil || remainder.Merge(earlier).Count() != later.Count() || actual.Mean != expected.Mean || (actual.P90-expected.P90).Abs() > expected.P90/100 {
			t.Fatalf("%+v, expected %+v: %v", actual, expected, err)
		}
		if _, err := earlier.Sub(later); !errors.Is(err, trace.ErrNotSubset) {
			t.Fatalf("the whole was taken from its part: %v", err)
		}
	})
}

func TestHistogramTextRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCollector(drawDurations(t, "times", 0))
		for _, h := range []trace.Histogram{c.Snapshot(), c.SnapshotSinceMark()} {
			text, _ := h.MarshalText()
			var parsed trace.Histogram
			if err := parsed.UnmarshalText(text); err != nil || parsed != h {
				t.Fatalf("%s: %v", text, err)
			}
		}
	})
}

func FuzzHistogramText(f *testing.F) {
	for _, seed := range []string{"8 1 3 0 4 1 -1 1", "5 1000 1000 0 2000 2", "8 0 0 1 0 1", "8 5 1 0 0 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var h trace.Histogram
		if h.UnmarshalText([]byte(text)) != nil {
			return
		}
		d := h.Merge(h).Distribution()
		if d.Count != 2*h.Count() || !slices.IsSorted([]time.Duration{d.Min, d.P50, d.P99, d.Max}) || d.Mean > d.Max {
			t.Fatalf("%q gives %+v", text, d)
		}
	})
}
