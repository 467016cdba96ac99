package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/cli/command"
)

// listViewNames returns the distinct view names of scenes.
func listViewNames(scenes []*scenarios.Settings) (names []string) {
	for scene := range scenes {
		for _, name := range (ui.Config{Scenes: scenes}).ListPageNames(scene, nil) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// newViewCompletion offers the views of the built-in scenarios among the operands or, if there are none, of defaultKinds.
func newViewCompletion(defaultKinds []kinds.Kind) command.Completion {
	return command.Completion{ListCandidates: func(operands []string) []string {
		var scenes []*scenarios.Settings
		for _, operand := range operands {
			if slices.Contains(scenarios.BuiltinNames(), operand) {
				scenes = append(scenes, scenarios.MustResolveBuiltin(operand))
			}
		}
		if len(scenes) == 0 {
			for _, kind := range defaultKinds {
				scenes = append(scenes, scenarios.MustResolveBuiltin(string(kind)))
			}
		}
		return listViewNames(scenes)
	}}
}

// validateView rejects a --view that none of the scenes has.
func (inv *invocation) validateView(scenes ...*scenarios.Settings) error {
	names := listViewNames(scenes)
	if inv.viewName == "" || slices.Contains(names, inv.viewName) {
		return nil
	}
	return command.UsageErrorf("--view %.40q is not a view of this scenario; the views are %s", format.MaskURL(inv.viewName), strings.Join(names, ", "))
}

// isStaticRender reports whether --snapshot or --export renders the screen without the dashboard.
func (inv *invocation) isStaticRender() bool { return inv.snapshotTime != nil || inv.isScreenExport() }

// screenFlagName returns "--export" or "--snapshot", whichever requested the screen.
func (inv *invocation) screenFlagName() string {
	if inv.isScreenExport() {
		return "--export"
	}
	return "--snapshot"
}

// snapshotTimeOr returns the value of --snapshot, or fallback if the flag is absent.
func (inv *invocation) snapshotTimeOr(fallback time.Duration) time.Duration {
	if inv.snapshotTime != nil {
		return *inv.snapshotTime
	}
	return fallback
}

// applyScreenOptions returns config with the theme, size and view for a printed or exported screen.
func (inv *invocation) applyScreenOptions(config ui.Config) ui.Config {
	config.Theme = inv.newTheme()
	if inv.isScreenExport() {
		config.Theme = inv.newExportTheme()
		config.IsExport = true
	}
	config.Width, config.Height = inv.width, inv.height
	config.InitialPage = inv.viewName
	return config
}

// validateRenderSettings returns a usage error unless plan can be simulated up to the run time until and drawn.
func (inv *invocation) validateRenderSettings(s *scenarios.Settings, plan engine.Plan, until time.Duration) error {
	switch {
	case s.HasExternalTarget() && s.Definition.Keys.Lookup("record") == nil:
		return command.UsageErrorf("%s needs a simulation, and this run is real", inv.screenFlagName())
	case s.HasExternalTarget() && inv.isScreenExport():
		return command.UsageErrorf("%s needs a simulation; for a real run, use --record FILE, then takt replay FILE --export a%s",
			inv.formatExportFlag(), inv.exportFormat.extension)
	case s.HasExternalTarget():
		return command.UsageErrorf("--snapshot needs a simulation; for a real run, use --record FILE, then takt replay FILE --snapshot 5s")
	case inv.scenarioValues.Has("fail-if"):
		return inv.newGateConflictError()
	case inv.scenarioValues.Has("record"):
		return command.UsageErrorf("%s and --record are mutually exclusive: a simulated screen has no run to record", inv.screenFlagName())
	}
	return command.WrapUsageError(s.CheckSimulationCost(plan, until, false))
}

// newGateConflictError returns the usage error for --fail-if with a snapshot or screen export, which evaluates no gates.
func (inv *invocation) newGateConflictError() error {
	return command.UsageErrorf("--fail-if and %s are mutually exclusive: gates are not evaluated for a screen", inv.screenFlagName())
}
