package scenarios

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

//go:embed builtin/*.toml
var builtinFiles embed.FS

// BuiltinNames lists the built-in scenarios: those of each kind, in the order of [kinds.All], and then the scenes of the tour.
func BuiltinNames() []string {
	var names []string
	for _, kind := range kinds.All {
		names = append(names, listNamesWithPrefix(string(kind))...)
	}
	return append(names, TourSceneNames()...)
}

// listNamesWithPrefix returns the built-in names that start with prefix, in alphabetical order.
func listNamesWithPrefix(prefix string) (names []string) {
	files, _ := builtinFiles.ReadDir("builtin") // an embedded directory always exists
	for _, file := range files {
		if name := strings.TrimSuffix(file.Name(), ".toml"); strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ExampleNames lists the built-in examples of kind. The first example is the default for the kind's screen.
func ExampleNames(kind kinds.Kind) []string {
	if kind.Definition().IsBuiltinDefaultsOnly {
		return listNamesWithPrefix(string(kind) + "-")
	}
	return listNamesWithPrefix(string(kind))
}

// BuiltinSource returns the TOML text of the built-in scenario called name.
func BuiltinSource(name string) (string, error) {
	data, err := builtinFiles.ReadFile("builtin/" + name + ".toml")
	if err != nil {
		hint := cmp.Or(schema.FormatSuggestion(name, BuiltinNames()), "; takt scenarios lists them")
		return "", fmt.Errorf("there is no built-in scenario %q%s", format.MaskURL(name), hint)
	}
	return string(data), nil
}

// ParseBuiltin returns the built-in scenario called name.
func ParseBuiltin(name string) (Scenario, error) {
	source, err := BuiltinSource(name)
	if err != nil {
		return Scenario{}, err
	}
	return Parse(name, []byte(source))
}

// Defaults returns the default values of kind, which are those of the built-in scenario with the same name.
func Defaults(kind kinds.Kind) schema.Values {
	return mustParseBuiltin(string(kind)).Values.Without("title")
}

// MustResolveBuiltin returns the settings of the built-in scenario called name. It panics if name is not in [BuiltinNames].
func MustResolveBuiltin(name string) *Settings {
	s, err := mustParseBuiltin(name).Resolve()
	if err != nil {
		panic(err)
	}
	return s
}

func mustParseBuiltin(name string) Scenario {
	sc, err := ParseBuiltin(name)
	if err != nil {
		panic(err)
	}
	return sc
}
