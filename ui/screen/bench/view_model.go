package bench

import (
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// lagThreshold is the smallest queueing delay that counts as being behind schedule.
const lagThreshold = 100 * time.Millisecond

// A viewModel is the state of a benchmark at the cursor, shared by the panels of one frame.
type viewModel struct {
	screen.View
	lane     *trace.Lane
	frame    trace.Frame
	summary  *trace.Summary
	hasEnded bool // the run has ended and the cursor is at its end
	// lacksHistograms is true if the frames store only maximum latencies, as in a version 1 recording.
	lacksHistograms bool

	recentWindow                time.Duration // the length of the sliding window of recent statistics
	recentStats                 trace.Account
	responseTimes, serviceTimes trace.Distribution // the recent latency distributions; only Max is set if lacksHistograms is true

	oldestPendingAge  time.Duration // time since the oldest unfinished request was due
	oldestInFlightAge time.Duration // time since the oldest in-flight request was sent
}

func newViewModel(v screen.View) *viewModel {
	b := &viewModel{View: v, lane: &v.Trace.Lanes[0], hasEnded: v.Trace.Done && v.At >= v.Trace.Now}
	b.frame = b.lane.StateAt(v.At)
	b.summary = b.frame.Summary
	b.lacksHistograms = v.IsReplay && len(b.lane.Accounts) == 0 && b.lane.Head.Latencies == nil

	b.recentWindow = 2 * time.Second
	if v.Knobs().Rate.PerSecond() > 0 {
		b.recentWindow = min(max(b.recentWindow, chart.RoundUpDuration(4*v.ArrivalInterval())), trace.HistoryDuration)
	}
	endTime := b.lane.FrameAt(v.At).At
	if !v.Trace.Done && v.At > trace.FrameDuration {
		endTime = endTime.Truncate(trace.FrameDuration) // use complete frames so that a constant rate is displayed as constant
	}
	b.recentStats = b.lane.Stretch(endTime-b.recentWindow, endTime)
	b.responseTimes = b.recentStats.Response.Distribution()
	b.serviceTimes = b.recentStats.Service.Distribution()
	if b.lacksHistograms {
		for _, f := range b.lane.FramesIn(endTime-b.recentWindow, endTime) {
			b.responseTimes.Max = max(b.responseTimes.Max, f.MaxResponseTime)
			b.serviceTimes.Max = max(b.serviceTimes.Max, f.MaxServiceTime)
		}
	}

	b.oldestPendingAge = max(b.frame.ScheduleLag, b.estimateMinPendingAge(&b.frame))
	for item := range b.lane.ItemsIn(v.At, v.At) {
		if item.Start < v.At {
			b.oldestPendingAge = max(b.oldestPendingAge, v.At-item.Due)
			b.oldestInFlightAge = max(b.oldestInFlightAge, v.At-item.Start)
		}
	}
	return b
}

// hasHungRequest reports whether a request has been pending for longer than any recent response time. Percentiles
// include only completed requests, so they do not show this condition.
func (b *viewModel) hasHungRequest() bool {
	return !b.hasEnded && b.oldestPendingAge > max(b.responseTimes.Max*11/10, 300*time.Millisecond)
}

// isServerStalled reports whether a request has been in flight for more than 300 ms and more than three times the p90
// service time.
func (b *viewModel) isServerStalled() bool {
	return !b.hasEnded && b.oldestInFlightAge > max(3*b.summary.Service.P90, 300*time.Millisecond)
}

func (b *viewModel) isUnlimited() bool { return b.Knobs().Rate == rule.Max }

// formatRecentWindowLabel returns the label of the interval that the recent metrics cover, such as "last 2s".
func (b *viewModel) formatRecentWindowLabel() string {
	return "last " + format.Duration(b.recentWindow)
}

// findDueTimeUpperBound returns the end time of the frame in which request n (1-based) became due, capped at the cursor.
func (b *viewModel) findDueTimeUpperBound(n int64) time.Duration {
	frames := b.lane.Frames
	if i := sort.Search(len(frames), func(i int) bool { return frames[i].Due >= n }); i < len(frames) {
		return min(frames[i].At, b.At)
	}
	return b.At
}

// estimateMinPendingAge returns a lower bound on the age of the oldest unfinished request at frame f.
func (b *viewModel) estimateMinPendingAge(f *trace.Frame) time.Duration {
	if f.Backlog()+f.Running() == 0 {
		return 0
	}
	return max(f.ScheduleLag, f.At-b.findDueTimeUpperBound(f.Ended()+f.Skipped+1))
}

// computeLatencyScale returns a logarithmic scale, in nanoseconds, that covers the latencies of the run and its baseline.
func (b *viewModel) computeLatencyScale() chart.Scale {
	minLatency, maxLatency := time.Duration(math.MaxInt64), b.oldestPendingAge
	include := func(s *trace.Summary) {
		for _, d := range [...]trace.Distribution{s.Service, s.Response, s.Failure} {
			if d.Count > 0 {
				minLatency = min(minLatency, max(d.Min, d.P50/100))
				maxLatency = max(maxLatency, d.Max)
			}
		}
	}
	include(b.summary)
	if b.Baseline != nil {
		include(b.Baseline.Trace.Lanes[0].FrameAt(b.Baseline.At).Summary)
	}
	if minLatency > maxLatency {
		minLatency = time.Millisecond
	}
	if isSimulated(b.View) {
		maxLatency = max(maxLatency, 3*time.Second) // reserve axis range for an injected stall
	}
	low := math.Pow10(int(math.Log10(float64(max(minLatency, time.Microsecond)))))
	high := math.Pow(10, math.Ceil(2*math.Log10(max(float64(maxLatency), 100*low)))/2)
	return chart.Scale{Min: low, Max: high, IsLogarithmic: true, FormatLabel: screen.FormatNanoseconds}
}

// findMostFrequentFailure returns the name of the most frequent failure outcome, or "" if no request failed.
func (b *viewModel) findMostFrequentFailure() string {
	for _, o := range b.summary.Outcomes {
		if o.Failed {
			return o.Name
		}
	}
	return ""
}
