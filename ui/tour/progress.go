package tour

import (
	"fmt"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// The names of the mouse zones that this package marks.
const (
	SceneZone  = "scene"  // a scene marker in the header; Index is the scene's index
	ChoiceZone = "choice" // a choice of a question; Index is the choice's index
)

// WaitingLabel replaces the clock in the header while a scene waits for a key.
const WaitingLabel = "waiting for you"

// Progress tracks the open scene and the user's guesses.
type Progress struct {
	scenes          []*scenarios.Settings
	isTour          bool
	sceneIndex      int
	maxSceneIndex   int
	selectedChoices map[questionID]int // the index of the selected choice
}

// NewProgress returns the progress at scenes[sceneIndex]. isTour is false for a single scenario outside a tour.
func NewProgress(scenes []*scenarios.Settings, sceneIndex int, isTour bool) *Progress {
	return &Progress{scenes: scenes, isTour: isTour, sceneIndex: sceneIndex, maxSceneIndex: sceneIndex, selectedChoices: map[questionID]int{}}
}

// SceneIndex returns the index of the open scene.
func (p *Progress) SceneIndex() int { return p.sceneIndex }

// MaxSceneIndex returns the highest index of any scene that has been opened.
func (p *Progress) MaxSceneIndex() int { return p.maxSceneIndex }

// SetSceneIndex records that the scene at index is open.
func (p *Progress) SetSceneIndex(index int) {
	p.sceneIndex = index
	p.maxSceneIndex = max(p.maxSceneIndex, index)
}

// HasNextScene reports whether a tour has a scene after the open one.
func (p *Progress) HasNextScene() bool { return p.isTour && p.sceneIndex < len(p.scenes)-1 }

// HasPreviousScene reports whether a tour has a scene before the open one.
func (p *Progress) HasPreviousScene() bool { return p.isTour && p.sceneIndex > 0 }

// IsInSandbox reports whether a tour is at a last scene with no steps or goals, in which every key is enabled.
func (p *Progress) IsInSandbox() bool {
	scene := p.scenes[p.sceneIndex]
	return p.isTour && !p.HasNextScene() && scene.Annotation.PlayDuration == 0 && len(scene.ManualSteps) == 0 && len(scene.Challenge.Goals) == 0
}

// IsScripted reports whether the open scene belongs to a tour and is not its sandbox.
func (p *Progress) IsScripted() bool { return p.isTour && !p.IsInSandbox() }

// IsLocked reports whether the run is controlled by script, which disables the keys that modify the run.
func (p *Progress) IsLocked(script *Script) bool {
	return p.isTour && script.HasStopTime() || script.HasGoals()
}

// TitleFitsHeader reports whether the open scene's title fits beside the scene markers in a header of width columns.
func (p *Progress) TitleFitsHeader(width int) bool {
	const reservedColumns = 13 // the program name, margins and gaps
	required := reservedColumns + len(p.scenes) + chart.TextWidth(p.formatTitle()) + len(WaitingLabel)
	return p.isTour && p.scenes[p.sceneIndex].HasQuestionOrResult() && required <= width
}

func (p *Progress) formatTitle() string {
	title := p.scenes[p.sceneIndex].Title
	if len(p.scenes) == 1 {
		return title
	}
	return fmt.Sprint(p.sceneIndex+1, ". ", title)
}

// DrawHeader draws a marker for each scene and the open scene's name on c. headerWidth is the width of the whole header.
func (p *Progress) DrawHeader(c chart.Canvas, v screen.View, script *Script, headerWidth int) {
	name := fmt.Sprintf("Scene %d of %d", p.sceneIndex+1, len(p.scenes))
	switch {
	case p.IsInSandbox():
		name += ", free play: " + v.Screen.Name
	case p.TitleFitsHeader(headerWidth) && v.Settings.Source.Values.Has("title"):
		name = p.formatTitle()
	case len(v.Settings.ManualSteps) > 0:
		name += fmt.Sprintf(", step %d of %d", script.StepIndex()+1, len(v.Settings.ManualSteps)+1)
	}
	if c.W >= len(p.scenes)+chart.TextWidth(name)+3 {
		c.CutLeft(1)
		for i := range p.scenes {
			marker := c.CutLeft(1)
			marker.MarkZone(chart.Zone{Name: SceneZone, Index: i})
			if i <= p.sceneIndex {
				marker.SetGlyph(0, 0, '●', theme.Work)
			} else {
				marker.SetGlyph(0, 0, '○', theme.Label)
			}
		}
		c.CutLeft(2)
	}
	c.DrawText(0, 0, name, theme.Bold)
}
