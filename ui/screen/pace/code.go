package pace

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A codeLine is one line of a loop's source listing, with its variable's value in one iteration.
type codeLine struct {
	code          string
	value         chart.Span
	comment       string // shown only in a wide panel
	isHighlighted bool
}

// codeRowCount returns the minimum number of rows that fits the listing of any visible loop.
func (s *viewModel) codeRowCount() int {
	if s.Knobs().MaxLag > 0 && s.loops[len(s.loops)-1].LoopStrategy == rule.CatchUp {
		return 6
	}
	return 5
}

// drawCode draws the listing of loop, annotated with the values of its current iteration.
func (s *viewModel) drawCode(panel chart.Canvas, loop *loopState) {
	const valuesEndColumn, commentWidth = 46, 27
	screen.MarkComponent(panel, codeComponent)
	panel.MarkZone(chart.Zone{Name: loopZone, Index: int(loop.LoopStrategy)})
	frame := chart.Panel{Title: "The code of " + formatLoopName(loop.LoopStrategy)}
	showsValues := s.IsVisible(variableValuesComponent)
	if loop.iteration.isKnown && showsValues {
		number := loop.iteration.N + 1 // displayed numbers are 1-based
		frame.Title = "Turn " + format.Integer(number) + " of " + formatLoopName(loop.LoopStrategy)
	}
	if loop != s.activeLoop {
		frame.Style = theme.Label
	}
	c := panel.DrawPanel(frame)
	lines := s.buildListing(loop, c.H)
	rowStride := 1
	if c.H >= 2*len(lines)-1 {
		rowStride = 2
	}
	c.CutTop((c.H - rowStride*(len(lines)-1) - 1) / 2)
	showsComments := c.W >= valuesEndColumn+3+commentWidth
	right := c.W
	if showsComments {
		right = valuesEndColumn
	}
	for i, line := range lines {
		row := c.RowAt(i * rowStride)
		style := theme.Text
		if line.isHighlighted {
			style |= theme.Bold
			row.SetBackground(theme.Highlight)
		}
		if c.Theme().ASCII { // the default ASCII form of the arrow is ">", which would read as a comparison
			line.value.Text = strings.Replace(line.value.Text, "→", "->", 1)
		}
		end := row.DrawText(0, 0, line.code, style)
		if line.isHighlighted {
			row.SetGlyph(0, 0, '▸', style)
		}
		if !showsValues {
			continue
		}
		if end+chart.TextWidth(line.value.Text) < right {
			row.DrawTextRight(right, 0, line.value.Text, line.value.Style)
		}
		if showsComments {
			row.DrawText(valuesEndColumn+3, 0, line.comment, theme.Label)
		}
	}
}

// buildListing returns the source lines of loop, in a compact form if the full listing is longer than rows.
func (s *viewModel) buildListing(loop *loopState, rows int) []codeLine {
	t := loop.iteration
	header := codeLine{code: "for {"}
	work := codeLine{code: "  work()", isHighlighted: t.isKnown && !t.hasEnded}
	if t.isKnown {
		header.value = s.formatVariable("was due", t.item.Due)
		work.value = s.formatVariable("now", t.End)
		work.comment = "the work took " + format.Duration(t.End-t.TimerStartTime)
	}
	if work.isHighlighted {
		work.comment = "still at work"
	}
	var lines []codeLine
	switch loop.LoopStrategy {
	case rule.FixedSleep:
		lines = []codeLine{header, work, s.buildSleepLine("  sleep(interval)", "the same, whatever happened", t)}
	case rule.SubtractWork:
		timestampLine := codeLine{code: "  t := now()"}
		if t.hasEnded {
			timestampLine.value = s.formatVariable("t", t.TimerStartTime)
		}
		lines = []codeLine{header, timestampLine, work, s.buildSleepLine("  sleep(interval - since(t))", "the rest of the interval", t)}
	default:
		first := codeLine{code: "due := now()", value: chart.Span{Text: "interval " + format.Duration(s.ArrivalInterval()), Style: theme.Label}}
		lines = append([]codeLine{first, header, work}, s.buildCatchUpLines(t)...)
		if len(lines) > rows {
			lines = lines[1:]
			lines[0].code = "for due := now(); ; {"
		}
	}
	if len(lines) >= rows {
		lines[len(lines)-1].code += " }"
		return lines
	}
	return append(lines, codeLine{code: "}"})
}

// buildCatchUpLines returns the lines of the catch-up loop that follow its call to work.
func (s *viewModel) buildCatchUpLines(t iterationState) []codeLine {
	incrementLine := codeLine{code: "  due += interval"}
	condition := codeLine{code: "  for now()-due > maxLag {"}
	skip := codeLine{code: "    due += interval }"}
	sleep := s.buildSleepLine("  sleep(max(0, due-now()))", "early, so it sleeps", t)
	if t.hasEnded {
		incrementLine.value = s.formatVariable("due", t.NextDue)
		incrementLine.comment = "when the next turn is due"
		condition.value = chart.Span{Text: "none skipped", Style: theme.Label}
	}
	if t.Skipped.Count > 0 {
		skip.value = incrementLine.value
		incrementLine.value = s.formatVariable("due", t.Skipped.FirstDueTime)
		condition.value = chart.Span{Text: format.Count(t.Skipped.Count) + " skipped", Style: theme.Wasted | theme.Bold}
		condition.comment = "too old to be worth running"
		condition.isHighlighted = true
		sleep.isHighlighted = false
	} else if s.Knobs().MaxLag == 0 {
		return []codeLine{incrementLine, sleep}
	}
	return []codeLine{incrementLine, condition, skip, sleep}
}

// buildSleepLine returns the line that calls sleep. comment is attached only if the sleep duration is positive.
func (s *viewModel) buildSleepLine(code, comment string, t iterationState) codeLine {
	line := codeLine{code: code, isHighlighted: t.hasEnded}
	switch sleep := s.computeRoundedSleep(t); {
	case !t.hasEnded:
	case t.NextDue == rule.Never:
		line.value = chart.Span{Text: "for ever", Style: theme.Sleeping}
	case sleep > 0:
		line.value = chart.Span{Text: format.Duration(sleep), Style: theme.Sleeping | theme.Bold}
		line.comment = comment
	case sleep == 0:
		line.value = chart.Span{Text: "0", Style: theme.Waiting}
	default:
		line.value = chart.Span{Text: "−" + format.Duration(-sleep) + " → 0", Style: theme.Waiting | theme.Bold}
		line.comment = "already late, so no sleep"
	}
	return line
}

// computeTimePrecision returns how many decimal places of a second distinguish consecutive iterations.
func (s *viewModel) computeTimePrecision() int {
	return min(max(int(math.Ceil(-math.Log10(referenceInterval(s.View).Seconds())-1e-9))+2, 3), 9)
}

// roundTime rounds t to the precision of the code panel.
func (s *viewModel) roundTime(t time.Duration) time.Duration {
	return t.Round(time.Duration(math.Pow10(9 - s.computeTimePrecision())))
}

// computeRoundedSleep returns the iteration's due time minus its end time, both rounded first so that the displayed values
// add up.
func (s *viewModel) computeRoundedSleep(t iterationState) time.Duration {
	return s.roundTime(t.NextDue) - s.roundTime(t.End)
}

func (s *viewModel) formatTime(t time.Duration) string {
	if t == rule.Never {
		return "never"
	}
	return strconv.FormatFloat(s.roundTime(t).Seconds(), 'f', s.computeTimePrecision(), 64) + "s"
}

// formatVariable returns the name and value of a time variable in the code panel.
func (s *viewModel) formatVariable(name string, t time.Duration) chart.Span {
	return chart.Span{Text: name + " " + s.formatTime(t), Style: theme.Label}
}
