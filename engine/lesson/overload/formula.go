package overload

import (
	"math"

	"github.com/takt/takt/engine/rule"
)

// A queueSolution is the steady state of the server if no attempt times out or is retried.
type queueSolution struct {
	formula          string // empty if there is no solution
	isExact          bool
	meanWait         float64 // of an accepted attempt in the queue, in seconds
	waitProbability  float64 // that an accepted attempt is queued
	rejectedFraction float64
}

// solveQueue selects and evaluates the formula for config and arrivals.
func solveQueue(config *Config, arrivals rule.Arrivals) queueSolution {
	rate, workers := config.Rate.PerSecond(), float64(config.Workers)
	load := rate * config.Work.Seconds() // in erlangs
	isEven, queue := arrivals == rule.Even, config.Queue
	switch {
	case config.Workers == 0 || math.IsInf(rate, 1):
		return queueSolution{}
	case load == 0, isEven && rate*config.computeMaxServiceTime() <= workers*(1+1e-12):
		return queueSolution{formula: "no queueing", isExact: true}
	}
	variability := config.computeServiceVariability() / 2 // the mean of the arrivals' and the service time's
	if !isEven {
		variability += 0.5
	}
	hasNoQueue := queue.IsBounded && queue.MaxLength == 0
	switch {
	case hasNoQueue && !isEven:
		return queueSolution{formula: "Erlang B", isExact: true, rejectedFraction: computeErlangB(config.Workers, load)}
	case hasNoQueue && variability == 0: // an attempt occupies its worker for a whole number of arrivals
		return queueSolution{formula: "D/D/c/c", isExact: true, rejectedFraction: 1 - workers/math.Ceil(load-1e-9)}
	case hasNoQueue:
		return queueSolution{}
	case queue.IsBounded && variability == 0: // the queue is always full
		meanWait := float64(queue.MaxLength)/config.Capacity() - 0.5/rate
		return queueSolution{formula: "fluid approximation", meanWait: meanWait, waitProbability: 1, rejectedFraction: 1 - workers/load}
	case queue.IsBounded:
		return solveBoundedQueue(config, load, variability, !isEven && config.Distribution == Exponential)
	case load >= workers*(1-1e-12):
		return queueSolution{}
	}
	blocking := computeErlangB(config.Workers, load)
	s := queueSolution{formula: "Allen-Cunneen", waitProbability: blocking / (1 - load/workers*(1-blocking))}
	s.meanWait = variability * s.waitProbability / (config.Capacity() - rate)
	switch { // Allen-Cunneen reduces to both exact formulas
	case !isEven && config.Distribution == Exponential:
		s.formula, s.isExact = "Erlang C", true
	case !isEven && config.Workers == 1:
		s.formula, s.isExact = "Pollaczek-Khinchine", true
	}
	return s
}

// computeErlangB returns the probability that all workers are busy in a system with no queue, at load erlangs.
func computeErlangB(workers int, load float64) float64 {
	blocking := 1.0
	for n := 1; n <= workers && blocking > 1e-300; n++ {
		blocking = load * blocking / (float64(n) + load*blocking)
	}
	return blocking
}

// solveBoundedQueue solves the M/M/c/K queue. Unless isMarkovian is set, it is an approximation in which each queued
// attempt counts as 1/variability attempts.
func solveBoundedQueue(config *Config, load, variability float64, isMarkovian bool) queueSolution {
	maxLength := float64(min(config.Queue.MaxLength, rule.MaxQueueLength))
	slots := max(math.Round(maxLength/variability), 1)
	utilization := load / float64(config.Workers)
	blocking := computeErlangB(config.Workers, load)

	// The weights are proportional to the probabilities of an idle worker, of a wait, and of a full queue. With all workers
	// busy, the weight of n queued attempts is blocking × utilization^n. meanPosition is the mean of n+1 over n < slots.
	idle, waiting, full, meanPosition := 1-blocking, blocking*slots, blocking, (slots+1)/2
	if ratio := min(utilization, 1/utilization); slots*(1-ratio) > 1e-4 {
		power := math.Pow(ratio, slots)
		sum := (1 - power) / (1 - ratio)
		meanPosition = 1/(1-ratio) - slots*power/(1-power)
		if utilization < 1 {
			waiting, full = blocking*sum, blocking*power
		} else { // divided by utilization^slots, which could overflow
			idle, waiting, meanPosition = idle*power, blocking*sum*ratio, slots+1-meanPosition
		}
	}
	s := queueSolution{formula: "M/M/c/K", isExact: isMarkovian}
	s.rejectedFraction, s.waitProbability = full/(idle+waiting+full), waiting/(idle+waiting)
	s.meanWait = s.waitProbability * meanPosition * maxLength / slots / config.Capacity()
	return s
}
