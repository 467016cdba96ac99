package record

import (
	"time"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A checksum detects accidental corruption, but not an edited line whose checksum was recomputed. The screens assume that a
// trace is valid, so the reader accepts only values that a run could have written.

// maxFieldValue is the exclusive upper bound of every count and duration, so that a sum of a few cannot overflow. As a duration
// it is 36 years.
const maxFieldValue = int64(rule.Never / 4)

// isInRange reports whether every value is in [0, maxFieldValue).
func isInRange[T int | int64 | time.Duration | float64](values ...T) bool {
	for _, v := range values {
		if v < 0 || float64(v) >= float64(maxFieldValue) {
			return false
		}
	}
	return true
}

func (h Header) isValid() bool {
	return h.Version >= 1 && h.Shard.IsValid() && isInRange(h.Duration) && isInRange(h.Count) && isValidKnobs(h.Knobs)
}

func isValidKnobs(k rule.Knobs) bool {
	return isInRange(k.Outstanding, k.QPS, monitor.ParamsOf(k).Batch) && k.QPS <= rule.MaxQPS && isInRange(k.MaxLag, k.Window, k.Work)
}

func isValidFrame(f trace.Frame) bool {
	return isInRange(f.At, f.ScheduleLag, f.MaxServiceTime, f.MaxResponseTime) && isInRange(f.TargetRate) && isInRange(f.WindowCount) &&
		isValidCounts(f.Counts) && isValidSummary(f.Summary)
}

func isValidCounts(c trace.Counts) bool {
	return isInRange(c.Due, c.Started, c.Skipped, c.OK, c.Failed, c.Cancelled, c.Resent, c.Backlog(), c.Running())
}

func isValidRates(r rule.Rates) bool {
	return isInRange(r.Span) && isInRange(r.Asked, r.Achieved, r.Succeeded, r.Delivered)
}

func isValidOutcomes(outcomes trace.Outcomes) bool {
	const overflowOutcomeCount = 2 // "other" and "other failure"
	ok := len(outcomes) <= trace.MaxOutcomes+overflowOutcomeCount
	for _, outcome := range outcomes {
		ok = ok && isInRange(outcome.Count)
	}
	return ok
}

func isValidSummary(s *trace.Summary) bool {
	ok := isValidRates(s.Rates) && isInRange(s.GeneratorLag) && s.LimitedBy <= rule.ByFeed && isValidOutcomes(s.Outcomes)
	for _, d := range [...]trace.Distribution{s.Response, s.Service, s.Lag, s.Failure} {
		ok = ok && isInRange(d.Count) && isInRange(d.Min, d.Mean, d.P50, d.P90, d.P99, d.P999, d.Max)
	}
	return ok
}

func isValidStats(stats []trace.Account, f trace.Frame) bool {
	ok := len(stats) <= 1+rule.MaxGroups
	for i := range stats {
		a := &stats[i]
		ok = ok && a.At == f.At && isValidCounts(a.Counts) && isValidRates(a.Rates) && isValidOutcomes(a.Outcomes) &&
			a.Response.Count() == a.OK && a.Service.Count() == a.OK && a.Failure.Count() == a.Failed && a.Lag.Count() <= a.Started
	}
	return ok
}

func isValidStages(stages []trace.Stage) bool {
	ok := len(stages) <= trace.MaxStages
	for _, s := range stages {
		ok = ok && isInRange(s.From, s.To, s.To-s.From) && isInRange(s.TargetRate, s.SuccessRate) && isValidCounts(s.Counts) && s.Response.Count() == s.OK
	}
	return ok
}

func (e *runResult) isValid() bool {
	if !isValidStages(e.stages) {
		return false
	}
	t := e.traffic
	return (t == nil || isInRange(t.Connections, t.BytesIn, t.BytesOut)) && (e.warmup == nil || isValidCounts(*e.warmup))
}

// A sequenceValidator holds the state needed to validate an entry against the entries before it.
type sequenceValidator struct {
	previousFrame trace.Frame
	lastMarkTime  time.Duration
	hasEnded      bool
}

// acceptEntry reports whether e is valid as the next entry and, if so, advances the validator past it.
func (p *sequenceValidator) acceptEntry(e frameEntry) bool {
	f, previous := e.frame, p.previousFrame
	ok := !p.hasEnded && isValidFrame(f) && isValidStats(e.stats, f) &&
		isInRange(f.Started-previous.Started, f.OK-previous.OK, f.Failed-previous.Failed, f.Cancelled-previous.Cancelled)
	if t := f.Latencies; t != nil {
		ok = ok && t.Response.Count() <= f.OK-previous.OK && t.Service.Count() <= f.OK-previous.OK && t.Failure.Count() <= f.Failed-previous.Failed
	}
	if e.result == nil {
		ok = ok && f.At > previous.At && f.At%trace.FrameDuration == 0
	} else {
		ok = ok && f.At >= max(previous.At, 1) && e.result.isValid()
	}
	lastEndTime, lastMarkTime := previous.At, p.lastMarkTime
	for _, item := range e.items {
		ok = ok && lastEndTime <= item.End && item.End < f.At
		lastEndTime = item.End
	}
	for _, mark := range e.marks {
		ok = ok && lastMarkTime <= mark.At && mark.At < f.At && isValidKnobs(mark.Knobs) && isInRange(mark.Ramp.From) && isInRange(mark.Ramp.Over)
		lastMarkTime = mark.At
	}
	if ok {
		*p = sequenceValidator{previousFrame: f, lastMarkTime: lastMarkTime, hasEnded: e.result != nil}
	}
	return ok
}
