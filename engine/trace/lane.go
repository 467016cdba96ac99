package trace

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Lane is the history of one loop, queue or target.
type Lane struct {
	Name      string
	Head      Frame   // the state at the trace's Now
	Frames    []Frame // one frame per [FrameDuration], oldest first
	Items     []Item  // finished items, in order of End
	OpenItems []Item  // a sample of the running items, then the oldest waiting items

	BlockedIntervals Series[BlockedInterval] // read with [Lane.BlockedIntervalsIn]
	Lesson           LessonState             // nil in a benchmark

	// Accounts holds a benchmark's statistics: the total, and then one element for each group of the mix. They are refreshed
	// about once per second, and are final once the trace is done.
	Accounts []Account
	// Stages are set when the trace is done, if the run's knobs changed.
	Stages []Stage

	// RetainedFrom is the instant from which Items and the lesson's events are retained.
	RetainedFrom time.Duration
}

// FramesIn returns the frames that end in (from, to].
func (l *Lane) FramesIn(from, to time.Duration) []Frame {
	return l.Frames[l.countFramesUpTo(min(from, to)):l.countFramesUpTo(to)]
}

func (l *Lane) countFramesUpTo(t time.Duration) int {
	return sort.Search(len(l.Frames), func(i int) bool { return l.Frames[i].At > t })
}

// FrameAt returns the latest frame that ends at or before t, or an empty frame if there is none.
func (l *Lane) FrameAt(t time.Duration) Frame {
	if t >= l.Head.At {
		return l.Head
	}
	if i := l.countFramesUpTo(t); i > 0 {
		return l.Frames[i-1]
	}
	return Frame{Summary: &Summary{}}
}

// RetainsAllEvents reports whether the lane retains every item and lesson event that ended in [from, to).
func (l *Lane) RetainsAllEvents(from, to time.Duration) bool {
	if max(from, 0) < l.RetainedFrom || l.Head.IsSampled && to > l.Head.At-FrameDuration {
		return false
	}
	frames := l.FramesIn(from, to+FrameDuration)
	for i := range frames {
		if frames[i].IsSampled {
			return false
		}
	}
	return true
}

// ItemsIn yields the retained items that were due before to and had not ended before from.
func (l *Lane) ItemsIn(from, to time.Duration) iter.Seq[*Item] {
	first := sort.Search(len(l.Items), func(i int) bool { return l.Items[i].End >= from })
	return func(yield func(*Item) bool) {
		for _, items := range [...][]Item{l.Items[first:], l.OpenItems} {
			for i := range items {
				if items[i].Due < to && !yield(&items[i]) {
					return
				}
			}
		}
	}
}

// StateAt returns the lane's state at t: the preceding frame, with its item counts advanced to t if all the items are
// retained.
func (l *Lane) StateAt(t time.Duration) Frame {
	f := l.FrameAt(t)
	if f.At >= t || t >= l.Head.At || !l.RetainsAllEvents(f.At, t) {
		return f
	}
	from := f.At
	countIfElapsed := func(instant time.Duration) int64 {
		if from <= instant && instant < t {
			return 1
		}
		return 0
	}
	f.At = t
	f.ScheduleLag = 0
	for item := range l.ItemsIn(from, t) {
		f.Due += countIfElapsed(item.Due)
		f.Started += countIfElapsed(item.Start)
		if item.Failed {
			f.Failed += countIfElapsed(item.End)
		} else {
			f.OK += countIfElapsed(item.End)
		}
		if item.Start >= t {
			f.ScheduleLag = max(f.ScheduleLag, t-item.Due)
		}
	}
	return f
}

// Stretch returns the statistics of the items that ended or were skipped in the frames that end in (from, to]. Its
// histograms are coarse, and it has no lags or outcomes.
func (l *Lane) Stretch(from, to time.Duration) Account {
	frames := l.FramesIn(from, to)
	if from < l.Head.At && l.Head.At <= to && (len(frames) == 0 || frames[len(frames)-1].At < l.Head.At) {
		frames = append(slices.Clip(frames), l.Head)
	}
	if len(frames) == 0 {
		return Account{}
	}
	before := l.FrameAt(frames[0].At - 1)
	if before.At == 0 && frames[0].At > FrameDuration { // the totals before the oldest frame were dropped
		before, frames = frames[0], frames[1:]
	}
	return computeStatsFromFrames(before, frames)
}

// Earliest returns the earliest instant that the trace can show.
func (t *Trace) Earliest() time.Duration {
	if frames := t.Lanes[0].Frames; len(frames) > 0 && frames[0].At > FrameDuration {
		return frames[0].At
	}
	return 0
}

// StepFrom returns the instant just after the event that follows from, or that precedes it if forward is false. The
// result is clamped to the trace's range.
func (t *Trace) StepFrom(from time.Duration, forward bool) time.Duration {
	before, after := t.Earliest(), t.Now
	updateBounds := func(event time.Duration) {
		if instant := event + 1; instant < from {
			before = max(before, instant)
		} else if instant > from {
			after = min(after, instant)
		}
	}
	for i := range t.Lanes {
		lane := &t.Lanes[i]
		for item := range lane.ItemsIn(0, rule.Never) {
			updateBounds(item.Due)
			updateBounds(item.Start)
			updateBounds(item.End)
		}
		if lane.Lesson != nil {
			for at := range lane.Lesson.EventTimes {
				updateBounds(at)
			}
		}
		if lane.RetainedFrom >= from {
			updateBounds(from - FrameDuration)
			updateBounds(from + FrameDuration)
		}
	}
	if forward {
		return after
	}
	return before
}
