package engine

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Throttle starts functions in FIFO order, as early as its [Limits] allow. Submit them with
// [Do], [Go] or [All]. It is safe for concurrent use, and has no background timer or goroutine.
// The zero value applies no limits until [Throttle.SetLimits] is called.
type Throttle struct {
	// These fields let a call end without locking mu, unless hasWaiters is set.
	endCount   atomic.Int64
	hasWaiters atomic.Bool

	mu             sync.Mutex
	latestTime     time.Duration
	limiter        rule.Limiter
	syncedEndCount int64         // the value of endCount that was last passed to the limiter
	waiterQueue    list.List     // each element is a chan struct{}; only the first waiter attempts to start
	drainedSignal  chan struct{} // closed when the throttle is next idle; nil unless Drain is waiting

	startTime atomic.Pointer[time.Time] // set at first use
}

// NewThrottle returns a throttle with the given limits, or an error if they are out of range.
func NewThrottle(limits Limits) (*Throttle, error) {
	t := new(Throttle)
	if err := t.SetLimits(limits); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Throttle) elapsedTime() time.Duration {
	if t.startTime.Load() == nil {
		t.startTime.CompareAndSwap(nil, new(time.Now()))
	}
	return time.Since(*t.startTime.Load())
}

// SetLimits changes the limits, including for calls that are waiting. Earlier starts still count towards the rate limit.
func (t *Throttle) SetLimits(limits Limits) error {
	if err := limits.Check(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limiter.SetLimits(t.latestTime, limits)
	t.notifyWaiters()
	return nil
}

// Drain blocks until no call is running or waiting. If ctx is done first, it returns ctx.Err().
func (t *Throttle) Drain(ctx context.Context) error {
	t.mu.Lock()
	if t.drainedSignal == nil {
		t.drainedSignal = make(chan struct{})
	}
	drained := t.drainedSignal
	t.notifyWaiters()
	isIdle := t.drainedSignal == nil
	t.mu.Unlock()
	if isIdle {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// startOrEnqueue starts a call immediately and returns nil, or enqueues it and returns its queue element.
func (t *Throttle) startOrEnqueue() *list.Element {
	now := t.elapsedTime()
	if !t.mu.TryLock() {
		now = t.spinThenLock()
	}
	if t.waiterQueue.Len() == 0 && t.tryStart(now) == 0 {
		t.mu.Unlock()
		return nil
	}
	defer t.mu.Unlock()
	return t.enqueue()
}

// spinThenLock acquires the contended t.mu, and returns the elapsed time. Between attempts it spins
// on the clock for about 3 µs, which lets another core complete a series of calls. Lock alone
// parks the goroutine when goroutines outnumber cores, which is up to three times slower in BenchmarkDo.
func (t *Throttle) spinThenLock() (now time.Duration) {
	const maxAttempts, clockReadsPerAttempt = 4, 128
	for range maxAttempts {
		for range clockReadsPerAttempt {
			now = t.elapsedTime()
		}
		if t.mu.TryLock() {
			return now
		}
	}
	t.mu.Lock()
	return t.elapsedTime()
}

// enqueue appends a waiter to the queue and returns its element. The caller must hold t.mu.
func (t *Throttle) enqueue() *list.Element {
	element := t.waiterQueue.PushBack(make(chan struct{}, 1))
	t.notifyWaiters()
	return element
}

// tryStart starts a call and returns 0, or returns the delay until a call may start. The caller must hold t.mu.
func (t *Throttle) tryStart(now time.Duration) time.Duration {
	t.latestTime = max(t.latestTime, now)
	if t.limiter.IsFull() {
		t.syncEndCount()
	}
	if at, _ := t.limiter.EarliestStart(); at > t.latestTime {
		return at - t.latestTime
	}
	t.limiter.RecordStart(t.latestTime)
	return 0
}

// waitForStart blocks until the call at element has started or ctx is done.
// The waiter reads the clock itself, so the limiter records its actual start time.
func (t *Throttle) waitForStart(ctx context.Context, element *list.Element) error {
	var retryTimer <-chan time.Time
	for {
		select {
		case <-element.Value.(chan struct{}):
		case <-retryTimer:
		case <-ctx.Done():
		}
		t.mu.Lock()
		err := ctx.Err()
		var delay time.Duration
		if err == nil {
			delay = t.tryStart(t.elapsedTime())
		}
		if delay == 0 {
			t.waiterQueue.Remove(element)
			t.notifyWaiters()
			t.mu.Unlock()
			return err
		}
		t.mu.Unlock()
		retryTimer = time.After(delay) // an unreferenced timer is garbage-collected
	}
}

// releaseSlot records the end of a call, and notifies any waiters.
func (t *Throttle) releaseSlot() {
	t.endCount.Add(1)
	if t.hasWaiters.Load() {
		t.mu.Lock()
		t.notifyWaiters()
		t.mu.Unlock()
	}
}

// syncEndCount passes the calls that have ended to the limiter. The caller must hold t.mu.
func (t *Throttle) syncEndCount() {
	endCount := t.endCount.Load()
	t.limiter.RecordEnd(t.latestTime, int(endCount-t.syncedEndCount))
	t.syncedEndCount = endCount
}

// notifyWaiters signals the first waiter if a slot is free, or Drain if the throttle is idle. It sets hasWaiters
// before it reads endCount, so a concurrent releaseSlot is either counted here or calls notifyWaiters itself.
// The caller must hold t.mu.
func (t *Throttle) notifyWaiters() {
	t.hasWaiters.Store(true)
	t.syncEndCount()
	if front := t.waiterQueue.Front(); front != nil {
		if !t.limiter.IsFull() {
			select {
			case front.Value.(chan struct{}) <- struct{}{}:
			default:
			}
		}
		return
	}
	if t.drainedSignal != nil && t.limiter.RunningCount() == 0 {
		close(t.drainedSignal)
		t.drainedSignal = nil
	}
	t.hasWaiters.Store(t.drainedSignal != nil)
}
