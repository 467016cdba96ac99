package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

func TestManualDocumentsEveryKeyAndMetric(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	var manual []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	var names []string
	for _, key := range kinds.Keys {
		if key.Scope != schema.ScopeFlag {
			names = append(names, key.Name)
		}
	}
	for _, kind := range kinds.All {
		s := MustResolveBuiltin(ExampleNames(kind)[0])
		laneNames := listLaneNames(simulate(s, s.Plan, 0))
		for name := range s.Definition.Metrics {
			for _, laneName := range laneNames {
				name = strings.TrimPrefix(name, laneName+".")
			}
			names = append(names, name)
		}
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") && !strings.Contains(string(manual), "`{"+name+"}`") {
			t.Errorf("the manual does not document %s", name)
		}
	}
}
