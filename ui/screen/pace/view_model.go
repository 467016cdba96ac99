package pace

import (
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// A viewModel holds the state that the panels of one frame share.
type viewModel struct {
	screen.View
	axis            chart.TimeAxis
	showsIterations bool         // each iteration fits on the axis and is retained in the trace
	loops           []*loopState // the visible loops
	activeLoop      *loopState
}

// A loopState is the state of one loop at the cursor.
type loopState struct {
	rule.LoopStrategy
	lane                  *trace.Lane
	frame                 trace.Frame
	backlog, skippedCount int64
	iteration             iterationState // the iteration that the code panel shows
	stalls                []stallInterval
	bursts                []catchUpBurst
}

// newViewModel computes the state of every visible loop for a time axis of the given number of columns.
func newViewModel(v screen.View, columns int) *viewModel {
	s := &viewModel{View: v}
	s.axis, s.showsIterations = newTimeAxis(v, columns)
	if v.IsGuided {
		// When a tour pauses at the end of an iteration, the caption explains that iteration, so the next iteration is not
		// drawn.
		if iteration := findCurrentIteration(v, selectedLoop(v)); iteration.hasEnded && iteration.End == v.At-1 {
			s.At = iteration.End
		}
	}
	for _, index := range v.VisibleLanes() {
		loop := newLoopState(s.View, rule.LoopStrategy(index))
		loop.iteration = findCurrentIteration(v, loop.LoopStrategy)
		loop.findStallsAndBursts(s.View, s.axis.From)
		s.loops = append(s.loops, loop)
		if loop.LoopStrategy == selectedLoop(v) {
			s.activeLoop = loop
		}
	}
	return s
}

// newLoopState returns loop's state at the cursor. The backlog and the skip count are recomputed, because a lane's
// counts between frames exclude skipped items.
func newLoopState(v screen.View, loop rule.LoopStrategy) *loopState {
	l := &loopState{LoopStrategy: loop, lane: &v.Trace.Lanes[loop]}
	l.frame = l.lane.StateAt(v.At)
	scheduleLane := &v.Trace.Lanes[rule.CatchUp]
	from, to := scheduleLane.FrameAt(v.At).At, l.frame.At
	due := max(l.frame.Due, scheduleLane.StateAt(to).Due+pace.StateOf(scheduleLane).CountSkippedIn(from, max(from, to), rule.Never))
	l.skippedCount = l.frame.Skipped + pace.StateOf(l.lane).CountSkippedIn(0, to, to) - pace.StateOf(l.lane).CountSkippedIn(0, to, from)
	l.backlog = max(due-l.frame.Started-l.skippedCount, 0)
	for skip := range pace.StateOf(l.lane).SkipsIn(0, to) { // an iteration stays in the backlog until it is skipped
		next := int64(sort.Search(int(skip.Count), func(i int) bool { return skip.SkippedAt(int64(i)) >= to }))
		if next < skip.Count {
			l.frame.ScheduleLag = max(l.frame.ScheduleLag, to-skip.Due(next))
			break
		}
	}
	return l
}

// wakeTimeLabel returns the label for the end of the loop's sleep. Only the catch-up loop has a due time.
func (l *loopState) wakeTimeLabel() string {
	if l.LoopStrategy == rule.CatchUp {
		return "due"
	}
	return "wake"
}

// referenceInterval returns the arrival interval at the latest rate change. This interval determines the chart scales, and
// is constant during a ramp.
func referenceInterval(v screen.View) time.Duration {
	marks := v.Trace.MarksUpTo(v.At)
	return min(max(marks[len(marks)-1].Knobs.Rate.Interval(), 1), time.Hour)
}

// newTimeAxis returns the timeline's axis, and whether iterations can be drawn individually. At common rates the arrival
// interval is an integer number of columns, so that periodic iterations are evenly spaced on screen.
func newTimeAxis(v screen.View, columns int) (chart.TimeAxis, bool) {
	const baseInterval = 100 * time.Millisecond
	interval := referenceInterval(v)
	columnsPerIteration := time.Duration(min(max(columns/36, 2), 4))
	span := max(baseInterval/columnsPerIteration, interval/(columnsPerIteration+1)) * time.Duration(max(columns, 1))
	if v.IsGuided && interval >= baseInterval { // tour scenes assume about 24 visible iterations at any width
		span = interval / time.Duration(max(columns/24, 3)) * time.Duration(max(columns, 1))
	}
	step := max(v.ZoomedColumnDuration(span, columns), time.Microsecond)
	// The axis extends past the cursor to show the next due time and its label.
	lookahead := min(interval+4*step, step*time.Duration(columns/4))
	axis := chart.NewScrollingAxis(v.At+lookahead, step, columns)
	isComplete := axis.ColumnDuration <= interval
	for i := range v.Trace.Lanes {
		isComplete = isComplete && v.Trace.Lanes[i].RetainsAllEvents(axis.From, v.At)
	}
	if isComplete {
		return axis, true
	}
	return v.FrameAlignedAxis(span, columns), false
}

// buildSamplingAxis returns the time axis shifted slightly later, so that rounding does not assign a column narrower than a
// trace frame to the preceding frame.
func (s *viewModel) buildSamplingAxis() chart.TimeAxis {
	axis := s.axis
	axis.From += min(axis.ColumnDuration, trace.FrameDuration) / 4
	return axis
}

// iterationsPerDot returns the number of backlog iterations that one dot represents, which is 1 at rates up to 50/s.
func (s *viewModel) iterationsPerDot() int64 {
	const maxCountableRate = 50 // per second
	rate := 1 / referenceInterval(s.View).Seconds()
	if rate <= maxCountableRate {
		return 1
	}
	return int64(chart.NiceCeiling(rate / 20))
}

// isIterationHighlighted reports whether the selected loop's current iteration is highlighted in every panel. The result is
// false during normal playback, where the highlight would flicker.
func (s *viewModel) isIterationHighlighted() bool {
	if !s.activeLoop.iteration.isKnown || !s.IsVisible(codeComponent) || !s.IsVisible(variableValuesComponent) {
		return false
	}
	return s.HasSelection || s.IsPaused || len(s.loops) == 1 && s.activeLoop.iteration.isSlow
}

// columnRange returns the columns [x, end) nearest to the time range [from, to). The range is at least one column
// wide.
func (s *viewModel) columnRange(from, to time.Duration) (x, end int) {
	x = int(math.Round(max(s.axis.Position(from), 0)))
	return x, max(int(math.Round(min(s.axis.Position(to), float64(s.axis.ColumnCount)))), x+1)
}
