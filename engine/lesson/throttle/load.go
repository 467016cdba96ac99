package throttle

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// A sampledLoad is a simulated workload under one limiter. The limiter's state is sampled at most [recorder.MaxItemsPerFrame]
// times per frame.
type sampledLoad struct {
	*sim.Load
	samples          recorder.Log[LimiterSample]
	latestSample     LimiterSample
	frameSampleCount int
}

func newSampledLoad(plan engine.Plan, algorithm rule.Algorithm, onEnd func(trace.Item)) *sampledLoad {
	plan.MaxLag = 0 // a throttle delays items, and never skips them
	l := &sampledLoad{Load: sim.NewLoad(plan, onEnd)}
	l.Recorder.DrainsBacklog = true
	l.Recorder.Pacer.SetAlgorithm(0, algorithm)
	l.Recorder.Writer.LessonState = func(time.Duration) trace.LessonState { return l.latestSample }
	l.Reschedule()
	l.samples.MinRetained = recorder.MinRetainedItems
	l.recordSample(-1) // the initial state, before any item starts
	return l
}

// Step implements [sim.Simulation].
func (l *sampledLoad) Step(now, wakeTime time.Duration) {
	l.Load.Step(now, wakeTime)
	if l.Recorder.Pacer.StartedCount() > l.latestSample.StartedCount {
		l.recordSample(now)
	}
}

// stepUntil executes every event before until.
func (l *sampledLoad) stepUntil(until time.Duration) {
	for next := l.NextEventTime(); next < until; next = l.NextEventTime() {
		l.Step(next, next)
	}
}

// applyUpdate applies u, and selects algorithm for the rate limit.
func (l *sampledLoad) applyUpdate(u rule.Update, algorithm rule.Algorithm) {
	l.Apply(u)
	if l.Recorder.IsClosed() {
		return
	}
	if pacer := l.Recorder.Pacer; algorithm != pacer.Quota().Algorithm() {
		pacer.SetAlgorithm(u.At, algorithm)
		l.Reschedule()
	}
	l.recordSample(u.At)
}

// recordSample records the limiter's state at now.
func (l *sampledLoad) recordSample(now time.Duration) {
	if now.Truncate(trace.FrameDuration) > l.latestSample.At {
		l.frameSampleCount = 0
	}
	if peak := l.Recorder.MaxWindowCount(); peak > l.latestSample.PeakWindowCount {
		l.latestSample.PeakWindowCount, l.latestSample.PeakTime = peak, now
	}
	l.latestSample.At = now
	l.latestSample.StartedCount = l.Recorder.Pacer.StartedCount()
	l.latestSample.Quota = *l.Recorder.Pacer.Quota()
	l.frameSampleCount++
	if l.frameSampleCount <= recorder.MaxItemsPerFrame {
		l.samples.Add(l.latestSample)
	}
}

// snapshot returns the load's lane at t.Now, with comparison stored in its lesson state.
func (l *sampledLoad) snapshot(t *trace.Trace, comparison []trace.Lane) trace.Lane {
	lane := l.SnapshotLane(t)
	lane.Lesson = laneState{samples: l.samples.Entries(), comparisonLanes: comparison}
	return lane
}
