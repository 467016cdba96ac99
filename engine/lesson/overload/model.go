package overload

import (
	"sync"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// NewModel simulates the clients and the server until the plan's duration. A change's Stall stalls the server, and its
// Burst adds that many requests at once. The trace has one lane, and the same load under each policy: see [ComparisonOf].
func NewModel(plan engine.Plan) *sim.Model { return newSimulation(plan, PolicyCount).newModel(plan) }

// NewSingleModel is [NewModel] without the comparison of policies.
func NewSingleModel(plan engine.Plan) *sim.Model { return newSimulation(plan, 0).newModel(plan) }

// A simulation is the system under the current knobs, followed by one for each compared policy.
type simulation struct {
	systems    []*system
	hasNoQueue bool // at the start of the run
	endTime    time.Duration
}

// newSimulation returns a simulation that compares the first policyCount policies.
func newSimulation(plan engine.Plan, policyCount Policy) *simulation {
	config := ConfigOf(plan.Knobs)
	primary := newSystem("server", plan)
	primary.isDetailed = true
	m := &simulation{systems: []*system{primary}, hasNoQueue: config.Queue.IsBounded && config.Queue.MaxLength == 0, endTime: plan.Pacing().EndTime()}
	for policy := range policyCount {
		compared := newSystem(policy.String(), plan)
		compared.configure(policy.buildConfig(config, m.hasNoQueue))
		m.systems = append(m.systems, compared)
	}
	return m
}

func (m *simulation) newModel(plan engine.Plan) *sim.Model {
	var writers []*recorder.LaneWriter
	for _, s := range m.systems {
		writers = append(writers, s.writer)
	}
	return sim.NewModel(plan, m, writers...)
}

// NextEventTime implements [sim.Simulation].
func (m *simulation) NextEventTime() time.Duration {
	next := rule.Never
	for _, s := range m.systems {
		next = min(next, s.nextEventTime())
	}
	if next >= m.endTime {
		return rule.Never
	}
	return next
}

// Step implements [sim.Simulation]. It executes every event at now.
func (m *simulation) Step(now, _ time.Duration) {
	for _, s := range m.systems {
		s.stepUntil(now + 1)
	}
}

// StepUntil implements [sim.BatchStepper]. The systems share no state, so each has a goroutine.
func (m *simulation) StepUntil(until time.Duration) {
	until = min(until, m.endTime)
	var group sync.WaitGroup
	for _, s := range m.systems[1:] {
		group.Go(func() { s.stepUntil(until) })
	}
	m.systems[0].stepUntil(until)
	group.Wait()
}

// Apply implements [sim.Simulation].
func (m *simulation) Apply(u rule.Update) {
	config := ConfigOf(u.Knobs)
	m.systems[0].apply(u, config)
	for i, s := range m.systems[1:] {
		s.apply(u, Policy(i).buildConfig(config, m.hasNoQueue))
	}
}

// EndTime implements [sim.Simulation].
func (m *simulation) EndTime() time.Duration { return m.endTime }

// Snapshot implements [sim.Simulation].
func (m *simulation) Snapshot(t *trace.Trace) {
	var comparison []ComparedLane
	for i, s := range m.systems[1:] {
		comparison = append(comparison, ComparedLane{Policy(i), s.config, s.snapshotLane(t, nil)})
	}
	t.Lanes = []trace.Lane{m.systems[0].snapshotLane(t, comparison)}
}
