package bench

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// drawStallLabels shades and labels each period in which requests were in flight and none completed.
func (m *heatMap) drawStallLabels() {
	isStalled := func(x int) bool {
		return x < len(m.columns) && m.columns[x].frames != nil && m.columns[x].responseCount == 0 && m.columns[x].lastFrame().Running() > 0
	}
	labels := []string{"no answers", "none"}
	if isSimulated(m.View) {
		labels = []string{"frozen"}
	}
	for x := 0; x < len(m.columns); x++ {
		from := x
		for isStalled(x) {
			x++
		}
		if x == from || m.columns[x-1].lastFrame().At-m.columns[from].startTime <= max(3*m.summary.Service.P90, 3*trace.FrameDuration) {
			continue
		}
		region := m.plotArea.SubCanvas(from, 0, x-from, m.plotArea.H)
		region.SetBackground(theme.Highlight)
		for _, label := range labels {
			if left := (region.W - len(label)) / 2; left >= 0 && region.IsBlank(left, region.H-1, len(label)) {
				region.DrawText(left, region.H-1, label, theme.Label)
				break
			}
		}
	}
}

// drawPeakBacklogLabel labels the peak backlog, and the server stall that caused it, if any.
func (m *heatMap) drawPeakBacklogLabel() {
	var peak *trace.Frame
	var peakColumn int
	for x := range m.columns {
		for i := range m.columns[x].frames {
			if f := &m.columns[x].frames[i]; f.ScheduleLag >= lagThreshold && (peak == nil || f.Backlog() >= peak.Backlog()) {
				peak = f
				peakColumn = x
			}
		}
	}
	if peak == nil {
		return
	}
	if m.At-peak.At <= m.columnDuration+trace.FrameDuration && m.frame.Backlog() >= peak.Backlog() {
		peak = &m.frame
	}
	var maxService time.Duration
	for _, f := range m.lane.FramesIn(peak.At-trace.FrameDuration, min(peak.At+2*trace.FrameDuration, m.At)) {
		maxService = max(maxService, f.MaxServiceTime)
	}
	text := format.Count(peak.Backlog()) + " queued"
	causedByStall := maxService >= peak.ScheduleLag*9/10 && maxService > 10*m.summary.Service.P50
	if causedByStall && m.drawCallout(peakColumn, m.rowOf(peak.ScheduleLag), text+" behind a "+format.RoundedDuration(maxService)+" freeze", theme.Waiting) {
		return
	}
	if peak.Backlog() != m.frame.Backlog() {
		text += " at the peak"
	}
	m.drawCallout(peakColumn, m.rowOf(peak.ScheduleLag), text, theme.Waiting)
}

// drawFailureCountLabel labels the cell at (x, y) with the number of failures in the latest cluster, which ends at that cell.
func (m *heatMap) drawFailureCountLabel(x, y int) {
	const maxGap = time.Second // the failure-free duration that ends a cluster of failures
	last := m.columns[x].lastFrame()
	first := &m.columns[x]
	for i := x - 1; i >= 0 && m.columns[i].frames != nil && first.startTime-m.columns[i].lastFrame().At < maxGap; i-- {
		if m.columns[i].failureCount > 0 {
			first = &m.columns[i]
		}
	}
	m.drawCallout(x, y, format.Count(last.Failed-m.lane.FrameAt(first.startTime).Failed)+" failed", theme.Wasted)
}

// drawCallout draws text with an arrow in the nearest blank cells to the right or left of (x, y), and reports whether
// the text fit.
func (m *heatMap) drawCallout(x, y int, text string, style theme.Style) bool {
	right, left := x, x
	for right < m.plotArea.W-1 && !m.plotArea.IsBlank(right+1, y, 2) {
		right++
	}
	for left > 1 && !m.plotArea.IsBlank(left-2, y, 2) {
		left--
	}
	switch width := chart.TextWidth(text) + 2; {
	case m.plotArea.IsBlank(right+2, y, width):
		m.plotArea.DrawText(right+2, y, "◀ "+text, style)
	case m.plotArea.IsBlank(left-1-width, y, width):
		m.plotArea.DrawTextRight(left-1, y, text+" ▶", style)
	default:
		return false
	}
	return true
}
