package schema

import (
	"context"
	"strings"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/scenarios/metric"
)

// A Definition describes one kind of scenario: a lesson or the benchmark.
type Definition struct {
	Name    string
	Command Command

	// Keys holds every key that the kind accepts, with its flags in the order of --help.
	Keys Table
	// Knobs holds the knobs of the kind's screen, in display order.
	Knobs Table
	// ExtraKnobs holds the knobs that are offered only while the run is shown on another kind's screen.
	ExtraKnobs Table
	// NewOptions, if not nil, returns the kind's empty options.
	NewOptions func() Options

	// Metrics holds the metrics that a caption or a goal may name.
	Metrics metric.Set
	// Components and Views hold the names that an annotation may use for the kind's screen.
	Components, Views []string

	// IsBuiltinDefaultsOnly is true if the built-in scenario called Name only holds defaults, and is not an example.
	IsBuiltinDefaultsOnly bool
	// GroupedDefaultKeys names keys whose defaults apply only if none of them is given.
	GroupedDefaultKeys []string
	// AdjustDefaults, if not nil, returns defaults adjusted for the scenario's explicit values.
	AdjustDefaults func(defaults, explicit Values) Values
	// ValidateRate, if not nil, returns an error if c cannot run at rate. The caller prefixes the message with the rate.
	ValidateRate func(c *Config, rate rule.Rate) error

	// NewModel returns the simulation of a plan.
	NewModel func(engine.Plan) *sim.Model
	// EstimateEventRate estimates the simulation's cost, so that an overlong run is rejected before it starts.
	EstimateEventRate func(rule.Knobs, rule.Arrivals) float64
	// DrainsBacklog is true if the simulation continues after the plan's duration until every item has started.
	DrainsBacklog bool

	// Start, if not nil, starts plan in real time.
	Start func(ctx context.Context, c *Config, plan engine.Plan) (job.Job, error)
	// OpenTarget, if not nil, returns the target of c without connecting to it.
	OpenTarget func(c *Config) (*job.Target, error)
	// TargetHint describes the external target that some keys require, for an error message.
	TargetHint string
	// RunsUntilStopped is true if a real run with no duration ignores [Config.ReportAfter].
	RunsUntilStopped bool
}

// A Command describes a kind's command.
type Command struct {
	Summary  string
	Examples []string // each is a command line, two spaces, and a description
	// FormatOperand, if not nil, returns the operand that selects the target of c, or "" for the kind's first example.
	FormatOperand func(c *Config) string
}

// AcceptsRequests reports whether a scenario of this kind may have [[request]] tables.
func (d *Definition) AcceptsRequests() bool { return len(d.Keys.InScope(ScopeRequest)) > 0 }

// NameWithArticle returns the kind's name after "a" or "an", for an error message.
func (d *Definition) NameWithArticle() string {
	if strings.ContainsAny(d.Name[:1], "aeiou") {
		return "an " + d.Name
	}
	return "a " + d.Name
}
