package pace

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/screen"
)

// A stallInterval is a period in which a loop could not start an iteration.
type stallInterval struct {
	from, to         time.Duration
	duration         time.Duration // measured up to the cursor; 0 if the stall was inferred from frames
	isGeneratorStall bool
	isOngoing        bool
}

// A catchUpBurst is a sequence of iterations with no sleep before them.
type catchUpBurst struct {
	from, to       time.Duration
	iterationCount int64
	isTruncated    bool // the trace no longer retains the start of the burst
}

// findStallsAndBursts sets l.stalls and l.bursts to those that overlap the time range between from and the cursor.
func (l *loopState) findStallsAndBursts(v screen.View, from time.Duration) {
	if l.lane.RetainsAllEvents(from, v.At) {
		l.scanItems(v, from)
	} else {
		l.scanFrames(v, from)
	}
	for blockedPeriod := range l.lane.BlockedIntervalsIn(0, v.At) {
		if blockedPeriod.Cause == rule.ByGenerator && blockedPeriod.To > from {
			l.stalls = append(l.stalls, stallInterval{blockedPeriod.From, blockedPeriod.To, blockedPeriod.To - blockedPeriod.From, true, blockedPeriod.To >= v.At})
		}
	}
	slices.SortFunc(l.stalls, func(a, b stallInterval) int { return cmp.Compare(a.to, b.to) })
	l.bursts = slices.DeleteFunc(l.bursts, func(b catchUpBurst) bool { return b.to <= from })
}

// scanItems finds stalls and bursts in the lane's individual items.
func (l *loopState) scanItems(v screen.View, from time.Duration) {
	items := l.lane.Items
	first := max(sort.Search(len(items), func(i int) bool { return items[i].End >= from })-1, 0)
	for first > 0 && items[first].Start == items[first-1].End {
		first--
	}
	lastEnd := time.Duration(-1)
	for _, part := range [...][]trace.Item{items[first:], l.lane.OpenItems} {
		for i := range part {
			item := &part[i]
			if item.Start >= v.At {
				break
			}
			end := min(item.End, v.At)
			if item.IsStalled && end > from {
				l.stalls = append(l.stalls, stallInterval{from: item.Start, to: end, duration: computeStallDuration(v, item), isOngoing: item.End >= v.At})
			}
			if item.Start == lastEnd {
				truncated := l.lane.RetainedFrom > 0 && len(items) > 0 && lastEnd == items[0].End
				l.addBurst(catchUpBurst{item.Start, end, 1, truncated})
			}
			lastEnd = item.End
		}
	}
}

// computeStallDuration returns how long item has been stalled. A hiccup replaces the work time; any other stall adds to it.
func computeStallDuration(v screen.View, item *trace.Item) time.Duration {
	k := v.Trace.KnobsAt(item.Start)
	elapsed := min(item.End, v.At) - item.Start - pace.ParamsOf(k).Overhead
	if elapsed == pace.ParamsOf(k).Hiccup {
		return elapsed
	}
	return max(elapsed-k.WorkOf(v.Settings.Seed, item.N), 0)
}

// isBurstFrame reports whether at least 99% of the iterations started between the frames before and f had no preceding
// sleep.
func isBurstFrame(before, f *trace.Frame) bool {
	noSleep := pace.FrameStateOf(*f).NoSleepCount - pace.FrameStateOf(*before).NoSleepCount
	return noSleep > 0 && float64(noSleep) >= 0.99*float64(f.Started-before.Started)
}

// scanFrames infers stalls and bursts from frame counters when the trace does not retain every item.
func (l *loopState) scanFrames(v screen.View, from time.Duration) {
	frames := l.lane.FramesIn(0, v.At)
	first := max(len(l.lane.FramesIn(0, from))-1, 0)
	for first > 0 && (isBurstFrame(&frames[first-1], &frames[first]) || frames[first].Started == frames[first-1].Started) {
		first--
	}
	for i := first + 1; i < len(frames); i++ {
		before, f := &frames[i-1], &frames[i]
		noSleep := pace.FrameStateOf(*f).NoSleepCount - pace.FrameStateOf(*before).NoSleepCount
		switch {
		case f.Started == before.Started && pace.FrameStateOf(*f).BusyTime-pace.FrameStateOf(*before).BusyTime == f.At-before.At:
			if n := len(l.stalls); n == 0 || l.stalls[n-1].to != before.At {
				l.stalls = append(l.stalls, stallInterval{from: before.At})
			}
			stall := &l.stalls[len(l.stalls)-1]
			stall.to = f.At
			stall.isOngoing = i == len(frames)-1
		case isBurstFrame(before, f):
			l.addBurst(catchUpBurst{before.At, f.At, noSleep, i == 1 && pace.FrameStateOf(*before).NoSleepCount > 0})
		case len(l.bursts) > 0 && l.bursts[len(l.bursts)-1].to == before.At:
			l.bursts[len(l.bursts)-1].iterationCount += noSleep // the burst ended within this frame
		}
	}
	l.stalls = slices.DeleteFunc(l.stalls, func(s stallInterval) bool { return s.to <= from })
}

// addBurst merges b into the last burst if they are contiguous, and otherwise appends it.
func (l *loopState) addBurst(b catchUpBurst) {
	if n := len(l.bursts); n > 0 && l.bursts[n-1].to == b.from {
		l.bursts[n-1].to = b.to
		l.bursts[n-1].iterationCount += b.iterationCount
		return
	}
	l.bursts = append(l.bursts, b)
}
