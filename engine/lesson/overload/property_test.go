package overload

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

func drawConfig(t *rapid.T) Config {
	drawInt := func(label string, low, high int) int { return rapid.IntRange(low, high).Draw(t, label) }
	drawOptional := func(label string, maxMilliseconds int) time.Duration {
		return time.Duration(drawInt("has "+label, 0, 1)) * enginetest.DrawMilliseconds(t, label, 1, maxMilliseconds)
	}
	return Config{Rate: rule.PerSecond(int64(drawInt("rate", 0, 30))), Work: enginetest.DrawMilliseconds(t, "work", 0, 400), Params: Params{
		Timeout: drawOptional("timeout", 1500), Retries: drawInt("retries", 0, 4), RetryBudget: float64(drawInt("budget", 0, 3)) / 10,
		Backoff: rule.Backoff{Strategy: rule.BackoffStrategy(drawInt("backoff", 0, 3)), Base: 100 * ms, Cap: 500 * ms},
		Workers: drawInt("workers", 1, 6), Distribution: Distribution(drawInt("distribution", 0, 2)),
		Queue: rule.QueuePolicy{
			IsBounded: drawInt("is bounded", 0, 1) == 1, MaxLength: drawInt("max queue", 0, 10),
			Order: rule.QueueOrder(drawInt("order", 0, 1)), Timeout: drawOptional("queue timeout", 1000),
		},
	}}
}

// drawPlan returns 10 s of load with stalls and bursts, whose knobs also change if isAdjusted.
func drawPlan(t *rapid.T, isAdjusted bool) engine.Plan {
	plan := newPlan(drawConfig(t), 10*time.Second)
	plan.Seed, plan.Arrivals = rapid.Uint64().Draw(t, "seed"), rule.Arrivals(rapid.IntRange(0, 1).Draw(t, "arrivals"))
	for range rapid.IntRange(0, 3).Draw(t, "changes") {
		change := rule.Change{
			At: enginetest.DrawMilliseconds(t, "at", 0, 9000), Stall: enginetest.DrawMilliseconds(t, "stall", 0, 2000), Burst: rapid.IntRange(0, 10).Draw(t, "burst"),
		}
		if isAdjusted {
			config := drawConfig(t)
			change.Turn = func(k *rule.Knobs) { *k = config.Knobs() }
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan
}

// countAttempts counts the attempts in s's data structures, without its counters.
func countAttempts(s *system) (awaited, inBackoff, abandonedInQueue int64) {
	for a := s.awaited.oldest; a != nil; a = a.next {
		awaited++
	}
	for range s.retries.All() {
		inBackoff++
	}
	for i := range s.queue.Len() {
		if s.queue.At(i).isAbandoned {
			abandonedInQueue++
		}
	}
	return awaited, inBackoff, abandonedInQueue
}

func TestEveryRequestAndAttemptIsAccountedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := drawPlan(t, true)
		simulation := newSimulation(plan, PolicyCount)
		sim.Simulate(simulation.newModel(plan), enginetest.DrawMilliseconds(t, "until", 1, 10_000), 0)
		for _, s := range simulation.systems {
			state := s.takeSnapshot(s.now)
			awaited, inBackoff, abandonedInQueue := countAttempts(s)
			if state.Requests != state.OK+state.Failed+awaited+inBackoff || state.Requests != simulation.systems[0].totals.Requests {
				t.Fatalf("%+v, with %d requests awaited and %d in backoff", state.Totals, awaited, inBackoff)
			}
			if state.Attempts != state.OK+state.Rejected+state.TimedOut+awaited || state.Wasted+abandonedInQueue > state.TimedOut {
				t.Fatalf("%+v, with %d attempts awaited and %d abandoned in the queue", state.Totals, awaited, abandonedInQueue)
			}
			// Every awaited attempt is queued or running.
			var liveRunning int64
			for _, slot := range s.workers {
				if slot.attempt != nil && !slot.attempt.isAbandoned {
					liveRunning++
				}
			}
			if int64(state.QueueLength)-abandonedInQueue+liveRunning != awaited || int64(state.AbandonedCount) != abandonedInQueue || int64(state.BackoffCount) != inBackoff {
				t.Fatalf("%+v, with %d awaited, %d running and %d abandoned in the queue", state, awaited, liveRunning, abandonedInQueue)
			}
		}
	})
}

func TestLittlesLawHoldsForRequestsAndWorkers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t)
		// Every request succeeds, and the load stops in time to drain.
		config.Rate, config.Timeout, config.Queue.IsBounded, config.Queue.Timeout = rule.PerSecond(20), 0, false, 0
		config.Work, config.Distribution = max(config.Work, 100*ms), Uniform
		plan := newPlan(config, 200*time.Second, defaultStall, enginetest.NewRateChange(20*time.Second, rule.Rate{}, 0))
		plan.Arrivals, plan.Seed = rule.Poisson, rapid.Uint64().Draw(t, "seed")
		lane := sim.Simulate(NewSingleModel(plan), rule.Never, trace.HistoryDuration).Lanes[0]
		var pendingSeconds, busySeconds float64 // integrals over time, from a sample in each frame
		for _, frame := range lane.Frames {
			state := SnapshotOf(frame)
			pendingSeconds += float64(state.Pending()) * trace.FrameDuration.Seconds()
			busySeconds += float64(state.BusyCount) * trace.FrameDuration.Seconds()
		}
		final := SnapshotOf(lane.Head)
		responseSeconds := float64(final.Requests) * final.Response.Mean.Seconds()
		workSeconds := float64(final.Requests) * config.Work.Seconds()
		if final.Pending() != 0 || !enginetest.IsWithinTolerance(0.03, pendingSeconds, responseSeconds) ||
			!enginetest.IsWithinTolerance(0.05, busySeconds, workSeconds) || !enginetest.IsWithinTolerance(1e-9, final.BusyTime.Seconds(), workSeconds) {
			t.Fatalf("L×T is %.1f and %.1f, but λ×T×W is %.1f and %.1f; %+v", pendingSeconds, busySeconds, responseSeconds, workSeconds, final.Totals)
		}
	})
}

func TestRetryBudgetAndRetryLimitBoundRetries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := drawPlan(t, false)
		config := ConfigOf(plan.Knobs)
		final, _ := simulateToEnd(plan)
		limit := float64(final.Requests) * float64(config.Retries)
		if config.RetryBudget > 0 {
			limit = min(limit, rule.RetryBudgetSize+config.RetryBudget*float64(final.Requests))
		}
		if float64(final.Retries()) > limit {
			t.Fatalf("%d retries of %d requests, expected at most %v", final.Retries(), final.Requests, limit)
		}
	})
}

func TestSnapshotAtMatchesEarlierTrace(t *testing.T) {
	plan := newPlan(newDefaultConfig(), 30*time.Second, defaultStall)
	lane := sim.Simulate(NewSingleModel(plan), rule.Never, trace.HistoryDuration).Lanes[0]
	for at := 7 * ms; at < plan.Duration; at += 613 * ms {
		actual, expected := SnapshotAt(&lane, at), SnapshotOf(sim.Simulate(NewSingleModel(plan), at, 0).Lanes[0].Head)
		actual.BusyTime = expected.BusyTime // it grows between events
		if actual.Totals != expected.Totals || actual.Response != expected.Response || !reflect.DeepEqual(actual.Queue, expected.Queue) || !reflect.DeepEqual(actual.Workers, expected.Workers) {
			t.Fatalf("at %v: %+v, expected %+v", at, actual, expected)
		}
	}
}

func TestUnboundedQueueRejectsAtItsLimit(t *testing.T) {
	config := newDefaultConfig()
	config.Timeout, config.Retries = 0, 0
	const extraCount = 7
	final, _ := simulateToEnd(newPlan(config, ms, rule.Change{Stall: time.Second, Burst: rule.MaxQueueLength + extraCount - 1}))
	if final.QueueLength != rule.MaxQueueLength || !final.HasReachedQueueLimit || final.Rejected != extraCount {
		t.Errorf("%d queued and %d rejected, limit reached %t", final.QueueLength, final.Rejected, final.HasReachedQueueLimit)
	}
}
