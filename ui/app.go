// Package ui is the dashboard's root model: tabs, key bindings, knobs and playback around the screens.
package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
	"github.com/takt/takt/ui/tour"
)

// FramesPerSecond is the dashboard's maximum frame rate.
const FramesPerSecond = 30

// Config specifies what the dashboard shows at start-up.
type Config struct {
	Theme         *theme.Theme
	Width, Height int
	InitialPage   string // the initial page of the first screen; "" for its default

	// Scenes holds the scenes of a tour if IsTour is true, and otherwise the single scenario to show.
	Scenes          []*scenarios.Settings
	IsTour          bool
	StartSceneIndex int // the index of the initial scene
	// IsExport omits a tour's key prompts, for frames that are written to a file.
	IsExport bool
	// StartJob starts a real-time job for settings that are not simulated.
	StartJob func(*scenarios.Settings) (job.Job, error)
	// Recording or Stream, if not nil, is shown instead of running the first scene.
	Recording *Recording
	Stream    job.Job
}

// A Recording is a recorded run that the dashboard can replay.
type Recording struct {
	TargetName string                     // the name of the recorded target
	Open       func() (*sim.Model, error) // returns a model that replays the recording from its start
}

// An App is the dashboard's bubbletea model.
type App struct {
	Config
	progress  *tour.Progress
	activeTab kinds.Kind
	playbacks map[kinds.Kind]*playback // by tab; a benchmark's playback is shared by three tabs
	tabStates map[kinds.Kind]*tabState

	knobInputText    *string      // the text being typed for the selected knob; nil if the user is not typing
	inactiveTheme    *theme.Theme // the inactive palette; nil until the user presses t
	isHelpOpen       bool
	helpScrollOffset int
	notice           string
	noticeTime       time.Time
	lastTickTime     time.Time
	lastKeyPress     keyPress

	frameKey    frameKey
	cachedFrame string
	mouseZones  []chart.Zone // the mouse zones of the cached frame
}

// A frameKey is the cache key of a rendered frame: every rendering input other than user input.
type frameKey struct {
	trace    *trace.Trace
	cursor   time.Duration
	revision int64 // see [screen.Screen.RevisionCounter]
}

// A TickMsg advances the dashboard to the given time.
type TickMsg time.Time

// New returns a dashboard that is running the scene at config.StartSceneIndex. The caller must call [App.Close].
func New(config Config) (*App, error) {
	a := newApp(config, config.StartSceneIndex)
	return a, a.openScenario(config.Scenes[config.StartSceneIndex])
}

// newApp returns a dashboard on the tab of the scene at sceneIndex, without starting a run.
func newApp(config Config, sceneIndex int) *App {
	a := &App{Config: config, playbacks: map[kinds.Kind]*playback{}, tabStates: map[kinds.Kind]*tabState{}, lastTickTime: time.Now()}
	for _, kind := range kinds.All {
		a.tabStates[kind] = newTabState(kind)
	}
	a.progress = tour.NewProgress(config.Scenes, sceneIndex, config.IsTour)
	a.activeTab = config.Scenes[sceneIndex].Kind
	if config.InitialPage != "" {
		a.tabState().Page = config.InitialPage
	}
	return a
}

// Close stops every lesson and job.
func (a *App) Close() {
	for _, p := range a.playbacks {
		a.removePlayback(p)
	}
}

// showNotice shows notice over the bottom of the screen, until the next key press or for five seconds.
func (a *App) showNotice(notice string) {
	a.notice = notice
	a.noticeTime = time.Now()
}

// showError shows err as a notice if it is not nil.
func (a *App) showError(err error) {
	if err != nil {
		a.showNotice(err.Error())
	}
}

// Init implements [tea.Model].
func (a *App) Init() tea.Cmd {
	return tea.Batch(scheduleTick(), screen.RequestBackgroundColour(a.Theme))
}

func scheduleTick() tea.Cmd {
	return tea.Every(time.Second/FramesPerSecond, func(t time.Time) tea.Msg { return TickMsg(t) })
}

// Update implements [tea.Model].
func (a *App) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	const noticeDuration = 5 * time.Second
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case TickMsg:
		now := time.Time(msg)
		a.playback().advanceCursor(min(now.Sub(a.lastTickTime), time.Second))
		a.lastTickTime = now
		if a.notice == "" || now.Sub(a.noticeTime) < noticeDuration {
			return a, scheduleTick()
		}
		a.notice = ""
		cmd = scheduleTick()
	case tea.WindowSizeMsg:
		a.Width, a.Height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		if msg.Color != nil { // nil if the terminal's response is malformed
			a.applyTerminalBackground(!msg.IsDark())
		}
	case tea.KeyPressMsg:
		cmd = a.handleKey(msg)
	case tea.PasteMsg:
		a.handlePaste(msg.Content)
	case tea.MouseMsg:
		a.handleMouse(msg)
	case tea.ResumeMsg:
		a.showTab(a.activeTab)
	}
	a.frameKey = frameKey{}
	return a, cmd
}

// View implements [tea.Model].
func (a *App) View() tea.View { return screen.NewFullScreenView(a.render()) }

// render returns the current frame. It redraws only if an input of the frame has changed.
func (a *App) render() string {
	p := a.playback()
	var revision int64
	if getRevision := lookupScreen(a.activeTab).RevisionCounter; getRevision != nil {
		revision = getRevision()
	}
	if key := (frameKey{p.trace(), p.cursorPosition, revision}); key != a.frameKey {
		a.frameKey = key
		a.cachedFrame = a.drawFrame(key.trace).String()
	}
	return a.cachedFrame
}

// suspend pauses every simulation and returns the command that suspends the process. [term.Process] suspends real-time
// jobs.
func (a *App) suspend() tea.Cmd {
	for _, p := range a.playbacks {
		p.isHidden = true
		p.syncPlayer()
	}
	return tea.Suspend
}

// FormatSandboxCommand returns the command line that reproduces the sandbox's current knobs, or "" if a tour is not in its sandbox.
func (a *App) FormatSandboxCommand() string {
	if p := a.playback(); a.progress.IsInSandbox() && p.settings.IsSimulated() {
		t := p.trace()
		return p.settings.FormatCommand(t.KnobsAt(t.Now))
	}
	return ""
}
