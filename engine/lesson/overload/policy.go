package overload

import (
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Policy is one way to handle overload, in the comparison of policies.
type Policy uint8

// The values of Policy, in the order of the comparison.
const (
	RetryImmediately  Policy = iota // no backoff
	BackOff                         // exponential backoff
	BackOffWithJitter               // exponential backoff with full jitter
	LimitRetries                    // a retry budget of 10%
	BoundQueue                      // at most two queued attempts for each worker
	ServeNewestFirst                // a LIFO queue
	PolicyCount       = iota
)

// String returns the policy's name in a scenario file.
func (p Policy) String() string {
	return [PolicyCount]string{"immediate", "backoff", "jitter", "budget", "bounded", "lifo"}[p]
}

// IsServerSide reports whether the server implements p, and not its clients.
func (p Policy) IsServerSide() bool { return p >= BoundQueue }

// buildConfig returns the knobs of p's lane: those of current, with p as the only fix, so that adjusting a fix leaves the
// comparison alone. If hasNoQueue is set, the server has no queue unless p gives it one.
func (p Policy) buildConfig(current Config, hasNoQueue bool) Config {
	config := current
	config.Backoff.Strategy, config.RetryBudget, config.Queue = rule.NoBackoff, 0, rule.QueuePolicy{IsBounded: hasNoQueue}
	switch p {
	case BackOff:
		config.Backoff.Strategy = rule.ExponentialBackoff
	case BackOffWithJitter:
		config.Backoff.Strategy = rule.FullJitterBackoff
	case LimitRetries:
		config.RetryBudget = 0.1
	case BoundQueue:
		config.Queue.IsBounded, config.Queue.MaxLength = true, 2*config.Workers
	case ServeNewestFirst:
		config.Queue.Order = rule.LIFO
	}
	return config
}

// A ComparedLane is the same arrivals, stalls and bursts under one policy. Its snapshots have no Response, Queue or Workers.
type ComparedLane struct {
	Policy Policy
	Config Config // the lane's knobs at the trace's Now
	trace.Lane
}

// ComparisonOf returns a lane for each [Policy], or nil if t has no comparison.
func ComparisonOf(t *trace.Trace) []ComparedLane { return HistoryOf(&t.Lanes[0]).comparison }
