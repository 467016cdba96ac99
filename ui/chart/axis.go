package chart

import (
	"math"
	"strconv"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/ui/theme"
)

// RoundUpDuration returns the smallest round duration, such as 200ms, 30s or 2h, that is at least d.
func RoundUpDuration(d time.Duration) time.Duration {
	const day = 24 * time.Hour
	if d <= 10*time.Second {
		return time.Duration(math.Round(NiceCeiling(float64(d))))
	}
	for _, candidate := range []time.Duration{
		20 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute,
		30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	} {
		if d <= candidate {
			return candidate
		}
	}
	return day * time.Duration(min(NiceCeiling(float64(d)/float64(day)), 10_000))
}

// A TimeAxis maps times to columns. Column boundaries are multiples of Step, so a chart keeps its shape as it scrolls.
type TimeAxis struct {
	From           time.Duration // the start time of the first column
	ColumnDuration time.Duration // the duration of one column
	ColumnCount    int
}

// NewScrollingAxis returns an axis that starts at 0 and, once full, scrolls to keep now in its last column.
func NewScrollingAxis(now, step time.Duration, columns int) TimeAxis {
	columns = max(columns, 1)
	step = min(max(step, time.Microsecond), math.MaxInt64/4/time.Duration(columns))
	first := max(now-1, 0)/step + 1 - time.Duration(columns)
	return TimeAxis{max(first, 0) * step, step, columns}
}

// Column returns the column that contains t: -1 if t is before the axis, and a.Columns if t is after it.
func (a TimeAxis) Column(t time.Duration) int {
	if t < a.From {
		return -1
	}
	return int(min((t-a.From)/a.ColumnDuration, time.Duration(a.ColumnCount)))
}

// Position returns the position of t in fractional columns, as [Canvas.DrawSegment] expects.
func (a TimeAxis) Position(t time.Duration) float64 {
	return float64(t-a.From) / float64(a.ColumnDuration)
}

// ColumnStart returns the time at which column begins.
func (a TimeAxis) ColumnStart(column int) time.Duration {
	return a.From + time.Duration(column)*a.ColumnDuration
}

// End returns the time at which the last column ends.
func (a TimeAxis) End() time.Duration { return a.ColumnStart(a.ColumnCount) }

// SubdivideColumns returns an axis over the same interval with each column divided into n.
func (a TimeAxis) SubdivideColumns(n int) TimeAxis {
	return TimeAxis{a.From, a.ColumnDuration / time.Duration(n), a.ColumnCount * n}
}

// DrawLabels draws tick labels at round times in the blank cells of the first row of c.
func (a TimeAxis) DrawLabels(c Canvas) {
	interval := RoundUpDuration(a.ColumnDuration * time.Duration(max(9, len(formatTickLabel(a.End(), a.ColumnDuration))+3)))
	for t := (a.From + interval - 1) / interval * interval; t < a.End(); t += interval {
		x, label := a.Column(t), "╵"+formatTickLabel(t, interval)
		if from := max(x-1, 0); x+TextWidth(label) <= c.W && c.IsBlank(from, 0, min(x+TextWidth(label)+1, c.W)-from) {
			c.DrawText(x, 0, label, theme.Label)
		}
	}
}

func formatTickLabel(t, interval time.Duration) string {
	if t >= 100*time.Second && interval >= time.Second {
		return format.ExactDuration(t.Truncate(time.Second))
	}
	decimals := max(0, int(math.Ceil(-math.Log10(interval.Seconds())-1e-9)))
	return strconv.FormatFloat(t.Seconds(), 'f', decimals, 64) + "s"
}
