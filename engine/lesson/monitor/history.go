package monitor

import (
	"iter"
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A CumulativeCount is the number of events up to and including the instant At.
type CumulativeCount struct {
	At    time.Duration
	Count int64
}

// History is a stream's cumulative counts, oldest first: one for each recent event, with older ones downsampled to bound
// memory.
type History []CumulativeCount

// Append returns t with entry added. It never overwrites an existing element, so earlier slices stay valid.
func (t History) Append(entry CumulativeCount) History {
	const exactEntries, maxEntries, resolution = 8192, 32768, 512
	if len(t) >= maxEntries {
		downsampled := append(make(History, 0, maxEntries), t[0])
		for i, old := range t[1:] {
			if gap := old.At - downsampled[len(downsampled)-1].At; i >= maxEntries-exactEntries || gap > (entry.At-old.At)/resolution {
				downsampled = append(downsampled, old)
			}
		}
		t = downsampled
	}
	return append(t, entry)
}

// Before returns the entries earlier than at.
func (t History) Before(at time.Duration) History {
	return t[:sort.Search(len(t), func(i int) bool { return t[i].At >= at })]
}

// Count returns the total number of events in t.
func (t History) Count() int64 {
	if len(t) == 0 {
		return 0
	}
	return t[len(t)-1].Count
}

// RateAt returns the unbiased events per second over the second before now, or over the last few events of a slower
// stream. The rate falls to zero when the stream is idle.
func (t History) RateAt(now time.Duration) float64 {
	const minEvents = 4
	t = t.Before(now)
	if len(t) < 2 {
		return 0
	}
	last := t[len(t)-1]
	span := max(time.Second, min(last.At-t[max(0, len(t)-1-minEvents)].At, time.Hour))
	first := len(t.Before(now - span))
	if first == len(t) {
		return 0
	}
	base := t[max(0, first-1)]
	if base.Count == last.Count {
		return 0
	}
	// One mean inter-arrival time at either end of the span is not counted as idle time.
	gap := span / time.Duration(len(t)-max(1, first))
	rate, _ := rule.ComputeThroughput(last.Count-base.Count, max(last.At, now-gap)-max(base.At, now-span-2*gap))
	return rate
}

// A Batch is one window of a [History]. Where the history is downsampled, it may combine several windows.
type Batch struct {
	Start, End time.Duration
	Count      int64
}

// Throughput returns events per second, or false for a batch of zero duration.
func (b Batch) Throughput() (float64, bool) { return rule.ComputeThroughput(b.Count, b.End-b.Start) }

// Batches yields the completed windows of size events each, latest first.
func (t History) Batches(size int) iter.Seq[Batch] {
	// findClosingIndex returns the index of the entry that completed the last full window of t.
	findClosingIndex := func(t History) int {
		closedCount := t.Count() / int64(size) * int64(size)
		searchStart := max(0, len(t)-size-1) // each entry adds at least one event
		return searchStart + sort.Search(len(t)-searchStart, func(i int) bool { return t[searchStart+i].Count >= closedCount })
	}
	return func(yield func(Batch) bool) {
		for end := findClosingIndex(t); end < len(t) && t[end].Count >= int64(size); {
			start := findClosingIndex(t[:end])
			b := Batch{t[start].At, t[end].At, t[end].Count}
			if t[:end].Count() >= int64(size) {
				b.Count -= t[start].Count
			}
			if !yield(b) || start == end {
				return
			}
			end = start
		}
	}
}

// OpenBatchAt returns the incomplete window at time at, for batches of size events. The window starts at the end of the
// previous window, or else at the first event, and its Count is less than size.
func (t History) OpenBatchAt(size int, at time.Duration) Batch {
	t = t.Before(at)
	if len(t) == 0 {
		return Batch{Start: at, End: at}
	}
	count := t.Count() % int64(size)
	startIndex := sort.Search(len(t), func(i int) bool { return t[i].Count >= t.Count()-count })
	return Batch{Start: t[startIndex].At, End: at, Count: count}
}

// EstimateNoise estimates the cost of a batch size from the latest events. noise is the relative random variation of a measured
// rate, and delay is the time to fill a window.
func (t History) EstimateNoise(size int) (noise float64, delay time.Duration, ok bool) {
	return t.estimateScaledNoise(min(size, noiseBatchSize), size)
}

// noiseBatchSize is the batch size at which noise is measured. Larger batches also differ because of real changes in
// rate.
const noiseBatchSize = 20

// estimateScaledNoise measures noise at batch size measuredSize, and scales the result to size by 1/√n, like the standard error
// of a mean.
func (t History) estimateScaledNoise(measuredSize, size int) (noise float64, delay time.Duration, ok bool) {
	const maxSampleCount = 100
	var changes []float64
	var total Batch
	previous := math.NaN()
	for b := range t.Batches(measuredSize) {
		total = Batch{b.Start, max(total.End, b.End), total.Count + b.Count}
		if rate, defined := b.Throughput(); defined {
			if change := 2 * math.Abs(rate-previous) / (rate + previous); !math.IsNaN(change) {
				changes = append(changes, change*math.Sqrt(float64(b.Count)/float64(size)))
			}
			previous = rate
		}
		if len(changes) == maxSampleCount {
			break
		}
	}
	if len(changes) == 0 {
		return 0, 0, false
	}
	sort.Float64s(changes)
	duration := float64(total.End-total.Start) * float64(size) / float64(total.Count)
	return changes[len(changes)/2], time.Duration(min(duration, float64(rule.Never/2))), true
}

// EventsOf returns a lane's event history: that of its stream or, for a run, the end times of its items.
func EventsOf(l *trace.Lane) History {
	if state, ok := l.Lesson.(State); ok {
		return state.History
	}
	from := l.RetainedFrom
	for i := range l.Frames {
		if l.Frames[i].IsSampled {
			from = max(from, l.Frames[i].At)
		}
	}
	from = (from + trace.FrameDuration - 1).Truncate(trace.FrameDuration)
	if l.Head.IsSampled {
		from = rule.Never
	}
	var t History
	for _, f := range l.FramesIn(0, from) {
		if f.Ended() > t.Count() {
			t = append(t, CumulativeCount{f.At, f.Ended()})
		}
	}
	for _, item := range l.Items {
		if item.End >= from {
			t = append(t, CumulativeCount{item.End, t.Count() + 1})
		}
	}
	return t
}

// EstimateDelayAt estimates the time for size events to arrive at the current rate or, if the stream is idle, at the rate of the
// latest events.
func (t History) EstimateDelayAt(size int, now time.Duration) (time.Duration, bool) {
	const updateInterval = 500 * time.Millisecond // keeps the displayed value readable
	if rate := t.RateAt(now.Truncate(updateInterval)); rate > 0 {
		return time.Duration(min(float64(size)/rate*float64(time.Second), float64(rule.Never/2))), true
	}
	_, delay, ok := t.Before(now).EstimateNoise(size)
	return delay, ok
}
