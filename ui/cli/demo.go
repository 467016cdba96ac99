package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newDemoCommand() *command.Spec {
	spec := &command.Spec{
		Name: "demo", Summary: "a guided tour: the built-in one, or your own",
		Examples: []string{
			"takt demo  the tour; n or PageDown goes on",
			"takt demo --list  name its scenes",
			"takt demo 10  start at a scene, by its number or name",
			"takt demo a.toml b.toml  your own scenes",
			"takt demo --export tour.gif  the whole tour as an animation",
			"takt demo --plain  print the tour, to read",
		},
		OperandUsage: "[SCENE|FILE]...", MaxOperands: 1000, OperandCompletion: newScenarioCompletion(scenarios.TourSceneNames),
		Run: inv.newHandler(inv.runDemo),
	}
	inv.addSharedFlags(spec, []string{"list", "plain", "snapshot", "export", "duration", "size", "view", "ascii", "theme", "allow-exec"}, kinds.All...)
	return spec
}

func (inv *invocation) runDemo() error {
	if err := inv.rejectTableExport(); err != nil {
		return err
	}
	isInteractive := !inv.isHeadless() && !inv.isStaticRender() && !inv.shouldListScenes
	config, err := inv.loadTour(isInteractive)
	if err == nil {
		err = inv.validateView(config.Scenes...)
	}
	switch {
	case err != nil:
		return err
	case inv.shouldListScenes:
		return printSceneList(config.Scenes)
	case inv.isScreenExport():
		return inv.exportScenes(config)
	case isInteractive:
		return inv.runDashboard(config)
	}
	for scene := range config.Scenes {
		if err := inv.printScene(config, scene); err != nil {
			return err
		}
	}
	return nil
}

// loadTour loads the scenes that the operands name. If isInteractive is true and the operands name one built-in tour
// scene, the whole tour is loaded with that scene as the initial scene.
func (inv *invocation) loadTour(isInteractive bool) (config ui.Config, err error) {
	config.IsTour = true
	if config.Scenes, err = inv.loadScenes(inv.operands); err != nil {
		return config, err
	}
	if start, isBuiltin := config.Scenes[0].Source.TourIndex(); isBuiltin && isInteractive && len(config.Scenes) == 1 {
		config.StartSceneIndex = start
		config.Scenes, err = inv.loadScenes(nil)
	}
	return config, err
}

// loadScenes loads each scene by file path, name or number in the tour. If names is empty, it loads the whole tour.
func (inv *invocation) loadScenes(names []string) (scenes []*scenarios.Settings, err error) {
	tour := scenarios.TourSceneNames()
	if len(names) == 0 {
		names = tour
	}
	for _, name := range names {
		scenario, err := loadScenario(name)
		number, numberErr := strconv.Atoi(name)
		if err != nil && numberErr == nil {
			if number < 1 || number > len(tour) {
				return nil, command.UsageErrorf("scene %d is out of range: the tour has scenes 1 to %d; takt demo --list names them", number, len(tour))
			}
			scenario, err = scenarios.ParseBuiltin(tour[number-1])
		}
		if err != nil && isBuiltinName(name) {
			hint := cmp.Or(schema.FormatSuggestion(name, scenarios.BuiltinNames()), "; takt demo --list names them")
			return nil, command.UsageErrorf("there is no scene %.40q%s", format.MaskURL(name), hint)
		}
		if err != nil {
			return nil, command.WrapUsageError(err)
		}
		s, err := inv.resolveSettings(scenario)
		if err != nil {
			return nil, err
		}
		scenes = append(scenes, s)
	}
	return scenes, nil
}

func printSceneList(scenes []*scenarios.Settings) error {
	var list strings.Builder
	for i, s := range scenes {
		fmt.Fprintf(&list, "%2d  %-18s %s\n", i+1, format.Printable(s.Source.Name), s.Title)
	}
	return term.WriteStdout(list.String())
}

// printScene prints the screen at each question and conclusion of scene or, if it has none, its final screen.
func (inv *invocation) printScene(config ui.Config, scene int) error {
	s := config.Scenes[scene]
	if inv.snapshotTime != nil || s.ResultTime() == 0 {
		return inv.printSnapshot(config, scene, s.HeadlessPlan())
	}
	if err := inv.validateRenderSettings(s, s.AutoplayPlan(), s.ResultTime()); err != nil {
		return err
	}
	return inv.applyScreenOptions(config).RenderStopFrames(scene, func(screen chart.Canvas) error { return term.WriteStdout(screen.String() + "\n") })
}

// formatTourExitText returns the text to print after a tour: the scenes' code samples, and the command that resumes the
// tour.
func formatTourExitText(app *ui.App) string {
	if !app.IsTour {
		return ""
	}
	var text strings.Builder
	for _, s := range app.Scenes {
		if _, isBuiltin := s.Source.TourIndex(); isBuiltin && app.MaxSceneIndex() < min(scenarios.CatchUpSceneIndex(), len(app.Scenes)-1) {
			continue // the user has not reached the scene that the recap summarizes
		}
		for _, step := range s.AutoplaySteps() {
			if step.Annotation.Text != "" {
				fmt.Fprintf(&text, "%s\n\n%s\n\n", step.Annotation.Label, step.Annotation.Text)
			}
		}
	}
	commandLine := app.FormatSandboxCommand()
	if scene, isBuiltin := app.Scenes[app.SceneIndex()].Source.TourIndex(); isBuiltin && commandLine == "" {
		commandLine = fmt.Sprint("takt demo ", scene+1)
	}
	if commandLine != "" {
		fmt.Fprintf(&text, "To come back to this:\n  %s\n", commandLine)
	}
	return text.String()
}
