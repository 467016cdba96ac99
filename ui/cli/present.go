package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/term"
)

// isHeadless reports whether the command prints a report instead of opening the dashboard.
func (inv *invocation) isHeadless() bool {
	return inv.isJSON || inv.isPlain || !term.IsInteractive(os.Stdout)
}

// resolveSettings applies the flags to scenario and validates the result, before anything runs.
func (inv *invocation) resolveSettings(scenario scenarios.Scenario) (*scenarios.Settings, error) {
	for _, v := range inv.scenarioValues {
		isApplicable := slices.ContainsFunc(scenario.Kind.Flags(), func(k *schema.Key) bool { return k.Name == v.Key })
		if !isApplicable && v.Key != "target" {
			return nil, command.UsageErrorf("--%s does not apply to %s; takt %[2]s --help lists what does", v.Key, scenario.Kind)
		}
	}
	s, err := scenario.WithOverrides(inv.scenarioValues).Resolve()
	if err == nil && !inv.allowExec {
		err = s.CheckExec()
	}
	if err == nil {
		err = s.CheckTarget()
	}
	if err != nil {
		return nil, command.WrapUsageError(err)
	}
	for _, warning := range s.ListPlaceholderWarnings() {
		inv.console.PrintError(warning)
	}
	return s, nil
}

// runScenarioInSelectedMode runs scenario in the mode that the flags select: dashboard, report, snapshot, export or --once.
func (inv *invocation) runScenarioInSelectedMode(scenario scenarios.Scenario) error {
	s, err := inv.resolveSettings(scenario)
	if err != nil {
		return err
	}
	err = inv.validateView(s)
	sendsOnce := kinds.RunOptionsOf(&s.Config).SendOnce
	if reporter, _ := report.LookupReporter(s.Kind); err == nil && (!reporter.ExportsTables || sendsOnce) {
		err = inv.rejectTableExport()
	}
	if err == nil && !sendsOnce && !inv.isStaticRender() {
		err = inv.printStartDelay(s)
	}
	switch {
	case err != nil:
		return err
	case sendsOnce:
		return inv.sendRequestsOnce(s)
	case inv.isScreenExport():
		return inv.exportScenes(ui.Config{Scenes: []*scenarios.Settings{s}})
	case inv.snapshotTime != nil:
		return inv.printSnapshot(ui.Config{Scenes: []*scenarios.Settings{s}}, 0, s.AutoplayPlan())
	case !inv.isHeadless() && (!s.IsSimulated() || !inv.isTableExport()):
		return inv.runDashboard(ui.Config{Scenes: []*scenarios.Settings{s}})
	}
	if keyedStepCount := len(s.ManualSteps) + 1 - len(s.AutoplaySteps()); keyedStepCount > 0 {
		inv.console.PrintError(fmt.Errorf("%d of the steps wait for a key press, and are skipped without the dashboard; set a step's \"at\" to schedule it", keyedStepCount))
	}
	if s.IsSimulated() {
		return inv.runSimulation(s)
	}
	j, err := inv.startJob(s, s.HeadlessPlan())
	if err != nil {
		return err
	}
	inv.process.InstallSuspendHandler()
	inv.console.WaitWithProgress(j.Closed(), func() string { return report.FormatProgress(j.Trace()) })
	return inv.finishJob(s, j)
}

// printStartDelay prints how long the run will wait for --start-at. It returns a usage error if that time has passed.
func (inv *invocation) printStartDelay(s *scenarios.Settings) error {
	startAt := kinds.RunOptionsOf(&s.Config).StartAt
	if err := kinds.ValidateStartTime(&s.Config, time.Now()); err != nil || startAt.IsZero() {
		return command.WrapUsageError(err)
	}
	inv.console.PrintNotice(fmt.Sprintf("takt: waiting %s, until %s", format.Duration(time.Until(startAt)), startAt.Format(time.RFC3339)))
	return nil
}

// printSnapshot prints the screen of scene at the --snapshot time, which defaults to plan.Duration.
func (inv *invocation) printSnapshot(config ui.Config, scene int, plan engine.Plan) error {
	s := config.Scenes[scene]
	at := inv.snapshotTimeOr(cmp.Or(plan.Duration, rule.Never))
	if err := inv.validateRenderSettings(s, plan, at); err != nil {
		return err
	}
	t := inv.runModel(s.NewModel(plan), at, trace.HistoryDuration)
	return inv.printScreen(config, scene, t)
}

// printScreen prints the screen of scene at the end of t, or exports it as an image.
func (inv *invocation) printScreen(config ui.Config, scene int, t *trace.Trace) error {
	config = inv.applyScreenOptions(config)
	if views := config.ListPageNames(scene, t); inv.viewName != "" && len(config.Scenes) == 1 && !slices.Contains(views, inv.viewName) {
		return command.UsageErrorf("--view %s has no data in this run; its views are %s", inv.viewName, strings.Join(views, ", "))
	}
	if inv.isScreenExport() {
		return inv.exportImage(config.Render(scene, t))
	}
	return term.WriteStdout(config.RenderText(scene, t) + "\n")
}

// runSimulation runs s on the virtual clock and prints its report, or its final screen if its kind has no reporter.
func (inv *invocation) runSimulation(s *scenarios.Settings) error {
	plan := s.HeadlessPlan()
	reporter, ok := report.LookupReporter(s.Kind)
	switch {
	case !ok && inv.isJSON:
		return command.UsageErrorf("%s prints a screen, which has no --json form", s.Kind)
	case !ok:
		return inv.printSnapshot(ui.Config{Scenes: []*scenarios.Settings{s}}, 0, plan)
	}
	if err := s.CheckSimulationCost(plan, rule.Never, reporter.RetainsItems); err != nil {
		return command.WrapUsageError(err)
	}
	if inv.isTableExport() {
		return inv.exportSimulation(s, s.NewModel(plan))
	}
	return reporter.Simulate(report.Simulation{
		Settings: s, Plan: plan, PrintReport: inv.printReport, Stdout: os.Stdout, IsJSON: inv.isJSON, PrintNotice: inv.console.PrintNotice,
		Run: func(m *sim.Model) *trace.Trace { return inv.runModel(m, rule.Never, 0) },
	})
}

// startJob starts a real-time run, and registers it for signals and Ctrl-Z.
func (inv *invocation) startJob(s *scenarios.Settings, plan engine.Plan) (job.Job, error) {
	inv.process.SetPhase(term.Running)
	export, err := inv.beginRunExport()
	if err != nil {
		return nil, err
	}
	if inv.isHeadless() { // without a dashboard, frames can be dropped once they are exported
		plan.Consumed = export.consumedUntil
	}
	j, err := s.Start(inv.ctx, plan)
	if err != nil {
		export.discard()
		return nil, err
	}
	if export != nil {
		inv.exportFormat = exportFormat{} // only the first run that the dashboard starts is exported
	}
	j = export.wrapJob(j, s.Shard)
	inv.process.AddJob(j)
	return j, nil
}

// finishJob waits for j to close, and prints its report.
func (inv *invocation) finishJob(s *scenarios.Settings, j job.Job) error {
	<-j.Closed()
	reporter, _ := report.LookupReporter(s.Kind) // every kind that has a job has a reporter
	err := cmp.Or(j.Err(), inv.printReport(reporter.NewJobReport(s, j)))
	if warning := j.Warning(); warning != nil {
		inv.console.PrintError(warning)
		return cmp.Or(err, errAlreadyReported)
	}
	return err
}

// printReport prints result. For a [report.GatedReport] result, it returns an error if a gate failed or no item succeeded.
func (inv *invocation) printReport(result report.Report) error {
	err := inv.console.PrintReport(result, inv.isJSON)
	r, isGated := result.(report.GatedReport)
	if !isGated {
		return err
	}
	err = cmp.Or(ignoreClosedPipe(err), inv.reportFailedGates(r.Verdicts()))
	if err == nil && !r.Succeeded() {
		return errors.New("nothing succeeded")
	}
	return err
}

// reportFailedGates prints each failed gate, and returns errAlreadyReported if there is one.
func (inv *invocation) reportFailedGates(verdicts []trace.Verdict) (err error) {
	for _, v := range verdicts {
		if v.Failed {
			inv.console.PrintError(fmt.Errorf("gate %s failed: %s", v.Gate, v.Found))
			err = errAlreadyReported
		}
	}
	return err
}

// runModel calls [sim.Simulate], and shows progress on a terminal if the simulation takes more than a second.
func (inv *invocation) runModel(m *sim.Model, until, history time.Duration) (t *trace.Trace) {
	inv.console.RunWithProgress("running on the virtual clock", func() { t = sim.Simulate(m, until, history) })
	return t
}
