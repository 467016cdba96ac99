package compare

import (
	"math"
	"time"

	"github.com/takt/takt/engine/trace"
)

const (
	// blocksPerRun is the number of blocks into which a run is divided. It is small, so that each block is longer than a
	// queue's autocorrelation time.
	blocksPerRun = 10
	// maxBucketCount is the maximum number of buckets in a time series. It bounds memory use, and allows blocks of nearly equal
	// size.
	maxBucketCount = 256
)

// A timeBlock aggregates the items that ended or were skipped in an interval of a run.
type timeBlock struct {
	duration      time.Duration
	successCount  int64
	failureCount  int64
	droppedCount  int64           // number of items that were skipped or cancelled, possibly many at once
	responseTimes trace.Histogram // response times of the successes, or of a sample of them
}

func (b timeBlock) endedCount() int64 { return b.successCount + b.failureCount }
func (b timeBlock) itemCount() int64  { return b.endedCount() + b.droppedCount }

func (b timeBlock) merge(other timeBlock) timeBlock {
	times := b.responseTimes
	if other.responseTimes.Count() > 0 {
		times = times.Merge(other.responseTimes)
	}
	return timeBlock{b.duration + other.duration, b.successCount + other.successCount, b.failureCount + other.failureCount, b.droppedCount + other.droppedCount, times}
}

// A timeSeries divides a run into at most maxBucketCount time buckets, whose duration doubles whenever that limit is reached.
type timeSeries struct {
	buckets         []timeBlock
	doublingCount   int // a full bucket has 1<<doublingCount frames
	remainingFrames int // number of frames that still fit in the last bucket
}

func (s *timeSeries) addFrame(frame timeBlock) {
	if s.remainingFrames == 0 && len(s.buckets) == maxBucketCount {
		for i := range maxBucketCount / 2 {
			s.buckets[i] = s.buckets[2*i].merge(s.buckets[2*i+1])
		}
		s.buckets = s.buckets[:maxBucketCount/2]
		s.doublingCount++
	}
	if s.remainingFrames == 0 {
		s.buckets = append(s.buckets, timeBlock{})
		s.remainingFrames = 1 << s.doublingCount
	}
	last := &s.buckets[len(s.buckets)-1]
	*last = last.merge(frame)
	s.remainingFrames--
}

// computeTotals returns the run's duration, and the number of requests that ended or were skipped.
func (s *timeSeries) computeTotals() (duration time.Duration, count int64) {
	for _, slice := range s.buckets {
		duration += slice.duration
		count += slice.itemCount()
	}
	return duration, count
}

// splitIntoBlocks divides the run into n blocks with about equal numbers of ended items, or fewer blocks if there are
// too few buckets.
func (s *timeSeries) splitIntoBlocks(n int) (blocks []timeBlock) {
	var totalCount, cumulativeCount int64
	for _, slice := range s.buckets {
		totalCount += slice.endedCount()
	}
	var current timeBlock
	for _, slice := range s.buckets {
		current = current.merge(slice)
		cumulativeCount += slice.endedCount()
		isFull := float64(cumulativeCount) >= float64(totalCount)*(float64(len(blocks))+0.95)/float64(n)
		if current.endedCount() > 0 && (isFull && len(blocks) < n-1 || cumulativeCount == totalCount) {
			blocks = append(blocks, current)
			current = timeBlock{}
		}
	}
	if len(blocks) > 0 {
		blocks[len(blocks)-1].droppedCount += current.droppedCount
	}
	return blocks
}

// computeAutocorrelation returns the lag-1 autocorrelation of the mean response time over half-blocks. It is high for a
// queue near saturation.
func (s *timeSeries) computeAutocorrelation() float64 {
	var means []float64
	var total float64
	for _, b := range s.splitIntoBlocks(2 * blocksPerRun) {
		mean := math.Log1p(float64(b.responseTimes.Distribution().Mean))
		means = append(means, mean)
		total += mean
	}
	for i := range means {
		means[i] -= total / float64(len(means))
	}
	_, correlation := summarizeResiduals(means)
	if math.IsNaN(correlation) {
		return 0
	}
	return correlation
}

// An itemSeries is a time series built from individual items instead of frames. It creates a histogram once per bucket,
// not per frame, because a mix has one itemSeries for each request.
type itemSeries struct {
	timeSeries
	currentFrame  timeBlock       // the counts of the frame that is being added
	responseTimes trace.Collector // collects the response times for the last bucket
}

func (s *itemSeries) addItem(item trace.Item) {
	if item.Failed {
		s.currentFrame.failureCount++
		return
	}
	s.currentFrame.successCount++
	s.responseTimes.Add(item.End - item.Due)
}

func (s *itemSeries) endFrame(duration time.Duration) {
	s.currentFrame.duration = duration
	s.addFrame(s.currentFrame)
	s.currentFrame = timeBlock{}
	if s.remainingFrames == 0 {
		s.flush()
	}
}

// flush moves the recently collected response times into the last bucket.
func (s *itemSeries) flush() {
	if last := len(s.buckets) - 1; last >= 0 {
		s.buckets[last] = s.buckets[last].merge(timeBlock{responseTimes: drainResponseHistogram(&s.responseTimes)})
	}
}

// drainResponseHistogram returns a histogram of the values added to c since the previous call.
func drainResponseHistogram(c *trace.Collector) trace.Histogram {
	times := c.SnapshotSinceMark()
	c.SetMark()
	return times
}

// A runHistory accumulates the time series of a run. Frames have no histograms for groups, and none at all in version 1, so
// those are built from the recorded items. Sampling the items can only increase the estimated noise.
type runHistory struct {
	totalSeries   timeSeries
	groups        []*itemSeries
	previousFrame trace.Frame
	itemTimes     trace.Collector // collects the response times of frames that have no histograms
}

func (h *runHistory) ensureGroupSeries(group int) *itemSeries {
	for len(h.groups) <= group {
		h.groups = append(h.groups, new(itemSeries))
	}
	return h.groups[group]
}

// flushGroupSeries returns the series of group i, up to the latest frame.
func (h *runHistory) flushGroupSeries(i int) *timeSeries {
	s := h.ensureGroupSeries(i)
	s.flush()
	return &s.timeSeries
}

func (h *runHistory) addFrame(f trace.Frame, items []trace.Item) {
	duration := f.At - h.previousFrame.At
	h.ensureGroupSeries(0)
	for _, item := range items {
		h.ensureGroupSeries(int(item.Group)).addItem(item)
		if f.Latencies == nil && !item.Failed {
			h.itemTimes.Add(item.End - item.Due)
		}
	}
	for _, s := range h.groups {
		s.endFrame(duration)
	}
	frameTotal := timeBlock{duration: duration, successCount: f.OK - h.previousFrame.OK, failureCount: f.Failed - h.previousFrame.Failed, responseTimes: drainResponseHistogram(&h.itemTimes)}
	frameTotal.droppedCount = max(f.Skipped-h.previousFrame.Skipped, 0) + f.Cancelled - h.previousFrame.Cancelled
	if f.Latencies != nil {
		frameTotal.responseTimes = f.Latencies.Response
	}
	h.totalSeries.addFrame(frameTotal)
	h.previousFrame = f
}
