package scenarios

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// generateSettings returns the settings of a random built-in scenario, or of flags that affect the defaults.
func generateSettings(t *rapid.T) *Settings {
	all := []Scenario{
		{Kind: kinds.Pace, Values: parseFlags("rate=0..40", "duration=5s", "stall=300ms@1s", "stall=1s@2s", "jitter=0.333")},
		{Kind: kinds.Throttle, Values: parseFlags("max-qps=3")},
		{Kind: kinds.Throttle, Values: parseFlags("max-outstanding=off")},
		{Kind: kinds.Throttle, Values: parseFlags("items=1s,2s@1s", "items=10ms@3s", "max-outstanding=1")},
		{Kind: kinds.Poll, Values: parseFlags("work=30ms", "jitter=5ms", "seed=18446744073709551615")},
		{Kind: kinds.Monitor, Values: parseFlags("rate=5", "rate=7/3s")},
		{Kind: kinds.Run, Values: parseFlags("count=25", "work=300ms", "fail-if=p99>1s", "fail-if=rate<95%")},
		{Kind: kinds.Run, Values: parseFlags("target=sleep:25ms", "rate=50..5", "stall-generator=1s@1s")},
		{Kind: kinds.Run, Values: parseFlags("work=5ms", "target=sleep:25ms", "max-lag=off")},
	}
	for _, name := range BuiltinNames() {
		if s := MustResolveBuiltin(name); s.Rate.PerSecond() <= 1000 {
			all = append(all, s.Source)
		}
	}
	return mustResolve(t, all[rapid.IntRange(0, len(all)-1).Draw(t, "scenario")])
}

// generateUserStep returns a random user action: a knob set to a preset, a stall or a burst.
func generateUserStep(t *rapid.T, s *Settings) Step {
	choices := slices.DeleteFunc(parseFlags("stall=700ms", "stall-generator=1s", "burst=6"), func(v schema.Value) bool {
		return s.Definition.Keys.Lookup(v.Key) == nil
	})
	for _, knob := range s.KnobsFor(s.Kind) {
		presets := knob.Knob.Presets[:min(len(knob.Knob.Presets), 15)] // the rates that simulate quickly
		choices = append(choices, schema.Value{Key: knob.Name, Text: rapid.SampledFrom(presets).Draw(t, knob.Name)})
	}
	step, err := s.ParseStep(schema.Values{rapid.SampledFrom(choices).Draw(t, "value")})
	if err != nil {
		t.Fatal(err)
	}
	return step
}

// playSteps applies steps to a player, as the dashboard does, and records in each step when it was applied.
func playSteps(t *testing.T, s *Settings, steps []Step, until time.Duration) (trace *trace.Trace) {
	synctest.Test(t, func(*testing.T) {
		player := sim.Play(s.NewModel(s.Plan))
		defer player.Stop()
		for i, step := range steps {
			player.Seek(step.At)
			step.At = 0
			if player.Trace().Done && (s.Kind != kinds.Throttle || s.Duration > 0) {
				steps[i].Values = nil // the dashboard rejects a step after the run ends
				continue
			}
			steps[i].At = player.Apply(step.Change)
		}
		player.Seek(until)
		trace = player.Trace()
	})
	return trace
}

func TestSavedScenarioReproducesRun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := generateSettings(rt)
		var steps []Step
		pending, now := s.ManualSteps, time.Duration(0)
		for range rapid.IntRange(0, 8).Draw(rt, "steps") {
			step := generateUserStep(rt, s)
			if len(pending) > 0 && rapid.Bool().Draw(rt, "next") {
				step, pending = pending[0], pending[1:]
			}
			now += rapid.SampledFrom([]time.Duration{0, 1, 123456789, 500 * ms, 2500 * ms}).Draw(rt, "wait")
			step.At = now
			steps = append(steps, step)
		}
		expected := playSteps(t, s, steps, now+3*time.Second)
		steps = slices.DeleteFunc(steps, func(step Step) bool { return step.Values == nil })

		text := s.ReplayScenario(steps, pending, now).TOML()
		rt.Log(text)
		saved := mustResolveText(rt, text)
		actual := simulate(saved, saved.Plan, now+3*time.Second)
		assertEqual(rt, "final state", tuple{actual.Now, actual.Done, actual.Verdicts, actual.Marks}, tuple{expected.Now, expected.Done, expected.Verdicts, expected.Marks})
		for i, lane := range expected.Lanes {
			assertEqual(rt, "counts", actual.Lanes[i].Head.Counts, lane.Head.Counts)
			assertEqual(rt, "events", tuple{actual.Lanes[i].Items, poll.RoundTripsOf(&actual.Lanes[i]), monitor.EventsOf(&actual.Lanes[i])}, tuple{lane.Items, poll.RoundTripsOf(&lane), monitor.EventsOf(&lane)})
		}
		assertEqual(rt, "remaining settings", tuple{runOptionsOf(saved).SyntheticTarget, saved.Title, len(saved.ManualSteps)}, tuple{runOptionsOf(s).SyntheticTarget, s.Title, len(pending)})
		assertEqual(rt, "headless", saved.CheckSimulationCost(saved.HeadlessPlan(), rule.Never, s.Kind == kinds.Throttle), nil)
	})
}

// resolveCommand resolves a command line in the way that takt does.
func resolveCommand(t testingT, command string) *Settings {
	words, err := shellquote.Split(command)
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	sc, words := Scenario{Kind: kinds.Kind(words[1])}, words[2:]
	var values schema.Values
	if slices.Contains(BuiltinNames(), words[0]) {
		sc, words = MustResolveBuiltin(words[0]).Source, words[1:]
	} else if sc.Kind == kinds.Run {
		values, words = parseFlags("target="+words[0]), words[1:]
	}
	for i := 0; i < len(words); i++ {
		v := schema.Value{Key: strings.TrimPrefix(words[i], "--"), Text: "true"}
		if kinds.Keys.Lookup(v.Key).ValueType != schema.BoolType {
			i++
			v.Text = words[i]
		}
		values = append(values, v)
	}
	return mustResolve(t, sc.WithOverrides(values))
}

func TestRestartAndCommandPreserveKnobs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := generateSettings(t)
		knobs := s.Knobs
		var steps []Step
		for range rapid.IntRange(0, 6).Draw(t, "step count") {
			steps = append(steps, generateUserStep(t, s))
			steps[len(steps)-1].Turn(&knobs)
		}
		assertEqual(t, "on restart", mustResolve(t, s.RestartScenario(steps)).Knobs, knobs)
		command := s.FormatCommand(knobs)
		reparsed := resolveCommand(t, command)
		assertEqual(t, command, tuple{reparsed.Knobs, reparsed.Seed, reparsed.Arrivals, reparsed.Duration}, tuple{knobs, s.Seed, s.Arrivals, s.Duration})
	})
}

func TestSavePreservesTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("sub", 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join("sub", "a.toml")
	writeFile(t, path, httpRunHeader+"data = '@body.json'\ncacert = '@ca.pem'\nrecord = 'run.takt'")
	s := mustResolve(t, mustResolveFile(t, path).Source.WithOverrides(parseFlags("insecure=TRUE", "header=A: \"\\\t\x7f\u2028<é>", "header=B: 2", "method=12")))
	assertEqual(t, "beside the file", runOptionsOf(s).Target.CACert, filepath.Join("sub", "@ca.pem"))
	name, err := s.ReplayScenario(nil, nil, 0).Save()
	if err != nil {
		t.Fatal(err)
	}
	saved := mustResolveFile(t, name)
	assertEqual(t, "saved", tuple{runOptionsOf(saved).Target, runOptionsOf(saved).RecordingPath}, tuple{runOptionsOf(s).Target, ""})
}

func TestSaveNeverOverwrites(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "takt-pace-1.toml", "existing content")
	for n := 2; n <= 3; n++ {
		name, err := Scenario{Kind: kinds.Pace}.Save()
		assertEqual(t, "saved as", tuple{name, err}, tuple{fmt.Sprintf("takt-pace-%d.toml", n), nil})
	}
	data, _ := os.ReadFile("takt-pace-1.toml")
	assertEqual(t, "the first", string(data), "existing content")
}

func TestSaveRejectsUnloadableScenario(t *testing.T) {
	t.Chdir(t.TempDir())
	for expected, sc := range map[string]Scenario{
		"over the limit": {Kind: kinds.Pace, Steps: make([]schema.Values, schema.MaxSteps+1)},
		"is not UTF-8":   {Kind: kinds.Run, Values: parseFlags("data=\xff")},
	} {
		if _, err := sc.Save(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("actual %v, expected %s", err, expected)
		}
	}
	files, _ := os.ReadDir(".")
	assertEqual(t, "files left", len(files), 0)
}

func TestSaveReplacesCredentialsWithPlaceholders(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PASSWORD", "open/sesame")
	t.Setenv("AUTHORIZATION", "sesame-2")
	for text, variables := range map[string]string{
		"kind = 'poll'\nredis = 'redis://:open%2Fsesame@localhost'":                                               "PASSWORD",
		"kind = 'run'\ntarget = 'ann:sesame@localhost:1'\n[[request]]\nheader = 'Authorization: Bearer sesame-2'": "AUTHORIZATION,PASSWORD",
	} {
		sc, _ := Parse("a.toml", []byte(text))
		s, err := sc.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		arguments, err := s.ReplayScenario(nil, nil, 0).Save()
		name, actual, _ := strings.Cut(arguments, " --env ")
		if saved, _ := os.ReadFile(name); err != nil || actual != variables || strings.Contains(string(saved), "sesame") {
			t.Fatalf("actual %q, %v, and\n%s", arguments, err, saved)
		}
		sc, _ = Load(name)
		reparsed, err := sc.WithOverrides(schema.Values{{Key: "env", Text: variables}}).Resolve()
		if err != nil || redisURLOf(reparsed) != redisURLOf(s) || len(runOptionsOf(reparsed).Target.Requests) != len(runOptionsOf(s).Target.Requests) {
			t.Errorf("actual %+v, %v", reparsed, err)
		}
	}
}

func TestSaveReturnsFlagsRequiredByShellCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PASSWORD", "sesame")
	s, err := Scenario{Kind: kinds.Run, Values: schema.Values{{Key: "exec", Text: "curl -u ann:sesame localhost:1"}, {Key: "start-at", Text: "1000"}}}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	arguments, _ := s.ReplayScenario(nil, nil, 0).Save()
	assertEqual(t, "the arguments", arguments, "takt-run-1.toml --env PASSWORD --allow-exec")
	sc, _ := Load("takt-run-1.toml")
	reparsed, err := sc.WithOverrides(schema.Values{{Key: "env", Text: "PASSWORD"}}).Resolve()
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "the command", runOptionsOf(reparsed).Target.Exec, "curl -u ann:{env.PASSWORD} localhost:1")
	if err := errors.Join(reparsed.CheckTarget(), kinds.ValidateStartTime(&reparsed.Config, time.Now())); err != nil {
		t.Error(err)
	}
}
