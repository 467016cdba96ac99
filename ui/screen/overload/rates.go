package overload

import (
	"math"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// A counter is an index into a counterSet.
type counter int

const (
	requestCounter counter = iota
	retryCounter
	attemptCounter
	successCounter
	wastedCounter
	rejectedCounter
	timeoutCounter
	deniedRetryCounter
	busySecondsCounter
	elapsedSecondsCounter
	counterCount
)

// A counterSet has one value for each counter: a cumulative count, or its rate per second.
type counterSet [counterCount]float64

// readCounters returns the cumulative counts in the latest frame of lane that ends by at.
func readCounters(lane *trace.Lane, at time.Duration) counterSet {
	if len(lane.Frames) > 0 && lane.Frames[0].At > trace.FrameDuration { // earlier frames are no longer retained
		at = max(at, lane.Frames[0].At)
	}
	return newCounterSet(overload.SnapshotOf(lane.FrameAt(at)).Totals, at)
}

func newCounterSet(s overload.Totals, at time.Duration) counterSet {
	return counterSet{
		float64(s.Requests), float64(s.Retries()), float64(s.Attempts), float64(s.OK), float64(s.Wasted), float64(s.Rejected),
		float64(s.TimedOut), float64(s.DeniedRetries), s.BusyTime.Seconds(), at.Seconds(),
	}
}

// A rateFilter is two trailing moving averages in series, with lengths in frames. One spans whole service times and the
// other whole arrival intervals, so that neither period aliases into a ripple.
type rateFilter struct{ serviceFrames, arrivalFrames int }

func newRateFilter(v screen.View) rateFilter {
	config := overload.ConfigOf(v.Knobs())
	if config.Rate == (rule.Rate{}) {
		return rateFilter{findWindowLength(config.Work, 1), 1}
	}
	minFrames := 3
	if v.Settings.Arrivals == rule.Poisson || config.Distribution != overload.Uniform {
		minFrames = 10
	}
	return rateFilter{findWindowLength(config.Work, minFrames), findWindowLength(config.Rate.Interval(), minFrames)}
}

// findWindowLength returns the frame count, at least minFrames, that is closest to a multiple of period.
func findWindowLength(period time.Duration, minFrames int) int {
	const maxFrames, searchFrames = 50, 8
	periodFrames := float64(max(period, 1)) / float64(trace.FrameDuration)
	first := max(int(min(periodFrames, maxFrames)), minFrames)
	best, minError := first, math.Inf(1)
	for length := first; length < first+searchFrames && minError > 0.01; length++ {
		periodCount := float64(length) / periodFrames
		if relativeError := math.Abs(periodCount-math.Round(periodCount)) / periodCount; relativeError < minError {
			best, minError = length, relativeError
		}
	}
	return best
}

// computeRates returns the rates at the end of each frame from index first to last inclusive. Frame i ends at
// i × [trace.FrameDuration].
func (f rateFilter) computeRates(lane *trace.Lane, first, last int) []counterSet {
	lead := f.serviceFrames + f.arrivalFrames
	rates := make([]counterSet, max(last-first+1, 0))
	prefixSums := make([]counterSet, lead+len(rates))
	for i := 1; i < len(prefixSums); i++ {
		for k, count := range readCounters(lane, time.Duration(first-lead+i)*trace.FrameDuration) {
			prefixSums[i][k] = prefixSums[i-1][k] + count
		}
	}
	for i := range rates {
		sumIncreases := func(k counter) float64 {
			return prefixSums[i+lead][k] - prefixSums[i+f.serviceFrames][k] - (prefixSums[i+f.arrivalFrames][k] - prefixSums[i][k])
		}
		if seconds := sumIncreases(elapsedSecondsCounter); seconds > 1e-3 {
			for k := range counterCount {
				rates[i][k] = sumIncreases(k) / seconds
			}
		}
	}
	return rates
}

// computeCurrentRates returns the rates at the cursor of v.
func computeCurrentRates(v screen.View) counterSet {
	index := int(v.At / trace.FrameDuration)
	return newRateFilter(v).computeRates(&v.Trace.Lanes[0], index, index)[0]
}

// computeColumnRates returns the mean rates in each column of axis that starts before the cursor of v.
func computeColumnRates(v screen.View, axis chart.TimeAxis) []counterSet {
	first, last := int(axis.From/trace.FrameDuration), int(min(v.At, axis.End())/trace.FrameDuration)
	filter := newRateFilter(v)
	if knobs := v.Knobs(); knobs.Rate == (rule.Rate{}) && knobs.Work <= axis.ColumnDuration {
		filter = rateFilter{1, 1} // keeps the waves of a herd apart
	}
	rates := filter.computeRates(&v.Trace.Lanes[0], first, last)
	columns := make([]counterSet, 0, axis.ColumnCount)
	for x := 0; x < axis.ColumnCount && axis.ColumnStart(x) < v.At && len(rates) > 0; x++ {
		to := min(int(axis.ColumnStart(x+1)/trace.FrameDuration), last)
		from := min(int(axis.ColumnStart(x)/trace.FrameDuration)+1, to)
		var mean counterSet
		for i := from; i <= to; i++ {
			for k, rate := range &rates[i-first] {
				mean[k] += rate / float64(to-from+1)
			}
		}
		columns = append(columns, mean)
	}
	return columns
}
