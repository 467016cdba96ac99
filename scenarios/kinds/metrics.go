package kinds

import (
	"time"

	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/metric"
)

// scheduleMetrics measure a lane's progress against its schedule.
var scheduleMetrics = metric.Set{
	"due":      metric.NewCount(func(s metric.Sample) int64 { return s.Due }),
	"started":  metric.NewCount(func(s metric.Sample) int64 { return s.Started }),
	"skipped":  metric.NewCount(func(s metric.Sample) int64 { return s.Skipped }),
	"backlog":  metric.NewCount(func(s metric.Sample) int64 { return s.Backlog() }),
	"behind":   metric.NewDuration(func(s metric.Sample) time.Duration { return s.ScheduleLag }),
	"achieved": metric.NewRate(func(s metric.Sample) float64 { return s.Summary.Achieved }),
}

// loadMetrics measure the outcomes, concurrency and latency of a lane's items.
var loadMetrics = metric.Set{
	"ok":           metric.NewCount(func(s metric.Sample) int64 { return s.OK }),
	"failed":       metric.NewCount(func(s metric.Sample) int64 { return s.Failed }),
	"running":      metric.NewCount(func(s metric.Sample) int64 { return s.Running() }),
	"in-window":    metric.NewCount(func(s metric.Sample) int64 { return int64(s.WindowCount) }),
	"peak-running": metric.NewCount(func(s metric.Sample) int64 { return int64(s.Summary.PeakRunning) }),
	"peak-window":  metric.NewCount(func(s metric.Sample) int64 { return int64(s.Summary.PeakInWindow) }),
	"longest-wait": metric.NewDuration(func(s metric.Sample) time.Duration { return max(s.Summary.Lag.Max, s.ScheduleLag) }),
	"mean-wait":    {Unit: metric.Seconds, Compute: computeMeanWait},
	"response-p50": newStatisticMetric(selectResponseTimes, selectP50),
	"response-p99": newStatisticMetric(selectResponseTimes, selectP99),
	"service-p50":  newStatisticMetric(selectServiceTimes, selectP50),
	"service-p99":  newStatisticMetric(selectServiceTimes, selectP99),
}

func selectResponseTimes(s metric.Sample) trace.Distribution { return s.Summary.Response }
func selectServiceTimes(s metric.Sample) trace.Distribution  { return s.Summary.Service }

func selectP50(d trace.Distribution) time.Duration { return d.P50 }
func selectP99(d trace.Distribution) time.Duration { return d.P99 }

// newStatisticMetric returns a metric for one statistic of a distribution. It is undefined while the distribution is empty.
func newStatisticMetric(distribution func(metric.Sample) trace.Distribution, statistic func(trace.Distribution) time.Duration) metric.Metric {
	return metric.Metric{Unit: metric.Seconds, Compute: func(s metric.Sample) metric.Value {
		if d := distribution(s); d.Count > 0 {
			return metric.Duration(statistic(d))
		}
		return metric.Undefined()
	}}
}

// computeMeanWait returns the mean lag of the items that started since the rate last changed.
func computeMeanWait(s metric.Sample) metric.Value {
	levels := metric.ComputeLoadLevels(s.Trace, s.Time)
	if latest := levels[len(levels)-1]; latest.StartedCount > 0 {
		return metric.Duration(latest.MeanWait)
	}
	return metric.Undefined()
}
