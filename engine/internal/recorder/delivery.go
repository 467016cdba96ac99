package recorder

import (
	"math"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A GoodputEstimator estimates a target's goodput, in successes per second. Its times are offsets from the start of the
// schedule, excluding pauses. The zero value is ready to use.
//
// In a steady state, goodput equals the rate at which the successful items were due, regardless of latency. Otherwise it
// is bounded by the number of successes completed per elapsed time.
type GoodputEstimator struct {
	successCount int64
	minLatency   time.Duration
	latencyTest  stationarityTest

	scheduleDuration  time.Duration // the duration of the schedule; 0 until the schedule has ended
	maxRateSinceClose float64       // the maximum of rateAt since the schedule ended
}

// RecordSuccesses records count successes with the given due and end times. Calls must be in ascending order of end.
func (d *GoodputEstimator) RecordSuccesses(due, end time.Duration, count int64) {
	latency := end - due
	if d.successCount == 0 || latency < d.minLatency {
		d.minLatency = latency
	}
	d.successCount += count
	// A sample suffices for a large run, and keeps the test off the hot path. The stride is prime so that it covers a mix.
	const unsampledCount, sampleStride = 10_000, 67
	if d.successCount <= unsampledCount {
		d.latencyTest.addSamples(due, latency, float64(count))
	} else if d.successCount%sampleStride < count {
		d.latencyTest.addSamples(due, latency, float64(max(count/sampleStride, 1)))
	}
	if d.scheduleDuration > 0 {
		d.maxRateSinceClose = max(d.maxRateSinceClose, d.rateAt(end, d.scheduleDuration))
	}
}

// RecordScheduleEnd records that the schedule ended at now and had the duration span. A span of 0 marks the schedule as not ended.
func (d *GoodputEstimator) RecordScheduleEnd(now, span time.Duration) {
	d.scheduleDuration = span
	d.maxRateSinceClose = d.rateAt(now, span)
}

// rateAt returns the successes per second up to now, averaged over at least minSpan. It excludes the first minLatency of
// the run, in which no item can complete.
func (d *GoodputEstimator) rateAt(now, minSpan time.Duration) float64 {
	rate, _ := rule.ComputeThroughput(d.successCount, max(now-d.minLatency, minSpan))
	return rate
}

// EstimateMaxRate returns an upper bound on successes per second at now, or +Inf if the target is in a steady state. latency is
// the latency distribution of the successes, and span is the elapsed schedule time. isStalled means that more items are
// in flight than Little's law predicts.
//
// After the schedule has ended, the bound is the maximum average since the start, so that one slow item does not lower
// it.
func (d *GoodputEstimator) EstimateMaxRate(now, span time.Duration, latency trace.Distribution, isStalled bool) float64 {
	// A LIFO queue shows no trend, but leaves items waiting for most of the run.
	tail := latency.P99
	if latency.Count < 100 {
		tail = latency.P90 // with fewer than 100 items, P99 equals the maximum
	}
	hasLongTail := tail-latency.Min > span*3/4
	switch {
	case !isStalled && !hasLongTail && !d.latencyTest.isNonStationary():
		return math.Inf(1)
	case d.scheduleDuration > 0:
		return d.maxRateSinceClose
	}
	return d.rateAt(now, 0)
}
