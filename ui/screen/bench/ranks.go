package bench

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// rankedLatenciesPanel is the name of the sorted-latencies panel, which is shown only when a scenario requests it.
const rankedLatenciesPanel = "ranks"

// collectSortedLatencies returns the latencies of up to maxCount of the latest successful requests, in ascending order.
func (b *viewModel) collectSortedLatencies(maxCount int) (latencies []time.Duration) {
	for _, item := range slices.Backward(b.lane.Items) {
		if len(latencies) == maxCount {
			break
		}
		if item.End >= b.At || item.Failed {
			continue
		}
		from := item.Start
		if b.IsVisible(responseLane) {
			from = item.Due
		}
		latencies = append(latencies, item.End-from)
	}
	slices.Sort(latencies)
	return latencies
}

// drawRankedLatencies draws the latest responses sorted by latency, and marks the p99. Latency values are shown only if p99Column
// is visible.
func (b *viewModel) drawRankedLatencies(panelArea chart.Canvas) {
	const pointsPerRow, rows, pointsPerGroup, margin = 50, 4, 10, 18
	screen.MarkComponent(panelArea, rankedLatenciesPanel)
	latencies := b.collectSortedLatencies(pointsPerRow * rows)
	count := int64(len(latencies))
	panel := chart.Panel{Title: format.Plural(count, "answer") + ", from the quickest to the slowest"}
	if count < b.frame.OK {
		panel.HeaderNote = chart.NewSpans(theme.Label, "a recent sample")
	}
	if count == 0 {
		panelArea.DrawPanel(panel)
		return
	}
	showsLatencies := b.IsVisible(p99Column)
	slowThreshold := 2 * latencies[count/2]
	slowGlyph := panelArea.SelectGlyph('●', '@')
	if showsLatencies {
		panel.Legend = slices.Concat(chart.NewLegendEntry('●', theme.Work, "up to "+format.Duration(slowThreshold)), chart.NewLegendEntry(slowGlyph, theme.Waiting, "slower"))
	}
	c := panelArea.DrawPanel(panel)
	columnStride, rowStride := min(max((c.W-margin)/(pointsPerRow+4), 1), 2), min(max((c.H-2)/rows, 1), 2)
	position := func(i int) (x, y int) {
		return (i%pointsPerRow + i%pointsPerRow/pointsPerGroup) * columnStride, i / pointsPerRow * rowStride
	}
	width, height := position(pointsPerRow*rows - 1)
	c.CutLeft(max(c.W-width-margin, 0) / 2)
	c.CutTop(max(c.H-height-2, 0) / 2)
	for i, latency := range latencies {
		x, y := position(i)
		switch {
		case !showsLatencies:
			c.SetGlyph(x, y, '●', theme.Label)
		case latency > slowThreshold:
			c.SetGlyph(x, y, slowGlyph, theme.Waiting)
		default:
			c.SetGlyph(x, y, '●', theme.Work)
		}
	}
	rank := trace.PercentileRank(99, count)
	p99, slowest := "p99: number "+format.Count(rank)+" of "+format.Count(count), "◀ slowest"
	if showsLatencies {
		p99 += " took " + format.Duration(latencies[rank-1])
		slowest += ", " + format.Duration(latencies[count-1])
	}
	x, y := position(len(latencies) - 1)
	c.DrawText(x+2, y, slowest, theme.Text)
	x, y = position(int(rank) - 1)
	c.SetGlyph(x, y+1, '↑', theme.Text|theme.Bold)
	if x > chart.TextWidth(p99) {
		c.DrawTextRight(x-1, y+1, p99, theme.Text|theme.Bold)
	} else {
		c.DrawText(x+2, y+1, p99, theme.Text|theme.Bold)
	}
}
