package command

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/takt/takt/engine/format"
)

// A Completion specifies the shell completion candidates for an operand or a flag value. The zero value has no
// candidates.
type Completion struct {
	// ListCandidates, if set, returns the candidates, given the operands typed so far.
	// A candidate may end with a tab and a description.
	ListCandidates func(operands []string) []string
	// IsFile is set if the value may be a file path.
	IsFile bool
	// Extension, such as "toml", restricts the files that are offered.
	Extension string
}

// OneOf returns a completion that offers a fixed list of values.
func OneOf(values ...string) Completion {
	return Completion{ListCandidates: func([]string) []string { return values }}
}

// complete implements [cobra.CompletionFunc].
func (c Completion) complete(_ *cobra.Command, operands []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var matches []cobra.Completion
	if c.ListCandidates != nil {
		for _, value := range c.ListCandidates(operands) {
			if strings.HasPrefix(value, prefix) {
				matches = append(matches, value)
			}
		}
	}
	switch {
	case c.IsFile && len(matches) > 0: // a shell offers files itself only if there are no other candidates
		matches = append(listFiles(prefix, c.Extension), matches...)
	case c.IsFile && c.Extension != "":
		return []cobra.Completion{c.Extension}, cobra.ShellCompDirectiveFilterFileExt
	case c.IsFile:
		return nil, cobra.ShellCompDirectiveDefault
	}
	return matches, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// listFiles returns the files in the working directory that have prefix and extension, and need no shell quoting.
func listFiles(prefix, extension string) (names []string) {
	entries, _ := os.ReadDir(".") // an unreadable directory has no candidates
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, "."+extension) && shellquote.Join(name) == name && format.Printable(name) == name {
			names = append(names, name)
		}
	}
	return names
}

// completeOperand implements [cobra.CompletionFunc]. It offers nothing once the command has all its operands.
func (s *Spec) completeOperand(cmd *cobra.Command, operands []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(operands) >= s.MaxOperands {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return s.OperandCompletion.complete(cmd, operands, prefix)
}

// scriptWriters maps the name of a shell to the function that writes its completion script.
var scriptWriters = map[string]func(root *cobra.Command, out io.Writer) error{
	"bash":       func(root *cobra.Command, out io.Writer) error { return root.GenBashCompletionV2(out, true) },
	"zsh":        (*cobra.Command).GenZshCompletion,
	"fish":       func(root *cobra.Command, out io.Writer) error { return root.GenFishCompletion(out, true) },
	"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
}

// newCompletionSpec returns takt completion. It replaces cobra's default command, which exits 0 for an unknown shell.
func (e *execution) newCompletionSpec() *Spec {
	shells := slices.Sorted(maps.Keys(scriptWriters))
	return &Spec{
		Name: "completion", Summary: "print a shell's tab completion script",
		Examples: []string{
			"source <(takt completion bash)  in ~/.bashrc",
			"source <(takt completion zsh)  in ~/.zshrc, after compinit",
			"takt completion fish | source  in ~/.config/fish/config.fish",
			"takt completion powershell | Out-String | Invoke-Expression  in $PROFILE",
		},
		OperandUsage: "SHELL", MaxOperands: 1, OperandCompletion: OneOf(shells...),
		Run: func(operands []string) error {
			if len(operands) == 0 {
				return UsageErrorf("completion needs a shell: one of %s", strings.Join(shells, ", "))
			}
			writeScript, ok := scriptWriters[operands[0]]
			if !ok {
				return UsageErrorf("shell %.40q is not one of %s", format.MaskURL(operands[0]), strings.Join(shells, ", "))
			}
			return writeScript(e.root, &e.output)
		},
	}
}
