package dispatch

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
)

// newSpinPolicy returns a policy that has recorded two items at the given interval, the latest due at 1s.
func newSpinPolicy(interval time.Duration) *spinPolicy {
	p := &spinPolicy{isEnabled: true}
	p.recordDueTime(time.Second - interval)
	p.recordDueTime(time.Second)
	return p
}

func TestLeadTimeRequiresEvenIntervalsInRange(t *testing.T) {
	const us = time.Microsecond
	for _, test := range []struct {
		name                          string
		interval, next, now, expected time.Duration // next and now are offsets from the latest due time
	}{
		{"1,000/s", 1000 * us, 1000 * us, 0, 0},
		{"5,000/s", 200 * us, 200 * us, 0, leadTimeMargin},
		{"rounded interval", 200 * us, 200*us + 1, 0, leadTimeMargin},
		{"20,000/s", 50 * us, 50 * us, 0, maxContinuousSpinInterval},
		{"1M/s", us, us, 0, 0},
		{"random arrivals", 200 * us, 130 * us, 0, 0},
		{"backlog", 50 * us, 50 * us, 1000 * us, 0},
		{"no next item", 200 * us, rule.Never - time.Second, 0, 0},
	} {
		if actual := newSpinPolicy(test.interval).computeLeadTime(time.Second+test.now, time.Second+test.next); actual != test.expected {
			t.Errorf("%s: lead time is %v, expected %v", test.name, actual, test.expected)
		}
	}
}

func TestLeadTimeTracksMedianWakeupLatency(t *testing.T) {
	const interval = 200 * time.Microsecond
	p := newSpinPolicy(interval)
	for _, median := range []time.Duration{20 * time.Microsecond, time.Millisecond, 4 * time.Microsecond} {
		for range 200 {
			p.recordWakeupLatency(5 * time.Millisecond)
			for range 9 {
				p.recordWakeupLatency(median)
			}
		}
		expected := min(median, maxWakeupLatency) + leadTimeMargin
		if actual := p.computeLeadTime(time.Second, time.Second+interval); (actual - expected).Abs() > time.Microsecond {
			t.Errorf("median latency %v: lead time is %v, expected %v", median, actual, expected)
		}
	}
}

func TestSpinPolicyBacksOffOnlyAfterFrequentStalls(t *testing.T) {
	p := newSpinPolicy(200 * time.Microsecond)
	now := time.Second
	for range 1000 {
		now += 100 * time.Millisecond
		p.recordLag(now, 50*time.Millisecond)
		if !p.isActive(now) {
			t.Fatalf("10 stalls per second disabled spinning at %v", now)
		}
	}
	for stallCount := 0; p.isActive(now); stallCount++ {
		if stallCount == 10 {
			t.Fatal("spinning is still active although stalls take 50% of the time")
		}
		now += 6 * time.Millisecond
		p.recordLag(now, 3*time.Millisecond)
	}
	if p.isActive(now+spinBackoffDuration-1) || !p.isActive(now+spinBackoffDuration) {
		t.Errorf("spinning is disabled until %v, expected %v", p.disabledUntil, now+spinBackoffDuration)
	}
}

func TestSpinPolicyDetectsCongestion(t *testing.T) {
	p := newSpinPolicy(50 * time.Microsecond)
	p.recordServiceTime(30 * time.Microsecond)
	p.recordServiceTime(10 * time.Millisecond)
	if p.isCongested(2) || !p.isCongested(10) {
		t.Errorf("isCongested is %v for 2 items and %v for 10, expected false and true", p.isCongested(2), p.isCongested(10))
	}
	for range 500_000 {
		p.recordServiceTime(10 * time.Millisecond)
	}
	if p.isCongested(200) {
		t.Errorf("minServiceTime is %v, expected it to rise to 10ms", p.minServiceTime)
	}
}

func TestSpinPolicyBacksOffOnSharedCore(t *testing.T) {
	for preemptionCount, expected := range map[int64]bool{10: true, 800: false} {
		p := newSpinPolicy(50 * time.Microsecond)
		p.recordPreemptions(time.Second, 40*time.Millisecond, preemptionCount)
		if actual := p.isActive(time.Second); actual != expected {
			t.Errorf("%d preemptions in 800 items: isActive is %v, expected %v", preemptionCount, actual, expected)
		}
	}
}
