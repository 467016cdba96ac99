package overload

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { enginetest.RunTests(m) }

// newDefaultConfig returns the lesson's default knobs.
func newDefaultConfig() Config {
	return Config{Rate: rule.PerSecond(8), Work: 400 * ms, Params: Params{
		Timeout: 2 * time.Second, Retries: 2, Backoff: rule.Backoff{Base: 100 * ms, Cap: 10 * time.Second}, Workers: 4,
	}}
}

// defaultStall is the lesson's default stall of the server.
var defaultStall = rule.Change{At: 8 * time.Second, Stall: 4 * time.Second}

func newPlan(config Config, duration time.Duration, changes ...rule.Change) engine.Plan {
	return engine.Plan{Knobs: config.Knobs(), Duration: duration, Changes: changes, Seed: 1}
}

// simulateToEnd returns the final state and the history of plan, without the comparison.
func simulateToEnd(plan engine.Plan) (Snapshot, History) {
	lane := sim.Simulate(NewSingleModel(plan), rule.Never, 0).Lanes[0]
	return SnapshotOf(lane.Head), HistoryOf(&lane)
}
