//go:build unix

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestBodyFromPipeIsReadOnceAndReused(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "body")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() { _ = os.WriteFile(fifo, []byte("job"), 0o600) }()
	for _, name := range []string{"-", "/dev/stdin", fifo} {
		var seen syncBuffer
		server := startCountingServer(t, func(_ int64, _ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&seen, r.Body) })
		newTaktProcess(t, "run --count 2 -d a=1 -d", "@"+name, server.URL).withStdin(strings.NewReader("job")).start().assertExitCode(0)
		if actual := seen.String(); actual != "a=1&joba=1&job" {
			t.Errorf("-d @%s sent %q", name, actual)
		}
	}
}

func TestDataFlagRejectsDurationValue(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	runTakt(t, 2, "run -d 30s", server.URL).assertStderr("--duration 30s")
	server.assertRequestCount(t, 0)
}

func TestGatesFailWithoutTarget(t *testing.T) {
	t.Parallel()
	runTakt(t, 1, "run --json", writeTempFile(t, "ci.toml", "kind = 'run'\nfail-if = 'p99>1s'")).assertStderr("no target")
	runTakt(t, 0, "run run-freeze --fail-if p99>1s")
}

func TestErrorsOmitPasswords(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"replay https://u:SECRET@h/", "run u:SECRET@h/x.toml", "run -uuser:SECRET", "run -uSECRET", "run --user:SECRET", "demo https://u:SECRET@h/",
		"monitor redis://SECRET@h", "scenarios u:SECRET@h", "run noop --rate https://h/?key=SECRET", "pace --size u:SECRET@h",
		"run noop --record https://u:SECRET@h/", "help u:SECRET@h", "run noop --fail-if https://u:SECRET@h/", "monitor --format u:SECRET@h",
	} {
		p := startTakt(t, line)
		<-p.exited
		if stderr := p.stderr.String(); stderr == "" || strings.Contains(stderr, "SECRET") {
			t.Errorf("takt %s wrote %q to standard error, expected an error without the secret", line, stderr)
		}
	}
}

func TestFlagSuggestionOmitsHiddenAndDissimilarFlags(t *testing.T) {
	t.Parallel()
	runTakt(t, 2, "run noop --cerf a.pem").assertStderr("did you mean --cert?")
	runTakt(t, 2, "run noop --form a=1").assertStderr("--help lists them")
	runTakt(t, 2, "run noop --beet 1s").assertStderr("--help lists them") // the poll lesson's hidden --beat flag must not be suggested
}

func TestNonInteractivePtyPrintsReport(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"CI=true", "CI=woodpecker", "TERM=dumb"} {
		tm := newTerminal(newTaktProcess(t, "run noop --count 1"))
		tm.Env = append(tm.Env, setting)
		tm.start().assertExitCode(0)
		tm.waitForOutput("1 ok")
	}
}

func TestASCIIReportContainsOnlyASCII(t *testing.T) {
	t.Parallel()
	for _, formatFlag := range []string{"--plain", "--json"} {
		p := runTakt(t, 1, "run run-freeze --work 100us --fail-if p99>1us --ascii", formatFlag)
		if text := p.stdout.String() + p.stderr.String(); strings.Contains(text, "µ") || !strings.Contains(text, "us") {
			t.Errorf("expected ASCII output with \"us\", actual: %s", text)
		}
	}
}

func TestHeadlessSuspensionIsExcludedFromLatency(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const suspended = 4 * time.Second
	server := startCountingServer(t, func(int64, http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })
	p := newTaktProcess(t, "run --json --rate 10 --count 20", server.URL)
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.start()
	server.waitForRequests(t, 3)
	p.sendSignal(syscall.SIGTSTP)
	time.Sleep(suspended)
	waitUntil(t, "the process to exit", func() bool {
		_ = p.Process.Signal(syscall.SIGCONT) // repeated in case the process had not stopped yet
		return isClosed(p.exited)
	})
	p.assertExitCode(0).parseRunReport().assertValue("ok", "20").assertBetween("response_ms.max", 300, float64(suspended.Milliseconds())-500)
}
