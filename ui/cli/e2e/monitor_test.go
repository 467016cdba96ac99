package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	firstWindowJSON  = `{"timestamp":1586380105115,"starttime":1586380104915,"endtime":1586380105115,"duration":200,"eventcount":3,"throughput":15}` + "\n"
	secondWindowJSON = `{"timestamp":1586380105415,"starttime":1586380105115,"endtime":1586380105415,"duration":300,"eventcount":3,"throughput":10}` + "\n"
)

// formatEvents returns the JSON events numbered from up to but excluding to. They are 100 ms apart and three lines each.
func formatEvents(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, "{\n  \"Timestamp\": %d\n}\n", 1586380104915+100*int64(n))
	}
	return text.String()
}

func (p *process) assertStdout(expected string) *process {
	p.t.Helper()
	if actual := p.stdout.String(); actual != expected {
		p.t.Errorf("standard output is:\n%.3000s\nexpected:\n%.3000s", actual, expected)
	}
	return p
}

func TestMonitorRecordsMatchForFileAndPipe(t *testing.T) {
	t.Parallel()
	const line = "monitor --batch 3 --json"
	for name, events := range map[string]string{
		"plain":        formatEvents(0, 7),
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(strings.TrimSpace(formatEvents(0, 7)), "\n", "\r\n"),
		"an array":     "[" + strings.ReplaceAll(formatEvents(0, 7), "}\n{", "},{") + "]",
	} {
		t.Run(name, func(t *testing.T) {
			runTakt(t, 0, line, writeTempFile(t, "events.json", events)).assertStdout(firstWindowJSON + secondWindowJSON)
			piped := newTaktProcess(t, line).withStdin(strings.NewReader(events)).start().assertExitCode(0).assertStdout(firstWindowJSON + secondWindowJSON)
			assertContains(t, piped.stderr.String(), "7 events", "10/s", "Timestamp", "1 left over")
		})
	}
}

func TestMonitorPrintsWindowOnClose(t *testing.T) {
	t.Parallel()
	r, w := openPipe(t)
	p := newTaktProcess(t, "monitor --batch 3 --json").withStdin(r).start()
	_, _ = io.WriteString(w, formatEvents(0, 3))
	waitUntil(t, "the record", func() bool { return p.stdout.String() == firstWindowJSON })
	_ = w.Close()
	p.assertExitCode(0)
}

func TestMonitorThroughputIsNullForZeroDuration(t *testing.T) {
	t.Parallel()
	runTakt(t, 0, "monitor --batch 1 --json", writeTempFile(t, "one.json", formatEvents(0, 1))).parseJSON().assertValue("throughput", "null")
}

func TestMonitorReportsAndSkipsMalformedEvents(t *testing.T) {
	t.Parallel()
	events := formatEvents(0, 2) + "{\"Timestamp\": \"soon\"}\n" + formatEvents(2, 4) + "{broken\n" + formatEvents(4, 6)
	p := runTakt(t, 1, "monitor --batch 3 --json", writeTempFile(t, "events.json", events)).assertStdout(firstWindowJSON + secondWindowJSON)
	assertContains(t, p.stderr.String(), "events.json: line 7", "2 broken")
}

// summarizeLog runs monitor --summary on text from a file and from a pipe, and asserts that the outputs are equal.
func summarizeLog(t *testing.T, text string) *process {
	t.Helper()
	p := runTakt(t, 0, "monitor --summary", writeTempFile(t, "app.log", text))
	newTaktProcess(t, "monitor --summary").withStdin(strings.NewReader(text)).start().assertExitCode(0).assertStdout(p.stdout.String())
	return p
}

func TestMonitorOmitsRateWithoutTimestamps(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"[info] one\n[info] two\n", "{\"a\":1}\n{\"a\":2}\n"} {
		assertContains(t, summarizeLog(t, text).stdout.String(), `"events":2`, `"rate":null`, `"timed_by":"arrival"`)
		assertContains(t, runTakt(t, 0, "monitor", writeTempFile(t, "app.log", text)).assertStdout("").stderr.String(), "2 events", "no rate", "--time")
	}
}

func TestMonitorMeasuresUnsortedLog(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for _, second := range []int{30, 40, 50, 0, 10, 20} {
		fmt.Fprintf(&text, "2024/05/01 12:00:%02d paid\n\tat a stack frame\n", second)
	}
	text.WriteString("2025/05/01 12:00:00 a stray\n")
	summarizeLog(t, text.String()).assertStdout(`{"events":6,"first":"2024-05-01T12:00:00Z","last":"2024-05-01T12:00:50Z","span_s":50,"rate":0.1,` +
		`"timed_by":"2006/01/02 15:04:05","out_of_order":3,"broken":0,"untimed":6,"backlog":0,"strays":[{"line":13,"time":"2025-05-01T12:00:00Z"}]}` + "\n")
}

func TestMonitorSummarizesSampleLogs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, expected := range map[string][]string{
		"compose-erase-line.log": {`"events":10,`, `"rate":2,`},
		"mysql-slow.log":         {`"events":3,`, `"span_s":2,`},
		"json-with-klog.log":     {`"events":4,`, `"span_s":3,`, `"untimed":0,`},
		"otel-batches.jsonl":     {`"events":3,`, `"span_s":2,`},
		"phone-numbers.csv":      {`"events":20,`, `"rate":null,`},
		"header-only.csv":        {`"events":0,`},
	} {
		text, err := os.ReadFile(filepath.Join("ui/cli/e2e/testdata/logs", name))
		if err != nil {
			t.Fatal(err)
		}
		assertContains(t, summarizeLog(t, string(text)).stdout.String(), expected...)
	}
}

func TestMonitorSortsLongDescendingLog(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var text strings.Builder
	for i := range int64(300_000) {
		fmt.Fprintf(&text, "{\"ts\":%d}\n", 1586380104915-i)
	}
	p := newTaktProcess(t, "monitor --batch 1000").withStdin(strings.NewReader(text.String())).start().assertExitCode(0)
	assertContains(t, p.stderr.String(), "300 full windows, and 0 left over")
}

func TestMonitorRequiresFormatForAmbiguousDate(t *testing.T) {
	t.Parallel()
	file := writeTempFile(t, "app.log", "03/04/05 10:00:00 up\n03/04/05 10:00:02 down\n")
	runTakt(t, 1, "monitor", file).assertStdout("").assertStderr("--time-format", "'02/01/06 15:04:05'")
	p := runTakt(t, 0, "monitor --batch 2 --time-format", "%d/%m/%y %T", file)
	assertContains(t, p.stdout.String(), "2005-04-03 10:00:00.000  2005-04-03 10:00:02.000")
}

func TestMonitorSkipsBannerAndPrintsEmptyWindows(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r, w := openPipe(t)
	p := newTaktProcess(t, "monitor --every 200ms --json").withStdin(r).start()
	_, _ = io.WriteString(w, "Starting\nListening\n")
	waitUntil(t, "a window on arrival", func() bool { return p.stdout.String() != "" })
	_, _ = io.WriteString(w, formatEvents(0, 4))
	waitUntil(t, "a silent window", func() bool {
		return strings.Contains(p.stdout.String(), `"endtime":1586380105715,"duration":200,"eventcount":0,"throughput":0}`)
	})
	_ = w.Close()
	assertContains(t, p.assertExitCode(0).stderr.String(), "4 events in 300ms, 10/s, timed by Timestamp", "2 with no time")
}

func TestMonitorRejectsOversizedEvent(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	newTaktProcess(t, "monitor").withStdin(strings.NewReader(strings.Repeat("x", 17<<20))).start().assertExitCode(1).assertStderr("16 MiB")
}

func TestMonitorWarnsWhenStdinIsIgnored(t *testing.T) {
	t.Parallel()
	p := newTaktProcess(t, "monitor --duration 5s").withStdin(strings.NewReader(formatEvents(0, 3))).start().assertExitCode(0)
	assertContains(t, p.stderr.String(), "--duration", "standard input is not read")
	newTaktProcess(t, "monitor --snapshot 5s").withStdin(strings.NewReader(formatEvents(0, 3))).start().assertExitCode(0).assertStderr("takt monitor -")
	p = newTaktProcess(t, "monitor - --snapshot 5s").withStdin(strings.NewReader(formatEvents(0, 3))).start().assertExitCode(0)
	assertContains(t, p.stderr.String(), "3 events")
}

func TestClosedStdoutEndsCommandSilently(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for line, code := range map[string]int{
		"monitor --batch 1": 0, "pace": 0, "throttle --json": 0, "scenarios": 0, "--help": 0, "demo": 0, "run noop --count 1": 0,
		"run sleep:5ms --count 1 --fail-if p50>1ms": 1, "run --exec false --once": 1,
	} {
		events, feed := openPipe(t) // stays open, so that only the closed output can end the monitor
		_, _ = io.WriteString(feed, formatEvents(0, 2))
		r, w := openPipe(t)
		_ = r.Close()
		p := newTaktProcess(t, line).withStdin(events)
		p.Stdout = w
		if stderr := p.start().assertExitCode(code).stderr.String(); code == 0 && stderr != "" {
			t.Errorf("takt %s wrote %q to standard error, expected nothing", line, stderr)
		}
	}
}
