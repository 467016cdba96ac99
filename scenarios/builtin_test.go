package scenarios

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
)

func TestBuiltinsRoundTripThroughFiles(t *testing.T) {
	files, _ := builtinFiles.ReadDir("builtin")
	assertEqual(t, "names listed", len(BuiltinNames()), len(files))
	for _, name := range BuiltinNames() {
		t.Run(name, func(t *testing.T) {
			s := MustResolveBuiltin(name)
			if !s.IsSimulated() || runOptionsOf(s).RecordingPath != "" || s.Title == "" {
				t.Fatalf("actual %+v; expected a title, and no target or recording", s.Source)
			}
			if err := s.CheckSimulationCost(s.HeadlessPlan(), rule.Never, s.Kind == kinds.Throttle); err != nil {
				t.Fatal(err)
			}
			until := time.Minute
			if s.Rate.PerSecond() > 1000 {
				until = 100 * ms
			}
			expected := simulate(s, s.HeadlessPlan(), until)
			source, _ := BuiltinSource(name)
			for _, text := range []string{source, s.Source.TOML()} {
				path := filepath.Join(t.TempDir(), "copy.toml")
				writeFile(t, path, text)
				copied := mustResolveFile(t, path)
				assertEqual(t, "trace", simulate(copied, copied.HeadlessPlan(), until), expected)
			}
		})
	}
}

func TestExamplesMatchTheirKind(t *testing.T) {
	for _, kind := range kinds.All {
		assertEqual(t, "first example", MustResolveBuiltin(ExampleNames(kind)[0]).Kind, kind)
		for _, name := range ExampleNames(kind) {
			assertEqual(t, name, MustResolveBuiltin(name).Kind, kind)
		}
	}
}

func TestBuiltinReportsUnknownName(t *testing.T) {
	for name, expected := range map[string]string{"pase": "did you mean pace?", "../keys": "takt scenarios lists them"} {
		if _, err := ParseBuiltin(name); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %s", name, err, expected)
		}
	}
}
