package poll

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const sliderZone = "slider"

// sliderScale is the range of the poll-interval slider, in nanoseconds.
var sliderScale = chart.Scale{Min: float64(10 * time.Millisecond), Max: float64(5 * time.Second), IsLogarithmic: true}

func (s *viewModel) drawSlider(c chart.Canvas) {
	c.CutLeft(14).DrawSpans(0, 0, chart.Span{Text: "every ", Style: theme.Label}, chart.Span{Text: format.Duration(s.params.Interval), Style: theme.Bold})
	c.CutLeft(5).DrawText(0, 0, screen.FormatNanoseconds(sliderScale.Min), theme.Label)
	c.CutRight(3).DrawText(1, 0, screen.FormatNanoseconds(sliderScale.Max), theme.Label)
	c.MarkZone(chart.Zone{Name: sliderZone})
	c.DrawSlider(sliderScale.Normalize(float64(s.params.Interval)), theme.Work)
}

// handleSliderClick sets the poll interval to the preset nearest the pointer.
func handleSliderClick(c *screen.ActionContext) {
	pointerFraction := float64(c.X) / float64(max(c.Zone.W-1, 1))
	var nearest time.Duration
	minDistance := math.Inf(1)
	for _, preset := range c.Presets("interval") {
		interval, _ := time.ParseDuration(preset)
		if distance := math.Abs(sliderScale.Normalize(float64(interval)) - pointerFraction); distance < minDistance {
			nearest = interval
			minDistance = distance
		}
	}
	c.SelectKnob("interval")
	if nearest != 0 && nearest != poll.ConfigOf(c.View.Trace.KnobsAt(c.View.Trace.Now)).Interval {
		c.ApplyChange("interval", format.ExactDuration(nearest))
	}
}
