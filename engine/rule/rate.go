package rule

import (
	"math"
	"math/big"
	"math/bits"
	"time"
)

// Never is later than any instant of a run. Adding an offset to it cannot overflow.
const Never = time.Duration(1 << 62)

// A Rate is an exact number of items per unit of time. The zero Rate starts nothing.
type Rate struct {
	count, period int64 // count items per period nanoseconds, in lowest terms
	isTransient   bool  // see [Rate.Transient]
}

// Max is the unlimited rate: items start as fast as the limits allow.
var Max = Rate{count: 1}

// PerSecond returns the rate of n items per second.
func PerSecond(n int64) Rate { return Every(n, time.Second) }

// Every returns the rate of n items in each period. If either is not positive,
// it returns the zero Rate.
func Every(n int64, period time.Duration) Rate {
	if n <= 0 || period <= 0 {
		return Rate{}
	}
	exact := big.NewRat(n, int64(period))
	return Rate{count: exact.Num().Int64(), period: exact.Denom().Int64()}
}

// PerSecond returns the rate in items per second, or +Inf for [Max].
func (r Rate) PerSecond() float64 {
	if r.count == 0 {
		return 0
	}
	return float64(r.count) * 1e9 / float64(r.period)
}

// Interval returns the time between consecutive items, rounded down, or [Never] for the zero Rate. A sum of intervals
// accumulates rounding error; use [Rate.Due] instead.
func (r Rate) Interval() time.Duration { return r.Due(1) }

// Due returns n / rate, rounded down to a nanosecond, or [Never] if that is out of range.
func (r Rate) Due(n int64) time.Duration {
	hi, due := bits.Mul64(uint64(n), uint64(r.period))
	if hi >= uint64(r.count) {
		return Never
	}
	if r.count > 1 {
		due, _ = bits.Div64(hi, due, uint64(r.count))
	}
	return time.Duration(min(due, uint64(Never)))
}

// positionAfter returns rate × span.
func (r Rate) positionAfter(span time.Duration) schedulePosition {
	if r.count == 0 {
		return schedulePosition{}
	}
	hi, lo := bits.Mul64(uint64(span), uint64(r.count))
	if hi >= uint64(r.period) {
		return schedulePosition{integer: int64(Never)}
	}
	integer, remainder := bits.Div64(hi, lo, uint64(r.period))
	return schedulePosition{int64(integer), float64(remainder) / float64(r.period)}
}

// Times returns the rate multiplied by n.
func (r Rate) Times(n int64) Rate {
	if r.count > math.MaxInt64/max(n, 1) {
		return Every(r.count, time.Duration(r.period/n))
	}
	return Every(r.count*n, time.Duration(r.period))
}

// ComputeThroughput returns count / span in items per second, or false if span is not positive.
func ComputeThroughput(count int64, span time.Duration) (float64, bool) {
	if span <= 0 {
		return 0, false
	}
	return float64(count) * 1e9 / float64(span), true
}
