package report

import (
	"io"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
)

// reporters lists the kinds that have a report. Any other kind prints its final screen.
var reporters = []Reporter{
	paceReporter,
	throttleReporter,
	pollReporter,
	monitorReporter,
	runReporter,
	overloadReporter,
}

// A Reporter produces the reports of one scenario kind.
type Reporter struct {
	Kind kinds.Kind
	// Simulate runs a simulation and writes its report.
	Simulate func(Simulation) error
	// NewJobReport returns the report of a closed job. It is required if the kind can run in real time.
	NewJobReport func(*scenarios.Settings, job.Job) Report
	// RetainsItems is set if Simulate keeps every item in memory.
	RetainsItems bool
	// ExportsTables is set if --export can write the kind's metrics as CSV or Markdown.
	ExportsTables bool
}

// LookupReporter returns the reporter for kind, and whether there is one.
func LookupReporter(kind kinds.Kind) (Reporter, bool) {
	for _, reporter := range reporters {
		if reporter.Kind == kind {
			return reporter, true
		}
	}
	return Reporter{}, false
}

// A Simulation holds the inputs of a run on the virtual clock, and the destinations for its report.
type Simulation struct {
	Settings *scenarios.Settings
	Plan     engine.Plan
	// Run runs a model to completion, and shows progress if that is slow.
	Run func(*sim.Model) *trace.Trace
	// PrintReport writes a complete report as text or JSON.
	PrintReport func(Report) error

	// A streaming report uses the following fields instead of Print.
	Stdout      io.Writer
	IsJSON      bool
	PrintNotice func(line string) // writes a line to standard error
}

// runModel runs the model of s.Settings to completion, and returns the final trace.
func (s Simulation) runModel() *trace.Trace { return s.Run(s.Settings.NewModel(s.Plan)) }
