package ui

import (
	"slices"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
)

// A tabState holds the display state of one tab.
type tabState struct {
	screen.ViewState
	selectedKnobKey string       // the key of the selected knob
	exampleIndex    int          // an index into the tab's built-in examples
	requestedPage   string       // the page that an annotation last requested
	baseline        *screen.View // the run pinned for comparison; nil if there is none
}

func newTabState(kind kinds.Kind) *tabState {
	return &tabState{ViewState: lookupScreen(kind).InitialState}
}

// clearSelection clears the selected item and the scroll offset.
func (s *tabState) clearSelection() { s.ScrollOffset, s.HasSelection = 0, false }

// playback returns the run on the visible tab.
func (a *App) playback() *playback { return a.playbacks[a.activeTab] }

// tabState returns the display state of the visible tab.
func (a *App) tabState() *tabState { return a.tabStates[a.activeTab] }

// openScenario starts a run of settings on its tab, and stops the run that it replaces.
func (a *App) openScenario(settings *scenarios.Settings) error {
	p, err := a.startPlayback(settings)
	if err != nil {
		return err
	}
	tabs := []kinds.Kind{settings.Kind}
	if p.targetName() != "" {
		tabs = append(tabs, lookupScreen(settings.Kind).Traits.AdditionalTabKinds...)
	}
	for _, tab := range tabs {
		a.removePlayback(a.playbacks[tab])
		a.playbacks[tab] = p
		a.tabStates[tab].clearSelection()
	}
	if !slices.Contains(tabs, a.activeTab) {
		a.activeTab = settings.Kind
	}
	a.showTab(a.activeTab)
	return nil
}

// startPlayback returns a running playback of settings, or of the configured recording or stream.
func (a *App) startPlayback(settings *scenarios.Settings) (*playback, error) {
	p := newPlayback(settings)
	if a.Recording != nil && settings == a.Scenes[0] {
		model, err := a.Recording.Open()
		if err != nil {
			return nil, err
		}
		p.recordedTarget = a.Recording.TargetName
		return p.startPlayer(model), nil
	}
	if a.Stream != nil && settings == a.Scenes[0] {
		p.job = a.Stream
		return p, nil
	}
	if settings.IsSimulated() {
		return p.startPlayer(settings.NewModel(settings.Plan)), nil
	}
	var err error
	p.job, err = a.StartJob(settings)
	return p, err
}

// removePlayback stops p and removes it from every tab. p may be nil.
func (a *App) removePlayback(p *playback) {
	if p == nil {
		return
	}
	p.stop()
	for tab, other := range a.playbacks {
		if other == p {
			delete(a.playbacks, tab)
		}
	}
}

// showTab switches to tab. A lesson starts when its tab is first shown, and pauses while the tab is hidden.
func (a *App) showTab(tab kinds.Kind) {
	a.activeTab = tab
	if a.playback() == nil {
		settings := scenarios.MustResolveBuiltin(scenarios.ExampleNames(tab)[0])
		a.playbacks[tab] = newPlayback(settings).startPlayer(settings.NewModel(settings.Plan))
	}
	for _, p := range a.playbacks {
		p.isHidden = p != a.playback()
		p.syncPlayer()
	}
}
