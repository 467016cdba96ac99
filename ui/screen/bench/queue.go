package bench

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// queueDelayBuckets maps ranges of queueing delay to glyphs, in descending order of delay.
var queueDelayBuckets = [...]struct {
	from  time.Duration
	glyph rune
	style theme.Style
	label string
}{
	{time.Second, '●', theme.Waiting, "over 1s"},
	{300 * time.Millisecond, '○', theme.Waiting, "over 300ms"},
	{0, '·', theme.Text, "just come"},
}

// drawQueue draws the requests that are due but not yet sent, with the oldest next to the server.
func (b *viewModel) drawQueue(panelArea chart.Canvas) {
	screen.MarkComponent(panelArea, queuePanel)
	c := panelArea.Inset(2, 1)
	server := c.CutRight(min(max(c.W/5, 20), c.W/2))
	if spareRows := server.H - 7; spareRows > 0 {
		server = server.SubCanvas(0, spareRows/2, server.W, 7)
	}
	b.drawServer(server)
	c.CutRight(2).SetGlyph(0, max(c.H-2, 0)/2, '→', theme.Label)
	c.CutRight(1)
	panel := chart.Panel{Title: "Who is waiting?"}
	if b.IsVisible(responseLane) {
		panel.HeaderNote, panel.Legend = b.drawQueuedRequests(c)
	}
	panelArea.DrawPanel(panel)
}

// drawQueuedRequests draws the backlog as glyphs. It returns a note with the number of requests per glyph, and a
// legend.
func (b *viewModel) drawQueuedRequests(c chart.Canvas) (note, legend []chart.Span) {
	labelRow := c.CutBottom(1)
	if c.W >= 40 {
		arrivalArea := c.CutLeft(9)
		labelRow.CutLeft(9)
		if !b.hasEnded && !b.isUnlimited() {
			arrivalArea.DrawText(0, (c.H-1)/2, format.Rate(b.frame.TargetRate)+" →", theme.Label)
		}
	}
	waiting := b.frame.Backlog()
	if c.W == 0 || c.H == 0 {
		return nil, nil
	}
	if waiting == 0 {
		c.FillRow(0, c.W, (c.H-1)/2, '─', theme.Border)
		c.DrawCentredSpans((c.H-1)/2, chart.Span{Text: " nobody is queueing ", Style: theme.Label})
		return nil, nil
	}

	// The scale allows for a two-second stall, so that requestsPerMark does not change during one.
	maxBacklog := max(waiting, int64(2*b.frame.TargetRate))
	for _, f := range b.lane.FramesIn(b.At-10*time.Second, b.At) {
		maxBacklog = max(maxBacklog, f.Backlog())
	}
	requestsPerMark := max(int64(chart.NiceCeiling(float64(maxBacklog)/float64(c.W*c.H))), 1)
	rowStride := 1
	if maxBacklog <= requestsPerMark*int64(c.W/2*c.H) {
		rowStride = 2
	}
	rows := min(c.H, max(int(maxBacklog/requestsPerMark)/(c.W/rowStride)+1, 3))
	c.CutTop((c.H - rows + 1) / 2)
	var used [len(queueDelayBuckets)]bool
	x := c.W - 1
	for i := 0; int64(i)*requestsPerMark < waiting; i++ {
		wait := b.frame.ScheduleLag
		if i > 0 {
			wait = b.At - b.findDueTimeUpperBound(b.frame.Started+b.frame.Skipped+int64(i)*requestsPerMark+1)
		}
		class := 0
		for wait < queueDelayBuckets[class].from {
			class++
		}
		used[class] = true
		x = c.W - 1 - i/rows*rowStride
		c.SetGlyph(x, i%rows, queueDelayBuckets[class].glyph, queueDelayBuckets[class].style)
	}
	if rows < c.H {
		labelRow = c.RowAt(rows)
	}
	text := format.Count(waiting) + " queued, the first for " + format.RoundedDuration(b.frame.ScheduleLag)
	if labelRow.W-x >= len(text)+4 {
		labelRow.DrawBracket(x, labelRow.W, 0, text, theme.Waiting)
	} else {
		labelRow.DrawTextRight(labelRow.W, 0, text, theme.Waiting)
	}

	for class, w := range slices.Backward(queueDelayBuckets[:]) {
		if used[class] {
			legend = append(legend, chart.NewLegendEntry(w.glyph, w.style, w.label)...)
		}
	}
	return []chart.Span{{Text: "each mark is " + format.Plural(requestsPerMark, "user"), Style: theme.Label}}, legend
}

// drawServer draws the server's slots, in-flight count and median service time.
func (b *viewModel) drawServer(c chart.Canvas) {
	panel := chart.Panel{Title: "server", Style: theme.Work}
	lines := []string{"takes " + format.RoundedDuration(b.serviceTimes.P50) + " each"}
	switch {
	case b.isServerStalled():
		panel = chart.Panel{Title: "server, frozen", Style: theme.Waiting, IsHighlighted: true}
		lines[0] = "for " + format.RoundedDuration(b.oldestInFlightAge)
	case b.serviceTimes.Count == 0:
		lines = nil
	}
	c = c.DrawPanel(panel)
	running, slots := b.frame.Running(), int64(b.Knobs().Outstanding)
	c.CutTop(max(c.H-3, 0) / 2)
	text := format.Count(running) + " in flight"
	if b.IsGuided {
		text = format.Count(running) + " being served"
	}
	row := c.CutTop(1)
	x := 0
	if slotCount := int(slots); 0 < slotCount && slotCount < row.W-len(text) {
		row.FillRow(0, slotCount, 0, '□', theme.Label)
		row.FillRow(0, min(int(running), slotCount), 0, '■', panel.Style)
		x = slotCount + 1
	}
	row.DrawText(x, 0, text, theme.Text)
	if !b.IsGuided {
		lines = append(lines, format.Count(b.frame.OK)+" served")
	}
	for y, line := range lines {
		c.DrawText(0, y, line, theme.Label)
	}
}
