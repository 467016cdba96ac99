package kinds

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

func TestKeyNamesAreUniqueWithinAKind(t *testing.T) {
	for _, kind := range All {
		for _, key := range kind.Definition().Keys {
			if kind.Key(key.Name) != key {
				t.Errorf("%s has two descriptors in %s", key.Name, kind)
			}
		}
	}
}

func TestKeysHaveHelpAndAGroup(t *testing.T) {
	for _, key := range Keys {
		if key.Scope&schema.ScopeFlag != 0 && (key.Help == "" || !slices.Contains(schema.HelpGroups, key.Group)) {
			t.Errorf("--%s has help %q and group %q, expected help text and one of schema.Groups", key.Name, key.Help, key.Group)
		}
		for _, name := range key.OverriddenKeys {
			if Keys.Lookup(name) == nil {
				t.Errorf("%s overrides the unknown key %s", key.Name, name)
			}
		}
	}
}

func TestKeyExamplesAndCompletionsParse(t *testing.T) {
	t.Setenv("TOKEN", "x")
	for _, kind := range All {
		definition := kind.Definition()
		for _, key := range definition.Keys {
			if kind != Pace && slices.Contains([]string{"show", "point", "view"}, key.Name) {
				continue // these examples name components of the pace screen
			}
			for _, text := range append([]string{key.Example}, key.Completions()...) {
				if err := definition.Keys.Parse(schema.NewDraft(definition, nil), schema.Values{key.NewValue(text)}); err != nil {
					t.Errorf("%s: %v", kind, err)
				}
			}
		}
	}
}

func TestNoiseValueComparesAsDisplayed(t *testing.T) {
	goal, _ := tour.ParseGoal("Steady: {noise} < 1%")
	for _, c := range []struct {
		noise float64
		text  string
		isMet bool
	}{{0.004, "<1%", true}, {0, "~0%", true}, {0.006, "~1%", false}} {
		value := newNoiseValue(monitor.BatchCost{Noise: c.noise, HasNoise: true})
		if isMet, err := goal.IsMetBy(value); value.Text != c.text || isMet != c.isMet || err != nil {
			t.Errorf("noise %v: actual %q, %v, %v; expected %q, %v", c.noise, value.Text, isMet, err, c.text, c.isMet)
		}
	}
}

func TestDelayValueComparesAsDisplayed(t *testing.T) {
	value := newDelayValue(monitor.BatchCost{Delay: 1549 * time.Millisecond, HasDelay: true})
	if value.Text != "~1.5s" || value.Number != 1.5 {
		t.Errorf("actual %+v, expected ~1.5s and 1.5", value)
	}
}
