package job

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
)

// newHeader returns the header of the recording of a benchmark on t.
func newHeader(t *Target, config BenchmarkConfig) record.Header {
	plan := config.Plan
	header := record.Header{
		Target: t.name, Title: config.Title, StartTime: time.Now(), Duration: plan.Duration, Count: plan.Count, Knobs: plan.Knobs,
		Shard: plan.Shard, ScheduledStartTime: config.StartAt, Settings: map[string]string{},
	}
	if delay := time.Until(config.StartAt); delay > 0 {
		// The sub-millisecond offset distinguishes this recording from others with the same start time.
		header.StartTime = config.StartAt.Add(delay % time.Millisecond)
	}
	for _, gate := range plan.Gates {
		header.Gates = append(header.Gates, gate.String())
	}
	maps.Copy(header.Settings, config.Settings)
	if weights := formatWeights(t.Mix()); weights != "" {
		header.Settings["weights"] = weights
	}
	if steps := formatSteps(plan); steps != "" {
		header.Settings["steps"] = steps
	}
	return header
}

func formatWeights(mix rule.Mix) string {
	var weights []string
	for _, group := range mix.Groups() {
		weights = append(weights, fmt.Sprint(group.Name, " ", group.Weight))
	}
	return strings.Join(weights, ", ")
}

func formatSteps(plan engine.Plan) string {
	var steps []string
	knobs := plan.Knobs
	for _, change := range plan.Changes {
		knobs, _ = change.ApplyTo(knobs) // engine.Start rejects an invalid change
		step := knobs.Rate.String()
		if change.Over > 0 {
			step += " over " + format.ExactDuration(change.Over)
		}
		if change.Burst > 0 {
			step += fmt.Sprint(" and a burst of ", change.Burst)
		}
		steps = append(steps, step+" at "+format.ExactDuration(change.At))
	}
	return strings.Join(steps, ", ")
}
