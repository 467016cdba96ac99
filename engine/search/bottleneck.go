package search

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// localErrorPrefix begins the name of an outcome whose cause is on the generator's machine.
const localErrorPrefix = "takt: "

// LocalError returns the stage's most frequent error on the generator's machine, such as "out of file descriptors", or "".
func (s Stage) LocalError() string {
	for _, outcome := range s.FindStats("").Outcomes {
		if name, isLocal := strings.CutPrefix(outcome.Name, localErrorPrefix); isLocal && outcome.Failed {
			return name
		}
	}
	return ""
}

// excludeGeneratorEffects returns the statistics a as the target observed them: without lag, skipped requests or local
// errors.
func excludeGeneratorEffects(a trace.Account) trace.Account {
	for _, outcome := range a.Outcomes {
		if outcome.Failed && strings.HasPrefix(outcome.Name, localErrorPrefix) {
			a.Failed -= outcome.Count
		}
	}
	a.Response = a.Service
	a.Due = a.OK + a.Failed
	a.Started = a.Due
	a.Delivered = 1
	return a
}

// findGeneratorLimit returns the limit in takt that failed a stage, or [rule.NotHeld] if the target failed it.
func (r Result) findGeneratorLimit(s Stage, lane *trace.Lane) rule.Cause {
	for _, g := range r.selectGates(s) {
		if served := excludeGeneratorEffects(s.FindStats(g.Group())); served.Due > 0 && g.Judge(served).Failed {
			return rule.NotHeld
		}
	}
	if detectQueueGrowth(lane, maxFinalQueueGrowth, getServiceTime) != (Failure{}) {
		return rule.NotHeld
	}
	total := s.Stats[0]
	baselineP75, baselineP99 := r.getUnloadedServiceTimes(lane)
	// A saturated target also exhausts the connection and concurrency limits, but its service time increases.
	isTargetSlower := total.Service.Percentile(50) > baselineP75*5/4+time.Millisecond
	if s.LocalError() != "" && !isTargetSlower {
		return rule.ByGenerator
	}
	// The threshold tolerates the one due request that is skipped when a stage is stopped.
	hasSkips := total.Skipped > total.Due/100+1
	if !hasSkips && total.Lag.Percentile(99) <= max(total.Service.Percentile(99)-baselineP99, time.Millisecond) {
		return rule.NotHeld
	}
	if cause := findMainLagCause(lane); cause != rule.ByOutstanding || !isTargetSlower {
		return cause
	}
	return rule.NotHeld
}

// getUnloadedServiceTimes returns the p75 and p99 service times of the baseline stage. If no stage has passed it uses the
// first requests in lane, because they arrived at an empty queue.
func (r Result) getUnloadedServiceTimes(lane *trace.Lane) (baselineP75, baselineP99 time.Duration) {
	if baseline, isKnown := r.findBaselineStage(); isKnown {
		service := baseline.Stats[0].Service
		return service.Percentile(75), service.Percentile(99)
	}
	const sampleCount = 8
	items := slices.DeleteFunc(slices.Clone(lane.Items), func(item trace.Item) bool { return item.Failed })
	slices.SortFunc(items, func(a, b trace.Item) int { return cmp.Compare(a.N, b.N) })
	var times trace.Collector
	for _, item := range items[:min(sampleCount, len(items))] {
		times.Add(getServiceTime(item))
	}
	service := times.Snapshot()
	return service.Percentile(75), service.Percentile(99)
}

// findMainLagCause returns the limit that caused the most lag in lane.
func findMainLagCause(lane *trace.Lane) rule.Cause {
	if cause := lane.Head.Summary.LimitedBy; cause != rule.NotHeld {
		return cause
	}
	lags := map[rule.Cause]time.Duration{}
	for _, item := range lane.Items {
		lags[item.BlockedBy] += item.Start - item.Due
	}
	lags[rule.ByGenerator] += lags[rule.NotHeld]
	mainCause := rule.ByGenerator
	for _, cause := range [...]rule.Cause{rule.ByOutstanding, rule.ByQPS} {
		if lags[cause] > lags[mainCause] {
			mainCause = cause
		}
	}
	return mainCause
}
