package cli

import (
	"cmp"
	"errors"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/term"
	"github.com/takt/takt/ui/theme"
)

func (inv *invocation) newTheme() *theme.Theme { return inv.console.Theme(inv.background, inv.isPlain) }

// runDashboard runs the dashboard until the user quits, and then prints the report of each job that it started.
func (inv *invocation) runDashboard(config ui.Config) error {
	inv.process.SetPhase(term.Running)
	config.Theme = inv.newTheme()
	config.InitialPage = inv.viewName
	config.Width, config.Height = term.Size() // if the size is unknown, the first resize event sets it
	config.StartJob = func(s *scenarios.Settings) (job.Job, error) {
		j, err := inv.startJob(s, s.Plan)
		if err == nil {
			inv.finalizers = append(inv.finalizers, func() error { return inv.finishJob(s, j) })
		}
		return j, err
	}
	app, err := ui.New(config)
	if err != nil {
		return err
	}
	err = inv.process.RunProgram(app, ui.FramesPerSecond)
	exitText := formatTourExitText(app)
	app.Close()
	inv.process.SetPhase(term.Draining)
	if exitText != "" {
		err = cmp.Or(err, term.WriteStdout(exitText))
	}
	for _, finalize := range inv.finalizers {
		finalizeErr := finalize()
		if err == nil {
			err = finalizeErr
		} else if finalizeErr != nil && !errors.Is(finalizeErr, errAlreadyReported) {
			inv.console.PrintError(finalizeErr)
		}
	}
	return err
}
