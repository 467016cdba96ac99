package rule

import (
	"cmp"
	"math/bits"
	"time"
)

// An Algorithm is a rate-limiting algorithm for [Limits.QPS]. Only [SlidingWindow] bounds the starts in every window.
type Algorithm uint8

// These are the values of [Algorithm], in the order of the throttle lesson's comparison.
const (
	SlidingWindow Algorithm = iota // at most QPS starts in any window
	FixedWindow                    // at most QPS starts in each consecutive window from time 0
	TokenBucket                    // each start takes a token; the bucket's size is QPS, and it gains QPS tokens per window
)

// String returns "rolling", "fixed" or "bucket".
func (a Algorithm) String() string { return [...]string{"rolling", "fixed", "bucket"}[a] }

// A Quota is the state of the [FixedWindow] and [TokenBucket] algorithms. It records every start for both, so that a run can switch
// algorithms. A copy can be queried at any later instant.
type Quota struct {
	algorithm Algorithm
	qps       int64
	window    time.Duration

	updatedAt        time.Duration // time of the last start or change of limits
	unblockedAt      time.Duration // when the quota last stopped blocking starts
	windowStartCount int64         // starts in the fixed window that contains updatedAt
	tokens           int64         // complete tokens in the bucket
	tokenRemainder   uint64        // fraction of the next token, with window as the denominator
}

// Algorithm returns the selected algorithm.
func (q Quota) Algorithm() Algorithm { return q.algorithm }

// Window returns the window's duration.
func (q Quota) Window() time.Duration { return q.window }

// CountAt returns the number of starts in the fixed window that contains t.
func (q Quota) CountAt(t time.Duration) int64 {
	q.advanceTo(t)
	return q.windowStartCount
}

// TokensAt returns the number of tokens in the bucket at t.
func (q Quota) TokensAt(t time.Duration) float64 {
	q.advanceTo(t)
	return float64(q.tokens) + float64(q.tokenRemainder)/float64(q.window)
}

func (q *Quota) advanceTo(now time.Duration) {
	if now <= q.updatedAt {
		return
	}
	if now.Truncate(q.window) > q.updatedAt {
		q.windowStartCount = 0
	}
	high, low := bits.Mul64(uint64(min(now-q.updatedAt, q.window)), uint64(q.qps))
	low, carry := bits.Add64(low, q.tokenRemainder, 0)
	gained, remainder := bits.Div64(high+carry, low, uint64(q.window))
	q.setTokens(q.tokens+int64(gained), remainder)
	q.updatedAt = now
}

func (q *Quota) setTokens(tokens int64, remainder uint64) {
	q.tokens = min(tokens, q.qps)
	q.tokenRemainder = remainder
	if q.tokens == q.qps {
		q.tokenRemainder = 0
	}
}

// earliestStart returns when the algorithm next allows a start. The [Limiter] enforces [SlidingWindow] instead.
func (q *Quota) earliestStart() time.Duration {
	switch {
	case q.qps == 0:
	case q.algorithm == FixedWindow && q.windowStartCount >= q.qps:
		return min(q.updatedAt.Truncate(q.window)+q.window, Never)
	case q.algorithm == TokenBucket && q.tokens == 0:
		missing := int64(q.window) - int64(q.tokenRemainder)
		return min(q.updatedAt+time.Duration((missing+q.qps-1)/q.qps), Never)
	}
	return q.unblockedAt
}

func (q *Quota) recordStart(now time.Duration) {
	q.unblockedAt = q.earliestStart()
	q.advanceTo(now)
	q.windowStartCount++
	q.tokens = max(q.tokens-1, 0) // another algorithm may admit an item while the bucket is empty
}

// setLimits changes the limits. A bucket that had no limit starts full.
func (q *Quota) setLimits(now time.Duration, limits Limits, algorithm Algorithm) {
	q.unblockedAt = min(q.earliestStart(), now)
	q.advanceTo(now)
	tokens := q.tokens
	if q.qps == 0 {
		tokens = int64(limits.QPS)
	}
	window := cmp.Or(limits.Window, time.Second)
	high, low := bits.Mul64(q.tokenRemainder, uint64(window))
	remainder, _ := bits.Div64(high, low, uint64(q.window))
	q.algorithm = algorithm
	q.qps = int64(limits.QPS)
	q.window = window
	q.setTokens(tokens, remainder)
}
