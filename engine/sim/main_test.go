package sim

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { enginetest.RunTests(m) }

func simulateFinalFrame(m *Model) trace.Frame {
	return Simulate(m, rule.Never, 0).Lanes[0].Head
}
