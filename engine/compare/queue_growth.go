package compare

import (
	"time"

	"github.com/takt/takt/engine/trace"
)

// computeQueueGrowth returns the increase in response time, in seconds per second, over the whole run or, for an
// overload that began late, over the second half. It returns 0 if the queue was not growing.
func (s *timeSeries) computeQueueGrowth() float64 {
	const minGrowth = 0.005
	for _, blockCount := range [...]int{trace.QuarterCount, 2 * trace.QuarterCount} {
		var quarters []trace.QuarterStats
		var elapsed time.Duration
		for _, b := range s.splitIntoBlocks(blockCount) {
			median := b.responseTimes.Percentile(50)
			quarters = append(quarters, trace.QuarterStats{
				Due: elapsed + b.duration/2 - median, P10: b.responseTimes.Percentile(10), P50: median, P75: b.responseTimes.Percentile(75), Count: b.responseTimes.Count(),
			})
			elapsed += b.duration
		}
		if len(quarters) < trace.QuarterCount {
			return 0
		}
		if growth := trace.EstimateQueueGrowth([trace.QuarterCount]trace.QuarterStats(quarters[len(quarters)-trace.QuarterCount:]), minGrowth); growth > 0 {
			return growth
		}
	}
	return 0
}

// QueueGrowth returns the increase in response time, in seconds per second of the run, or 0 if the queue was not
// growing.
func (r *Run) QueueGrowth() float64 { return r.Total.series.computeQueueGrowth() }
