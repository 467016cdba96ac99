package bench

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A heatColumn aggregates the trace frames that one column of the heat map covers.
type heatColumn struct {
	frames                     []trace.Frame // nil if the column is after the cursor
	startTime                  time.Duration
	successCount, failureCount int64 // the number of successful requests, and of failed or skipped requests
	responseCount              int64
	dueCount                   int64
	maxResponseTime            time.Duration // the longest response time
}

func (c *heatColumn) lastFrame() *trace.Frame { return &c.frames[len(c.frames)-1] }

func (c *heatColumn) computeRate(count int64) float64 {
	return float64(count) / max(c.lastFrame().At-c.startTime, trace.FrameDuration).Seconds()
}

// buildTimeAxis returns an axis that covers a short run entirely, or scrolls with the cursor in a long run.
func (b *viewModel) buildTimeAxis(columns int) chart.TimeAxis {
	span := b.Trace.Duration
	switch {
	case b.Trace.Done:
		span = b.Trace.Now
	case span == 0 || b.Trace.Duration > time.Minute:
		span = max(15*time.Second, time.Duration(columns)*trace.FrameDuration)
		if b.Settings.Rate.PerSecond() > 0 {
			span = max(span, 15*min(b.Settings.Rate.Interval(), time.Hour))
		}
	}
	span = b.ShrinkInitialSpan(span, columns, 4*b.ArrivalInterval())
	step := min(b.ZoomedColumnDuration(span, columns), trace.HistoryDuration/time.Duration(max(columns, 1)))
	return chart.NewScrollingAxis(b.At, step+1, columns)
}

// buildHeatColumns assigns the frames of v's run, up to its cursor, to the columns of axis.
func buildHeatColumns(v screen.View, axis chart.TimeAxis) []heatColumn {
	lane := &v.Trace.Lanes[0]
	columns := make([]heatColumn, axis.ColumnCount)
	for x := range columns {
		start, end := axis.ColumnStart(x), min(axis.ColumnStart(x+1), v.At)
		if start >= v.At {
			break
		}
		frames := lane.FramesIn(start, end)
		if len(frames) == 0 {
			frames = lane.FramesIn(start, min(start+trace.FrameDuration, v.At))
		}
		if v.Trace.Done && end >= lane.Head.At && (len(frames) == 0 || frames[len(frames)-1].At < lane.Head.At) {
			frames = append(slices.Clip(frames), lane.Head)
		}
		if len(frames) == 0 {
			continue
		}
		var before trace.Frame
		if earlier := lane.FramesIn(0, frames[0].At-1); len(earlier) > 0 {
			before = earlier[len(earlier)-1]
		} else if frames[0].At > trace.FrameDuration {
			continue // the trace no longer retains the preceding frame
		}
		last := &frames[len(frames)-1]
		columns[x] = heatColumn{
			frames: frames, startTime: before.At, successCount: last.OK - before.OK,
			failureCount:  last.Failed + last.Skipped - before.Failed - before.Skipped,
			responseCount: last.OK + last.Failed - before.OK - before.Failed, dueCount: last.Due - before.Due,
		}
		for i := range frames {
			columns[x].maxResponseTime = max(columns[x].maxResponseTime, frames[i].MaxResponseTime)
		}
	}
	return columns
}

// latencyBins is a histogram of one column's responses, with logarithmic bins.
type latencyBins struct {
	upperBounds                                  []time.Duration // the last bin is unbounded and has no entry
	binsPerDoubling                              int
	responseCounts, serviceCounts, failureCounts []int64
}

func newLatencyBins(scale chart.Scale, n int) *latencyBins {
	bins := &latencyBins{responseCounts: make([]int64, n), serviceCounts: make([]int64, n), failureCounts: make([]int64, n)}
	ratio := math.Pow(scale.Max/scale.Min, 1/float64(n))
	for i := 1; i < n; i++ {
		bins.upperBounds = append(bins.upperBounds, time.Duration(scale.Min*math.Pow(ratio, float64(i))))
	}
	bins.binsPerDoubling = int(math.Ceil(math.Ln2 / math.Log(ratio)))
	return bins
}

func (bins *latencyBins) indexOf(d time.Duration) int {
	bin, _ := slices.BinarySearch(bins.upperBounds, d)
	return bin
}

func (bins *latencyBins) addHistogram(counts []int64, histogram trace.Histogram) {
	bin := 0
	for latency, n := range histogram.All() {
		for bin < len(bins.upperBounds) && bins.upperBounds[bin] < latency {
			bin++
		}
		counts[bin] += n
	}
}

// fillFromColumn fills the bins from column's histograms or, if lacksHistograms is true, from its retained items and
// maximum latencies.
func (bins *latencyBins) fillFromColumn(lane *trace.Lane, column *heatColumn, lacksHistograms bool) {
	clear(bins.responseCounts)
	clear(bins.serviceCounts)
	clear(bins.failureCounts)
	for i := range column.frames {
		f := &column.frames[i]
		if f.Latencies != nil {
			bins.addHistogram(bins.responseCounts, f.Latencies.Response)
			bins.addHistogram(bins.serviceCounts, f.Latencies.Service)
			bins.addHistogram(bins.failureCounts, f.Latencies.Failure)
		}
	}
	if !lacksHistograms || column.responseCount == 0 {
		return
	}
	first := sort.Search(len(lane.Items), func(i int) bool { return lane.Items[i].End >= column.startTime })
	for _, item := range lane.Items[first:] {
		if item.End >= column.lastFrame().At {
			break
		}
		if item.Failed {
			bins.failureCounts[bins.indexOf(item.End-item.Due)]++
			continue
		}
		bins.responseCounts[bins.indexOf(item.End-item.Due)]++
		bins.serviceCounts[bins.indexOf(item.End-item.Start)]++
	}
	for i := range column.frames {
		if f := &column.frames[i]; f.MaxResponseTime > 0 && column.successCount > 0 && !lane.RetainsAllEvents(f.At-trace.FrameDuration, f.At) {
			bins.responseCounts[bins.indexOf(f.MaxResponseTime)]++
			bins.serviceCounts[bins.indexOf(f.MaxServiceTime)]++
		}
	}
}

// computeIntensities writes each bin's intensity, relative to the column's largest bin, to heat. A bin has the hue
// theme.Waiting if queueing delay exceeds service time for most responses in that bin or above.
func (bins *latencyBins) computeIntensities(heat []chart.HeatBin, serviceOnly bool) {
	const minQueueDelay = 10 * time.Millisecond
	ok := bins.responseCounts
	if serviceOnly {
		ok = bins.serviceCounts
		clear(bins.failureCounts) // failures have response times but no service times
	}
	var maxCount int64
	for i := range ok {
		maxCount = max(maxCount, ok[i]+bins.failureCounts[i])
	}
	var slowCount, slowServiceCount int64
	lowestCountedBin := len(ok)
	for i := len(ok) - 1; i >= 0; i-- {
		slowCount += ok[i]
		for ; lowestCountedBin > max(i-bins.binsPerDoubling, 0); lowestCountedBin-- {
			slowServiceCount += bins.serviceCounts[lowestCountedBin-1]
		}
		heat[i] = chart.HeatBin{Hue: theme.Work, Intensity: math.Sqrt(float64(ok[i]+bins.failureCounts[i]) / float64(cmp.Or(maxCount, 1)))}
		switch {
		case 4*bins.failureCounts[i] > ok[i]:
			heat[i].Hue = theme.Wasted
		case slowCount > 2*slowServiceCount && i > bins.indexOf(minQueueDelay):
			heat[i].Hue = theme.Waiting
		}
	}
}
