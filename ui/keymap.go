package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	scenariotour "github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// buildAnswerBindings returns the keys that answer the visible question, if there is one.
func (a *App) buildAnswerBindings(v screen.View) []keyBinding {
	script := a.playback().script
	if !script.IsQuestionVisible(v) {
		return nil
	}
	letters := scenariotour.ChoiceKeys[:len(script.Annotation().Question.Choices)]
	return []keyBinding{{
		Binding:   key.NewBinding(key.WithKeys(letters...), key.WithHelp(strings.Join(letters, " "), "answer the question")),
		helpGroup: tourHelpGroup, footerLabel: "answer and watch", isListed: true,
		action: func(keyName string) { a.submitAnswer(slices.Index(letters, keyName)) },
	}}
}

// buildScreenBindings returns the visible screen's own keys, and the keys for its pages and its baseline.
func (a *App) buildScreenBindings(v screen.View) (all []keyBinding) {
	if a.isLockedByScript() {
		return nil
	}
	for _, b := range v.Screen.Bindings {
		zoneIndex := slices.IndexFunc(a.mouseZones, func(z chart.Zone) bool { return b.RequiredZone != "" && z.Name == b.RequiredZone })
		if b.IsAvailable != nil && !b.IsAvailable(v) || b.RequiredZone != "" && zoneIndex < 0 {
			continue
		}
		all = append(all, keyBinding{Binding: b.Keys, helpGroup: screenHelpGroup, footerLabel: b.FooterHint, isListed: true, action: func(keyName string) {
			c := a.newActionContext(v)
			c.Key = keyName
			if zoneIndex >= 0 {
				c.Zone = a.mouseZones[zoneIndex]
			}
			b.Action(c)
		}})
	}
	nextPage, hasNextPage := v.Screen.NextPage(v)
	hasBaseline := v.Baseline != nil
	canPin := hasBaseline || v.Screen.SupportsBaseline != nil && v.Screen.SupportsBaseline(v)
	return append(all, keyBinding{
		Binding:   key.NewBinding(key.WithKeys("v"), key.WithHelp("v", "show the next view")),
		helpGroup: screenHelpGroup, footerLabel: cmp.Or(nextPage.FooterHint, nextPage.Name), isListed: hasNextPage,
		action: func(string) {
			if hasNextPage {
				a.tabState().Page = nextPage.Name
				a.tabState().ScrollOffset = 0
			}
		},
	}, keyBinding{
		Binding:   key.NewBinding(key.WithKeys("c"), key.WithHelp("c", "pin or unpin a ghost run")),
		helpGroup: screenHelpGroup, footerLabel: ifElse(hasBaseline, "unpin", "pin to compare"), isListed: canPin,
		action: func(string) {
			if canPin {
				a.toggleBaseline(v)
			}
		},
	})
}

// buildStepBindings returns the keys that move between the steps and scenes of a tour.
func (a *App) buildStepBindings(v screen.View) []keyBinding {
	p := a.playback()
	hasPreviousStep := ifElse(p.script.StepIndex() > 0, p.job == nil, a.progress.HasPreviousScene())
	hasNextStep := p.canApplyNextStep() || a.progress.HasNextScene() || p.script.HasPendingOutcome(v)
	nextKeys, previousKeys := []string{"n", "pgdown"}, []string{"p", "pgup"}
	if a.isLockedByScript() && !p.hasKnobs() {
		nextKeys = append(nextKeys, "down")
		previousKeys = append(previousKeys, "up")
	}
	return []keyBinding{{
		Binding:   key.NewBinding(key.WithKeys(nextKeys...), key.WithHelp("n", "go to the next step (also PageDown)")),
		helpGroup: tourHelpGroup, footerLabel: p.script.FormatNextKeyHint(v), isListed: hasNextStep,
		action: func(string) { a.goToNextStep() },
	}, {
		Binding:   key.NewBinding(key.WithKeys(previousKeys...), key.WithHelp("p", "go to the previous step (also PageUp)")),
		helpGroup: tourHelpGroup, footerLabel: "back", isListed: hasPreviousStep,
		action: func(string) { a.goToPreviousStep() },
	}}
}

// buildKnobBindings returns the keys that select and adjust knobs.
func (a *App) buildKnobBindings(v screen.View) []keyBinding {
	knobs := a.listVisibleKnobs(v)
	selected, hasKnob := a.selectedKnob(knobs)
	canAdjust := hasKnob && (selected.viewOption != nil || !v.IsFinished() || a.playback().script.IsTimedChallenge())
	verb := ifElse(a.IsTour, "change", "turn") // the tour's text uses "turn" for a loop iteration
	arrowBinding := keyBinding{
		Binding:   key.NewBinding(key.WithKeys("left", "right"), key.WithHelp("←→", "choose a knob")),
		helpGroup: knobHelpGroup, footerLabel: "knob", isListed: len(knobs) > 1,
		action: func(keyName string) { a.moveKnobSelection(knobs, ifElse(keyName == "right", 1, -1)) },
	}
	if v.IsReplay && !hasKnob {
		arrowBinding.SetHelp("←→", "go a second back and forward")
		arrowBinding.helpGroup, arrowBinding.footerLabel, arrowBinding.isListed = timeHelpGroup, "", true
	}
	return []keyBinding{arrowBinding, {
		Binding:   key.NewBinding(key.WithKeys("up", "down", "+", "-", "=", "_"), key.WithHelp("↑↓", verb+" it (also + and -)")),
		helpGroup: knobHelpGroup, footerLabel: ifElse(len(knobs) == 1, selected.label, verb), isListed: canAdjust,
		action: func(keyName string) { a.adjustKnob(v, keyName == "up" || keyName == "+" || keyName == "=") },
	}, {
		Binding:   key.NewBinding(key.WithKeys("enter"), key.WithHelp("Enter", "type its value")),
		helpGroup: knobHelpGroup, isListed: canAdjust,
		action: func(string) { a.beginKnobInput(v) },
	}}
}

// buildRunBindings returns the keys that inject a stall or a burst, or open another example.
func (a *App) buildRunBindings(v screen.View) []keyBinding {
	if a.isLockedByScript() {
		return nil
	}
	isUnscripted := !a.progress.IsScripted()
	return []keyBinding{{
		Binding:   key.NewBinding(key.WithKeys("s"), key.WithHelp("s", cmp.Or(v.Traits.StallHelp, "stall the work"))),
		helpGroup: screenHelpGroup, footerLabel: cmp.Or(v.Traits.StallName, "stall"), isListed: isUnscripted && v.AcceptsChange("stall", "1s"),
		action: func(string) { a.injectStall("stall") },
	}, {
		Binding:   key.NewBinding(key.WithKeys("g"), key.WithHelp("g", "stall the generator")),
		helpGroup: screenHelpGroup, footerLabel: "stall generator", isListed: isUnscripted && v.AcceptsChange("stall-generator", "1s"),
		action: func(string) { a.injectStall("stall-generator") },
	}, {
		Binding:   key.NewBinding(key.WithKeys("b"), key.WithHelp("b", "offer a burst")),
		helpGroup: screenHelpGroup, footerLabel: "burst", isListed: isUnscripted && v.AcceptsChange("burst", "1"),
		action: func(string) { a.injectBurst() },
	}, {
		Binding:   key.NewBinding(key.WithKeys("e"), key.WithHelp("e", "open the next example")),
		helpGroup: screenHelpGroup, footerLabel: "example", isListed: isUnscripted && v.Target == "" && len(scenarios.ExampleNames(a.activeTab)) > 1,
		action: func(string) { a.openNextExample() },
	}}
}

// buildTimeBindings returns the keys that control playback and the time axis.
func (a *App) buildTimeBindings(v screen.View) []keyBinding {
	const minZoom, maxZoom = -8, 12
	p, state, isLocked := a.playback(), a.tabState(), a.isLockedByScript()
	if isLocked && p.script.Annotation().Text != "" {
		return nil
	}
	isInPast := v.At < v.Trace.Now
	canPlay := isInPast || !v.Trace.Done && v.Trace.Now < p.script.StopTime()
	canZoom := !isLocked && (v.Screen.SupportsZoom == nil || v.Screen.SupportsZoom(v))
	pauseHelp := ifElse(p.job != nil && v.Capabilities.CanChangeLoad, "pause and resume the load", "pause and resume")
	return []keyBinding{{
		Binding:   key.NewBinding(key.WithKeys("space"), key.WithHelp("space", pauseHelp)),
		helpGroup: timeHelpGroup, footerLabel: ifElse(v.IsPaused || v.IsLoadPaused, "play", "pause"), isListed: canPlay,
		action: func(string) {
			if canPlay || !isLocked {
				state.HasSelection = false
				p.togglePause()
			}
		},
	}, {
		Binding:   key.NewBinding(key.WithKeys(",", "."), key.WithHelp(", .", "go an event back and forward")),
		helpGroup: timeHelpGroup, footerLabel: ifElse(canPlay && !isLocked, "step", ""), isListed: true,
		action: func(keyName string) { p.stepToAdjacentEvent(keyName == ".") },
	}, {
		Binding:   key.NewBinding(key.WithKeys("<", ">"), key.WithHelp("< >", "go a second back and forward")),
		helpGroup: timeHelpGroup, footerLabel: ifElse(isLocked, "", "rewind"), isListed: true,
		action: func(keyName string) { p.seekBy(ifElse(keyName == ">", time.Second, -time.Second)) },
	}, {
		Binding:   key.NewBinding(key.WithKeys("end"), key.WithHelp("End", ifElse(v.IsReplay, "go to the end", "return to now"))),
		helpGroup: timeHelpGroup, footerLabel: ifElse(v.IsReplay, "last", "now"), isListed: p.cursorPosition != rule.Never || state.ScrollOffset != 0 || state.HasSelection || v.IsReplay && canPlay,
		action: func(string) {
			state.clearSelection()
			p.resumeAtLatestTime()
		},
	}, {
		Binding:   key.NewBinding(key.WithKeys("[", "]"), key.WithHelp("[ ]", "go slower and faster")),
		helpGroup: timeHelpGroup, footerLabel: ifElse(isLocked, "", "speed"), isListed: canPlay && (p.job == nil || isInPast),
		action: func(keyName string) { a.changeSpeed(keyName == "]") },
	}, {
		Binding:   key.NewBinding(key.WithKeys("z", "Z"), key.WithHelp("z Z", "zoom the time axis in and out")),
		helpGroup: timeHelpGroup, footerLabel: "zoom", isListed: canZoom,
		action: func(keyName string) {
			if canZoom {
				state.ZoomLevel = min(max(state.ZoomLevel+ifElse(keyName == "z", 1, -1), minZoom), maxZoom)
			}
		},
	}}
}

// buildGeneralBindings returns the keys that do not depend on the screen.
func (a *App) buildGeneralBindings(v screen.View) []keyBinding {
	digitRange := fmt.Sprint("1-", min(ifElse(a.IsTour, len(a.Scenes), len(kinds.All)), 99))
	digits := strings.Split("1234567890", "")
	isScripted, isInSandbox := a.progress.IsScripted(), a.progress.IsInSandbox()
	canSave := v.Capabilities.CanSave && !a.isLockedByScript()
	return []keyBinding{{
		Binding:   key.NewBinding(key.WithKeys(digits...), key.WithHelp(digitRange, ifElse(a.IsTour, "jump to a scene", "change screen"))),
		helpGroup: generalHelpGroup, footerLabel: ifElse(isInSandbox, "scene", ""), isListed: true,
		action: a.handleDigitKey,
	}, {
		Binding:   key.NewBinding(key.WithKeys("tab", "shift+tab"), key.WithHelp("Tab", ifElse(isScripted, "go to the next scene", "go to the next screen"))),
		helpGroup: generalHelpGroup, footerLabel: ifElse(isInSandbox, "lesson", ""), isListed: true,
		action: func(keyName string) { a.cycleTabs(ifElse(keyName == "tab", 1, -1)) },
	}, {
		Binding:   key.NewBinding(key.WithKeys("r"), key.WithHelp("r", "restart with the same seed")),
		helpGroup: generalHelpGroup, footerLabel: ifElse(isScripted, "again", "restart"), isListed: v.Capabilities.CanRestart,
		action: func(string) { a.restartRun() },
	}, {
		Binding:   key.NewBinding(key.WithKeys("w"), key.WithHelp("w", "save this run as a scenario")),
		helpGroup: generalHelpGroup, footerLabel: ifElse(isScripted, "", "save"), isListed: canSave,
		action: func(string) {
			if !a.isLockedByScript() {
				a.saveScenario()
			}
		},
	}, {
		Binding:   key.NewBinding(key.WithKeys("t"), key.WithHelp("t", "switch between dark and light")),
		helpGroup: generalHelpGroup, isListed: a.Theme.HasColour(),
		action: func(string) { a.switchPalette() },
	}, {
		Binding:   key.NewBinding(key.WithKeys("?"), key.WithHelp("?", "open this help")),
		helpGroup: generalHelpGroup, footerLabel: "help", isListed: true,
		action: func(string) { a.openHelp() },
	}, {
		Binding:   quitKey, // handleKey matches quitKey before the other bindings
		helpGroup: generalHelpGroup, footerLabel: "quit", isListed: true,
	}}
}
