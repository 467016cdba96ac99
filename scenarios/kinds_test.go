package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// listLaneNames returns the names of the lanes of run, including those of compared overload policies.
func listLaneNames(run *trace.Trace) (names []string) {
	for _, lane := range run.Lanes {
		names = append(names, lane.Name)
	}
	for _, lane := range overload.ComparisonOf(run) {
		names = append(names, lane.Name)
	}
	return names
}

func TestDefinitionsAreComplete(t *testing.T) {
	for _, kind := range kinds.All {
		d := kind.Definition()
		if d.Command.Summary == "" || len(d.Command.Examples) == 0 || d.NewModel == nil || d.EstimateEventRate == nil || len(ExampleNames(kind)) == 0 {
			t.Fatalf("%s needs a summary, examples, a model, an estimate of its events and a built-in example", kind)
		}
		knobs := slices.Concat(d.Knobs, d.ExtraKnobs)
		for _, key := range knobs {
			if key.Knob == nil || !slices.Contains(d.Keys.InScope(schema.ScopeStep), key) {
				t.Errorf("%s lists %s as a knob, but it has no Knob or a step cannot set it", kind, key.Name)
			}
		}
		s := MustResolveBuiltin(ExampleNames(kind)[0])
		assertEqual(t, "kind of the first example", s.Kind, kind)
		if events := d.EstimateEventRate(s.Knobs, s.Arrivals); events <= 0 && len(s.Offers) == 0 {
			t.Errorf("%s estimates %v events per second, expected more than 0", kind, events)
		}
		laneNames := listLaneNames(simulate(s, s.Plan, time.Second))
		for name := range d.Metrics {
			prefix, _, isQualified := strings.Cut(name, ".")
			if isQualified && prefix != "predicted" && !slices.Contains(laneNames, prefix) {
				t.Errorf("the model of %s has no lane for the metric %s", kind, name)
			}
		}
	}
}

func TestRecordingSettingsHaveNoTargetOrTitle(t *testing.T) {
	s := NewRecordingSettings(record.Header{Duration: time.Minute})
	assertEqual(t, "settings", tuple{s.Kind, s.Duration, s.HasExternalTarget(), s.Title, s.Annotation.PlaybackSpeed}, tuple{kinds.Run, time.Minute, false, "", 1.0})
}
