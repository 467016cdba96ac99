package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// Run is the benchmark.
const Run Kind = "run"

// The names of the synthetic targets.
const (
	noopTarget  = "noop"
	sleepPrefix = "sleep:"
)

func defineRun() *schema.Definition {
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Run),
		Command: schema.Command{
			Summary: "benchmark a target, or play a scenario",
			Examples: []string{
				"takt run localhost:8080 --rate 100  100 GETs a second for 10 s",
				"takt run localhost:8080 --fail-if 'p99>200ms' --json  a gate for CI",
				"takt run redis://localhost --command 'RPUSH jobs {n}'  feed a queue; {n} counts the items",
				"takt run 'localhost:8080/users/{feed.id}' --feed users.csv  a row for each item",
				"takt run api.toml --env TOKEN --once  try a mix of requests, and see the replies",
				"takt run --exec './job.sh {n}' --count 50  a shell command",
				"takt run sleep:25ms --rate 10..500  a ramp, on a synthetic target",
				"takt run  a synthetic server that s freezes",
				"takt run rush.toml  a scenario of any kind",
			},
			FormatOperand: func(c *schema.Config) string { return RunOptionsOf(c).SyntheticTarget },
		},
		Keys: slices.Concat(
			schema.Table{
				rateKey, durationKey, countKey, arrivalsKey, maxOutstandingKey, maxQPSKey, windowKey, maxLagKey, workKey, jitterKey, batchKey,
				stallKey, stallGeneratorKey, seedKey, burstKey,
			},
			requestKeys, workloadKeys, schema.Table{envKey},
		),
		Knobs:                 schema.Table{rateKey, maxOutstandingKey, maxQPSKey, workKey, maxLagKey, windowKey},
		ExtraKnobs:            schema.Table{batchKey},
		NewOptions:            func() schema.Options { return new(RunOptions) },
		Metrics:               metric.Merge(scheduleMetrics, loadMetrics),
		Components:            strings.Fields("figures queue heat curves tables loads ranks response service ok p99 failed"),
		Views:                 strings.Fields("latency queue percentiles errors"),
		IsBuiltinDefaultsOnly: true,
		AdjustDefaults:        adjustRunDefaults,
		NewModel:              func(plan engine.Plan) *sim.Model { return sim.NewBenchmark(plan, nil) },
		EstimateEventRate:     estimateItemEventRate,
		Start:                 startBenchmark,
		OpenTarget:            openTarget,
		TargetHint:            "a real target, such as http://127.0.0.1:8080/",
		RunsUntilStopped:      true,
	})
}

// RunOptions holds the settings of a [Run] scenario that are not part of its plan.
type RunOptions struct {
	Target target.Config
	// SyntheticTarget is "noop" or "sleep:DURATION", or "" for any other target.
	SyntheticTarget string
	// RecordingPath is the recording to create, if any.
	RecordingPath string
	// Warmup is how long load is sent before the measured run.
	Warmup time.Duration
	// StartAt is the wall-clock time of the start, or zero to start immediately.
	StartAt time.Time
	// ShowErrors adds a sample of each kind of failure to the report.
	ShowErrors bool
	// SendOnce sends each request once and prints the exchanges, instead of running the plan.
	SendOnce bool
}

// RunOptionsOf returns the options of c, which are zero unless its kind is [Run].
func RunOptionsOf(c *schema.Config) RunOptions { return schema.OptionsOf[RunOptions](c) }

func runOptionsOfDraft(d *schema.Draft) *RunOptions { return d.Options().(*RunOptions) }

func (o *RunOptions) targetConfig() *target.Config { return &o.Target }

// Finalize implements [schema.Options].
func (o *RunOptions) Finalize(d *schema.Draft) error {
	config := &o.Target
	for _, draft := range d.Requests {
		options := runOptionsOfDraft(draft)
		request := options.Target.ApplyDefaults(draft.Request)
		request.Headers = options.Target.Headers
		if options.SyntheticTarget != "" || cmp.Or(request.Address, config.Address) == "" {
			return fmt.Errorf(`%s is in a [[request]], which needs a server as its target; try target = "http://127.0.0.1:8080" at the top`, draft.ExplicitValues[0].Location())
		}
		config.Requests = append(config.Requests, request)
	}
	if strings.HasPrefix(o.SyntheticTarget, sleepPrefix) {
		o.SyntheticTarget = sleepPrefix + format.ExactDuration(d.Work)
	}
	switch {
	case config.Address != "" || config.Exec != "" || config.Targets != "" || len(config.Requests) > 0:
		d.Mode = schema.External
	case o.SyntheticTarget != "":
		d.Mode = schema.Synthetic
	}
	d.AllowsMaxRate = d.Mode != schema.Simulation
	d.IgnoresWork = d.Mode == schema.External || o.SyntheticTarget == noopTarget
	d.IsUnseeded = d.Mode == schema.External && !d.ExplicitValues.Has(seedKey.Name)
	if !d.IgnoresWork { // an external target enforces its own timeout, at lower cost
		d.Timeout = config.Timeout
	}
	config.Seed, config.UniqueUUIDs, config.Env, config.Files, config.Feeds = d.Seed, d.IsUnseeded, d.Env, d.Files, d.Feeds
	if d.Mode == schema.External {
		return nil // openTarget validates the gates, because a targets file may name requests
	}
	return validateGateGroups(&d.Config, rule.Mix{})
}

// adjustRunDefaults removes the default duration and max-lag if the number of items is fixed, so that every item runs.
func adjustRunDefaults(defaults, explicit schema.Values) schema.Values {
	if explicit.Has("count") || explicit.Has("feed") && input.IsPipe(explicit.Get("feed").Text) {
		return defaults.Without(durationKey.Name, maxLagKey.Name)
	}
	return defaults
}

// validateGateGroups returns an error if a gate of c names a request that mix does not have.
func validateGateGroups(c *schema.Config, mix rule.Mix) error {
	var names []string
	for _, group := range mix.Groups() {
		names = append(names, group.Name)
	}
	gates := c.Gates // parseGate appends one for each value of gateKey
	for _, v := range c.Values {
		if v.Key != gateKey.Name {
			continue
		}
		if name := gates[0].Group(); name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("%s refers to %.40q, but no request has that name%s", v.Location(), name, schema.FormatSuggestion(name, names))
		}
		gates = gates[1:]
	}
	return nil
}

func openTarget(c *schema.Config) (*job.Target, error) {
	options := RunOptionsOf(c)
	switch {
	case options.SyntheticTarget == noopTarget:
		return job.NewSyntheticTarget(noopTarget, engine.Noop), nil
	case c.Mode != schema.External:
		return job.NewSyntheticTarget(options.SyntheticTarget, nil), nil
	}
	t, err := job.OpenTarget(options.Target, c.AddErrorLocation)
	if err != nil {
		return nil, err
	}
	if err := validateGateGroups(c, t.Mix()); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func startBenchmark(ctx context.Context, c *schema.Config, plan engine.Plan) (job.Job, error) {
	t, err := openTarget(c)
	if err != nil {
		return nil, &job.ConfigError{Err: err}
	}
	options := RunOptionsOf(c)
	return job.StartBenchmark(ctx, t, job.BenchmarkConfig{
		Plan: plan, WarmupDuration: options.Warmup, StartAt: options.StartAt,
		RecordingPath: options.RecordingPath, Title: c.Title, Settings: c.Definition.Keys.SummarizeForRecording(c.Values),
	})
}
