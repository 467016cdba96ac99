package dispatch

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const (
	// fastOperationThreshold is the service time below which one worker that runs items
	// consecutively has a higher throughput than several workers that contend for the mutex.
	fastOperationThreshold = 5 * time.Microsecond
	// watchdogInterval is the maximum time that a backlog waits for a single worker whose fast operation blocks.
	watchdogInterval = time.Millisecond
	// maxFastOperationScore tolerates three consecutive slow items. Mutex contention makes
	// items appear slow, and adding workers in response would increase the contention.
	maxFastOperationScore = 8
	// maxServiceTimeDecayItems is the time constant, in items, of the decay of workerPool.maxServiceTime.
	maxServiceTimeDecayItems = 64
)

// goexitOutcome is the outcome of an operation that calls [runtime.Goexit].
var goexitOutcome = trace.Outcome{Name: "goroutine exited", Failed: true}

// A workerPool holds a Dispatcher's workers, guarded by its mutex. Each worker takes items itself,
// so an item's start time is read by the goroutine that runs it.
type workerPool struct {
	workers            []*worker
	idleWorkers        []*worker     // the workers that are waiting on their signal channel
	isSignalPending    bool          // a worker has been signalled and has not yet woken
	lastWorker         *worker       // the worker that took the latest item
	fastOperationScore int           // incremented by each item below fastOperationThreshold, halved by any other
	maxServiceTime     time.Duration // decaying maximum; 0 until an item has ended
}

// A worker is the state of one goroutine that runs items.
type worker struct {
	wakeupSignal chan struct{} // wakes the worker if timer is nil; closed when the run finishes
	timer        *wakeupTimer  // if not nil, the worker waits on this timer between items
	isBusy       bool          // the worker's item is in flight
	item         trace.Item
	wasSuspended bool // the worker's item was in flight while the process was suspended
}

func (p *workerPool) addWorker() *worker {
	w := &worker{wakeupSignal: make(chan struct{}, 1)}
	p.workers = append(p.workers, w)
	return w
}

// hasFastOperations reports whether recent service times were below fastOperationThreshold.
func (p *workerPool) hasFastOperations() bool { return p.fastOperationScore > 0 }

// recordServiceTime updates maxServiceTime and fastOperationScore with the service time of one item.
func (p *workerPool) recordServiceTime(serviceTime time.Duration) {
	p.maxServiceTime = max(serviceTime, p.maxServiceTime-p.maxServiceTime/maxServiceTimeDecayItems)
	// A service time of 0 means that the clock is too coarse to measure the operation.
	if 0 < serviceTime && serviceTime < fastOperationThreshold {
		p.fastOperationScore = min(p.fastOperationScore+1, maxFastOperationScore)
	} else {
		p.fastOperationScore /= 2
	}
}

// hasBusyFastWorker reports whether an operation is in flight and is expected to end
// within fastOperationThreshold. The caller must hold d.mu.
func (d *Dispatcher) hasBusyFastWorker() bool {
	return d.pool.hasFastOperations() && d.config.Load.Pacer.Limiter.RunningCount() > 0
}

// signalWorker wakes an idle worker or spawns a new one, unless a signal is pending. The caller must hold d.mu.
func (d *Dispatcher) signalWorker() {
	p := &d.pool
	if p.isSignalPending {
		return
	}
	p.isSignalPending = true
	if last := len(p.idleWorkers) - 1; last >= 0 {
		p.idleWorkers[last].wakeupSignal <- struct{}{}
		p.idleWorkers = p.idleWorkers[:last]
		return
	}
	w := p.addWorker()
	w.wakeupSignal <- struct{}{}
	d.spawnWorker(w)
}

// spawnWorker starts a goroutine for w, and replaces it if an operation calls [runtime.Goexit].
func (d *Dispatcher) spawnWorker(w *worker) {
	d.goroutines.Go(func() {
		defer func() {
			if w.isBusy {
				d.readClockAndLock()
				defer d.mu.Unlock()
				d.recordOutcome(w, goexitOutcome)
				d.releaseWorker(w)
				d.spawnWorker(w)
			}
		}()
		d.runWorker(w)
	})
}

// runWorker runs items each time that w is signalled or its timer fires, until the run finishes.
func (d *Dispatcher) runWorker(w *worker) {
	for finished := false; !finished; {
		if w.timer != nil {
			d.waitAndLock(w.timer)
		} else {
			if _, open := <-w.wakeupSignal; !open {
				return
			}
			d.readClockAndLock()
			d.pool.isSignalPending = false
		}
		d.runItems(w)
		d.releaseWorker(w)
		d.notifyIfIdle()
		finished = d.isFinished
		d.mu.Unlock()
	}
}

// releaseWorker assigns w a timer or adds it to the idle list, and schedules the next event.
// The caller must hold d.mu.
func (d *Dispatcher) releaseWorker(w *worker) {
	maxTimers := defaultMaxTimers
	if d.spinner.isEarlyWakeupPending {
		maxTimers = spinningMaxTimers
	}
	w.timer = d.timers.acquireTimer(maxTimers)
	if w.timer == nil {
		d.pool.idleWorkers = append(d.pool.idleWorkers, w)
	}
	d.scheduleNextEvent(d.hasBusyFastWorker())
}

// runItems runs items on w until none is admitted or another worker is running fast operations.
// The caller must hold d.mu, which is released during each operation.
func (d *Dispatcher) runItems(w *worker) {
	for shouldContinue := true; shouldContinue && d.admitItem(w); {
		d.mu.Unlock()
		outcome := d.callOperation(d.itemNumber(w))
		// This is readClockAndLock, inlined because the call is measurable in BenchmarkRunner.
		reading := d.stopwatch.Elapsed()
		d.mu.Lock()
		d.advanceClock(reading)
		d.recordOutcome(w, outcome)
		shouldContinue = d.pool.lastWorker == w || !d.hasBusyFastWorker()
	}
}

// admitItem assigns the next item to w and returns true, if that item may start. The caller must hold d.mu.
func (d *Dispatcher) admitItem(w *worker) bool {
	p := &d.pool
	if d.spinner.isActive(d.now) {
		d.spinUntilNextStart()
	}
	if d.config.Script.NextChangeTime() != rule.Never {
		d.applyDueChanges()
	}
	_, w.isBusy = d.config.Load.AdmitItem(d.now, &w.item)
	if !w.isBusy {
		return false
	}
	if d.config.OnAdmit != nil {
		d.config.OnAdmit(d.itemNumber(w))
	}
	p.lastWorker = w
	d.spinner.recordDueTime(w.item.Due)
	if d.spinner.isEarlyWakeupPending || d.spinner.isActive(d.now) {
		d.updateSpinner(w.item.Due)
	}
	if !p.hasFastOperations() || d.timers.earliestDeadline > d.now+watchdogInterval {
		d.scheduleNextEvent(p.hasFastOperations())
	}
	return true
}

// callOperation runs item n, and converts a panic into a failed outcome.
func (d *Dispatcher) callOperation(n int64) (outcome trace.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = trace.Outcome{Name: fmt.Sprintf("panic: %.60v", cause), Failed: true}
		}
	}()
	return d.config.Operation(d.ctx, n)
}

// recordOutcome records the end of w's item. The caller must hold d.mu.
func (d *Dispatcher) recordOutcome(w *worker, outcome trace.Outcome) {
	d.excludeSuspendedTime(w)
	cancelled := outcome.Failed && (w.wasSuspended || d.ctx.Err() != nil)
	w.isBusy, w.wasSuspended = false, false
	d.pool.recordServiceTime(d.now - w.item.Start)
	if d.spinner.itemInterval >= minSpinInterval {
		d.spinner.recordServiceTime(d.now - w.item.Start)
	}
	if cancelled {
		d.config.Load.RecordCancellation(d.now, &w.item)
	} else {
		d.config.Load.RecordItemEnd(d.now, &w.item, outcome)
	}
}

// itemNumber returns the n that the operation receives for w's item.
func (d *Dispatcher) itemNumber(w *worker) int64 {
	return d.config.FirstItem + d.config.Shard.GlobalIndex(w.item.N)
}
