package meter

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/lesson/monitor"
)

// baseEpochNanos is the epoch time to which test offsets are added.
const baseEpochNanos = int64(1586380104000 * time.Millisecond)

// A testMeter is a Meter with a fake clock. It records the rate of each closed window.
type testMeter struct {
	*Meter
	rates []float64
	now   time.Duration
}

func newTestMeter(clock string, config WindowConfig) *testMeter {
	m := &testMeter{}
	config.OnClose = func(window engine.Window) {
		rate, _ := window.Throughput()
		m.rates = append(m.rates, math.Round(rate))
	}
	m.Meter = New(events.Clock{Name: clock}, config)
	return m
}

// advanceClock advances the fake clock by d, calling Tick every 10 ms.
func (m *testMeter) advanceClock(d time.Duration) {
	for end := m.now + d; m.now < end; {
		m.now += 10 * time.Millisecond
		m.Tick(baseEpochNanos+int64(m.now), m.now)
	}
}

// measureEventsAtOffsets measures a stored stream with events at the given offsets. It returns the statistics and window
// rates.
func measureEventsAtOffsets(config WindowConfig, offsets []time.Duration) (monitor.Stream, []float64) {
	m := newTestMeter("time", config)
	for i, offset := range offsets {
		m.AddEvent(baseEpochNanos+int64(offset), int64(i+1))
	}
	m.End()
	return m.Stats(), m.rates
}

// generateOffsets returns count offsets, gap apart, truncated to resolution.
func generateOffsets(count int, gap, resolution time.Duration) (offsets []time.Duration) {
	for n := range count {
		offsets = append(offsets, (time.Duration(n) * gap).Truncate(resolution))
	}
	return offsets
}

func TestMeterInterpolatesSecondResolutionTimestamps(t *testing.T) {
	offsets := generateOffsets(5400, time.Millisecond, time.Second)[700:]
	stats, rates := measureEventsAtOffsets(WindowConfig{BatchSize: 100}, offsets)
	if stats.Rate != 1000 || len(rates) != 47 || slices.Min(rates) != 1000 || slices.Max(rates[1:]) != 1000 {
		t.Errorf("actual rate %v/s, window rates %v; expected 1000/s in 47 windows", stats.Rate, rates)
	}
	if _, rates := measureEventsAtOffsets(WindowConfig{Interval: time.Second}, offsets); !slices.Equal(rates, []float64{300, 1000, 1000, 1000, 1000, 400}) {
		t.Errorf("1 s windows: actual rates %v", rates)
	}
}

func TestMeterInterpolatesLiveSecondResolutionTimestamps(t *testing.T) {
	m := newTestMeter("time", WindowConfig{BatchSize: 50})
	for _, offset := range generateOffsets(500, 10*time.Millisecond, time.Second) {
		m.AddEvent(baseEpochNanos+int64(offset), 0)
		m.advanceClock(10 * time.Millisecond)
	}
	if len(m.rates) != 8 || slices.Min(m.rates) != 100 || slices.Max(m.rates[1:]) != 100 {
		t.Errorf("actual rates %v; expected 8 windows at 100/s", m.rates)
	}
}

func TestMeterIsIndependentOfEventOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offsets := generateOffsets(rapid.IntRange(1, 200).Draw(t, "events"), 37*time.Millisecond, rapid.SampledFrom([]time.Duration{1, time.Second}).Draw(t, "resolution"))
		expected, expectedRates := measureEventsAtOffsets(WindowConfig{BatchSize: 7}, offsets)
		actual, rates := measureEventsAtOffsets(WindowConfig{BatchSize: 7}, rapid.Permutation(offsets).Draw(t, "order"))
		actual.Totals.OutOfOrder = 0
		if actual.Totals != expected.Totals || actual.Rate != expected.Rate || !slices.Equal(rates, expectedRates) {
			t.Fatalf("actual %+v with window rates %v, expected %+v with window rates %v", actual, rates, expected, expectedRates)
		}
	})
}

func TestMeterKeepsWindowRatesForLongDescendingLog(t *testing.T) {
	offsets := generateOffsets(2*maxPendingGroups, time.Millisecond, 1)
	slices.Reverse(offsets)
	stats, rates := measureEventsAtOffsets(WindowConfig{BatchSize: 1000}, offsets)
	if stats.Rate != 1000 || stats.LateCount == 0 || slices.Min(rates) != 1000 || slices.Max(rates[1:]) != 1000 {
		t.Errorf("actual %+v, in windows from %v to %v", stats, slices.Min(rates), slices.Max(rates))
	}
}

func TestSortAllEmitsEveryEventOfLongLog(t *testing.T) {
	if testing.Short() {
		t.Skip("sorts 3 million events")
	}
	const count = 600_000 // over twice maxPendingGroups
	sorted := generateOffsets(count, time.Millisecond, 1)
	reversed, shuffled := slices.Clone(sorted), slices.Clone(sorted)
	slices.Reverse(reversed)
	rand.New(rand.NewPCG(1, 2)).Shuffle(count, reflect.Swapper(shuffled))
	for name, c := range map[string]struct {
		offsets []time.Duration
		rate    float64
	}{
		"sorted": {sorted, 1000}, "reversed": {reversed, 1000}, "shuffled": {shuffled, 1000},
		"rotated":   {slices.Concat(sorted[count/2:], sorted[:count/2]), 1000},
		"two hosts": {slices.Concat(sorted[:count/2], sorted[:count/2]), 2000},
	} {
		stats, rates := measureEventsAtOffsets(WindowConfig{Interval: time.Second, SortAll: true}, c.offsets)
		if stats.LateCount != 0 || float64(len(rates))*c.rate != count || slices.Min(rates) != c.rate || slices.Max(rates) != c.rate {
			t.Errorf("%s: actual %+v, in %d windows from %v to %v", name, stats, len(rates), slices.Min(rates), slices.Max(rates))
		}
	}
}

func TestSpillFailureIsAnErrorOnlyIfEventsAreDropped(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	for _, step := range []int64{1, -1} {
		m := newTestMeter("time", WindowConfig{BatchSize: 1000, SortAll: true})
		for i := range int64(2 * maxPendingGroups) {
			m.AddEvent(baseEpochNanos+step*i*1e6, i)
		}
		m.End()
		if err := m.Err(); (err != nil) != (step < 0) {
			t.Errorf("step %d: actual error %v", step, err)
		}
	}
}

func TestSlowDescendingPipeIsNotLive(t *testing.T) {
	m := newTestMeter("time", WindowConfig{Interval: time.Second, SortAll: true})
	for i, offset := range slices.Backward(generateOffsets(3000, time.Millisecond, 1)) {
		m.AddEvent(baseEpochNanos+int64(offset), 0)
		if i%100 == 0 {
			m.advanceClock(100 * time.Millisecond)
		}
	}
	m.End()
	if !slices.Equal(m.rates, []float64{1000, 1000, 1000}) {
		t.Errorf("actual rates %v; expected 3 windows at 1000/s", m.rates)
	}
}

func TestMeterReportsAndExcludesOutlier(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, index := range []int{0, 20, 50} {
		for _, outlier := range []time.Duration{year, -year} {
			stats, rates := measureEventsAtOffsets(WindowConfig{BatchSize: 10}, slices.Insert(generateOffsets(50, 100*time.Millisecond, 1), index, outlier))
			isReported := len(stats.Outliers) == 1 && stats.Outliers[0].Line == int64(index+1)
			if !isReported || stats.Rate != 10 || stats.Totals.Events != 50 || stats.Totals.OutOfOrder > 1 || !slices.Equal(rates, []float64{11, 10, 10, 10, 10}) {
				t.Errorf("%v at %d: actual %+v with window rates %v", outlier, index, stats, rates)
			}
		}
	}
	if stats, _ := measureEventsAtOffsets(WindowConfig{BatchSize: 10}, append(generateOffsets(50, time.Second, 1), 48*time.Hour)); len(stats.Outliers) > 0 {
		t.Errorf("an event after a 48 h gap was reported as an outlier: %+v", stats)
	}
}

func TestArrivalBurstHasNoRate(t *testing.T) {
	m := newTestMeter(events.ArrivalClock, WindowConfig{BatchSize: 10})
	for n := range int64(5) {
		m.AddArrivals(baseEpochNanos+n*1e5, 1000)
	}
	m.advanceClock(time.Second)
	if stats := m.Stats(); stats.Totals.Events != 5000 || stats.Rate != 0 || len(m.rates) > 0 {
		t.Errorf("actual %+v with window rates %v", stats, m.rates)
	}
}

func TestArrivalBacklogDoesNotInflateLiveRate(t *testing.T) {
	m := newTestMeter(events.ArrivalClock, WindowConfig{BatchSize: 4})
	m.AddArrivals(baseEpochNanos, 10)
	m.advanceClock(100 * time.Millisecond)
	for range 12 {
		m.AddArrivals(baseEpochNanos+int64(m.now), 1)
		m.advanceClock(500 * time.Millisecond)
	}
	if stats := m.Stats(); stats.Totals.Events != 22 || stats.Backlog != 10 || stats.Rate != 2 {
		t.Errorf("actual %+v with window rates %v", stats, m.rates)
	}
}

func TestTimestampedBacklogDoesNotInflateLiveRate(t *testing.T) {
	m := newTestMeter("time", WindowConfig{BatchSize: 100})
	for range 10 {
		m.AddEvent(baseEpochNanos, 0)
	}
	for range 12 {
		m.advanceClock(500 * time.Millisecond)
		m.AddEvent(baseEpochNanos+int64(m.now), 0)
	}
	if stats := m.Stats(); stats.Totals.Events != 22 || stats.Backlog != 10 || stats.Rate != 2 {
		t.Errorf("actual %+v", stats)
	}
}

func TestIntervalWindowsCloseWhileIdle(t *testing.T) {
	for _, clock := range []string{events.ArrivalClock, "time"} {
		m := newTestMeter(clock, WindowConfig{Interval: time.Second})
		for range 5 {
			if clock == events.ArrivalClock {
				m.AddArrivals(baseEpochNanos+int64(m.now), 1)
			} else {
				m.AddEvent(baseEpochNanos+int64(m.now), 0)
			}
			m.advanceClock(110 * time.Millisecond)
		}
		m.advanceClock(3 * time.Second)
		if !slices.Equal(m.rates, []float64{5, 0, 0}) {
			t.Errorf("clock %s: actual rates %v; expected [5 0 0]", clock, m.rates)
		}
	}
}

func TestTimestampedBacklogDoesNotDeflateLiveRate(t *testing.T) {
	for _, backlogCount := range []int64{1, 3, maxBacklogLines} {
		m := newTestMeter("time", WindowConfig{BatchSize: 100})
		for n := range backlogCount {
			m.AddEvent(baseEpochNanos-int64(time.Minute)+n*int64(time.Second), 0)
		}
		m.advanceClock(5 * time.Second)
		for range 800 {
			m.AddEvent(baseEpochNanos+int64(m.now.Truncate(time.Second)), 0)
			m.advanceClock(10 * time.Millisecond)
		}
		stats := m.Stats()
		if span := stats.Totals.Last.Sub(stats.Totals.First); stats.Backlog != backlogCount || stats.Rate != 100 || span != 7*time.Second {
			t.Errorf("after %d backlog lines: actual %+v", backlogCount, stats)
		}
		if backlogCount > 1 && slices.Min(m.rates) != 100 {
			t.Errorf("after %d backlog lines: windows of %v", backlogCount, m.rates)
		}
	}
}
