package monitor

import (
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

func (m *viewModel) estimateBatchCost(size int) monitor.BatchCost {
	return monitor.EstimateBatchCost(m.Trace, m.events, size, m.At)
}

// listNearbyBatchSizes returns n batch sizes in ascending order: selected, and the round sizes nearest to it.
func listNearbyBatchSizes(selected, n int) []int {
	multiples := []int{1, 2, 5}
	if n < 7 {
		multiples = []int{1, 3}
	}
	var sizes []int
	for decade := 1; len(sizes) < n || decade/1000 < selected; decade *= 10 {
		for _, multiple := range multiples {
			sizes = append(sizes, multiple*decade)
		}
	}
	index, found := slices.BinarySearch(sizes, selected)
	if !found {
		sizes = slices.Insert(sizes, index, selected)
	}
	first := min(max(index-n/2, 0), len(sizes)-n)
	return sizes[first : first+n]
}

// drawBatchCosts draws a two-sided bar chart of noise and delay for a range of batch sizes.
func (m *viewModel) drawBatchCosts(c chart.Canvas) {
	screen.MarkComponent(c, costsPanel)
	c = c.DrawPanel(chart.Panel{Title: "What does a batch size cost?", HeaderNote: []chart.Span{{Text: "~ estimated", Style: theme.Label}}})
	const centreWidth, valueWidth = 11, 7
	halfWidth := (c.W - centreWidth) / 2
	heading := c.CutTop(1)
	heading.DrawTextRight(halfWidth, 0, "noise", theme.Label)
	heading.DrawCentredSpans(0, chart.Span{Text: "batch", Style: theme.Label})
	heading.DrawText(halfWidth+centreWidth, 0, "delay", theme.Label)
	if c.H == 0 {
		return
	}
	sizes := listNearbyBatchSizes(m.batchSize, min(c.H, 11))
	costs := make([]monitor.BatchCost, len(sizes))
	var maxNoise, maxDelay float64
	for i, size := range sizes {
		costs[i] = m.estimateBatchCost(size)
		maxNoise = max(maxNoise, costs[i].Noise)
		maxDelay = max(maxDelay, costs[i].Delay.Seconds())
	}
	maxBarWidth := float64(max(halfWidth-valueWidth-1, 0))
	for y, cost := range costs {
		style, barStyle := theme.Text, theme.Label
		if sizes[y] == m.batchSize {
			style = theme.Window | theme.Bold
			barStyle = theme.Window
			c.RowAt(y).SetBackground(theme.Highlight)
			c.SetGlyph(halfWidth+1, y, '▸', style)
		}
		c.DrawCentredSpans(y, chart.Span{Text: format.Count(int64(sizes[y])), Style: style})
		left := halfWidth - int(0.5+maxBarWidth*cost.Noise/max(maxNoise, 0.1))
		c.FillRow(left, halfWidth, y, '■', barStyle)
		c.DrawTextRight(min(left-1, halfWidth), y, cost.FormatNoise(), style)
		right := halfWidth + centreWidth + int(0.5+maxBarWidth*cost.Delay.Seconds()/max(maxDelay, 1e-9))
		c.FillRow(halfWidth+centreWidth, right, y, '■', barStyle)
		c.DrawText(right+1, y, cost.FormatDelay(), style)
	}
}
