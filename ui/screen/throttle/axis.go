package throttle

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// maxShortListItems is the length of the longest item list that the timeline shows in full.
const maxShortListItems = 40

// hasShortItemList reports whether the run has an explicit list of at most maxShortListItems items.
func hasShortItemList(v screen.View) bool {
	return len(v.Settings.Offers) > 0 && v.Trace.Lanes[0].Head.Due <= maxShortListItems && len(v.Settings.Offers) <= maxShortListItems
}

// buildTimeAxis returns an axis scaled to the run. For a continuous stream, it spans at least the given number of items.
func (f *viewModel) buildTimeAxis(columns, items int) chart.TimeAxis {
	k := f.Knobs()
	work := f.estimateServiceTime()
	duration := max(4*work, time.Millisecond)
	if len(f.Settings.Offers) == 0 {
		duration = max(duration, time.Duration(items)*f.ArrivalInterval()+work)
	}
	if k.QPS > 0 {
		duration = max(duration, 4*k.Window)
	}
	if len(f.Settings.Offers) == 0 {
		duration = f.ShrinkInitialSpan(duration, columns, 2*max(work, k.Window, f.ArrivalInterval()))
	}
	if hasShortItemList(f.View) {
		duration = f.estimateListDuration()
		var from time.Duration
		if f.IsGuided {
			from = f.lastChangeTime()
		}
		for duration < f.At-from-time.Millisecond {
			duration += duration / 2
		}
	}
	// An integer number of columns per tick keeps the ticks evenly spaced.
	step := max(f.ZoomedColumnDuration(duration, columns), time.Microsecond)
	tickInterval := chart.RoundUpDuration(8 * step)
	return chart.NewScrollingAxis(f.At, tickInterval/(tickInterval/step), columns)
}

// estimateListDuration estimates the time to complete the listed items under the run's initial limits.
func (f *viewModel) estimateListDuration() time.Duration {
	s := f.Settings
	var total, maxDuration, last, end time.Duration
	for _, offer := range s.Offers {
		total += offer.Length
		maxDuration = max(maxDuration, offer.Length)
		last = max(last, offer.At)
		end = max(end, offer.At+offer.Length)
	}
	if s.Outstanding > 0 {
		end = max(end, last+total/time.Duration(s.Outstanding))
	}
	if s.QPS > 0 {
		end = max(end, time.Duration((len(s.Offers)-1)/s.QPS)*s.Window+maxDuration, s.Window)
	}
	if len(s.Challenge.Goals) > 0 && s.Annotation.PlayDuration > 0 { // every attempt at a challenge uses the same scale
		end = s.Annotation.PlayDuration
	}
	return max(end+end/10, time.Millisecond)
}

// estimateServiceTime returns the approximate service time of an item. The value is rounded or taken from the settings,
// so that it is stable between frames.
func (f *viewModel) estimateServiceTime() time.Duration {
	if len(f.Settings.Offers) > 0 {
		return slices.MaxFunc(f.Settings.Offers, func(a, b rule.Offer) int { return cmp.Compare(a.Length, b.Length) }).Length
	}
	if f.Settings.Kind == kinds.Throttle {
		return f.Knobs().Work
	}
	return chart.RoundUpDuration(max(f.state.Summary.Service.P50, f.state.Summary.Failure.Min, time.Microsecond))
}

// findNearestColumn returns the first column whose centre is at or after t, clamped to [0, axis.Columns].
func findNearestColumn(axis chart.TimeAxis, t time.Duration) int {
	return int(min(max(math.Round(axis.Position(t)), 0), float64(axis.ColumnCount)))
}

// sampleBlockingCauses returns what blocked the queue at the centre of each column. A column's cause does not change in
// later frames.
func sampleBlockingCauses(lane *trace.Lane, axis chart.TimeAxis) []rule.Cause {
	causes := make([]rule.Cause, axis.ColumnCount)
	for x := range causes {
		causes[x] = lane.BlockingCauseAt(axis.ColumnStart(x) + axis.ColumnDuration/2)
	}
	return causes
}

// drawWindowBoundaries draws a vertical line through the blank cells of c at the start of each fixed window on axis.
func drawWindowBoundaries(c chart.Canvas, axis chart.TimeAxis, window time.Duration) {
	if window < 3*axis.ColumnDuration {
		return
	}
	for t := axis.From.Truncate(window) + window; t < axis.End(); t += window {
		x := axis.Column(t)
		for y := range c.H {
			if c.IsBlank(x, y, 1) {
				c.SetGlyph(x, y, '┊', theme.Label)
			}
		}
	}
}
