package pace

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// drawCaption describes the selected loop and, if there are spare rows, the other loops.
func (s *viewModel) drawCaption(panel chart.Canvas) {
	screen.MarkComponent(panel, captionComponent)
	title, text := "What happened", s.describeLoop(s.activeLoop)
	if s.HasSelection && s.activeLoop.iteration.hasEnded && s.activeLoop.iteration.NextDue != rule.Never {
		title, text = "In this turn", s.describeIteration()
	}
	c := panel.DrawPanel(chart.Panel{Title: title})
	c.CutTop(c.DrawParagraph(text, theme.Text) + 1)
	if stalls := s.activeLoop.stalls; len(stalls) > 0 && stalls[len(stalls)-1].isOngoing {
		return // during a stall, all loops have the same description
	}
	for i := len(s.loops) - 1; i >= 0; i-- {
		otherText := s.describeLoop(s.loops[i])
		if s.loops[i] != s.activeLoop && otherText != text && len(chart.WrapText(otherText, c.W)) <= c.H {
			c.CutTop(c.DrawParagraph(otherText, theme.Label) + 1)
		}
	}
}

// describeIteration explains the sleep duration of the selected iteration.
func (s *viewModel) describeIteration() string {
	t := s.activeLoop.iteration
	sleep := s.computeRoundedSleep(t)
	elapsed := format.Duration(t.End - t.TimerStartTime)
	switch {
	case s.activeLoop.LoopStrategy == rule.FixedSleep:
		return fmt.Sprintf("The work took %s. The loop sleeps %s all the same, so the next turn is later still.", elapsed, format.Duration(sleep))
	case s.activeLoop.LoopStrategy == rule.SubtractWork && sleep > 0:
		return fmt.Sprintf("The work took %s, so the loop sleeps the other %s. It never looks at when a turn is due.", elapsed, format.Duration(sleep))
	case s.activeLoop.LoopStrategy == rule.SubtractWork:
		return fmt.Sprintf("The work took %s, which is %s too long. No sleep is less than 0, so that time is lost.", elapsed, format.Duration(-sleep))
	case t.Skipped.Count > 0:
		return fmt.Sprintf("When the work ended, max lag had passed for %s. The loop skips ahead to the one due at %s.",
			format.Plural(t.Skipped.Count, "turn"), s.formatTime(t.NextDue))
	case sleep > 0:
		return fmt.Sprintf("The work ended at %s. The next turn is not due until %s, so the loop sleeps %s.", s.formatTime(t.End), s.formatTime(t.NextDue), format.Duration(sleep))
	}
	return fmt.Sprintf("The work ended at %s. The next turn was due at %s, so it starts at once, with no sleep.", s.formatTime(t.End), s.formatTime(t.NextDue))
}

// describeLoop explains why loop is or is not on schedule.
func (s *viewModel) describeLoop(loop *loopState) string {
	k := s.Knobs()
	iterationTime := k.Work + pace.ParamsOf(k).Overhead
	backlogText := "nothing"
	if loop.backlog > 0 && s.formatStatus(loop).Style != theme.Work {
		backlogText = format.Plural(loop.backlog, "turn")
	}
	result := "It owes " + backlogText + "."
	if status := s.formatStatus(loop); loop.backlog == 0 && status.Style != theme.Work {
		result = "It is " + status.Text + "."
	}
	var stall *stallInterval
	if n := len(loop.stalls); n > 0 {
		stall = &loop.stalls[n-1]
	}
	switch {
	case iterationTime > s.ArrivalInterval():
		return fmt.Sprintf("A turn takes %s, but one is due every %s. No loop can keep up: the most is %s.",
			format.Duration(iterationTime), format.Duration(s.ArrivalInterval()), format.Rate(1/iterationTime.Seconds()))
	case stall != nil && stall.isOngoing:
		description := "work"
		if stall.isGeneratorStall {
			description = "generator"
		}
		return fmt.Sprintf("The %s has stalled, but turns keep falling due. So far %s owes %s.", description, formatLoopName(loop.LoopStrategy), backlogText)
	case loop.LoopStrategy == rule.FixedSleep:
		return fmt.Sprintf("Fixed sleep adds a whole %s to %s of work, and never makes up lost time. %s",
			format.Duration(s.ArrivalInterval()), format.Duration(iterationTime), result)
	case loop.LoopStrategy == rule.SubtractWork && stall != nil:
		return fmt.Sprintf("Subtract work forgets %s and goes on at its usual pace. %s", stall.formatDescription(), result)
	case loop.LoopStrategy == rule.SubtractWork && pace.ParamsOf(k).Overhead > 0:
		return fmt.Sprintf("Subtract work times the work, but not the %s around it, and loses that on every turn. %s", format.Duration(pace.ParamsOf(k).Overhead), result)
	case loop.LoopStrategy == rule.SubtractWork:
		return fmt.Sprintf("Subtract work holds its pace, but never makes up for a long turn or a late wake. %s", result)
	}
	return s.describeCatchUp(loop, stall, backlogText)
}

// describeCatchUp explains the catch-up loop's state. stall is the latest visible stall, or nil.
func (s *viewModel) describeCatchUp(loop *loopState, stall *stallInterval, backlogText string) string {
	var burst catchUpBurst
	for _, b := range loop.bursts {
		if stall != nil && burst.iterationCount == 0 && b.to > stall.to {
			burst = b
		}
	}
	burstText := burst.formatCount() + " turns"
	if burst.iterationCount == 1 {
		burstText = "1 turn"
	}
	switch {
	case backlogText != "nothing":
		return fmt.Sprintf("Catch up owes %s. While its due time is in the past it does not sleep, and each turn pays one off.", backlogText)
	case burst.iterationCount > 0 && pace.StateOf(loop.lane).CountSkippedIn(stall.from, burst.to, s.At) > 0:
		return fmt.Sprintf("After %s, catch up skipped %s as too old, ran %s with no sleep, and owes nothing.",
			stall.formatDescription(), format.Count(pace.StateOf(loop.lane).CountSkippedIn(stall.from, burst.to, s.At)), burstText)
	case burst.iterationCount > 0:
		return fmt.Sprintf("Catch up remembered its debt from %s: it ran %s with no sleep, and owes nothing.", stall.formatDescription(), burstText)
	}
	text := "Catch up sleeps until the next due time, however long the work took, so it owes nothing."
	if s.AcceptsChange("stall", "1s") {
		text += " Press s to stall it."
	}
	return text
}

// formatDescription returns a noun phrase for the stall, such as "the 2s stall". An unknown duration is omitted.
func (s *stallInterval) formatDescription() string {
	if s.duration == 0 {
		return "the stall"
	}
	return "the " + format.Duration(s.duration) + " stall"
}
