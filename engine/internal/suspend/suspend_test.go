package suspend

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestStopwatchExcludesSuspensions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopwatch := NewStopwatch()
		for range 2 {
			time.Sleep(time.Second)
			resume := stopwatch.Suspend()
			time.Sleep(time.Hour)
			resume()
		}
		if actual := stopwatch.Elapsed(); actual != 2*time.Second {
			t.Errorf("elapsed time is %v, expected 2s", actual)
		}
	})
}

func TestDrainStopsAtTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if drained := WaitUntilDrained(time.Second, func() int64 { return 1 }); drained || time.Since(start) != time.Second {
			t.Errorf("Drain returned %v after %v, expected false after 1s", drained, time.Since(start))
		}
	})
}
