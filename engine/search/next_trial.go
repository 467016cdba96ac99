package search

import (
	"math"
	"slices"
	"strconv"
	"time"
)

const (
	// bisectionTolerance is the ratio of the failed rate to the passed rate at which bisection ends. It is below the documented 5%,
	// to allow for a stage that fails slightly under the target's capacity.
	bisectionTolerance = 1.04
	// minStepRatio is the minimum ratio between consecutive bisection rates. A step of this size that changes the verdict
	// ends the bisection, even after the rate is rounded.
	minStepRatio = 1.03
	// undershootRatio is the ratio of a measured capacity to the next rate to try. It is below minStepRatio, so that two
	// trials bracket the capacity and neither equals it.
	undershootRatio = 1.02
	// maxNearbyFailureRatio is the maximum ratio between the rates of two failed stages for one failure to confirm the other.
	maxNearbyFailureRatio = 1.1

	confirmDurationFactor     = 3   // duration of a confirmation stage, as a multiple of a normal stage
	minStageServiceTimeFactor = 10  // minimum duration of a stage, as a multiple of the median service time
	minStageItems             = 20  // minimum number of items in a stage; a stage at a low rate is extended to reach this count
	minConfirmItems           = 200 // minimum number of items in a confirmation stage
)

// chooseNextTrial returns the next stage to run given the results so far, or false if the search is finished.
func (r Result) chooseNextTrial() (Trial, bool) {
	best, passed := r.HighestPassedStage()
	lowestFailure, failed := r.LowestFailedStage()
	switch {
	case r.Limiter != nil && (!failed || !r.Limiter.allowsRate(lowestFailure.Rate)): // higher rates passed only because of the limiter's burst
		rate := r.Limiter.Rate
		if best.Rate*limiterTolerance >= rate {
			rate = best.Rate
		}
		isConfirmed := best.Purpose == PurposeConfirm && best.Rate*bisectionTolerance >= rate
		return r.newStageTrial(PurposeConfirm, rate), !isConfirmed && r.Limiter.allowsRate(r.MinRate)
	case !passed && !failed:
		return r.newStageTrial(PurposeExpand, r.StartRate), true
	case !failed && best.Rate < r.MaxRate:
		return r.newStageTrial(PurposeExpand, 2*best.Rate), true
	case !passed && lowestFailure.Rate > r.MinRate && lowestFailure.Purpose != PurposeConfirm:
		return r.newStageTrial(PurposeExpand, lowestFailure.Rate/2), true
	case failed && lowestFailure.Purpose == PurposeConfirm:
		return r.planAfterFailedConfirmation(lowestFailure)
	case passed && failed && lowestFailure.Rate > best.Rate*bisectionTolerance:
		return r.newStageTrial(PurposeBisect, chooseBisectionRate(best, lowestFailure)), true
	case failed && r.mayBeTransient(lowestFailure):
		return r.newStageTrial(PurposeRetry, lowestFailure.Rate), true
	case passed && best.Purpose != PurposeConfirm:
		return r.newStageTrial(PurposeConfirm, best.Rate), true
	}
	return Trial{}, false
}

// chooseBisectionRate returns a rate between a passed and a failed stage. The throughput of an overloaded target is close to
// its capacity, so trying rates on either side of that throughput avoids further overloads.
func chooseBisectionRate(best, lowestFailure Stage) float64 {
	middle := math.Sqrt(best.Rate * lowestFailure.Rate)
	belowCapacity := lowestFailure.SuccessRate / undershootRatio
	switch {
	case lowestFailure.SuccessRate*minStepRatio > lowestFailure.Rate:
		return middle
	case belowCapacity > best.Rate*minStepRatio:
		return belowCapacity
	}
	return min(best.Rate*max(minStepRatio, best.Rate/lowestFailure.SuccessRate), middle)
}

// planAfterFailedConfirmation returns the next trial after a confirmation stage has failed at a rate that a normal stage
// passed. All later stages are confirmation stages: they lower the rate by growing steps, and then bisect.
func (r Result) planAfterFailedConfirmation(lowestFailure Stage) (Trial, bool) {
	var confirmedRate float64
	step := math.Sqrt(minStepRatio)
	for _, s := range r.Stages {
		if s.Purpose == PurposeConfirm && s.Passed {
			confirmedRate = max(confirmedRate, s.Rate)
		} else if s.Purpose == PurposeConfirm {
			step = min(step*step, 2)
		}
	}
	if confirmedRate == 0 && lowestFailure.Failure.Gate == "" { // the target was saturated, so its throughput is its capacity
		step = max(step, lowestFailure.Rate/lowestFailure.SuccessRate)
	}
	if confirmedRate == 0 {
		return r.newStageTrial(PurposeConfirm, lowestFailure.Rate/step), lowestFailure.Rate > r.MinRate
	}
	return r.newStageTrial(PurposeConfirm, math.Sqrt(confirmedRate*lowestFailure.Rate)), lowestFailure.Rate > confirmedRate*bisectionTolerance
}

// mayBeTransient reports whether a single transient could have caused failure: it has not been retried, and no failed stage
// at a slightly higher rate had a throughput below failure's rate.
func (r Result) mayBeTransient(failure Stage) bool {
	return failure.Purpose != PurposeRetry && !slices.ContainsFunc(r.Stages, func(s Stage) bool {
		isNearby := s.Rate > failure.Rate && s.Rate <= failure.Rate*maxNearbyFailureRatio
		return isNearby && !s.Passed && s.SuccessRate < failure.Rate
	})
}

// newStageTrial returns a trial at rate, rounded to three significant digits and clamped to the configured range.
func (r Result) newStageTrial(purpose TrialPurpose, rate float64) Trial {
	if rate != r.MinRate && rate != r.StartRate && rate != r.MaxRate {
		rate, _ = strconv.ParseFloat(strconv.FormatFloat(rate, 'e', 2, 64), 64)
	}
	rate = min(max(rate, r.MinRate), r.MaxRate)
	baseline, _ := r.findBaselineStage()
	duration := max(r.StageDuration, minStageServiceTimeFactor*baseline.FindStats("").Service.Percentile(50))
	if purpose == PurposeConfirm {
		return r.extendForRareRequests(newTrial(purpose, rate, confirmDurationFactor*duration, minConfirmItems))
	}
	return newTrial(purpose, rate, duration, minStageItems)
}

// newTrial returns a trial at rate that lasts about duration, extended if necessary to minItems items.
func newTrial(purpose TrialPurpose, rate float64, duration time.Duration, minItems int64) Trial {
	items := max(int64(math.Round(rate*duration.Seconds())), minItems)
	return Trial{Purpose: purpose, Rate: rate, ItemCount: items, Duration: time.Duration(float64(items) / rate * float64(time.Second))}
}
