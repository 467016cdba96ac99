// Package rule computes when the next item may start: rates, schedules, limits, and the [Pacer] that combines them. A
// rule has no clock, lock or goroutine. The caller passes the time, as a non-decreasing offset from the start of a run.
package rule
