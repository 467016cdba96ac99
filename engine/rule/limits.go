package rule

import (
	"fmt"
	"time"
)

// MaxQPS is the maximum [Limits.QPS]. A [Limiter] stores one timestamp for each start in its window.
const MaxQPS = 1_000_000

// Limits are a concurrency limit and a rate limit. The zero value has no limits.
type Limits struct {
	// Outstanding is the maximum number of items that run at once; 0 is no limit.
	Outstanding int
	// QPS is the maximum number of starts in any one Window; 0 is no limit.
	QPS int
	// Window is the duration of the sliding, half-open window; 0 means one second.
	Window time.Duration
}

// Check returns a [*RangeError] for the first limit that is out of range.
func (l Limits) Check() error {
	switch {
	case l.Outstanding < 0:
		return &RangeError{fmt.Sprintf("Limits.Outstanding is %d; it must be >= 0", l.Outstanding)}
	case l.QPS < 0 || l.QPS > MaxQPS:
		return &RangeError{fmt.Sprintf("Limits.QPS is %d; it must be from 0 to %d", l.QPS, MaxQPS)}
	}
	return CheckDuration("Limits.Window", l.Window)
}

// A Cause is the reason that an item did not start when it was due.
type Cause uint8

// These are the values of [Cause]. Recordings store the numeric values.
const (
	NotHeld Cause = iota
	ByOutstanding
	ByQPS
	ByGenerator
	ByFeed // limits a run's rate but blocks no item, because an item is not due until its feed row arrives
)

// String returns "outstanding", "qps", "generator", "feed", or "" for [NotHeld].
func (c Cause) String() string {
	switch c {
	case ByOutstanding:
		return "outstanding"
	case ByQPS:
		return "qps"
	case ByGenerator:
		return "generator"
	case ByFeed:
		return "feed"
	}
	return ""
}
