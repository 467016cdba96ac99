package pace

import (
	"time"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// skipResolution is the range of due times within which skips are merged, which bounds their number at any rate.
const skipResolution = 10 * time.Millisecond

// A loopHistory records a loop's iterations, skips and stalls.
type loopHistory struct {
	iterations recorder.Log[Iteration]
	skips      recorder.Log[Skip]
	stalls     recorder.Log[trace.BlockedInterval]

	openSkip           Skip              // the latest skip, which may still be extended
	isSkipContiguous   bool              // no item has started since openSkip last grew
	lastChangeTime     time.Duration     // time of the last change of knobs
	skippedInIteration rule.SkippedRange // items skipped since the iteration began

	stalledUntil   time.Duration
	totalStallTime time.Duration // total stall time up to stalledUntil
}

func newLoopHistory() loopHistory {
	var h loopHistory
	h.iterations.MinRetained = recorder.MinRetainedItems
	h.skips.MinRetained = recorder.MinRetainedItems
	h.stalls.MinRetained = recorder.MinRetainedMarks
	return h
}

// addSkipped records the items in skipped. An item's skip time is its due time plus maxLag, or the time of the last knob
// change if that is later.
func (h *loopHistory) addSkipped(skipped rule.SkippedRange, maxLag time.Duration) {
	if skipped.Count == 0 {
		return
	}
	h.skippedInIteration = h.skippedInIteration.Merge(skipped)
	hasSameKnobs := h.openSkip.Count > 0 && h.openSkip.At >= h.lastChangeTime && h.openSkip.MaxLag == maxLag
	if hasSameKnobs && (h.isSkipContiguous || skipped.FirstDueTime-h.openSkip.FirstDueTime < skipResolution) {
		h.openSkip.SkippedRange = h.openSkip.Merge(skipped)
	} else {
		if h.openSkip.Count > 0 {
			h.skips.Add(h.openSkip)
		}
		h.openSkip = Skip{SkippedRange: skipped, At: max(skipped.FirstDueTime+maxLag, h.lastChangeTime), MaxLag: maxLag}
	}
	h.isSkipContiguous = true
}

func (h *loopHistory) startIteration() {
	h.isSkipContiguous = false
	h.skippedInIteration = rule.SkippedRange{}
}

// addStall records a generator stall from now for duration.
func (h *loopHistory) addStall(now, duration time.Duration) {
	stall := trace.BlockedInterval{From: max(now, h.stalledUntil), To: now + duration, Cause: rule.ByGenerator}
	if stall.To > stall.From {
		h.stalls.Add(stall)
		h.stalledUntil = stall.To
		h.totalStallTime += stall.To - stall.From
	}
}

// timeWithoutStalls returns the time elapsed before now, minus the total stall time.
func (h *loopHistory) timeWithoutStalls(now time.Duration) time.Duration {
	return max(now, h.stalledUntil) - h.totalStallTime
}

// buildState returns the loop's history. latestSleepDuration is the duration of the sleep before the latest iteration.
func (h *loopHistory) buildState(latestSleepDuration time.Duration) State {
	return State{Iterations: h.iterations.Entries(), Skips: trace.Series[Skip]{Closed: h.skips.Entries(), Open: h.openSkip}, latestSleepDuration: latestSleepDuration}
}
