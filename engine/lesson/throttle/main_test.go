package throttle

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

func simulateFinalFrame(m *sim.Model, lane int) trace.Frame {
	return sim.Simulate(m, rule.Never, 0).Lanes[lane].Head
}
