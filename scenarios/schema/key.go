// Package schema defines how settings are described. A [Key] is the one descriptor of a setting, which
// serves as a flag, a TOML key and a knob. A [Definition] describes a kind of scenario and lists its keys.
package schema

import (
	"cmp"

	"github.com/takt/takt/engine/target"
)

// A Key describes one setting.
type Key struct {
	Name      string
	Shorthand string // the one-letter flag, if any
	Help      string
	Example   string   // a valid value, for help and error messages
	Choices   []string // the values that a shell completes, if the key has no Knob
	Group     HelpGroup
	ValueType ValueType
	Scope     Scope
	// OperandName, if set, is how messages refer to a value that is given as a command-line operand.
	OperandName string
	// AliasOf, if set, names the key that this flag sets. Such a key has no Parse.
	AliasOf string

	// Parse stores one value in a draft.
	Parse Parser
	// ExpandEnv, if not nil, substitutes environment variables into the value before Parse is called.
	ExpandEnv func(text string, env map[string]string) string
	// CheckApplicable, if not nil, returns an error if the key does not apply to c. The caller prefixes the message with the key.
	CheckApplicable func(c *Config) error
	// Validate, if not nil, checks v against the other values in d, after all values are parsed. The error message needs no
	// prefix.
	Validate func(k *Key, v Value, d *Draft) error
	// Knob, if not nil, lets the dashboard display and adjust the value during a run.
	Knob *Knob

	// OverriddenKeys names the keys whose earlier values are removed when this key is set.
	OverriddenKeys []string
	// ListEntryID, if not nil, identifies the entries of a list. A later value then replaces
	// only the earlier entries with the same identity, instead of the whole list.
	ListEntryID func(text string) string

	// IsSecret keeps the value out of messages and printed commands. Only secret values may contain {env.NAME}.
	IsSecret bool
	// IsLiteral disables placeholders in a value that is given as a flag.
	IsLiteral bool
	// IsEnvNameList is true if the value is a comma-separated list of environment variable names.
	IsEnvNameList bool
	// WarnOnShellVariables enables a warning if the value contains $NAME or {NAME} instead of {env.NAME}.
	WarnOnShellVariables bool
	// RunsShell is true if the value is a shell command, which a file may supply only with --allow-exec.
	RunsShell bool

	PathSyntax      PathSyntax
	PipePolicy      PipePolicy
	RecordingPolicy RecordingPolicy

	// OmitOnSave omits the key from a saved scenario, because its value cannot be used a second time.
	OmitOnSave bool
	// ControlsPlayback is true if the key pauses or slows the clock, which only a simulation allows.
	ControlsPlayback bool
	// IsSingleRunOnly is true if the key describes one run, so that a capacity search does not accept it.
	IsSingleRunOnly bool
	// IsMeasurementOnly is true if the key changes only how events are read and measured, and not the load.
	IsMeasurementOnly bool
}

// A ValueType is the type of a key's value.
type ValueType uint8

// The value types.
const (
	ScalarType ValueType = iota // a number, or a string such as "50/s"
	StringType                  // a string
	ListType                    // a repeatable flag, or an array of strings
	BoolType                    // a flag without a value, or a boolean
)

// A Scope is a set of the contexts in which a key is allowed.
type Scope uint8

// The individual scopes.
const (
	ScopeFlag     Scope = 1 << iota // on the command line
	ScopeTopLevel                   // at the top level of a file
	ScopeStep                       // in a [[step]] table
	ScopeRequest                    // in a [[request]] table
)

// Common combinations of scopes.
const (
	ScopeFixed      = ScopeFlag | ScopeTopLevel // constant for the whole run
	ScopeAdjustable = ScopeFixed | ScopeStep    // a step can change it
	ScopePerRequest = ScopeFixed | ScopeRequest // a request can override it
	ScopeAnnotation = ScopeTopLevel | ScopeStep // part of an annotation
)

// A PathSyntax specifies how a key's value names a file.
type PathSyntax uint8

// The path syntaxes. An input path in a scenario file is relative to that file.
const (
	NoPath           PathSyntax = iota
	InputPath                   // the whole value is a file to read
	InputPathAfterAt            // a value that starts with @ names a file to read
	OutputPath                  // the whole value is a file to create
)

// A PipePolicy specifies how a value whose input file is a pipe is saved.
type PipePolicy uint8

// The pipe policies.
const (
	RejectPipe PipePolicy = iota // the scenario cannot be saved
	InlinePipe                   // the content of the pipe replaces the path
	AllowStdin                   // standard input is saved as "-", and any other pipe is rejected
)

// Derive returns a copy of k to which modify has been applied, for a kind in which the key differs.
func (k *Key) Derive(modify func(*Key)) *Key {
	derived := *k
	modify(&derived)
	return &derived
}

// NewValue returns the value that the key's flag sets when its argument is text.
func (k *Key) NewValue(text string) Value {
	v := Value{Key: cmp.Or(k.AliasOf, k.Name), Text: text}
	if k.IsLiteral {
		return k.escapePlaceholders(v, "in --"+k.Name+" is sent literally; for a placeholder, use takt run with --data")
	}
	return v
}

// EscapeCurlValue returns v with its placeholders escaped, because the arguments of a pasted curl command are literal.
func (k *Key) EscapeCurlValue(v Value) Value {
	if !k.IsSecret || k.IsEnvNameList || v.LiteralWarning != "" {
		return v
	}
	return k.escapePlaceholders(v, "after the word curl is sent literally; for a placeholder, use takt run without that word")
}

// escapePlaceholders disables the placeholders in v.Text, or in the file that it names.
func (k *Key) escapePlaceholders(v Value, warning string) Value {
	v.LiteralWarning = warning
	if path, ok := k.InputPath(v.Text); ok {
		v.Text = "@" + target.LiteralFilePrefix + path
	} else {
		v.Text = target.Escape(v.Text)
	}
	return v
}

// InputPath returns the input file that text names as a value of k, or false if it names none.
func (k *Key) InputPath(text string) (path string, ok bool) {
	if k.PathSyntax != InputPathAfterAt {
		return text, k.PathSyntax == InputPath
	}
	path, _, ok = target.CutFileName(text)
	return path, ok
}

// IsFilePath reports whether the key's whole value is the path of a file to read or to create.
func (k *Key) IsFilePath() bool { return k.PathSyntax == InputPath || k.PathSyntax == OutputPath }

// ListVariables returns the environment variables that the placeholders in text refer to, as a value of k.
func (k *Key) ListVariables(text string) []string {
	if !k.IsSecret {
		return nil
	}
	return target.FindEnvNames(text)
}

// Completions returns the values that a shell offers for the key's flag, or nil if there are none.
func (k *Key) Completions() []string {
	if k.Knob != nil {
		return k.Knob.Presets
	}
	return k.Choices
}
