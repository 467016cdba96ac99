package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// compareSuffixes returns an error unless live and replayed end with the same elements, and replayed has at least minCount
// of them or as many as live.
func compareSuffixes[T any](name string, live, replayed []T, minCount int) error {
	n := min(len(live), len(replayed))
	if n < min(len(live), minCount) {
		return fmt.Errorf("the replay has %d %s of %d", len(replayed), name, len(live))
	}
	for i := 1; i <= n; i++ {
		if a, b := live[len(live)-i], replayed[len(replayed)-i]; !reflect.DeepEqual(a, b) {
			return fmt.Errorf("%s differ %d from the end:\nlive     %+v\nreplayed %+v", name, i, a, b)
		}
	}
	return nil
}

func compareFinalStates(live, replayed *trace.Trace) error {
	getFinalState := func(t *trace.Trace) []any {
		return []any{t.Now, t.Duration, t.Count, t.Done, t.Interrupted, t.Verdicts, t.Err, t.Marks, t.Lanes[0].Head, *t.Lanes[0].Head.Summary, t.Lanes[0].Accounts}
	}
	return compareSuffixes("final states", getFinalState(live), getFinalState(replayed), 1)
}

func assertReplayMatchesRun(t interface{ Fatal(...any) }, live *trace.Trace, newReader func() *Reader) {
	const minRetainedItems = 8192
	replayed := replayToEnd(newReader())
	for _, err := range []error{
		compareFinalStates(live, newReader().ReadFinalTrace()), compareFinalStates(live, replayed),
		compareSuffixes("frames", live.Lanes[0].Frames, replayed.Lanes[0].Frames, int(trace.HistoryDuration/trace.FrameDuration)),
		compareSuffixes("items", live.Lanes[0].Items, replayed.Lanes[0].Items, minRetainedItems),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newRateChange(perSecond int64) rule.Change {
	return rule.Change{Label: fmt.Sprint("rate ", perSecond), Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(perSecond) }}
}

func TestReplayMatchesLiveRun(t *testing.T) {
	gatedPlan := newSteadyPlan(50, time.Second)
	for _, text := range []string{"errors>1%", "rate<50%"} {
		gate, _ := trace.ParseGate(text)
		gatedPlan.Gates = append(gatedPlan.Gates, gate)
	}
	for name, c := range map[string]struct {
		plan    engine.Plan
		control func(*engine.Runner)
	}{
		"gates":               {plan: gatedPlan},
		"under a frame":       {plan: newSteadyPlan(10, ms)},
		"sampled":             {plan: newSteadyPlan(2000, 11*time.Second)},
		"longer than a trace": {plan: newSteadyPlan(2, 2*trace.HistoryDuration)},
		"unlimited rate":      {plan: engine.Plan{Knobs: rule.Knobs{Rate: rule.Max, Limits: rule.Limits{Outstanding: 4}}, Count: 300}},
		"aborted immediately": {newSteadyPlan(10, 0), (*engine.Runner).Abort},
		"changes at one instant, around a flush": {newSteadyPlan(10, 2*time.Second), func(r *engine.Runner) {
			r.Apply(newRateChange(15))
			time.Sleep(FlushInterval)
			r.Apply(newRateChange(20))
			synctest.Wait()
			r.Apply(newRateChange(30))
			r.Pause(true)
			r.Apply(newRateChange(40))
			time.Sleep(3 * time.Second)
			r.Pause(false)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.plan.Duration > 10*time.Second {
				skipIfShort(t)
			}
			live, recording := recordRun(t, c.plan, c.control)
			assertReplayMatchesRun(t, live, func() *Reader { return openRecording(t, recording) })
		})
	}
}

func TestReplayMatchesRandomLiveRun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		drawInt := func(label string, minValue, maxValue int) int {
			return rapid.IntRange(minValue, maxValue).Draw(rt, label)
		}
		plan := newSteadyPlan(int64(drawInt("rate", 1, 200)), time.Duration(drawInt("duration", 1, 2500))*ms)
		plan.Limits = rule.Limits{Outstanding: drawInt("outstanding", 0, 3), QPS: drawInt("qps", 0, 30)}
		plan.MaxLag, plan.Count = time.Duration(drawInt("lag", 0, 3))*100*ms, int64(drawInt("count", 0, 200))
		plan.Arrivals = rule.Arrivals(drawInt("arrivals", 0, 1))
		ramp := newRateChange(int64(drawInt("to", 1, 300)))
		ramp.Over, ramp.Say = 400*ms, "Up to {rate}."
		actions := []func(*engine.Runner){
			func(r *engine.Runner) { r.Pause(true) },
			func(r *engine.Runner) { r.Pause(false) },
			func(r *engine.Runner) { r.Apply(ramp) },
			func(r *engine.Runner) { r.Apply(newRateChange(7)) },
			func(r *engine.Runner) { r.Apply(rule.Change{Burst: 9, StallGenerator: 150 * ms}) },
			func(*engine.Runner) { time.Sleep(37 * ms) },
			func(*engine.Runner) { time.Sleep(500 * ms) },
			(*engine.Runner).Stop, (*engine.Runner).Abort,
		}
		script := rapid.SliceOfN(rapid.IntRange(0, len(actions)-1), 0, 10).Draw(rt, "script")
		live, recording := recordRun(t, plan, func(r *engine.Runner) {
			for _, i := range script {
				actions[i](r)
			}
			r.Pause(false)
		})
		assertReplayMatchesRun(rt, live, func() *Reader { return openRecording(t, recording) })
	})
}

func TestReplayRetainsFullHistory(t *testing.T) {
	skipIfShort(t)
	_, recording := recordRun(t, newSteadyPlan(1, 2*trace.HistoryDuration), nil)
	for at := 6 * time.Minute; at < 9*time.Minute; at += 30 * time.Second {
		if earliest := sim.Simulate(openRecording(t, recording).NewReplayModel(), at, trace.HistoryDuration).Earliest(); earliest > at-trace.HistoryDuration+trace.FrameDuration {
			t.Errorf("at %v, Earliest() is %v; expected a full history", at, earliest)
		}
	}
}

func TestRecordedVerdictsMatchLiveVerdicts(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		plan := enginetest.DrawPlan(rt)
		plan.Mix, _ = rule.NewMix(rule.Group{Name: "a", Weight: 2}, rule.Group{Name: "b", Weight: 1})
		limit := rapid.IntRange(1, 100).Draw(rt, "limit")
		for _, gateFormat := range []string{"p50>%dms", "p75.5>=%dms", "mean>%dms", "errors>%d%%", "errors>%d", "rate<%d%%", "rate<%d/s"} {
			gate, err := trace.ParseGate(fmt.Sprintf(gateFormat, limit))
			if err != nil {
				rt.Fatal(err)
			}
			plan.Gates = append(plan.Gates, gate)
		}
		live, recording := recordRun(t, plan, nil)
		stats := openRecording(t, recording).ReadFinalTrace().Lanes[0].Accounts
		if actual := trace.Judge(plan.Gates, stats[0]); !slices.Equal(actual, live.Verdicts) || !reflect.DeepEqual(stats, live.Lanes[0].Accounts) {
			rt.Fatalf("%+v, but live %+v", actual, live.Verdicts)
		}
	})
}

func TestTruncatedRecordingTotalsMatchLastFrame(t *testing.T) {
	_, recording := recordRun(t, newSteadyPlan(200, 5*time.Second), nil)
	lines := strings.SplitAfter(recording, "\n")
	for _, frames := range []int{3, 10, 37} {
		lane := openRecording(t, strings.Join(lines[:1+frames], "")).ReadFinalTrace().Lanes[0]
		total := lane.Accounts[0]
		actual, expected := total.Response.Distribution(), lane.Head.Summary.Response
		if total.Counts != lane.Head.Counts || actual.Count != expected.Count || actual.Mean != expected.Mean || (actual.P90-expected.P90).Abs() > expected.P90/20 {
			t.Errorf("after %d frames: %+v; expected %+v", frames, actual, expected)
		}
	}
}

// A steppingTraceSource advances a model by one flush interval on each call to Trace.
type steppingTraceSource struct {
	model *sim.Model
	now   time.Duration
}

func (r *steppingTraceSource) Trace() *trace.Trace {
	r.now += FlushInterval
	return sim.Simulate(r.model, r.now, trace.HistoryDuration)
}

func (*steppingTraceSource) Done() <-chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}

func TestRecordingSizeIsUnder200MBPerHour(t *testing.T) {
	skipIfShort(t)
	const duration = 20 * time.Second
	plan := newSteadyPlan(20_000, duration)
	plan.Arrivals = rule.Poisson
	plan.Work = time.Second
	plan.Jitter.Share = 1
	var out bufferCloser
	w, err := NewWriter(&out, newHeader(plan))
	if err == nil {
		err = w.Record(&steppingTraceSource{model: sim.NewBenchmark(plan, nil)})
	}
	if bytesPerHour := out.Len() * int(time.Hour/(duration+2*plan.Work)); err != nil || bytesPerHour > 200e6 {
		t.Errorf("%d bytes per hour, error %v; expected at most 200 MB", bytesPerHour, err)
	}
}
