//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/takt/takt/engine/redistest"
)

func TestDashboardPrintsReportOnQuit(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	tm := openDashboard(t, "run --rate 50 --duration 0", server.URL+"/?token=hunter2")
	server.waitForRequests(t, 5)
	tm.sendKeys("q").assertCleanExit(0)
	assertContains(t, tm.waitForOutput(fmt.Sprintf(" %d ok", server.requestCount.Load())), "interrupted")
	if strings.Contains(tm.rawOutput.String(), "hunter2") {
		t.Error("the query's value was on the screen")
	}
}

func TestDashboardExitCodeFollowsGate(t *testing.T) {
	t.Parallel()
	openDashboard(t, "run sleep:5ms --count 2 --fail-if p50>1ms").waitForHeader("done").sendKeys("q").assertCleanExit(1).waitForOutput("gate p50>1ms failed")
}

func TestDashboardRespondsWhileTargetHangs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, blockUntilCancelled)
	tm := openDashboard(t, "run --rate 1M --duration 1m --max-outstanding 8", server.URL)
	server.waitForRequests(t, 8)
	before := tm.headerText()
	waitUntil(t, "the clock to advance", func() bool { return tm.headerText() != before })
	tm.sendKeys("q").assertCleanExit(1).waitForOutput("8 cancelled")
}

func TestRunFinishesOnBlockedTerminal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server, file := startCountingServer(t, respondOK), newRecordingPath(t)
	tm := openDashboard(t, "run --rate 100 --count 200 --record", file, server.URL)
	tm.stopReading()
	server.waitForRequests(t, 200)
	waitUntil(t, "the recording to end", func() bool { return runTakt(t, 0, "replay", file).stderr.String() == "" })
	tm.isReadingPaused.Store(false)
	tm.sendKeys("q").assertCleanExit(0).waitForOutput("200 ok")
}

func TestSignalStopsRunOnBlockedTerminal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server, file := startCountingServer(t, respondOK), newRecordingPath(t)
	tm := openDashboard(t, "run --rate 100 --duration 0 --record", file, server.URL)
	tm.stopReading()
	server.waitForRequests(t, server.requestCount.Load()+50)
	tm.sendSignal(syscall.SIGTERM).assertExitCode(143)
	if tm.readTermiosState() != tm.initialState {
		t.Error("the terminal is still raw")
	}
	server.assertRequestCount(t, runTakt(t, 0, "replay --json", file).parseRunReport().assertValue("interrupted", "true").getInt("started"))
}

func TestReplayPlaysInDashboard(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server, file := startCountingServer(t, respondOK), newRecordingPath(t)
	runTakt(t, 0, "run --rate 20 --count 30 --record", file, server.URL)
	const keyEnd = "\x1b[F"
	tm := openDashboard(t, "replay", file).sendKeys(keyEnd).waitForHeader("done")
	tm.sendKeys(",").waitForHeader("past").sendKeys(keyEnd).waitForHeader("done").sendKeys("r ").waitForHeader("paused").sendKeys("q").assertCleanExit(0)
	server.assertRequestCount(t, 30)
}

func TestPollCleansUpRedisOnQuit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := redistest.Start(t)
	conn := server.Dial(t)
	tm := openDashboard(t, "poll --rate 50 --redis", server.URL())
	waitForJobPickup(t, conn)
	tm.sendKeys("rq").assertCleanExit(0).waitForOutput("predicted")
	assertRedisClean(t, conn, 0)
}

func TestHeadlessRunShowsProgressOnlyOnTerminal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "run noop --json --duration 0"))
	tm.Stdout = &tm.stdout
	tm.SysProcAttr.Ctty = 0
	tm.start()
	tm.waitForOutput(" ok")
	tm.sendKeys(keyCtrlC).assertExitCode(130).parseRunReport().assertValue("interrupted", "true")
}

func TestSlowSimulationShowsProgress(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "poll --plain --duration 2000h"))
	tm.start()
	tm.waitForOutput("running on the virtual clock")
	tm.sendKeys(keyCtrlC).assertExitCode(130)
}
