package overload

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// A memoryNetwork calls the handler directly, or fails with err if that is set.
type memoryNetwork struct {
	handler       Handler
	err           error
	inFlightCount atomic.Int64
}

func (n *memoryNetwork) Serve(handler Handler, _ func(error)) { n.handler = handler }

func (n *memoryNetwork) Send(ctx context.Context, attemptID int64) (Status, error) {
	if n.err != nil {
		return StatusUnknown, n.err
	}
	n.inFlightCount.Add(1)
	defer n.inFlightCount.Add(-1)
	return n.handler(ctx, attemptID), ctx.Err()
}

func waitForFinalTrace(r *Run) *trace.Trace {
	<-r.Done()
	return r.Trace()
}

func assertRunMatchesModel(t *testing.T, actual, expected *trace.Trace) {
	t.Helper()
	if !actual.Done || actual.Interrupted || actual.Slowed || actual.Now != expected.Now {
		t.Fatalf("the run ended at %v with error %v, expected a normal end at %v", actual.Now, actual.Err, expected.Now)
	}
	assertLanesMatch := func(actual, expected *trace.Lane) {
		t.Helper()
		if a, e := SnapshotOf(actual.Head), SnapshotOf(expected.Head); !reflect.DeepEqual(a, e) {
			t.Errorf("lane %s ended with\n%+v, expected\n%+v", expected.Name, a, e)
		}
		if a, e := HistoryOf(actual).Seconds, HistoryOf(expected).Seconds; !reflect.DeepEqual(a, e) {
			t.Errorf("lane %s has the seconds\n%v, expected\n%v", expected.Name, a, e)
		}
	}
	assertLanesMatch(&actual.Lanes[0], &expected.Lanes[0])
	for i, compared := range ComparisonOf(expected) {
		assertLanesMatch(&ComparisonOf(actual)[i].Lane, &compared.Lane)
	}
}

// A network does not order simultaneous attempts, so these plans have random arrivals and service times.
func TestRunMatchesModel(t *testing.T) {
	for name, adjust := range map[string]func(*Config){
		"collapse": func(*Config) {},
		"bounded":  func(c *Config) { c.Queue = rule.QueuePolicy{IsBounded: true, MaxLength: 8} },
		"lifo":     func(c *Config) { c.Queue.Order, c.RetryBudget = rule.LIFO, 0.1 },
		"jitter":   func(c *Config) { c.Backoff.Strategy, c.Queue.Timeout = rule.FullJitterBackoff, 900*ms },
	} {
		t.Run(name, func(t *testing.T) {
			config := newDefaultConfig()
			config.Distribution = Exponential
			adjust(&config)
			plan := newPlan(config, 12*time.Second, rule.Change{At: 2 * time.Second, Stall: 4 * time.Second})
			plan.Arrivals = rule.Poisson
			expected := sim.Simulate(NewModel(plan), rule.Never, 0)
			synctest.Test(t, func(t *testing.T) {
				assertRunMatchesModel(t, waitForFinalTrace(Start(t.Context(), plan, &memoryNetwork{})), expected)
			})
		})
	}
}

func TestRunMatchesModelAfterLiveChangeAndSuspension(t *testing.T) {
	config := newDefaultConfig()
	config.Work = 410 * ms
	change := rule.Change{At: 1010 * ms, Stall: time.Second, Burst: 6, Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(2) }}
	expected := sim.Simulate(NewModel(newPlan(config, 5*time.Second, change)), rule.Never, 0)
	synctest.Test(t, func(t *testing.T) {
		r := Start(t.Context(), newPlan(config, 5*time.Second), &memoryNetwork{})
		time.Sleep(change.At)
		live := change
		live.At = 0
		if at := r.Apply(live); at != change.At || r.Trace().KnobsAt(at).Rate != rule.PerSecond(2) {
			t.Errorf("Apply returned %v with the rate at %v, expected %v and 2/s", at, r.Trace().KnobsAt(at).Rate, change.At)
		}
		resume := r.Suspend()
		time.Sleep(3 * time.Second)
		resume()
		assertRunMatchesModel(t, waitForFinalTrace(r), expected)
	})
}

func TestRunReleasesAbandonedAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &memoryNetwork{}
		config := newDefaultConfig()
		config.Rate = rule.Rate{}
		ctx, cancel := context.WithCancel(t.Context())
		r := Start(ctx, newPlan(config, 0, rule.Change{Stall: time.Minute, Burst: 10}), network)
		time.Sleep(5 * time.Second)
		if count := network.inFlightCount.Load(); count != 10 {
			t.Errorf("%d attempts are in flight, expected 10", count)
		}
		cancel()
		final := waitForFinalTrace(r)
		if s := SnapshotOf(final.Lanes[0].Head); s.QueueLength != 30 || s.AbandonedCount != 20 || s.Pending() != 10 {
			t.Errorf("the final state is %+v, expected 30 queued, 20 abandoned and 10 pending", s)
		}
		if !final.Interrupted || final.Err != nil {
			t.Errorf("Interrupted is %v and Err is %v, expected true and nil", final.Interrupted, final.Err)
		}
	})
}

func TestRunEndsWithError(t *testing.T) {
	if testing.Short() {
		t.Skip("starts thousands of goroutines")
	}
	for expected, network := range map[string]*memoryNetwork{"connection reset": {err: errors.New("connection reset")}, "attempts in flight": {}} {
		synctest.Test(t, func(t *testing.T) {
			plan := newPlan(newDefaultConfig(), time.Minute, rule.Change{At: time.Second, Burst: MaxAttemptsInFlight + 1})
			final := waitForFinalTrace(Start(t.Context(), plan, network))
			if s := SnapshotOf(final.Lanes[0].Head); final.Err == nil || !strings.Contains(final.Err.Error(), expected) || s.Rejected+s.Failed > 0 {
				t.Errorf("the run ended with error %v and totals %+v, expected %q and no failure", final.Err, s.Totals, expected)
			}
		})
	}
}
