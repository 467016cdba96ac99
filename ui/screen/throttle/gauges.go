package throttle

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// A gauge represents a slot, a window entry or a token, drawn as a progress bar between a label and a note.
type gauge struct {
	label    string
	fraction float64
	note     string
}

// drawGauges draws the used gauges, followed by empty ones up to limit. If they do not fit, it draws nothing and
// returns false.
func drawGauges(c chart.Canvas, used []gauge, limit int, style theme.Style) bool {
	const noteWidth, minBarWidth = 5, 3
	count, nameWidth := max(len(used), limit), 1
	if c.H == 0 || count == 0 {
		return count == 0
	}
	for _, p := range used {
		nameWidth = max(nameWidth, chart.TextWidth(p.label))
	}
	columnCount := (count + c.H - 1) / c.H
	width := (c.W+1)/columnCount - 1
	if width < nameWidth+1+minBarWidth {
		return false
	}
	rowCount := (count + columnCount - 1) / columnCount
	rowStride := 1
	if limit > 0 {
		rowStride = min(c.H/rowCount, 3)
		c.CutTop((c.H - (rowCount-1)*rowStride - 1) / 2)
	}
	for i := range count {
		row := c.SubCanvas(i/rowCount*(width+1), i%rowCount*rowStride, width, 1)
		var p gauge
		if i < len(used) {
			p = used[i]
		}
		row.CutLeft(nameWidth+1).DrawTextRight(nameWidth, 0, p.label, theme.Text)
		if row.W >= 2*noteWidth+1 {
			row.CutRight(noteWidth+1).DrawTextRight(noteWidth+1, 0, selectFittingText(noteWidth, p.note), theme.Label)
		}
		if p.label != "" {
			p.fraction = max(p.fraction, 1/float64(row.W)) // a used gauge fills at least one cell
		}
		row.DrawProgressBar(p.fraction, style)
	}
	return true
}

const timeLeftLabel = " time left "

// drawGaugeTimeLabel writes name at the right of row if the gauges canvas shows any durations.
func drawGaugeTimeLabel(row, gauges chart.Canvas, name string) {
	if gauges.ContainsGlyph('s') && len(name) <= row.W { // every formatted duration ends in "s"
		row.DrawTextRight(row.W, 0, name, theme.Label)
	}
}

// drawUsageGrid fills c row by row with glyph for each used unit and a dot for each free unit up to limit. If the
// units outnumber the cells, both counts are scaled down.
func drawUsageGrid(c chart.Canvas, used int64, limit int, glyph rune, style theme.Style) {
	total := max(used, int64(limit))
	if cellCount := int64(c.W * c.H); total > cellCount {
		used = (used*cellCount + total - 1) / total
		total = cellCount
	}
	for i := range int(total) {
		if int64(i) < used {
			c.SetGlyph(i%c.W, i/c.W, glyph, style)
		} else {
			c.SetGlyph(i%c.W, i/c.W, '·', theme.Label)
		}
	}
}

// draw shows the limiter's state: the time until each counted start expires, or the fill level of each token.
func (q quotaState) draw(c chart.Canvas) {
	if q.Algorithm == rule.TokenBucket {
		if q.limit > c.W*c.H || !drawGauges(c, q.buildTokenGauges(), q.limit, theme.Window) {
			drawUsageGrid(c, int64(q.Tokens), q.limit, '●', theme.Window)
		}
		return
	}
	gauges := make([]gauge, len(q.countedItems))
	for i, item := range q.countedItems {
		timeLeft := q.timeUntilExpiry(item)
		gauges[i] = gauge{formatItemNumber(item), float64(timeLeft) / float64(q.Window), formatElapsed(timeLeft)}
	}
	if len(gauges) != q.usedCount() || !drawGauges(c, gauges, q.limit, theme.Window) {
		drawUsageGrid(c, int64(q.usedCount()), q.limit, '■', theme.Window)
	}
}

// buildTokenGauges returns a full gauge for each available token, followed by a partial gauge for the token being refilled.
func (q quotaState) buildTokenGauges() []gauge {
	wholeTokens, fraction := math.Modf(q.Tokens)
	gauges := slices.Repeat([]gauge{{label: "●", fraction: 1, note: "ready"}}, int(wholeTokens))
	if len(gauges) < q.limit {
		timeLeft := time.Duration((1 - fraction) * float64(q.Window) / float64(q.limit))
		gauges = append(gauges, gauge{"○", fraction, formatElapsed(timeLeft)})
	}
	return gauges
}
