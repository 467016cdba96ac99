// Package search is the dashboard of a capacity search. It plots response time against rate as stages complete.
package search

import (
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// SimulationSpeedFactor is the factor by which a search against a simulated server runs faster than real time.
const SimulationSpeedFactor = 5

// The model's key bindings.
var (
	quitKey          = key.NewBinding(key.WithKeys("q", "ctrl+c"))
	suspendKey       = key.NewBinding(key.WithKeys("ctrl+z"))
	togglePaletteKey = key.NewBinding(key.WithKeys("t"))
)

// A Model is the bubbletea model that displays a search running in another goroutine.
type Model struct {
	Width, Height int

	getProgress   func() report.Search
	theme         *theme.Theme
	inactiveTheme *theme.Theme // the inactive theme; nil until the user presses t
}

// New returns a model that polls getProgress for the state of the search, and draws it in theme t.
func New(getProgress func() report.Search, t *theme.Theme) *Model {
	return &Model{getProgress: getProgress, theme: t}
}

type tickMsg struct{}

// Init implements [tea.Model].
func (m *Model) Init() tea.Cmd {
	return tea.Batch(scheduleTick(), screen.RequestBackgroundColour(m.theme))
}

func scheduleTick() tea.Cmd {
	return tea.Tick(100*time.Millisecond, func(time.Time) tea.Msg { return tickMsg{} })
}

// Update implements [tea.Model].
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tickMsg:
		if !m.getProgress().Done {
			return m, scheduleTick()
		}
	case tea.WindowSizeMsg:
		m.Width, m.Height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		if m.inactiveTheme == nil {
			m.theme = m.theme.WithTerminalBackground(!msg.IsDark())
		}
	case tea.KeyPressMsg:
		return m, m.handleKey(msg)
	}
	return m, nil
}

func (m *Model) handleKey(msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, quitKey):
		return tea.Quit
	case key.Matches(msg, suspendKey):
		return tea.Suspend
	case key.Matches(msg, togglePaletteKey):
		if m.inactiveTheme == nil {
			m.inactiveTheme = m.theme.Inverted()
		}
		m.theme, m.inactiveTheme = m.inactiveTheme, m.theme
	}
	return nil
}

// View implements [tea.Model].
func (m *Model) View() tea.View {
	return screen.NewFullScreenView(Render(m.getProgress(), m.Width, m.Height, m.theme).String())
}
