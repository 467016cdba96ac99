package ui

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/screen"
)

// screenActions implements [screen.Dashboard] for the actions of a screen.
type screenActions struct{ app *App }

func (a *App) newActionContext(v screen.View) *screen.ActionContext {
	return &screen.ActionContext{Dashboard: screenActions{a}, View: v, State: &a.tabState().ViewState}
}

func (c screenActions) ApplyChange(key, value string) {
	c.app.applyChange(schema.Value{Key: key, Text: value})
}
func (c screenActions) SelectKnob(key string) { c.app.tabState().selectedKnobKey = key }
func (c screenActions) Pause()                { c.app.playback().pause() }

func (c screenActions) Seek(at time.Duration) {
	c.Pause()
	c.app.playback().seek(at)
}

func (c screenActions) AdjustKnob(key string, up bool) {
	if v := c.app.buildScreenView(); findKnobIndex(c.app.listVisibleKnobs(v), key) >= 0 {
		c.SelectKnob(key)
		c.app.adjustKnob(v, up)
	}
}

func (c screenActions) Presets(key string) []string {
	knobs := c.app.listVisibleKnobs(c.app.buildScreenView())
	if i := findKnobIndex(knobs, key); i >= 0 && knobs[i].setting != nil {
		return knobs[i].setting.Knob.Presets
	}
	return nil
}

// applyChange applies value to the running scenario. If the run rejects the change, a notice shows the reason.
func (a *App) applyChange(value schema.Value) {
	p := a.playback()
	step, err := p.settings.ParseStep(schema.Values{value})
	switch capabilities := p.capabilities(); {
	case !capabilities.CanChangeLoad && !capabilities.CanChangeMeasurement:
		a.showNotice("A recording cannot be changed.")
	case !capabilities.CanChangeLoad && !isMeasurementOnly(p.settings.Kind.Key(value.Key)):
		a.showNotice("takt only watches this stream, and cannot change it.")
	case err != nil:
		a.showNotice(strings.ReplaceAll(err.Error(), "--"+value.Key, value.Key))
	case p.script.IsTimedChallenge():
		a.restartChallenge(value)
	case a.buildScreenView().IsFinished():
		a.showNotice("This run is over. Press r to start it again.")
	default:
		p.applyStep(step)
	}
}

// isMeasurementOnly reports whether key, which may be nil, changes only how events are measured.
func isMeasurementOnly(key *schema.Key) bool { return key != nil && key.IsMeasurementOnly }

// injectStall injects a stall of the screen's StallDuration, or of 2 s by default. key is "stall" or "stall-generator".
func (a *App) injectStall(key string) {
	duration := 2 * time.Second
	if stallDuration := lookupScreen(a.activeTab).StallDuration; stallDuration != nil {
		duration = stallDuration(a.playback().latestKnobs().Rate)
	}
	a.applyChange(schema.Value{Key: key, Text: format.ExactDuration(duration)})
}

// injectBurst injects a burst of twice as many items as the rate and concurrency limits admit at once.
func (a *App) injectBurst() {
	if a.playback().settings.Definition.Keys.Lookup("burst") == nil {
		a.showNotice("Bursts are for the Throttle, Bench and Overload screens.")
		return
	}
	k := a.playback().latestKnobs()
	a.applyChange(schema.Value{Key: "burst", Text: fmt.Sprint(min(max(6, 2*k.QPS, 2*min(k.Outstanding, 10)), 1000))})
}

// restartRun restarts the run with the same seed and the current knob values.
func (a *App) restartRun() {
	p := a.playback()
	settings := p.settings
	var err error
	if !p.capabilities().CanRestart {
		err = errors.New("a stream cannot start again; < goes back through it")
	} else if !a.progress.IsScripted() && p.capabilities().CanChangeLoad {
		settings, err = p.settings.RestartScenario(p.appliedSteps).Resolve()
	}
	if err == nil {
		err = a.openScenario(settings)
	}
	a.showError(err)
}

// openNextExample replaces the tab's run with its next built-in scenario.
func (a *App) openNextExample() {
	if a.playback().targetName() != "" || a.progress.IsScripted() {
		a.showNotice("Examples open only on a lesson's tab.")
		return
	}
	names := scenarios.ExampleNames(a.activeTab)
	state := a.tabState()
	state.exampleIndex = (state.exampleIndex + 1) % len(names)
	settings := scenarios.MustResolveBuiltin(names[state.exampleIndex])
	a.removePlayback(a.playback())
	a.playbacks[a.activeTab] = newPlayback(settings).startPlayer(settings.NewModel(settings.Plan))
	state.clearSelection()
	state.baseline = nil
	a.showNotice("Example " + names[state.exampleIndex] + ": " + settings.Title + ".")
}

// saveScenario writes the run's settings and knob changes to a scenario file, and shows the result as a notice.
func (a *App) saveScenario() {
	p := a.playback()
	if !p.capabilities().CanSave {
		a.showNotice("A recording or a stream is not a scenario, so there is nothing to save.")
		return
	}
	name, err := p.settings.ReplayScenario(p.appliedSteps, p.script.RemainingSteps(), p.trace().Now).Save()
	if err != nil {
		a.showNotice("Not saved: " + err.Error())
		return
	}
	a.showNotice("Saved. Play it again with: takt run " + name)
}

// restartChallenge restarts a timed challenge with one knob set to value.
func (a *App) restartChallenge(value schema.Value) {
	settings, err := a.playback().settings.RestartScenario([]scenarios.Step{{Values: schema.Values{value}}}).Resolve()
	if err == nil {
		err = a.openScenario(settings)
	}
	a.showError(err)
}

// toggleBaseline pins v as the tab's baseline for comparison, or removes the existing baseline.
func (a *App) toggleBaseline(v screen.View) {
	state := a.tabState()
	if state.baseline != nil {
		state.baseline = nil
		return
	}
	state.baseline = &v
	a.showNotice("Pinned. Turn a knob, or restart with r, and compare with the ghost.")
}
