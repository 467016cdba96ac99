package screen

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// percentileGutterWidth is the width of the y-axis labels, in columns.
const percentileGutterWidth = 7

// maxPercentileNines is the maximum of the percentile axis, as a number of nines: 1 is p90, 2 is p99 and 3 is p99.9.
const maxPercentileNines = 3

var percentileTicks = [...]struct {
	name  string
	nines float64
}{{"p0", 0}, {"p50", math.Log10(2)}, {"p90", 1}, {"p99", 2}, {"p99.9", maxPercentileNines}}

// BuildDistributionCurve returns a percentile curve through the minimum, p50, p90, p99 and p99.9 of d, in nanoseconds.
func BuildDistributionCurve(d trace.Distribution) (s chart.Series) {
	if d.Count == 0 {
		return s
	}
	for i, latency := range [...]time.Duration{d.Min, d.P50, d.P90, d.P99, d.P999} {
		s.X = append(s.X, percentileTicks[i].nines)
		s.Y = append(s.Y, float64(latency))
	}
	return s
}

// BuildHistogramCurve returns a percentile curve of histogram, in nanoseconds, with points+1 values evenly spaced on the
// percentile axis.
func BuildHistogramCurve(histogram trace.Histogram, points int) (s chart.Series) {
	count := histogram.Count()
	rank := func(pointIndex int) int64 {
		return trace.PercentileRank(100-100*math.Pow(10, -maxPercentileNines*float64(pointIndex)/float64(points)), count)
	}
	s.Y = make([]float64, 0, points+1)
	var cumulativeCount, nextRank int64
	for latency, n := range histogram.All() {
		for cumulativeCount += n; len(s.Y) <= points && nextRank <= cumulativeCount; nextRank = rank(len(s.Y)) {
			s.Y = append(s.Y, float64(latency))
		}
	}
	return s
}

// DrawPercentileAxes draws a percentile x axis and a y axis with the given scale, and returns the plot inside them.
func DrawPercentileAxes(c chart.Canvas, scale chart.Scale) chart.Plot {
	labelRow := c.CutBottom(1)
	p := c.DrawAxes(percentileGutterWidth, chart.Scale{Max: maxPercentileNines}, scale)
	for _, percentile := range percentileTicks {
		x, _, _ := p.LocatePoint(percentile.nines, scale.Min)
		if from := min(percentileGutterWidth+x, labelRow.W-len(percentile.name)-1); labelRow.IsBlank(from-1, 0, len(percentile.name)+2) {
			label := "╵" + percentile.name
			if percentile.nines == maxPercentileNines {
				label = percentile.name + "╵"
			}
			labelRow.DrawText(from, 0, label, theme.Label)
		}
	}
	return p
}

// DrawP99Label writes name and p99 next to a curve's p99 point, in the nearest blank row. side is 1 to prefer the rows
// below the point, or -1 to prefer those above.
func DrawP99Label(p chart.Plot, name string, p99 time.Duration, style theme.Style, side int) {
	x, y, _ := p.LocatePoint(2, float64(p99))
	label := name + " " + format.Duration(p99)
	from := x - chart.TextWidth(label)/2
	for _, row := range [...]int{y + side, y - side, y + 2*side, y - 2*side} {
		if p.IsBlank(from, row, chart.TextWidth(label)) {
			p.DrawText(from, row, label, style|theme.Bold)
			return
		}
	}
}
