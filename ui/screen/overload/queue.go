package overload

import (
	"math"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// A queueGrid places queued attempts in columns, starting at the right with the next to be served.
type queueGrid struct {
	chart.Canvas
	columnWidth, rowHeight int
	attemptsPerDot         int
}

// newQueueGrid spaces the cells out if c is large, or if a bounded queue fills little of it.
func (m *viewModel) newQueueGrid(c chart.Canvas) queueGrid {
	const minSpacedWidth, minSpacedHeight = 56, 7
	grid := queueGrid{c, 1, 1, 1}
	if c.H >= minSpacedHeight {
		grid.rowHeight = 2
	}
	if queue := m.config.Queue; c.W >= minSpacedWidth || queue.IsBounded && 4*max(queue.MaxLength, m.state.QueueLength) <= grid.cellCount() {
		grid.columnWidth = 2
	}
	if cellCount := grid.cellCount(); cellCount > 0 {
		grid.attemptsPerDot = max((m.state.QueueLength+cellCount-1)/cellCount, 1)
	}
	return grid
}

// countDots returns the number of cells that attemptCount attempts fill.
func (g queueGrid) countDots(attemptCount int) int {
	return (attemptCount + g.attemptsPerDot - 1) / g.attemptsPerDot
}

func (g queueGrid) rowCount() int { return (g.H + g.rowHeight - 1) / g.rowHeight }

func (g queueGrid) cellCount() int { return g.W / g.columnWidth * g.rowCount() }

func (g queueGrid) locateCell(index int) (x, y int) {
	return g.W - 1 - index/g.rowCount()*g.columnWidth, index % g.rowCount() * g.rowHeight
}

// drawQueue draws the queued attempts, their counts, and the wait that they cause.
func (m *viewModel) drawQueue(c chart.Canvas) {
	content := c.Inset(2, 1)
	status := content.CutBottom(1)
	content.CutBottom(content.H / 8)
	grid := m.newQueueGrid(content)
	length := m.state.QueueLength
	panel := chart.Panel{
		Title:  "queue " + format.Count(int64(length)) + ", " + strings.ToUpper(m.config.Queue.Order.String()),
		Legend: m.describeQueueWait(c.W - 5),
	}
	if length > 0 {
		panel.Style, panel.IsHighlighted = theme.Waiting, true
	}
	if grid.attemptsPerDot > 1 {
		scale := formatRateValue(float64(grid.attemptsPerDot))
		panel.HeaderNote = chart.NewSpans(theme.Label, selectFittingText(c.W-len(panel.Title)-7, "1 dot = "+scale+" attempts", "1 dot = "+scale, "1:"+scale))
	}
	c.DrawPanel(panel)
	tailX := 0
	if grid.cellCount() > 0 {
		m.drawQueuedAttempts(grid)
		m.drawQueueBound(grid)
		tailX, _ = grid.locateCell(grid.countDots(length) - 1)
	}
	m.drawQueueCounts(status, tailX)
}

func (m *viewModel) drawQueuedAttempts(grid queueGrid) {
	samples := m.state.Queue
	if len(samples) == 0 {
		m.drawEmptyQueue(grid)
		return
	}
	dotCount := grid.countDots(m.state.QueueLength)
	for i := dotCount; i < grid.cellCount() && !m.config.Queue.IsBounded; i++ {
		x, y := grid.locateCell(i)
		grid.SetGlyph(x, y, grid.SelectGlyph('·', ' '), theme.Border)
	}
	for i := range dotCount {
		// The offset keeps a regular stride from aliasing with the pattern of first attempts and retries.
		_, offset := math.Modf(float64(i) * math.Phi)
		from, to := i*len(samples)/dotCount, (i+1)*len(samples)/dotCount
		index := from + int(offset*float64(to-from))
		if m.isLIFO() {
			index = len(samples) - 1 - index
		}
		x, y := grid.locateCell(i)
		attemptSymbols[samples[index]].draw(grid.Canvas, x, y)
	}
}

// drawEmptyQueue draws the attempts that pass through the queue without waiting.
func (m *viewModel) drawEmptyQueue(grid queueGrid) {
	if m.isStalled() {
		return
	}
	l := link{travelTime: requestTravelTime, delay: requestTravelTime}
	track := grid.RowAt(0)
	track.FillRow(0, track.W, 0, '─', theme.Border)
	m.drawTraffic(track, l, attemptSymbols[overload.FirstAttempt], requestCounter, func(e overload.Event) bool {
		return e.Kind == overload.Started && e.Attempt == overload.FirstAttempt
	})
	if !m.config.Queue.IsBounded {
		grid.DrawCentredSpans(max(grid.H/2, 1), chart.Span{Text: selectFittingText(grid.W, "attempts pass through"), Style: theme.Label})
	}
}

// drawQueueBound draws the free slots and the edge of a bounded queue, if they fit.
func (m *viewModel) drawQueueBound(grid queueGrid) {
	dotCount, maxDotCount := grid.countDots(m.state.QueueLength), grid.countDots(m.config.Queue.MaxLength)
	if !m.config.Queue.IsBounded {
		return
	}
	for i := dotCount; i < min(maxDotCount, grid.cellCount()); i++ {
		x, y := grid.locateCell(i)
		grid.SetGlyph(x, y, '·', theme.Label)
	}
	edge, _ := grid.locateCell(maxDotCount + grid.rowCount() - 1)
	label, style := "max "+format.Count(int64(m.config.Queue.MaxLength)), theme.Text
	if m.config.Queue.MaxLength == 0 {
		label = "no queue"
	} else if m.state.QueueLength >= m.config.Queue.MaxLength {
		label, style = "full: "+label, theme.Wasted
	}
	for y := range grid.H {
		grid.SetGlyph(edge, y, '┃', style)
	}
	if y := (grid.H - 1) / 2; grid.IsBlank(edge-1-len(label), y, len(label)) {
		grid.DrawTextRight(edge-1, y, label, style)
	}
}

// drawQueueCounts labels each end of the queue with the number of attempts that gather there. tailX is the
// column of the last attempt to be served.
func (m *viewModel) drawQueueCounts(c chart.Canvas, tailX int) {
	if m.state.QueueLength == 0 {
		return
	}
	awaitedCount := format.Count(int64(m.state.QueueLength - m.state.AbandonedCount))
	awaited, abandoned := awaitedCount+" waiting", ""
	if m.state.AbandonedCount > 0 {
		count := format.Count(int64(m.state.AbandonedCount))
		abandoned = selectFittingText(c.W-len(awaited)-3, count+" abandoned: the client timed out", count+" abandoned")
		if abandoned == "" {
			awaited, abandoned = "", selectFittingText(c.W-2, count+" abandoned")
		}
	}
	x := c.W - len(abandoned) - 2
	if m.isLIFO() || abandoned == "" {
		x = 0
		c.DrawTextRight(c.W, 0, awaited, theme.Text)
	} else {
		c.DrawText(min(max(tailX, 0), x-len(awaited)-1), 0, awaited, theme.Text)
	}
	if abandoned != "" {
		attemptSymbols[overload.AbandonedAttempt].draw(c, x, 0)
		c.DrawText(x+2, 0, abandoned, theme.Wasted)
	}
}

// describeQueueWait returns at most width columns that compare the wait with the timeout, or name the end that is served.
func (m *viewModel) describeQueueWait(width int) []chart.Span {
	wait, timeout := format.RoundedDuration(m.estimateQueueWait()), format.Duration(m.config.Timeout)
	switch {
	case m.isLIFO():
		return chart.NewSpans(theme.Text, selectFittingText(width, "newest is served first ▶", "newest first ▶"))
	case m.state.QueueLength == 0 || m.isStalled() || m.capacity == 0:
	case m.isQueueTooLong():
		long := "new attempt: wait ≈" + wait + " + work " + format.Duration(m.config.Work) + " > timeout " + timeout
		short := "wait + work > timeout " + timeout
		if m.estimateQueueWait() > m.config.Timeout*21/20 {
			long = "a new attempt will wait ≈" + wait + " > timeout " + timeout
			short = selectFittingText(width, "will wait "+wait+" > timeout "+timeout, "wait ≈"+wait+" > timeout "+timeout, short)
		}
		return chart.NewSpans(theme.Wasted|theme.Bold, selectFittingText(width, long, short, "wait + work > timeout"))
	case m.config.Timeout > 0:
		return chart.NewSpans(theme.Text, selectFittingText(width, "wait ≈"+wait+" < timeout "+timeout, "wait ≈"+wait))
	default:
		return chart.NewSpans(theme.Text, "wait ≈"+wait)
	}
	if m.config.Queue.Timeout > 0 {
		return chart.NewSpans(theme.Label, "queue timeout "+format.Duration(m.config.Queue.Timeout))
	}
	return nil
}
