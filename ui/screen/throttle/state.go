package throttle

import (
	"cmp"
	"slices"
	"time"

	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/screen"
)

// A pipelineState is the state of the queue and both limits at the cursor.
type pipelineState struct {
	trace.Frame
	limits    rule.Limits
	quota     quotaState
	blockedBy rule.Cause // the cause that blocks the head of the queue

	// waitingItems and running hold the retained items, which are only a sample in a high-rate run.
	waitingItems, runningItems []*trace.Item // sorted by item number
}

// A quotaState is the state of one rate limiter at an instant.
type quotaState struct {
	throttle.LimiterState
	sampleTime   time.Duration
	limit        int
	countedItems []*trace.Item // the items started in the window, oldest first; nil unless all are retained
}

func compareItemNumbers(a, b *trace.Item) int { return cmp.Compare(a.N, b.N) }

// computePipelineState returns the pipeline's state at the cursor.
func computePipelineState(v screen.View) pipelineState {
	lane := &v.Trace.Lanes[0]
	s := pipelineState{Frame: lane.StateAt(v.At), limits: v.Knobs().Limits, quota: computeQuotaState(v, lane, throttle.ParamsOf(v.Knobs()).Limiter)}
	for item := range lane.ItemsIn(v.At, v.At) {
		if item.Start >= v.At {
			s.waitingItems = append(s.waitingItems, item)
		} else if item.End >= v.At {
			s.runningItems = append(s.runningItems, item)
		}
	}
	slices.SortFunc(s.waitingItems, compareItemNumbers)
	slices.SortFunc(s.runningItems, compareItemNumbers)
	if len(s.waitingItems) > 0 && s.waitingItems[0].N != s.Started+s.Skipped && !lane.RetainsAllEvents(v.At, v.At+trace.FrameDuration) {
		s.waitingItems = nil // the trace did not retain the head of the queue
	}
	if s.Backlog() > 0 {
		s.blockedBy = cmp.Or(lane.BlockingCauseAt(v.At), s.inferBlockingCause()) // a recording does not store blocking causes
	}
	if s.blockedBy == rule.ByGenerator && s.ScheduleLag < minStallLag {
		s.blockedBy = rule.NotHeld
	}
	return s
}

// minStallLag is the smallest generator lag that is reported as a stall.
const minStallLag = 5 * time.Millisecond

// computeQuotaState returns the state of lane's rate limiter at the cursor. limiter is the algorithm to assume if the trace has
// no limiter state.
func computeQuotaState(v screen.View, lane *trace.Lane, limiter rule.Algorithm) quotaState {
	const maxDrawnStarts = 64
	k := v.Knobs()
	q := quotaState{LimiterState: throttle.LimiterStateAt(lane, v.At), sampleTime: v.At, limit: k.QPS}
	hasState := q.Window > 0
	blocked := lane.BlockingCauseAt(v.At) == rule.ByQPS
	if hasState && blocked && !q.isExhausted() { // quota is released exactly at the cursor, and only earlier events are shown
		q.sampleTime--
		q.LimiterState = throttle.LimiterStateAt(lane, q.sampleTime)
	}
	if !hasState {
		q.LimiterState = throttle.LimiterState{
			Algorithm: limiter, Window: cmp.Or(k.Window, time.Second), SlidingWindowCount: lane.FrameAt(v.At).WindowCount, Tokens: float64(k.QPS),
		}
	}
	if k.QPS == 0 {
		q.Algorithm = rule.SlidingWindow
	}
	if blocked && q.Algorithm == rule.SlidingWindow {
		q.SlidingWindowCount = max(q.SlidingWindowCount, k.QPS) // the frame's count can predate the blocking
	}
	if q.Algorithm == rule.TokenBucket || q.usedCount() > maxDrawnStarts || !lane.RetainsAllEvents(q.windowStart(), v.At) {
		return q
	}
	for item := range lane.ItemsIn(q.windowStart(), v.At) {
		if item.Start >= q.windowStart() && item.Start < v.At {
			q.countedItems = append(q.countedItems, item)
		}
	}
	slices.SortFunc(q.countedItems, compareItemNumbers)
	if !hasState && !blocked && !v.IsReplay {
		q.SlidingWindowCount = len(q.countedItems) // the frame's count can be up to one frame out of date
	}
	if len(q.countedItems) != q.usedCount() {
		q.countedItems = nil
	}
	return q
}

// windowStart returns the start time of the current window.
func (q quotaState) windowStart() time.Duration {
	if q.Algorithm == rule.FixedWindow {
		return q.FixedWindowStart
	}
	return q.sampleTime - q.Window + 1
}

// usedCount returns the number of starts in the current window.
func (q quotaState) usedCount() int {
	if q.Algorithm == rule.FixedWindow {
		return q.FixedWindowCount
	}
	return q.SlidingWindowCount
}

// remainingQuota returns the number of starts that the limiter would allow, including any fraction of a token.
func (q quotaState) remainingQuota() float64 {
	if q.Algorithm == rule.TokenBucket {
		return q.Tokens
	}
	return float64(max(q.limit-q.usedCount(), 0))
}

func (q quotaState) isExhausted() bool { return q.limit > 0 && q.remainingQuota() < 1 }

// timeUntilExpiry returns how much longer item's start counts against the limit.
func (q quotaState) timeUntilExpiry(item *trace.Item) time.Duration {
	if q.Algorithm == rule.FixedWindow {
		return q.FixedWindowStart + q.Window - q.sampleTime
	}
	return item.Start + q.Window - q.sampleTime
}

func (s pipelineState) hasNoFreeSlot() bool {
	return s.limits.Outstanding > 0 && s.Running() >= int64(s.limits.Outstanding)
}

// inferBlockingCause returns what would block a waiting item, inferred only from the counts.
func (s pipelineState) inferBlockingCause() rule.Cause {
	switch {
	case s.hasNoFreeSlot():
		return rule.ByOutstanding
	case s.quota.isExhausted():
		return rule.ByQPS
	}
	return rule.ByGenerator
}
