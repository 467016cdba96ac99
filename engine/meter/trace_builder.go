package meter

import (
	"sync"
	"time"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A TraceBuilder builds traces from a real event stream. One goroutine at a time may add events, through a [Meter]; any
// goroutine may read the trace.
type TraceBuilder struct {
	// Only the goroutine that adds events uses these fields.
	history      timeline
	recentCounts monitor.History
	originTime   int64 // time of the first entry of recentCounts, in epoch ns

	mu              sync.Mutex // guards the fields below
	script          *recorder.Script
	stats           monitor.Stream
	publishedCounts monitor.History
	lastEventTime   time.Time // wall time at which the latest event was published
	isDone          bool
	err             error
}

// NewTraceBuilder returns an empty [TraceBuilder] with the given initial knobs.
func NewTraceBuilder(knobs rule.Knobs) *TraceBuilder {
	return &TraceBuilder{script: recorder.NewScript(knobs, nil), publishedCounts: monitor.History{}}
}

func (b *TraceBuilder) reset() {
	b.history = timeline{}
	b.recentCounts = monitor.History{}
}

func (b *TraceBuilder) addGroup(g eventGroup) {
	b.history.add(g)
	if len(b.recentCounts) == 0 {
		b.originTime = g.timeNs
	} else if last := b.recentCounts[len(b.recentCounts)-1].At; g.timeNs-b.originTime < int64(last) {
		b.originTime = g.timeNs - int64(last) // the log's clock was set back, but trace time must be monotonic
	}
	b.recentCounts = b.recentCounts.Append(monitor.CumulativeCount{At: min(time.Duration(g.timeNs-b.originTime), rule.Never/2), Count: b.recentCounts.Count() + g.count})
}

// addLateGroup adds late events, which appear in the trace only after the stream has ended.
func (b *TraceBuilder) addLateGroup(g eventGroup) { b.history.add(g) }

// Update publishes stats and the events added so far to readers of the trace.
func (b *TraceBuilder) Update(stats monitor.Stream) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recentCounts.Count() != b.publishedCounts.Count() {
		b.publishedCounts = b.recentCounts
		b.lastEventTime = time.Now()
	}
	b.stats = stats
}

// End publishes the complete stream, its final stats, and err, the error that ended it, if any.
func (b *TraceBuilder) End(stats monitor.Stream, err error) {
	counts := b.history.buildCumulativeCounts()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.publishedCounts = counts
	b.stats = stats
	b.isDone = true
	b.err = err
}

// recountWindows returns stats with its window totals recomputed for the current batch size. The caller must hold mu.
func (b *TraceBuilder) recountWindows(stats monitor.Stream) monitor.Stream {
	batch := int64(max(monitor.ParamsOf(*b.script.Knobs()).Batch, 1))
	if b.isDone {
		stats.LateCount = 0
	}
	stats.Totals.Windows = b.publishedCounts.Count() / batch
	stats.Totals.Leftover = b.publishedCounts.Count() % batch
	return stats
}

// Apply updates the knobs and returns time 0. The knobs affect only the view, so the change applies retroactively.
func (b *TraceBuilder) Apply(c rule.Change) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.script.AddChange(rule.Change{Turn: c.Turn})
	b.script.ApplyNextChange(0)
	return 0
}

// Trace returns a snapshot of the stream. Until the stream ends, trace time advances in real time from the latest
// event, so that idle periods are visible.
func (b *TraceBuilder) Trace() *trace.Trace {
	b.mu.Lock()
	defer b.mu.Unlock()
	var now time.Duration
	if n := len(b.publishedCounts); n > 0 {
		now = b.publishedCounts[n-1].At + 1
		if !b.isDone {
			now += time.Since(b.lastEventTime)
		}
	}
	stream := b.recountWindows(b.stats)
	return &trace.Trace{
		Now: now, Lanes: []trace.Lane{monitor.NewLane(now, monitor.State{History: b.publishedCounts, Stream: &stream})}, Marks: b.script.Marks(),
		Done: b.isDone, Err: b.err,
	}
}
