package poll

import (
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// codePanelRows is the minimum height of a panel that contains the longest listing and its queue length.
const codePanelRows = 8

// A codeListing is the pseudocode of a worker's loop.
type codeListing struct {
	title, description           string
	lines                        []string
	workLineIndex, idleLineIndex int // indices of the lines at which a worker is busy and idle
}

func (s *viewModel) buildListing(lane poll.Strategy) codeListing {
	interval, blockTimeout := format.Duration(s.params.Interval), format.Duration(s.params.BlockTimeout)
	switch {
	case lane == poll.Block:
		return codeListing{
			title: "park: ask and wait", workLineIndex: 2, idleLineIndex: 1,
			lines:       []string{"loop:", "  job = BLMOVE " + blockTimeout, "  if job: work(job)", "  else: upkeep()"},
			description: "A job ends the wait at once. Upkeep runs only after " + blockTimeout + " with no job.",
		}
	case lane == poll.Notify:
		return codeListing{
			title: "wake: keep a beat", workLineIndex: 2, idleLineIndex: 3,
			lines:       []string{"loop:", "  while job = LMOVE:", "    work(job)", "  BLPOP until beat", "  if beat: upkeep()"},
			description: "A job's signal wakes it. Upkeep runs every " + blockTimeout + ", busy or not.",
		}
	case s.params.Loop == poll.EveryTick:
		return codeListing{
			title: "poll: once a tick", workLineIndex: 2, idleLineIndex: 3,
			lines:       []string{"loop:", "  job = LMOVE", "  if job: work(job)", "  sleep to next tick"},
			description: "One job every " + interval + " at most, however many are waiting.",
		}
	}
	return codeListing{
		title: "poll: look and sleep", workLineIndex: 2, idleLineIndex: 3,
		lines:       []string{"loop:", "  job = LMOVE", "  if job: work(job)", "  else: sleep " + interval},
		description: "A job that comes during the sleep waits for the next look.",
	}
}

// drawCode draws one code panel per lane, for as many lanes as fit.
func (s *viewModel) drawCode(c chart.Canvas, lanes []poll.Strategy) {
	const minWidth = 26
	screen.MarkComponent(c, codeComponent)
	lanes = lanes[:min(len(lanes), max(c.W/minWidth, 1))]
	for i, panel := range c.SplitColumns(0, slices.Repeat([]int{1}, len(lanes))...) {
		screen.MarkComponent(panel, lanes[i].String())
		s.drawListing(panel, lanes[i])
	}
}

// drawListing draws the pseudocode of strategy, and highlights the lines that its workers are executing.
func (s *viewModel) drawListing(c chart.Canvas, strategy poll.Strategy) {
	const listingRows, commentedRows = 5, 8 // height of the longest listing, without and with comment lines
	lane := &s.Trace.Lanes[strategy]
	listing := s.buildListing(strategy)
	frame := lane.StateAt(s.At)
	c = c.DrawPanel(chart.Panel{Title: listing.title})
	drawQueueLength(c.CutTop(1), frame.Backlog())
	rows := listingRows
	commentsAbove := c.W < commentEndColumn && c.H >= commentedRows
	if commentsAbove {
		rows = commentedRows
	}
	if c.H > rows {
		c.CutTop(1)
	}
	code := c.CutTop(rows)
	for i, line := range listing.lines {
		if comment := lookupLineComment(line); commentsAbove && comment != "" {
			code.CutTop(1).DrawText(2, 0, comment, theme.Label)
		} else if code.W >= commentEndColumn {
			code.DrawText(commentStartColumn, 0, comment, theme.Label)
		}
		style := theme.Text
		switch {
		case i == listing.workLineIndex && frame.Running() > 0:
			style = theme.Work | theme.Bold
		case i == listing.idleLineIndex && frame.Running() < int64(s.params.Workers):
			style = theme.Sleeping | theme.Bold
		}
		row := code.CutTop(1)
		row.DrawText(0, 0, line, style)
		if style != theme.Text {
			row.SetGlyph(0, 0, '▸', style)
		}
	}
	c.CutTop(1)
	if !s.HasCaption && c.H >= len(chart.WrapText(listing.description, c.W)) {
		c.DrawParagraph(listing.description, theme.Label)
	}
}

// commentStartColumn and commentEndColumn bound the comments that are drawn next to the code.
const commentStartColumn, commentEndColumn = 21, 36

// lookupLineComment returns a comment that explains the command in line, or "" if the line needs none.
func lookupLineComment(line string) string {
	switch {
	case strings.Contains(line, "BLMOVE"):
		return "# await a job"
	case strings.Contains(line, "LMOVE"):
		return "# take a job"
	case strings.Contains(line, "BLPOP"):
		return "# await signal"
	case strings.Contains(line, "upkeep"):
		return "# do the chores"
	}
	return ""
}

func drawQueueLength(c chart.Canvas, waiting int64) {
	x := c.DrawText(0, 0, "queue ", theme.Label)
	if waiting == 0 {
		c.DrawText(x, 0, "empty", theme.Label)
		return
	}
	count := format.Count(waiting)
	x = c.DrawDots(x, 0, c.W-x-chart.TextWidth(count)-1, int(waiting), theme.Waiting)
	c.DrawText(x+1, 0, count, theme.Waiting|theme.Bold)
}
