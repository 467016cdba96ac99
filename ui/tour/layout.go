package tour

import (
	"slices"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// AllocateAreas removes the areas for the caption and for the outcome from body, and leaves the screen's area in body.
// In a large terminal, a scenario with an outcome is centred and limited in size, so that the three areas stay adjacent.
func (c Caption) AllocateAreas(body *chart.Canvas, v screen.View) (captionArea, outcomeArea chart.Canvas) {
	const maxWidth, maxHeight, maxTextWidth = 148, 42, 100
	if !c.HasOutcome {
		return body.CutTop(c.countRows(body.InsetMargins())).InsetMargins(), chart.Canvas{}
	}
	*body = body.Inset(max(body.W-maxWidth, 0)/2, max(body.H-maxHeight, 0)/2)
	insetText := func(area chart.Canvas) chart.Canvas {
		return area.InsetMargins().InsetMargins().SubCanvas(0, 0, maxTextWidth, area.H)
	}
	textWidth := insetText(*body).W
	topRows := c.countRows(insetText(*body))
	bottomRows := min(countOutcomeRows(v.Settings, c.VisibleComponents, textWidth, 1), max(body.H-topRows-minScreenRows, body.H/2))
	isTall := body.H >= 26 // independent of the step, so that the caption does not move
	freeRows := body.H - topRows - bottomRows - getPreferredScreenRows(v)
	allocate := func(rows int) int {
		if rows > freeRows {
			return 0
		}
		freeRows -= rows
		return rows
	}
	// Allocate freeRows in priority order: below the screen, between the choices, above the footer, around the caption.
	gap := allocate(1)
	bottomRows += allocate(max(countOutcomeRows(v.Settings, c.VisibleComponents, textWidth, 2)-bottomRows, 0))
	bottomRows += allocate(1)
	if isTall {
		body.CutTop(allocate(1))
		topRows += allocate(1)
		bottomRows += allocate(2)
	}
	outcomeArea = body.CutBottom(gap + bottomRows)
	outcomeArea.CutTop(gap)
	return insetText(body.CutTop(topRows)), insetText(outcomeArea)
}

// getPreferredScreenRows returns the height that the screen gets before any row is used for spacing.
func getPreferredScreenRows(v screen.View) int {
	if len(v.FilterRequestedComponents(v.Screen.Components.Panels)) == 1 && len(v.FilterRequestedComponents(v.Screen.Components.Lanes)) <= 1 {
		return 12
	}
	return 15
}

// countOutcomeRows returns the height of the tallest outcome among the steps that show the same components,
// so that the screen keeps its size between those steps. Each choice takes rowsPerChoice rows.
func countOutcomeRows(s *scenarios.Settings, components []string, width, rowsPerChoice int) (maxRows int) {
	countLines := func(text string) int { return len(chart.WrapText(tour.ExpandForLayout(text), width)) }
	feedbackRows := 0 // the height of the feedback on the previous step's question
	for _, step := range append([]scenarios.Step{{Annotation: s.Annotation}}, s.ManualSteps...) {
		q := step.Annotation.Question
		if len(s.TimedSteps) > 0 || slices.Equal(step.Annotation.VisibleComponents, components) {
			questionRows := countLines(q.Prompt) + rowsPerChoice*len(q.Choices)
			maxRows = max(maxRows, len(s.Challenge.Goals)+feedbackRows+countLines(step.Annotation.Conclusion)+questionRows)
		}
		feedbackRows = 0
		for _, guess := range q.Choices {
			feedbackRows = max(feedbackRows, countLines("You said: "+guess+". Answer: "+q.Choices[q.AnswerIndex]))
		}
	}
	return maxRows
}
