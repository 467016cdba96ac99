package search

import (
	"image/color"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/screen/screentest"
	"github.com/takt/takt/ui/theme"
)

func TestModelFitsTerminalUnderRandomInput(t *testing.T) {
	screentest.SkipIfShort(t)
	snapshots := []report.Search{{}}
	for _, gate := range []string{"p99>100ms", "errors>0", "max>1ms"} { // the last gate fails at every rate
		snapshots = append(snapshots, collectProgress(t, gate)...)
	}
	random := rand.New(rand.NewPCG(1, 1))
	m := New(func() report.Search { return snapshots[random.IntN(len(snapshots))] }, theme.New(theme.Options{Profile: colorprofile.ANSI256}))
	for range 1200 {
		messages := []tea.Msg{
			tea.WindowSizeMsg{Width: random.IntN(200), Height: random.IntN(60)},
			tea.KeyPressMsg{Code: []rune("tv? 世")[random.IntN(5)]},
			tea.MouseClickMsg{X: random.IntN(200), Y: random.IntN(60), Button: tea.MouseLeft},
			tea.BackgroundColorMsg{Color: color.Gray{Y: uint8(random.IntN(256))}},
			tickMsg{},
		}
		m.Update(messages[random.IntN(len(messages))])
		if view := m.View().Content; lipgloss.Width(view) > m.Width || strings.Count(view, "\n") >= max(m.Height, 1) {
			t.Fatalf("the frame exceeds %dx%d:\n%s", m.Width, m.Height, view)
		}
	}
}
