package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
)

// ReplayScenario returns a scenario that reproduces the run of s up to time now. It has every reusable
// setting, each of appliedSteps at the time that it was applied, and the manual pendingSteps.
func (s *Settings) ReplayScenario(appliedSteps, pendingSteps []Step, now time.Duration) Scenario {
	values := s.Source.omitValues(s.Values, func(k *schema.Key) bool { return k.OmitOnSave || k.ControlsPlayback })
	if s.IsUnseeded { // an explicit seed would make every run send the same UUIDs
		values = values.Without("seed")
	}
	var disabled schema.Values // set to 0 explicitly, so that no key reverts to its default
	for _, name := range s.Definition.GroupedDefaultKeys {
		disabled = append(disabled, schema.Value{Key: name, Text: "0"})
	}
	values = s.Definition.Keys.Override(disabled, values)
	if now > s.ReportAfter {
		values = values.Replace("report-after", format.ExactDuration(min(now.Round(time.Second)+time.Second, schema.MaxRunDuration)))
	}
	sc := Scenario{Kind: s.Kind, Values: values, Requests: s.Source.Requests, files: s.Source.files, feeds: s.Source.feeds}
	for _, step := range slices.Concat(s.TimedSteps, appliedSteps) {
		at := schema.Values{{Key: "at", Text: format.ExactDuration(step.At)}}
		sc.Steps = append(sc.Steps, append(at, s.Source.omitValues(step.Values.Without("at"), controlsPlayback)...))
	}
	for _, step := range pendingSteps {
		sc.Steps = append(sc.Steps, step.Values)
	}
	return sc
}

// RestartScenario returns s.Source, modified to start with the knob values that the user set in appliedSteps.
func (s *Settings) RestartScenario(appliedSteps []Step) Scenario {
	sc := s.Source
	for _, step := range appliedSteps {
		for _, v := range step.Values {
			if key := s.Kind.Key(v.Key); key == nil || key.Knob == nil || v.File != "" {
				continue
			}
			if slices.Contains(s.Definition.GroupedDefaultKeys, v.Key) {
				sc = sc.WithOverrides(s.listGroupDefaults(sc))
			}
			sc = sc.WithOverrides(schema.Values{v})
		}
	}
	return sc
}

// listGroupDefaults returns the defaults of the kind's DefaultGroup that sc relies on. Setting one key of the group would disable them.
func (s *Settings) listGroupDefaults(sc Scenario) (defaults schema.Values) {
	for _, name := range s.Definition.GroupedDefaultKeys {
		if s.Values.Has(name) && !sc.Values.Has(name) {
			defaults = append(defaults, s.Values.Get(name))
		}
	}
	return defaults
}

// FormatCommand returns a command line that starts the scenario with the given knobs. It contains no secret.
func (s *Settings) FormatCommand(knobs rule.Knobs) string {
	words := []string{"takt", string(s.Kind)}
	if getOperand := s.Definition.Command.FormatOperand; getOperand != nil {
		words = append(words, cmp.Or(getOperand(&s.Config), ExampleNames(s.Kind)[0]))
	}
	values := s.Values
	if s.Duration == 0 && !Defaults(s.Kind).Has("duration") {
		values = values.Without("duration")
	}
	for _, key := range s.Definition.Keys {
		if key.Knob == nil || key.CheckRequirements(&s.Config) != nil {
			continue
		}
		text := key.Knob.ReadValue(knobs).Text
		if _, err := key.Apply(knobs, text); err == nil { // the rate of a list of items is 0, which no flag accepts
			values = s.Definition.Keys.Override(values, schema.Values{{Key: key.Name, Text: text}})
		}
	}
	for _, key := range s.Kind.Flags() {
		for _, v := range values {
			isFalseBoolFlag := key.ValueType == schema.BoolType && v.Text == "false"
			if v.Key == key.Name && !isFalseBoolFlag && !key.IsSecret {
				words = append(words, key.FormatFlag(v.Text))
			}
		}
	}
	return strings.Join(words, " ")
}
