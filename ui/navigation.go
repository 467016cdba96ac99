package ui

import (
	"time"
)

// SceneIndex returns the index of the open scene.
func (a *App) SceneIndex() int { return a.progress.SceneIndex() }

// MaxSceneIndex returns the highest index of any scene that has been opened.
func (a *App) MaxSceneIndex() int { return a.progress.MaxSceneIndex() }

// isLockedByScript reports whether the visible run is controlled by its script, which disables the keys that modify the run.
func (a *App) isLockedByScript() bool { return a.progress.IsLocked(a.playback().script) }

// isTourExport reports whether the frame belongs to an exported tour, which omits the prompts for keys.
func (a *App) isTourExport() bool { return a.IsTour && a.IsExport }

// openScene replaces every run with the scene at index, and reports whether that scene started.
func (a *App) openScene(index int) bool {
	if err := a.openScenario(a.Scenes[index]); err != nil {
		a.showNotice(err.Error())
		return false
	}
	for _, p := range a.playbacks {
		if p != a.playback() {
			a.removePlayback(p)
		}
	}
	a.progress.SetSceneIndex(index)
	a.tabStates[a.activeTab] = newTabState(a.activeTab)
	return true
}

// goToNextStep advances to the next step or scene. A pending question or conclusion is revealed first.
func (a *App) goToNextStep() {
	switch p := a.playback(); {
	case p.script.HasPendingOutcome(a.buildScreenView()) && !p.script.HasGoals():
		p.skipToStopTime()
	case p.canApplyNextStep():
		a.progress.ClearSelectedChoice(p.script)
		p.applyNextStep(0)
	case a.progress.HasNextScene():
		a.openScene(a.SceneIndex() + 1)
	case a.IsTour:
		a.showNotice("That was the last scene. Press 1 for the first, or q to quit.")
	default:
		a.showNotice("There is no further step here. takt demo has a guided tour.")
	}
}

// goToPreviousStep replays the run, or the previous scene, up to the stop time of the previous step.
func (a *App) goToPreviousStep() {
	p := a.playback()
	var stepTimes []time.Duration
	switch applied := p.script.AppliedSteps(); {
	case len(applied) > 0 && p.job != nil:
		a.showNotice("A real run cannot take a step back. Press r to start it again.")
		return
	case len(applied) > 0:
		for _, step := range applied[:len(applied)-1] {
			stepTimes = append(stepTimes, step.At)
		}
		a.showError(a.openScenario(p.settings))
	case a.progress.HasPreviousScene() && a.openScene(a.SceneIndex()-1) && a.playback().player != nil:
		stepTimes = make([]time.Duration, len(a.playback().script.RemainingSteps()))
	default:
		return
	}
	p = a.playback()
	for _, at := range stepTimes {
		p.applyNextStep(at)
	}
	if p.script.HasStopTime() {
		p.skipToStopTime()
	}
}

// submitAnswer records choiceIndex as the answer to the visible question, and plays the step that reveals the answer.
func (a *App) submitAnswer(choiceIndex int) {
	if p := a.playback(); p.script.IsQuestionVisible(a.buildScreenView()) {
		a.progress.SetSelectedChoice(p.script, choiceIndex)
		p.applyNextStep(0)
	}
}

// warnBeforeLeavingChallenge shows a confirmation prompt before the user leaves an unsolved challenge, and reports whether the
// prompt was shown. direction is positive for the right arrow and negative for the left arrow.
func (a *App) warnBeforeLeavingChallenge(direction int) bool {
	warning := "↑ and ↓ change the knob. Press " + ifElse(direction > 0, "→", "←") + " again to leave this challenge."
	if a.playback().script.IsSolved(a.buildScreenView()) || a.lastKeyPress.notice == warning {
		return false
	}
	a.showNotice(warning)
	return true
}
