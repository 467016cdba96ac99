// Package search finds the highest rate at which a target passes its gates. It has no clock of its own: the caller supplies
// a [Runner] for each trial, so the same code searches real and simulated targets.
package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Config holds the parameters of a search. Rates are in items per second.
type Config struct {
	MinRate, StartRate, MaxRate float64       // the lower bound, the first rate to try, and the upper bound
	StageDuration               time.Duration // the minimum duration of a stage
	Warmup                      time.Duration // duration of unevaluated load at the first rate, before the first stage
	Gates                       []trace.Gate
	Mix                         rule.Mix // the target's requests, if it has several
}

// A TrialPurpose is the reason for which a trial is run.
type TrialPurpose string

// The purposes of trials. Only trials with the first four are recorded in [Result.Stages].
const (
	PurposeExpand   TrialPurpose = "climb"   // doubles the rate, or halves it until a stage passes
	PurposeBisect   TrialPurpose = "narrow"  // tries a rate between a passed and a failed one
	PurposeRetry    TrialPurpose = "retry"   // repeats a failure that may have been transient
	PurposeConfirm  TrialPurpose = "confirm" // verifies a passed rate with a longer stage
	PurposeWarmup   TrialPurpose = "warm up" // applies load that is not evaluated
	PurposeCooldown TrialPurpose = "rest"    // sends no items
	PurposeProbe    TrialPurpose = "probe"   // sends a few items to check whether the target has recovered
)

// A Trial is one step of a search: load at a constant rate, or an idle period.
type Trial struct {
	Purpose   TrialPurpose
	Rate      float64
	ItemCount int64
	Duration  time.Duration // the time over which the items are due
	Index     int           // the number of earlier trials
}

// A Runner runs trial to completion and returns its final trace, or nil for a trial with no items. It calls onTrace about
// once per [trace.FrameDuration], and starts no more items once onTrace returns true or ctx is done.
type Runner func(ctx context.Context, trial Trial, onTrace func(*trace.Trace) (stop bool)) (*trace.Trace, error)

// errNoRecovery ends a search whose target stays slow or failing after an overload.
var errNoRecovery = fmt.Errorf("the target did not recover within %.0fs of a failed stage", recoveryTimeout.Seconds())

// errFeedExhausted ends a search whose feed has no more rows.
var errFeedExhausted = errors.New("the feed ran out of rows")

// recoveryTimeout is the total time that a search waits for the target to recover from one failed stage.
const recoveryTimeout = time.Minute

// A searcher holds the mutable state of one search.
type searcher struct {
	Result
	runner     Runner
	publish    func(Result)
	trialCount int
	usage      tokenUsageLog
}

// Run searches until it finds the highest sustainable rate, runner fails or ctx is done. It calls publish with each
// intermediate result, and with the final one.
func Run(ctx context.Context, config Config, runner Runner, publish func(Result)) Result {
	s := &searcher{Result: Result{Config: config}, runner: runner, publish: publish}
	err := s.runStages(ctx)
	s.Done = true
	s.Current = Stage{}
	s.Interrupted = err != nil && ctx.Err() != nil
	if !s.Interrupted {
		s.Err = err
	}
	publish(s.Result)
	return s.Result
}

func (s *searcher) runStages(ctx context.Context) error {
	if s.Warmup > 0 {
		if _, err := s.runTrial(ctx, newTrial(PurposeWarmup, s.StartRate, s.Warmup, 1)); err != nil {
			return err
		}
	}
	for trial, hasNext := s.planTrial(); hasNext; trial, hasNext = s.planTrial() {
		if err := s.waitForRecovery(ctx); err != nil {
			return err
		}
		stage, err := s.runTrial(ctx, trial)
		if err != nil {
			return err
		}
		s.Stages = append(slices.Clip(s.Stages), stage)
	}
	return nil
}

// planTrial is like [Result.chooseNextTrial], but first tries to infer a rate limiter if the search is about to confirm a rate or
// end.
func (s *searcher) planTrial() (Trial, bool) {
	if trial, hasNext := s.chooseNextTrial(); s.Limiter == nil && (!hasNext || trial.Purpose == PurposeConfirm) {
		s.Limiter = s.usage.inferLimiter(slices.ContainsFunc(s.Stages, Stage.hasRateLimitStatus))
	}
	return s.chooseNextTrial()
}

// runTrial runs and evaluates trial. It returns an error if ctx ends the trial before its verdict is known.
func (s *searcher) runTrial(ctx context.Context, trial Trial) (Stage, error) {
	if err := ctx.Err(); err != nil {
		return Stage{}, err
	}
	trial.Index = s.trialCount
	s.trialCount++
	startTime := s.Elapsed
	s.Current = Stage{Trial: trial, StartTime: startTime}
	s.publish(s.Result)
	gates := s.StageGates()
	var earlyFailure Failure
	final, err := s.runner(ctx, trial, func(t *trace.Trace) bool {
		s.Elapsed = startTime + t.Now
		s.Current = measureStage(trial, startTime, t)
		s.publish(s.Result)
		if earlyFailure == (Failure{}) && trial.Purpose != PurposeWarmup {
			earlyFailure = predictFailure(gates, trial, t)
		}
		return earlyFailure != Failure{} && (trial.Purpose == PurposeProbe || !shouldMeasureRejections(t))
	})
	if err != nil {
		return Stage{}, err
	}
	if final == nil {
		s.Elapsed = startTime + trial.Duration
		return Stage{}, ctx.Err()
	}
	s.Elapsed = startTime + final.Now
	if earlyFailure == (Failure{}) {
		if err := ctx.Err(); err != nil {
			return Stage{}, err
		}
		if final.Lanes[0].Head.Started < trial.ItemCount {
			return Stage{}, errFeedExhausted
		}
	}
	stage := s.evaluateStage(measureStage(trial, startTime, final), earlyFailure, final)
	var saturated *saturationInterval
	if !stage.Passed && stage.LimitedBy == rule.NotHeld {
		if found, isSaturated := s.findSaturation(stage, &final.Lanes[0]); isSaturated {
			saturated = &found
		}
	}
	s.usage.addTrial(stage, saturated)
	return stage, nil
}

// waitForRecovery idles after a stage. After a failed stage it idles with exponential backoff, until a probe is served about
// as fast as the baseline stage was.
func (s *searcher) waitForRecovery(ctx context.Context) error {
	const probeItems = 5
	if len(s.Stages) == 0 {
		return nil
	}
	if s.Stages[len(s.Stages)-1].Passed {
		return s.runCooldown(ctx, s.StageDuration/10)
	}
	baseline, hasBaseline := s.findBaselineStage()
	var idleTime time.Duration
	for backoff := min(s.StageDuration/4, recoveryTimeout/4); idleTime < recoveryTimeout; backoff *= 2 {
		backoff = min(backoff, recoveryTimeout-idleTime)
		if err := s.runCooldown(ctx, backoff); err != nil || !hasBaseline {
			return err
		}
		idleTime += backoff
		probe, err := s.runTrial(ctx, newTrial(PurposeProbe, baseline.Rate, 0, probeItems))
		if err != nil || hasRecovered(probe.Stats[0], baseline.Stats[0]) {
			return err
		}
	}
	return errNoRecovery
}

func (s *searcher) runCooldown(ctx context.Context, duration time.Duration) error {
	_, err := s.runTrial(ctx, Trial{Purpose: PurposeCooldown, Duration: duration})
	return err
}

func hasRecovered(probe, baseline trace.Account) bool {
	isServing := probe.OK > 0 && (probe.OK == probe.Started || baseline.Failed > 0)
	return isServing && probe.Response.Percentile(50) <= computeDelayThreshold(baseline)
}
