package clock

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32       = windows.NewLazySystemDLL("kernel32.dll")
	queryCounter   = kernel32.NewProc("QueryPerformanceCounter")
	queryFrequency = kernel32.NewProc("QueryPerformanceFrequency")
)

// A Stopwatch measures elapsed time. It reads the performance
// counter, because Go's clock can tick as coarsely as 15 ms on Windows.
type Stopwatch struct {
	startTime  time.Time
	startCount int64
	frequency  int64 // counts per second; 0 if the clock is fake
}

// StartStopwatch returns a running stopwatch.
func StartStopwatch() Stopwatch {
	if isFakeClock() {
		return Stopwatch{startTime: time.Now()}
	}
	return Stopwatch{frequency: queryInt64(queryFrequency), startCount: queryInt64(queryCounter)}
}

// Elapsed returns the time since the stopwatch was started.
func (s *Stopwatch) Elapsed() time.Duration {
	if s.frequency == 0 {
		return time.Since(s.startTime)
	}
	elapsedCounts := queryInt64(queryCounter) - s.startCount
	seconds, remainder := elapsedCounts/s.frequency, elapsedCounts%s.frequency // converted separately to avoid overflow
	return time.Duration(seconds)*time.Second + time.Duration(remainder*int64(time.Second)/s.frequency)
}

func queryInt64(proc *windows.LazyProc) int64 {
	var value int64
	_, _, _ = proc.Call(uintptr(unsafe.Pointer(&value))) // neither call fails since Windows XP
	return value
}
