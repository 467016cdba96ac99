package job

import (
	"context"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/engine/trace"
)

// A Target is the system under test in a benchmark. Several plans can run on it in sequence: they share its connections,
// and each plan continues the item numbers of the previous plan.
type Target struct {
	name           string
	operation      engine.Operation // nil selects the engine's synthetic sleep
	externalTarget *target.Target   // nil for a synthetic target
	annotateError  func(error) error
	nextItemNumber int64 // the number of the next plan's first item
}

// NewSyntheticTarget returns an in-process target. A nil operation sleeps for the plan's work time.
func NewSyntheticTarget(name string, operation engine.Operation) *Target {
	return &Target{name: name, operation: operation}
}

// OpenTarget returns an external target, which connects when it is first used. Every
// error about a setting, now or during a run, is passed through annotateError.
func OpenTarget(config target.Config, annotateError func(error) error) (*Target, error) {
	external, err := target.New(config)
	if err != nil {
		return nil, annotateError(err)
	}
	return &Target{name: external.String(), operation: external.Do, externalTarget: external, annotateError: annotateError}, nil
}

// Mix returns the names and weights of the target's requests.
func (t *Target) Mix() rule.Mix {
	if t.externalTarget == nil {
		return rule.Mix{}
	}
	return t.externalTarget.Mix()
}

// SendOnce sends each request once, and returns the exchanges. t must be external.
func (t *Target) SendOnce(ctx context.Context) []target.Exchange {
	return t.externalTarget.SendEachOnce(ctx)
}

// Close closes the target's connections. No run may be using them.
func (t *Target) Close() {
	if t.externalTarget != nil {
		t.externalTarget.Close()
	}
}

// startRun starts plan, and calls annotate on each of its traces. The previous run on t must have finished.
func (t *Target) startRun(ctx context.Context, plan engine.Plan, annotate func(*trace.Trace)) (*engine.Runner, error) {
	plan.First += t.nextItemNumber
	if t.externalTarget != nil {
		plan = t.externalTarget.Prepare(plan)
	}
	annotateForTarget := plan.Annotate
	plan.Annotate = func(snapshot *trace.Trace) {
		if annotateForTarget != nil {
			annotateForTarget(snapshot)
		}
		annotate(snapshot)
	}
	return engine.Start(ctx, plan, t.operation)
}

// waitForRun blocks until runner has finished, advances the item numbers past its items, and returns its final counts.
func (t *Target) waitForRun(runner *engine.Runner) trace.Counts {
	counts := runner.Wait().Lanes[0].Head.Counts
	t.nextItemNumber += counts.Due
	return counts
}

// feedError returns the error in the row at which a streamed feed stopped, or nil.
func (t *Target) feedError() error {
	if t.externalTarget == nil {
		return nil
	}
	return t.annotateError(t.externalTarget.Err())
}
