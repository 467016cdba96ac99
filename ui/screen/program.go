package screen

import (
	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/ui/theme"
)

// NewFullScreenView returns a view that shows frame on the alternate screen, with mouse reporting enabled.
func NewFullScreenView(frame string) tea.View {
	return tea.View{Content: frame, AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

// RequestBackgroundColour returns the command that queries the terminal's background colour, or nil if t does not depend on it.
func RequestBackgroundColour(t *theme.Theme) tea.Cmd {
	if !t.UsesTerminalBackground() {
		return nil
	}
	return tea.RequestBackgroundColor
}
