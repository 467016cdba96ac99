package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

// resolveSteps parses the steps of s.Source. It is part of constructing s.
func (s *Settings) resolveSteps() error {
	for _, values := range s.Source.Steps {
		step, err := s.ParseStep(values)
		if err != nil {
			return err
		}
		if values.Has("at") {
			s.TimedSteps = append(s.TimedSteps, step)
		} else {
			s.ManualSteps = append(s.ManualSteps, step)
		}
	}
	slices.SortStableFunc(s.TimedSteps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	defaultDuration := s.Duration
	usesDefaultDuration := defaultDuration > 0 && !s.Source.Values.Has("duration")
	for _, step := range s.TimedSteps {
		s.Changes = append(s.Changes, step.Change)
		if end := step.At + step.Over; usesDefaultDuration && end >= defaultDuration {
			// A default duration is extended so that the run outlasts every step.
			s.Duration = min(max(s.Duration, end+defaultDuration), schema.MaxRunDuration)
			s.Values = s.Values.Replace("duration", format.ExactDuration(s.Duration))
		}
	}
	inheritLayout(s.Annotation, s.TimedSteps)
	inheritLayout(s.Annotation, s.ManualSteps)
	return s.resolveQuestions()
}

// ParseStep parses and validates values as one step of the scenario, such as a knob that the user adjusts.
func (s *Settings) ParseStep(values schema.Values) (Step, error) {
	keys := s.Definition.Keys.InScope(schema.ScopeStep)
	for _, v := range values {
		if keys.Lookup(v.Key) == nil {
			return Step{}, fmt.Errorf("%s is not for a step of %s scenario", v.Location(), s.Definition.NameWithArticle())
		}
	}
	draft := schema.NewDraft(s.Definition, values)
	draft.Parent, draft.Knobs = &s.Config, s.Knobs
	if err := keys.Parse(draft, values); err != nil {
		return Step{}, err
	}
	for _, v := range values {
		if keys.Lookup(v.Key).ControlsPlayback && values.Has("at") {
			return Step{}, fmt.Errorf("%s is for steps that wait for a key: leave out at", v.Location())
		}
	}
	if err := keys.Validate(draft); err != nil {
		return Step{}, err
	}
	return newStep(draft), nil
}

// newStep converts the valid draft of a step.
func newStep(draft *schema.Draft) Step {
	step := Step{Change: draft.Step, Annotation: draft.Annotation, Values: draft.ExplicitValues}
	keys := draft.Definition.Keys
	var labels []string
	var knobValues schema.Values
	for _, v := range step.Values {
		if key := keys.Lookup(v.Key); key.Knob != nil {
			knobValues = append(knobValues, v)
			labels = append(labels, key.Label()+" "+key.Knob.ReadValue(draft.Knobs).Text)
		}
	}
	for _, stall := range draft.Changes {
		step.Stall += stall.Stall
		step.StallGenerator += stall.StallGenerator
		labels = append(labels, stall.Label)
	}
	if step.Burst > 0 {
		labels = append(labels, fmt.Sprint("burst of ", step.Burst))
	}
	step.Label = strings.Join(labels, ", ")
	step.Say = step.Annotation.Caption
	step.Turn = func(knobs *rule.Knobs) {
		for _, v := range knobValues {
			*knobs, _ = keys.Lookup(v.Key).Apply(*knobs, v.Text) // v has been validated
		}
	}
	return step
}

// inheritLayout gives each step the components, view and zoom of the previous annotation, unless it sets its own.
func inheritLayout(previous tour.Annotation, steps []Step) {
	for i := range steps {
		step := &steps[i]
		if !step.Values.Has("show") {
			step.Annotation.VisibleComponents = previous.VisibleComponents
		}
		if !step.Values.Has("view") {
			step.Annotation.View = previous.View
		}
		if !step.Values.Has("zoom") {
			step.Annotation.ZoomLevel = previous.ZoomLevel
		}
		previous = step.Annotation
	}
}

// resolveQuestions validates the questions and goals, and makes the clock pause for each question and conclusion.
func (s *Settings) resolveQuestions() error {
	hasGoals := len(s.Challenge.Goals) > 0
	if hasGoals && len(s.ManualSteps) > 0 {
		return fmt.Errorf("%s cannot be combined with a step that waits for a key: give each step an at", s.Values.Get("goals").Location())
	}
	if err := s.validateQuestion(s.Annotation.Question, s.Values, len(s.ManualSteps) > 0); err != nil {
		return err
	}
	if !hasGoals {
		ensurePause(&s.Annotation)
	}
	for i := range s.ManualSteps {
		step := &s.ManualSteps[i]
		if err := s.validateQuestion(step.Annotation.Question, step.Values, i < len(s.ManualSteps)-1); err != nil {
			return err
		}
		ensurePause(&step.Annotation)
	}
	return nil
}

// ensurePause makes the clock pause immediately if a has a question or a conclusion but no play duration.
func ensurePause(a *tour.Annotation) {
	if a.HasQuestionOrConclusion() && a.PlayDuration == 0 {
		a.PlayDuration = time.Nanosecond
	}
}

// validateQuestion returns an error if q, which was parsed from values, is incomplete.
func (s *Settings) validateQuestion(q tour.Question, values schema.Values, hasNextStep bool) error {
	first := slices.IndexFunc(values, func(v schema.Value) bool { return slices.Contains([]string{"ask", "choices", "answer"}, v.Key) })
	switch answer := values.Get("answer"); {
	case first < 0:
	case q.Prompt == "" || len(q.Choices) < 2 || !values.Has("answer"):
		return fmt.Errorf(`%s is part of a question, which needs all of ask = "Will it keep up?", choices = ["Yes", "No"] and answer = "a"`, values[first].Location())
	case q.AnswerIndex >= len(q.Choices):
		return s.Kind.Key(answer.Key).NewValueError(answer, fmt.Errorf("is not one of the %d choices", len(q.Choices)))
	case !hasNextStep:
		return fmt.Errorf("%s needs a [[step]] after it, with no at, to show the answer", values.Get("ask").Location())
	}
	return nil
}
