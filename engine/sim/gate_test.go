package sim

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func simulateWithGates(t *testing.T, plan engine.Plan, gates ...string) *trace.Trace {
	t.Helper()
	for _, text := range gates {
		gate, err := trace.ParseGate(text)
		if err != nil {
			t.Fatal(err)
		}
		plan.Gates = append(plan.Gates, gate)
	}
	return Simulate(NewBenchmark(plan, nil), rule.Never, 0)
}

func TestSummaryAndGateUseSamePercentile(t *testing.T) {
	tr := simulateWithGates(t, engine.Plan{
		Knobs: rule.Knobs{Rate: rule.PerSecond(1), Work: ms}, Count: 60, Changes: []rule.Change{{At: time.Second, Stall: time.Second}},
	}, "p99>200ms")
	if p99, v := tr.Lanes[0].Head.Summary.Response.P99, tr.Verdicts[0]; p99 != time.Second || !v.Failed || v.Found != "1s" {
		t.Errorf("the table has %v, and the gate %+v", p99, v)
	}
}

func TestGatesFailOnSkippedItems(t *testing.T) {
	slow := rule.Knobs{Rate: rule.PerSecond(1), Work: time.Second, Limits: rule.Limits{Outstanding: 1}}
	overloaded := slow
	overloaded.Rate = rule.PerSecond(100)
	for name, plan := range map[string]engine.Plan{
		"a burst":       {Knobs: slow, Changes: []rule.Change{{At: 5 * time.Second, Burst: 1000}}},
		"an overload":   {Knobs: overloaded},
		"a step to max": {Knobs: overloaded, Changes: []rule.Change{enginetest.NewRateChange(9*time.Second, rule.Max, 0)}},
	} {
		plan.Duration = 10 * time.Second
		for _, v := range simulateWithGates(t, plan, "rate<95%", "errors>1%", "errors>100").Verdicts {
			if !v.Failed {
				t.Errorf("%s: %+v", name, v)
			}
		}
	}
}

func TestGateOnGroupUsesGroupStats(t *testing.T) {
	mix, err := rule.NewMix(rule.Group{Name: "read", Weight: 1}, rule.Group{Name: "write", Weight: 1})
	if err != nil {
		t.Fatal(err)
	}
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: 10 * ms}, Count: 20, Mix: mix}
	v := simulateWithGates(t, plan, "read.p99>1s", "read.p99>1ms").Verdicts
	if v[0].Failed || !v[1].Failed || v[1].Found != "10ms" {
		t.Errorf("actual %+v", v)
	}
}
