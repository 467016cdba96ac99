package search

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/trace"
)

// A tokenUsagePoint is the cumulative number of successes at an instant.
type tokenUsagePoint struct {
	at           time.Duration
	successCount int64
}

// computeSuccessRate returns the successes per second between two points.
func computeSuccessRate(from, to tokenUsagePoint) float64 {
	return float64(to.successCount-from.successCount) / (to.at - from.at).Seconds()
}

// A saturationInterval is the interval of a stage in which the target rejected or delayed part of the load.
type saturationInterval struct {
	from, to    tokenUsagePoint
	offeredRate float64
	isSteady    bool // successes were evenly spaced, which is true of a token bucket but not of a fixed window
}

// computeDelayThreshold returns the response time above which a request counts as delayed. baseline holds the statistics of
// an unloaded stage.
func computeDelayThreshold(baseline trace.Account) time.Duration {
	const noise = 5 * time.Millisecond
	return baseline.Response.Percentile(90)*3/2 + noise
}

// findSaturation returns the saturation of a failed stage, on the stage's clock, or false if it has none.
func (r Result) findSaturation(s Stage, lane *trace.Lane) (saturationInterval, bool) {
	baseline, hasBaseline := r.findBaselineStage()
	slowThreshold := computeDelayThreshold(baseline.FindStats(""))
	total := s.Stats[0]
	var sampleTimes []time.Duration
	var previous trace.Frame
	for _, f := range lane.Frames {
		isDelaying := hasBaseline && f.Latencies != nil && f.Latencies.Response.Distribution().Min > slowThreshold
		switch {
		case isDelaying && f.Running() > 0:
			sampleTimes = append(sampleTimes, f.At)
		case f.Failed > previous.Failed && f.Started < total.Started:
			// Successful requests that were sent together with the rejected requests end later, so the sample time is shifted.
			sampleTimes = append(sampleTimes, f.At+max(total.Service.Percentile(50)-total.Failure.Percentile(50), 0))
		}
		previous = f
	}
	if len(sampleTimes) < 2 {
		return saturationInterval{}, false
	}
	getPoint := func(at time.Duration) tokenUsagePoint {
		f := lane.StateAt(at)
		return tokenUsagePoint{f.At, f.OK}
	}
	interval := saturationInterval{from: getPoint(sampleTimes[0]), to: getPoint(sampleTimes[len(sampleTimes)-1]), offeredRate: s.Rate}
	rate := computeSuccessRate(interval.from, interval.to)
	const countError, jitterSeconds = 2, 0.03
	interval.isSteady = !slices.ContainsFunc(lane.FramesIn(interval.from.at, interval.to.at), func(f trace.Frame) bool {
		return math.Abs(float64(f.OK-interval.from.successCount)-rate*(f.At-interval.from.at).Seconds()) > countError+jitterSeconds*rate
	})
	return interval, rate > 0 && rate < s.Rate
}

// shouldMeasureRejections reports whether a stage that cannot pass should continue, to measure the rate that the target
// admits while rejecting the excess. It returns false if the errors are slow, which indicates an overload.
func shouldMeasureRejections(t *trace.Trace) bool {
	const minDuration, minSuccessCount = time.Second, 20
	lane := &t.Lanes[0]
	if lane.Head.Failed == 0 || lane.Head.OK == 0 {
		return false
	}
	onset := lane.Head
	if i := slices.IndexFunc(lane.Frames, func(f trace.Frame) bool { return f.Failed > 0 }); i >= 0 {
		onset = lane.Frames[i]
	}
	total := lane.Stretch(0, t.Now)
	if total.Failure.Percentile(50) > computeDelayThreshold(total) || total.Response.Percentile(90) > 2*total.Response.Percentile(10)+trace.FrameDuration {
		return false
	}
	successCount := lane.Head.OK - onset.OK
	return t.Now-onset.At < minDuration || 0 < successCount && successCount < minSuccessCount
}
