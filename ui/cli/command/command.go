// Package command builds takt's cobra command tree from a list of specs.
// It provides flag parsing, help, one-line usage errors and shell completion.
package command

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/takt/takt/engine/format"
)

// A Spec describes one subcommand.
type Spec struct {
	Name     string
	Aliases  []string // other names, which the help does not list
	Summary  string
	Examples []string // each is a command line, two spaces and a description

	OperandUsage string // the operands as the usage line shows them, such as "[FILE]"
	MaxOperands  int
	// OperandCompletion provides the shell completion candidates for an operand.
	OperandCompletion Completion
	// RewriteOperands, if set, edits the operands before they are counted.
	RewriteOperands func(operands []string) []string

	Flags []Flag
	// UnsupportedFlags maps a flag of another tool, such as "-L", to the reason that the command rejects it.
	UnsupportedFlags map[string]string

	// Run executes the command after every flag has been set.
	Run func(operands []string) error

	cobraCommand *cobra.Command
}

// ParsedOperands returns the operands parsed so far. In [Flag.Set], those are the operands before the flag.
func (s *Spec) ParsedOperands() []string { return s.cobraCommand.Flags().Args() }

// formatUsage returns the command's usage line, such as "takt replay FILE [flags]".
func (s *Spec) formatUsage() string {
	return strings.Join(strings.Fields("takt "+s.Name+" "+s.OperandUsage+" [flags]"), " ")
}

func (s *Spec) validateOperandCount(count int) error {
	switch {
	case count <= s.MaxOperands:
		return nil
	case s.MaxOperands == 0:
		return UsageErrorf("%s takes only flags; takt run takes a target or a scenario file", s.Name)
	case strings.HasSuffix(s.OperandUsage, "..."):
		return UsageErrorf("%s is given %s files, which is over the limit of %s", s.Name, format.Integer(int64(count)), format.Integer(int64(s.MaxOperands)))
	}
	return UsageErrorf("too many arguments (%d), or a value with spaces needs quotes; the usage is %s", count, s.formatUsage())
}

// A Program is the set of subcommands, and the text of the top-level help.
type Program struct {
	Version  string
	Summary  string   // the first line of the help
	Examples []string // in the format of [Spec.Examples]
	Footer   string   // the last paragraph of the help
	// Commands are in the order of the help. The first runs if the command line names none.
	Commands []*Spec
}

// An execution holds the state of one call of [Program.Execute].
type execution struct {
	Program
	root    *cobra.Command
	args    []string
	output  strings.Builder
	flagErr error // the last flag value that was rejected
}

// Execute runs the command line in args, which excludes the program name. It returns any help, version or
// completion output for the caller to print. The error is a [UsageError] or the result of [Spec.Run].
func (p Program) Execute(args []string) (output string, err error) {
	cobra.MousetrapHelpText = "" // a double-click on Windows opens the dashboard
	e := &execution{Program: p}
	e.Commands = append(slices.Clone(p.Commands), e.newCompletionSpec())
	if e.args, err = e.normalizeArgs(args); err != nil {
		return "", err
	}
	e.root = &cobra.Command{Use: "takt", SilenceErrors: true, SilenceUsage: true}
	e.root.SetArgs(e.args)
	e.root.SetOut(&e.output)
	e.root.SetErr(io.Discard) // cobra writes only completion diagnostics there
	e.root.SetHelpFunc(func(*cobra.Command, []string) { e.output.WriteString(e.formatHelp()) })
	for _, spec := range e.Commands {
		e.root.AddCommand(e.newCobraCommand(spec))
	}
	cmd, err := e.root.ExecuteC()
	if err == nil && e.flagErr != nil && cmd.Name() != cobra.ShellCompRequestCmd {
		return "", e.flagErr // cobra printed the help without calling RunE
	}
	return e.output.String(), err
}

func (e *execution) newCobraCommand(spec *Spec) *cobra.Command {
	cmd := &cobra.Command{Use: spec.Name, Aliases: spec.Aliases, Short: spec.Summary, ValidArgsFunction: spec.completeOperand}
	spec.cobraCommand = cmd
	cmd.Flags().BoolP("help", "h", false, "print the command's examples and flags")
	showVersion := cmd.Flags().Bool("version", false, "print takt's version")
	for _, flag := range spec.Flags {
		flag.register(cmd, func(err error) { e.flagErr = UsageError{err} })
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) { e.output.WriteString(spec.formatHelp()) })
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return spec.translateFlagError(err, e.args) })
	cmd.RunE = func(_ *cobra.Command, operands []string) error {
		if e.flagErr != nil {
			return e.flagErr
		}
		if *showVersion {
			fmt.Fprintln(&e.output, "takt", e.Version)
			return nil
		}
		if spec.RewriteOperands != nil {
			operands = spec.RewriteOperands(operands)
		}
		if err := spec.validateOperandCount(len(operands)); err != nil {
			return err
		}
		return spec.Run(operands)
	}
	return cmd
}

// normalizeArgs rewrites the alternative forms of a command line so that a command name, or only --help, comes first.
func (p Program) normalizeArgs(args []string) ([]string, error) {
	defaultCommand := []string{p.Commands[0].Name}
	if len(args) == 0 {
		return defaultCommand, nil
	}
	first, rest := args[0], args[1:]
	switch first {
	case "help", "--help", "-h":
		if len(rest) == 0 || rest[0] == "help" || rest[0] == "version" || strings.HasPrefix(rest[0], "-") {
			return []string{"--help"}, nil
		}
		return []string{rest[0], "--help"}, p.validateCommandName(rest[0])
	case "version", "-v", "-V":
		return append(defaultCommand, "--version"), nil
	case cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		if len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
			return slices.Concat(args[:1], defaultCommand, rest), nil
		}
		return args, nil
	}
	if !strings.HasPrefix(first, "-") {
		return args, p.validateCommandName(first)
	}
	for _, arg := range rest {
		if i := slices.IndexFunc(p.Commands, func(s *Spec) bool { return s.Name == arg }); i >= 0 {
			return nil, UsageErrorf("the command comes before its flags, as in %s", p.Commands[i].formatUsage())
		}
	}
	return append(defaultCommand, args...), nil
}
