package poll

import (
	"math"
	"time"

	"github.com/takt/takt/engine/internal/memo"
	"github.com/takt/takt/engine/rule"
)

// A Prediction is a lane's steady-state cost.
type Prediction struct {
	Capacity                 float64       // maximum jobs per second that the workers can process; may be +Inf
	IsStable                 bool          // if false, the queue grows without bound and the pickup time is undefined
	IsExact                  bool          // computed by a formula, and not estimated by a simulation
	EmptyRate, RoundTripRate float64       // empty and total round trips per second
	MeanPickupTime           time.Duration // mean time from a job's arrival until a worker takes it
	// MaxPickupTime is the maximum pickup time of a job that arrives at an empty queue.
	MaxPickupTime time.Duration
	// HasQueueing is true if jobs can queue behind each other, and so wait longer than MaxPickupTime.
	HasQueueing bool
}

// ComputeCapacity returns the maximum jobs per second that polling workers can process under cfg. It may be +Inf.
func ComputeCapacity(cfg Config) float64 { return float64(cfg.Workers) / computeMeanOccupancy(&cfg) }

// IsPollingStable reports whether the capacity of polling workers exceeds cfg.Rate.
func IsPollingStable(cfg Config) bool { return cfg.Rate.PerSecond() < ComputeCapacity(cfg)*(1-1e-12) }

// IsLaneStable reports whether the capacity of the given lane's workers exceeds cfg.Rate.
func IsLaneStable(lane Strategy, cfg Config) bool {
	if lane != Poll {
		cfg.Loop = UntilEmpty
	}
	return IsPollingStable(cfg)
}

// computeMaxJitter returns the maximum deviation of a job's work from the mean, in seconds.
func computeMaxJitter(cfg *Config) float64 {
	return min(cfg.Jitter.Share*cfg.Work.Seconds()+cfg.Jitter.Length.Seconds(), cfg.Work.Seconds())
}

// computeMeanOccupancy returns the mean time in seconds from a worker's taking a job to its next poll.
func computeMeanOccupancy(cfg *Config) float64 {
	work := cfg.Work.Seconds()
	maxJitter := computeMaxJitter(cfg)
	interval := cfg.Interval.Seconds()
	switch {
	case cfg.Loop == UntilEmpty:
		return work
	case maxJitter == 0:
		return float64(max(1, (cfg.Work+cfg.Interval-1)/cfg.Interval)) * interval
	}
	integrateCeiling := func(x float64) float64 { // the integral of ⌈t⌉ from 0 to x
		floor := math.Floor(x)
		return (floor + 1) * (x - floor/2)
	}
	low, high := (work-maxJitter)/interval, (work+maxJitter)/interval
	return interval * (integrateCeiling(high) - integrateCeiling(low)) / (high - low)
}

// Predict calls [PredictLane] for the polling lane.
func Predict(cfg Config, arrivals rule.Arrivals) Prediction { return PredictLane(Poll, cfg, arrivals) }

// PredictLane returns the steady-state cost of a lane under cfg, independent of any seed. It takes tens of milliseconds if
// it must simulate, and caches recent results. docs/poll.md has the formulas.
func PredictLane(lane Strategy, cfg Config, arrivals rule.Arrivals) Prediction {
	p, _ := Predictor{Arrivals: arrivals}.PredictLane(lane, cfg)
	return p
}

var predictionCache = memo.New(predictionQuery.predictBySimulation)

// A predictionQuery is the cache key of a prediction. Its config has only the fields that affect its lane's cost.
type predictionQuery struct {
	lane     Strategy
	config   Config
	arrivals rule.Arrivals
}

func newPredictionQuery(lane Strategy, cfg Config, arrivals rule.Arrivals) predictionQuery {
	q := predictionQuery{lane, Config{Rate: cfg.Rate, Work: cfg.Work, Jitter: cfg.Jitter, Params: Params{Workers: cfg.Workers}}, arrivals}
	if lane == Poll {
		q.config.Interval = cfg.Interval
		q.config.Loop = cfg.Loop
		q.config.Stagger = cfg.Stagger
	} else {
		q.config.BlockTimeout = max(cfg.BlockTimeout, MinBlockTimeout)
	}
	return q
}

// predictAnalytically returns the fields of the prediction that have closed-form solutions, and whether the prediction is
// complete.
func (q predictionQuery) predictAnalytically() (Prediction, bool) {
	cfg := &q.config
	rate, occupancy := cfg.Rate.PerSecond(), computeMeanOccupancy(cfg)
	p := Prediction{Capacity: ComputeCapacity(*cfg), IsStable: IsPollingStable(*cfg), HasQueueing: occupancy > 0}
	if !p.IsStable {
		p.RoundTripRate = p.Capacity
		return p, true
	}
	if q.lane != Poll {
		return q.predictBlockingAnalytically(p)
	}
	p.MaxPickupTime = cfg.Interval + time.Duration(maxDriftFraction*float64(cfg.Interval))
	if hasEvenSlots(cfg) {
		p.MaxPickupTime = cfg.Interval / time.Duration(cfg.Workers)
	}
	p.EmptyRate = (float64(cfg.Workers) - rate*occupancy) / cfg.Interval.Seconds()
	p.RoundTripRate = p.EmptyRate + rate
	pickup, isExact := computeExactPickupTime(cfg, q.arrivals)
	p.MeanPickupTime = secondsToDuration(pickup)
	p.IsExact = isExact
	return p, isExact
}

// predictBySimulation returns the prediction, using a simulation for the fields that calculate cannot compute.
func (q predictionQuery) predictBySimulation() Prediction {
	p, _ := q.predictAnalytically()
	if q.lane != Poll {
		return q.predictBlockingBySimulation(p)
	}
	estimate := newCostEstimator(q.config, q.arrivals).estimateCost()
	p.MeanPickupTime = secondsToDuration(estimate.meanPickupSeconds)
	p.EmptyRate *= estimate.emptyPollsPerInterval
	p.RoundTripRate = p.EmptyRate + q.config.Rate.PerSecond()
	return p
}

func secondsToDuration(s float64) time.Duration {
	return time.Duration(math.Round(min(s*1e9, float64(rule.Never))))
}

// computeQueueingWait returns the mean wait in seconds of Poisson arrivals for a single worker that never sleeps (the
// Pollaczek-Khinchine formula).
func computeQueueingWait(cfg *Config) float64 {
	rate := cfg.Rate.PerSecond()
	work := cfg.Work.Seconds()
	maxJitter := computeMaxJitter(cfg)
	return rate * (work*work + maxJitter*maxJitter/3) / (2 * (1 - rate*work))
}

// computeExactPickupTime returns the mean pickup time in seconds, or false if no formula applies.
func computeExactPickupTime(cfg *Config, arrivals rule.Arrivals) (float64, bool) {
	rate := cfg.Rate.PerSecond()
	workers := float64(cfg.Workers)
	interval := cfg.Interval.Seconds()
	work, maxJitter := cfg.Work.Seconds(), computeMaxJitter(cfg)
	slotSpacing, utilization := interval/workers, rate/ComputeCapacity(*cfg)
	switch {
	case utilization == 0 && !hasEvenSlots(cfg):
		return interval / (workers + 1), true
	case arrivals == rule.Even && rate > 0:
		return 0, false
	case utilization == 0:
		return slotSpacing / 2, true
	case cfg.Loop == EveryTick && hasEvenSlots(cfg) && work+maxJitter <= interval:
		return slotSpacing / (2 * (1 - utilization)), true
	case cfg.Loop == UntilEmpty && cfg.Workers == 1:
		return slotSpacing/2 + computeQueueingWait(cfg), true
	}
	return 0, false
}
