package rule_test

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
)

func TestBackoffDelay(t *testing.T) {
	for strategy, expected := range map[rule.BackoffStrategy][4]time.Duration{
		rule.NoBackoff:          {0, 0, 0, 0},
		rule.FixedBackoff:       {100 * ms, 100 * ms, 100 * ms, 100 * ms},
		rule.ExponentialBackoff: {100 * ms, 800 * ms, time.Second, time.Second},
		rule.FullJitterBackoff:  {25 * ms, 200 * ms, 250 * ms, 250 * ms},
	} {
		backoff := rule.Backoff{Strategy: strategy, Base: 100 * ms, Cap: time.Second}
		for i, retryIndex := range []int{0, 3, 4, 99} {
			if actual := backoff.Delay(retryIndex, 0.25); actual != expected[i] {
				t.Errorf("%s, retry %d: the delay is %v, expected %v", strategy, retryIndex, actual, expected[i])
			}
		}
	}
}

func TestRetryBudgetStartsFullAndRefillsExactly(t *testing.T) {
	var budget rule.RetryBudget
	budget.Deposit(0.5) // has no effect on a full budget
	withdrawnCount := 0
	for budget.TryWithdraw() {
		withdrawnCount++
	}
	if withdrawnCount != rule.RetryBudgetSize || budget.Tokens() != 0 {
		t.Fatalf("withdrew %d tokens and left %v, expected 10 and 0", withdrawnCount, budget.Tokens())
	}
	for requestCount := 1; requestCount <= 1000; requestCount++ {
		budget.Deposit(0.1)
		if actual, expected := budget.TryWithdraw(), requestCount%10 == 0; actual != expected {
			t.Fatalf("after %d requests, TryWithdraw returns %t", requestCount, actual)
		}
	}
}
