package term

import (
	"bytes"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

type fakeTerminal struct{ bytes.Buffer }

func (*fakeTerminal) Close() error { return nil }
func (*fakeTerminal) Fd() uintptr  { return 0 }

func TestRowRendererWritesChangedRowsOnlyOnAltScreen(t *testing.T) {
	const enter, leave = ansi.SetModeAltScreenSaveCursor, ansi.ResetModeAltScreenSaveCursor
	terminal := &fakeTerminal{}
	r := &rowRenderer{terminalFile: terminal, width: 3}
	write := func(sequences string) { _, _ = r.Write([]byte(sequences)) }
	for _, step := range []struct {
		name     string
		action   func()
		expected string
	}{
		{"main screen", func() { r.render("abc\nd") }, ""},
		{"enter", func() { write(enter) }, enter + "\x1b[Habc\x1b[2;1Hd\x1b[K"},
		{"same frame", func() { r.render("abc\nd") }, ""},
		{"one changed row", func() { r.render("abc\ne") }, "\x1b[2;1He\x1b[K"},
		{"erase", func() { write("\x1b[2J") }, "\x1b[2J\x1b[Habc\x1b[2;1He\x1b[K"},
		{"resize", func() { r.resize(4); r.render("abc\ne") }, "\x1b[Habc\x1b[K\x1b[2;1He\x1b[K"},
		{"leave", func() { write(leave); r.render("f") }, leave},
	} {
		terminal.Reset()
		step.action()
		if actual := terminal.String(); actual != step.expected {
			t.Errorf("%s: actual %q, expected %q", step.name, actual, step.expected)
		}
	}
}
