//go:build unix

package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var stopSignals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}

func signalExitCode(signal syscall.Signal) int { return 128 + int(signal) }

// withShell wraps the process in a shell script, in which "$@" is takt's command line.
func (p *process) withShell(script string) *process {
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", script, "sh"}, p.Args...)
	return p
}

func TestSignalPreservesReportAndRecording(t *testing.T) {
	t.Parallel()
	for _, signal := range stopSignals {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			server, file := startCountingServer(t, respondOK), newRecordingPath(t)
			p := startTakt(t, "run --json --rate 50 --duration 0 --record", file, server.URL)
			server.waitForRequests(t, 5)
			r := p.sendSignal(signal).assertExitCode(signalExitCode(signal)).parseRunReport().assertValue("interrupted", "true").assertAtLeast("ok", 5)
			server.assertRequestCount(t, r.getInt("started"))
			runTakt(t, 0, "replay --json", file).assertStdout(p.stdout.String())
		})
	}
}

func TestRunCancelsItemsAfterDrainTimeout(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, blockUntilCancelled)
	p := startTakt(t, "run --json --rate 1M --duration 1m --timeout 1h --max-outstanding 20", server.URL)
	server.waitForRequests(t, 20)
	p.sendSignal(syscall.SIGINT).assertExitCode(130).parseRunReport().assertValue("started", "20").assertValue("cancelled", "20").assertAtLeast("skipped", 1)
}

// A unresponsiveChild is a shell command whose child process ignores signals, and holds a FIFO open until it is killed.
type unresponsiveChild struct {
	command string
	output  syncBuffer
	exited  chan struct{}
}

func newUnresponsiveChild(t *testing.T) *unresponsiveChild {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	child := &unresponsiveChild{command: "(trap '' INT TERM HUP; echo alive; exec sleep 90) > '" + pipe + "' & wait", exited: make(chan struct{})}
	go func() {
		defer close(child.exited)
		if r, err := os.Open(pipe); err == nil {
			_, _ = io.Copy(&child.output, r)
			_ = r.Close()
		}
	}()
	return child
}

func (child *unresponsiveChild) waitForStart(t *testing.T) {
	t.Helper()
	waitUntil(t, "the command's child to start", func() bool { return child.output.String() != "" })
}

func (child *unresponsiveChild) waitForExit(t *testing.T) {
	t.Helper()
	waitUntil(t, "the command's child to be killed", func() bool { return isClosed(child.exited) })
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestExecTimeoutKillsProcessGroup(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	child := newUnresponsiveChild(t)
	p := startTakt(t, "run --json --count 1 --timeout 2s --exec", child.command)
	child.waitForStart(t)
	p.assertExitCode(1).parseRunReport().assertValue("failed", "1")
	child.waitForExit(t)
}

func TestSecondSignalKillsChildProcesses(t *testing.T) {
	t.Parallel()
	child := newUnresponsiveChild(t)
	p := startTakt(t, "run --count 1 --timeout 1h --exec", child.command)
	child.waitForStart(t)
	p.sendSignal(syscall.SIGINT).sendSignal(syscall.SIGTERM) // two identical signals could be coalesced
	waitUntil(t, "the process to exit", func() bool { return isClosed(p.exited) })
	if code := p.ProcessState.ExitCode(); code != 130 && code != 143 {
		t.Errorf("exit code %d, expected that of a signal", code)
	}
	child.waitForExit(t)
}

func TestExecReportsExitCodeAndDiscardsOutput(t *testing.T) {
	t.Parallel()
	p := runTakt(t, 0, "run --json --rate 100 --count 4 --exec 'echo noise; echo noise >&2; exit $(({n} % 2))'")
	p.parseRunReport().assertValue("ok", "2").assertValue("outcomes.exit 1", "2")
	if stderr := p.stderr.String(); stderr != "" {
		t.Errorf("unexpected standard error %q", stderr)
	}
}

func TestRunIgnoresSIGHUPUnderNohup(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	p := newTaktProcess(t, "run --json --rate 100 --duration 0", server.URL).withShell(`trap '' HUP; exec "$@"`).start()
	server.waitForRequests(t, 1)
	p.sendSignal(syscall.SIGHUP)
	server.waitForRequests(t, server.requestCount.Load()+20)
	p.sendSignal(syscall.SIGTERM).assertExitCode(143).parseRunReport().assertValue("interrupted", "true")
}

func TestMonitorPrintsSummaryOnInterrupt(t *testing.T) {
	t.Parallel()
	r, w := openPipe(t)
	p := newTaktProcess(t, "monitor --batch 3 --json").withStdin(r).start()
	_, _ = io.WriteString(w, formatEvents(0, 4))
	waitUntil(t, "the record", func() bool { return p.stdout.String() == firstWindowJSON })
	assertContains(t, p.sendSignal(syscall.SIGINT).assertExitCode(130).stderr.String(), "4 events", "1 left over")
}

func TestSignalEndsCommandBlockedOnStdout(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r, w := openPipe(t)
	p := newTaktProcess(t, "monitor --batch 1 --json", writeTempFile(t, "many.json", formatEvents(0, 50_000)))
	p.Stdout = w
	p.start()
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	p.sendSignal(syscall.SIGTERM).assertExitCode(143)
}

func TestFullDiskStopsRecordingButNotRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	file := newRecordingPath(t)
	p := newTaktProcess(t, "run noop --json --rate 100 --count 250 --record", file).withShell(`ulimit -f 8; exec "$@"`).start()
	p.assertExitCode(1).assertStderr("recording").parseRunReport().assertValue("ok", "250")
	runTakt(t, 0, "replay --json", file).assertStderr("last whole frame").parseRunReport().assertBetween("ok", 1, 249)
}

func TestStdoutWriteErrorExits1(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"pace", "run noop --count 1", "scenarios", "demo", "monitor --batch 1"} {
		p := newTaktProcess(t, line).withShell(`ulimit -f 0; exec "$@" > out`).withStdin(strings.NewReader(formatEvents(0, 2)))
		assertContains(t, p.start().assertExitCode(1).stderr.String(), "takt: ", "write")
	}
}
