package clock

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanSpin reports whether busy-waiting is practical: the clock is real, and timers
// are precise enough to keep each busy-wait short.
func CanSpin() bool { return !isFakeClock() }

// YieldCPU gives the core to any other runnable thread, with sched_yield.
func YieldCPU() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// PreemptionCount returns the number of involuntary context switches of this process.
func PreemptionCount() int64 {
	var usage unix.Rusage
	// This call cannot fail. A non-raw system call would wake the runtime's sysmon thread.
	_, _, _ = unix.RawSyscall(unix.SYS_GETRUSAGE, unix.RUSAGE_SELF, uintptr(unsafe.Pointer(&usage)), 0)
	return int64(usage.Nivcsw) //nolint:unconvert // Nivcsw is an int32 on some architectures
}
