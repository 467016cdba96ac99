package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/schema"
)

// A UsageError reports an invalid command line or invalid settings.
type UsageError struct{ error }

// WrapUsageError returns err as a [UsageError], or nil if err is nil.
func WrapUsageError(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

// UsageErrorf returns a [UsageError] formatted as by [fmt.Errorf].
func UsageErrorf(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// validateCommandName returns a usage error unless name is a command or an alias.
func (p Program) validateCommandName(name string) error {
	names := []string{"help", "version"}
	for _, spec := range p.Commands {
		if spec.Name == name || slices.Contains(spec.Aliases, name) {
			return nil
		}
		names = append(names, spec.Name)
	}
	// The message omits name if it may be a URL, which can contain a password.
	if strings.ContainsAny(name, ":/.") || slices.Contains(scenarios.BuiltinNames(), name) {
		return UsageErrorf("a command comes first; did you mean takt run, and then that target or scenario?")
	}
	return UsageErrorf("there is no command %.40q%s", name, cmp.Or(schema.FormatSuggestion(name, names), "; takt --help lists them"))
}

// flagSynonyms maps flags of other load generators to takt's equivalents.
var flagSynonyms = map[string]string{
	"-n": "--count", "--requests": "--count", "-r": "--rate", "-R": "--rate", "--rps": "--rate", "-z": "--duration",
	"-c": "--max-outstanding", "--concurrency": "--max-outstanding", "--connections": "--max-outstanding", "--body": "--data",
}

// translateFlagError replaces an error from pflag, whose message can quote a secret, with a usage error.
func (s *Spec) translateFlagError(err error, args []string) error {
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		name := missing.GetFlag().Name
		i := slices.IndexFunc(s.Flags, func(f Flag) bool { return f.Name == name })
		return UsageErrorf("--%s needs a value; try --%[1]s %s", name, s.Flags[i].ExampleValue)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return UsageErrorf("a flag is malformed; takt %s --help lists them", s.Name)
	}
	knownFlags := []string{"--help", "--version"}
	for _, flag := range s.listVisibleFlags() {
		knownFlags = append(knownFlags, "--"+flag.Name)
	}
	slices.Sort(knownFlags)
	name := "--" + unknown.GetSpecifiedName()
	if shorthands := unknown.GetSpecifiedShortnames(); shorthands != "" {
		name = findSingleDashFlag(shorthands, args, knownFlags)
	}
	name = trimFlagValue(name, knownFlags)
	if reason, ok := s.UnsupportedFlags[name]; ok {
		return UsageErrorf("%s is not supported: %s", name, reason)
	}
	hint := schema.FormatSuggestion(name, knownFlags)
	if synonym := flagSynonyms[name]; slices.Contains(knownFlags, synonym) {
		hint = "; did you mean " + synonym + "?"
	} else if isShorthand := len(name) == 2; hint == "" || isShorthand {
		hint = "; takt " + s.Name + " --help lists them"
	}
	return UsageErrorf("%s has no flag %.30s%s", s.Name, name, hint)
}

// findSingleDashFlag returns the argument that contains the unknown shorthands if it is a known long flag typed
// with one dash, and otherwise the shorthands alone. pflag parses -insecure as -i followed by the unknown "nsecure".
func findSingleDashFlag(shorthands string, args, knownFlags []string) string {
	for _, arg := range args {
		if strings.HasSuffix(arg, shorthands) && slices.Contains(knownFlags, "-"+flagNamePattern.FindString(arg)) {
			return arg
		}
	}
	return "-" + shorthands
}

var flagNamePattern = regexp.MustCompile(`^-+[\w-]*`)

// trimFlagValue removes any value attached to the flag in arg, as in -uuser:PASSWORD.
// After a single dash it keeps one letter, unless the name is a known long flag.
func trimFlagValue(arg string, knownFlags []string) string {
	name := flagNamePattern.FindString(arg)
	if strings.HasPrefix(arg, "--") || slices.Contains(knownFlags, "-"+name) {
		return name
	}
	return fmt.Sprintf("%.2s", arg)
}
