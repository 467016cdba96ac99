package poll

import (
	"math"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

// blockingEventCount is the number of events simulated to count the round trips of a blocking lane.
const blockingEventCount = 200_000

// predictBlockingAnalytically implements calculate for a blocking lane whose capacity exceeds the arrival rate.
func (q predictionQuery) predictBlockingAnalytically(p Prediction) (Prediction, bool) {
	cfg := &q.config
	rate, blockTimeout := cfg.Rate.PerSecond(), cfg.BlockTimeout.Seconds()
	switch {
	case rate == 0 && q.lane == Block:
		p.EmptyRate = float64(cfg.Workers) / blockTimeout
	case rate == 0:
		p.EmptyRate = 2 * float64(cfg.Workers) / blockTimeout // each timeout is followed by one poll
	case q.lane == Block && cfg.Workers == 1 && q.arrivals == rule.Poisson:
		// Each idle period lasts until a Poisson arrival, and has one timeout for each full block timeout within it.
		p.EmptyRate = rate * (1 - rate*cfg.Work.Seconds()) / math.Expm1(rate*blockTimeout)
		p.MeanPickupTime = secondsToDuration(computeQueueingWait(cfg))
	default:
		return p, false
	}
	p.RoundTripRate = p.EmptyRate + rate
	p.IsExact = true
	return p, true
}

func (q predictionQuery) predictBlockingBySimulation(p Prediction) Prediction {
	p.MeanPickupTime = secondsToDuration(q.estimateBlockingPickupTime())
	emptyRate, notificationRate := q.estimateIdleRates()
	p.EmptyRate = emptyRate
	p.RoundTripRate = emptyRate + notificationRate + q.config.Rate.PerSecond()
	return p
}

// estimateBlockingPickupTime returns the mean time in seconds that a job waits for a free worker.
func (q predictionQuery) estimateBlockingPickupTime() float64 {
	switch {
	case q.config.Work == 0:
		return 0
	case q.config.Workers == 1 && q.arrivals == rule.Poisson:
		return computeQueueingWait(&q.config)
	}
	s := newCostEstimator(q.config, q.arrivals)
	s.isBlocking = true
	return s.estimateCost().meanPickupSeconds
}

// estimateIdleRates simulates the lane briefly, and returns its empty round trips and its notifications per second.
func (q predictionQuery) estimateIdleRates() (emptyRate, notificationRate float64) {
	const seed = 1
	cfg := &q.config
	lane := newSimulatedQueue(q.lane, engine.Plan{Knobs: cfg.Knobs(), Arrivals: q.arrivals, Seed: seed})
	lane.writer.CurrentFrame.At = rule.Never // a single unbounded frame counts every round trip and retains only a sample
	var now time.Duration
	for events := 0; events < blockingEventCount && lane.nextEventTime < rule.Never/2; events++ {
		now = lane.nextEventTime
		lane.processEvent(now)
	}
	// These round trips occur only while idle. Scale them from this short run's random idle time to the known steady-state
	// value.
	idleSeconds := float64(cfg.Workers) * now.Seconds()
	for n := range lane.jobPacer.StartedCount() {
		idleSeconds -= cfg.WorkDuration(seed, n).Seconds()
	}
	for _, w := range lane.workers {
		idleSeconds += max(0, w.nextSendTime-now).Seconds() // remaining work
	}
	if idleSeconds <= 0 {
		return 0, 0
	}
	scale := (float64(cfg.Workers) - cfg.Rate.PerSecond()*cfg.Work.Seconds()) / idleSeconds
	counts := lane.roundTripCounts
	return scale * float64(counts.EmptyCount), scale * float64(counts.RoundTripCount-counts.EmptyCount-lane.jobPacer.StartedCount())
}
