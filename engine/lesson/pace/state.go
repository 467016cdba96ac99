package pace

import (
	"iter"
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// State holds the iterations and skips of one loop.
type State struct {
	trace.NoEvents
	Iterations []Iteration        // one for each retained item of the lane
	Skips      trace.Series[Skip] // read with [State.SkipsIn]

	latestSleepDuration time.Duration
}

// StateOf returns the state in a lane of the pace lesson, or the zero State for any other lane.
func StateOf(lane *trace.Lane) State {
	state, _ := lane.Lesson.(State)
	return state
}

// FrameState has a loop's totals at the end of a frame.
type FrameState struct {
	trace.NoEvents
	NoSleepCount int64         // iterations that began without a sleep
	BusyTime     time.Duration // total time spent on work
}

// FrameStateOf returns the state in a frame of the pace lesson, or the zero FrameState for any other frame.
func FrameStateOf(f trace.Frame) FrameState {
	state, _ := f.Lesson.(FrameState)
	return state
}

// SleepDurationBefore returns the duration of the sleep before a running or finished item, or 0 if item has not started.
func (st State) SleepDurationBefore(item *trace.Item) time.Duration {
	if item.Start != rule.Never && item.End == rule.Never {
		return st.latestSleepDuration
	}
	iteration, _ := st.IterationOf(item.N)
	return iteration.PreviousSleep
}

// An Iteration holds the values of a loop's variables when it finished item N and computed its sleep.
type Iteration struct {
	N              int64
	PreviousSleep  time.Duration // duration of the sleep before the iteration, excluding generator stalls
	TimerStartTime time.Duration // when the timed block began: the t of [rule.SubtractWork]
	End            time.Duration // when the work ended
	NextDue        time.Duration // scheduled start of the next iteration, after any skipping; may be [rule.Never]
	// Skipped holds the overdue items that the loop skipped after the iteration. Skipped.First is the value of NextDue
	// before the skip.
	Skipped rule.SkippedRange
}

// SleepDuration returns the sleep duration that the loop computed. It is negative if the loop is behind schedule and does not
// sleep.
func (t Iteration) SleepDuration() time.Duration { return t.NextDue - t.End }

// IterationOf returns the iteration that ran item n, or false if it has not ended or is not retained.
func (st State) IterationOf(n int64) (Iteration, bool) {
	i := sort.Search(len(st.Iterations), func(i int) bool { return st.Iterations[i].N >= n })
	if i == len(st.Iterations) || st.Iterations[i].N != n {
		return Iteration{}, false
	}
	return st.Iterations[i], true
}

// A Skip is a sequence of skipped items. Their due times are assumed to be evenly spaced, as they are at a constant
// rate.
type Skip struct {
	rule.SkippedRange
	At     time.Duration // time at which the first item was skipped
	MaxLag time.Duration // each later item was skipped at its due time plus MaxLag, or at At if that is later
}

// Due returns the due time of the skip's item i, counting from 0.
func (s Skip) Due(i int64) time.Duration {
	fraction := float64(i) / float64(max(s.Count-1, 1))
	return s.FirstDueTime + time.Duration(math.Round(fraction*float64(s.LastDueTime-s.FirstDueTime)))
}

// SkippedAt returns when the skip's item i was skipped.
func (s Skip) SkippedAt(i int64) time.Duration { return max(s.At, s.Due(i)+s.MaxLag) }

func (s Skip) countDueBefore(t time.Duration) int64 {
	return int64(sort.Search(int(s.Count), func(i int) bool { return s.Due(int64(i)) >= t }))
}

// SkipsIn yields the skips that overlap the due times [from, to).
func (st State) SkipsIn(from, to time.Duration) iter.Seq[Skip] {
	return func(yield func(Skip) bool) {
		for s := range st.Skips.EntriesFrom(func(s Skip) bool { return s.LastDueTime >= from }) {
			if s.FirstDueTime >= to || !yield(s) {
				return
			}
		}
	}
}

// CountSkippedIn counts the items that were due in [from, to) and had been skipped before at.
func (st State) CountSkippedIn(from, to, at time.Duration) (count int64) {
	for s := range st.SkipsIn(from, to) {
		if s.At < at {
			count += max(0, s.countDueBefore(min(to, at-s.MaxLag))-s.countDueBefore(from))
		}
	}
	return count
}
