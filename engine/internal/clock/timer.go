package clock

import (
	"time"
)

// infiniteDuration is longer than the lifetime of any process.
const infiniteDuration = time.Duration(1 << 62)

// Timer is a one-shot timer on which one goroutine waits. Any goroutine may call Set and Stop.
type Timer interface {
	// Set makes the timer fire after delay, replacing any earlier deadline.
	Set(delay time.Duration)
	// Wait blocks until the timer fires. It may return early, so the caller must check the clock.
	Wait()
	// Stop releases the timer's resources. The timer must not be waited on afterwards.
	Stop()
}

// NewTimer returns the most precise timer that is available.
func NewTimer() Timer { return newTimer(false) }

// NewLowOverheadTimer returns a precise timer whose expiry does not wake the runtime's sysmon thread.
// The woken goroutine is then not preempted, and the network is not polled, until the next runtime timer fires.
func NewLowOverheadTimer() Timer { return newTimer(true) }

func newTimer(lowOverhead bool) Timer {
	if !isFakeClock() {
		if precise, ok := newPreciseTimer(lowOverhead); ok {
			return precise
		}
	}
	return runtimeTimer{time.NewTimer(infiniteDuration)}
}

// A runtimeTimer is the portable implementation, based on [time.Timer].
type runtimeTimer struct{ timer *time.Timer }

func (t runtimeTimer) Set(delay time.Duration) { t.timer.Reset(delay) }
func (t runtimeTimer) Wait()                   { <-t.timer.C }
func (t runtimeTimer) Stop()                   { t.timer.Stop() }
