package report

import (
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/eventstream"
)

var monitorReporter = Reporter{Kind: kinds.Monitor, Simulate: simulateMonitor}

// simulateMonitor writes the windows of the built-in stream, on a virtual clock that starts at the epoch.
func simulateMonitor(s Simulation) error {
	windows := eventstream.NewWindowWriter(s.Stdout, s.IsJSON)
	options := kinds.MonitorOptionsOf(&s.Settings.Config)
	onWindow := windows.Add
	if options.SummaryOnly {
		onWindow = func(engine.Window) {}
	}
	counter := engine.NewMonitor(monitor.ParamsOf(s.Plan.Knobs).Batch, onWindow)
	if options.WindowDuration > 0 {
		counter = engine.NewMonitorEvery(options.WindowDuration, onWindow)
		counter.Restart(time.Unix(0, 0))
	}
	plan := s.Plan
	plan.Changes = slices.Clone(plan.Changes)
	for i, change := range plan.Changes {
		if change.Turn != nil {
			plan.Changes[i].Turn = func(k *rule.Knobs) {
				change.Turn(k)
				counter.SetBatch(monitor.ParamsOf(*k).Batch)
			}
		}
	}
	// s.Run is not used because its progress line would be interleaved with the windows.
	sim.Simulate(monitor.NewModel(plan, func(at time.Duration) { counter.Add(time.Unix(0, int64(at)), 1) }), rule.Never, 0)
	counter.Advance(time.Unix(0, int64(plan.Duration)))
	if err := windows.Flush(); err != nil {
		return err
	}
	summary := monitor.Stream{Clock: "the virtual clock of the built-in stream", Totals: counter.Totals()}
	summary.Rate, _ = summary.Totals.Rate()
	if options.SummaryOnly {
		return eventstream.WriteSummaryJSON(s.Stdout, summary)
	}
	s.PrintNotice(eventstream.FormatSummary(summary))
	return nil
}
