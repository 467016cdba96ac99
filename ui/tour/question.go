package tour

import (
	"github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// noChoice is the choice index of a question that the user skipped or has not answered.
const noChoice = -1

// A questionID identifies a question by the indices of its scene and its step.
type questionID struct{ sceneIndex, stepIndex int }

// SetSelectedChoice records choiceIndex as the user's answer to the question of script's current step.
func (p *Progress) SetSelectedChoice(script *Script, choiceIndex int) {
	p.selectedChoices[questionID{p.sceneIndex, script.StepIndex()}] = choiceIndex
}

// ClearSelectedChoice deletes the user's answer to the question of script's current step.
func (p *Progress) ClearSelectedChoice(script *Script) {
	delete(p.selectedChoices, questionID{p.sceneIndex, script.StepIndex()})
}

// findPreviousChoice returns the index of the choice that the user selected in script's previous step, or noChoice.
func (p *Progress) findPreviousChoice(script *Script) int {
	if guess, ok := p.selectedChoices[questionID{p.sceneIndex, script.StepIndex() - 1}]; ok {
		return guess
	}
	return noChoice
}

// IsQuestionVisible reports whether the current step's question is visible in v.
func (s *Script) IsQuestionVisible(v screen.View) bool {
	return s.Annotation().Question.Prompt != "" && s.IsStopped(v)
}

// PreviousQuestion returns the previous step's question, which the current step answers, or false if there is none.
func (s *Script) PreviousQuestion() (tour.Question, bool) {
	if s.StepIndex() == 0 {
		return tour.Question{}, false
	}
	q := s.steps[s.StepIndex()-1].Annotation.Question
	return q, q.Prompt != ""
}

// rewindToQuestion returns v with its cursor at the time of the previous question, so that the choices keep their values.
func (s *Script) rewindToQuestion(v screen.View) screen.View {
	v.At = max(s.steps[s.StepIndex()].At, v.Trace.Earliest())
	return v
}

// drawQuestion draws q above its choices, and highlights the choice at index guess.
func drawQuestion(c chart.Canvas, v screen.View, q tour.Question, guess int) {
	prompt := ExpandMetrics(v, q.Prompt)
	c.CutTop(min(len(chart.WrapText(prompt, c.W)), max(c.H-len(q.Choices), 1))).DrawParagraph(prompt, theme.Bold)
	if c.H > 2*len(q.Choices) {
		c.CutTop(1)
	}
	spacing := selectLineSpacing(c.H, len(q.Choices))
	for i, choice := range q.Choices {
		row := c.RowAt(i * spacing)
		row.MarkZone(chart.Zone{Name: ChoiceZone, Index: i})
		keyStyle, textStyle := (theme.Work | theme.Bold).WithBackground(theme.Highlight), theme.Text
		if i == guess {
			row.SetBackground(theme.Highlight)
			keyStyle = theme.Work | theme.Reverse | theme.Bold
			textStyle |= theme.Bold
		}
		end := row.DrawChip(0, 0, chart.Span{Text: tour.ChoiceKeys[i], Style: keyStyle})
		row.DrawText(end+2, 0, ExpandMetrics(v, choice), textStyle)
	}
}

// formatFeedback returns the user's guess for q and, once the current step has played, the correct answer.
func (s *Script) formatFeedback(v screen.View, q tour.Question, guess int) []chart.Span {
	questionView := s.rewindToQuestion(v)
	formatChoice := func(index int, style theme.Style) chart.Span {
		return chart.Span{Text: ExpandMetrics(questionView, q.Choices[index]), Style: style}
	}
	formatLabel := func(text string) chart.Span { return chart.Span{Text: text, Style: theme.Label} }
	answer := formatChoice(q.AnswerIndex, theme.Work|theme.Bold)
	isRevealed := s.IsStopped(v) || !s.HasStopTime()
	switch {
	case !isRevealed && guess == noChoice:
		return nil
	case !isRevealed:
		return []chart.Span{formatLabel("You said: "), formatChoice(guess, theme.Text)}
	case guess == noChoice:
		return []chart.Span{formatLabel("Answer: "), answer}
	case guess == q.AnswerIndex:
		return []chart.Span{{Text: "✓ Right: ", Style: theme.Work}, answer}
	}
	return []chart.Span{formatLabel("You said: "), formatChoice(guess, theme.Waiting), formatLabel(". Answer: "), answer}
}
