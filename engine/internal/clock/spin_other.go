//go:build !linux

package clock

// CanSpin returns false, because timers outside Linux are too coarse to keep a busy-wait short.
func CanSpin() bool { return false }

// Yield does nothing, because only Linux busy-waits.
func YieldCPU() {}

// PreemptionCount returns 0, because only Linux busy-waits.
func PreemptionCount() int64 { return 0 }
