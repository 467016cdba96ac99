package kinds

import (
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/metric"
)

// newOverloadMetrics returns the metrics of the run, and those of each compared policy under the names POLICY.NAME.
func newOverloadMetrics() metric.Set {
	laneMetrics := metric.Set{
		"requests":          newSnapshotCount(func(s overload.Snapshot) int64 { return s.Requests }),
		"ok":                newSnapshotCount(func(s overload.Snapshot) int64 { return s.OK }),
		"failed":            newSnapshotCount(func(s overload.Snapshot) int64 { return s.Failed }),
		"pending":           newSnapshotCount(func(s overload.Snapshot) int64 { return s.Pending() }),
		"attempts":          newSnapshotCount(func(s overload.Snapshot) int64 { return s.Attempts }),
		"rejected":          newSnapshotCount(func(s overload.Snapshot) int64 { return s.Rejected }),
		"timed-out":         newSnapshotCount(func(s overload.Snapshot) int64 { return s.TimedOut }),
		"wasted":            newSnapshotCount(func(s overload.Snapshot) int64 { return s.Wasted }),
		"queue-length":      newSnapshotCount(func(s overload.Snapshot) int64 { return int64(s.QueueLength) }),
		"abandoned":         newSnapshotCount(func(s overload.Snapshot) int64 { return int64(s.AbandonedCount) }),
		"measured-ok":       newSnapshotCount(func(s overload.Snapshot) int64 { return s.Measured.OK }),
		"measured-failed":   newSnapshotCount(func(s overload.Snapshot) int64 { return s.Measured.Failed }),
		"measured-attempts": newSnapshotCount(func(s overload.Snapshot) int64 { return s.Measured.Attempts }),
		"measured-wasted":   newSnapshotCount(func(s overload.Snapshot) int64 { return s.Measured.Wasted }),
		"goodput":           newRecentRate(func(t overload.Totals) int64 { return t.OK }),
		"attempt-rate":      newRecentRate(func(t overload.Totals) int64 { return t.Attempts }),
		"amplification":     {Unit: metric.Dimensionless, Compute: computeAmplification},
		"recovery-time":     {Unit: metric.Seconds, Compute: computeRecoveryTime},
	}
	selectResponses := func(s metric.Sample) trace.Distribution { return overload.SnapshotAt(s.Lane, s.Time).Response }
	metrics := metric.Merge(laneMetrics, metric.Set{
		"capacity":     metric.NewRate(func(s metric.Sample) float64 { return new(overload.ConfigOf(s.Knobs)).Capacity() }),
		"response-p50": newStatisticMetric(selectResponses, selectP50),
		"response-p99": newStatisticMetric(selectResponses, selectP99),
	})
	for policy := range overload.Policy(overload.PolicyCount) {
		for name, m := range laneMetrics {
			metrics[policy.String()+"."+name] = newPolicyMetric(policy, m)
		}
	}
	return metrics
}

// newPolicyMetric returns m for the compared lane of policy. It is undefined if the trace has no comparison.
func newPolicyMetric(policy overload.Policy, m metric.Metric) metric.Metric {
	return metric.Metric{Unit: m.Unit, Compute: func(s metric.Sample) metric.Value {
		lanes := overload.ComparisonOf(s.Trace)
		if len(lanes) == 0 {
			return metric.Undefined()
		}
		s.Lane = &lanes[policy].Lane
		return m.Compute(s)
	}}
}

func newSnapshotCount(count func(overload.Snapshot) int64) metric.Metric {
	return metric.NewCount(func(s metric.Sample) int64 { return count(overload.SnapshotAt(s.Lane, s.Time)) })
}

// newRecentRate returns a metric for the increase of count per second, over the frames of the latest second.
func newRecentRate(count func(overload.Totals) int64) metric.Metric {
	return metric.NewRate(func(s metric.Sample) float64 {
		latest := overload.SnapshotOf(s.Lane.FrameAt(s.Time))
		earlier := overload.SnapshotOf(s.Lane.FrameAt(latest.At - time.Second))
		return float64(count(latest.Sub(earlier.Totals))) / (latest.At - earlier.At).Seconds()
	})
}

// computeAmplification returns the number of attempts for each request.
func computeAmplification(s metric.Sample) metric.Value {
	snapshot := overload.SnapshotAt(s.Lane, s.Time)
	return metric.Number(float64(snapshot.Attempts) / float64(snapshot.Requests))
}

// computeRecoveryTime returns the time from the latest stall or burst until goodput returned.
func computeRecoveryTime(s metric.Sample) metric.Value {
	if recovery := overload.SnapshotAt(s.Lane, s.Time).Recovery; recovery.Health == overload.Recovered {
		return metric.Duration(recovery.Duration)
	}
	return metric.Undefined()
}
