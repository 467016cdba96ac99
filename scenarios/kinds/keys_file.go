package kinds

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

var reportAfterKey = &schema.Key{
	Name: "report-after", Example: "10s", Scope: schema.ScopeTopLevel,
	Parse: schema.DurationParser(time.Millisecond, schema.MaxRunDuration, func(d *schema.Draft) *time.Duration { return &d.ReportAfter }),
}

// fileKeys holds the keys that every kind accepts, and that are not flags.
var fileKeys = schema.Table{
	{Name: "title", Example: "Morning rush", ValueType: schema.StringType, Scope: schema.ScopeTopLevel, Parse: schema.StringParser(func(d *schema.Draft) *string { return &d.Title })},
	reportAfterKey,
	{
		Name: "at", Example: "10s", Scope: schema.ScopeStep,
		Parse: schema.DurationParser(0, schema.MaxRunDuration, func(d *schema.Draft) *time.Duration { return &d.Step.At }),
	},
	{
		Name: "over", Example: "5s", Scope: schema.ScopeStep, Validate: validateRampDuration,
		Parse: schema.DurationParser(0, schema.MaxRunDuration, func(d *schema.Draft) *time.Duration { return &d.Step.Over }),
	},
	{Name: "say", Example: "Watch the backlog.", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, Parse: newCaptionParser(func(a *tour.Annotation) *string { return &a.Caption })},
	{Name: "figure", Example: "{rate}", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, Parse: newCaptionParser(func(a *tour.Annotation) *string { return &a.Headline })},
	{Name: "label", Example: "items a second", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, Parse: newCaptionParser(func(a *tour.Annotation) *string { return &a.Label })},
	{Name: "show", Example: "catch-up", ValueType: schema.ListType, Scope: schema.ScopeAnnotation, Parse: newComponentParser(func(a *tour.Annotation) *[]string { return &a.VisibleComponents })},
	{Name: "point", Example: "catch-up", ValueType: schema.ListType, Scope: schema.ScopeAnnotation, Parse: newComponentParser(func(a *tour.Annotation) *[]string { return &a.HighlightedComponents })},
	{Name: "view", Example: "debt", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, Parse: parseView},
	{Name: "zoom", Example: "1", Scope: schema.ScopeAnnotation, Parse: schema.IntegerParser(0, 8, func(d *schema.Draft, n int64) { d.Annotation.ZoomLevel = int(n) })},
	{Name: "text", Example: "Keep a due time.", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, Parse: parseTextBlock},
	{
		Name: "then", Example: "It took {time}.", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, ControlsPlayback: true,
		Parse: newCaptionParser(func(a *tour.Annotation) *string { return &a.Conclusion }),
	},
	{
		Name: "ask", Example: "Will it keep up?", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, ControlsPlayback: true,
		Parse: newCaptionParser(func(a *tour.Annotation) *string { return &a.Question.Prompt }),
	},
	{Name: "choices", Example: "Yes", ValueType: schema.ListType, Scope: schema.ScopeAnnotation, ControlsPlayback: true, Parse: parseQuestionChoice},
	{
		Name: "answer", Example: "a", ValueType: schema.StringType, Scope: schema.ScopeAnnotation, ControlsPlayback: true,
		Parse: schema.ChoiceParser(tour.ChoiceKeys, func(d *schema.Draft, i int) { d.Annotation.Question.AnswerIndex = i }),
	},
	{Name: "goals", Example: "Last a while: {time} >= 10s", ValueType: schema.ListType, Scope: schema.ScopeTopLevel, ControlsPlayback: true, Parse: parseGoal},
	{Name: "knobs", Example: "rate", ValueType: schema.ListType, Scope: schema.ScopeTopLevel, Parse: parseChallengeKnob},
	{
		Name: "play", Example: "5s", Scope: schema.ScopeAnnotation, ControlsPlayback: true,
		Parse: schema.DurationParser(0, schema.MaxWorkDuration, func(d *schema.Draft) *time.Duration { return &d.Annotation.PlayDuration }),
	},
	{Name: "speed", Example: "0.25", Scope: schema.ScopeAnnotation, ControlsPlayback: true, Parse: parseSpeed},
}

func validateRampDuration(_ *schema.Key, v schema.Value, d *schema.Draft) error {
	if !d.ExplicitValues.Has(rateKey.Name) || d.Rate == rule.Max {
		return fmt.Errorf(`%s needs a rate to ramp to in the same step, such as rate = "500/s"`, v.Location())
	}
	return nil
}

func newCaptionParser(field func(*tour.Annotation) *string) schema.Parser {
	return func(d *schema.Draft, text string) error {
		*field(&d.Annotation) = tour.ToSingleLine(text)
		return validatePlaceholders(d.Definition, *field(&d.Annotation))
	}
}

// validatePlaceholders returns an error if caption names a metric that definition does not have.
func validatePlaceholders(definition *schema.Definition, caption string) error {
	for _, name := range tour.ListMetricNames(caption) {
		if _, ok := definition.Metrics[name]; ok {
			continue
		}
		if nearest := schema.FindClosestMatch(name, definition.Metrics.Names()); nearest != "" {
			return fmt.Errorf("names {%s}, which is not a metric of %s scenario, though {%s} is", name, definition.NameWithArticle(), nearest)
		}
		return fmt.Errorf("names {%s}, which is not a metric of %s scenario", name, definition.NameWithArticle())
	}
	return nil
}

func newComponentParser(field func(*tour.Annotation) *[]string) schema.Parser {
	return func(d *schema.Draft, text string) error {
		i, err := schema.ParseChoice(text, d.Definition.Components)
		if err == nil {
			*field(&d.Annotation) = append(*field(&d.Annotation), d.Definition.Components[i])
		}
		return err
	}
}

func parseView(d *schema.Draft, text string) error {
	i, err := schema.ParseChoice(text, d.Definition.Views)
	if err == nil {
		d.Annotation.View = d.Definition.Views[i]
	}
	return err
}

// parseTextBlock stores text with its tabs expanded and its control characters removed.
func parseTextBlock(d *schema.Draft, text string) error {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text, " \r\n")) {
		lines = append(lines, format.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	d.Annotation.Text = strings.Join(lines, "\n")
	return nil
}

func parseQuestionChoice(d *schema.Draft, text string) error {
	question := &d.Annotation.Question
	question.Choices = append(question.Choices, tour.ToSingleLine(text))
	if len(question.Choices) > len(tour.ChoiceKeys) {
		return fmt.Errorf("is over the limit of %d choices", len(tour.ChoiceKeys))
	}
	return validatePlaceholders(d.Definition, text)
}

func parseGoal(d *schema.Draft, text string) error {
	goal, err := tour.ParseGoal(text)
	if err != nil {
		return err
	}
	if len(d.Challenge.Goals) == tour.MaxGoals {
		return fmt.Errorf("is over the limit of %d goals", tour.MaxGoals)
	}
	d.Challenge.Goals = append(d.Challenge.Goals, goal)
	if err := validatePlaceholders(d.Definition, tour.ToSingleLine(text)); err != nil {
		return err
	}
	return goal.ValidateUnit(d.Definition.Metrics[goal.MetricName].Unit)
}

// parseChallengeKnob parses KEY or KEY:LABEL.
func parseChallengeKnob(d *schema.Draft, text string) error {
	name, label, _ := strings.Cut(text, ":")
	names := d.Definition.Knobs.Names()
	i, err := schema.ParseChoice(name, names)
	if err != nil {
		return err
	}
	challenge := &d.Challenge
	challenge.Knobs = append(challenge.Knobs, names[i])
	if challenge.Labels == nil {
		challenge.Labels = map[string]string{}
	}
	challenge.Labels[names[i]] = tour.ToSingleLine(label)
	return nil
}

func parseSpeed(d *schema.Draft, text string) (err error) {
	d.Annotation.PlaybackSpeed, err = strconv.ParseFloat(schema.Normalize(text), 64)
	if err == nil && d.Annotation.PlaybackSpeed >= tour.MinSpeed && d.Annotation.PlaybackSpeed <= tour.MaxSpeed {
		return nil
	}
	return fmt.Errorf("is not a number from %v to %v", tour.MinSpeed, tour.MaxSpeed)
}
