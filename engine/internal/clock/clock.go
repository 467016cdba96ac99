// Package clock provides the most precise stopwatch, timer and sleep that the operating system supports.
package clock

import "time"

// isFakeClock reports whether the caller is inside a testing/synctest bubble, where only the
// runtime's clock and timers are consistent with each other.
func isFakeClock() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // a fake time has no monotonic reading, and Equal would ignore that
}
