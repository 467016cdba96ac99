package throttle

import (
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A laneState is the history of one lane's limiter.
type laneState struct {
	trace.NoEvents
	samples         []LimiterSample
	comparisonLanes []trace.Lane
}

// ComparisonLanesOf returns a lane for each [rule.Algorithm] on the arrivals of t, or nil if t was not produced by
// [NewModel].
func ComparisonLanesOf(t *trace.Trace) []trace.Lane {
	s, _ := t.Lanes[0].Lesson.(laneState)
	return s.comparisonLanes
}

// A LimiterSample is the state of a limiter just after a start or a change.
type LimiterSample struct {
	trace.NoEvents
	At              time.Duration
	StartedCount    int64
	Quota           rule.Quota
	PeakWindowCount int           // the maximum starts in any sliding window so far
	PeakTime        time.Duration // time at which Peak was first reached
}

// LimiterState holds a limiter's counters at an instant. The counters of all three algorithms are set, whichever is
// selected.
type LimiterState struct {
	Algorithm rule.Algorithm
	Window    time.Duration

	SlidingWindowCount int           // number of starts in the sliding window
	FixedWindowCount   int           // number of starts in the current fixed window
	FixedWindowStart   time.Duration // start time of the current fixed window
	Tokens             float64       // tokens available in the token bucket

	PeakWindowCount int           // the maximum starts in any sliding window so far
	PeakTime        time.Duration // the peak window is (PeakTime − Window, PeakTime]
}

// LimiterStateAt returns the limiter's state in a throttle lesson's lane at t, or the zero value for any other lane.
// Where the lane is not [trace.Lane.RetainsAllEvents], the state may be up to a frame old.
func LimiterStateAt(l *trace.Lane, t time.Duration) LimiterState {
	r, ok := findSampleBefore(l, t)
	if !ok {
		return LimiterState{}
	}
	window := r.Quota.Window()
	w := LimiterState{
		Algorithm: r.Quota.Algorithm(), Window: window,
		FixedWindowCount: int(r.Quota.CountAt(t)), FixedWindowStart: t.Truncate(window), Tokens: r.Quota.TokensAt(t),
		PeakWindowCount: r.PeakWindowCount, PeakTime: r.PeakTime,
	}
	windowStartSample, hasStartSample := findSampleBefore(l, t-window+1)
	switch {
	case t < window:
		w.SlidingWindowCount = int(r.StartedCount)
	case hasStartSample && l.RetainsAllEvents(t-window, t):
		w.SlidingWindowCount = int(r.StartedCount - windowStartSample.StartedCount)
	default:
		w.SlidingWindowCount = l.FrameAt(t).WindowCount
	}
	return w
}

// findSampleBefore returns the latest retained sample before t.
func findSampleBefore(l *trace.Lane, t time.Duration) (LimiterSample, bool) {
	s, _ := l.Lesson.(laneState)
	i := sort.Search(len(s.samples), func(i int) bool { return s.samples[i].At >= t })
	frameSample, hasFrameSample := l.FrameAt(t).Lesson.(LimiterSample)
	if hasFrameSample && (i == 0 || frameSample.At >= s.samples[i-1].At) {
		return frameSample, true
	}
	if i == 0 {
		return LimiterSample{}, false
	}
	return s.samples[i-1], true
}
