package search

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
)

// measureStage returns the measurements of trial up to the end of t, without a verdict.
func measureStage(trial Trial, startTime time.Duration, t *trace.Trace) Stage {
	lane := &t.Lanes[0]
	s := Stage{Trial: trial, StartTime: startTime, Elapsed: t.Now, Stats: lane.Accounts}
	if !t.Done { // the lane's total may be up to a second stale
		s.Stats = slices.Clone(s.Stats)
		s.Stats[0] = lane.Stretch(0, t.Now)
	}
	s.SuccessRate = s.Stats[0].Succeeded
	return s
}

// predictFailure returns the failure of a running stage that can no longer pass, or the zero Failure.
func predictFailure(gates []trace.Gate, trial Trial, t *trace.Trace) Failure {
	lane := &t.Lanes[0]
	total := lane.Stretch(0, t.Now)
	for _, g := range gates {
		stats, items := total, trial.ItemCount
		var overdue int64
		if i := slices.IndexFunc(lane.Accounts, func(a trace.Account) bool { return a.Name == g.Group() }); i > 0 {
			stats = lane.Accounts[i]
			items = estimateMaxGroupItems(trial.ItemCount, stats.Due, lane.Accounts[0].Due)
		} else if limit, isLatencyGate := g.TimeLimit(); isLatencyGate {
			overdue = max(lane.FrameAt(t.Now-limit).Due-lane.Head.Ended()-lane.Head.Skipped, 0)
		}
		if v := g.PredictFailure(stats, items, overdue); v.Failed {
			return newFailure(v, lane.Head.Summary.Outcomes)
		}
	}
	if t.Now < time.Second {
		return Failure{}
	}
	return detectQueueGrowth(lane, maxRunningQueueGrowth, getResponseTime)
}

// estimateMaxGroupItems returns an upper bound on one request's items in a stage of itemCount items, given that it has
// groupDue of the totalDue items due so far. A mix keeps each request within two items of its weighted fraction.
func estimateMaxGroupItems(itemCount, groupDue, totalDue int64) int64 {
	return min(itemCount, int64(float64(itemCount)*float64(groupDue+2)/float64(max(totalDue, 1)))+2)
}

func newFailure(v trace.Verdict, outcomes trace.Outcomes) Failure {
	if i := slices.IndexFunc(outcomes, func(o trace.OutcomeCount) bool { return o.Failed }); i >= 0 {
		v.Found += " (" + format.Printable(outcomes[i].Name) + ")"
	}
	return Failure{v.Gate, v.Found}
}

// evaluateStage returns s with its verdict. earlyFailure is the reason that the stage was stopped early, or the zero
// Failure.
func (r Result) evaluateStage(s Stage, earlyFailure Failure, final *trace.Trace) Stage {
	lane := &final.Lanes[0]
	total := s.Stats[0]
	s.HasEndedEarly = total.Started < s.ItemCount
	s.Failure = earlyFailure
	if !s.HasEndedEarly {
		verdicts := trace.Judge(r.selectGates(s), s.Stats...)
		if i := slices.IndexFunc(verdicts, func(v trace.Verdict) bool { return v.Failed }); i >= 0 {
			s.Failure = newFailure(verdicts[i], total.Outcomes)
		} else if earlyFailure == (Failure{}) {
			s.Failure = detectQueueGrowth(lane, maxFinalQueueGrowth, getResponseTime)
		}
	}
	s.Passed = s.Failure == Failure{}
	if !s.Passed {
		s.LimitedBy = r.findGeneratorLimit(s, lane)
		if growth := detectQueueGrowth(lane, maxFinalQueueGrowth, getServiceTime); s.LocalError() != "" && growth != (Failure{}) {
			s.Failure = growth // the target's growing queue exhausted the generator's connections
		}
	}
	return s
}

// selectGates returns the stage gates, except those on a request that s never sent. See [Result.UnevaluatedGates].
func (r Result) selectGates(s Stage) []trace.Gate {
	return slices.DeleteFunc(r.StageGates(), func(g trace.Gate) bool { return g.Group() != "" && s.FindStats(g.Group()).Due == 0 })
}

// Thresholds of queue growth, in seconds of latency gained per second. maxFinalQueueGrowth fails a completed stage, and
// maxRunningQueueGrowth stops a running one.
const (
	maxFinalQueueGrowth   = 0.005
	maxRunningQueueGrowth = 0.1
)

func getResponseTime(item trace.Item) time.Duration { return item.End - item.Due }
func getServiceTime(item trace.Item) time.Duration  { return item.End - item.Start }

// detectQueueGrowth returns a failure if the latency of the successes, in order of due time, shows [trace.EstimateQueueGrowth]
// of at least minGrowth. Such growth would eventually fail any latency gate.
func detectQueueGrowth(lane *trace.Lane, minGrowth float64, getLatency func(trace.Item) time.Duration) Failure {
	const maxItems = 2000
	var items []trace.Item
	for i := 0; i < len(lane.Items); i += len(lane.Items)/maxItems + 1 {
		if item := lane.Items[i]; !item.Failed && item.Due >= lane.RetainedFrom {
			items = append(items, item)
		}
	}
	count := len(items) / trace.QuarterCount
	if count == 0 {
		return Failure{}
	}
	slices.SortFunc(items, func(a, b trace.Item) int { return cmp.Compare(a.Due, b.Due) })
	var quarters [trace.QuarterCount]trace.QuarterStats
	latencies := make([]time.Duration, count)
	for q := range quarters {
		for i, item := range items[q*count:][:count] {
			latencies[i] = getLatency(item)
		}
		slices.Sort(latencies)
		quarters[q] = trace.QuarterStats{
			Due: items[q*count+count/2].Due, P10: latencies[count/10], P50: latencies[count/2], P75: latencies[count*3/4], Count: int64(count),
		}
	}
	growth := trace.EstimateQueueGrowth(quarters, minGrowth)
	if growth == 0 {
		return Failure{}
	}
	return Failure{ObservedValue: fmt.Sprintf("waits rose %s a second", format.Duration(time.Duration(growth*float64(time.Second))))}
}
