package schema

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/engine/target/feed"
	"github.com/takt/takt/scenarios/tour"
)

// A Mode specifies what executes a run's items.
type Mode uint8

// The modes.
const (
	Simulation Mode = iota // a model, on the virtual clock
	Synthetic              // an in-process operation, in real time
	External               // a server or a command, in real time
)

// A Config holds the parsed top-level values of a scenario.
type Config struct {
	engine.Plan
	Definition *Definition
	Title      string
	Annotation tour.Annotation // the initial annotation
	Challenge  tour.Challenge
	// ReportAfter is how long a headless lesson runs if it has no Duration.
	ReportAfter time.Duration
	// Env holds the environment variables that placeholders may read.
	Env map[string]string
	// Values holds the scenario's top-level values, including the defaults.
	Values Values
	// RequestValues holds the values of each [[request]] table.
	RequestValues []Values

	// [Options.Finalize] sets the following fields.

	Mode Mode
	// IgnoresWork is true if the operation does not depend on the simulated work time.
	IgnoresWork bool
	// AllowsMaxRate is true if the rate may be [rule.Max].
	AllowsMaxRate bool
	// IsUnseeded is true if some random values must differ between runs, because no seed was given.
	IsUnseeded bool

	options Options
}

// IsSimulated reports whether the run is a model, which needs no real time.
func (c *Config) IsSimulated() bool { return c.Mode == Simulation }

// HasExternalTarget reports whether the run uses a server or a command outside takt.
func (c *Config) HasExternalTarget() bool { return c.Mode == External }

// Options holds the kind-specific settings that are constant during a run. Implementations are pointers to structs.
type Options interface {
	// Finalize is called after the values and the requests in d are parsed. It derives
	// the remaining fields of the options and of d, and validates the options.
	Finalize(d *Draft) error
}

// OptionsOf returns a copy of c's options if they are a *T, or else the zero T.
func OptionsOf[T any, P interface {
	*T
	Options
}](c *Config) T {
	if options, ok := c.options.(P); ok {
		return *options
	}
	var zero T
	return zero
}

// A Draft is the mutable state of parsing one table of a scenario: its top level, a step or a request.
type Draft struct {
	Config
	// ExplicitValues holds the values written in this table, without the defaults.
	ExplicitValues Values
	// Parent is the configuration that a step modifies. It is nil for any other table.
	Parent *Config

	RampEndRate *rule.Rate     // the final rate, if the rate is a range
	Step        rule.Change    // the fields that only a step has
	Request     target.Request // the fields that only a request has
	Requests    []*Draft       // the parsed requests of a top-level draft

	// Files and Feeds cache the scenario's input, because a pipe cannot be read again for a restart.
	Files *input.Files
	Feeds *feed.Cache
}

// NewDraft returns an empty draft of the kind that definition describes. explicit holds the values written in the table.
func NewDraft(definition *Definition, explicit Values) *Draft {
	d := &Draft{Config: Config{Definition: definition, Annotation: tour.Annotation{PlaybackSpeed: 1}}, ExplicitValues: explicit}
	if definition.NewOptions != nil {
		d.options = definition.NewOptions()
	}
	return d
}

// Options returns the options being parsed, or nil if the kind has none.
func (d *Draft) Options() Options { return d.options }

// RootConfig returns the top-level configuration that d belongs to.
func (d *Draft) RootConfig() *Config { return cmp.Or(d.Parent, &d.Config) }
