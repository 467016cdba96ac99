package tour

import (
	"testing"
	"time"

	"github.com/takt/takt/scenarios"
)

func TestAnimationStopsWhereScriptStops(t *testing.T) {
	scene := scenarios.MustResolveBuiltin("tour-3-catch-up")
	var stops []Frame
	for frame := range GenerateAnimationFrames(scene, 0, time.Hour) {
		if frame.IsStopped {
			stops = append(stops, frame)
		}
	}
	expected := ListStopFrames(scene)
	if len(stops) != len(expected) || len(stops) < 2 {
		t.Fatalf("the animation stops %d times, expected %d and at least 2", len(stops), len(expected))
	}
	for i, frame := range stops {
		script := NewScriptAt(scene, frame.RunTime)
		if frame.RunTime != expected[i].RunTime || script.StopTime() != frame.RunTime || script.StepIndex() != frame.StepIndex {
			t.Errorf("stop %d is %+v, expected %+v; the script stops at %v", i, frame, expected[i], script.StopTime())
		}
		if frame.Duration < 2*time.Second {
			t.Errorf("stop %d lasts %v, expected at least 2s", i, frame.Duration)
		}
	}
}
