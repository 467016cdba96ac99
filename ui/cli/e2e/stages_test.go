package e2e

import (
	"path/filepath"
	"testing"
)

func TestRampStagesMatchInReplay(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server, file := startCountingServer(t, respondOK), newRecordingPath(t)
	p := runTakt(t, 0, "run --json --rate 100..300 --duration 1s --record", file, server.URL)
	p.parseJSON().assertValue("stages.#.rate", "[150,250]").assertValue("stages.#.due", "[75,125]")
	runTakt(t, 0, "replay --json", file).assertStdout(p.stdout.String())
	summary := filepath.Join(t.TempDir(), "a.md")
	assertContains(t, runTakt(t, 0, "replay", file).stdout.String(), "0.5s-1.0s  250/s")
	runTakt(t, 0, "replay --export", summary, file)
	assertContains(t, readFileOrEmpty(summary), "| 0.5s-1.0s | 250/s |")
}
