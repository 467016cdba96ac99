package tour

import (
	"slices"

	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// HasGoals reports whether the scenario is a challenge.
func (s *Script) HasGoals() bool { return len(s.settings.Challenge.Goals) > 0 }

// IsTimedChallenge reports whether the scenario is a challenge of fixed duration.
// Each knob change restarts such a run, and its goals are evaluated at its end.
func (s *Script) IsTimedChallenge() bool {
	return s.HasGoals() && s.settings.Annotation.PlayDuration > 0
}

// IsSolved reports whether every goal is met at the cursor of v. A timed challenge must also have ended.
func (s *Script) IsSolved(v screen.View) bool {
	return s.canEvaluateGoals(v) && !slices.ContainsFunc(s.settings.Challenge.Goals, func(g tour.Goal) bool {
		isMet, _ := g.IsMetBy(computeGoalMetric(v, g))
		return !isMet
	})
}

// computeGoalMetric returns the value of g's metric at the cursor of v.
func computeGoalMetric(v screen.View, g tour.Goal) metric.Value {
	return v.Settings.Definition.Metrics[g.MetricName].Compute(metric.NewSample(v.Trace, v.At, v.IsNonBlocking))
}

func (s *Script) canEvaluateGoals(v screen.View) bool { return !s.IsTimedChallenge() || s.IsStopped(v) }

// drawGoals cuts one row from c for each goal, and draws the goal's status, description and current value.
func (s *Script) drawGoals(c *chart.Canvas, v screen.View) {
	goals := s.settings.Challenge.Goals
	maxWidth := 0
	for _, g := range goals {
		maxWidth = max(maxWidth, chart.TextWidth(ExpandMetrics(v, g.Description)))
	}
	for _, g := range goals {
		measured := computeGoalMetric(v, g)
		value := measured.Text
		isMet, err := g.IsMetBy(measured)
		icon, style := '○', theme.Label
		switch {
		case err != nil:
			value = err.Error()
			style = theme.Wasted
		case !s.canEvaluateGoals(v):
		case isMet:
			icon, style = '✓', theme.Work
		default:
			icon, style = '✗', theme.Waiting
		}
		row := c.CutTop(1)
		row.CutLeft(2).SetGlyph(0, 0, icon, style|theme.Bold)
		row.CutLeft(maxWidth+3).DrawText(0, 0, ExpandMetrics(v, g.Description), theme.Text)
		row.DrawSpans(0, 0, chart.Span{Text: "yours: ", Style: theme.Label}, chart.Span{Text: value, Style: style | theme.Bold})
	}
}
