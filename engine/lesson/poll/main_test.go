package poll

import (
	"testing"
	"time"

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
		t.Skip("skipping a long simulation in short mode")
	}
}

// limitSeedCount returns count, or 2 in short mode.
func limitSeedCount(count uint64) uint64 {
	if testing.Short() {
		return 2
	}
	return count
}

// A testFrame combines a frame's counts and its lesson state.
type testFrame struct {
	trace.Counts
	FrameState
}

func newTestFrame(f trace.Frame) testFrame { return testFrame{f.Counts, FrameStateOf(f)} }

func simulatePollLane(m *sim.Model) testFrame {
	return newTestFrame(sim.Simulate(m, rule.Never, 0).Lanes[Poll].Head)
}

// newConfigUpdater returns the [rule.Change.Turn] that applies update.
func newConfigUpdater(update func(*Config)) func(*rule.Knobs) {
	return func(knobs *rule.Knobs) {
		config := ConfigOf(*knobs)
		update(&config)
		*knobs = config.Knobs()
	}
}
