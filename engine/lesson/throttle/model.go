package throttle

import (
	"sync"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// NewModel simulates the plan's items under its limits and the limiter in [Params], until every item has run. The trace
// also has a lane for each algorithm with the same arrivals: see [ComparisonLanesOf].
func NewModel(plan engine.Plan) *sim.Model {
	return newModel(plan, nil, rule.SlidingWindow, rule.FixedWindow, rule.TokenBucket)
}

// NewItemModel simulates only the selected limiter, and calls onEnd with each item as it ends.
func NewItemModel(plan engine.Plan, onEnd func(trace.Item)) *sim.Model { return newModel(plan, onEnd) }

func newModel(plan engine.Plan, onEnd func(trace.Item), compared ...rule.Algorithm) *sim.Model {
	t := &simulation{selectedLoad: newSampledLoad(plan, ParamsOf(plan.Knobs).Limiter, onEnd)}
	writers := []*recorder.LaneWriter{t.selectedLoad.Recorder.Writer}
	for _, algorithm := range compared {
		other := newSampledLoad(plan, algorithm, nil)
		t.comparisonLoads = append(t.comparisonLoads, other)
		writers = append(writers, other.Recorder.Writer)
	}
	return sim.NewModel(plan, t, writers...)
}

type simulation struct {
	selectedLoad    *sampledLoad   // uses the algorithm in the current knobs
	comparisonLoads []*sampledLoad // one for each algorithm
}

// nextLoad returns the load with the earliest next event, and the time of that event.
func (t *simulation) nextLoad() (*sampledLoad, time.Duration) {
	first, at := t.selectedLoad, t.selectedLoad.NextEventTime()
	for _, other := range t.comparisonLoads {
		if next := other.NextEventTime(); next < at {
			first, at = other, next
		}
	}
	return first, at
}

func (t *simulation) NextEventTime() time.Duration {
	_, at := t.nextLoad()
	return at
}

func (t *simulation) Step(at, wakeTime time.Duration) {
	first, _ := t.nextLoad()
	first.Step(at, wakeTime)
}

// StepUntil implements [sim.BatchStepper]. The loads share no state, so each has a goroutine.
func (t *simulation) StepUntil(until time.Duration) {
	var group sync.WaitGroup
	for _, other := range t.comparisonLoads {
		group.Go(func() { other.stepUntil(until) })
	}
	t.selectedLoad.stepUntil(until)
	group.Wait()
}

func (t *simulation) Apply(u rule.Update) {
	t.selectedLoad.applyUpdate(u, ParamsOf(u.Knobs).Limiter)
	for i, other := range t.comparisonLoads {
		other.applyUpdate(u, rule.Algorithm(i))
	}
}

func (t *simulation) EndTime() time.Duration {
	end := t.selectedLoad.EndTime()
	for _, other := range t.comparisonLoads {
		end = max(end, other.EndTime())
	}
	return end
}

func (t *simulation) Snapshot(result *trace.Trace) {
	var comparison []trace.Lane
	for i, other := range t.comparisonLoads {
		lane := other.snapshot(result, nil)
		lane.Name = rule.Algorithm(i).String()
		comparison = append(comparison, lane)
	}
	result.Lanes = []trace.Lane{t.selectedLoad.snapshot(result, comparison)}
}
