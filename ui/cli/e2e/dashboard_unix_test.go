//go:build unix

package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	keyCtrlC    = "\x03"
	keyCtrlZ    = "\x1a"
	keyPageUp   = "\x1b[5~"
	keyPageDown = "\x1b[6~"
)

func TestDashboardRestoresTerminalOnEveryExit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, key := range map[string]string{"q": "q", "Ctrl-C": keyCtrlC} {
		t.Run(name, func(t *testing.T) { openDashboard(t, "").sendKeys(key).assertCleanExit(0) })
	}
	for _, signal := range stopSignals {
		t.Run(signal.String(), func(t *testing.T) {
			tm := openDashboard(t, "")
			tm.sendSignal(signal)
			tm.assertCleanExit(signalExitCode(signal))
		})
	}
	t.Run("two signals", func(t *testing.T) {
		tm := openDashboard(t, "")
		tm.sendSignal(syscall.SIGHUP)
		_ = tm.Process.Signal(syscall.SIGHUP) // the process may have exited
		tm.assertCleanExit(129)
	})
}

// terminalQueryPattern matches a request for a colour, the device attributes, the cursor position or a mode.
var terminalQueryPattern = regexp.MustCompile(`\x1b\]\d+;\?|\x1b\[[>=]?\d*[cn]|\$p`)

func TestVersionSendsNoTerminalQuery(t *testing.T) {
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "--version"))
	tm.start().assertExitCode(0)
	if query := terminalQueryPattern.FindString(tm.waitForOutput("takt v")); query != "" {
		t.Errorf("--version sent the query %q", query)
	}
}

func TestExplicitThemeSendsNoBackgroundQuery(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "--theme dark").sendKeys("q").assertCleanExit(0)
	if strings.Contains(tm.rawOutput.String(), backgroundQuery) {
		t.Error("--theme dark requested the background colour")
	}
}

func TestDashboardHandlesMouseAndPaste(t *testing.T) {
	t.Parallel()
	paste := func(text string) string { return "\x1b[200~" + text + "\x1b[201~" }
	tm := openDashboard(t, "pace").sendKeys(paste("q3") + "\r" + paste("37") + "\r")
	waitUntil(t, "the pasted rate", func() bool { return strings.Contains(tm.screenText(), "rate ‹37/s›") })
	column := strings.Index(tm.headerText(), "3 Poll") + 1
	tm.sendKeys(fmt.Sprintf("\x1b[<0;%d;1M\x1b[<0;%[1]d;1m?", column))
	waitUntil(t, "the clicked tab's help", func() bool { return strings.Contains(tm.screenText(), "Help: Poll") })
	tm.sendKeys("q").assertCleanExit(0)
}

func TestDashboardAnimatesAndResizes(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "")
	first := tm.screenText()
	waitUntil(t, "the frame to change", func() bool { return tm.screenText() != first })
	for _, size := range [][2]int{{140, 45}, {40, 10}, {80, 24}} {
		tm.resize(size[0], size[1])
		waitUntil(t, fmt.Sprint("a frame of size ", size), func() bool {
			rows := strings.Split(tm.screenText(), "\n")
			return len(rows) == size[1] && strings.TrimSpace(rows[size[1]-1]) != "" && strings.Contains(rows[0], "takt") &&
				len([]rune(strings.TrimRight(rows[0], " "))) > size[0]-5
		})
	}
	tm.sendKeys("q").assertCleanExit(0)
}

func TestCtrlZRestoresTerminalUntilResumed(t *testing.T) {
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "").withShell(`set -m; "$@"; echo suspended; read -r line; fg`)).startDashboard()
	tm.sendKeys(keyCtrlZ).waitForTerminalRestore().waitForOutput("suspended")
	tm.sendKeys("\n").waitForDashboard().sendKeys(" ").waitForHeader("paused").sendKeys("q").assertCleanExit(0)
}

func TestDashboardResumesAfterBackgrounding(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, seconds := range []string{"0.1", "1"} { // before and after takt suspends itself again
		tm := newTerminal(newTaktProcess(t, "").withShell(`set -m; "$@"; echo suspended; read -r line; bg; sleep ` + seconds + `; fg`)).startDashboard()
		tm.sendKeys(keyCtrlZ).waitForTerminalRestore().waitForOutput("suspended")
		tm.sendKeys("\n").waitForDashboard().sendKeys("q").assertCleanExit(0)
	}
}

func TestSuspendedRunPrintsReportWhenTerminated(t *testing.T) {
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "run noop --duration 0").withShell(`set -m; "$@"; kill %1; bg; read -r line`)).startDashboard()
	tm.sendKeys(keyCtrlZ).waitForOutput("interrupted")
	tm.sendKeys("\n").assertCleanExit(0)
}

func TestCtrlZIsIgnoredWithoutJobControl(t *testing.T) {
	t.Parallel()
	openDashboard(t, "").sendKeys(keyCtrlZ + " ").waitForHeader("paused").sendKeys("q").assertCleanExit(0)
}

func TestRunWithoutTargetOpensSyntheticServer(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "run")
	waitUntil(t, "the synthetic server", func() bool { return strings.Contains(tm.screenText(), "a synthetic server") })
	tm.sendKeys("q").assertCleanExit(0)
}

func TestKeysWorkWithNoControllingTerminal(t *testing.T) {
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "pace").withStdin(strings.NewReader("")))
	tm.SysProcAttr.Setctty = false
	tm.startDashboard().sendKeys("q").assertCleanExit(0)
}

func TestKeysWorkWhileEventsArePipedIn(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r, w := openPipe(t)
	tm := newTerminal(newTaktProcess(t, "monitor").withStdin(r)).startDashboard()
	go func() {
		for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
			_, err = io.WriteString(w, "q is a line here, and not a key\n")
		}
	}()
	initialHeader := tm.headerText()
	waitUntil(t, "the stream's clock to run", func() bool { return tm.headerText() != initialHeader })
	tm.sendKeys(" ").waitForHeader("‖").sendKeys("q").assertCleanExit(0).waitForOutput("timed on arrival")
}

func TestMonitorSummaryUsesAdjustedBatch(t *testing.T) {
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "monitor --batch 10", writeTempFile(t, "events.json", formatEvents(0, 50)))).startDashboard()
	tm.sendKeys("\r20\rq").assertCleanExit(0).waitForOutput("2 full windows, and 10 left over")
}

func TestSaveWritesRunnableFileWithoutOverwriting(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := openDashboard(t, "pace --rate 7").sendKeys("w\r50\rwq").assertCleanExit(0)
	saved, _ := filepath.Glob(filepath.Join(tm.Dir, "*.toml"))
	if len(saved) != 2 {
		t.Fatalf("the saved files are %v, expected two files", saved)
	}
	due := func(file string) int64 {
		return runTakt(t, 0, "run --json --duration 1000s", file).parseJSON().getInt("due")
	}
	if a, b := due(saved[0]), due(saved[1]); min(a, b) != 7000 || max(a, b) < 45_000 {
		t.Errorf("the files have %d and %d items due, expected 7/s in one and 50/s in the other", a, b)
	}
}
