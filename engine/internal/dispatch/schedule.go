package dispatch

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// minIdleGap is the minimum time until the next start for the run to count as idle.
const minIdleGap = 100 * time.Microsecond

// runTimingLoop applies due changes and wakes workers until the run finishes.
// It never runs an operation, so a hung target cannot block it.
func (d *Dispatcher) runTimingLoop() {
	var lastStartCount int64
	for finished := false; !finished; {
		d.waitAndLock(&d.timers.timingLoopTimer)
		d.applyDueChanges()
		startCount := d.config.Load.Pacer.StartedCount()
		d.scheduleNextEvent(d.hasBusyFastWorker() && startCount != lastStartCount)
		lastStartCount = startCount
		finished = d.isFinished
		d.mu.Unlock()
	}
}

// scheduleNextEvent arranges the next event: it finishes the run, signals a worker or sets a timer.
// fastWorkerActive means that a worker is about to take the next item without being signalled.
// The caller must hold d.mu.
func (d *Dispatcher) scheduleNextEvent(fastWorkerActive bool) {
	if d.config.Load.IsDone() {
		d.finishRun()
		return
	}
	if d.spinner.isSpinning {
		return
	}
	next := d.config.Load.NextEventTime(d.now)
	if next < d.nextChangeTime() && d.scheduleEarlyWakeup(next) {
		return
	}
	timer := &d.timers.timingLoopTimer
	switch {
	case next <= d.now && !fastWorkerActive:
		d.signalWorker()
		return
	case next <= d.now:
		next = d.now + watchdogInterval
	case 0 < d.pool.maxServiceTime && d.pool.maxServiceTime < next-d.now:
		// A worker's timer is used only if operations end before the next start,
		// because no thread polls the timers while an operation is on the CPU.
		timer = d.timers.selectWakeupTimer()
	}
	d.scheduleWakeup(timer, min(next, d.nextChangeTime()))
}

// nextChangeTime returns when the script's next change is due, or [rule.Never]. The caller must hold d.mu.
func (d *Dispatcher) nextChangeTime() time.Duration {
	pacer := d.config.Load.Pacer
	if at := d.config.Script.NextChangeTime(); at != rule.Never && at+pacer.PausedDuration() <= pacer.PausedAt() {
		return at + pacer.PausedDuration()
	}
	return rule.Never
}

// applyDueChanges applies the script's changes that are due by d.now. The caller must hold d.mu.
func (d *Dispatcher) applyDueChanges() {
	for at := d.nextChangeTime(); at <= d.now; at = d.nextChangeTime() {
		// Outside a pause a change takes effect at its scheduled time, so that a late wakeup loses no item.
		if d.config.Load.Pacer.IsPaused() {
			at = d.now
		}
		d.config.Load.Apply(d.config.Script.ApplyNextChange(at))
	}
}

// notifyIfIdle calls OnIdle and prepares the next frame if no item is running or due within minIdleGap.
// Work done then adds to no item's latency. The caller must hold d.mu.
func (d *Dispatcher) notifyIfIdle() {
	load := d.config.Load
	if d.isFinished || load.Pacer.Limiter.RunningCount() > 0 {
		return
	}
	next := load.NextEventTime(d.now)
	if next-d.now < minIdleGap {
		return
	}
	if d.config.OnIdle != nil {
		d.config.OnIdle(d.now)
	}
	load.PrecomputeFrame(next)
}

// finishRun closes d.done and wakes every goroutine so that it exits. The caller must hold d.mu.
func (d *Dispatcher) finishRun() {
	if d.isFinished {
		return
	}
	d.isFinished = true
	for _, w := range d.pool.workers {
		close(w.wakeupSignal)
	}
	for _, t := range d.timers.listTimers() {
		t.timer.Set(0)
	}
	close(d.done)
}
