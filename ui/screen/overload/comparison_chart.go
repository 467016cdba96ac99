package overload

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// A policyPainter draws the charts of a comparison, which share their scales.
type policyPainter struct {
	*comparison
	showsAttempts bool
	hasGap        bool // a row separates the charts
	axis          chart.TimeAxis
	serviceTimes  []float64 // the mean in each column, in seconds
}

// wasteSmoothingRadius is half the window over which a steady mix of successes and waste is averaged.
const wasteSmoothingRadius = 2 * time.Second

// A columnEdge holds a lane's totals at the boundary between two columns.
type columnEdge struct {
	at time.Duration
	overload.Totals
}

// A policyColumn holds the heights of one column's bars, which all start at 0.
type policyColumn struct{ attempts, work, goodput float64 }

var (
	policyAttemptsStyle = theme.HeatColour(theme.Waiting, 1)
	policyWastedStyle   = theme.HeatColour(theme.Wasted, 3)
)

// The glyphs of the bars in a theme with no colour.
const policyAttemptsGlyph, policyWastedGlyph = '|', 'x'

func (p *policyPainter) buildLegend(c chart.Canvas) []chart.Span {
	goodput, attempts := c.SelectGlyph('■', '█'), selectPolicyGlyph(c, '■', policyAttemptsGlyph)
	if p.isHerd {
		return append(chart.NewLegendEntry(attempts, theme.Waiting, "attempts"), chart.NewLegendEntry(goodput, theme.Work, "successes")...)
	}
	legend := chart.NewLegendEntry(goodput, theme.Work, "goodput")
	if p.lanes[0].totals.Wasted > 0 {
		legend = append(legend, chart.NewLegendEntry(selectPolicyGlyph(c, '■', policyWastedGlyph), policyWastedStyle, "wasted work (client timed out)")...)
	}
	if p.showsAttempts && p.lanes[0].totals.Attempts > p.lanes[0].totals.OK {
		legend = append(legend, chart.NewLegendEntry(attempts, policyAttemptsStyle, "attempts")...)
	}
	if p.hasCapacityLine() {
		legend = append(legend, chart.NewLegendEntry(selectPolicyGlyph(c, '▁', '-'), theme.Label, "capacity")...)
	}
	return legend
}

// setScales sets the time axis for charts of the given width. A column is a whole number of frames.
func (p *policyPainter) setScales(columns int) {
	from, span := p.computeSpan(columns)
	step := p.FrameAlignedAxis(span, columns).ColumnDuration
	p.axis = chart.NewScrollingAxis(p.At, max(step, trace.FrameDuration), columns)
	if p.isHerd && from >= p.Trace.Earliest() {
		p.axis.From = from
	}
	p.serviceTimes = make([]float64, p.axis.ColumnCount)
	for x := range p.serviceTimes {
		p.serviceTimes[x] = p.Trace.KnobsAt(min(p.axis.ColumnStart(x), p.At)).Work.Seconds()
	}
}

// computeColumns returns the lane's rates per second up to the cursor, or for a herd its counts in each column.
// Workers that finish together would make a count of completions ripple, so the work is derived from their busy time, and
// divided between goodput and waste in the proportion of the attempts that it completes.
func (p *policyPainter) computeColumns(lane policyLane) []policyColumn {
	edges := make([]columnEdge, 0, p.axis.ColumnCount+1)
	for x := 0; x <= p.axis.ColumnCount && p.axis.ColumnStart(x-1) < p.At; x++ {
		s := lane.snapshotAt(min(p.axis.ColumnStart(x), p.At))
		edges = append(edges, columnEdge{s.At, s.Totals})
	}
	columns := make([]policyColumn, max(len(edges)-1, 0))
	for x := range columns {
		start, end := &edges[x], &edges[x+1]
		seconds := (end.at - start.at).Seconds()
		if seconds <= 0 || end.at-start.at > 2*p.axis.ColumnDuration { // the frames are not retained
			continue
		}
		if p.isHerd {
			columns[x] = policyColumn{attempts: float64(end.Attempts - start.Attempts), goodput: float64(end.OK - start.OK)}
			continue
		}
		column := &columns[x]
		column.work = float64(end.OK+end.Wasted-start.OK-start.Wasted) / seconds
		if p.serviceTimes[x] > 0 {
			column.work = (end.BusyTime - start.BusyTime).Seconds() / seconds / p.serviceTimes[x]
		}
		if column.work > 0 {
			column.goodput = column.work * computeGoodputFraction(edges, x, int(wasteSmoothingRadius/p.axis.ColumnDuration))
		}
		if p.showsAttempts && start.at >= p.config.Work { // over whole seconds, for the same reason
			earlier := lane.snapshotAt(end.at - (end.at - start.at + time.Second - 1).Truncate(time.Second))
			column.attempts = float64(end.Attempts-earlier.Attempts) / (end.at - earlier.At).Seconds()
		}
	}
	return columns
}

// computeGoodputFraction returns the fraction of the work in column x that succeeds. Where successes and waste alternate
// on both sides of the column, it is the mean over radius columns on each side.
func computeGoodputFraction(edges []columnEdge, x, radius int) float64 {
	isMixed := func(from, to int) bool { return edges[to].OK > edges[from].OK && edges[to].Wasted > edges[from].Wasted }
	first, last := max(x-radius, 0), min(x+radius, len(edges)-1)
	if !isMixed(first, x) || !isMixed(x, last) {
		first, last = x, x+1
	}
	for { // a column with no completion takes the fraction of the next one, or else of the previous one
		successCount, wasteCount := edges[last].OK-edges[first].OK, edges[last].Wasted-edges[first].Wasted
		switch {
		case successCount+wasteCount > 0:
			return float64(successCount) / float64(successCount+wasteCount)
		case last < len(edges)-1:
			last++
		case first > 0:
			first--
		default:
			return 1
		}
	}
}

// computeCapacityRows returns the height of the capacity in a chart of the given height that also shows attempts.
func (p *policyPainter) computeCapacityRows(height int) int {
	peakUtilization := max(p.config.Utilization()*float64(p.config.Retries+1), 1.2)
	return max(int(float64(height)/peakUtilization), height/4, 1)
}

func (p *policyPainter) hasCapacityLine() bool {
	return p.showsAttempts && !p.isHerd && p.config.HasCurve()
}

// computeMaxValue returns the value of a bar that fills a chart of the given height.
func (p *policyPainter) computeMaxValue(height int) float64 {
	const headroom = 8.0 / 7 // separates a full chart from the row above it
	switch {
	case p.isHerd: // the size of the herd
		lane := &p.lanes[0]
		return float64(lane.snapshotAt(p.burstTime+trace.FrameDuration).Requests - lane.snapshotAt(p.burstTime).Requests)
	case !p.config.HasCurve():
		return p.config.Rate.PerSecond() * headroom
	case p.hasGap && !p.showsAttempts:
		return p.config.Capacity()
	case p.showsAttempts:
		return p.config.Capacity() * float64(height) / float64(p.computeCapacityRows(height))
	}
	return p.config.Capacity() * headroom
}

func (p *policyPainter) drawChart(c chart.Canvas, lane policyLane) {
	p.forEachStall(func(x, end int) { c.SubCanvas(x, 0, end-x, c.H).SetHatchedBackground(theme.Highlight) })
	maxValue, attemptsStyle := max(p.computeMaxValue(c.H), math.SmallestNonzeroFloat32), policyAttemptsStyle
	if p.isHerd || c.Theme().ASCII { // a tint is too faint for a thin bar or glyph
		attemptsStyle = theme.Waiting
	}
	lineRow := c.H - 1 - p.computeCapacityRows(c.H)
	if p.hasCapacityLine() {
		c.FillRow(0, c.W, lineRow, selectPolicyGlyph(c, '▁', '-'), theme.Label)
	}
	for x, column := range p.computeColumns(lane) {
		if column.attempts > column.work*1.1 {
			drawPolicyBar(c, maxValue, chart.Bar{X: x, Value: min(column.attempts, maxValue), Style: attemptsStyle, FallbackGlyph: policyAttemptsGlyph})
		}
		if column.work > column.goodput {
			// A cell has two colours, so waste above goodput is visible only if it reaches the top of the cell.
			if rowValue := maxValue / float64(c.H); column.goodput > 0 && column.goodput < 0.9*column.work && column.work > maxValue-0.3*rowValue {
				column.work = maxValue
			}
			drawPolicyBar(c, maxValue, chart.Bar{X: x, Value: min(column.work, maxValue), Style: policyWastedStyle, FallbackGlyph: policyWastedGlyph})
		}
		c.DrawBars(maxValue, chart.Bar{X: x, Value: min(column.goodput, maxValue), Style: theme.Work})
	}
}

// selectPolicyGlyph is [chart.Canvas.SelectGlyph], but also returns fallback in ASCII mode with colour.
func selectPolicyGlyph(c chart.Canvas, glyph, fallback rune) rune {
	if c.Theme().ASCII {
		return fallback
	}
	return c.SelectGlyph(glyph, fallback)
}

// drawPolicyBar draws bar, with its fallback glyph in ASCII mode, where every block glyph would look like goodput.
func drawPolicyBar(c chart.Canvas, maxValue float64, bar chart.Bar) {
	if !c.Theme().ASCII {
		c.DrawBars(maxValue, bar)
		return
	}
	for row := range int(math.Ceil(bar.Value/maxValue*float64(c.H) - 1.0/16)) {
		c.SetGlyph(bar.X, c.H-1-row, bar.FallbackGlyph, bar.Style)
	}
}

// drawCapacityLabel labels the capacity line at the right of c, if that row is free.
func (p *policyPainter) drawCapacityLabel(c chart.Canvas) {
	if !p.hasCapacityLine() {
		return
	}
	label := "capacity " + format.Rate(p.config.Capacity())
	if y := c.H - 1 - p.computeCapacityRows(c.H); c.IsBlank(0, y, c.W) {
		c.DrawTextRight(c.W, y, label, theme.Label)
	}
}

// forEachStall calls visit with the columns [x, end) of each stall that is on the axis, up to the cursor.
func (p *policyPainter) forEachStall(visit func(x, end int)) {
	for _, stall := range overload.HistoryOf(&p.lanes[0].Lane).Stalls {
		if stall.Start < min(p.At, p.axis.End()) && stall.End > p.axis.From {
			visit(max(p.axis.Column(stall.Start), 0), min(p.axis.Column(min(stall.End, p.At)-1)+1, p.axis.ColumnCount))
		}
	}
}

func (p *policyPainter) drawAxis(c chart.Canvas) {
	p.forEachStall(func(x, end int) {
		if end-x >= len("( stall )") {
			c.DrawBracket(x, end, 0, "stall", theme.Text)
		} else if label := "stall"; c.IsBlank(x, 0, len(label)) {
			c.DrawText(x+max(end-x-len(label), 0)/2, 0, label, theme.Text)
		}
	})
	if x := p.axis.Column(p.burstTime); p.isBurst && x >= 0 {
		c.DrawText(x, 0, "▲herd", theme.Text)
	}
	p.axis.DrawLabels(c)
}
