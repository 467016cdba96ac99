package scenarios

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/schema"
)

// shellVariablePattern matches $NAME, ${NAME} and {NAME}.
var shellVariablePattern = regexp.MustCompile(`\$\w+|\{\w+\}`)

// listValues returns the top-level values of c, followed by those of its requests.
func listValues(c *schema.Config) schema.Values {
	return slices.Concat(c.Values, slices.Concat(c.RequestValues...))
}

// loadVariables adds to draft.Env the variables that its placeholders refer to.
// A value from a file may refer only to variables that --env has already loaded.
func loadVariables(draft *schema.Draft) error {
	allowed := maps.Clone(draft.Env)
	for _, v := range listValues(&draft.Config) {
		key := draft.Definition.Keys.Lookup(v.Key)
		for _, name := range key.ListVariables(v.Text) {
			if _, isAllowed := allowed[name]; !isAllowed && v.File != "" {
				return fmt.Errorf("%s has {env.%s}, and a file reads only the variables that you name: add --env %[2]s", key.FormatLocation(v), name)
			}
			if err := draft.LoadVariable(name); err != nil {
				return fmt.Errorf("%s %w", key.FormatLocation(v), err)
			}
		}
	}
	return nil
}

// ListPlaceholderWarnings returns a warning for each value with text that resembles a placeholder or a variable but is sent literally.
func (s *Settings) ListPlaceholderWarnings() (warnings []error) {
	for _, v := range listValues(&s.Config) {
		for _, warning := range []error{s.findEscapedPlaceholder(v), findShellVariable(s.Kind.Key(v.Key), v)} {
			if warning != nil {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// findShellVariable returns a warning if v refers to an existing variable in shell syntax, and otherwise nil.
func findShellVariable(key *schema.Key, v schema.Value) error {
	if !key.WarnOnShellVariables {
		return nil
	}
	for _, reference := range shellVariablePattern.FindAllString(v.Text, -1) {
		name := strings.Trim(reference, "${}")
		if _, exists := os.LookupEnv(name); exists && reference != "{n}" {
			return fmt.Errorf("%s has %s, which is sent literally; did you mean {env.%s}?", key.FormatLocation(v), reference, name)
		}
	}
	return nil
}

// findEscapedPlaceholder returns a warning if v, or the file that it names, has an escaped placeholder, and otherwise nil.
func (s *Settings) findEscapedPlaceholder(v schema.Value) error {
	if v.LiteralWarning == "" {
		return nil
	}
	text := target.Unescape(v.Text)
	if path, ok := s.Kind.Key(v.Key).InputPath(v.Text); ok {
		content, err := s.Source.files.Read(path)
		if err != nil || !utf8.Valid(content) { // opening the target reports a read error
			return nil
		}
		text = string(content)
	}
	if placeholder := target.FindEscapable(text); placeholder != "" {
		return fmt.Errorf("%.40q %s", placeholder, v.LiteralWarning)
	}
	return nil
}
