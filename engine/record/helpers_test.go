package record

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { enginetest.RunTests(m) }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipping a long recording in short mode")
	}
}

// A bufferCloser is an in-memory io.WriteCloser.
type bufferCloser struct{ bytes.Buffer }

func (*bufferCloser) Close() error { return nil }

// runFlakyOperation is an operation that fails every fifth item.
func runFlakyOperation(ctx context.Context, n int64) engine.Outcome {
	select {
	case <-time.After(time.Duration(1+n%7*9) * ms):
	case <-ctx.Done():
		return engine.Outcome{Name: "cancelled", Failed: true}
	}
	if n%5 == 4 {
		return engine.Outcome{Name: "503", Failed: true}
	}
	return engine.Outcome{Name: "200"}
}

func newSteadyPlan(perSecond int64, duration time.Duration) engine.Plan {
	return engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(perSecond)}, Duration: duration}
}

// runAndRecord runs plan with runFlakyOperation and records it to w. control, if not nil, is called during the run. It must
// be called in a synctest bubble.
func runAndRecord(w *Writer, plan engine.Plan, control func(*engine.Runner)) (*trace.Trace, error) {
	run, err := engine.Start(context.Background(), plan, runFlakyOperation)
	if err != nil {
		return nil, err
	}
	recordErr := make(chan error)
	go func() { recordErr <- w.Record(run) }()
	if control != nil {
		control(run)
	}
	return run.Wait(), <-recordErr
}

func newHeader(plan engine.Plan) Header {
	return Header{Target: "flaky", Duration: plan.Duration, Count: plan.Count, Knobs: plan.Knobs}
}

func recordRun(t *testing.T, plan engine.Plan, control func(*engine.Runner)) (live *trace.Trace, recording string) {
	t.Helper()
	var out bufferCloser
	synctest.Test(t, func(t *testing.T) {
		w, err := NewWriter(&out, newHeader(plan))
		if err == nil {
			live, err = runAndRecord(w, plan, control)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	return live, out.String()
}

func openRecording(t testing.TB, recording string) *Reader {
	t.Helper()
	r, err := NewReader(strings.NewReader(recording))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func replayToEnd(r *Reader) *trace.Trace {
	return sim.Simulate(r.NewReplayModel(), rule.Never, trace.HistoryDuration)
}

func readVersion1Fixture(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/version-1.takt")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// recomputeChecksums returns an edited recording with a valid checksum on each frame's line.
func recomputeChecksums(recording string) string {
	lines := strings.Split(recording, "\n")
	for i, text := range lines {
		if tabIndex := strings.LastIndexByte(text, '\t'); i > 0 && tabIndex >= 0 {
			lines[i] = text[:tabIndex+1] + computeChecksum([]byte(text[:tabIndex]))
		}
	}
	return strings.Join(lines, "\n")
}
