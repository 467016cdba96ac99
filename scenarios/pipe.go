package scenarios

import (
	"errors"
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/pipe"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// PipeFlags returns the keys that takt pipe accepts, with help text that refers to lines.
func PipeFlags() schema.Table {
	var keys schema.Table
	for _, entry := range []struct{ name, help string }{
		{"rate", "lines a second: 100, 2.5/s, 30/m, 10k, max, or a ramp such as 10..500"},
		{"duration", "how long a ramp takes; its last rate then holds"},
		{"arrivals", "even or poisson (default even)"},
		{"seed", "picks the random draws (default " + pipeDefaults().Get("seed").Text + ")"},
		{"max-qps", "the most lines in any one window, even when catching up"},
		{"window", "the length of that rolling window (default " + pipeDefaults().Get("window").Text + ")"},
	} {
		key := *kinds.Keys.Lookup(entry.name)
		key.Help = entry.help
		keys = append(keys, &key)
	}
	return keys
}

// pipeDefaults returns the defaults that takt pipe shares with a benchmark.
func pipeDefaults() schema.Values {
	defaults := Defaults(kinds.Run)
	return schema.Values{defaults.Get("seed"), defaults.Get("window")}
}

// ParsePipePlan parses and validates values, whose keys are among [PipeFlags]. Its error is one line.
func ParsePipePlan(values schema.Values) (pipe.Plan, error) {
	if !values.Has("rate") {
		return pipe.Plan{}, errors.New("pipe needs a rate, in lines a second; try --rate 100, or --rate max to go as fast as --max-qps allows")
	}
	keys := PipeFlags()
	draft := schema.NewDraft(&schema.Definition{Name: "pipe", Keys: keys}, values)
	draft.AllowsMaxRate = true
	if err := keys.Parse(draft, keys.Override(pipeDefaults(), values)); err != nil {
		return pipe.Plan{}, err
	}
	if err := keys.Validate(draft); err != nil {
		return pipe.Plan{}, err
	}
	plan := pipe.Plan{Rate: draft.Rate, Arrivals: draft.Arrivals, Seed: draft.Seed, QPS: draft.QPS, Window: draft.Window}
	switch {
	case draft.RampEndRate == nil && draft.Duration > 0:
		return pipe.Plan{}, fmt.Errorf("--duration %s applies only to a ramp, as in --rate 10..500; pipe drops no line, so it ends only when its input does", format.ExactDuration(draft.Duration))
	case draft.RampEndRate == nil:
		return plan, nil
	case *draft.RampEndRate == rule.Rate{}:
		return pipe.Plan{}, keys.Lookup("rate").NewValueError(values.Get("rate"), errors.New("ends at 0, so the remaining lines would never be written"))
	}
	plan.RampStartRate, plan.Rate, plan.RampDuration = draft.Rate, *draft.RampEndRate, draft.Duration
	return plan, nil
}
