package record

import (
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// A FrameVisitor is called with each frame of a recording and the items that were recorded for that frame.
type FrameVisitor func(trace.Frame, []trace.Item)

// Scan calls visit for every frame in order, and returns the same trace as [Reader.ReadFinalTrace]. Its memory use is independent of
// the recording's length.
func (r *Reader) Scan(visit FrameVisitor) *trace.Trace {
	return sim.Simulate(r.newModel(true, visit), rule.Never, 0)
}
