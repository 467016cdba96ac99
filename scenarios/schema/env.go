package schema

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// envNamePattern matches upper-case words joined by underscores, each too short to be an API key or a token.
var envNamePattern = regexp.MustCompile(`^[A-Z_][A-Z0-9]{0,14}(_[A-Z0-9]{0,15})*$`)

// LoadVariable copies the environment variable name to d.Env. It returns an error if the variable is unset or empty. The
// caller prefixes the message with the key.
func (d *Draft) LoadVariable(name string) error {
	value, isSet := os.LookupEnv(name)
	if value == "" {
		state := "not set"
		if isSet {
			state = "empty"
		}
		if !isSafeToPrint(name) {
			return fmt.Errorf("names a variable that is %s in the environment (a name has no $ before it)", state)
		}
		return fmt.Errorf("names %s, which is %s in the environment", name, state)
	}
	if d.Env == nil {
		d.Env = map[string]string{}
	}
	d.Env[name] = value
	return nil
}

// isSafeToPrint reports whether name looks like a variable's name, and not like a secret that the shell substituted for $NAME.
func isSafeToPrint(name string) bool {
	return envNamePattern.MatchString(name) && !slices.ContainsFunc(os.Environ(), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return slices.Contains(strings.Split(value, ","), name)
	})
}
