package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/takt/takt/scenarios/schema"
)

// GroupOutput is the help group of the flags that select and format the output. The help lists it last.
const GroupOutput schema.HelpGroup = "Output"

// A Flag describes one flag of a command.
type Flag struct {
	Name         string
	Shorthand    string // one letter, or ""
	ExampleValue string // a valid value, quoted for a shell; "" if the flag is a boolean that takes no value
	Help         string
	Group        schema.HelpGroup
	// GetDefault, if set, returns the default value for the help, or "" if there is none.
	GetDefault func() string

	IsHidden     bool // accepted, but omitted from the help, suggestions and completion
	IsRepeatable bool // a shell offers the flag again after it has been given
	// Completion provides the shell completion candidates for the value. If Completion.IsFile is true, the flag may be given
	// only once.
	Completion Completion

	// Set parses and stores one value. Its error is shown to the user unchanged.
	Set func(value string) error
}

// register adds the flag to cmd. An invalid value is passed to reject and does not stop parsing,
// because cobra parses an unfinished command line twice to complete it.
func (f Flag) register(cmd *cobra.Command, reject func(error)) {
	registered := cmd.Flags().VarPF(&flagValue{flag: f, onError: reject}, f.Name, f.Shorthand, f.Help)
	registered.Hidden = f.IsHidden
	if f.ExampleValue == "" {
		registered.NoOptDefVal = "true"
		return
	}
	_ = cmd.RegisterFlagCompletionFunc(f.Name, f.Completion.complete) // fails only if the flag is unknown or registered twice
}

// A flagValue adapts a [Flag] to the pflag.Value interface.
type flagValue struct {
	flag    Flag
	onError func(error)
	isSet   bool
}

func (v *flagValue) Set(value string) error {
	if v.isSet && v.flag.Completion.IsFile {
		v.onError(fmt.Errorf("--%s is given twice, and takes only one file", v.flag.Name))
	}
	v.isSet = true
	if err := v.flag.Set(value); err != nil {
		v.onError(err)
	}
	return nil
}

func (v *flagValue) String() string { return "" }

// Type returns the pflag type name, from which cobra infers whether the flag repeats.
func (v *flagValue) Type() string {
	if v.flag.IsRepeatable {
		return "stringArray"
	}
	return "string"
}
