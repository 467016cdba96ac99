package sim

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func BenchmarkLaneStretch(b *testing.B) {
	knobs := rule.Knobs{Rate: rule.PerSecond(20_000), Work: 20 * ms, Jitter: rule.Jitter{Share: 1}}
	tr := Simulate(NewBenchmark(engine.Plan{Knobs: knobs}, nil), 6*time.Second, trace.HistoryDuration)
	b.ReportAllocs()
	for b.Loop() {
		tr.Lanes[0].Stretch(tr.Now-5*time.Second, tr.Now)
	}
}
