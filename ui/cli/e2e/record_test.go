package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt/engine/redistest"
)

func newRecordingPath(t *testing.T) string { return filepath.Join(t.TempDir(), "run.takt") }

func TestReplayReproducesReportWithoutSending(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, formatFlag := range []string{"--json", "--plain"} {
		server, file := startCountingServer(t, respondOK), newRecordingPath(t)
		live := runTakt(t, 0, "run --rate 100 --count 120 --fail-if p99>1m --record", file, formatFlag, server.URL)
		runTakt(t, 0, "replay", file, formatFlag).assertStdout(live.stdout.String())
		newTaktProcess(t, "replay -", formatFlag).withStdin(strings.NewReader(readFileOrEmpty(file))).start().assertExitCode(0).assertStdout(live.stdout.String())
		assertContains(t, runTakt(t, 0, "replay --snapshot 1s --size 120x30", file).stdout.String(), "replay")
		server.assertRequestCount(t, 120)
	}
}

func TestRecordNeverOverwrites(t *testing.T) {
	t.Parallel()
	server, file := startCountingServer(t, respondOK), writeTempFile(t, "run.takt", "precious")
	runTakt(t, 2, "run --record", file, server.URL).assertStderr("run.takt", "exists")
	if actual := readFileOrEmpty(file); actual != "precious" {
		t.Errorf("the existing file was overwritten with %q", actual)
	}
	server.assertRequestCount(t, 0)
}

func TestRecordingIsReadableAfterSIGKILL(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	file := newRecordingPath(t)
	p := startTakt(t, "run noop --rate 100 --duration 1m --record", file)
	waitUntil(t, "some frames", func() bool { return strings.Count(readFileOrEmpty(file), "\n") > 5 })
	_ = p.Process.Kill()
	<-p.exited
	runTakt(t, 0, "replay --json", file).assertStderr("last whole frame").parseRunReport().assertAtLeast("ok", 1).assertValue("interrupted", "true")
}

func TestReplayReportsInvalidRecording(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	file := newRecordingPath(t)
	runTakt(t, 0, "run noop --rate 100 --count 100 --record", file)
	validRecording := readFileOrEmpty(file)
	lines := strings.SplitAfter(validRecording, "\n")
	for name, c := range map[string]struct {
		text, expectedMessage string
		code                  int
	}{
		"empty":       {"", "not a takt recording", 1},
		"other":       {"{\"a\": 1}\n", "not a takt recording", 1},
		"newer":       {strings.Replace(validRecording, `"version":2`, `"version":99`, 1), "version 99", 1},
		"damaged":     {strings.Replace(validRecording, lines[2], "x"+lines[2], 1), "line 3", 1},
		"cut":         {validRecording[:len(validRecording)-20], "last whole frame", 0},
		"header only": {lines[0], "last whole frame", 0},
	} {
		t.Run(name, func(t *testing.T) {
			runTakt(t, c.code, "replay", writeTempFile(t, "bad.takt", c.text)).assertStderr("bad.takt", c.expectedMessage)
		})
	}
}

func TestSecretsAreAbsentFromAllOutput(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const secret = "hunter2"
	serverAddress := startCountingServer(t, respondOK).Listener.Addr().String()
	assertNoSecret := func(t *testing.T, texts ...string) {
		t.Helper()
		if text := strings.Join(texts, "\n"); strings.Contains(text, secret) {
			t.Errorf("the secret is in:\n%.2000s", text)
		}
	}
	assertRunHidesSecret := func(t *testing.T, code int, line string) {
		t.Helper()
		file := newRecordingPath(t)
		p := runTakt(t, code, "run --count 2 "+line+" --record", file)
		assertNoSecret(t, p.stdout.String(), p.stderr.String(), readFileOrEmpty(file), runTakt(t, 0, "replay --snapshot 1s --size 200x40", file).stdout.String())
	}
	t.Run("http", func(t *testing.T) {
		assertRunHidesSecret(t, 0, "http://me:hunter2@"+serverAddress+"/?token=hunter2 -H 'X-Key: hunter2' -d hunter2")
		assertRunHidesSecret(t, 1, "--json http://me:hunter2@"+newClosedPortAddress(t)+"/?token=hunter2")
	})
	t.Run("redis", func(t *testing.T) {
		assertRunHidesSecret(t, 0, "--command 'SET key hunter2' redis://:hunter2@"+redistest.Start(t, "--requirepass", secret).Addr)
		assertRunHidesSecret(t, 1, "--command 'NOSUCH hunter2' redis://"+redistest.Start(t).Addr)
	})
	t.Run("invalid arguments", func(t *testing.T) {
		for _, line := range []string{
			"http://me:hunter2@" + serverAddress, "run ftp://me:hunter2@" + serverAddress, "run " + serverAddress + " -H hunter2", "run " + serverAddress + " --heeder=hunter2",
			"run " + serverAddress + " -H X-Key: hunter2", "poll --redis http://:hunter2@" + serverAddress, "run redis://:hunter2@" + serverAddress + "/db",
		} {
			assertNoSecret(t, runTakt(t, 2, line).assertStderr().stderr.String())
		}
	})
}
