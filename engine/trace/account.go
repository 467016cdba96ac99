package trace

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
)

// An Account holds the statistics of a set of items: a run, a group of its mix, or a time interval. It is the input of
// [Gate.Judge].
type Account struct {
	Name string        // the name of the group; "" for all items
	At   time.Duration // the statistics cover events before this instant
	Counts
	rule.Rates

	Response, Service, Lag, Failure Histogram // as in a [Summary]
	Outcomes                        Outcomes  // most frequent first
}

// Merge returns the combined statistics of two sets of items that ran concurrently. Rates are summed.
func (a Account) Merge(b Account) Account {
	merged := Account{
		Name: a.Name, At: max(a.At, b.At), Counts: a.addMultiple(b.Counts, 1),
		Rates: rule.Rates{
			Span: max(a.Span, b.Span), Asked: a.Asked + b.Asked, Achieved: a.Achieved + b.Achieved,
			Succeeded: a.Succeeded + b.Succeeded, Delivered: 1,
		},
		Response: a.Response.Merge(b.Response), Service: a.Service.Merge(b.Service),
		Lag: a.Lag.Merge(b.Lag), Failure: a.Failure.Merge(b.Failure),
	}
	if targetCount := a.targetItemCount() + b.targetItemCount(); targetCount > 0 {
		merged.Delivered = float64(merged.Started) / targetCount
	}
	for _, o := range slices.Concat(a.Outcomes, b.Outcomes) {
		merged.Outcomes.Add(o.Name, o.Failed, o.Count)
	}
	merged.Outcomes = merged.Outcomes.Sorted()
	return merged
}

// successFraction returns the rate of successes as a fraction of the rate at which the schedule produced items.
func (a Account) successFraction() float64 {
	fraction := float64(a.OK) / float64(a.Started)
	if a.Achieved > 0 {
		fraction = min(fraction, a.Succeeded/a.Achieved)
	}
	return a.Delivered * fraction
}

// targetItemCount returns the number of items that the target rate implies. It exceeds Due if a run with a fixed item
// count was slower than its target rate.
func (a Account) targetItemCount() float64 {
	if a.Delivered == 0 {
		return float64(a.Due)
	}
	return float64(a.Started) / a.Delivered
}

// computeStatsFromFrames returns the statistics of frames. before is the frame that precedes them. An item is counted in
// the frame in which it ends, so waiting and running items are not counted as unsuccessful.
func computeStatsFromFrames(before Frame, frames []Frame) Account {
	if len(frames) == 0 {
		return Account{}
	}
	last := &frames[len(frames)-1]
	a := Account{At: last.At, Counts: last.addMultiple(before.Counts, -1)}
	a.Span = last.At - before.At
	a.Asked, _ = rule.ComputeThroughput(a.Due, a.Span)
	a.Started = a.Ended()
	a.Achieved, _ = rule.ComputeThroughput(a.Started, a.Span)
	a.Succeeded, _ = rule.ComputeThroughput(a.OK, a.Span)
	a.Due = a.Started + a.Skipped
	a.Delivered = 1
	if a.Asked > 0 {
		a.Delivered = float64(a.Started) / (a.Asked * a.Span.Seconds())
	}
	times := make([]*Latencies, len(frames))
	for i := range frames {
		times[i] = frames[i].Latencies
	}
	all := MergeLatencies(times)
	a.Response = all.Response
	a.Service = all.Service
	a.Failure = all.Failure
	return a
}
