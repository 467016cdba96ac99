package scenarios

import (
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

// Settings holds a resolved scenario. It is immutable: no method modifies it, and callers must not.
type Settings struct {
	schema.Config
	Kind   kinds.Kind
	Source Scenario // the scenario as it was written

	TimedSteps  []Step // the steps that have a time, in order; Plan.Changes includes their changes
	ManualSteps []Step // the steps that wait for a key press
}

// A Step is a change to a run, with its annotation.
type Step struct {
	rule.Change
	Annotation tour.Annotation
	Values     schema.Values // the values as they were written
}

// NewRecordingSettings returns the settings that describe a recorded benchmark. They have no target, and cannot be run or saved.
func NewRecordingSettings(header record.Header) *Settings {
	config := schema.NewDraft(kinds.Run.Definition(), nil).Config
	config.Plan = engine.Plan{Knobs: header.Knobs, Duration: header.Duration, Count: header.Count, Shard: header.Shard}
	return &Settings{Config: config, Kind: kinds.Run}
}

// AutoplaySteps returns the initial annotation, as a step at time 0, and then the manual steps up to the first
// that never pauses. Each has the time at which it starts if the user advances without delay.
func (s *Settings) AutoplaySteps() []Step {
	steps := []Step{{Annotation: s.Annotation}}
	for _, step := range s.ManualSteps {
		previous := steps[len(steps)-1]
		if previous.Annotation.PlayDuration == 0 {
			break
		}
		step.At = previous.At + previous.Annotation.PlayDuration
		steps = append(steps, step)
	}
	return steps
}

// finalPauseTime returns when the clock pauses for the last time if the user advances without delay, or 0 if it keeps running.
func (s *Settings) finalPauseTime() time.Duration {
	steps := s.AutoplaySteps()
	if last := steps[len(steps)-1]; last.Annotation.PlayDuration > 0 {
		return last.At + last.Annotation.PlayDuration
	}
	return 0
}

// HasQuestionOrResult reports whether the scenario has a question, a conclusion or a goal.
func (s *Settings) HasQuestionOrResult() bool {
	return len(s.Challenge.Goals) > 0 || s.Annotation.HasQuestionOrConclusion() || slices.ContainsFunc(s.ManualSteps, func(step Step) bool { return step.Annotation.HasQuestionOrConclusion() })
}

// ResultTime returns when the clock pauses for the last time if the user advances without delay.
// It returns 0 if the clock keeps running, or if the scenario has no question, conclusion or goal.
func (s *Settings) ResultTime() time.Duration {
	if !s.HasQuestionOrResult() {
		return 0
	}
	return s.finalPauseTime()
}

// AutoplayPlan returns the plan with each manual step scheduled for the time at which the previous one pauses.
func (s *Settings) AutoplayPlan() engine.Plan {
	plan := s.Plan
	plan.Changes = slices.Clone(plan.Changes)
	for _, step := range s.AutoplaySteps()[1:] {
		plan.Changes = append(plan.Changes, step.Change)
	}
	return plan
}

// HeadlessPlan returns the plan for a run without the dashboard. It is
// [Settings.AutoplayPlan], with a duration added if a lesson would otherwise never end.
func (s *Settings) HeadlessPlan() engine.Plan {
	plan := s.AutoplayPlan()
	setsRate := func(step Step) bool { return step.Values.Has("rate") }
	hasOnlyOffers := len(plan.Offers) > 0 && !slices.ContainsFunc(slices.Concat(s.TimedSteps, s.AutoplaySteps()), setsRate)
	isFinite := plan.Duration > 0 || plan.Count > 0 || hasOnlyOffers
	runsUntilStopped := !s.IsSimulated() && (s.Definition.RunsUntilStopped || s.Source.Values.Has("duration"))
	if isFinite || runsUntilStopped {
		return plan
	}
	if plan.Duration = s.finalPauseTime(); plan.Duration > 0 {
		return plan
	}
	plan.Duration = s.ReportAfter
	for _, change := range plan.Changes {
		if change.At >= plan.Duration {
			plan.Duration = change.At + s.ReportAfter
		}
	}
	return plan
}

// KnobsFor returns the knobs of the screen of kind tab that apply to this run, in display order.
func (s *Settings) KnobsFor(tab kinds.Kind) schema.Table {
	return tab.Definition().Knobs.Filter(func(k *schema.Key) bool {
		isOffered := slices.Contains(s.Definition.Knobs, k) || slices.Contains(s.Definition.ExtraKnobs, k)
		return isOffered && k.CheckRequirements(&s.Config) == nil
	})
}

// NewModel returns the simulation of plan, which must derive from s.
func (s *Settings) NewModel(plan engine.Plan) *sim.Model { return s.Definition.NewModel(plan) }

// FailGatesIfNoTarget returns a simulation's final trace with the verdicts to report. Every gate of a
// file without a target fails, so that a target omitted by mistake cannot pass a CI job.
func (s *Settings) FailGatesIfNoTarget(t *trace.Trace) *trace.Trace {
	if !s.IsSimulated() || !s.Source.isFromFile {
		return t
	}
	result := *t
	result.Verdicts = nil
	for _, gate := range s.Gates {
		result.Verdicts = append(result.Verdicts, trace.Verdict{Gate: gate.String(), Failed: true, Found: "the file names no target, so this was a simulation"})
	}
	return &result
}
