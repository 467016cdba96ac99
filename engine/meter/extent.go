package meter

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
)

// maxOutliers is the maximum number of times at either end of a stream's time range that can be outliers.
const maxOutliers = 3

// An boundaryGroup is the group of events at one of a stream's earliest or latest distinct times.
type boundaryGroup struct {
	eventGroup
	lineNumber int64 // line number of the first event with this time
	inputIndex int64 // 0-based input position of the first event with this time
}

// An timeRangeTracker tracks the count and time range of events that are added in any order.
type timeRangeTracker struct {
	eventCount      int64
	outOfOrderCount int64
	resolution      int64                          // the largest power of ten, up to one second, that divides every time; in ns
	earliestGroups  []boundaryGroup                // in ascending time order
	latestGroups    [maxOutliers + 1]boundaryGroup // ring buffer; see nthLatest
	latestIndex     int                            // position in latest of the latest time, modulo len(latest)
	latestCount     int                            // number of entries of latest in use

	watermark    int64 // an event before this time is out of order; in epoch ns
	previousTime int64 // time of the previously added event, in epoch ns
}

func (e *timeRangeTracker) add(timeNs, line int64) {
	if e.eventCount == 0 {
		e.resolution = int64(time.Second)
		e.watermark = timeNs
	}
	if step := timeNs - e.previousTime; step != 0 && step != e.resolution || e.eventCount == 0 {
		for e.resolution > 1 && timeNs%e.resolution != 0 {
			e.resolution /= 10
		}
	}
	e.updateWatermark(timeNs)
	if len(e.earliestGroups) <= maxOutliers || timeNs <= e.earliestGroups[maxOutliers].timeNs {
		e.insertEarliest(boundaryGroup{eventGroup{timeNs, 1}, line, e.eventCount})
	}
	switch latest := e.nthLatest(0); {
	case e.latestCount <= maxOutliers || timeNs < latest.timeNs:
		e.insertLatest(boundaryGroup{eventGroup{timeNs, 1}, line, e.eventCount})
	case timeNs == latest.timeNs:
		latest.count++
	default:
		e.latestIndex++
		*e.nthLatest(0) = boundaryGroup{eventGroup{timeNs, 1}, line, e.eventCount}
	}
	e.eventCount++
}

// updateWatermark counts an out-of-order event, or advances the watermark. A forward jump of more than maxJump is
// accepted only when a second event confirms it, so one outlier does not put the following events out of order.
func (e *timeRangeTracker) updateWatermark(timeNs int64) {
	const maxJump = int64(time.Hour)
	if timeNs-e.watermark > maxJump && e.previousTime-e.watermark > maxJump {
		e.watermark = e.previousTime
	}
	if timeNs < e.watermark {
		e.outOfOrderCount++
	}
	firstWasOutlier := e.eventCount == 1 && e.watermark-timeNs > maxJump
	if firstWasOutlier || timeNs >= e.watermark && timeNs-e.watermark <= maxJump {
		e.watermark = timeNs
	}
	e.previousTime = timeNs
}

// isDescending reports whether the stream is in descending time order, and therefore not live: the earliest time appears
// late in the input, and after the latest time. e must not be empty.
func (e *timeRangeTracker) isDescending() bool {
	earliestIndex := e.earliestGroups[0].inputIndex
	return earliestIndex > e.nthLatest(0).inputIndex && 2*e.outOfOrderCount > e.eventCount && 4*earliestIndex >= e.eventCount
}

func (e *timeRangeTracker) insertEarliest(entry boundaryGroup) {
	i, found := slices.BinarySearchFunc(e.earliestGroups, entry, func(a, b boundaryGroup) int { return compareGroups(a.eventGroup, b.eventGroup) })
	if found {
		e.earliestGroups[i].count++
		return
	}
	e.earliestGroups = slices.Insert(e.earliestGroups, i, entry)
	e.earliestGroups = e.earliestGroups[:min(len(e.earliestGroups), maxOutliers+1)]
}

// nthLatest returns the entry for the nth latest distinct time, where rank 0 is the latest.
func (e *timeRangeTracker) nthLatest(rank int) *boundaryGroup {
	return &e.latestGroups[uint(e.latestIndex-rank)%(maxOutliers+1)]
}

func (e *timeRangeTracker) insertLatest(entry boundaryGroup) {
	rank := 0
	for rank < e.latestCount && entry.timeNs < e.nthLatest(rank).timeNs {
		rank++
	}
	switch {
	case rank < e.latestCount && entry.timeNs == e.nthLatest(rank).timeNs:
		e.nthLatest(rank).count++
	case rank <= maxOutliers:
		e.latestIndex++
		e.latestCount = min(e.latestCount+1, maxOutliers+1)
		for i := range rank {
			*e.nthLatest(i) = *e.nthLatest(i + 1)
		}
		*e.nthLatest(rank) = entry
	}
}

// A trimmedTimeRange is the count and time range of a stream's events, excluding outliers.
type trimmedTimeRange struct {
	first, last eventGroup
	eventCount  int64
	outliers    []boundaryGroup
}

// trimOutliers returns the time range without the largest valid set of outliers. e must not be empty.
func (e *timeRangeTracker) trimOutliers() trimmedTimeRange {
	for total := 2 * maxOutliers; total > 0; total-- {
		for earlyCount := max(0, total-maxOutliers); earlyCount <= min(total, maxOutliers); earlyCount++ {
			if trimmed, ok := e.tryTrimOutliers(earlyCount, total-earlyCount); ok {
				return trimmed
			}
		}
	}
	return trimmedTimeRange{first: e.earliestGroups[0].eventGroup, last: e.nthLatest(0).eventGroup, eventCount: e.eventCount}
}

// tryTrimOutliers returns the time range without the earlyCount earliest and lateCount latest times, and reports whether all the
// removed times are outliers.
func (e *timeRangeTracker) tryTrimOutliers(earlyCount, lateCount int) (trimmedTimeRange, bool) {
	const minEventsPerOutlier = 4
	if earlyCount >= len(e.earliestGroups) || lateCount >= e.latestCount {
		return trimmedTimeRange{}, false
	}
	trimmed := trimmedTimeRange{first: e.earliestGroups[earlyCount].eventGroup, last: e.nthLatest(lateCount).eventGroup, eventCount: e.eventCount}
	trimmed.outliers = slices.Clone(e.earliestGroups[:earlyCount])
	for rank := range lateCount {
		trimmed.outliers = append(trimmed.outliers, *e.nthLatest(rank))
	}
	for _, outlier := range trimmed.outliers {
		trimmed.eventCount -= outlier.count
		if !e.isOutlier(outlier, trimmed) {
			return trimmed, false
		}
	}
	outlierCount := e.eventCount - trimmed.eventCount
	return trimmed, trimmed.first.timeNs < trimmed.last.timeNs && outlierCount <= maxOutliers && trimmed.eventCount >= minEventsPerOutlier*outlierCount
}

// isOutlier reports whether candidate is far outside the range of trimmed. The threshold is higher for the first and
// last events of the input, where a long idle period could explain the gap.
func (e *timeRangeTracker) isOutlier(candidate boundaryGroup, trimmed trimmedTimeRange) bool {
	gap := time.Duration(max(trimmed.first.timeNs-candidate.timeNs, candidate.timeNs-trimmed.last.timeNs))
	span := time.Duration(trimmed.last.timeNs - trimmed.first.timeNs)
	isInterior := candidate.inputIndex >= maxOutliers && candidate.inputIndex < e.eventCount-maxOutliers
	return gap > 30*24*time.Hour && gap/4 > span || isInterior && gap > time.Hour && gap/20 > span
}

// computeRate returns events per second as the number of inter-event gaps divided by the time range, or 0 if the
// range is empty. If many events share each timestamp, the first and last timestamps contribute time in proportion to
// their event counts. resolution is in nanoseconds.
func (t trimmedTimeRange) computeRate(resolution int64) float64 {
	span := t.last.timeNs - t.first.timeNs
	interiorIntervals := float64(span/resolution - 1)
	density := float64(max(t.first.count, t.last.count))
	if interiorIntervals > 0 {
		density = float64(t.eventCount-t.first.count-t.last.count) / interiorIntervals
	}
	if span == 0 || density < 2 {
		rate, _ := rule.ComputeThroughput(t.eventCount-1, time.Duration(span))
		return rate
	}
	coveredFraction := func(g eventGroup) float64 { return math.Min(1, float64(g.count)/density) }
	return float64(t.eventCount) * 1e9 / float64(resolution) / (interiorIntervals + coveredFraction(t.first) + coveredFraction(t.last))
}
