//go:build unix

package e2e

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// A terminal runs takt on a pty and renders the output in an emulator. Terminal queries receive no response.
type terminal struct {
	*process
	master, tty     *os.File
	initialState    term.State // the termios state before takt started
	rawOutput       syncBuffer
	isReadingPaused atomic.Bool

	mu       sync.Mutex
	emulator *vt.Emulator
}

// newTerminal attaches p to an 80x24 pty: as its controlling terminal, its output and, unless p.Stdin is set, its input.
func newTerminal(p *process) *terminal {
	t := p.t
	t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	tm := &terminal{process: p, master: master, tty: tty, emulator: vt.NewEmulator(80, 24)}
	tm.resize(80, 24)
	tm.initialState = tm.readTermiosState()
	p.Stdout, p.Stderr = tty, tty
	if p.Stdin == nil {
		p.Stdin = tty
	}
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	p.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CI=") }), "TERM=xterm-256color", "LC_ALL=C.UTF-8")
	go func() { _, _ = io.Copy(io.Discard, tm.emulator) }() // discard the emulator's responses to queries
	go tm.readOutput()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the screen:\n%s", tm.screenText())
		}
		tm.isReadingPaused.Store(false)
		_, _ = tty.Close(), master.Close()
	})
	return tm
}

// openDashboard starts a command line on a terminal, and waits for its first frame.
func openDashboard(t *testing.T, line string, extraArgs ...string) *terminal {
	t.Helper()
	return newTerminal(newTaktProcess(t, line, extraArgs...)).startDashboard()
}

func (tm *terminal) startDashboard() *terminal {
	tm.t.Helper()
	tm.start()
	return tm.waitForDashboard()
}

func (tm *terminal) waitForDashboard() *terminal {
	tm.t.Helper()
	waitUntil(tm.t, "the dashboard", func() bool { return tm.isInDashboard() && strings.Contains(tm.headerText(), "takt") })
	return tm
}

func (tm *terminal) readOutput() {
	buffer := make([]byte, 64<<10)
	for {
		for tm.isReadingPaused.Load() {
			time.Sleep(10 * time.Millisecond)
		}
		n, err := tm.master.Read(buffer)
		if err != nil {
			return
		}
		text := strings.ReplaceAll(string(buffer[:n]), "\x00", "")
		tm.mu.Lock()
		_, _ = tm.emulator.WriteString(text)
		tm.mu.Unlock()
		_, _ = io.WriteString(&tm.rawOutput, text)
	}
}

// stopReading stops reading the pty and fills its buffer with NUL bytes, so that every write to it blocks.
func (tm *terminal) stopReading() {
	tm.isReadingPaused.Store(true)
	go func() { _, _ = tm.tty.Write(make([]byte, 512<<10)) }()
}

func (tm *terminal) sendKeys(keys string) *terminal {
	tm.t.Helper()
	if _, err := tm.master.WriteString(keys); err != nil {
		tm.t.Fatal(err)
	}
	return tm
}

func (tm *terminal) resize(columns, rows int) {
	tm.t.Helper()
	tm.mu.Lock()
	defer tm.mu.Unlock()
	tm.emulator.Resize(columns, rows)
	if err := pty.Setsize(tm.master, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		tm.t.Fatal(err)
	}
}

func (tm *terminal) screenText() string {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return tm.emulator.String()
}

func (tm *terminal) headerText() string {
	header, _, _ := strings.Cut(tm.screenText(), "\n")
	return header
}

func (tm *terminal) isInDashboard() bool {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return tm.emulator.IsAltScreen()
}

func (tm *terminal) waitForHeader(substring string) *terminal {
	tm.t.Helper()
	waitUntil(tm.t, "the header to contain "+substring, func() bool { return strings.Contains(tm.headerText(), substring) })
	return tm
}

// waitForOutput waits for substring to be printed after the dashboard last closed, and returns all output since then.
func (tm *terminal) waitForOutput(substring string) (text string) {
	tm.t.Helper()
	waitUntil(tm.t, substring+" to be printed", func() bool {
		all := tm.rawOutput.String()
		text = all[max(0, strings.LastIndex(all, "\x1b[?1049l")):]
		return !tm.isInDashboard() && strings.Contains(text, substring)
	})
	return text
}

func (tm *terminal) readTermiosState() term.State {
	tm.t.Helper()
	state, err := term.GetState(int(tm.master.Fd()))
	if err != nil {
		tm.t.Fatal(err)
	}
	return *state
}

// waitForTerminalRestore waits until the termios state, main screen, cursor, mouse mode and bracketed paste are restored.
func (tm *terminal) waitForTerminalRestore() *terminal {
	tm.t.Helper()
	waitUntil(tm.t, "the terminal to be restored", func() bool {
		all := tm.rawOutput.String()
		isEnabled := func(mode string) bool {
			return strings.LastIndex(all, "[?"+mode+"h") > strings.LastIndex(all, "[?"+mode+"l")
		}
		return tm.readTermiosState() == tm.initialState && isEnabled("25") && !slices.ContainsFunc([]string{"1049", "1002", "1006", "2004"}, isEnabled)
	})
	return tm
}

// assertCleanExit asserts the exit code, and that the terminal is restored.
func (tm *terminal) assertCleanExit(code int) *terminal {
	tm.t.Helper()
	tm.assertExitCode(code)
	return tm.waitForTerminalRestore()
}
