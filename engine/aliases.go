package engine

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// These types configure a run.
type (
	// A Rate is an exact number of items per unit of time. The zero Rate starts nothing.
	Rate = rule.Rate
	// Limits holds a concurrency limit (Outstanding) and a rate limit (QPS starts in any sliding Window).
	Limits = rule.Limits
	// Knobs are the settings that can change during a run: the Rate, the [Limits], MaxLag and simulated Work.
	Knobs = rule.Knobs
	// Jitter is the random variation of simulated work.
	Jitter = rule.Jitter
	// Arrivals is the arrival process, which distributes items around their mean rate.
	Arrivals = rule.Arrivals
	// An Offer is an individually scheduled item, in addition to those of the rate.
	Offer = rule.Offer
	// A Change is a scheduled modification of a run, such as an update of its [Knobs].
	Change = rule.Change
	// A Gate is a threshold that fails a run, such as p99>200ms.
	Gate = trace.Gate
)

// These types hold the results of a run.
type (
	// A Trace is an immutable snapshot of a run's results. Its summary is Lanes[0].Head.Summary.
	Trace = trace.Trace
	// A Summary holds a run's rates, latency distributions and outcome counts.
	Summary = trace.Summary
	// A Distribution holds the summary statistics of a set of durations.
	Distribution = trace.Distribution
	// An Outcome is the result of an item: a short Name by which it is counted, and whether it Failed.
	Outcome = trace.Outcome
	// A Cause identifies what prevented an item from starting when it was due.
	Cause = rule.Cause
	// A Verdict is the result of evaluating a [Gate].
	Verdict = trace.Verdict
)

// Never is a time that is later than every time in a run.
const Never = rule.Never

// These are the arrival processes: Even spaces items equally, and Poisson spaces them randomly.
const (
	Even    Arrivals = rule.Even
	Poisson Arrivals = rule.Poisson
)

// These are the values of [Cause]: no delay, the concurrency limit, the rate limit,
// a slow load generator, and a [Supply] with no input available.
const (
	NotHeld       Cause = rule.NotHeld
	ByOutstanding Cause = rule.ByOutstanding
	ByQPS         Cause = rule.ByQPS
	ByGenerator   Cause = rule.ByGenerator
	ByFeed        Cause = rule.ByFeed
)

// Max is the unlimited rate: items start as fast as the [Limits] allow.
var Max = rule.Max

// PerSecond returns the rate of n items per second.
func PerSecond(n int64) Rate { return rule.PerSecond(n) }

// Every returns the rate of n items per period. If n or period is not positive, it returns the zero Rate.
func Every(n int64, period time.Duration) Rate { return rule.Every(n, period) }

// ParseRate parses a rate such as 100, 2.5/s, 30/m, 1/2s, 10k or max.
func ParseRate(text string) (Rate, error) { return rule.ParseRate(text) }

// ParseGate parses a gate such as p99>200ms (any percentile, max or mean), errors>1% (or a count), or rate<95% (or a rate).
func ParseGate(text string) (Gate, error) { return trace.ParseGate(text) }
