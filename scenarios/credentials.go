package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/schema"
)

// replaceCredentials returns a copy of sc with an {env.NAME} placeholder for each
// credential, and the sorted names of all the variables that the copy reads.
func (sc Scenario) replaceCredentials() (Scenario, []string, error) {
	usedNames := map[string]bool{}
	for _, v := range slices.Concat(sc.Values, slices.Concat(sc.Requests...)) {
		names := sc.Kind.Key(v.Key).ListVariables(v.Text)
		if sc.Kind.Key(v.Key).IsEnvNameList {
			names = strings.Split(v.Text, ",")
		}
		for _, name := range names {
			usedNames[name] = true
		}
	}
	namesByCredential := map[string]string{}
	assignName := func(baseName, credential string) string {
		if namesByCredential[credential] == "" {
			name := baseName
			for n := 2; usedNames[name]; n++ {
				name = fmt.Sprint(baseName, "_", n)
			}
			usedNames[name] = true
			namesByCredential[credential] = name
		}
		return namesByCredential[credential]
	}
	var lastErr error
	sc = sc.mapValues(func(v schema.Value) string {
		text, err := target.ReplaceCredentialsWithEnv(input.Setting(v.Key), v.Text, assignName)
		if err != nil {
			lastErr = fmt.Errorf("%s %w", sc.formatLocation(v), err)
		}
		return text
	})
	return sc, slices.Sorted(maps.Keys(usedNames)), lastErr
}
