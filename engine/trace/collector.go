package trace

import (
	"math/bits"
	"time"
)

// A Collector accumulates durations into a histogram, in bounded memory. The zero value is empty. It is not safe for
// concurrent use. Query results are cached until the next Add.
type Collector struct {
	bucketCounts     []int64 // indexed by bucket, at finePrecision
	totalsSinceMark  totals  // the totals of the durations added since the last mark
	countsAtMark     []int64 // the bucket counts at the last mark
	totalsBeforeMark totals  // the totals of the durations added before the last mark

	// These fields cache query results. Each result is valid while its count equals the current count.
	cachedFineHistogram, cachedCoarseHistogram Histogram
	cachedDistribution                         Distribution

	scratchCounts []int64
}

// Add records d, which must not be negative.
func (c *Collector) Add(d time.Duration) {
	index := finePrecision.bucketIndex(d)
	if index >= len(c.bucketCounts) {
		c.growBuckets(index)
	}
	c.bucketCounts[index]++
	t := &c.totalsSinceMark
	if d < t.minValue || t.count == 0 {
		t.minValue = d
	}
	t.maxValue = max(t.maxValue, d)
	t.count++
	var carry uint64
	t.sumLow, carry = bits.Add64(t.sumLow, uint64(d), 0)
	t.sumHigh += carry
}

func (c *Collector) growBuckets(index int) {
	c.bucketCounts = append(c.bucketCounts, make([]int64, index+1-len(c.bucketCounts))...)
}

// Count returns the number of recorded durations.
func (c *Collector) Count() int64 { return c.totalsBeforeMark.count + c.totalsSinceMark.count }

// Snapshot returns the histogram of all recorded durations.
func (c *Collector) Snapshot() Histogram {
	if all := c.totalsBeforeMark.add(c.totalsSinceMark); all.count != c.cachedFineHistogram.count {
		c.cachedFineHistogram = packHistogram(all, finePrecision, c.bucketCounts[finePrecision.bucketIndex(all.minValue):])
	}
	return c.cachedFineHistogram
}

// Distribution returns the same as [Collector.Snapshot] followed by [Histogram.Distribution], at lower cost.
func (c *Collector) Distribution() Distribution {
	if all := c.totalsBeforeMark.add(c.totalsSinceMark); all.count != c.cachedDistribution.Count {
		first := finePrecision.bucketIndex(all.minValue)
		c.cachedDistribution = all.computeDistribution(finePrecision, nonEmptyBuckets(c.bucketCounts[first:], first))
	}
	return c.cachedDistribution
}

// SnapshotSinceMark returns the coarse histogram of the durations added since the last call to [Collector.SetMark].
func (c *Collector) SnapshotSinceMark() Histogram {
	if c.totalsSinceMark.count != c.cachedCoarseHistogram.count {
		c.cachedCoarseHistogram = c.buildCoarseHistogram()
	}
	return c.cachedCoarseHistogram
}

func (c *Collector) buildCoarseHistogram() Histogram {
	offset := coarsePrecision.bucketIndex(c.totalsSinceMark.minValue)
	c.scratchCounts = append(c.scratchCounts[:0], make([]int64, coarsePrecision.bucketIndex(c.totalsSinceMark.maxValue)-offset+1)...)
	counts := c.scratchCounts
	for index := finePrecision.bucketIndex(c.totalsSinceMark.minValue); index <= finePrecision.bucketIndex(c.totalsSinceMark.maxValue); index++ {
		count := c.bucketCounts[index]
		if index < len(c.countsAtMark) {
			count -= c.countsAtMark[index]
		}
		if count > 0 {
			counts[coarsePrecision.convertIndex(finePrecision, index)-offset] += count
		}
	}
	return packHistogram(c.totalsSinceMark, coarsePrecision, counts)
}

// SetMark resets the set of durations that [Collector.SnapshotSinceMark] returns.
func (c *Collector) SetMark() {
	if c.totalsSinceMark.count == 0 {
		return
	}
	c.countsAtMark = append(c.countsAtMark, make([]int64, len(c.bucketCounts)-len(c.countsAtMark))...)
	first, last := finePrecision.bucketIndex(c.totalsSinceMark.minValue), finePrecision.bucketIndex(c.totalsSinceMark.maxValue)
	copy(c.countsAtMark[first:], c.bucketCounts[first:last+1])
	c.totalsBeforeMark = c.totalsBeforeMark.add(c.totalsSinceMark)
	c.totalsSinceMark = totals{}
	c.cachedCoarseHistogram = Histogram{}
}
