package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A statsCollector collects the statistics of one set of items: an entire run, or one group of its mix.
type statsCollector struct {
	response, service, lag, failure trace.Collector
	outcomes                        trace.Outcomes
	cancelledCount, resentCount     int64
	goodput                         GoodputEstimator
}

// recordEnd records the outcome and the latencies of item. pausedFor is the total duration of the schedule's pauses.
func (t *statsCollector) recordEnd(item *trace.Item, outcome trace.Outcome, pausedFor time.Duration) {
	t.outcomes.Add(outcome.Name, outcome.Failed, 1)
	if outcome.Resent {
		t.resentCount++
	}
	if outcome.Failed {
		t.failure.Add(item.End - item.Due)
		return
	}
	t.response.Add(item.End - item.Due)
	t.service.Add(item.End - item.Start)
	t.goodput.RecordSuccesses(item.Due-pausedFor, item.End-pausedFor, 1)
}

// recentLatencies returns the latency histograms since the last call to markFrameStart.
func (t *statsCollector) recentLatencies() *trace.Latencies {
	return &trace.Latencies{Response: t.response.SnapshotSinceMark(), Service: t.service.SnapshotSinceMark(), Failure: t.failure.SnapshotSinceMark()}
}

// precomputeHistograms fills the collectors' caches with the results that a frame needs.
func (t *statsCollector) precomputeHistograms() {
	for _, c := range [...]*trace.Collector{&t.response, &t.service, &t.failure} {
		c.SnapshotSinceMark()
		c.Distribution()
	}
	t.lag.Distribution()
}

func (t *statsCollector) markFrameStart() {
	t.response.SetMark()
	t.service.SetMark()
	t.failure.SetMark()
}

func (t *statsCollector) buildSummary() *trace.Summary {
	return &trace.Summary{
		Response: t.response.Distribution(), Service: t.service.Distribution(),
		Lag: t.lag.Distribution(), Failure: t.failure.Distribution(), Outcomes: t.outcomes.Sorted(),
	}
}

// snapshotStats returns the statistics without rates. due is the number of items that have come due, and taken the number
// started or skipped.
func (t *statsCollector) snapshotStats(name string, due, taken int64) trace.Account {
	started := t.lag.Count()
	return trace.Account{
		Name: name,
		Counts: trace.Counts{
			Due: due, Started: started, Skipped: taken - started,
			OK: t.response.Count(), Failed: t.failure.Count(), Cancelled: t.cancelledCount, Resent: t.resentCount,
		},
		Response: t.response.Snapshot(), Service: t.service.Snapshot(), Lag: t.lag.Snapshot(), Failure: t.failure.Snapshot(),
		Outcomes: t.outcomes.Sorted(),
	}
}

// computeGroupRates returns a group's proportion of the total's rates. It leaves Succeeded at 0.
func computeGroupRates(part trace.Counts, total *trace.Account) rule.Rates {
	fraction := func(part, total int64) float64 { return float64(part) / float64(max(total, 1)) }
	r := rule.Rates{
		Span:      total.Span,
		Asked:     total.Asked * fraction(part.Due, total.Due),
		Achieved:  total.Achieved * fraction(part.Started, total.Started),
		Delivered: total.Delivered,
	}
	if part.Due > 0 && total.Started > 0 {
		r.Delivered *= fraction(part.Started, total.Started) / fraction(part.Due, total.Due)
	}
	return r
}

// These are the outcomes of simulated and synthetic work.
var (
	SuccessOutcome = trace.Outcome{Name: "ok"}
	TimeoutOutcome = trace.Outcome{Name: "timeout", Failed: true}
)
