package record

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
)

// A serviceLogEntry is a service's own record of one request.
type serviceLogEntry struct {
	arrivalTime, endTime time.Duration // end is rule.Never if the request got no response
	isOK                 bool
}

func newConstantLatencyService(latency time.Duration) enginetest.ServiceBehavior {
	return func(time.Duration, int64) (time.Duration, engine.Outcome) { return latency, enginetest.StatusOK }
}

func newRandomLatencyService(seed uint64, maxLatency time.Duration) enginetest.ServiceBehavior {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(time.Duration, int64) (time.Duration, engine.Outcome) {
		return ms + time.Duration(random.Int64N(int64(maxLatency))), enginetest.StatusOK
	}
}

// newFIFOQueue returns a service that completes perSecond requests per second, in order of arrival.
func newFIFOQueue(perSecond int) enginetest.ServiceBehavior {
	return enginetest.NewSingleWorkerQueue(time.Second / time.Duration(perSecond))
}

// newLIFOQueue returns a service that completes perSecond requests per second, newest first.
// Requests that arrive while it is busy wait until loadEnd.
func newLIFOQueue(perSecond int, loadEnd time.Duration) enginetest.ServiceBehavior {
	serviceTime := time.Second / time.Duration(perSecond)
	var idleAt time.Duration
	drainAt := loadEnd + serviceTime
	return func(arrival time.Duration, _ int64) (time.Duration, engine.Outcome) {
		if idleAt > arrival+serviceTime {
			drainAt += serviceTime
			return drainAt - arrival, enginetest.StatusOK
		}
		idleAt = max(idleAt, arrival) + serviceTime
		return idleAt - arrival, enginetest.StatusOK
	}
}

// newTokenBucket returns a service that rejects the requests that exceed perSecond and burst.
func newTokenBucket(perSecond, burst float64) enginetest.ServiceBehavior {
	return enginetest.NewTokenBucket(perSecond, burst, 5*ms, false)
}

// newDegradedService returns a service that uses degraded for the arrivals that match, and responds to the others in 5 ms.
func newDegradedService(matches func(arrival time.Duration) bool, degraded enginetest.ServiceBehavior) enginetest.ServiceBehavior {
	return func(arrival time.Duration, n int64) (time.Duration, engine.Outcome) {
		if matches(arrival) {
			return degraded(arrival, n)
		}
		return 5 * ms, enginetest.StatusOK
	}
}

// hangForever is a service that never responds.
func hangForever(arrival time.Duration, _ int64) (time.Duration, engine.Outcome) {
	return rule.Never - arrival, enginetest.StatusUnavailable
}

// recordService records plan against a service on a virtual clock, and stops the run at stopAt unless that is 0.
func recordService(t *testing.T, plan engine.Plan, service enginetest.ServiceBehavior, stopAt time.Duration) (recording string, log []serviceLogEntry) {
	t.Helper()
	var out bufferCloser
	synctest.Test(t, func(t *testing.T) {
		operation := enginetest.NewService(func(arrival time.Duration, n int64) (time.Duration, engine.Outcome) {
			latency, outcome := service(arrival, n)
			log = append(log, serviceLogEntry{arrival, arrival + latency, !outcome.Failed})
			return latency, outcome
		})
		header := newHeader(plan)
		header.Shard = plan.Shard
		w, err := NewWriter(&out, header)
		if err != nil {
			t.Fatal(err)
		}
		run, err := engine.Start(t.Context(), plan, operation)
		if err != nil {
			t.Fatal(err)
		}
		if stopAt > 0 {
			defer time.AfterFunc(stopAt, run.Stop).Stop()
		}
		if err := w.Record(run); err != nil {
			t.Fatal(err)
		}
	})
	return out.String(), log
}
