package overload

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// referenceTolerance is the relative error allowed against a published or independently computed figure.
const referenceTolerance = 0.03

func simulateMarkovQueue(rate rule.Rate, workers int, queue rule.QueuePolicy, requestCount int64) (Snapshot, History) {
	config := Config{Rate: rate, Work: time.Second, Params: Params{Workers: workers, Distribution: Exponential, Queue: queue}}
	plan := newPlan(config, rate.Due(requestCount))
	plan.Arrivals = rule.Poisson
	return simulateToEnd(plan)
}

func TestMeanResponseTimeMatchesErlangC(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates 1.2M requests")
	}
	for workers, expected := range map[int]float64{2: 2.778, 5: 1.554, 10: 1.205} {
		final, _ := simulateMarkovQueue(rule.Every(int64(8*workers), 10*time.Second), workers, rule.QueuePolicy{}, 400_000)
		if actual := final.Response.Mean.Seconds(); !enginetest.IsWithinTolerance(referenceTolerance, actual, expected) {
			t.Errorf("%d workers: the mean response time is %.3f s, expected %v", workers, actual, expected)
		}
	}
}

func TestRejectedFractionMatchesErlangB(t *testing.T) {
	final, _ := simulateMarkovQueue(rule.PerSecond(8), 10, rule.QueuePolicy{IsBounded: true}, 300_000)
	if actual := float64(final.Rejected) / float64(final.Attempts); !enginetest.IsWithinTolerance(referenceTolerance, actual, 0.1217) {
		t.Errorf("the rejected fraction is %.4f, expected 0.1217", actual)
	}
}

// The scenario is the example in Bronson et al., "Metastable Failures in Distributed Systems" (HotOS 2021).
func TestMetastableFailureMatchesReference(t *testing.T) {
	const never = -1
	for name, c := range map[string]struct {
		update      func(*Config)
		attemptRate float64
		recoveryAt  float64 // in seconds from the start of the run
	}{
		"no change":     {func(*Config) {}, 560, never},
		"full jitter":   {func(c *Config) { c.Backoff.Strategy, c.Backoff.Base = rule.FullJitterBackoff, time.Second }, 560, never},
		"retry budget":  {func(c *Config) { c.RetryBudget = 0.1 }, 308, never},
		"no retries":    {func(c *Config) { c.Retries = 0 }, 280, 146},
		"rate 160":      {func(c *Config) { c.Rate = rule.PerSecond(160) }, 320, never},
		"rate 140":      {func(c *Config) { c.Rate = rule.PerSecond(140) }, 140, 139},
		"bounded queue": {func(c *Config) { c.Queue = rule.QueuePolicy{IsBounded: true, MaxLength: 100} }, 280, 21},
		"LIFO":          {func(c *Config) { c.Queue.Order = rule.LIFO }, 280, 21},
		"queue timeout": {func(c *Config) { c.Queue.Timeout = 500 * ms }, 280, 21},
	} {
		config := newDefaultConfig()
		config.Rate, config.Workers, config.Work, config.Timeout, config.Retries = rule.PerSecond(280), 3, 10*ms, time.Second, 1
		c.update(&config)
		final, history := simulateToEnd(newPlan(config, 300*time.Second, rule.Change{At: 10 * time.Second, Stall: 10 * time.Second}))
		var attemptCount, successCount int64
		for _, second := range history.Seconds[250:] {
			attemptCount += second.Attempts
			successCount += second.OK
		}
		if actual := float64(attemptCount) / 50; !enginetest.IsWithinTolerance(referenceTolerance, actual, c.attemptRate) {
			t.Errorf("%s: %.1f attempts per second, expected %v", name, actual, c.attemptRate)
		}
		recovery := final.Recovery
		if c.recoveryAt == never && (recovery.Health != Collapsed || successCount > 0) {
			t.Errorf("%s: %+v with %d late successes, expected no recovery", name, recovery, successCount)
		}
		if actual := (recovery.DisturbanceEnd + recovery.Duration).Seconds(); c.recoveryAt != never && (recovery.Health != Recovered || math.Abs(actual-c.recoveryAt) > 2) {
			t.Errorf("%s: %+v, expected a recovery at %v s", name, recovery, c.recoveryAt)
		}
	}
}

func TestThunderingHerdMatchesReference(t *testing.T) {
	simulateHerd := func(strategy rule.BackoffStrategy, seed uint64) Snapshot {
		config := newDefaultConfig()
		config.Rate, config.Workers, config.Work, config.Retries = rule.Rate{}, 5, 50*ms, 8
		config.Queue.IsBounded, config.Backoff.Strategy = true, strategy
		plan := newPlan(config, time.Minute, rule.Change{Burst: 100})
		plan.Seed = seed
		final, _ := simulateToEnd(plan)
		return final
	}
	if final := simulateHerd(rule.ExponentialBackoff, 1); final.Attempts != 720 || final.OK != 45 {
		t.Errorf("exponential backoff: %+v, expected 720 attempts and 45 successes", final.Totals)
	}
	const seedCount = 200
	var attemptCount, successCount float64
	for seed := range uint64(seedCount) {
		final := simulateHerd(rule.FullJitterBackoff, seed)
		attemptCount += float64(final.Attempts) / seedCount
		successCount += float64(final.OK) / seedCount
	}
	if !enginetest.IsWithinTolerance(referenceTolerance, attemptCount, 430) || successCount < 99.9 {
		t.Errorf("full jitter: a mean of %.1f attempts and %.2f successes, expected 430 and 100", attemptCount, successCount)
	}
}

func TestDefaultCollapsesAndPoliciesDiffer(t *testing.T) {
	run := sim.Simulate(NewModel(newPlan(newDefaultConfig(), 2*time.Minute, defaultStall)), rule.Never, trace.HistoryDuration)
	for at, expected := range map[time.Duration]Health{7: Undisturbed, 10: Disturbed, 14: Collapsed, 120: Collapsed} {
		if actual := SnapshotAt(&run.Lanes[0], at*time.Second).Recovery.Health; actual != expected {
			t.Errorf("at %d s the health is %d, expected %d", at, actual, expected)
		}
	}
	expectedSeconds := map[Policy]float64{LimitRetries: 23, BoundQueue: 1, ServeNewestFirst: 0}
	for _, lane := range ComparisonOf(run) {
		recovery := SnapshotOf(lane.Head).Recovery
		expected, recovers := expectedSeconds[lane.Policy]
		if recovers != (recovery.Health == Recovered) || math.Abs(recovery.Duration.Seconds()-expected) > 2 {
			t.Errorf("%s: %+v, expected recovery %t after %v s", lane.Policy, recovery, recovers, expected)
		}
	}
}

func TestOneServerKnobEndsCollapseWithinSeconds(t *testing.T) {
	const adjustTime = time.Minute
	for name, policy := range map[string]rule.QueuePolicy{
		"bounded queue": {IsBounded: true, MaxLength: 8}, "LIFO": {Order: rule.LIFO}, "queue timeout": {Timeout: time.Second},
	} {
		adjusted := newDefaultConfig()
		adjusted.Queue = policy
		change := rule.Change{At: adjustTime, Turn: func(k *rule.Knobs) { *k = adjusted.Knobs() }}
		final, _ := simulateToEnd(newPlan(newDefaultConfig(), 2*adjustTime, defaultStall, change))
		if delay := final.Recovery.DisturbanceEnd + final.Recovery.Duration - adjustTime; final.Recovery.Health != Recovered || delay.Abs() > 2*time.Second {
			t.Errorf("%s: %+v, expected a recovery within 2 s of the change", name, final.Recovery)
		}
	}
}

func BenchmarkCollapse(b *testing.B) {
	config := newDefaultConfig()
	config.Rate, config.Workers, config.Work, config.Timeout, config.Retries = rule.PerSecond(280), 3, 10*ms, time.Second, 1
	var final Snapshot
	for b.Loop() {
		final, _ = simulateToEnd(newPlan(config, 300*time.Second, rule.Change{At: 10 * time.Second, Stall: 10 * time.Second}))
	}
	b.ReportMetric(float64(final.Attempts)*float64(b.N)/b.Elapsed().Seconds(), "attempts/s")
}
