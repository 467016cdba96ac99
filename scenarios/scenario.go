// Package scenarios loads, resolves and saves scenarios. A [Scenario] is a lesson or a benchmark as
// it was written, in flags or in a TOML file. [Scenario.Resolve] validates it and returns its [Settings].
package scenarios

import (
	"slices"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/feed"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// A Scenario holds the unparsed values of a lesson or a benchmark.
type Scenario struct {
	Name     string // the path of its file or its built-in name; "" if it comes from flags
	Kind     kinds.Kind
	Values   schema.Values
	Steps    []schema.Values
	Requests []schema.Values // the requests of a benchmark's mix; each has at least one value

	isFromFile bool
	// files and feeds cache the scenario's input, because a pipe cannot be read again for a restart.
	files *input.Files
	feeds *feed.Cache
}

// WithOverrides returns a copy of sc in which values, such as flags, override its top-level values.
func (sc Scenario) WithOverrides(values schema.Values) Scenario {
	sc.Values = sc.Kind.Definition().Keys.Override(sc.Values, values)
	return sc
}

// mapValues returns a copy of sc in which each top-level and request value has the text that getText returns for it.
func (sc Scenario) mapValues(getText func(schema.Value) string) Scenario {
	mapTable := func(values schema.Values) schema.Values {
		values = slices.Clone(values)
		for i, v := range values {
			values[i].Text = getText(v)
		}
		return values
	}
	sc.Values = mapTable(sc.Values)
	sc.Requests = slices.Clone(sc.Requests)
	for i, values := range sc.Requests {
		sc.Requests[i] = mapTable(values)
	}
	return sc
}

// formatLocation returns the name and location of v, for an error message.
func (sc Scenario) formatLocation(v schema.Value) string { return sc.Kind.Key(v.Key).FormatLocation(v) }

// omitValues returns a copy of values without those whose key satisfies omit.
func (sc Scenario) omitValues(values schema.Values, omit func(*schema.Key) bool) schema.Values {
	return values.Without(sc.Kind.Definition().Keys.Filter(omit).Names()...)
}

func controlsPlayback(k *schema.Key) bool { return k.ControlsPlayback }
