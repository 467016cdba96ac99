package record

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// maxReadAheadDuration and maxReadAheadItems limit how far a replay reads ahead of its clock. A replay retains the read-ahead
// data in addition to the history of a live run.
const (
	maxReadAheadDuration = 35 * time.Second
	maxReadAheadItems    = recorder.MinRetainedItems / 2
)

// newReplayModel returns a model that replays a run of plan. readEntry must return the entries in order, and then [io.EOF]
// or the error that prevents further reading.
func newReplayModel(plan engine.Plan, readEntry func() (frameEntry, error)) *sim.Model {
	r := &replaySimulation{
		readEntry: readEntry, result: runResult{isInterrupted: true}, lastFrame: trace.Frame{Summary: &trace.Summary{}},
		frames: recorder.Log[trace.Frame]{MinRetained: recorder.MinRetainedFrames + int(maxReadAheadDuration/trace.FrameDuration) + 1},
		marks:  recorder.Log[trace.Mark]{MinRetained: recorder.MinRetainedMarks},
	}
	r.marks.Add(trace.Mark{Knobs: plan.Knobs})
	r.readAhead(0)
	return sim.NewModel(plan, r)
}

// A replaySimulation is a simulation whose events are the entries of a recording.
type replaySimulation struct {
	readEntry func() (frameEntry, error)
	frames    recorder.Log[trace.Frame]
	items     itemBuffer
	marks     recorder.Log[trace.Mark]
	result    runResult
	err       error // io.EOF after the last entry has been read

	pendingEntries   []frameEntry // entries that have been read and are later than the clock
	pendingItemCount int
	lastFrame        trace.Frame
	maxInFlightAge   time.Duration // age of the oldest item in flight at lastFrame

	stats               []trace.Account    // the latest cumulative statistics before the clock
	latenciesSinceStats []*trace.Latencies // histograms of the frames between the latest statistics and the clock
}

// readAhead reads entries later than now, because an item is recorded when it ends but is drawn from its due time.
func (r *replaySimulation) readAhead(now time.Duration) {
	for r.err == nil && (len(r.pendingEntries) == 0 || r.lastFrame.At < now+maxReadAheadDuration && r.pendingItemCount < maxReadAheadItems) {
		var e frameEntry
		e, r.err = r.readEntry()
		if r.err != nil {
			return
		}
		r.items.add(e.items)
		for _, mark := range e.marks {
			r.marks.Add(mark)
		}
		if e.result != nil {
			r.result = *e.result
		} else {
			r.frames.Add(e.frame)
		}
		r.pendingEntries = append(r.pendingEntries, e)
		r.pendingItemCount += len(e.items)
		r.lastFrame, r.maxInFlightAge = e.frame, e.maxInFlightAge
	}
}

// NextEventTime returns the time at which the next pending entry takes effect.
func (r *replaySimulation) NextEventTime() time.Duration {
	if len(r.pendingEntries) == 0 {
		return rule.Never
	}
	return r.pendingEntries[0].frame.At - 1
}

// Step consumes the next pending entry.
func (r *replaySimulation) Step(now, _ time.Duration) {
	consumed := r.pendingEntries[0]
	r.pendingEntries = r.pendingEntries[1:]
	r.pendingItemCount -= len(consumed.items)
	if consumed.stats != nil {
		r.stats, r.latenciesSinceStats = consumed.stats, nil
	} else if consumed.frame.Latencies != nil {
		r.latenciesSinceStats = append(r.latenciesSinceStats, consumed.frame.Latencies)
	}
	if len(r.latenciesSinceStats) > recorder.MinRetainedFrames {
		r.latenciesSinceStats = []*trace.Latencies{new(trace.MergeLatencies(r.latenciesSinceStats))}
	}
	r.readAhead(now)
}

// Apply does nothing, because a recording cannot be changed.
func (*replaySimulation) Apply(rule.Update) {}

// EndTime returns the time of the last frame, or [rule.Never] while entries remain unread.
func (r *replaySimulation) EndTime() time.Duration {
	if r.err == nil {
		return rule.Never
	}
	return r.lastFrame.At
}

// Snapshot fills t with the replay's current state.
func (r *replaySimulation) Snapshot(t *trace.Trace) {
	lane := trace.Lane{Name: "load", Head: r.lastFrame, Frames: r.frames.Entries(), Items: r.items.snapshot(), Accounts: r.stats}
	if r.items.isTrimmed {
		lane.RetainedFrom = lane.Items[0].End + 1
	}
	if t.Done {
		lane.Head.Cancelled += r.countOverdueItems()
		lane.Accounts = r.computeFinalStats(lane.Head)
		lane.Stages = r.result.stages
		t.Interrupted = r.result.isInterrupted
		t.Verdicts = r.result.verdicts
		t.Traffic = r.result.traffic
		t.Warmup = r.result.warmup
		if !errors.Is(r.err, io.EOF) {
			t.Err = r.err
		}
	}
	t.Lanes = []trace.Lane{lane}
	t.Marks = r.marks.Entries()
}

// countOverdueItems returns the number of items in flight at the last frame that are overdue, relative to the run's measured
// latency.
func (r *replaySimulation) countOverdueItems() int64 {
	f := &r.lastFrame
	count := f.CountExcessInFlight()
	if r.maxInFlightAge > f.Summary.Service.Max+trace.FrameDuration {
		count = max(count, 1)
	}
	return min(count, f.Running())
}

// computeFinalStats returns the statistics at lastFrame, even if the recording is truncated.
func (r *replaySimulation) computeFinalStats(lastFrame trace.Frame) []trace.Account {
	if len(r.latenciesSinceStats) == 0 && (len(r.stats) == 0 || r.stats[0].Counts == lastFrame.Counts) {
		return r.stats
	}
	return advanceStats(r.stats, trace.MergeLatencies(r.latenciesSinceStats), lastFrame)
}

// advanceStats returns a copy of the given statistics with the total advanced to lastFrame. timesSince has the coarse
// histograms of the intervening frames. The total's lag histogram and the per-group statistics are unchanged.
func advanceStats(stats []trace.Account, latenciesSince trace.Latencies, lastFrame trace.Frame) []trace.Account {
	stats = slices.Clone(stats)
	if len(stats) == 0 {
		stats = make([]trace.Account, 1)
	}
	total := &stats[0]
	total.At = lastFrame.At
	total.Counts = lastFrame.Counts
	total.Rates = lastFrame.Summary.Rates
	total.Outcomes = lastFrame.Summary.Outcomes
	total.Response = total.Response.Merge(latenciesSince.Response)
	total.Service = total.Service.Merge(latenciesSince.Service)
	total.Failure = total.Failure.Merge(latenciesSince.Failure)
	return stats
}
