package trace

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Summary is the result of a run up to some instant.
type Summary struct {
	rule.Rates
	// LimitedBy is the cause that blocked items for the longest time, if the run missed its target rate.
	LimitedBy rule.Cause
	// GeneratorLag is the maximum start delay of any item that was caused by the load generator rather than by a limit.
	GeneratorLag time.Duration

	Response Distribution // end − due, of successes
	Service  Distribution // end − start, of successes
	Lag      Distribution // start − due, of every start
	Failure  Distribution // end − due, of failures

	Outcomes Outcomes // most frequent first

	PeakRunning, PeakInWindow int // maximum concurrency and starts per window; set only in simulations
}

// A Distribution is the summary statistics of a set of durations. Min, Mean and Max are exact, and the percentiles have
// the precision of their [Histogram].
type Distribution struct {
	Count                               int64
	Min, Mean, P50, P90, P99, P999, Max time.Duration
}

// MaxStages is the maximum number of stages in a run. The last stage extends to the end of the run.
const MaxStages = 200

// A Stage is a time interval with constant knobs, or a part of a ramp. It covers the items that were due in the
// interval, regardless of their end times.
type Stage struct {
	From, To time.Duration // offsets from the start of the run, excluding pauses
	Counts
	TargetRate  float64   // mean items per second; 0 at [rule.Max]
	SuccessRate float64   // the goodput, in successes per second
	Response    Histogram // the response times of successful items
}

// Plus returns the combined statistics of the same stage in two concurrent runs.
func (s Stage) Plus(other Stage) Stage {
	return Stage{
		From: min(s.From, other.From), To: max(s.To, other.To), Counts: s.addMultiple(other.Counts, 1),
		TargetRate: s.TargetRate + other.TargetRate, SuccessRate: s.SuccessRate + other.SuccessRate, Response: s.Response.Merge(other.Response),
	}
}
