package rule

import (
	"math"
	"time"
)

// A BackoffStrategy determines how the delay before a retry depends on the retry's index.
type BackoffStrategy uint8

// The values of BackoffStrategy, with the delay before retry n, counting from 0.
const (
	NoBackoff          BackoffStrategy = iota // 0
	FixedBackoff                              // Base
	ExponentialBackoff                        // min(Cap, Base × 2ⁿ)
	FullJitterBackoff                         // uniform between 0 and the exponential delay
)

// String returns "none", "fixed", "exponential" or "full-jitter".
func (s BackoffStrategy) String() string {
	return [...]string{"none", "fixed", "exponential", "full-jitter"}[s]
}

// A Backoff computes the delay before each retry. The zero value retries immediately.
type Backoff struct {
	Strategy  BackoffStrategy
	Base, Cap time.Duration
}

// Delay returns the delay before the retry with index retryIndex, counting from 0.
// random is uniform in [0, 1), and only [FullJitterBackoff] uses it.
func (b Backoff) Delay(retryIndex int, random float64) time.Duration {
	switch b.Strategy {
	case NoBackoff:
		return 0
	case FixedBackoff:
		return b.Base
	}
	delay := b.Cap
	if b.Base <= b.Cap>>retryIndex {
		delay = b.Base << retryIndex
	}
	if b.Strategy == FullJitterBackoff {
		return time.Duration(random * float64(delay))
	}
	return delay
}

// RetryBudgetSize is the maximum number of tokens in a [RetryBudget].
const RetryBudgetSize = 10

// microtokensPerToken makes a budget's arithmetic exact, so that ten deposits of 0.1 pay for one retry.
const microtokensPerToken = 1_000_000

// A RetryBudget is a token bucket that limits retries to a fraction of new requests. The zero value is full.
type RetryBudget struct {
	missingMicrotokens int64
}

// Deposit adds fraction of a token, for one new request, up to [RetryBudgetSize].
func (b *RetryBudget) Deposit(fraction float64) {
	b.missingMicrotokens = max(b.missingMicrotokens-int64(math.Round(fraction*microtokensPerToken)), 0)
}

// TryWithdraw takes the token for one retry, and reports whether the budget had one.
func (b *RetryBudget) TryWithdraw() bool {
	if b.missingMicrotokens > (RetryBudgetSize-1)*microtokensPerToken {
		return false
	}
	b.missingMicrotokens += microtokensPerToken
	return true
}

// Tokens returns the number of tokens in the budget.
func (b *RetryBudget) Tokens() float64 {
	return RetryBudgetSize - float64(b.missingMicrotokens)/microtokensPerToken
}
