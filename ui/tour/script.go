// Package tour plays the teaching content of scenarios: captions, questions, challenges and the sequence of scenes.
// It tracks the user's position and draws that content around a screen. The caller owns the clock and the input.
package tour

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/screen"
)

// A Script tracks the position of one run within its scenario's manual steps, which the user advances with a key press.
type Script struct {
	settings *scenarios.Settings
	// steps holds the initial step and each manual step applied so far, with the time at which each was applied.
	steps []scenarios.Step
}

// NewScript returns a script at the initial step of settings.
func NewScript(settings *scenarios.Settings) *Script {
	return &Script{settings: settings, steps: []scenarios.Step{{Annotation: settings.Annotation}}}
}

// NewScriptAt returns the script of an unattended run of settings, with every step before now applied.
func NewScriptAt(settings *scenarios.Settings, now time.Duration) *Script {
	steps := settings.AutoplaySteps()
	for len(steps) > 1 && steps[len(steps)-1].At >= now {
		steps = steps[:len(steps)-1]
	}
	return &Script{settings: settings, steps: steps}
}

// AppendStep makes step the current step. step.At is the time at which it was applied.
func (s *Script) AppendStep(step scenarios.Step) { s.steps = append(s.steps, step) }

// StepIndex returns the number of manual steps applied so far.
func (s *Script) StepIndex() int { return len(s.steps) - 1 }

// AppliedSteps returns the manual steps applied so far.
func (s *Script) AppliedSteps() []scenarios.Step { return s.steps[1:] }

// RemainingSteps returns the manual steps that have not been applied.
func (s *Script) RemainingSteps() []scenarios.Step { return s.settings.ManualSteps[s.StepIndex():] }

// Annotation returns the annotation of the current step.
func (s *Script) Annotation() tour.Annotation { return s.steps[s.StepIndex()].Annotation }

// StopTime returns the time at which the current step stops the clock, or [rule.Never].
func (s *Script) StopTime() time.Duration {
	if step := s.steps[s.StepIndex()]; step.Annotation.PlayDuration > 0 {
		return step.At + step.Annotation.PlayDuration
	}
	return rule.Never
}

// HasStopTime reports whether the current step stops the clock.
func (s *Script) HasStopTime() bool { return s.StopTime() != rule.Never }

// IsStopped reports whether the cursor of v has reached the stop time, or the end of a run that finished before it.
func (s *Script) IsStopped(v screen.View) bool {
	return v.At >= s.StopTime() || s.HasStopTime() && v.Trace.Done && v.At == v.Trace.Now
}

// HasPendingOutcome reports whether the current step has a question, an answer or a conclusion that v does not show yet.
func (s *Script) HasPendingOutcome(v screen.View) bool {
	_, hasAnswer := s.PreviousQuestion()
	return (s.Annotation().HasQuestionOrConclusion() || hasAnswer) && s.HasStopTime() && !s.IsStopped(v)
}

// FormatNextKeyHint returns the footer's label for the key that advances the script.
func (s *Script) FormatNextKeyHint(v screen.View) string {
	switch {
	case s.IsQuestionVisible(v):
		return "just show me"
	case s.HasGoals() && !s.IsSolved(v):
		return "pass"
	case !s.HasGoals() && s.HasPendingOutcome(v):
		return "skip ahead"
	}
	return "next"
}

// findAnnotation returns the annotation in effect at time at. keyed holds the initial step and the applied manual steps.
// A step in timed that sets no presentation key leaves the previous annotation in effect.
func findAnnotation(at time.Duration, keyed, timed []scenarios.Step) tour.Annotation {
	timed = slices.DeleteFunc(slices.Clone(timed), func(step scenarios.Step) bool {
		return step.Annotation.Caption == "" && !step.Values.Has("figure", "show", "point", "view", "zoom", "text")
	})
	latest := keyed[0]
	for _, step := range append(timed, keyed[1:]...) {
		if latest.At <= step.At && step.At <= at {
			latest = step
		}
	}
	return latest.Annotation
}
