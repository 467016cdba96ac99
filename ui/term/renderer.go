package term

import (
	"bytes"
	"io"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// terminalFile is the interface that bubbletea requires to treat its output as a terminal.
type terminalFile interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// A rowRenderer draws frames on the alternate screen by rewriting the rows that have changed.
//
// It replaces bubbletea's cell renderer, which parses each frame back into cells and makes the dashboard use
// 35-60% more CPU. bubbletea still manages the terminal's modes, and writes those sequences through the rowRenderer.
type rowRenderer struct {
	terminalFile

	mu            sync.Mutex // guards the fields below, and serialises writes
	isAltScreen   bool
	width         int
	frame         string
	displayedRows []string // nil if the screen's content is unknown
	buffer        bytes.Buffer
}

// Write passes bubbletea's control sequences to the terminal. They may erase the screen, so it then redraws every row.
func (r *rowRenderer) Write(sequences []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	enterIndex := bytes.LastIndex(sequences, []byte(ansi.SetModeAltScreenSaveCursor))
	leaveIndex := bytes.LastIndex(sequences, []byte(ansi.ResetModeAltScreenSaveCursor))
	if enterIndex != leaveIndex {
		r.isAltScreen = enterIndex > leaveIndex
	}
	n, err := r.terminalFile.Write(sequences)
	r.displayedRows = nil
	r.drawChangedRows()
	return n, err
}

// resize records the terminal's width, and makes the next frame redraw every row.
func (r *rowRenderer) resize(width int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.width, r.displayedRows = width, nil
}

// render draws frame, whose rows must fit the terminal and each end in the default style.
func (r *rowRenderer) render(frame string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if frame != r.frame || r.displayedRows == nil {
		r.frame = frame
		r.drawChangedRows()
	}
}

// drawChangedRows writes the rows of r.frame that differ from r.displayedRows. The caller must hold r.mu.
func (r *rowRenderer) drawChangedRows() {
	if !r.isAltScreen {
		return
	}
	rows := strings.Split(r.frame, "\n")
	r.buffer.Reset()
	for y, row := range rows {
		if y < len(r.displayedRows) && row == r.displayedRows[y] {
			continue
		}
		r.buffer.WriteString(ansi.CursorPosition(1, y+1))
		r.buffer.WriteString(row)
		if ansi.StringWidth(row) < r.width { // after a full row, the sequence would erase the last cell
			r.buffer.WriteString(ansi.EraseLineRight)
		}
	}
	r.displayedRows = rows
	_, _ = r.buffer.WriteTo(r.terminalFile) // a closed terminal ends the program through SIGHUP or a read error
}

// A rowRenderedModel sends the frames of a model to a rowRenderer, and gives bubbletea a constant blank view.
type rowRenderedModel struct {
	tea.Model
	renderer *rowRenderer
}

// Update implements [tea.Model].
func (m *rowRenderedModel) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	if size, ok := msg.(tea.WindowSizeMsg); ok {
		m.renderer.resize(size.Width)
	}
	m.Model, cmd = m.Model.Update(msg)
	return m, cmd
}

// View implements [tea.Model].
func (m *rowRenderedModel) View() tea.View {
	view := m.Model.View()
	m.renderer.render(view.Content)
	view.Content = " "
	return view
}
