package compare

import (
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/trace"
)

const (
	// minBlockCount is the number of blocks needed to estimate a run's variance.
	minBlockCount = 5
	// minLatencyNoise is the minimum relative noise of a response time, because frames' histograms are coarse.
	minLatencyNoise = 0.02
	// maxLogRatio is the log ratio at which [computePairedLogRatio] clips each pair of blocks.
	maxLogRatio = 0.5
	// conclusiveLogRatio is a mean log ratio that requires nearly every block to be much slower, which autocorrelation cannot
	// explain.
	conclusiveLogRatio = 0.8 * maxLogRatio
	// minRateNoise is the minimum relative noise of a rate. It allows for the items in flight when a run ends.
	minRateNoise = 0.005
)

// studentTCriticalValues holds the two-sided 98% critical values of Student's t distribution, indexed by block count minus minBlockCount.
var studentTCriticalValues = [blocksPerRun - minBlockCount + 1]float64{3.747, 3.365, 3.143, 2.998, 2.896, 2.821}

// hasEnoughBlocks reports whether at least minBlockCount of the blocks have data for a metric of the given kind.
func hasEnoughBlocks(blocks []timeBlock, kind MetricKind) bool {
	usableCount := 0
	for _, b := range blocks {
		if kind != KindResponseTime || b.responseTimes.Count() > 0 {
			usableCount++
		}
	}
	return usableCount >= minBlockCount
}

// A confidenceMargin is the confidence interval of a metric, as distances below and above the metric's value. The distances are
// log ratios or, for errors, fractions of the items.
type confidenceMargin struct{ below, above float64 }

// estimateRatio returns the ratio of the sums of getTerms over blocks, and its margin of error at 98% confidence. Positive
// autocorrelation between blocks widens the margin.
func estimateRatio(blocks []timeBlock, getTerms ratioFunc) (ratio, errorMargin float64) {
	var numerators, denominators [blocksPerRun]float64
	var numeratorSum, denominatorSum float64
	for i, b := range blocks {
		numerators[i], denominators[i] = getTerms(b)
		numeratorSum += numerators[i]
		denominatorSum += denominators[i]
	}
	ratio = numeratorSum / denominatorSum
	var residuals [blocksPerRun]float64
	for i := range blocks {
		residuals[i] = numerators[i] - ratio*denominators[i]
	}
	sumOfSquares, sampleCorrelation := summarizeResiduals(residuals[:len(blocks)])
	const maxCorrelation = 0.8
	n := float64(len(blocks))
	variance := sumOfSquares * n / (n - 1)
	if sampleCorrelation > 0 {
		correlation := min(sampleCorrelation+(1+4*sampleCorrelation)/n, maxCorrelation) // corrects the estimator's small-sample bias
		variance *= (1 + correlation) / (1 - correlation)
	}
	return ratio, studentTCriticalValues[len(blocks)-minBlockCount] * math.Sqrt(variance) / denominatorSum
}

// summarizeResiduals returns the sum of squares of residuals, and their lag-1 autocorrelation.
func summarizeResiduals(residuals []float64) (sumOfSquares, correlation float64) {
	var products, previous float64
	for _, residual := range residuals {
		sumOfSquares += residual * residual
		products += residual * previous
		previous = residual
	}
	return sumOfSquares, products / sumOfSquares
}

// computeBinomialMargin returns the margin of error at 98% confidence of a fraction of n independent items. It is the lower
// bound for a margin estimated from blocks.
func computeBinomialMargin(fraction float64, n int64) float64 {
	const zScore = 2.326
	return zScore * math.Sqrt(fraction*(1-fraction)/float64(n))
}

func mergeBlocks(blocks []timeBlock) (total timeBlock) {
	for _, b := range blocks {
		total = total.merge(b)
	}
	return total
}

// computePercentileMargin returns the confidence interval of a percentile: the times for which the fraction of slower items
// is consistent with the percentile, given that fraction's variance between blocks. A single transient therefore moves only
// the upper bound.
func computePercentileMargin(blocks []timeBlock, percentile float64) confidenceMargin {
	times := mergeBlocks(blocks).responseTimes
	fraction := 1 - percentile/100
	estimateFractionAbove := func(limit time.Duration) (ratio, errorMargin float64) {
		ratio, errorMargin = estimateRatio(blocks, newFractionAboveFunc(limit))
		return ratio, max(errorMargin, computeBinomialMargin(fraction, times.Count()))
	}
	center := findUpperQuantile(times, fraction)
	_, errorMargin := estimateFractionAbove(center)
	high := findUpperQuantile(times, fraction-errorMargin)
	low := center
	for minTime := max(times.Distribution().Min, 1); low > minTime; low -= max(low/200, 1) {
		if ratio, errorMargin := estimateFractionAbove(low); ratio-errorMargin > fraction {
			break
		}
	}
	return confidenceMargin{max(computeLogRatio(low, center), minLatencyNoise), max(computeLogRatio(center, high), minLatencyNoise)}
}

// findUpperQuantile returns the smallest duration, at least 1 ns, that at most fraction of times exceed.
func findUpperQuantile(times trace.Histogram, fraction float64) time.Duration {
	maxTime := times.Distribution().Max
	allowed := fraction * float64(times.Count())
	return time.Duration(max(1, sort.Search(int(maxTime), func(d int) bool { return times.CountAbove(time.Duration(d)) <= allowed })))
}

func computeLogRatio(from, to time.Duration) float64 { return math.Log(float64(to) / float64(from)) }

// newRelativeMargin converts a ratio's absolute margin of error to log ratios, with a relative error of at least
// minFraction.
func newRelativeMargin(ratio, errorMargin, minFraction float64) confidenceMargin {
	fraction := max(errorMargin/ratio, minFraction)
	return confidenceMargin{-math.Log(max(1-fraction, 0)), math.Log1p(fraction)}
}

func computeMeanMargin(blocks []timeBlock) confidenceMargin {
	ratio, errorMargin := estimateRatio(blocks, getMeanLatencyTerms)
	return newRelativeMargin(ratio, errorMargin, minLatencyNoise)
}

func computeRateMargin(blocks []timeBlock) confidenceMargin {
	ratio, errorMargin := estimateRatio(blocks, getSuccessRateTerms)
	return newRelativeMargin(ratio, errorMargin, minRateNoise)
}

func computeErrorsMargin(blocks []timeBlock) confidenceMargin {
	fraction, errorMargin := estimateRatio(blocks, getErrorRatioTerms)
	errorMargin = max(errorMargin, computeBinomialMargin(fraction, mergeBlocks(blocks).itemCount()))
	return confidenceMargin{errorMargin, errorMargin}
}

// computePairedLogRatio pairs each block of before with the block at the same index of after. It returns the mean log ratio of
// statistic, and its margin of error. Ratios are clipped at maxLogRatio so that no single block dominates.
func computePairedLogRatio(before, after []timeBlock, statistic func(trace.Histogram) time.Duration) (shift, errorMargin float64) {
	index := 0
	return estimateRatio(before, func(b timeBlock) (float64, float64) {
		counterpart := after[index]
		index++
		if b.responseTimes.Count() == 0 || counterpart.responseTimes.Count() == 0 {
			return 0, 0
		}
		return min(max(computeLogRatio(statistic(b.responseTimes), statistic(counterpart.responseTimes)), -maxLogRatio), maxLogRatio), 1
	})
}
