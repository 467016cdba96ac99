package scenarios

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

const ms = time.Millisecond

func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // -rapid.seed on the command line takes precedence
	}
	os.Exit(m.Run())
}

// A testingT is a [*testing.T] or a [*rapid.T].
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// parseFlags converts pairs such as "rate=5" to values that have no file.
func parseFlags(pairs ...string) (values schema.Values) {
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, "=")
		values = append(values, schema.Value{Key: key, Text: text})
	}
	return values
}

func resolveText(text string, pairs ...string) (*Settings, error) {
	sc, err := Parse("a.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	return sc.WithOverrides(parseFlags(pairs...)).Resolve()
}

func mustResolveText(t testingT, text string, pairs ...string) *Settings {
	t.Helper()
	s, err := resolveText(text, pairs...)
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return s
}

func mustResolve(t testingT, sc Scenario) *Settings {
	t.Helper()
	s, err := sc.Resolve()
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, sc.TOML())
	}
	return s
}

func mustResolveFlags(t testingT, kind kinds.Kind, pairs ...string) *Settings {
	t.Helper()
	return mustResolve(t, Scenario{Kind: kind, Values: parseFlags(pairs...)})
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustResolveFile(t *testing.T, path string) *Settings {
	t.Helper()
	sc, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return mustResolve(t, sc)
}

func simulate(s *Settings, plan engine.Plan, until time.Duration) *trace.Trace {
	return sim.Simulate(s.NewModel(plan), until, trace.HistoryDuration)
}

func assertEqual(t testingT, subject string, actual, expected any) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("%s:\nactual   %.2000s\nexpected %.2000s", subject, fmt.Sprintf("%+v", actual), fmt.Sprintf("%+v", expected))
	}
}

func runOptionsOf(s *Settings) kinds.RunOptions { return kinds.RunOptionsOf(&s.Config) }

func redisURLOf(s *Settings) string {
	return schema.OptionsOf[kinds.PollOptions](&s.Config).Server.Address
}

func expandCaption(s *Settings, caption string, t *trace.Trace, at time.Duration) string {
	return tour.ExpandPlaceholders(caption, s.Definition.Metrics, metric.NewSample(t, at, false))
}

// A tuple groups values of different types for one call of assertEqual.
type tuple []any
