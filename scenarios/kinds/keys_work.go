package kinds

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// jitterResolution is the number of steps in a jitter fraction of 1. Rounding to it lets the knob display the fraction exactly.
const jitterResolution = 1e6

// The keys that describe simulated work and stalls.
var (
	workKey = &schema.Key{
		Name: "work", Example: "25ms", Help: "how long simulated work takes",
		Group: schema.GroupSimulation, Scope: schema.ScopeAdjustable, CheckApplicable: requireSimulatedWork,
		Parse: schema.DurationParser(0, schema.MaxWorkDuration, func(d *schema.Draft) *time.Duration { return &d.Work }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return k.Work }, "0",
			"0 10us 100us 1ms 2ms 5ms 10ms 25ms 50ms 75ms 100ms 150ms 250ms 500ms 750ms 1s 1.5s 2s 3s 5s"),
	}
	jitterKey = &schema.Key{
		Name: "jitter", Example: "20%", Help: "how much it varies either way: 20% or 5ms",
		Group: schema.GroupSimulation, Scope: schema.ScopeAdjustable, CheckApplicable: requireSimulatedWork, RecordingPolicy: schema.RecordValue,
		Parse: parseJitter,
		Knob: &schema.Knob{
			Presets:   strings.Fields("0 10% 20% 30% 50% 75% 100%"),
			SortKey:   func(k rule.Knobs) float64 { return k.Jitter.Share + float64(k.Jitter.Length)/float64(max(k.Work, 1)) },
			ReadValue: readJitter, Unit: metric.Seconds | metric.Percent,
		},
	}
	stallKey = &schema.Key{
		Name: "stall", Example: "500ms@2s", Help: "stall simulated work: how long and, after @, when",
		Group: schema.GroupSimulation, ValueType: schema.ListType, Scope: schema.ScopeAdjustable, IsSingleRunOnly: true,
		CheckApplicable: requireSimulatedWork, Validate: validateStall,
		Parse: newStallParser(func(duration time.Duration) rule.Change { return rule.Change{Stall: duration, Label: "stall"} }),
	}
	stallGeneratorKey = &schema.Key{
		Name: "stall-generator", Example: "1s@2s", Help: "likewise, start nothing for a time",
		Group: schema.GroupSimulation, ValueType: schema.ListType, Scope: schema.ScopeAdjustable, IsSingleRunOnly: true, Validate: validateStall,
		Parse: newStallParser(func(duration time.Duration) rule.Change {
			return rule.Change{StallGenerator: duration, Label: "generator stall"}
		}),
	}
)

func requireSimulatedWork(c *schema.Config) error {
	if c.IgnoresWork {
		return errors.New("is for simulated work: leave out the target, or use sleep:25ms")
	}
	return nil
}

// parseJitter parses a fraction of the work time, a percentage or a duration.
func parseJitter(d *schema.Draft, text string) error {
	number, isPercentage := strings.CutSuffix(strings.TrimSpace(text), "%")
	fraction, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil {
		d.Jitter.Share = 0
		d.Jitter.Length, err = schema.ParseDuration(text, 0, schema.MaxWorkDuration)
		return err
	}
	if isPercentage {
		fraction /= 100
	}
	d.Jitter = rule.Jitter{Share: math.Abs(math.Round(fraction*jitterResolution)) / jitterResolution}
	if fraction >= 0 && fraction <= 1 {
		return nil
	}
	return errors.New("is not from 0% to 100%, or a duration")
}

func readJitter(k rule.Knobs) metric.Value {
	if k.Jitter.Length > 0 {
		return metric.ExactDuration(k.Jitter.Length)
	}
	percentage := math.Round(k.Jitter.Share*jitterResolution) / (jitterResolution / 100)
	return metric.Value{Text: strconv.FormatFloat(percentage, 'f', -1, 64) + "%", Number: percentage, Unit: metric.Percent}
}

// newStallParser returns a parser of DURATION[@TIME] that adds the result of newChange to the plan at that time.
func newStallParser(newChange func(duration time.Duration) rule.Change) schema.Parser {
	return func(d *schema.Draft, text string) error {
		duration, at, err := schema.ParseDurationAndStartTime(text)
		if err == nil && duration > 0 {
			change := newChange(duration)
			change.At = at
			d.Changes = append(d.Changes, change)
		}
		if len(d.Changes) > schema.MaxSteps {
			return fmt.Errorf("is over the limit of %s stalls", format.Integer(schema.MaxSteps))
		}
		return err
	}
}

func validateStall(k *schema.Key, v schema.Value, d *schema.Draft) error {
	if d.Parent != nil && strings.Contains(v.Text, "@") {
		return fmt.Errorf(`%s takes its time from the step: write %s = "500ms"`, v.Location(), k.Name)
	}
	return nil
}
