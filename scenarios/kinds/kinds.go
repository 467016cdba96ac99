// Package kinds defines each kind of scenario, one to a file, and the keys and metrics that several kinds share.
package kinds

import (
	"slices"
	"time"

	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// A Kind names a lesson or the benchmark.
type Kind string

// definitions lists every kind, in the order of the dashboard's tabs.
var definitions = []*schema.Definition{
	definePace(),
	defineThrottle(),
	definePoll(),
	defineMonitor(),
	defineRun(),
	defineOverload(),
}

// All lists the kinds in the order of the dashboard's tabs.
var All = listKinds()

// Keys holds the keys of all kinds. A name can have a different descriptor in each kind, so a scenario's values
// are resolved with [Kind.Key], and not with this table.
var Keys = listKeys()

func listKinds() (all []Kind) {
	for _, definition := range definitions {
		all = append(all, Kind(definition.Name))
	}
	return all
}

func listKeys() (keys schema.Table) {
	for _, definition := range definitions {
		keys = append(keys, definition.Keys.Filter(func(k *schema.Key) bool { return !slices.Contains(keys, k) })...)
	}
	return keys
}

// Definition returns the definition of k, which must be in [All].
func (k Kind) Definition() *schema.Definition { return definitions[slices.Index(All, k)] }

// Key returns the descriptor of the key called name in k, or nil if k has no such key.
func (k Kind) Key(name string) *schema.Key { return k.Definition().Keys.Lookup(name) }

// Flags returns the keys that the command of k accepts as flags, in the order of --help.
func (k Kind) Flags() schema.Table { return k.Definition().Keys.InScope(schema.ScopeFlag) }

// addCommonKeysAndMetrics adds the keys and metrics common to all kinds to definition: the file-only keys, and metrics for the
// elapsed time and for each knob.
func addCommonKeysAndMetrics(definition schema.Definition) *schema.Definition {
	definition.Keys = slices.Concat(definition.Keys, fileKeys)
	common := metric.Set{"time": metric.NewDuration(func(s metric.Sample) time.Duration { return s.Time })}
	for _, key := range slices.Concat(definition.Knobs, definition.ExtraKnobs) {
		common[key.Name] = metric.Metric{Unit: key.Knob.Unit, Compute: func(s metric.Sample) metric.Value { return key.Knob.ReadValue(s.Knobs) }}
	}
	definition.Metrics = metric.Merge(common, definition.Metrics)
	return &definition
}
