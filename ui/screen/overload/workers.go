package overload

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// drawWorkers draws the sampled workers, in columns if they outnumber the rows of c, and each row's link from the queue
// in dispatch.
func (m *viewModel) drawWorkers(c, dispatch chart.Canvas) {
	name := format.Plural(int64(m.config.Workers), "worker")
	panel := chart.Panel{
		Title: selectFittingText(c.W-4, name+", capacity "+m.formatCapacity(), name+", "+m.formatCapacity(), name, "workers"),
		Style: theme.Work,
	}
	if m.isStalled() {
		panel.Title, panel.Style, panel.IsHighlighted = "server stalled", theme.Wasted, true
	}
	content := c.DrawPanel(panel)
	status := content.RowAt(-1)
	if m.config.Workers != content.H { // the last worker's row has priority over the status
		status = content.CutBottom(1)
	}
	workers := m.state.Workers
	rowCount := min(len(workers), content.H)
	for row := range rowCount {
		y := row * max((content.H+1)/(rowCount+rowCount/content.H), 1)
		columnCount := (len(workers) + rowCount - 1) / rowCount
		columnWidth := (content.W + 1) / columnCount
		for i := row; i < len(workers); i += rowCount {
			m.drawWorker(content.SubCanvas(i/rowCount*columnWidth, y, columnWidth-1, 1), workers[i])
		}
		if m.isStalled() {
			continue
		}
		l := link{travelTime: dispatchTravelTime}
		track := l.drawTrack(dispatch.RowAt(y + 1))
		for i := row; i < len(workers); i += rowCount {
			if age := m.At - workers[i].StartTime; workers[i].IsBusy && age < l.travelTime {
				l.drawSymbol(track, int(age)*track.W/int(l.travelTime), attemptSymbols[workers[i].Kind])
			}
		}
	}
	m.drawWorkerStatus(status, len(workers))
}

// drawWorker draws one worker's attempt and the progress of its work.
func (m *viewModel) drawWorker(c chart.Canvas, worker overload.Worker) {
	label, style, progress := "idle", theme.Label, 0.0
	switch {
	case worker.IsBusy:
		label, style = "useful", theme.Work
		if worker.Kind == overload.AbandonedAttempt {
			label, style = "wasted", theme.Wasted
		}
		progress = float64(m.At-worker.StartTime) / float64(max(worker.EndTime-worker.StartTime, 1))
		if timeout := m.config.Timeout; label == "useful" && timeout > 0 && (m.isQueueTooLong() || worker.EndTime-worker.StartTime > timeout) {
			label = "busy" // the attempt may still time out
		}
		attemptSymbols[worker.Kind].draw(c, 0, 0)
	case m.isStalled():
		label = "paused"
	}
	const minLabelledWidth = 13
	c.CutLeft(1)
	if c.W >= minLabelledWidth {
		c.CutLeft(1)
		c.CutRight(7).DrawText(1, 0, label, style)
	}
	c.DrawProgressBar(progress, style)
}

// drawWorkerStatus draws the utilization of all workers, of which shownCount are drawn.
func (m *viewModel) drawWorkerStatus(c chart.Canvas, shownCount int) {
	if m.isStalled() {
		c.DrawText(0, 0, "for "+format.RoundedDuration(m.state.Stall.End-m.At)+" more", theme.Wasted)
		return
	}
	busy := fmt.Sprintf("%.0f%% busy", 100*min(max(m.rates[busySecondsCounter], 0)/float64(max(m.config.Workers, 1)), 1))
	candidates := []string{busy}
	if wasted := m.rates[wastedCounter]; wasted >= minVisibleRate {
		candidates = []string{fmt.Sprintf("%s, %.0f%% wasted", busy, 100*wasted/(wasted+m.rates[successCounter])), busy}
	}
	if shownCount > 0 && shownCount < m.config.Workers {
		shown := fmt.Sprintf("%d of %s shown", shownCount, format.Count(int64(m.config.Workers)))
		candidates = []string{candidates[0] + ", " + shown, busy + ", " + shown, shown, fmt.Sprintf("%d shown", shownCount)}
	}
	c.DrawText(0, 0, selectFittingText(c.W, candidates...), theme.Label)
}
