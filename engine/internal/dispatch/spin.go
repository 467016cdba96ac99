package dispatch

import (
	"runtime"
	"time"

	"github.com/takt/takt/engine/internal/clock"
)

const (
	// maxTimerSetCost is the approximate worst-case time to set a timer, as measured in a virtual machine.
	maxTimerSetCost = 9 * time.Microsecond
	// maxThreadWakeCost is the approximate worst-case time to wake a thread on another core.
	maxThreadWakeCost = 13 * time.Microsecond
	// noYieldDuration is the time before a start during which a spinning worker does not yield the core.
	noYieldDuration = 3 * time.Microsecond
)

// A spinner holds the state of busy-waiting for start times, guarded by the Dispatcher's mutex.
type spinner struct {
	spinPolicy
	isSpinning           bool // a worker is spinning, and will schedule the next event afterwards
	hasWokenNextWorker   bool // the spinning worker has woken the worker for the following start
	isEarlyWakeupPending bool // a worker is scheduled to wake before the next start
	isSingleThreaded     bool // GOMAXPROCS is 1, so no thread reads responses during a spin
	isSingleCore         bool // the process can run on only one core

	lastSampleTime  time.Duration // when preemptionCount was read; 0 if never
	preemptionCount int64
}

func newSpinner() spinner {
	return spinner{
		spinPolicy:       spinPolicy{isEnabled: clock.CanSpin()},
		isSingleThreaded: runtime.GOMAXPROCS(0) == 1,
		isSingleCore:     runtime.NumCPU() == 1,
	}
}

// samplePreemptions passes the number of preemptions since the previous sample to the policy,
// unless that sample is too old.
func (s *spinner) samplePreemptions(now time.Duration) {
	total := clock.PreemptionCount()
	if elapsed := now - s.lastSampleTime; s.lastSampleTime > 0 && elapsed < 2*preemptionSampleInterval {
		s.recordPreemptions(now, elapsed, total-s.preemptionCount)
	}
	s.lastSampleTime = now
	s.preemptionCount = total
}

// computeLeadTime returns how long before the start at next a worker should be awake, or 0 if it should not spin.
// The caller must hold d.mu.
func (d *Dispatcher) computeLeadTime(next time.Duration) time.Duration {
	pacer := d.config.Load.Pacer
	if pacer.IsUnlimited() || d.spinner.isCongested(pacer.Limiter.RunningCount()) {
		return 0
	}
	return d.spinner.computeLeadTime(d.now, next)
}

// scheduleEarlyWakeup arranges for a worker to be awake before the start at next. It returns false
// if the lead time is 0 or no worker is waiting on a timer. The caller must hold d.mu.
func (d *Dispatcher) scheduleEarlyWakeup(next time.Duration) bool {
	lead := d.computeLeadTime(next)
	t := d.timers.selectWakeupTimer()
	if lead == 0 || t == &d.timers.timingLoopTimer {
		return false
	}
	d.spinner.isEarlyWakeupPending = true
	switch {
	case d.timers.earliestDeadline <= next:
	case next-lead <= d.now:
		d.scheduleWakeup(t, immediateDeadline)
	default:
		d.scheduleWakeup(t, next-lead)
	}
	return true
}

// spinUntilNextStart busy-waits for the next start if that is within the lead time.
// The caller must hold d.mu, which is released during the wait.
func (d *Dispatcher) spinUntilNextStart() {
	s, load := &d.spinner, d.config.Load
	if s.isSpinning && s.hasWokenNextWorker {
		// This worker will run the following item, so it first waits for the spinning worker's item to start.
		s.hasWokenNextWorker = false
		d.spinUntil(min(load.NextEventTime(d.now), d.now+maxThreadWakeCost)+time.Microsecond, true)
	}
	next := load.NextEventTime(d.now)
	lead := d.computeLeadTime(next)
	if s.isSpinning || next <= d.now || next-d.now > lead {
		return
	}
	s.isSpinning = true
	s.isEarlyWakeupPending = true
	// A local target may need this core to respond to the items in flight.
	shouldYield := load.Pacer.Limiter.RunningCount() > 0
	switch {
	case !s.isContinuous():
		if next-d.now > maxTimerSetCost {
			// Setting the following start's timer now keeps that system call out of this item's lag.
			d.scheduleWakeup(d.timers.selectWakeupTimer(), next+s.itemInterval-lead)
		}
		d.spinUntil(next, false)
	case !s.isSingleThreaded:
		d.spinUntil(next-min(maxThreadWakeCost, s.itemInterval/2), shouldYield)
		// Waking the next worker may wake a thread, so the wakeup is sent before this item is due.
		s.hasWokenNextWorker = true
		d.scheduleWakeup(d.timers.selectWakeupTimer(), immediateDeadline)
		d.spinUntil(next, false)
	case shouldYield && next-d.now > noYieldDuration:
		// Another worker continues the wait. The handoff polls the network, which also delivers responses.
		d.spinUntil(d.now+1, true)
	default:
		d.spinUntil(next, false)
	}
	s.isSpinning = false
	s.hasWokenNextWorker = false
}

// spinUntil busy-waits until deadline. If shouldYield is set, it yields the core at least once.
// The caller must hold d.mu, which is released during the wait.
func (d *Dispatcher) spinUntil(deadline time.Duration, shouldYield bool) {
	d.mu.Unlock()
	for done := false; !done; done = d.stopwatch.Elapsed() >= deadline {
		if shouldYield {
			clock.YieldCPU()
		}
	}
	d.readClockAndLock()
}

// updateSpinner records the start of an item with the given due time, and wakes a worker
// for the next start if no timer covers it. The caller must hold d.mu.
func (d *Dispatcher) updateSpinner(due time.Duration) {
	s := &d.spinner
	if s.isEarlyWakeupPending {
		s.isEarlyWakeupPending = false
		s.recordLag(d.now, d.now-due)
	}
	if !s.isActive(d.now) {
		return
	}
	if s.isSingleCore && s.isContinuous() && (s.lastSampleTime == 0 || d.now-s.lastSampleTime > preemptionSampleInterval) {
		s.samplePreemptions(d.now)
	}
	// The woken worker sets the timer while this item waits for its response.
	if next := d.config.Load.NextEventTime(d.now); d.timers.earliestDeadline > next && d.computeLeadTime(next) > 0 && len(d.timers.waitingTimers) > 0 {
		d.scheduleWakeup(d.timers.selectWakeupTimer(), immediateDeadline)
	}
}
