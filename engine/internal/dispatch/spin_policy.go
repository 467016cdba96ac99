package dispatch

import (
	"cmp"
	"time"
)

// These intervals between items select whether and how a worker spins.
const (
	// minSpinInterval is the interval below which the operations alone keep a thread awake.
	minSpinInterval = 15 * time.Microsecond
	// maxContinuousSpinInterval is the longest interval at which a worker spins without sleeping first.
	// Otherwise a fast response would arrive during the non-yielding spin that follows a sleep, and be delayed.
	maxContinuousSpinInterval = 100 * time.Microsecond
	// maxSpinInterval is the interval above which wakeup latency is too small a fraction to spend CPU on.
	maxSpinInterval = 400 * time.Microsecond
)

const (
	// leadTimeMargin is added to the median wakeup latency to give the lead time.
	leadTimeMargin = 13 * time.Microsecond
	// wakeupLatencyStep is how far one sample moves the estimate of the median wakeup latency.
	wakeupLatencyStep = 250 * time.Nanosecond
	// maxWakeupLatency is the upper bound of the estimate of the median wakeup latency.
	maxWakeupLatency = 45 * time.Microsecond
)

// Spinning is harmful if the cores are contended, or if operations are so CPU-bound that no thread polls
// the timers. Both cause stalls, which fill a leaky bucket; when it overflows, spinning is disabled.
const (
	minStallDuration    = 50 * time.Microsecond // a start with less lag is not a stall
	stallBudget         = 16 * time.Millisecond // the capacity of the bucket
	stallLeakDivisor    = 16                    // the bucket leaks the elapsed time divided by this
	spinBackoffDuration = time.Second           // how long spinning stays disabled
)

// Continuous spinning can starve a target on the same core, which would inflate the measured latency.
const (
	inFlightMargin           = 3      // items allowed in flight beyond twice the number that minServiceTime implies
	minServiceTimeDecayItems = 50_000 // the time constant, in items, of the decay of spinPolicy.minServiceTime
	preemptionSampleInterval = 40 * time.Millisecond
	minItemsPerPreemption    = 4 // more frequent preemptions mean that the core is shared
)

// A spinPolicy decides how long before a start a worker should wake and busy-wait.
// It reads no clock. The zero value never spins.
type spinPolicy struct {
	isEnabled      bool
	lastDueTime    time.Duration // the due time of the latest item
	itemInterval   time.Duration // the difference between the due times of the latest two items
	wakeupLatency  time.Duration // estimated median delay from a timer's deadline to the wakeup
	minServiceTime time.Duration // decaying minimum; 0 until an item has ended

	accumulatedStallTime time.Duration // the level of the leaky bucket
	lastLeakTime         time.Duration // when accumulatedStallTime was last reduced
	disabledUntil        time.Duration
}

// isActive reports whether spinning is allowed at now and the latest interval is in the range for it.
func (p *spinPolicy) isActive(now time.Duration) bool {
	return minSpinInterval <= p.itemInterval && p.itemInterval <= maxSpinInterval && p.isEnabled && now >= p.disabledUntil
}

// isContinuous reports whether the interval is too short for a worker to sleep between items.
func (p *spinPolicy) isContinuous() bool { return p.itemInterval <= maxContinuousSpinInterval }

// isCongested reports whether so many items are in flight that continuous spinning must stop.
func (p *spinPolicy) isCongested(inFlight int) bool {
	return p.isContinuous() && time.Duration(inFlight-inFlightMargin)*p.itemInterval > 2*p.minServiceTime
}

// computeLeadTime returns how long before the start at next a worker should be awake.
// It returns 0 if the items are not evenly spaced or the run is behind schedule.
func (p *spinPolicy) computeLeadTime(now, next time.Duration) time.Duration {
	switch {
	case !p.isActive(now) || !isSameInterval(next-p.lastDueTime, p.itemInterval) || now-next > minStallDuration:
		return 0
	case p.isContinuous():
		return maxContinuousSpinInterval
	}
	return p.wakeupLatency + leadTimeMargin
}

// isSameInterval reports whether a and b differ only by rounding error.
func isSameInterval(a, b time.Duration) bool { return (a - b).Abs() < time.Microsecond }

// recordDueTime updates the interval with the due time of an item that has started.
func (p *spinPolicy) recordDueTime(due time.Duration) {
	p.itemInterval = due - p.lastDueTime
	p.lastDueTime = due
}

// recordServiceTime updates minServiceTime with the service time of one item.
func (p *spinPolicy) recordServiceTime(serviceTime time.Duration) {
	p.minServiceTime = min(serviceTime, cmp.Or(p.minServiceTime, serviceTime)+p.minServiceTime/minServiceTimeDecayItems+1)
}

// recordPreemptions disables spinning for spinBackoffDuration if count preemptions within elapsed show that the core is shared.
func (p *spinPolicy) recordPreemptions(now, elapsed time.Duration, count int64) {
	if time.Duration(count)*minItemsPerPreemption*p.itemInterval > elapsed {
		p.disabledUntil = now + spinBackoffDuration
	}
}

// recordWakeupLatency moves the estimate of the median one step towards latency.
func (p *spinPolicy) recordWakeupLatency(latency time.Duration) {
	if latency > p.wakeupLatency {
		p.wakeupLatency = min(p.wakeupLatency+wakeupLatencyStep, maxWakeupLatency)
	} else {
		p.wakeupLatency -= wakeupLatencyStep
	}
}

// recordLag records the lag of a start for which a worker should have been awake early.
// It disables spinning for spinBackoffDuration if stalls exceed stallBudget.
func (p *spinPolicy) recordLag(now, lag time.Duration) {
	if lag < minStallDuration {
		return
	}
	p.accumulatedStallTime = max(0, p.accumulatedStallTime-(now-p.lastLeakTime)/stallLeakDivisor)
	p.lastLeakTime = now
	p.accumulatedStallTime += min(lag, stallBudget/4) // capped, because one long stall does not predict another
	if p.accumulatedStallTime > stallBudget {
		p.disabledUntil = now + spinBackoffDuration
		p.lastLeakTime = p.disabledUntil
		p.accumulatedStallTime = stallBudget * 3 / 4
	}
}
