package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/stream"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newMonitorCommand() *command.Spec {
	spec := inv.newLessonCommand(kinds.Monitor)
	spec.OperandUsage, spec.MaxOperands, spec.OperandCompletion = "[FILE]", 1, fileCompletion
	spec.Run = inv.newHandler(inv.runMonitor)
	return spec
}

func (inv *invocation) runMonitor() error {
	scenario := scenarios.Scenario{Kind: kinds.Monitor}
	in := os.Stdin
	name := "standard input"
	simulationValues := inv.scenarioValues.Without(kinds.Keys.Filter(func(k *schema.Key) bool { return k.IsMeasurementOnly }).Names()...)
	s, err := inv.resolveSettings(scenario)
	if err == nil {
		err = cmp.Or(inv.validateView(s), inv.validatePrintFlags(s), inv.rejectTableExport())
	}
	switch {
	case err != nil:
		return err
	case len(inv.operands) > 0 && len(simulationValues) > 0:
		return command.UsageErrorf("--%s configures the built-in stream, and cannot be combined with a FILE", simulationValues[0].Key)
	case len(simulationValues) > 0:
		if !isCharDevice(in) {
			inv.console.PrintError(fmt.Errorf("--%s configures the built-in stream, so standard input is not read", simulationValues[0].Key))
		}
		return inv.runScenarioInSelectedMode(scenario)
	case len(inv.operands) > 0:
	case term.IsTerminal(in) || isCharDevice(in) && (!inv.isHeadless() || inv.isStaticRender()):
		return inv.runScenarioInSelectedMode(scenario)
	case inv.isStaticRender() && !isRegularFile(in): // an inherited pipe may never reach EOF
		inv.console.PrintError(fmt.Errorf("%s shows the built-in stream; to show standard input, write takt monitor -", inv.screenFlagName()))
		return inv.runScenarioInSelectedMode(scenario)
	}
	if inv.exportFormat.newAnimation != nil {
		return command.UsageErrorf("%s is an animation; a stream exports only .svg or .png", inv.formatExportFlag())
	}
	if len(inv.operands) > 0 && inv.operands[0] != "-" {
		name = inv.operands[0]
		if in, err = openInput(name); err != nil {
			return err
		}
	}
	return inv.measureStream(s, name, in)
}

// validatePrintFlags rejects flags that conflict with --every or --summary.
// If either is given, it selects printed output instead of the dashboard.
func (inv *invocation) validatePrintFlags(s *scenarios.Settings) error {
	switch options := kinds.MonitorOptionsOf(&s.Config); {
	case options.WindowDuration == 0 && !options.SummaryOnly:
		return nil
	case inv.isStaticRender():
		return command.UsageErrorf("%s cannot be combined with --every or --summary, which print records instead of a screen", inv.screenFlagName())
	case options.WindowDuration > 0 && inv.scenarioValues.Has("batch"):
		return command.UsageErrorf("--every and --batch are mutually exclusive: a window closes by time or by count")
	}
	inv.isPlain = !inv.isJSON
	return nil
}

func isRegularFile(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// isCharDevice reports whether f is a character device such as /dev/null, or cannot be inspected.
func isCharDevice(f *os.File) bool {
	info, err := f.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

func (inv *invocation) measureStream(s *scenarios.Settings, name string, in *os.File) error {
	// Without a soft memory limit, the heap grows to twice memoryLimit bytes for an event of the maximum size.
	const memoryLimit = 24 << 20
	inv.process.SetPhase(term.Running)
	if inv.isHeadless() && !inv.isStaticRender() {
		debug.SetMemoryLimit(memoryLimit)
		st := stream.NewPrintingStream(inv.console, name, s, inv.isJSON)
		go st.MeasureInput(in, isRegularFile(in))
		inv.waitForStream(st)
		return finishStream(st)
	}
	st := stream.NewTracingStream(inv.console, name, s)
	go st.MeasureInput(in, isRegularFile(in))
	config := ui.Config{Scenes: []*scenarios.Settings{s}, Stream: st}
	if inv.isStaticRender() {
		inv.waitForStream(st)
		t := *st.Trace()
		t.Done = t.Done && t.Now <= inv.snapshotTimeOr(t.Now)
		t.Now = min(t.Now, inv.snapshotTimeOr(t.Now))
		return errors.Join(inv.printScreen(config, 0, &t), finishStream(st))
	}
	// Wait briefly, so that input rejected at its first event prints an error instead of opening the dashboard.
	select {
	case <-st.Closed():
		if t := st.Trace(); t.Err != nil && monitor.StreamOf(t).Totals.Events == 0 {
			return finishStream(st)
		}
	case <-time.After(50 * time.Millisecond):
	}
	inv.finalizers = append(inv.finalizers, func() error { return finishStream(st) })
	return inv.runDashboard(config)
}

// waitForStream waits until st ends or a signal arrives.
func (inv *invocation) waitForStream(st *stream.Stream) {
	select {
	case <-st.Closed():
	case <-inv.ctx.Done():
	}
}

func finishStream(st *stream.Stream) error {
	hasMalformedEvents, err := st.PrintSummary()
	if hasMalformedEvents {
		return cmp.Or(err, errAlreadyReported)
	}
	return err
}
