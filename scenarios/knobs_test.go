package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// applyStep returns knobs after a step that sets v.
func applyStep(t testingT, s *Settings, knobs rule.Knobs, v schema.Value) rule.Knobs {
	t.Helper()
	step, err := s.ParseStep(schema.Values{v})
	if err != nil {
		t.Fatalf("%v", err)
	}
	step.Turn(&knobs)
	return knobs
}

func TestKnobsReachFirstAndLastPreset(t *testing.T) {
	for _, kind := range kinds.All {
		s := mustResolveFlags(t, kind)
		for _, key := range slices.Concat(s.KnobsFor(kind), s.KnobsFor(kinds.Monitor)) {
			presets := key.Knob.Presets
			knobs := s.Knobs
			// adjustToEnd adjusts the knob until it stops or completes a cycle, and returns the presets that it selected.
			adjustToEnd := func(up bool) (selected []string) {
				for range presets {
					v, ok := key.NextPreset(knobs, up)
					if !ok {
						break
					}
					knobs = applyStep(t, s, knobs, v)
					selected = append(selected, v.Text)
					assertEqual(t, key.Name+" read back", applyStep(t, s, s.Knobs, schema.Value{Key: key.Name, Text: key.Knob.ReadValue(knobs).Text}), knobs)
				}
				return selected
			}
			assertStoppedAt := func(preset string, up bool) {
				assertEqual(t, key.Name+" at its end", knobs, applyStep(t, s, s.Knobs, schema.Value{Key: key.Name, Text: preset}))
				_, ok := key.NextPreset(knobs, up)
				assertEqual(t, key.Name+" moves past its end", ok, false)
			}
			if key.Knob.IsCyclic {
				for _, up := range []bool{false, true} {
					assertEqual(t, key.Name, slices.Sorted(slices.Values(adjustToEnd(up))), slices.Sorted(slices.Values(presets)))
				}
				continue
			}
			adjustToEnd(false)
			assertStoppedAt(presets[0], false)
			assertEqual(t, key.Name, adjustToEnd(true), presets[1:])
			assertStoppedAt(presets[len(presets)-1], true)
			adjustToEnd(false)
			assertStoppedAt(presets[0], false)
		}
	}
}

func TestKnobTextRoundTrips(t *testing.T) {
	s := mustResolveFlags(t, kinds.Pace)
	for _, v := range parseFlags("jitter=0.333", "jitter=33.33333333%", "jitter=-0", "jitter=7%", "jitter=1.5ms", "rate=7/3s", "work=1h", "work=90s", "work=1500ns") {
		knobs := applyStep(t, s, s.Knobs, v)
		text := s.Kind.Key(v.Key).Knob.ReadValue(knobs).Text
		if reparsed := applyStep(t, s, s.Knobs, schema.Value{Key: v.Key, Text: text}); reparsed != knobs || len(text) > len("33.3333%") || text[0] == '-' {
			t.Errorf("%s is displayed as %s, which parses to %+v; expected %+v", v.Text, text, reparsed, knobs)
		}
	}
}

func TestKnobsForOmitsWorkForRealTargets(t *testing.T) {
	for target, expected := range map[string]bool{"sleep:1ms": true, "noop": false, "http://127.0.0.1:1/": false} {
		assertEqual(t, target, slices.Contains(mustResolveFlags(t, kinds.Run, "target="+target).KnobsFor(kinds.Run), kinds.Keys.Lookup("work")), expected)
	}
}

func TestMetricsExpandAtAnyTime(t *testing.T) {
	for _, name := range BuiltinNames() {
		s := MustResolveBuiltin(name)
		if s.Rate.PerSecond() > 1000 {
			continue
		}
		names := s.Definition.Metrics.Names()
		caption := "{" + strings.Join(names, "}|{") + "}"
		for _, now := range []time.Duration{0, 1, 2550 * ms, trace.HistoryDuration + time.Minute} {
			trace := sim.Simulate(s.NewModel(s.AutoplayPlan()), now, 5*time.Second)
			for _, at := range []time.Duration{0, 1, trace.Earliest(), trace.Now / 2, trace.Now - 1, trace.Now, trace.Now + time.Second} {
				for i, text := range strings.Split(expandCaption(s, caption, trace, max(at, 0)), "|") {
					isNegative := text != format.UndefinedText && strings.HasPrefix(text, "-")
					if text == "" || isNegative || strings.ContainsAny(text, "{}") {
						t.Errorf("%s at %v of %v: {%s} is %q", name, at, now, names[i], text)
					}
				}
			}
		}
	}
}

func TestMetricsReflectTraceAtCursor(t *testing.T) {
	s := mustResolveFlags(t, kinds.Run, "rate=10", "work=25ms")
	trace := simulate(s, s.Plan, 2*time.Second)
	const caption = "{started} of {due} at {rate} by {time}, p99 {service-p99} { }"
	assertEqual(t, "at first", expandCaption(s, caption, trace, 0), "0 of 0 at 10/s by 0ms, p99 - { }")
	assertEqual(t, "rewound", expandCaption(s, caption, trace, 1050*ms), "11 of 11 at 10/s by 1.05s, p99 25ms { }")
}

func TestNextPresetDownNeverDisablesLimit(t *testing.T) {
	s := mustResolveFlags(t, kinds.Run, "target=noop", "rate=70", "max-outstanding=1", "max-qps=1", "max-lag=50ms")
	for _, key := range []string{"max-outstanding", "max-qps", "max-lag"} {
		if v, ok := kinds.Keys.Lookup(key).NextPreset(s.Knobs, false); ok {
			t.Errorf("lowering %s selects %s, expected no preset", key, v.Text)
		}
	}
	knobs := s.Knobs
	knobs.QPS = 0
	if v, _ := kinds.Keys.Lookup("max-qps").NextPreset(knobs, false); v.Text != "50" {
		t.Errorf("at 70/s, lowering max-qps from off selects %s, expected 50", v.Text)
	}
}
