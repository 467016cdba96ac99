// Package cli implements takt's commands. Each command opens the dashboard or prints a report.
package cli

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

// Exit codes, other than 0 for success and 128+N for signal N.
const (
	exitFailure = 1
	exitUsage   = 2
)

// errAlreadyReported makes the command exit with exitFailure without printing another message.
var errAlreadyReported = errors.New("failed")

// ignoreClosedPipe returns nil if err is a closed-pipe error, so that the run's result still determines the exit code.
func ignoreClosedPipe(err error) error {
	if term.IsClosedPipe(err) {
		return nil
	}
	return err
}

// Main runs the command line in args, which excludes the program name, and returns the exit code.
// signals delivers the interrupt and termination signals that the process receives.
func Main(args []string, signals <-chan os.Signal) int {
	process := term.WatchSignals(signals)
	inv := &invocation{ctx: process.Context(), process: process}
	inv.width, inv.height = 80, 24
	inv.isAfterCurl = len(args) > 0 && args[0] == curlKeyword
	output, err := inv.newProgram().Execute(args)
	if output != "" {
		err = term.WriteStdout(output)
	}
	if err != nil && !errors.Is(err, errAlreadyReported) && !term.IsClosedPipe(err) {
		inv.console.PrintError(err)
	}
	if code, ok := process.SignalExitCode(); ok {
		return code
	}
	switch {
	case errors.As(err, new(command.UsageError)), errors.As(err, new(*job.ConfigError)):
		return exitUsage
	case err != nil && !term.IsClosedPipe(err):
		return exitFailure
	}
	return 0
}

// An invocation holds the state of one execution of a command line.
type invocation struct {
	ctx context.Context // cancelled by the first signal
	options

	process *term.Process
	console term.Console
	// finalizers print the report of each job that the dashboard started, in start order.
	finalizers []func() error
}

// newProgram returns the commands, with their flags bound to inv.
func (inv *invocation) newProgram() command.Program {
	var specs []*command.Spec
	// A kind gets the generic lesson command unless it is listed here.
	customSpecs := []*command.Spec{inv.newMonitorCommand(), inv.newRunCommand()}
	for _, kind := range kinds.All {
		if i := slices.IndexFunc(customSpecs, func(spec *command.Spec) bool { return spec.Name == string(kind) }); i >= 0 {
			specs = append(specs, customSpecs[i])
		} else {
			specs = append(specs, inv.newLessonCommand(kind))
		}
	}
	return command.Program{
		Version: readVersion(),
		Summary: "takt paces work, and shows what really happens.",
		Examples: []string{
			"takt  open the dashboard",
			"takt demo  take the guided tour",
			"takt run localhost:8080 --rate 100  benchmark your own service",
			"tail -f app.log | takt monitor  watch a log's lines a second",
		},
		Footer: "On a terminal a command opens the dashboard; on a pipe, or with --plain or\n" +
			"--json, it prints a report. takt COMMAND --help has examples and flags.",
		Commands: append(specs,
			inv.newDemoCommand(),
			inv.newScenariosCommand(),
			inv.newReplayCommand(),
			inv.newCompareCommand(),
			inv.newFindCommand(),
			inv.newMergeCommand(),
			inv.newPipeCommand(),
		),
	}
}

// newHandler returns a [command.Spec.Run] function that validates the flags, sets up the console and calls run.
func (inv *invocation) newHandler(run func() error) func(operands []string) error {
	return func(operands []string) error {
		inv.operands = operands
		if err := inv.validate(); err != nil {
			return command.WrapUsageError(err)
		}
		inv.console = term.NewConsole(inv.isASCII)
		return run()
	}
}

// openInput opens a file, a pipe or a device for reading. The name "-" selects standard input.
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return input.Open(name)
}

func readVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "v0.2.0-dev"
}

// runUntilSignal runs task and returns its error, while a terminal shows the output of formatProgress. On a signal,
// runUntilSignal returns an error immediately and leaves task running.
func (inv *invocation) runUntilSignal(task func() error, formatProgress func() string) (err error) {
	result := make(chan error, 1)
	go func() { result <- task() }()
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case err = <-result:
		case <-inv.ctx.Done():
			err = errors.New("interrupted")
		}
	}()
	inv.console.WaitWithProgress(done, formatProgress)
	return err
}
