package overload

import (
	"math"
	"time"

	"github.com/takt/takt/engine/rule"
)

// The fractions of attempts that may time out or be retried before a formula, which assumes that none does, is no longer
// exact and no longer applies.
const (
	maxExactErrorFraction      = 1e-6
	maxApplicableErrorFraction = 1e-3
)

// An Estimate is one predicted quantity.
type Estimate[T time.Duration | float64] struct {
	Value   T
	Applies bool // if false, the knobs violate the formula's assumptions, and Value must not be reported
	IsExact bool // the formula is not an approximation; implies Applies
}

// A Prediction is the steady state that queueing theory predicts, with no stall or burst.
type Prediction struct {
	Formula          string // such as "Erlang C"; empty if there is no steady state or no formula for it
	MeanResponseTime Estimate[time.Duration]
	RejectedFraction Estimate[float64] // of attempts
}

// Predict returns the steady state of the server under config. It runs no simulation.
func Predict(config Config, arrivals rule.Arrivals) Prediction {
	s := solveQueue(&config, arrivals)
	if s.formula == "" {
		return Prediction{}
	}
	errorFraction := s.estimateTimeoutFraction(&config)
	if config.Retries > 0 {
		errorFraction += s.rejectedFraction
	}
	applies := errorFraction <= maxApplicableErrorFraction
	isExact := s.isExact && errorFraction <= maxExactErrorFraction
	responseTime := config.Work + time.Duration(math.Round(min(s.meanWait*1e9, float64(rule.Never/2))))
	return Prediction{
		Formula:          s.formula,
		MeanResponseTime: Estimate[time.Duration]{responseTime, applies, isExact},
		RejectedFraction: Estimate[float64]{s.rejectedFraction, applies, isExact},
	}
}

// estimateTimeoutFraction returns the approximate fraction of attempts that exceed the timeout or the queue timeout.
func (s *queueSolution) estimateTimeoutFraction(config *Config) (fraction float64) {
	if config.Queue.Timeout > 0 {
		fraction = s.estimateWaitTail(config, config.Queue.Timeout.Seconds())
	}
	if config.Timeout == 0 {
		return fraction
	}
	// The sum is over intervals of the service time up to the timeout; a longer service time always times out.
	const intervalCount = 64
	timeout, previousTail := config.Timeout.Seconds(), 1.0
	for i := range intervalCount {
		serviceTime := timeout * float64(i+1) / intervalCount
		tail := config.computeServiceTail(serviceTime)
		fraction += (previousTail - tail) * s.estimateWaitTail(config, timeout-serviceTime)
		previousTail = tail
	}
	return fraction + previousTail
}

// estimateWaitTail returns the probability of a wait in the queue of more than seconds. It assumes an exponential tail,
// as in a FIFO M/M/c queue.
func (s *queueSolution) estimateWaitTail(config *Config, seconds float64) float64 {
	if s.meanWait == 0 {
		return 0
	}
	probability, queue := s.waitProbability, config.Queue
	if queue.Order == rule.LIFO { // the same mean, with a second moment that is 1/(1-utilization) times as large
		probability *= max(1-config.Utilization(), 0.01)
	} else if queue.IsBounded && seconds >= math.Ceil(float64(queue.MaxLength)/float64(config.Workers))*config.computeMaxServiceTime() {
		return 0
	}
	return probability * math.Exp(-seconds*probability/s.meanWait)
}

// computeMaxJitter returns the maximum deviation of a [Uniform] service time from the mean, in seconds.
func (c *Config) computeMaxJitter() float64 {
	return min(c.Jitter.Share*c.Work.Seconds()+c.Jitter.Length.Seconds(), c.Work.Seconds())
}

// computeMaxServiceTime returns the upper bound of the service time in seconds, which may be +Inf.
func (c *Config) computeMaxServiceTime() float64 {
	if c.Distribution != Uniform && c.Work > 0 {
		return math.Inf(1)
	}
	return c.Work.Seconds() + c.computeMaxJitter()
}

// computeServiceTail returns the probability of a service time of more than seconds.
func (c *Config) computeServiceTail(seconds float64) float64 {
	work, maxServiceTime := c.Work.Seconds(), c.computeMaxServiceTime()
	switch {
	case seconds >= maxServiceTime:
		return 0
	case c.Distribution == Exponential:
		return math.Exp(-seconds / work)
	case c.Distribution == Lognormal:
		return math.Erfc((math.Log(seconds/work)+0.5)/math.Sqrt2) / 2
	}
	return min((maxServiceTime-seconds)/(2*c.computeMaxJitter()), 1)
}

// computeServiceVariability returns the squared coefficient of variation of the service time.
func (c *Config) computeServiceVariability() float64 {
	switch c.Distribution {
	case Exponential:
		return 1
	case Lognormal:
		return math.E - 1
	default:
		fraction := c.computeMaxJitter() / c.Work.Seconds()
		return fraction * fraction / 3
	}
}
