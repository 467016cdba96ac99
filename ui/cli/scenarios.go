package cli

import (
	"fmt"
	"strings"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newScenariosCommand() *command.Spec {
	spec := &command.Spec{
		Name: "scenarios", Summary: "list the built-in scenarios, or print one to start from",
		Examples:     []string{"takt scenarios  list them", "takt scenarios run-rush > rush.toml  start a file of your own", "takt run rush.toml  play it"},
		OperandUsage: "[NAME]", MaxOperands: 1, OperandCompletion: newScenarioCompletion(scenarios.BuiltinNames),
		Run: inv.newHandler(inv.runScenariosCommand),
	}
	spec.OperandCompletion.IsFile = false
	return spec
}

func (inv *invocation) runScenariosCommand() error {
	if len(inv.operands) > 0 {
		source, err := scenarios.BuiltinSource(inv.operands[0])
		if err != nil {
			return command.WrapUsageError(err)
		}
		return term.WriteStdout(source)
	}
	var list strings.Builder
	for _, name := range scenarios.BuiltinNames() {
		s := scenarios.MustResolveBuiltin(name)
		fmt.Fprintf(&list, "%-18s %-9s %s\n", name, s.Kind, s.Title)
	}
	return term.WriteStdout(list.String())
}

// newScenarioCompletion offers .toml files, and the built-in scenarios from listNames with their titles.
func newScenarioCompletion(listNames func() []string) command.Completion {
	return command.Completion{IsFile: true, Extension: "toml", ListCandidates: func([]string) (values []string) {
		for _, name := range listNames() {
			values = append(values, name+"\t"+scenarios.MustResolveBuiltin(name).Title)
		}
		return values
	}}
}
