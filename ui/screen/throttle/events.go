package throttle

import (
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// An eventType selects one timestamp of an item, and the matching cumulative count of a frame.
type eventType struct {
	timestampOf     func(*trace.Item) time.Duration
	cumulativeCount func(*trace.Frame) int64
}

var (
	arrivalEvent = eventType{func(i *trace.Item) time.Duration { return i.Due }, func(f *trace.Frame) int64 { return f.Due }}
	startEvent   = eventType{func(i *trace.Item) time.Duration { return i.Start }, func(f *trace.Frame) int64 { return f.Started }}
)

// An eventSeries holds one lane's events on an axis: their times, or only their rates if the trace did not retain
// every item.
type eventSeries struct {
	axis   chart.TimeAxis
	times  []time.Duration // ascending
	counts []int           // events per column
	rates  []float64       // events per second in each column
}

// collectEvents returns lane's events of the given type between the start of the axis and the cursor.
func (f *viewModel) collectEvents(lane *trace.Lane, event eventType) eventSeries {
	e := eventSeries{axis: f.axis}
	if lane.RetainsAllEvents(f.axis.From, f.At) {
		for item := range lane.ItemsIn(f.axis.From, f.At) {
			if at := event.timestampOf(item); at >= f.axis.From && at < f.At {
				e.times = append(e.times, at)
			}
		}
	}
	first, last := lane.StateAt(f.axis.From), lane.StateAt(f.At)
	if int64(len(e.times)) < event.cumulativeCount(&last)-event.cumulativeCount(&first) {
		return eventSeries{axis: f.axis, rates: f.ComputeColumnRates(lane, f.axis, event.cumulativeCount)}
	}
	slices.Sort(e.times)
	e.counts = make([]int, f.axis.ColumnCount+2)
	for _, at := range e.times {
		e.counts[f.axis.Column(at)]++
	}
	// Counts in adjacent columns would look like one multi-digit number, so the left count is moved one column left.
	for x := 1; x < f.axis.ColumnCount; x++ {
		if e.counts[x] > 1 && e.counts[x+1] > 1 && e.counts[x-1] == 0 && (x < 2 || e.counts[x-2] < 2) {
			e.counts[x-1], e.counts[x] = e.counts[x], 0
		}
	}
	return e
}

// draw stacks one glyph per event in its column, and writes the count where the stack exceeds the height of c.
func (e eventSeries) draw(c chart.Canvas, glyph rune, style theme.Style) {
	if e.rates != nil {
		c.SubCanvas(0, c.H-1, len(e.rates), 1).DrawSparkline(e.rates, chart.MaxValue(e.rates), style)
		return
	}
	for x, count := range e.counts {
		for y := range min(count, c.H) {
			c.SetGlyph(x, c.H-1-y, glyph, style)
		}
		switch {
		case count <= c.H:
		case count < 10 || count < 100 && e.counts[x+1] == 0 && c.IsBlank(x-1, 0, 1):
			c.DrawText(x, 0, strconv.Itoa(count), style|theme.Bold)
		default:
			c.SetGlyph(x, 0, '+', style|theme.Bold)
		}
	}
}

// exceedsHeight reports whether any column has more events than rows, in which case draw writes a count.
func (e eventSeries) exceedsHeight(rows int) bool {
	return slices.ContainsFunc(e.counts, func(count int) bool { return count > rows })
}

// findPeakWindow returns the window with the most events, and its columns [from, end). If several windows tie, the first
// whose columns contain no other event is preferred.
func (e eventSeries) findPeakWindow(window time.Duration) (peak throttle.LimiterState, from, end int) {
	peakIsIsolated := false
	next := 0
	for i, first := range e.times {
		for next < len(e.times) && e.times[next] < first+window {
			next++
		}
		last := e.times[next-1]
		x, endX := e.axis.Column(first), max(e.axis.Column(first+window), e.axis.Column(last)+1)
		isolated := (i == 0 || e.axis.Column(e.times[i-1]) < x) && (next == len(e.times) || e.axis.Column(e.times[next]) >= endX)
		if count := next - i; count > peak.PeakWindowCount || count == peak.PeakWindowCount && isolated && !peakIsIsolated {
			peak = throttle.LimiterState{Window: window, PeakWindowCount: count, PeakTime: last}
			peakIsIsolated = isolated
			from, end = x, endX
		}
	}
	if peak.PeakWindowCount > 0 && e.counts[from] == 0 {
		from-- // collectEvents moved this count one column left
	}
	return peak, from, end
}
