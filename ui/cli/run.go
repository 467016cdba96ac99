package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newRunCommand() *command.Spec {
	spec := inv.newLessonCommand(kinds.Run)
	spec.Aliases = []string{curlKeyword}
	spec.OperandUsage, spec.MaxOperands = "[TARGET|FILE.toml]", 1
	spec.OperandCompletion = newScenarioCompletion(scenarios.BuiltinNames)
	spec.Run = inv.newHandler(inv.runBenchmarkOrScenario)
	inv.addSharedFlags(spec, []string{"allow-exec"})
	inv.enableCurlSyntax(spec)
	// A scenario file can be of any kind, so the flags of every kind are accepted as overrides.
	firstOverride := len(spec.Flags)
	for _, kind := range kinds.All {
		inv.addKeyFlags(spec, kind)
	}
	for i := firstOverride; i < len(spec.Flags); i++ {
		spec.Flags[i].IsHidden = true
	}
	return spec
}

func (inv *invocation) runBenchmarkOrScenario() error {
	scenario, err := inv.selectScenario()
	if err != nil {
		return command.WrapUsageError(err)
	}
	return inv.runScenarioInSelectedMode(scenario)
}

// selectScenario returns the scenario that the operand names. If the operand is a target, it is appended to inv.values.
func (inv *invocation) selectScenario() (scenarios.Scenario, error) {
	switch {
	case len(inv.operands) == 0 && !inv.scenarioValues.Has("exec", "target", "targets"):
		if !inv.isStaticRender() && inv.isHeadless() { // otherwise takt run $UNSET would pass its gates against the simulated server
			return scenarios.Scenario{}, errors.New("run needs a target; try takt run localhost:8080, or takt run run-freeze for a simulated server")
		}
		return scenarios.ParseBuiltin(scenarios.ExampleNames(kinds.Run)[0])
	case len(inv.operands) == 0:
	case isScenarioOperand(inv.operands[0]):
		return loadScenario(inv.operands[0])
	case inv.scenarioValues.Has("target"):
		return scenarios.Scenario{}, errors.New("--url and a TARGET operand are mutually exclusive")
	case isMisspeltScenario(inv.operands[0]):
		return scenarios.ParseBuiltin(inv.operands[0])
	default:
		inv.scenarioValues = append(inv.scenarioValues, schema.Value{Key: "target", Text: inv.operands[0]})
	}
	return scenarios.Scenario{Kind: kinds.Run}, nil
}

// isScenarioOperand reports whether operand names a scenario and not a target. An existing file is never treated as a host.
func isScenarioOperand(operand string) bool {
	if strings.Contains(operand, "://") || operand == "noop" || operand == "localhost" {
		return false
	}
	info, err := os.Stat(operand)
	isFile := err == nil && !info.IsDir()
	return isFile || strings.HasSuffix(strings.ToLower(operand), ".toml") || slices.Contains(scenarios.BuiltinNames(), operand)
}

// isMisspeltScenario reports whether operand is not a valid target and is close to the name of a built-in scenario.
func isMisspeltScenario(operand string) bool {
	return !strings.ContainsAny(operand, ":/.") && operand != "noop" && operand != "localhost" && schema.FormatSuggestion(operand, scenarios.BuiltinNames()) != ""
}

// loadScenario loads the file called name or, if there is none, the built-in scenario called name.
func loadScenario(name string) (scenarios.Scenario, error) {
	if isBuiltinName(name) {
		return scenarios.ParseBuiltin(name)
	}
	return scenarios.Load(name)
}

// isBuiltinName reports whether name is neither an existing file nor in the form of a path.
func isBuiltinName(name string) bool {
	info, err := os.Stat(name)
	return (err != nil || info.IsDir()) && !strings.ContainsAny(name, `./\`)
}

// sendRequestsOnce sends each request once and prints the exchanges. It returns an error if any request failed.
func (inv *invocation) sendRequestsOnce(s *scenarios.Settings) error {
	if inv.snapshotTime != nil || inv.exportPath != "" {
		return command.UsageErrorf("--once cannot be combined with --snapshot or --export")
	}
	inv.process.SetPhase(term.Running)
	exchanges, err := s.SendOnce(inv.ctx)
	if err != nil {
		return err
	}
	result := report.Exchanges(exchanges)
	err = ignoreClosedPipe(inv.console.PrintReport(result, inv.isJSON))
	if result.Failed() {
		return cmp.Or(err, errors.New("a request failed"))
	}
	return err
}
