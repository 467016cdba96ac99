package trace

import (
	"iter"
	"math"
	"math/bits"
	"time"
)

// A bucketPrecision is the number of leading bits that the durations in one histogram bucket have in common.
type bucketPrecision uint8

const (
	finePrecision   bucketPrecision = 8 // buckets at most 0.8% wide
	coarsePrecision bucketPrecision = 5 // at most 6.3% wide
)

// bucketIndex returns the bucket index of d, which must not be negative.
func (p bucketPrecision) bucketIndex(d time.Duration) int {
	if d < 1<<p {
		return int(d)
	}
	shift := bits.Len64(uint64(d)) - int(p)
	return shift<<(p-1) + int(d>>(shift&63))
}

// bucketBounds returns a bucket's lower bound and width.
func (p bucketPrecision) bucketBounds(index int) (low, width time.Duration) {
	shift := max(index>>(p-1)-1, 0)
	return time.Duration(index-shift<<(p-1)) << shift, 1 << shift
}

// representativeValue returns the duration reported for a bucket: the upper bound of a fine bucket, or the midpoint of a
// coarse bucket.
func (p bucketPrecision) representativeValue(index int) time.Duration {
	low, width := p.bucketBounds(index)
	_, fineWidth := finePrecision.bucketBounds(finePrecision.bucketIndex(low))
	return low + (width+fineWidth)/2 - 1
}

// convertIndex converts a bucket index at precision finer, which must be at least p, to precision p.
func (p bucketPrecision) convertIndex(finer bucketPrecision, index int) int {
	low, _ := finer.bucketBounds(index)
	return p.bucketIndex(low)
}

// bucketSeq yields the index and count of each non-empty bucket, in ascending order.
type bucketSeq = iter.Seq2[int, int64]

// totals are the exact aggregates of a set of durations. The zero value is the empty set.
type totals struct {
	count              int64
	minValue, maxValue time.Duration
	sumHigh, sumLow    uint64 // the 128-bit sum in nanoseconds; 64 bits would overflow in a long overload
}

func (t totals) add(other totals) totals {
	if t.count == 0 {
		return other
	}
	if other.count == 0 {
		return t
	}
	low, carry := bits.Add64(t.sumLow, other.sumLow, 0)
	return totals{t.count + other.count, min(t.minValue, other.minValue), max(t.maxValue, other.maxValue), t.sumHigh + other.sumHigh + carry, low}
}

// PercentileRank returns the 1-based rank of the pth percentile of n items, rounded up.
func PercentileRank(p float64, n int64) int64 {
	const tolerance = 1e-12 // keeps floating-point error from raising an integer rank
	return int64(math.Ceil(p / 100 * float64(n) * (1 - tolerance)))
}

// convertRanksToValues replaces each element of ranks, which must be ascending, with the duration at that rank.
func (t totals) convertRanksToValues(p bucketPrecision, all bucketSeq, ranks []int64) {
	var seen int64
	for index, count := range all {
		seen += count
		for len(ranks) > 0 && ranks[0] <= seen {
			duration := min(max(p.representativeValue(index), t.minValue), t.maxValue)
			if ranks[0] == t.count {
				duration = t.maxValue
			}
			ranks[0] = int64(duration)
			ranks = ranks[1:]
		}
	}
}

func (t totals) computeDistribution(p bucketPrecision, all bucketSeq) Distribution {
	if t.count == 0 {
		return Distribution{}
	}
	mean, _ := bits.Div64(t.sumHigh, t.sumLow, uint64(t.count))
	at := [...]int64{PercentileRank(50, t.count), PercentileRank(90, t.count), PercentileRank(99, t.count), PercentileRank(99.9, t.count)}
	t.convertRanksToValues(p, all, at[:])
	return Distribution{
		Count: t.count, Min: t.minValue, Mean: time.Duration(mean), Max: t.maxValue,
		P50: time.Duration(at[0]), P90: time.Duration(at[1]), P99: time.Duration(at[2]), P999: time.Duration(at[3]),
	}
}
