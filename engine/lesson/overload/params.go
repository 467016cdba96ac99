// Package overload is the lesson on how a short stall becomes a long outage. Clients with timeouts and retries send
// attempts to a server with a queue and a fixed number of workers. The server never learns that a client gave up.
package overload

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt/engine/rule"
)

// The random streams of the lesson.
const (
	serviceTimeStream rule.RandomStream = 65
	backoffStream     rule.RandomStream = 66
)

// The limits on [Params].
const (
	MaxRetries = 100
	MaxWorkers = 10_000
)

// A Distribution is the probability distribution of service times. Its mean is [rule.Knobs.Work].
type Distribution uint8

// The values of Distribution.
const (
	Uniform     Distribution = iota // within [rule.Knobs.Jitter] of the mean
	Exponential                     // memoryless, as in an M/M/c queue
	Lognormal                       // with σ = 1, so the p99 is about six times the mean
)

// String returns "uniform", "exponential" or "lognormal".
func (d Distribution) String() string { return [...]string{"uniform", "exponential", "lognormal"}[d] }

// Params are the overload lesson's own knobs.
type Params struct {
	// Timeout applies to each attempt, and includes its time in the queue; 0 is no timeout.
	// A change also applies to the attempts that have already been sent.
	Timeout time.Duration
	Retries int // the maximum number of attempts after a request's first
	Backoff rule.Backoff
	// RetryBudget is the fraction of a token that each new request adds to the retry budget; 0 is no budget.
	RetryBudget float64

	Workers      int
	Distribution Distribution
	Queue        rule.QueuePolicy
}

// Validate implements [rule.Params].
func (p Params) Validate() error {
	var reason string
	switch {
	case p.Retries < 0 || p.Retries > MaxRetries:
		reason = fmt.Sprintf("Retries is %d; it must be from 0 to %d", p.Retries, MaxRetries)
	case p.Workers < 0 || p.Workers > MaxWorkers:
		reason = fmt.Sprintf("Workers is %d; it must be from 0 to %d", p.Workers, MaxWorkers)
	case !(p.RetryBudget >= 0 && p.RetryBudget <= MaxRetries):
		reason = fmt.Sprintf("RetryBudget is %v; it must be from 0 to %d", p.RetryBudget, MaxRetries)
	case p.Queue.MaxLength < 0:
		reason = fmt.Sprintf("Queue.MaxLength is %d; it must be >= 0", p.Queue.MaxLength)
	default:
		return cmp.Or(
			rule.CheckDuration("Timeout", p.Timeout), rule.CheckDuration("Queue.Timeout", p.Queue.Timeout),
			rule.CheckDuration("Backoff.Base", p.Backoff.Base), rule.CheckDuration("Backoff.Cap", p.Backoff.Cap),
		)
	}
	return &rule.RangeError{Reason: reason}
}

// A Config has every knob that the overload lesson reads: those of the load, and its own.
type Config struct {
	Rate   rule.Rate
	Work   time.Duration // the mean service time
	Jitter rule.Jitter
	Params
}

// ConfigOf returns the overload lesson's settings in k.
func ConfigOf(k rule.Knobs) Config {
	return Config{Rate: k.Rate, Work: k.Work, Jitter: k.Jitter, Params: rule.ParamsOf[Params](k)}
}

// Knobs is the inverse of [ConfigOf].
func (c *Config) Knobs() rule.Knobs {
	return rule.Knobs{Rate: c.Rate, Work: c.Work, Jitter: c.Jitter, Lesson: c.Params}
}

// Capacity returns the number of attempts per second that the workers can complete. It is +Inf if Work is 0.
func (c *Config) Capacity() float64 { return float64(c.Workers) / c.Work.Seconds() }

// Utilization returns the rate of new requests as a fraction of [Config.Capacity].
func (c *Config) Utilization() float64 { return c.Rate.PerSecond() / c.Capacity() }

// drawServiceTime returns the service time of the attempt with the given ID.
func (c *Config) drawServiceTime(seed uint64, attemptID int64) time.Duration {
	if c.Distribution == Uniform {
		k := rule.Knobs{Work: c.Work, Jitter: c.Jitter}
		return k.WorkOf(seed, attemptID)
	}
	random := rule.RandomFloat(seed, serviceTimeStream, attemptID)
	if c.Distribution == Exponential {
		return time.Duration(-math.Log(random) * float64(c.Work))
	}
	standardNormal := math.Sqrt2 * math.Erfinv(2*random-1)
	return time.Duration(math.Exp(standardNormal-0.5) * float64(c.Work))
}
