package scenarios

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

const (
	maxFileBytes = 1 << 20
	kindExample  = `kind = "pace"`
)

// Load reads the scenario file at path. Relative input paths in it are resolved against its directory.
func Load(path string) (Scenario, error) {
	file, err := input.Open(path)
	if err != nil {
		return Scenario{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return Scenario{}, err
	}
	if len(data) > maxFileBytes {
		return Scenario{}, fmt.Errorf("%s is over the limit of 1 MiB for a scenario", path)
	}
	sc, err := Parse(path, data)
	sc.isFromFile = true
	return sc.mapValues(func(v schema.Value) string {
		inputPath, ok := sc.Kind.Key(v.Key).InputPath(v.Text)
		if !ok || inputPath == "" || inputPath == input.StdinName || filepath.IsAbs(inputPath) {
			return v.Text
		}
		return strings.TrimSuffix(v.Text, inputPath) + filepath.Join(filepath.Dir(path), inputPath)
	}), err
}

// Parse parses a scenario from UTF-8 TOML, and uses name in its errors. It checks
// the keys and the types of their values; [Scenario.Resolve] checks the values.
func Parse(name string, data []byte) (Scenario, error) {
	d, err := parseDocument(name, data)
	if err != nil {
		return Scenario{}, err
	}
	if len(d.steps.tables) > schema.MaxSteps {
		return Scenario{}, fmt.Errorf("%s is over the limit of %d steps", d.name, schema.MaxSteps)
	}
	sc := Scenario{Name: name}
	if sc.Kind, err = d.extractKind(); err != nil {
		return Scenario{}, err
	}
	definition := sc.Kind.Definition()
	if sc.Values, err = convertEntries(d.topLevelEntries, definition, schema.ScopeTopLevel); err != nil {
		return Scenario{}, err
	}
	for _, entries := range d.steps.tables {
		step, err := convertEntries(entries, definition, schema.ScopeStep)
		if err != nil {
			return Scenario{}, err
		}
		sc.Steps = append(sc.Steps, step)
	}
	sc.Requests, err = d.convertRequests(definition)
	return sc, err
}

func (d *tomlDocument) convertRequests(definition *schema.Definition) (requests []schema.Values, err error) {
	switch count := len(d.requests.tables); {
	case count > 0 && !definition.AcceptsRequests():
		return nil, fmt.Errorf("%s has a [[request]], which is for a benchmark; try kind = %q", d.name, findKind((*schema.Definition).AcceptsRequests))
	case count > rule.MaxGroups:
		return nil, fmt.Errorf("%s is over the limit of %d requests", d.name, rule.MaxGroups)
	}
	for i, entries := range d.requests.tables {
		values, err := convertEntries(entries, definition, schema.ScopeRequest)
		if err != nil {
			return nil, err
		}
		if len(values) == 0 {
			return nil, fmt.Errorf(`%s has nothing in [[request]] number %d; try name = "search"`, d.name, i+1)
		}
		requests = append(requests, values)
	}
	return requests, nil
}

// extractKind removes the kind entry from d.topLevelEntries, and returns its value.
func (d *tomlDocument) extractKind() (kinds.Kind, error) {
	var names []string
	for _, kind := range kinds.All {
		names = append(names, string(kind))
	}
	last := len(names) - 1
	hint := strings.Join(names[:last], ", ") + " or " + names[last] + "; try " + kindExample

	i := slices.IndexFunc(d.topLevelEntries, func(e tomlEntry) bool { return e.Key == "kind" })
	if i < 0 {
		return "", fmt.Errorf("%s:1: kind is missing from the top of the file: it is %s", d.name, hint)
	}
	e := d.topLevelEntries[i]
	d.topLevelEntries = slices.Delete(d.topLevelEntries, i, i+1)
	if e.hasValueType(schema.StringType) && slices.Contains(names, schema.Normalize(e.texts[0])) {
		return kinds.Kind(schema.Normalize(e.texts[0])), nil
	}
	return "", fmt.Errorf("%s is not %s", e.Location(), hint)
}

// findKind returns the first kind whose definition satisfies match. There must be one.
func findKind(match func(*schema.Definition) bool) kinds.Kind {
	return kinds.All[slices.IndexFunc(kinds.All, func(kind kinds.Kind) bool { return match(kind.Definition()) })]
}

// convertEntries returns the values of one table, after checking that each key is allowed in scope and has the right type.
func convertEntries(entries []tomlEntry, definition *schema.Definition, scope schema.Scope) (schema.Values, error) {
	allowedKeys := definition.Keys.InScope(scope)
	seen := map[string]bool{"kind": scope == schema.ScopeTopLevel}
	var values schema.Values
	for _, e := range entries {
		key := allowedKeys.Lookup(e.Key)
		switch {
		case seen[e.Key] && key != nil && key.ValueType == schema.ListType:
			return nil, fmt.Errorf("%s is set twice; give one list, as in %s", e.Location(), key.FormatTOML(key.Example, "..."))
		case seen[e.Key]:
			return nil, fmt.Errorf("%s is set twice; keep one, or put [[step]] between them", e.Location())
		case key == nil:
			return nil, newInvalidKeyError(e.Value, definition, scope)
		case !e.hasValueType(key.ValueType):
			return nil, fmt.Errorf("%s has the wrong type of value; try %s", e.Location(), key.FormatTOML(key.Example))
		}
		seen[e.Key] = true
		for _, text := range e.texts {
			e.Text = text
			values = append(values, e.Value)
		}
	}
	return values, nil
}

// hasValueType reports whether the TOML type of e is valid for a key of type valueType.
func (e tomlEntry) hasValueType(valueType schema.ValueType) bool {
	switch e.nodeKind {
	case unstable.String:
		return true
	case unstable.Integer, unstable.Float:
		return valueType == schema.ScalarType
	case unstable.Bool:
		return valueType == schema.BoolType
	}
	return e.nodeKind == unstable.Array && valueType == schema.ListType && !e.hasNonString
}

// newInvalidKeyError returns the error for v, whose key is not allowed in scope by definition.
func newInvalidKeyError(v schema.Value, definition *schema.Definition, scope schema.Scope) error {
	var allowedScope schema.Scope
	if key := definition.Keys.Lookup(v.Key); key != nil {
		allowedScope = key.Scope
	} else if v.Key == "kind" {
		allowedScope = schema.ScopeTopLevel
	}
	key := cmp.Or(definition.Keys.Lookup(v.Key), kinds.Keys.Lookup(v.Key))
	switch {
	case allowedScope&schema.ScopeTopLevel != 0 && scope == schema.ScopeRequest:
		return fmt.Errorf("%s is the same for every request; move it above the first [[request]]", v.Location())
	case allowedScope&schema.ScopeTopLevel != 0:
		return fmt.Errorf("%s cannot change in a step; move it above the first [[step]]", v.Location())
	case allowedScope&schema.ScopeRequest != 0:
		return fmt.Errorf("%s belongs in a request; put [[request]] above it", v.Location())
	case allowedScope&schema.ScopeStep != 0:
		return fmt.Errorf("%s belongs in a step; put [[step]] above it", v.Location())
	case allowedScope&schema.ScopeFlag != 0:
		return fmt.Errorf("%s is only for the command line; try %s", v.Location(), key.FormatFlag(key.Example))
	case key != nil && key.Scope != schema.ScopeFlag:
		otherKind := findKind(func(other *schema.Definition) bool { return slices.Contains(other.Keys, key) })
		return fmt.Errorf("%s is not a key of %s scenario; leave it out, or try kind = %q", v.Location(), definition.NameWithArticle(), otherKind)
	}
	names := definition.Keys.InScope(scope).Names()
	message := fmt.Sprintf("%s:%d: %.40q is not a key of %s scenario", v.File, v.Line, v.Key, definition.NameWithArticle())
	if nearest := definition.Keys.Lookup(schema.FindClosestMatch(v.Key, names)); nearest != nil {
		return fmt.Errorf("%s; did you mean %s?", message, nearest.FormatTOML(nearest.Example))
	}
	if scope == schema.ScopeRequest {
		return fmt.Errorf("%s; a request has %s", message, strings.Join(names, ", "))
	}
	return fmt.Errorf(`%s; try rate = "50/s", or one of %s`, message, strings.Join(names[1:], ", "))
}
