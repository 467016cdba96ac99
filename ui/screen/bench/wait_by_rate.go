package bench

import (
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// queueDelayByRatePanel is the name of the chart of mean queueing delay by rate, which is shown only when a scenario requests
// it.
const queueDelayByRatePanel = "loads"

// drawQueueDelayByRate draws one bar for each rate that the run has used, proportional to the mean queueing delay at that
// rate.
func (b *viewModel) drawQueueDelayByRate(panel chart.Canvas) {
	const rateWidth, valueWidth = 10, 9
	screen.MarkComponent(panel, queueDelayByRatePanel)
	c := panel.DrawPanel(chart.Panel{Title: "The average wait in the queue, at each rate"})
	loadLevels := metric.ComputeLoadLevels(b.Trace, b.At)
	loadLevels = loadLevels[max(len(loadLevels)-c.H, 0):]
	// The scale is fixed until a mean wait exceeds 12 service times.
	maxWait := max(12*b.Knobs().Work, 1)
	for _, load := range loadLevels {
		maxWait = max(maxWait, load.MeanWait)
	}
	rowStride := 1
	if c.H >= max(2*len(loadLevels)-1, 5) {
		rowStride = 2
	}
	for i, load := range loadLevels {
		row := c.RowAt(i * rowStride)
		row.CutLeft(rateWidth).DrawTextRight(rateWidth-2, 0, load.Rate.String(), theme.Text)
		if load.StartedCount == 0 {
			continue
		}
		end := float64(max(row.W-valueWidth, 0)) * load.MeanWait.Seconds() / maxWait.Seconds()
		row.DrawSegment(0, 0, end, chart.SolidStroke, theme.Waiting)
		row.DrawText(int(end)+2, 0, format.Duration(load.MeanWait), theme.Bold)
	}
}
