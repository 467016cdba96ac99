package tour

import (
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// DrawOutcome draws the results at the cursor of v: the feedback on a guess, the goals, the conclusion and the next
// question.
func (p *Progress) DrawOutcome(c chart.Canvas, v screen.View, script *Script) {
	if c.H == 0 {
		return
	}
	if q, hasAnswer := script.PreviousQuestion(); hasAnswer {
		guess := p.findPreviousChoice(script)
		// The question stays visible, with the guess highlighted, until the step reveals the answer.
		if guess != noChoice && script.HasPendingOutcome(v) && c.H > len(q.Choices) {
			drawQuestion(c, script.rewindToQuestion(v), q, guess)
			return
		}
		c.CutTop(c.DrawWrappedSpans(script.formatFeedback(v, q, guess)...))
	}
	isConcluded, style := script.IsStopped(v), theme.Text
	if script.HasGoals() {
		script.drawGoals(&c, v)
		isConcluded, style = script.IsSolved(v), theme.Work
	}
	if isConcluded {
		c.CutTop(c.DrawParagraph(ExpandMetrics(v, script.Annotation().Conclusion), style))
	}
	if script.IsQuestionVisible(v) {
		drawQuestion(c, v, script.Annotation().Question, noChoice)
	}
}
