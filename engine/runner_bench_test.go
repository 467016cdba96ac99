package engine_test

import (
	"testing"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/trace"
)

// BenchmarkRunner measures the runner's overhead per item while it has a backlog.
func BenchmarkRunner(b *testing.B) {
	b.ReportAllocs()
	plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(1e9), MaxLag: trace.HistoryDuration}, Count: int64(b.N)}
	r, err := engine.Start(b.Context(), plan, engine.Noop)
	if err != nil {
		b.Fatal(err)
	}
	r.Wait()
}
