// Package dispatch runs the items of a real run on worker goroutines, each as early as the pacer admits it.
//
// One mutex guards a [Dispatcher] with its [recorder.Load] and [recorder.Script]. Other packages access
// those two only in callbacks, which run with the mutex held and must not call methods that lock it.
// All times are offsets from the call to [Dispatcher.Start].
package dispatch

import (
	"context"
	"sync"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// Config holds the inputs of a [Dispatcher].
type Config struct {
	// Load admits items and records their results.
	Load *recorder.Load
	// Script holds the scheduled changes, which the dispatcher applies to Load when they are due.
	Script *recorder.Script
	// Operation runs item n. A panic or [runtime.Goexit] in it fails only that item.
	Operation func(ctx context.Context, n int64) trace.Outcome
	// FirstItem and Shard map the index of an item in Load to the n that Operation receives.
	FirstItem int64
	Shard     rule.Shard
	// OnAdmit, if not nil, is called with the mutex held just before Operation runs item n.
	OnAdmit func(n int64)
	// OnIdle, if not nil, is called with the mutex held when no item is running or about to start.
	OnIdle func(now time.Duration)
}

// A Dispatcher owns the workers, the timers and the clock of one run.
type Dispatcher struct {
	config     Config
	ctx        context.Context // passed to config.Operation
	stopwatch  clock.Stopwatch
	goroutines sync.WaitGroup
	done       chan struct{}

	mu          sync.Mutex
	now         time.Duration // the latest clock reading; it never decreases
	pool        workerPool
	timers      timerSet
	spinner     spinner
	isFinished  bool          // the done channel is closed
	suspendedAt time.Duration // the time of the call to Suspend, or rule.Never
}

// New returns a dispatcher that has not started.
func New(config Config) *Dispatcher {
	return &Dispatcher{
		config: config, done: make(chan struct{}),
		timers: newTimerSet(), spinner: newSpinner(), suspendedAt: rule.Never,
	}
}

// Start starts the clock, the timing loop and the first workers. Every operation receives ctx;
// one that fails after ctx is done is recorded as cancelled. The caller must call [Dispatcher.Wait].
func (d *Dispatcher) Start(ctx context.Context) {
	d.ctx = ctx
	d.stopwatch = clock.StartStopwatch()
	var workers [defaultMaxTimers]*worker
	for i := range workers {
		workers[i] = d.pool.addWorker()
		workers[i].timer = d.timers.acquireTimer(defaultMaxTimers)
	}
	d.scheduleWakeup(&d.timers.timingLoopTimer, immediateDeadline)
	for _, w := range workers {
		d.spawnWorker(w)
	}
	d.goroutines.Go(d.runTimingLoop)
}

// Update calls update with the mutex held, and then reschedules the next start.
// update may modify the Load and the Script. It is not called once the run has finished.
func (d *Dispatcher) Update(update func(now time.Duration)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isFinished {
		return
	}
	d.advanceClock(d.stopwatch.Elapsed())
	update(d.now)
	d.applyDueChanges()
	d.scheduleNextEvent(false)
}

// Inspect applies the changes that are due, and calls inspect with the mutex held.
// inspect must not affect when items start. It is not called once the run has finished.
func (d *Dispatcher) Inspect(inspect func(now time.Duration)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isFinished {
		return
	}
	d.advanceClock(d.stopwatch.Elapsed())
	d.applyDueChanges()
	inspect(d.now)
}

// ListRunningItems returns up to [recorder.MaxOpenItems] of the items in flight.
// It may be called only from a callback, before Start or after Wait.
func (d *Dispatcher) ListRunningItems() []trace.Item {
	var items []trace.Item
	for _, w := range d.pool.workers {
		if w.isBusy && len(items) < recorder.MaxOpenItems {
			items = append(items, w.item)
		}
	}
	return items
}

// Done returns a channel that is closed when the Load is closed and its last item has ended.
func (d *Dispatcher) Done() <-chan struct{} { return d.done }

// Wait blocks until the run has finished and its goroutines have exited.
// It releases the timers and returns the last clock reading.
func (d *Dispatcher) Wait() time.Duration {
	d.goroutines.Wait()
	for _, t := range d.timers.listTimers() {
		t.timer.Stop()
	}
	return d.now
}

// advanceClock sets d.now to reading, unless d.now is later. The caller must hold d.mu.
func (d *Dispatcher) advanceClock(reading time.Duration) { d.now = max(d.now, reading) }

// readClockAndLock reads the clock before it locks d.mu, so that d.now excludes the wait for the mutex.
func (d *Dispatcher) readClockAndLock() {
	reading := d.stopwatch.Elapsed()
	d.mu.Lock()
	d.advanceClock(reading)
}
