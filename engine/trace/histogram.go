package trace

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Histogram is an immutable set of durations. Its count, minimum, mean and maximum are exact. Percentiles are within
// 1% or, if it is coarse, about 3%. The zero value is empty, and histograms of the same durations are equal under ==.
type Histogram struct {
	totals
	precision    bucketPrecision
	packedCounts string // signed varints: bucket counts from the minimum's bucket on, where −n is a run of n empty buckets
}

// packHistogram encodes counts, whose first element is the bucket of the minimum.
func packHistogram(t totals, p bucketPrecision, counts []int64) Histogram {
	if t.count == 0 {
		return Histogram{}
	}
	packed := make([]byte, 0, 512)
	var empty int64
	for _, count := range counts {
		if count == 0 {
			empty++
			continue
		}
		if empty > 0 {
			packed = binary.AppendVarint(packed, -empty)
		}
		packed = binary.AppendVarint(packed, count)
		empty = 0
	}
	return Histogram{t, p, string(packed)}
}

// packedValues yields the varints in h.packed.
func (h Histogram) packedValues(yield func(int64) bool) {
	for remainder := []byte(h.packedCounts); len(remainder) > 0; {
		number, n := binary.Varint(remainder)
		remainder = remainder[n:]
		if !yield(number) {
			return
		}
	}
}

func (h Histogram) buckets() bucketSeq {
	return func(yield func(int, int64) bool) {
		if h.count == 0 {
			return
		}
		index := h.precision.bucketIndex(h.minValue)
		for number := range h.packedValues {
			if number < 0 {
				index -= int(number)
				continue
			}
			if !yield(index, number) {
				return
			}
			index++
		}
	}
}

// nonEmptyBuckets yields the bucket index and count of each non-zero element of counts. counts[0] is bucket offset.
func nonEmptyBuckets(counts []int64, offset int) bucketSeq {
	return func(yield func(int, int64) bool) {
		for i, count := range counts {
			if count != 0 && !yield(offset+i, count) {
				return
			}
		}
	}
}

// Count returns the number of durations in h.
func (h Histogram) Count() int64 { return h.count }

// Distribution returns the summary statistics of h.
func (h Histogram) Distribution() Distribution {
	return h.computeDistribution(h.precision, h.buckets())
}

// Percentile returns the pth percentile, for p from 0 to 100. It is 0 for an empty histogram.
func (h Histogram) Percentile(p float64) time.Duration {
	return h.ValueAtRank(PercentileRank(p, h.count))
}

// ValueAtRank returns the duration at a 1-based rank, which is clamped to [1, Count].
func (h Histogram) ValueAtRank(rank int64) time.Duration {
	at := [...]int64{min(max(rank, 1), h.count)}
	h.convertRanksToValues(h.precision, h.buckets(), at[:])
	return time.Duration(at[0])
}

// All yields the representative duration and count of each non-empty bucket, in ascending order.
func (h Histogram) All() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for index, count := range h.buckets() {
			if !yield(min(max(h.precision.representativeValue(index), h.minValue), h.maxValue), count) {
				return
			}
		}
	}
}

// Merge returns the union of h and others. The result is coarse if any input is.
func (h Histogram) Merge(others ...Histogram) Histogram {
	all, p := h.totals, cmp.Or(h.precision, finePrecision)
	for _, other := range others {
		all = all.add(other.totals)
		p = min(p, cmp.Or(other.precision, finePrecision))
	}
	offset := p.bucketIndex(all.minValue)
	counts := make([]int64, p.bucketIndex(all.maxValue)-offset+1)
	h.addBucketCountsTo(counts, offset, p, 1)
	for _, other := range others {
		other.addBucketCountsTo(counts, offset, p, 1)
	}
	return packHistogram(all, p, counts)
}

// ErrNotSubset is the error from [Histogram.Sub] when its argument has durations that the receiver lacks.
var ErrNotSubset = errors.New("one histogram is not part of the other")

// Sub returns h without the durations in part, such as an earlier snapshot. The result's minimum and maximum are
// accurate only to a bucket.
func (h Histogram) Sub(part Histogram) (Histogram, error) {
	if part.count == 0 {
		return h, nil
	}
	if h.count < part.count || part.minValue < h.minValue || part.maxValue > h.maxValue {
		return Histogram{}, ErrNotSubset
	}
	p := min(h.precision, part.precision)
	offset := p.bucketIndex(h.minValue)
	counts := make([]int64, p.bucketIndex(h.maxValue)-offset+1)
	h.addBucketCountsTo(counts, offset, p, 1)
	part.addBucketCountsTo(counts, offset, p, -1)

	remainder := totals{count: h.count - part.count, minValue: h.maxValue}
	var borrow uint64
	remainder.sumLow, borrow = bits.Sub64(h.sumLow, part.sumLow, 0)
	remainder.sumHigh, borrow = bits.Sub64(h.sumHigh, part.sumHigh, borrow)
	for index, count := range nonEmptyBuckets(counts, offset) {
		if count < 0 {
			return Histogram{}, ErrNotSubset
		}
		low, width := p.bucketBounds(index)
		remainder.minValue = min(remainder.minValue, max(low, h.minValue))
		remainder.maxValue = min(low+width-1, h.maxValue)
	}
	if borrow != 0 || !remainder.isValid() {
		return Histogram{}, ErrNotSubset
	}
	return packHistogram(remainder, p, counts[p.bucketIndex(remainder.minValue)-offset:]), nil
}

// addBucketCountsTo adds factor × h's bucket counts to counts, which has precision p and begins at bucket offset.
func (h Histogram) addBucketCountsTo(counts []int64, offset int, p bucketPrecision, factor int64) {
	for index, count := range h.buckets() {
		counts[p.convertIndex(h.precision, index)-offset] += factor * count
	}
}

// isValid reports whether the mean is between the minimum and the maximum.
func (t totals) isValid() bool {
	if t.count == 0 {
		return t.sumHigh == 0 && t.sumLow == 0
	}
	if t.sumHigh >= uint64(t.count) {
		return false
	}
	mean, _ := bits.Div64(t.sumHigh, t.sumLow, uint64(t.count))
	return uint64(t.minValue) <= mean && mean <= uint64(t.maxValue)
}

// MarshalText implements [encoding.TextMarshaler]. The text is space-separated integers: the precision, the minimum, the
// maximum, the high and low 64 bits of the sum, and then the bucket counts from the minimum's bucket on, where −n is a
// run of n empty buckets. An empty histogram has empty text.
func (h Histogram) MarshalText() ([]byte, error) {
	if h.count == 0 {
		return nil, nil
	}
	text := fmt.Appendf(nil, "%d %d %d %d %d", h.precision, h.minValue, h.maxValue, h.sumHigh, h.sumLow)
	for number := range h.packedValues {
		text = strconv.AppendInt(append(text, ' '), number, 10)
	}
	return text, nil
}

var errInvalidHistogram = errors.New("not a histogram")

// UnmarshalText implements [encoding.TextUnmarshaler]. It rejects text that no set of durations could produce.
func (h *Histogram) UnmarshalText(text []byte) error {
	*h = Histogram{}
	if len(text) == 0 {
		return nil
	}
	var headerFields [5]uint64
	remainder := string(text)
	for i := range headerFields {
		var field string
		var err error
		field, remainder, _ = strings.Cut(remainder, " ")
		headerFields[i], err = strconv.ParseUint(field, 10, 64)
		if err != nil {
			return errInvalidHistogram
		}
	}
	if headerFields[0] != uint64(finePrecision) && headerFields[0] != uint64(coarsePrecision) || headerFields[1] > headerFields[2] || headerFields[2] >= uint64(rule.Never) {
		return errInvalidHistogram
	}
	p := bucketPrecision(headerFields[0])
	t := totals{minValue: time.Duration(headerFields[1]), maxValue: time.Duration(headerFields[2]), sumHigh: headerFields[3], sumLow: headerFields[4]}
	counts := make([]int64, p.bucketIndex(t.maxValue)-p.bucketIndex(t.minValue)+1)
	var ok bool
	t.count, ok = parseCounts(remainder, counts)
	if !ok || !t.isValid() {
		return errInvalidHistogram
	}
	*h = packHistogram(t, p, counts)
	return nil
}

// parseCounts parses text into counts and returns their sum. It fails unless text fills counts exactly, with non-zero
// first and last elements.
func parseCounts(text string, counts []int64) (total int64, ok bool) {
	const maxTotal = 1 << 60
	next := 0
	for field := range strings.SplitSeq(text, " ") {
		n, err := strconv.ParseInt(field, 10, 61)
		switch {
		case err != nil || next >= len(counts) || total+n > maxTotal:
			return 0, false
		case n < 0:
			next += int(min(-n, int64(len(counts))))
		default:
			counts[next] = n
			total += n
			next++
		}
	}
	return total, next == len(counts) && counts[0] > 0 && counts[next-1] > 0
}
