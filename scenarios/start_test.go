package scenarios

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
)

func TestStartDiscardsOnlyRecordedFrames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.takt")
	s := mustResolveFlags(t, kinds.Run, "target=sleep:5ms", "rate=50", "duration=1m", "record="+path)
	plan := s.Plan
	plan.Consumed = func() time.Duration { return rule.Never }
	synctest.Test(t, func(t *testing.T) {
		j, err := s.Start(t.Context(), plan)
		if err != nil {
			t.Fatal(err)
		}
		<-j.Closed()
		if frames := j.Trace().Lanes[0].Frames; len(frames) > int(2*record.FlushInterval/trace.FrameDuration) {
			t.Errorf("%d frames are retained, expected at most two flush intervals", len(frames))
		}
	})
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	recording, err := record.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var itemCount int64
	recording.Scan(func(f trace.Frame, _ []trace.Item) { itemCount += f.Latencies.Response.Count() })
	assertEqual(t, "items in the recorded frames", itemCount, int64(3000))
}

func TestStartFailureRemovesOnlyItsOwnRecording(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.takt")
	s := mustResolveFlags(t, kinds.Run, "target=noop", "count=1", "record="+path)
	invalidPlan := s.Plan
	invalidPlan.First = -1
	if _, err := s.Start(t.Context(), invalidPlan); err == nil {
		t.Fatal("a plan with a negative first number started")
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty recording is left: %v", err)
	}
	writeFile(t, path, "existing content")
	if _, err := s.Start(t.Context(), s.Plan); err == nil {
		t.Fatal("a run started over an existing file")
	}
	text, _ := os.ReadFile(path)
	assertEqual(t, "the existing file", string(text), "existing content")
}
