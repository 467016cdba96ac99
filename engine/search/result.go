package search

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Result is a snapshot of a search. It is immutable once published.
type Result struct {
	Config
	Stages  []Stage // the evaluated stages, in order
	Current Stage   // the running trial, with its measurements so far
	Elapsed time.Duration
	Limiter *RateLimiter // the rate limiter inferred from the failed stages, or nil

	Done        bool
	Interrupted bool
	Err         error // the error that ended the search, if any
}

// A Stage is a trial with its measurements and verdict.
type Stage struct {
	Trial
	StartTime, Elapsed time.Duration   // on the search's clock; the elapsed time includes the wait for the last responses
	Stats              []trace.Account // statistics of the total, followed by those of each request of a mix
	SuccessRate        float64         // successes per second; in a failed stage, the completion rate of the successes
	Passed             bool
	HasEndedEarly      bool // the stage was stopped because it could no longer pass
	Failure            Failure
	LimitedBy          rule.Cause // the limit in takt that failed the stage, if the target did not
}

// A Failure is the reason that a stage did not pass.
type Failure struct {
	Gate          string // the failed gate; "" if the cause was a growing queue
	ObservedValue string // the measured value, as display text
}

// FindStats returns the statistics of the named request, or the total if name is "".
func (s Stage) FindStats(name string) trace.Account {
	if i := slices.IndexFunc(s.Stats, func(a trace.Account) bool { return a.Name == name }); i >= 0 {
		return s.Stats[i]
	}
	return trace.Account{}
}

// PassedOnRetry reports whether s failed and a later stage at the same rate passed.
func (r Result) PassedOnRetry(s Stage) bool {
	return !s.Passed && slices.ContainsFunc(r.Stages, func(later Stage) bool {
		return later.Passed && later.Rate == s.Rate && later.StartTime > s.StartTime
	})
}

// LowestFailedStage returns the latest stage at the lowest rate that failed, ignoring failures that passed on a retry.
func (r Result) LowestFailedStage() (lowestFailure Stage, found bool) {
	for _, s := range r.Stages {
		if !s.Passed && !r.PassedOnRetry(s) && (!found || s.Rate <= lowestFailure.Rate) {
			lowestFailure, found = s, true
		}
	}
	return lowestFailure, found
}

// HighestPassedStage returns the passed stage with the highest rate that is below every failed rate and within any limiter's rate. Once a
// confirmation stage has passed or the search is complete, only confirmation stages count.
func (r Result) HighestPassedStage() (best Stage, found bool) {
	lowestFailure, failed := r.LowestFailedStage()
	requiresConfirm := r.IsComplete() || slices.ContainsFunc(r.Stages, func(s Stage) bool { return s.Passed && s.Purpose == PurposeConfirm })
	for _, s := range r.Stages {
		isEligible := s.Passed && (!failed || s.Rate < lowestFailure.Rate) && r.Limiter.allowsRate(s.Rate) && (!requiresConfirm || s.Purpose == PurposeConfirm)
		if isEligible && s.Rate >= best.Rate {
			best, found = s, true
		}
	}
	return best, found
}

// IsComplete reports whether the search finished without an interrupt or an error.
func (r Result) IsComplete() bool { return r.Done && !r.Interrupted && r.Err == nil }

// findBaselineStage returns the passed stage with the lowest rate.
func (r Result) findBaselineStage() (baseline Stage, found bool) {
	for _, s := range r.Stages {
		if s.Passed && (!found || s.Rate < baseline.Rate) {
			baseline, found = s, true
		}
	}
	return baseline, found
}

// Verdicts evaluates the gates on an absolute rate, such as rate<250, against the highest rate that passed.
func (r Result) Verdicts() []trace.Verdict {
	best, found := r.HighestPassedStage()
	if !found {
		return nil
	}
	stats := slices.Clone(best.Stats)
	for i := range stats { // evaluate the target rate, not the measured one
		stats[i].Succeeded = best.Rate * float64(stats[i].Due) / float64(stats[0].Due)
	}
	return trace.Judge(slices.DeleteFunc(slices.Clone(r.Gates), func(g trace.Gate) bool { return !g.IsAbsoluteRate() }), stats...)
}

var defaultErrorGate, _ = trace.ParseGate("errors>1%")

// StageGates returns the gates that each stage must pass. It adds errors>1% unless a gate already limits the total errors.
func (c Config) StageGates() []trace.Gate {
	gates := slices.DeleteFunc(slices.Clone(c.Gates), trace.Gate.IsAbsoluteRate)
	if !slices.ContainsFunc(gates, func(g trace.Gate) bool { return g.CountsErrors() && g.Group() == "" }) {
		gates = append(gates, defaultErrorGate)
	}
	return gates
}

var defaultLatencyGate, _ = trace.ParseGate("p99>0s")

// PrimaryLatencyGate returns the first gate on response time, which selects the metric to display for each stage. If there is none,
// it returns a gate on p99 and false.
func (c Config) PrimaryLatencyGate() (trace.Gate, bool) {
	for _, g := range c.Gates {
		if _, isLatencyGate := g.TimeLimit(); isLatencyGate {
			return g, true
		}
	}
	return defaultLatencyGate, false
}
