package trace

import "time"

// QuarterCount is the number of consecutive parts that [EstimateQueueGrowth] compares.
const QuarterCount = 4

// A QuarterStats summarizes the response times of a quarter of the successes in an interval.
type QuarterStats struct {
	Due           time.Duration // the due time of the quarter's median request
	P10, P50, P75 time.Duration
	Count         int64
}

// EstimateQueueGrowth returns the increase in median response time, in seconds per second. It returns 0 unless the median rises
// by at least minGrowth between all adjacent quarters, and the last quarter's P10 exceeds the first quarter's P75.
func EstimateQueueGrowth(quarters [QuarterCount]QuarterStats, minGrowth float64) float64 {
	const minQuarterCount = 5
	slope := func(from, to QuarterStats) float64 {
		return float64(to.P50-from.P50) / float64(max(to.Due-from.Due, 1))
	}
	var count int64
	for _, q := range quarters {
		if q.Count < minQuarterCount {
			return 0
		}
		count += q.Count
	}
	minGrowth = max(minGrowth, 2/float64(count)) // a queue of two requests can form by chance
	for i, q := range quarters[1:] {
		if slope(quarters[i], q) < minGrowth {
			return 0
		}
	}
	first, last := quarters[0], quarters[QuarterCount-1]
	if last.P10 <= first.P75 {
		return 0
	}
	return slope(first, last)
}
