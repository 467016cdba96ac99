package dispatch

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/rule"
)

const (
	// defaultMaxTimers is the number of workers that may wait on timers: two, so that they can alternate.
	defaultMaxTimers = 2
	// spinningMaxTimers replaces defaultMaxTimers while workers wake early to spin.
	// With many items in flight, workers become idle in bursts.
	spinningMaxTimers = 64
)

// immediateDeadline is a deadline that is always in the past.
const immediateDeadline time.Duration = 0

// A wakeupTimer is a timer on which one goroutine of a Dispatcher waits.
type wakeupTimer struct {
	timer    clock.Timer
	deadline time.Duration // rule.Never if the timer is not set
}

func newWakeupTimer() wakeupTimer {
	// The timer need not wake the runtime's sysmon thread, because engine.Runner always has a runtime timer pending.
	return wakeupTimer{timer: clock.NewLowOverheadTimer(), deadline: rule.Never}
}

// A timerSet holds the timers of the timing loop and of waiting workers, guarded by the Dispatcher's mutex.
// A worker that starts an item sets the timer of another worker. A signal from the timing loop
// would instead wake a second thread, which is a quarter of the CPU cost of a request.
type timerSet struct {
	timingLoopTimer  wakeupTimer
	waitingTimers    []*wakeupTimer // the timers on which workers are waiting, oldest first
	freeTimers       []*wakeupTimer
	earliestDeadline time.Duration // the minimum deadline of all timers
}

func newTimerSet() timerSet {
	return timerSet{timingLoopTimer: newWakeupTimer(), earliestDeadline: rule.Never}
}

func (s *timerSet) listTimers() []*wakeupTimer {
	return slices.Concat([]*wakeupTimer{&s.timingLoopTimer}, s.waitingTimers, s.freeTimers)
}

// acquireTimer returns a timer for a worker to wait on, or nil if maxWaiting workers are already waiting.
func (s *timerSet) acquireTimer(maxWaiting int) *wakeupTimer {
	if len(s.waitingTimers) >= maxWaiting {
		return nil
	}
	if len(s.freeTimers) == 0 {
		s.freeTimers = append(s.freeTimers, new(newWakeupTimer()))
	}
	last := len(s.freeTimers) - 1
	t := s.freeTimers[last]
	s.freeTimers = s.freeTimers[:last]
	s.waitingTimers = append(s.waitingTimers, t)
	return t
}

// selectWakeupTimer returns the timer of the longest-waiting worker, or the timing loop's if no worker is waiting.
func (s *timerSet) selectWakeupTimer() *wakeupTimer {
	if len(s.waitingTimers) > 0 {
		return s.waitingTimers[0]
	}
	return &s.timingLoopTimer
}

// releaseTimer clears the deadline of t, which has fired, and moves a worker's timer to the free list.
func (s *timerSet) releaseTimer(t *wakeupTimer) {
	t.deadline = rule.Never
	if i := slices.Index(s.waitingTimers, t); i >= 0 {
		s.waitingTimers = slices.Delete(s.waitingTimers, i, i+1)
		s.freeTimers = append(s.freeTimers, t)
	}
	s.earliestDeadline = s.timingLoopTimer.deadline
	for _, other := range s.waitingTimers {
		s.earliestDeadline = min(s.earliestDeadline, other.deadline)
	}
}

// scheduleWakeup sets t to fire at deadline, unless some timer fires by then. The caller must hold d.mu.
func (d *Dispatcher) scheduleWakeup(t *wakeupTimer, deadline time.Duration) {
	if deadline < d.timers.earliestDeadline {
		t.deadline = deadline
		d.timers.earliestDeadline = deadline
		t.timer.Set(deadline - d.stopwatch.Elapsed())
	}
}

// waitAndLock blocks until t fires, and returns with d.mu held.
func (d *Dispatcher) waitAndLock(t *wakeupTimer) {
	t.timer.Wait()
	d.readClockAndLock()
	if immediateDeadline < t.deadline && t.deadline <= d.now {
		d.spinner.recordWakeupLatency(d.now - t.deadline)
	}
	d.timers.releaseTimer(t)
}
