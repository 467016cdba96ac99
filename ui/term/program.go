package term

import (
	"context"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"
)

// RunProgram runs model on the terminal until the model quits or the process receives a signal.
func (p *Process) RunProgram(model tea.Model, framesPerSecond int) error {
	suspender := &suspendHandler{ctx: p.ctx, killedInBackground: make(chan struct{}), suspendJobs: p.suspendJobs}
	renderer := &rowRenderer{terminalFile: os.Stdout}
	options := []tea.ProgramOption{
		tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond), tea.WithFilter(suspender.filterMessage),
		tea.WithOutput(renderer),
		tea.WithColorProfile(colorprofile.TrueColor), // skips detection, which may run tmux; the theme selects the colours
	}
	// If standard input is a pipe, bubbletea reads keys from the controlling terminal.
	if !IsTerminal(os.Stdin) && !hasControllingTerminal() {
		options = append(options, tea.WithInput(os.Stdout))
	}
	p.setTerminalRestorer(newTerminalRestorer())
	defer p.setTerminalRestorer(nil)
	program := tea.NewProgram(&rowRenderedModel{model, renderer}, options...)
	// Unlike Quit, Send also takes effect if the signal arrives before Run starts.
	defer context.AfterFunc(p.ctx, func() { program.Send(tea.Quit()) })()
	result := make(chan error, 1)
	go func() {
		_, err := program.Run()
		result <- err
	}()
	select {
	case err := <-result:
		return err
	case <-suspender.killedInBackground:
		return nil
	}
}

// newTerminalRestorer returns a function that restores the terminal's current state. That function times out if the terminal
// has stopped reading.
func newTerminalRestorer() func() {
	const resetModes = ansi.ResetModifyOtherKeys + "\x1b[<u" + // pops the Kitty keyboard mode
		ansi.ResetModeUnicodeCore + ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr +
		ansi.ResetModeBracketedPaste + ansi.SetModeTextCursorEnable + ansi.ResetModeAltScreenSaveCursor
	fd := int(os.Stdout.Fd())
	state, err := xterm.GetState(fd)
	return func() {
		if err == nil {
			_ = xterm.Restore(fd, state) // fails only if the terminal is closed
		}
		written := make(chan struct{})
		go func() {
			defer close(written)
			_ = WriteStdout(resetModes)
		}()
		select {
		case <-written:
		case <-time.After(exitStepTimeout):
		}
	}
}
