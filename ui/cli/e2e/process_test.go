package e2e

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"
)

// waitTimeout is the maximum time that a test waits for a condition or a process.
const waitTimeout = 3 * time.Minute

// waitUntil polls condition until it is true, and fails the test with description after waitTimeout.
func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for startTime := time.Now(); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Since(startTime) > waitTimeout {
			t.Fatalf("timed out waiting for %s", description)
		}
	}
}

// A syncBuffer is a string buffer that is safe for concurrent reads and writes.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A process is one execution of takt. By default it runs in an empty directory with no standard input.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr syncBuffer
	exited         chan struct{}
}

// newTaktProcess returns an unstarted process. It splits line as a shell would, and appends extraArgs unchanged.
func newTaktProcess(t *testing.T, line string, extraArgs ...string) *process {
	t.Helper()
	args, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	p := &process{Cmd: exec.Command(taktBinary, append(args, extraArgs...)...), t: t, exited: make(chan struct{})}
	p.Dir = t.TempDir()
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

func startTakt(t *testing.T, line string, extraArgs ...string) *process {
	t.Helper()
	return newTaktProcess(t, line, extraArgs...).start()
}

// runTakt runs a command line to completion, and asserts that its exit code is expectedCode.
func runTakt(t *testing.T, expectedCode int, line string, extraArgs ...string) *process {
	t.Helper()
	return startTakt(t, line, extraArgs...).assertExitCode(expectedCode)
}

func (p *process) withStdin(in io.Reader) *process {
	p.Stdin = in
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.Wait() // assertExitCode reads ProcessState
	}()
	p.t.Cleanup(func() {
		_ = p.Process.Kill()
		<-p.exited
		if p.t.Failed() {
			p.t.Logf("%s\nstdout:\n%.3000s\nstderr:\n%.3000s", shellquote.Join(p.Args...), p.stdout.String(), p.stderr.String())
		}
	})
	return p
}

func (p *process) sendSignal(signal os.Signal) *process {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p *process) assertExitCode(code int) *process {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(waitTimeout):
		p.t.Fatal("the process did not exit")
	}
	if actual := p.ProcessState.ExitCode(); actual != code {
		p.t.Fatalf("exit code %d (%s), expected %d", actual, p.ProcessState, code)
	}
	return p
}

// assertStderr asserts that standard error is one line that contains every substring.
func (p *process) assertStderr(substrings ...string) *process {
	p.t.Helper()
	if text := p.stderr.String(); !strings.HasPrefix(text, "takt: ") || strings.Count(text, "\n") != 1 {
		p.t.Errorf("standard error is not one line: %q", text)
	}
	assertContains(p.t, p.stderr.String(), substrings...)
	return p
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("expected %q in:\n%.3000s", substring, text)
		}
	}
}

// A jsonReport is the parsed output of --json.
type jsonReport struct {
	gjson.Result
	t *testing.T
}

func (p *process) parseJSON() jsonReport {
	p.t.Helper()
	if !json.Valid([]byte(p.stdout.String())) {
		p.t.Fatal("standard output is not one JSON value")
	}
	return jsonReport{gjson.Parse(p.stdout.String()), p.t}
}

// parseRunReport parses a benchmark's JSON report, and asserts that its item counts add up.
func (p *process) parseRunReport() jsonReport {
	p.t.Helper()
	r := p.parseJSON()
	if r.getInt("due") != r.getInt("started")+r.getInt("skipped") || r.getInt("started") != r.getInt("ok")+r.getInt("failed")+r.getInt("cancelled") {
		p.t.Error("the counts do not add up")
	}
	return r
}

func (r jsonReport) getFloat(path string) float64 {
	r.t.Helper()
	value := r.Get(path)
	if value.Type != gjson.Number {
		r.t.Fatalf("%s is %q, not a number", path, value.Raw)
	}
	return value.Num
}

func (r jsonReport) getInt(path string) int64 {
	r.t.Helper()
	return int64(r.getFloat(path))
}

// assertValue asserts that the raw JSON at path equals expected.
func (r jsonReport) assertValue(path, expected string) jsonReport {
	r.t.Helper()
	if actual := r.Get(path).Raw; actual != expected {
		r.t.Errorf("%s is %s, expected %s", path, actual, expected)
	}
	return r
}

func (r jsonReport) assertBetween(path string, low, high float64) jsonReport {
	r.t.Helper()
	if actual := r.getFloat(path); actual < low || actual > high {
		r.t.Errorf("%s is %v, expected %v to %v", path, actual, low, high)
	}
	return r
}

func (r jsonReport) assertAtLeast(path string, low float64) jsonReport {
	r.t.Helper()
	return r.assertBetween(path, low, math.Inf(1))
}

// writeTempFile writes text to a file called name in a new temporary directory, and returns its path.
func writeTempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readFileOrEmpty returns the contents of the file at path, or "" if it cannot be read.
func readFileOrEmpty(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// openPipe returns the two ends of a pipe that is closed when the test ends.
func openPipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}
