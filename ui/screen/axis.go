package screen

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// ZoomedColumnDuration returns the duration of one column for an axis that covers span at zoom level 0.
func (v View) ZoomedColumnDuration(span time.Duration, columns int) time.Duration {
	const maxStep = 1000 * time.Hour
	return time.Duration(min(math.Ldexp(float64(span)/float64(max(columns, 1)), -v.ZoomLevel), float64(maxStep)))
}

// ShrinkInitialSpan shortens the axis duration span early in a run, so that a wide axis is not mostly blank. span is halved
// while the result is at least the cursor time, lowerBound and three seconds.
func (v View) ShrinkInitialSpan(span time.Duration, columns int, lowerBound time.Duration) time.Duration {
	const minColumns, minSpan = 90, 3 * time.Second
	if columns < minColumns || v.IsGuided || v.Baseline != nil {
		return span
	}
	for span/2 >= max(v.At, minSpan, lowerBound) {
		span /= 2
	}
	return span
}

// RoundedColumnDuration returns [View.ZoomedColumnDuration] rounded to a round duration, such as 25ms or 200ms.
func (v View) RoundedColumnDuration(span time.Duration, columns int) time.Duration {
	return roundUpDuration(v.ZoomedColumnDuration(span, columns) * 9 / 10)
}

// FrameAlignedAxis returns an axis that ends at the cursor, and whose column duration is a multiple or an even fraction of
// the trace's frame length.
func (v View) FrameAlignedAxis(span time.Duration, columns int) chart.TimeAxis {
	step := min(v.ZoomedColumnDuration(span, columns), trace.HistoryDuration/time.Duration(max(columns, 1)))
	if step < trace.FrameDuration {
		step = trace.FrameDuration / min(trace.FrameDuration/max(step, 1), 4)
	} else {
		step = (step + trace.FrameDuration - 1).Truncate(trace.FrameDuration)
	}
	return chart.NewScrollingAxis(v.At, step, columns)
}

// ArrivalInterval returns the time between items at the rate in effect at the cursor, capped at one hour.
func (v View) ArrivalInterval() time.Duration { return min(v.Knobs().Rate.Interval(), time.Hour) }

// AggregateColumns returns one value per column of axis, computed by calling value with the column's frames and the frame
// that precedes them. A column with no frame before the cursor is NaN.
func (v View) AggregateColumns(lane *trace.Lane, axis chart.TimeAxis, value func(previous *trace.Frame, frames []trace.Frame) float64) []float64 {
	values := make([]float64, axis.ColumnCount)
	frames := lane.FramesIn(axis.From-2*trace.FrameDuration, v.At)
	previous := &trace.Frame{}
	first := 0
	for x := range values {
		for first < len(frames) && frames[first].At <= axis.ColumnStart(x) {
			previous = &frames[first]
			first++
		}
		end := first + 1
		for end < len(frames) && frames[end].At <= axis.ColumnStart(x+1) {
			end++
		}
		values[x] = math.NaN()
		if first < len(frames) && frames[first].At-previous.At <= trace.FrameDuration {
			values[x] = value(previous, frames[first:end])
		}
	}
	return values
}

// ComputeColumnMaxima returns the maximum of value over the frames of each column, so that downsampling preserves peaks.
func (v View) ComputeColumnMaxima(lane *trace.Lane, axis chart.TimeAxis, value func(*trace.Frame) float64) []float64 {
	return v.AggregateColumns(lane, axis, func(_ *trace.Frame, frames []trace.Frame) (peak float64) {
		for i := range frames {
			peak = max(peak, value(&frames[i]))
		}
		return peak
	})
}

// ComputeColumnRates returns the per-second increase of the cumulative count in each column.
func (v View) ComputeColumnRates(lane *trace.Lane, axis chart.TimeAxis, count func(*trace.Frame) int64) []float64 {
	return v.AggregateColumns(lane, axis, func(previous *trace.Frame, frames []trace.Frame) float64 {
		last := &frames[len(frames)-1]
		return float64(count(last)-count(previous)) / (last.At - previous.At).Seconds()
	})
}

// DrawTimeAxis draws the labels of axis, with a marker at each change to the run.
func (v View) DrawTimeAxis(c chart.Canvas, axis chart.TimeAxis) {
	limitX := c.W
	for _, mark := range slices.Backward(v.Trace.MarksUpTo(v.At)) {
		x := axis.Column(mark.At)
		if x < 0 {
			break
		}
		if mark.Label == "" || x >= limitX || v.IsGuided {
			continue
		}
		c.SetGlyph(x, 0, '▲', theme.Waiting)
		label := v.formatMarkLabel(mark)
		if x+1+chart.TextWidth(label) >= limitX {
			label, _, _ = strings.Cut(label, ",") // keep only the first of several simultaneous changes
		}
		if width := chart.TextWidth(label); x+1+width < limitX {
			c.DrawText(x+1, 0, label, theme.Waiting)
		} else if limitX == c.W && x >= width {
			x = c.DrawTextRight(x, 0, label, theme.Waiting)
		}
		limitX = x
	}
	axis.DrawLabels(c)
}

// formatMarkLabel returns the axis label of a change to the run.
func (v View) formatMarkLabel(mark trace.Mark) string {
	if rate, ok := strings.CutPrefix(mark.Label, "rate "); ok && mark.Ramp != (rule.Ramp{}) {
		return "ramp to " + rate
	}
	if mark.Label == "stall" && v.Traits.StallName != "" {
		return v.Traits.StallName
	}
	return mark.Label
}

// FormatNanoseconds formats a duration given in nanoseconds, for use as a [chart.Scale] label.
func FormatNanoseconds(ns float64) string { return format.Duration(time.Duration(ns)) }

// RoundUpNanoseconds rounds peak, a duration in nanoseconds, up to a round value for use as an axis maximum.
func RoundUpNanoseconds(peak float64) float64 { return float64(roundUpDuration(time.Duration(peak))) }

// roundUpDuration is like [chart.RoundUpDuration], but also allows 25 between 20 and 50.
func roundUpDuration(d time.Duration) time.Duration {
	rounded := chart.RoundUpDuration(d)
	if half := rounded / 2; half >= d && half%10 == 0 {
		return half
	}
	return rounded
}
