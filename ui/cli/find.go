package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/report"
	searchscreen "github.com/takt/takt/ui/screen/search"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newFindCommand() *command.Spec {
	spec := &command.Spec{
		Name: "find", Summary: "find the highest rate that passes the gates",
		Examples: []string{
			"takt find localhost:8080 --fail-if 'p99>200ms'  how much it can take",
			"takt find api.toml --rate 100..2k --stage 30s  a mix, within a range",
			"takt find api.toml --fail-if 'rate<500' --json  exit 1 unless it sustains 500/s",
			"takt find run-rush --fail-if 'p99>100ms'  a simulated server",
		},
		OperandUsage: "TARGET|FILE.toml", MaxOperands: 1,
		OperandCompletion: newScenarioCompletion(func() []string { return scenarios.ExampleNames(kinds.Run) }),
		Flags: []command.Flag{
			newOptionFlag(command.Flag{
				Name: "rate", ExampleValue: "10..500", Group: schema.GroupLoad,
				Help: "the range to search, or one rate to start from (default 1..1M, from 10)",
			}, inv.searchBounds.SetRange),
			newOptionFlag(command.Flag{
				Name: "stage", ExampleValue: "10s", Group: schema.GroupLoad, Help: "how long each rate is tried for (default 5s)",
			}, inv.searchBounds.SetStageDuration),
			newExportFlag("a.svg", "write a new file: the last screen as .svg or .png, or the stages as .csv or .md", inv.setSearchExportPath),
		},
		Run: inv.newHandler(inv.runFind),
	}
	inv.addKeyFlags(spec, kinds.Run, scenarios.SingleRunKeyNames...)
	inv.addSharedFlags(spec, []string{"json", "plain", "size", "ascii", "theme", "allow-exec"})
	inv.enableCurlSyntax(spec)
	return spec
}

func (o *options) setSearchExportPath(name string) error {
	if o.setExportPath(name) != nil || o.exportFormat.newAnimation != nil {
		return errors.New("does not end in one of .svg .png .csv .md")
	}
	return nil
}

func (inv *invocation) resolveSearchSettings() (*scenarios.Settings, error) {
	scenario := scenarios.Scenario{Kind: kinds.Run}
	var err error
	if len(inv.operands) > 0 {
		scenario, err = inv.selectScenario()
	}
	if err == nil {
		scenario, inv.searchBounds, err = scenario.ForSearch(inv.searchBounds)
	}
	if err != nil {
		return nil, command.WrapUsageError(err)
	}
	return inv.resolveSettings(scenario)
}

func (inv *invocation) runFind() error {
	s, err := inv.resolveSearchSettings()
	if err != nil {
		return err
	}
	showsDashboard := !inv.isHeadless() && inv.exportPath == ""
	speed := 0.0
	if showsDashboard {
		speed = searchscreen.SimulationSpeedFactor
	}
	inv.process.SetPhase(term.Running)
	j, err := s.StartSearch(inv.ctx, inv.searchBounds, speed)
	if err != nil {
		return err
	}
	inv.process.AddJob(j)
	buildReport := func() report.Search { return report.Search{Result: j.Result(), Target: j.Name(), Limits: s.Limits} }
	if showsDashboard {
		model := searchscreen.New(buildReport, inv.newTheme())
		model.Width, model.Height = term.Size()
		err = inv.process.RunProgram(model, ui.FramesPerSecond)
		j.Stop()
		inv.process.SetPhase(term.Draining)
	} else {
		inv.process.InstallSuspendHandler()
	}
	inv.console.WaitWithProgress(j.Closed(), func() string { return buildReport().FormatProgress() })
	return cmp.Or(err, inv.finishSearch(buildReport()))
}

// finishSearch prints and exports the report. It returns an error unless a rate was confirmed and every gate passed.
func (inv *invocation) finishSearch(f report.Search) error {
	err := ignoreClosedPipe(inv.console.PrintReport(f, inv.isJSON))
	if inv.isScreenExport() {
		err = cmp.Or(err, inv.exportImage(searchscreen.Render(f, inv.width, inv.height, inv.newExportTheme())))
	}
	err = cmp.Or(err, inv.exportTables(f), f.Err)
	if _, passed := f.HighestPassedStage(); !passed {
		return cmp.Or(err, errors.New("nothing passed"))
	}
	if f.Interrupted {
		return cmp.Or(err, errors.New("the search was interrupted before it confirmed a rate"))
	}
	if len(f.UnevaluatedGates()) > 0 {
		return cmp.Or(err, errors.New(f.DescribeUnevaluatedGates()))
	}
	for _, v := range f.Verdicts() {
		if v.Failed {
			err = cmp.Or(err, fmt.Errorf("gate %s failed: %s", v.Gate, v.Found))
		}
	}
	return err
}
