package pace

import (
	"sort"
	"time"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/screen"
)

// The names of the screen's mouse zones. Each zone's Index is a rule.Loop.
const (
	loopZone       = "loop"
	laneZone       = "lane"
	sleepChartZone = "sleeps"
)

// An iterationState is the iteration that the code panel shows for a loop. Until the iteration has ended, only the
// embedded N and Now fields are set.
type iterationState struct {
	pace.Iteration
	item     trace.Item
	isKnown  bool // false before the first iteration, or if the trace no longer retains the iteration
	hasEnded bool
	isSlow   bool // the work duration is long enough to display the iteration in progress
}

// listCompletedIterations returns the retained iterations of loop that ended before the cursor.
func listCompletedIterations(v screen.View, loop rule.LoopStrategy) []pace.Iteration {
	iterations := pace.StateOf(&v.Trace.Lanes[loop]).Iterations
	return iterations[:sort.Search(len(iterations), func(i int) bool { return iterations[i].End >= v.At })]
}

// findCurrentIteration returns the selected iteration of loop, or the latest if none is selected. An iteration in progress
// is returned only if it is stalled, or is slow and not part of a burst: during a burst, the completed iteration shows
// why the loop did not sleep.
func findCurrentIteration(v screen.View, loop rule.LoopStrategy) iterationState {
	const minVisibleWork = 50 * time.Millisecond
	lane := &v.Trace.Lanes[loop]
	isSlow := v.Knobs().Work >= minVisibleWork
	iteration, found := pace.StateOf(lane).IterationOf(v.SelectedItem)
	if !v.HasSelection || !found || iteration.End >= v.At {
		for item := range lane.ItemsIn(v.At, v.At) {
			if item.Start >= v.At {
				break
			}
			if item.IsStalled || isSlow && (pace.StateOf(lane).SleepDurationBefore(item) > 0 || item.N == 0) {
				return iterationState{Iteration: pace.Iteration{N: item.N, End: v.At}, item: *item, isKnown: true, isSlow: isSlow}
			}
		}
		ended := listCompletedIterations(v, loop)
		if len(ended) == 0 {
			return iterationState{}
		}
		iteration = ended[len(ended)-1]
	}
	i := sort.Search(len(lane.Items), func(i int) bool { return lane.Items[i].N >= iteration.N })
	if i == len(lane.Items) || lane.Items[i].N != iteration.N {
		return iterationState{}
	}
	return iterationState{Iteration: iteration, item: lane.Items[i], isKnown: true, hasEnded: true, isSlow: isSlow}
}

var keyBindings = []screen.KeyBinding{{
	Keys:        key.NewBinding(key.WithKeys("j", "k"), key.WithHelp("j k", "pick the next and the previous turn")),
	FooterHint:  "pick a turn",
	IsAvailable: func(v screen.View) bool { return v.IsPaused && v.IsVisible(codeComponent) },
	Action:      selectAdjacentIteration,
}}

var mouseHandlers = []screen.MouseHandler{
	{ZoneName: loopZone, OnClick: func(c *screen.ActionContext) { c.State.SelectedLane = c.Zone.Index }},
	{ZoneName: laneZone, IsDraggable: true, OnClick: func(c *screen.ActionContext) {
		selectNearestIteration(c, func(t pace.Iteration, at time.Duration) time.Duration { return max(t.TimerStartTime-at, at-t.End) })
	}},
	{ZoneName: sleepChartZone, IsDraggable: true, OnClick: func(c *screen.ActionContext) {
		selectNearestIteration(c, func(t pace.Iteration, at time.Duration) time.Duration { return (t.NextDue - at).Abs() })
	}},
}

// selectAdjacentIteration selects the next iteration, or the previous one for the k key, and moves the cursor if that
// iteration is off screen.
func selectAdjacentIteration(c *screen.ActionContext) {
	v := c.View
	loop := selectedLoop(v)
	iterations := pace.StateOf(&v.Trace.Lanes[loop]).Iterations
	visible := findCurrentIteration(v, loop)
	i := sort.Search(len(iterations), func(i int) bool { return iterations[i].N >= visible.N })
	switch {
	case c.Key == "k":
		i = max(i-1, 0)
	case visible.hasEnded:
		i++
	}
	if i >= len(iterations) {
		c.State.HasSelection = false
		c.Seek(v.At + referenceInterval(v))
		return
	}
	axis, _ := newTimeAxis(v, v.W-4-gutterWidth)
	if iterations[i].End >= v.At || iterations[i].End < axis.From {
		c.Seek(iterations[i].End + 1)
	}
	c.State.SelectedItem = iterations[i].N
	c.State.HasSelection = true
}

// selectNearestIteration pauses playback and selects the iteration with the smallest distance from the time under the
// pointer.
func selectNearestIteration(c *screen.ActionContext, distance func(pace.Iteration, time.Duration) time.Duration) {
	c.State.SelectedLane = c.Zone.Index
	axis, _ := newTimeAxis(c.View, c.Zone.W)
	at := axis.ColumnStart(c.X) + axis.ColumnDuration/2
	iterations := listCompletedIterations(c.View, rule.LoopStrategy(c.Zone.Index))
	if len(iterations) == 0 {
		return
	}
	nearest := iterations[0]
	for _, iteration := range iterations {
		if distance(iteration, at) < distance(nearest, at) {
			nearest = iteration
		}
	}
	c.Pause()
	c.State.SelectedItem = nearest.N
	c.State.HasSelection = true
}
