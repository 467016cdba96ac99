package sim

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func TestStallRaisesResponseTimeNotServiceTime(t *testing.T) {
	gate, _ := trace.ParseGate("p99>100ms")
	tr := Simulate(NewBenchmark(engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(100), Work: ms, Limits: rule.Limits{Outstanding: 1}},
		Duration: 9 * time.Second, Gates: []trace.Gate{gate}, Changes: []rule.Change{{At: 3 * time.Second, Stall: 2 * time.Second}},
	}, nil), rule.Never, 0)
	f := tr.Lanes[0].Head
	s := f.Summary
	if f.Started != 900 || s.LimitedBy != rule.NotHeld || s.Service.P99 > 2*ms || (s.Response.P99-1920*ms).Abs() > 20*ms {
		t.Errorf("%+v, %+v", f.Counts, s)
	}
	if !tr.Verdicts[0].Failed {
		t.Errorf("the gate passed: %+v", tr.Verdicts)
	}
}

func TestBenchmarkReportsCountsAndLimitingCause(t *testing.T) {
	rate := rule.PerSecond(100)
	for name, c := range map[string]struct {
		plan             engine.Plan
		started, skipped int64
		achieved         float64
		limitedBy        rule.Cause
	}{
		"too few slots": {
			engine.Plan{Knobs: rule.Knobs{Rate: rate, Work: 100 * ms, Limits: rule.Limits{Outstanding: 2}}, Duration: 5 * time.Second},
			100, 400, 20, rule.ByOutstanding,
		},
		"a tight window": {engine.Plan{Knobs: rule.Knobs{Rate: rate, Limits: rule.Limits{QPS: 30}}, Duration: 5 * time.Second}, 150, 350, 30, rule.ByQPS},
		"a stalled generator": {
			engine.Plan{Knobs: rule.Knobs{Rate: rate}, Duration: 5 * time.Second, Changes: []rule.Change{{At: time.Second, StallGenerator: time.Minute}}},
			100, 400, 20, rule.ByGenerator,
		},
		"a slow rate":       {engine.Plan{Knobs: rule.Knobs{Rate: rule.Every(1, 2*time.Second)}, Duration: 7 * time.Second}, 4, 0, 0.5, rule.NotHeld},
		"a count":           {engine.Plan{Knobs: rule.Knobs{Rate: rate, Work: time.Second}, Count: 7}, 7, 0, 100, rule.NotHeld},
		"time before count": {engine.Plan{Knobs: rule.Knobs{Rate: rate}, Count: 700, Duration: time.Second}, 100, 0, 100, rule.NotHeld},
	} {
		f := simulateFinalFrame(NewBenchmark(c.plan, nil))
		if f.Started != c.started || f.Skipped != c.skipped || f.Due != f.Started+f.Skipped || f.OK != f.Started ||
			f.Summary.Achieved != c.achieved || f.Summary.LimitedBy != c.limitedBy {
			t.Errorf("%s: %+v, %+v", name, f.Counts, f.Summary)
		}
	}
}

func TestBurstDoesNotHideMissedRate(t *testing.T) {
	f := simulateFinalFrame(NewBenchmark(engine.Plan{
		Knobs: rule.Knobs{Rate: rule.PerSecond(10)}, Duration: 2 * time.Second,
		Changes: []rule.Change{{Burst: 10}, {At: time.Second, StallGenerator: time.Minute}},
	}, nil))
	if f.Started != 20 || f.Summary.Delivered != 20.0/30 {
		t.Errorf("%+v delivered %v", f.Counts, f.Summary.Delivered)
	}
}

func TestTimeoutAndSpanOfCountedRun(t *testing.T) {
	f := simulateFinalFrame(NewBenchmark(engine.Plan{Knobs: rule.Knobs{Rate: rule.Every(1, time.Hour), Work: time.Minute}, Count: 1, Timeout: time.Second}, nil))
	if s := f.Summary; f.Failed != 1 || s.Outcomes[0].Name != "timeout" || s.Span.Round(ms) != time.Second || s.Delivered != 1 {
		t.Errorf("%+v, %+v", f.Counts, s)
	}
}

func TestBurstCountsInTargetRate(t *testing.T) {
	s := simulateFinalFrame(NewBenchmark(engine.Plan{
		Knobs: rule.Knobs{Rate: rule.Every(1, time.Minute)}, Duration: 10 * time.Second, Changes: []rule.Change{{At: time.Second, Burst: 1000}},
	}, nil)).Summary
	if math.Round(s.Achieved) != 100 || s.Asked != s.Achieved || s.Succeeded != s.Achieved {
		t.Errorf("%+v", s)
	}
}

func TestMaxLagSkipsBurstItems(t *testing.T) {
	f := simulateFinalFrame(NewBenchmark(engine.Plan{
		Knobs:    rule.Knobs{Work: time.Second, MaxLag: 1500 * ms, Limits: rule.Limits{Outstanding: 1}},
		Duration: 10 * time.Second, Changes: []rule.Change{{Burst: 8}},
	}, nil))
	if f.Started != 2 || f.Skipped != 6 {
		t.Errorf("%+v", f.Counts)
	}
}

func TestRampContinuesUntilRateIsSet(t *testing.T) {
	ramp, limit := enginetest.NewRateChange(0, rule.PerSecond(100), 10*time.Second), rule.Change{At: time.Second, Turn: func(k *rule.Knobs) { k.QPS = 1000 }}
	for name, c := range map[string]struct {
		change rule.Change
		due    int64
		rate   string // the expected rate at 6 s
	}{
		"another knob":        {limit, 500, "60/s"},
		"its end rate":        {enginetest.NewRateChange(2*time.Second, rule.PerSecond(100), 0), 820, "100/s"},
		"the rate it reached": {enginetest.NewRateChange(5*time.Second, rule.PerSecond(50), 0), 375, "50/s"},
		"another ramp":        {enginetest.NewRateChange(4*time.Second, rule.PerSecond(20), 4*time.Second), 240, "30/s"},
	} {
		tr := Simulate(NewBenchmark(engine.Plan{Duration: 10 * time.Second, Changes: []rule.Change{ramp, c.change}}, nil), rule.Never, 0)
		if due, rate := tr.Lanes[0].Head.Due, tr.KnobsAt(6*time.Second).Rate; due != c.due || rate.String() != c.rate {
			t.Errorf("%s: %d due, at %v", name, due, rate)
		}
	}
}
