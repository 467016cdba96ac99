package trace

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
)

// FinalAccounts returns the statistics of a recording's final trace: the total, and then each group's. For a truncated
// recording it omits pending items that were not yet overdue. A version 1 recording has no histograms.
func (t *Trace) FinalAccounts() []Account {
	lane := &t.Lanes[0]
	accounts := slices.Clone(lane.Accounts)
	if len(accounts) == 0 {
		f := &lane.Head
		accounts = []Account{{At: f.At, Counts: f.Counts, Rates: f.Summary.Rates, Outcomes: f.Summary.Outcomes}}
	}
	for i := range accounts {
		a := &accounts[i]
		if lane.Head.ScheduleLag >= FrameDuration {
			a.Skipped += a.Backlog()
		}
		a.Started = a.Ended()
		a.Due = a.Started + a.Skipped
	}
	return accounts
}

// JudgeRecording returns the verdicts of gates on a recording's final trace. If the recording lacks the data for a gate,
// it returns an error that names the gate.
func (t *Trace) JudgeRecording(gates []Gate) ([]Verdict, error) {
	accounts := t.FinalAccounts()
	var verdicts []Verdict
	for _, g := range gates {
		i := slices.IndexFunc(accounts, func(a Account) bool { return a.Name == g.groupName })
		if i < 0 {
			return nil, fmt.Errorf("cannot answer %s: it has no figures for a request of that name", g)
		}
		a := accounts[i]
		if a.Response.Count() < a.OK {
			verdict, err := g.evaluateOnSummary(a, t.Lanes[0].Head.Summary.Response)
			if err != nil {
				return nil, fmt.Errorf("cannot answer %s: %w", g, err)
			}
			verdicts = append(verdicts, verdict)
			continue
		}
		verdicts = append(verdicts, g.JudgeIncomplete(accounts))
	}
	return verdicts, nil
}

// JudgeIncomplete is like [Judge] for one gate, but the total in accounts may include items that are attributed to no
// group, as in a truncated recording. A gate on a group passes only if it would also pass with every unattributed
// violation added to that group.
func (g Gate) JudgeIncomplete(accounts []Account) Verdict {
	verdict := Judge([]Gate{g}, accounts...)[0]
	if verdict.Failed || g.groupName == "" {
		return verdict
	}
	unattributed := g.countViolations(accounts[0])
	for _, a := range accounts[1:] {
		unattributed -= g.countViolations(a)
	}
	count := int64(math.Round(unattributed))
	if count <= 0 {
		return verdict
	}
	worstCase := accounts[slices.IndexFunc(accounts, func(a Account) bool { return a.Name == g.groupName })]
	worstCase.Succeeded *= float64(worstCase.Due) / float64(worstCase.Due+count)
	worstCase.Due += count
	worstCase.Started += count
	worstCase.Cancelled += count
	if g.Judge(worstCase).Failed {
		return Verdict{g.text, true, fmt.Sprintf("no evidence: the recording does not name the request of %s that count against it", format.Plural(count, "item"))}
	}
	return verdict
}

// countViolations estimates the items of a that did not succeed or, for a gate on response times, took longer than its limit.
func (g Gate) countViolations(a Account) float64 {
	count := float64(a.Due - a.OK)
	if limit, isTime := g.TimeLimit(); isTime {
		count += a.Response.CountAbove(limit)
	}
	return count
}

// evaluateOnSummary evaluates g on the statistics a, which have no histograms. If d lacks the percentile that g tests, the
// two nearest percentiles in d are used as bounds.
func (g Gate) evaluateOnSummary(a Account, d Distribution) (Verdict, error) {
	evaluateWithLatency := func(duration time.Duration) Verdict {
		var collector Collector
		collector.Add(duration)
		a.Response = collector.Snapshot()
		return g.Judge(a)
	}
	rank := PercentileRank(g.percentile, a.Due)
	if g.metric != "p" || rank > a.OK {
		return evaluateWithLatency(d.Mean), nil
	}
	low, high := d.Min, d.Max
	for p, duration := range d.Percentiles() {
		known := max(PercentileRank(p, a.OK), 1)
		if known <= rank {
			low = duration
		}
		if known >= rank {
			high = min(high, duration)
		}
	}
	best, worst := evaluateWithLatency(low), evaluateWithLatency(high)
	switch {
	case low >= high:
	case best.Failed:
		best.Found = "at least " + best.Found
	case !worst.Failed:
		best.Found = "at most " + worst.Found
	default:
		return Verdict{}, errors.New("a version 1 recording has no histograms, and shows only that it is between " + format.Duration(low) + " and " + format.Duration(high))
	}
	return best, nil
}

// Percentiles yields each percentile in d, from 0 to 100, with its duration.
func (d Distribution) Percentiles() iter.Seq2[float64, time.Duration] {
	return func(yield func(float64, time.Duration) bool) {
		_ = yield(0, d.Min) && yield(50, d.P50) && yield(90, d.P90) && yield(99, d.P99) && yield(99.9, d.P999) && yield(100, d.Max)
	}
}

// Metric returns the metric that g tests: "p" with a percentile, "mean", "errors" or "rate".
func (g Gate) Metric() (name string, percentile float64) { return g.metric, g.percentile }

// CountAbove estimates the number of durations greater than d, assuming a uniform distribution within each bucket.
func (h Histogram) CountAbove(d time.Duration) (count float64) {
	for index, n := range h.buckets() {
		low, width := h.precision.bucketBounds(index)
		high := min(low+width, h.maxValue)
		low = max(low, h.minValue)
		switch {
		case d < low:
			count += float64(n)
		case d < high:
			count += float64(n) * float64(high-d) / float64(high-low)
		}
	}
	return count
}
