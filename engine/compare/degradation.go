package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/trace"
)

const (
	// A transient lasts at most this fraction of a run, and at most maxTransientDuration.
	maxTransientFraction = 0.1
	maxTransientDuration = 5 * time.Second
	// minTransientExcessFraction is the minimum fraction of a run's total excess that must be in transients for a change to count as
	// transient.
	minTransientExcessFraction = 0.8
	// maxStallCount is the maximum number of separate stalls that are attributed to chance when the other run has none.
	maxStallCount = 5
	// minAffectedRequestCount is the number of affected requests below which independent outliers could explain a change.
	minAffectedRequestCount = 10
)

// A ratioFunc returns a block's contribution to the numerator and the denominator of a ratio.
type ratioFunc func(timeBlock) (numerator, denominator float64)

func getSuccessRateTerms(b timeBlock) (numerator, denominator float64) {
	return float64(b.successCount), b.duration.Seconds()
}

func getErrorRatioTerms(b timeBlock) (numerator, denominator float64) {
	return float64(b.failureCount + b.droppedCount), float64(b.itemCount())
}

func getMeanLatencyTerms(b timeBlock) (numerator, denominator float64) {
	count := float64(b.responseTimes.Count())
	return count * float64(b.responseTimes.Distribution().Mean), count
}

func newFractionAboveFunc(threshold time.Duration) ratioFunc {
	return func(b timeBlock) (numerator, denominator float64) {
		return b.responseTimes.CountAbove(threshold), float64(b.responseTimes.Count())
	}
}

// A degradation describes a metric in the run where it is worse, relative to the run where it is better.
type degradation struct {
	worseSeries  *timeSeries
	betterBlocks []timeBlock
}

// computeExcess returns the amount by which each bucket of the worse run exceeds the better run's ratio, and the sum of
// those amounts. sign is -1 for a ratio that is worse when lower.
func (d degradation) computeExcess(ratio ratioFunc, sign float64) (excess []float64, total float64) {
	numerator, denominator := ratio(mergeBlocks(d.betterBlocks))
	expected := numerator / denominator
	for _, slice := range d.worseSeries.buckets {
		numerator, denominator = ratio(slice)
		excess = append(excess, sign*(numerator-expected*denominator))
		total += excess[len(excess)-1]
	}
	return excess, total
}

// findTransient returns the bucket range [from, to) of the short window that has the greatest excess, and that excess.
// affected has the number of requests in each bucket that the change affected.
func (d degradation) findTransient(excess, affected []float64) (from, to int, maxExcess float64) {
	slices := d.worseSeries.buckets
	duration, count := d.worseSeries.computeTotals()
	maxDuration := min(time.Duration(maxTransientFraction*float64(duration)), maxTransientDuration)
	maxDuration = max(maxDuration, 2*slices[0].duration) // an instantaneous stall can span two buckets
	// The requests that a stall delayed all end together, so their count gives its duration.
	maxCount := max(float64(count)*float64(maxDuration)/float64(duration), 1)
	for first := range slices {
		var windowDuration time.Duration
		var windowCount, windowExcess float64
		for i := first; i < len(slices); i++ {
			windowDuration += slices[i].duration
			windowCount += max(affected[i], 0)
			if windowDuration > maxDuration || windowCount > maxCount {
				break
			}
			windowExcess += excess[i]
			if windowExcess > maxExcess {
				from, to, maxExcess = first, i+1, windowExcess
			}
		}
	}
	return from, to, maxExcess
}

// findStalls returns the indexes of the buckets with the greatest excess, and the sum of their excess. The buckets form
// at most maxStallCount contiguous ranges, and contain at most maxTransientFraction of the run's duration and of its
// requests. affected has the number of requests in each bucket that the change affected.
func (d degradation) findStalls(excess, affected []float64) (stalled map[int]bool, stallExcess float64) {
	duration, count := d.worseSeries.computeTotals()
	remainingDuration, remainingCount := maxTransientFraction*float64(duration), maxTransientFraction*float64(count)
	indexes := make([]int, len(excess))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(excess[b], excess[a]) })
	stalled = map[int]bool{}
	stallCount := 0
	for _, i := range indexes {
		remainingDuration -= float64(d.worseSeries.buckets[i].duration)
		remainingCount -= max(affected[i], 0)
		switch {
		case stalled[i-1] && stalled[i+1]:
			stallCount--
		case !stalled[i-1] && !stalled[i+1]:
			stallCount++
		}
		if excess[i] <= 0 || remainingDuration < 0 || remainingCount < 0 || stallCount > maxStallCount {
			break
		}
		stalled[i] = true
		stallExcess += excess[i]
	}
	return stalled, stallExcess
}

// excludeTransients returns the worse run without the transients that explain a change of the given kind: one short
// window or, for a response time, a few stalls. found is false if the transients contain less than minTransientExcessFraction of
// totalExcess.
func (d degradation) excludeTransients(kind MetricKind, excess, affected []float64, totalExcess float64) (remainder *timeSeries, found bool) {
	from, to, windowExcess := d.findTransient(excess, affected)
	isExcluded := func(i int) bool { return from <= i && i < to }
	found = windowExcess >= minTransientExcessFraction*totalExcess
	if !found && kind == KindResponseTime {
		stalled, stallExcess := d.findStalls(excess, affected)
		isExcluded = func(i int) bool { return stalled[i] }
		found = stallExcess >= minTransientExcessFraction*totalExcess
	}
	remainder = new(timeSeries)
	for i, slice := range d.worseSeries.buckets {
		if !isExcluded(i) {
			remainder.buckets = append(remainder.buckets, slice)
		}
	}
	return remainder, found && totalExcess > 0
}

// hasOnlyStallsAbove reports whether a few stalls explain the worse run's excess of response times above threshold.
func (d degradation) hasOnlyStallsAbove(threshold time.Duration) bool {
	affected, affectedCount := d.computeExcess(newFractionAboveFunc(threshold), 1)
	_, stallExcess := d.findStalls(affected, affected)
	return stallExcess >= minTransientExcessFraction*affectedCount
}

// computeLatencyMargin returns the noise margin of statistic, as a log ratio, estimated from only the better run's blocks.
func (d degradation) computeLatencyMargin(statistic func(trace.Histogram) time.Duration) float64 {
	// The better of two equal runs usually also has the lower variance, and a tail percentile varies as much as a single
	// block.
	const safetyFactor = 5
	_, errorMargin := estimateRatio(d.betterBlocks, func(b timeBlock) (float64, float64) {
		if b.responseTimes.Count() == 0 {
			return 0, 0
		}
		return math.Log1p(float64(statistic(b.responseTimes))), 1
	})
	return safetyFactor * max(errorMargin, minLatencyNoise)
}

// capNoise limits the noise of a sustained or repeated change to the better run's variation. Such a change adds variance
// between the worse run's blocks, and would otherwise count as its own noise. If transients explain the change instead,
// capNoise sets m.isTransient. statistic is nil unless m is a response time.
func (p GroupComparison) capNoise(m Metric, statistic func(trace.Histogram) time.Duration) Metric {
	d := degradation{p.after.series, p.beforeBlocks}
	if !m.IsRegression() {
		d = degradation{p.before.series, p.afterBlocks}
	}
	if change := m.Change(); change == 0 || math.IsNaN(change) || !hasEnoughBlocks(d.betterBlocks, m.Kind) || len(d.worseSeries.buckets) < minBlockCount {
		return m
	}
	worseDuration, worseCount := d.worseSeries.computeTotals()
	var affected []float64
	var affectedCount, margin float64
	switch m.Kind {
	case KindRate:
		affected, affectedCount = d.computeExcess(getSuccessRateTerms, -1)
		margin = 2 * computeRateMargin(d.betterBlocks).below
	case KindErrors:
		affected, affectedCount = d.computeExcess(getErrorRatioTerms, 1)
		margin = max(2*computeErrorsMargin(d.betterBlocks).above+computeBinomialMargin(max(m.Before, m.After), worseCount), minErrorIncrease)
	case KindResponseTime:
		affected, affectedCount = d.computeExcess(newFractionAboveFunc(time.Duration(math.Sqrt(m.Before*m.After))), 1)
		margin = d.computeLatencyMargin(statistic)
	}
	excess, total := affected, affectedCount
	if m.Name == "mean" {
		excess, total = d.computeExcess(getMeanLatencyTerms, 1)
	}
	// Widen the margin if the worse run is shorter, because its estimate is less precise.
	margin *= math.Sqrt(max(float64(mergeBlocks(d.betterBlocks).duration)/float64(worseDuration), 1))
	var remainder *timeSeries
	remainder, m.isTransient = d.excludeTransients(m.Kind, excess, affected, total)
	switch {
	case m.isTransient && m.Kind == KindResponseTime:
		// Transients are noise, but must not hide a change in the rest of the run.
		betterTime, remainderTime := statistic(mergeBlocks(d.betterBlocks).responseTimes), statistic(mergeBlocks(remainder.buckets).responseTimes)
		remainderChange := computeLogRatio(betterTime, remainderTime)
		threshold := time.Duration(math.Sqrt(float64(betterTime) * float64(remainderTime)))
		if !(remainderChange > margin) || (degradation{remainder, d.betterBlocks}).hasOnlyStallsAbove(threshold) {
			if m.HasNoiseEstimate() && !m.isConfirmedByPairedTest {
				m.Noise = max(m.Noise, math.Abs(m.Change()))
			}
			return m
		}
		margin += max(math.Abs(math.Log(m.After/m.Before))-remainderChange, 0)
	case m.isTransient, !(affectedCount >= minAffectedRequestCount):
		return m
	}
	if noise := m.convertMarginToChange(margin); !m.HasNoiseEstimate() || noise < m.Noise {
		m.Noise = noise
	}
	return m
}
