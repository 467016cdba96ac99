package cli

import (
	"fmt"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

// newLessonCommand returns the command for kind, with the help and flags from the kind's definition.
func (inv *invocation) newLessonCommand(kind kinds.Kind) *command.Spec {
	help := kind.Definition().Command
	spec := &command.Spec{
		Name: string(kind), Summary: help.Summary, Examples: help.Examples,
		Run: inv.newHandler(func() error { return inv.runLesson(kind) }),
	}
	inv.addKeyFlags(spec, kind)
	inv.addSharedFlags(spec, lessonFlagNames, kind)
	return spec
}

func (inv *invocation) runLesson(kind kinds.Kind) error {
	err := inv.runScenarioInSelectedMode(scenarios.Scenario{Kind: kind})
	// Check after the lesson, when a producer has had time to write and the dashboard cannot hide the warning.
	if err == nil && term.HasPendingInput() {
		inv.console.PrintError(fmt.Errorf("%s is a lesson, and reads no input; to pace those lines, use takt pipe --rate 100", kind))
	}
	return err
}
