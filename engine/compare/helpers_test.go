package compare

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

// newServerPlan returns the plan of a simulated server with Poisson arrivals.
func newServerPlan(rate int64, workers int, work time.Duration, jitter float64, duration time.Duration) engine.Plan {
	plan := engine.Plan{Arrivals: rule.Poisson, Duration: duration}
	plan.Rate = rule.PerSecond(rate)
	plan.Outstanding = workers
	plan.Work = work
	plan.Jitter.Share = jitter
	return plan
}

func scaleServiceTime(plan engine.Plan, factor float64) engine.Plan {
	plan.Work = time.Duration(float64(plan.Work) * factor)
	return plan
}

func simulateTrace(plan engine.Plan, seed uint64) *trace.Trace {
	plan.Seed = seed
	return sim.Simulate(sim.NewBenchmark(plan, nil), rule.Never, trace.HistoryDuration)
}

// simulateRun returns what Read would return for a recording of plan, without the cost of writing the recording.
func simulateRun(plan engine.Plan, seed uint64) *Run {
	t := simulateTrace(plan, seed)
	lane := &t.Lanes[0]
	var h runHistory
	for _, f := range lane.Frames {
		h.addFrame(f, nil)
	}
	h.addFrame(lane.Head, nil)
	return &Run{Trace: t, Total: GroupStats{lane.Accounts[0], lane.Head.Summary.Response, &h.totalSeries}}
}

type bufferCloser struct{ bytes.Buffer }

func (*bufferCloser) Close() error { return nil }

type finishedRun struct{ trace *trace.Trace }

func (f finishedRun) Trace() *trace.Trace { return f.trace }

func (finishedRun) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func simulateRecording(t testing.TB, plan engine.Plan, seed uint64) []byte {
	t.Helper()
	var out bufferCloser
	w, err := record.NewWriter(&out, record.Header{Target: "simulated", Duration: plan.Duration, Knobs: plan.Knobs})
	if err == nil {
		err = w.Record(finishedRun{simulateTrace(plan, seed)})
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readRun(t *testing.T, recording []byte) *Run {
	t.Helper()
	r, err := Read("a.takt", bytes.NewReader(recording))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func readVersion1Fixture(t *testing.T) *Run {
	t.Helper()
	recording, err := os.ReadFile("../record/testdata/version-1.takt")
	if err != nil {
		t.Fatal(err)
	}
	return readRun(t, recording)
}
