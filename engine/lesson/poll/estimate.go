package poll

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/takt/takt/engine/internal/pqueue"
	"github.com/takt/takt/engine/rule"
)

const (
	// A simulation runs in batches of steps until its relative standard error is at most maxRelativeError.
	batchSteps             = 4096
	minBatches, maxBatches = 12, 96
	maxRelativeError       = 0.02
	// With largeWorkerCount workers or more, unstaggered polling needs a longer simulation.
	largeWorkerCount = 48
	// Above maxUtilization a queue converges too slowly to simulate, so the additional wait is calculated.
	maxUtilization = 0.97
	// Jobs are simulated in groups if each poll would find more than maxJobsPerPoll, provided that a group's work is at most
	// maxGroupFraction of the poll interval.
	maxJobsPerPoll   = 16
	maxGroupFraction = 0.02
)

// An costEstimate is the result of a short simulation of the polling lane.
type costEstimate struct {
	meanPickupSeconds     float64 // mean time from a job's arrival until a worker dequeues it
	emptyPollsPerInterval float64 // empty polls per interval of an idle worker; above 1 if it wakes early to stay in its slot
}

// An costEstimator simulates a lane one job at a time, skipping consecutive empty polls in one step.
type costEstimator struct {
	config           Config
	isBlocking       bool // an idle worker receives a job as soon as it arrives
	random           *rand.Rand
	workers          []poller
	events           pqueue.Heap[int] // worker indexes, ordered by the time of their next event
	meanInterarrival float64          // mean time between arrivals, in nanoseconds
	arrivalVariation float64          // coefficient of variation of the time between arrivals
	maxJitter        float64          // maximum deviation of a job's work from the mean, in nanoseconds

	jobCount                  int64
	nextArrivalTime           time.Duration // arrival time of the next job
	emptyPollCount, sleepTime float64       // sleepTime is in nanoseconds
}

// newWorkerEvent returns the heap entry for w's next poll. As in the full simulation, a worker that finishes a job runs
// after one that wakes at the same time.
func newWorkerEvent(w *poller, isWorking bool) pqueue.Entry[int] {
	t := pqueue.Entry[int]{At: w.nextSendTime, Value: w.workerIndex}
	if isWorking {
		t.TieBreaker = 1
	}
	return t
}

// A weightedSum holds the numerator and the denominator of a weighted mean.
type weightedSum struct{ total, weight float64 }

func (s *costEstimator) estimateCost() costEstimate {
	cfg := &s.config
	excessWait := s.capUtilization()
	minBatchCount := minBatches
	maxBatchCount := maxBatches
	errorLimit := maxRelativeError
	if cfg.Workers >= largeWorkerCount && cfg.Loop == UntilEmpty && !cfg.Stagger && !s.isBlocking {
		// Clusters of synchronized workers last longer than a batch, so the standard error is underestimated.
		minBatchCount *= 2
		maxBatchCount *= 4
		errorLimit *= 0.75
	}
	batches := make([]weightedSum, 0, maxBatchCount)
	var mean float64
	for len(batches) < maxBatchCount && s.nextArrivalTime < rule.Never/2 {
		batches = append(batches, s.runBatch())
		var standardError float64
		mean, standardError = computeWeightedMean(batches[len(batches)/4:]) // the first quarter is warm-up
		hasConverged := s.nextArrivalTime > 100*cfg.Interval && standardError <= errorLimit*(mean+excessWait)
		if len(batches) >= minBatchCount && hasConverged {
			break
		}
	}
	estimate := costEstimate{meanPickupSeconds: max(0, mean+excessWait) / 1e9, emptyPollsPerInterval: 1}
	if cfg.Stagger && cfg.Loop == UntilEmpty && s.sleepTime > 0 {
		estimate.emptyPollsPerInterval = s.emptyPollCount * float64(cfg.Interval) / s.sleepTime
	}
	return estimate
}

func newCostEstimator(cfg Config, arrivals rule.Arrivals) *costEstimator {
	s := &costEstimator{config: cfg, random: rand.New(rand.NewPCG(1, 1)), meanInterarrival: 1e9 / cfg.Rate.PerSecond(), maxJitter: 1e9 * computeMaxJitter(&cfg)}
	if arrivals == rule.Poisson {
		s.arrivalVariation = 1
	}
	interval := float64(cfg.Interval)
	groupSize := math.Floor(min(interval/s.meanInterarrival/float64(cfg.Workers)/maxJobsPerPoll, maxGroupFraction*interval/float64(cfg.Work)))
	if groupSize > 1 {
		s.meanInterarrival *= groupSize
		s.config.Work *= time.Duration(groupSize)
		s.config.Rate = rule.Every(1, time.Duration(s.meanInterarrival))
		s.arrivalVariation /= math.Sqrt(groupSize)
		s.maxJitter *= math.Sqrt(groupSize)
	}
	for i := range cfg.Workers {
		s.workers = append(s.workers, newPoller(Poll, i, 0, &cfg))
		s.events = append(s.events, newWorkerEvent(&s.workers[i], false))
	}
	for i := cfg.Workers / 2; i >= 0; i-- {
		s.events.Replace(i, s.events[i])
	}
	return s
}

// capUtilization slows random arrivals to maxUtilization, and returns the resulting reduction of the mean wait in
// nanoseconds. Near saturation, that is the difference between Kingman's bounds at the two utilizations.
func (s *costEstimator) capUtilization() float64 {
	serviceTime := 1e9 / ComputeCapacity(s.config)
	if s.arrivalVariation == 0 || serviceTime <= maxUtilization*s.meanInterarrival {
		return 0
	}
	variance := s.computeOccupancyVariance() / float64(s.config.Workers*s.config.Workers)
	computeBound := func() float64 {
		return (s.arrivalVariation*s.arrivalVariation*serviceTime*serviceTime + variance) / (2 * (s.meanInterarrival - serviceTime))
	}
	boundAtTargetRate := computeBound()
	s.meanInterarrival = serviceTime / maxUtilization
	return boundAtTargetRate - computeBound()
}

// computeOccupancyVariance returns the variance of the time for which a job occupies a worker, in square nanoseconds.
func (s *costEstimator) computeOccupancyVariance() float64 {
	const sampleCount = 256
	var sum, sumOfSquares float64
	for i := range sampleCount {
		w := poller{}
		w.scheduleAfterJob(0, s.computeWorkQuantile((float64(i)+0.5)/sampleCount), &s.config)
		sum += float64(w.nextSendTime)
		sumOfSquares += float64(w.nextSendTime) * float64(w.nextSendTime)
	}
	return max(0, sumOfSquares/sampleCount-sum*sum/(sampleCount*sampleCount))
}

// computeWorkQuantile returns the duration of a job at the given quantile of the work distribution.
func (s *costEstimator) computeWorkQuantile(quantile float64) time.Duration {
	return s.config.Work + time.Duration(s.maxJitter*(2*quantile-1))
}

// runBatch simulates one batch of steps, and returns the weighted sum of the jobs' waits in nanoseconds.
//
// Each wait is weighted by the slack that follows it: the time to the next arrival, minus the job's occupancy per worker.
// The wait is independent of the slack, so the mean is unchanged. The weighting reduces variance, because it cancels the
// random bursts of arrivals that make a busy queue's mean converge slowly.
func (s *costEstimator) runBatch() (sum weightedSum) {
	cfg := &s.config
	stepCount := batchSteps
	if cfg.Loop == UntilEmpty && !cfg.Stagger && cfg.Work < cfg.Interval/4 {
		// Short jobs synchronize many workers into clusters, which form and disperse slowly.
		stepCount *= min(1+cfg.Workers/24, 4)
	}
	for steps := 0; steps < stepCount && s.nextArrivalTime < rule.Never/2; steps++ {
		w := &s.workers[s.events[0].Value]
		sendTime := w.nextSendTime
		if s.isBlocking {
			sendTime = max(sendTime, s.nextArrivalTime)
		}
		isWorking := sendTime >= s.nextArrivalTime
		if !isWorking {
			s.emptyPollCount += float64(w.skipEmptyPolls(s.nextArrivalTime, cfg))
			s.sleepTime += float64(w.nextSendTime - sendTime)
		} else {
			wait := float64(sendTime - s.nextArrivalTime)
			w.scheduleAfterJob(sendTime, s.computeWorkQuantile(s.random.Float64()), cfg)
			slack := float64(s.advanceArrival()) - float64(w.nextSendTime-sendTime)/float64(cfg.Workers)
			sum.total += wait * slack
			sum.weight += slack
		}
		s.events.Replace(0, newWorkerEvent(w, isWorking))
	}
	return sum
}

// advanceArrival advances to the next job, and returns the time since the previous arrival.
func (s *costEstimator) advanceArrival() time.Duration {
	last := s.nextArrivalTime
	s.jobCount++
	if s.arrivalVariation == 0 {
		s.nextArrivalTime = s.config.Rate.Due(s.jobCount)
	} else {
		s.nextArrivalTime += time.Duration(min(s.meanInterarrival*(1+s.arrivalVariation*(s.random.ExpFloat64()-1)), float64(rule.Never/2)))
	}
	return s.nextArrivalTime - last
}

// computeWeightedMean returns the weighted mean of batches, and its standard error.
func computeWeightedMean(batches []weightedSum) (mean, standardError float64) {
	var sum weightedSum
	for _, b := range batches {
		sum.total += b.total
		sum.weight += b.weight
	}
	if sum.weight <= 0 {
		return 0, math.Inf(1)
	}
	mean = sum.total / sum.weight
	var sumOfSquares float64
	for _, b := range batches {
		residual := b.total - mean*b.weight
		sumOfSquares += residual * residual
	}
	return mean, math.Sqrt(sumOfSquares) / sum.weight
}
