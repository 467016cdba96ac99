// Package tour defines the annotations, questions and goals of a scenario, as data.
package tour

import (
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
)

// The range of [Annotation.PlaybackSpeed], as multiples of real time.
const (
	MinSpeed = 1.0 / 16
	MaxSpeed = 16.0
)

// An Annotation describes how the dashboard presents one interval of a run.
type Annotation struct {
	Caption               string   // the caption, which may contain {metric} placeholders
	Headline              string   // the headline number, which may contain placeholders
	Label                 string   // the label of the headline number, or the heading of Text
	Text                  string   // lines to show instead of the screen
	VisibleComponents     []string // the screen components to draw; empty means all
	HighlightedComponents []string // the screen components to highlight; empty means all
	View                  string   // the view to open; "" leaves the choice to the user
	ZoomLevel             int      // the number of times that the time axis is halved

	PlayDuration  time.Duration // the clock pauses this long after the annotation starts; 0 means never
	PlaybackSpeed float64       // the playback speed, as a multiple of real time

	// Conclusion is the text that appears when the clock pauses or, in a challenge, when all goals are met.
	Conclusion string
	// Question appears when the clock pauses.
	Question Question
}

// HasQuestionOrConclusion reports whether a has a conclusion or a question, which are hidden until the clock pauses.
func (a Annotation) HasQuestionOrConclusion() bool {
	return a.Conclusion != "" || a.Question.Prompt != ""
}

// A Question is a multiple-choice question. The step that follows it demonstrates the answer.
type Question struct {
	Prompt      string // the prompt; "" if there is no question
	Choices     []string
	AnswerIndex int // the index of the correct choice
}

// ChoiceKeys holds the letter of each of a question's choices, in order.
var ChoiceKeys = []string{"a", "b", "c", "d"}

// ToSingleLine returns text with control characters removed and each run of white space reduced to one space.
func ToSingleLine(text string) string {
	return strings.Join(strings.Fields(format.Printable(text)), " ")
}
