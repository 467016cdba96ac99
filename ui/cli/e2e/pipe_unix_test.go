//go:build unix

package e2e

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestPipeCopiesEveryByteAtLimitedRate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	text := "one\r\n\xff\x00\n\n" + strings.Repeat("long", 1<<20) + "\nlast"
	for _, p := range []*process{
		newTaktProcess(t, "pipe --rate 20").withStdin(strings.NewReader(text)),
		newTaktProcess(t, "pipe --rate 20", writeTempFile(t, "lines", text)),
		newTaktProcess(t, "pipe --rate max --max-qps 2 --window 100ms -").withStdin(strings.NewReader(text)),
		newTaktProcess(t, "pipe --rate 0..40 --duration 200ms").withStdin(strings.NewReader(text)),
	} {
		startTime := time.Now()
		p.start().assertExitCode(0)
		if elapsed := time.Since(startTime); p.stdout.String() != text || p.stderr.String() != "" || elapsed < 200*time.Millisecond {
			t.Errorf("%v wrote %d bytes of %d in %v", p.Args, len(p.stdout.String()), len(text), elapsed)
		}
	}
}

func TestPipeReportsErrors(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for line, expectedText := range map[string]string{
		"pipe":                                "--rate 100",
		"pipe --rate 0":                       "more than 0",
		"pipe --rate 1..5":                    "needs a duration",
		"pipe --rate 5..0 --duration 1s":      "would never be written",
		"pipe --rate 5 --duration 1s":         "drops no line",
		"pipe --rate 5 --max-qps -1":          "--max-qps",
		"pipe --rate 50M --arrivals poisson":  "limit for Poisson",
		"pipe --rate 5 --arrivals frequently": "even or poisson",
	} {
		runTakt(t, 2, line).assertStderr(expectedText)
	}
	runTakt(t, 1, "pipe --rate 5 missing").assertStderr("missing")
	newTaktProcess(t, "pipe --rate 5 same").withShell(`echo a > same; exec "$@" >> same`).start().assertExitCode(2).assertStderr("also the output")
	newTaktProcess(t, "pipe --rate 5").withShell(`ulimit -f 0; exec "$@" > out`).withStdin(strings.NewReader("a\n")).start().assertExitCode(1).assertStderr("write")

	tm := newTerminal(newTaktProcess(t, "pipe --rate 5"))
	tm.start().assertExitCode(2)
	tm.waitForOutput("name a file")
}

func TestPipeExitsSilentlyWhenReaderCloses(t *testing.T) {
	t.Parallel()
	r, w := openPipe(t)
	p := newTaktProcess(t, "pipe --rate 10").withStdin(newlineReader{})
	p.Stdout = w
	p.start()
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = r.Close()
	if stderr := p.assertExitCode(0).stderr.String(); stderr != "" {
		t.Errorf("unexpected standard error %q", stderr)
	}
}

// A newlineReader is an infinite stream of empty lines.
type newlineReader struct{}

func (newlineReader) Read(p []byte) (int, error) { return copy(p, strings.Repeat("\n", len(p))), nil }

func TestPipeSeparatesProgressFromOutputOnTerminal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, script := range []string{`exec "$@"`, `"$@" | cat`} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r, w := openPipe(t)
			tm := newTerminal(newTaktProcess(t, "pipe --rate 1000").withShell(script).withStdin(r))
			tm.start()
			var sent []string
			for range 2 {
				for range 30 {
					sent = append(sent, fmt.Sprint(len(sent)))
					_, _ = fmt.Fprintln(w, sent[len(sent)-1])
				}
				waitUntil(t, "progress", func() bool {
					return strings.Contains(tm.screenText(), fmt.Sprintf("%d lines  waiting for input", len(sent)))
				})
			}
			_, _ = io.WriteString(w, "end\n")
			_ = w.Close()
			tm.assertExitCode(0)
			all := strings.Join(append(sent, "end"), "\n")
			waitUntil(t, "a screen of the last lines, and nothing else", func() bool {
				screen := trimLineEnds(tm.screenText())
				return strings.Count(screen, "\n") >= 21 && strings.HasSuffix(all, "\n"+screen)
			})
		})
	}
}

func TestPipeRestoresScrollRegionOnSignal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "pipe --rate 1/h", writeTempFile(t, "lines", "a\nb\n")))
	tm.start()
	tm.waitForOutput("1 line  50%")
	tm.sendSignal(syscall.SIGTERM).assertExitCode(143)
	waitUntil(t, "the whole screen to scroll again", func() bool {
		all := tm.rawOutput.String()
		return strings.LastIndex(all, "\x1b[r") > strings.LastIndex(all, "\x1b[1;23r") && trimLineEnds(tm.screenText()) == "a"
	})
}

func TestPipeHidesProgressUnderMonitorDashboard(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := newTerminal(newTaktProcess(t, "").withShell(`seq 100000 | "$1" pipe --rate 50 | "$1" monitor`)).startDashboard()
	before := len(tm.rawOutput.String())
	time.Sleep(1500 * time.Millisecond) // longer than the delay before progress is shown
	if strings.Contains(tm.rawOutput.String()[before:], "\x1b[1;23r") {
		t.Error("progress was drawn over the dashboard")
	}
	tm.sendKeys("q").assertCleanExit(0)
}

func TestLessonSuggestsPipeAndLeavesStdinUnread(t *testing.T) {
	t.Parallel()
	for _, lesson := range []string{"pace", "throttle", "poll"} {
		r, w := openPipe(t)
		if stderr := newTaktProcess(t, lesson).withStdin(r).start().assertExitCode(0).stderr.String(); stderr != "" {
			t.Errorf("with an empty pipe, %s wrote %q to standard error, expected nothing", lesson, stderr)
		}
		_, _ = io.WriteString(w, "1\n")
		newTaktProcess(t, lesson+" --json").withStdin(r).start().assertExitCode(0).assertStderr("takt pipe --rate").parseJSON()
		_ = w.Close()
		if unread, _ := io.ReadAll(r); string(unread) != "1\n" {
			t.Errorf("%s left %q in the pipe, expected it to be unread", lesson, unread)
		}
	}
}
