package e2e

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func copyVersion1Recording(t *testing.T) string {
	return writeTempFile(t, "old.takt", readFileOrEmpty("engine/record/testdata/version-1.takt"))
}

func recordRun(t *testing.T, line string) string {
	t.Helper()
	file := newRecordingPath(t)
	runTakt(t, 0, "run "+line+" --record", file)
	return file
}

func TestCompareFailsOnRegressionAndExports(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	before, after := recordRun(t, "sleep:5ms --rate 100 --duration 2s"), recordRun(t, "sleep:500ms --rate 100 --duration 2s")
	runTakt(t, 1, "compare --json --fail-if p50>+50%", before, after).assertStderr("p50>+50%", "failed").parseJSON().
		assertValue("figures.p50.beyond_noise", "true").assertAtLeast("figures.p50.after", 500).assertValue("settings.target.after", `"sleep:500ms"`)
	runTakt(t, 0, "compare --fail-if p50>+50%", after, before)
	for extension, expectedText := range map[string]string{".csv": "\n,p99,ms,", ".md": "| p99 |", ".svg": "<svg", ".png": "PNG"} {
		file := filepath.Join(t.TempDir(), "change"+extension)
		runTakt(t, 0, "compare --export", file, before, after)
		assertContains(t, readFileOrEmpty(file), expectedText)
	}
	for _, size := range []string{"1x1", "20x9", "300x100"} {
		runTakt(t, 0, "compare --size "+size+" --export", filepath.Join(t.TempDir(), "a.svg"), copyVersion1Recording(t), after)
	}
	assertContains(t, runTakt(t, 0, "compare", copyVersion1Recording(t), after).stdout.String(), "version 1", "p99")
	runTakt(t, 2, "compare --fail-if p95>+1%", copyVersion1Recording(t), after).assertStderr("version 1")
	runTakt(t, 2, "compare", before).assertStderr("two recordings")
	runTakt(t, 1, "compare", writeTempFile(t, "README.md", "words"), after).assertStderr("README.md", "not a takt recording")
}

func TestReplayEvaluatesGates(t *testing.T) {
	t.Parallel()
	file := recordRun(t, "sleep:5ms --rate 100 --count 20")
	runTakt(t, 0, "replay --fail-if p99>1m", file)
	runTakt(t, 1, "replay --fail-if p99>1m --fail-if p50>1ms", file).assertStderr("p50>1ms")
	runTakt(t, 2, "replay --fail-if search.p99>1m", file).assertStderr("cannot answer")
	runTakt(t, 1, "replay --fail-if p50>1ns", copyVersion1Recording(t)).assertStderr("p50>1ns")
}

// sumCSVColumn returns the sum of an integer column in a per-second CSV file, and the number of data rows.
func sumCSVColumn(t *testing.T, file string, column int) (sum, rows int) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(readFileOrEmpty(file))).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%d rows, %v", len(records), err)
	}
	for i, record := range records[1:] {
		if record[0] != strconv.Itoa(i) {
			t.Fatalf("row %d is of second %s", i, record[0])
		}
		n, _ := strconv.Atoi(record[column])
		sum += n
	}
	return sum, len(records) - 1
}

func TestCSVExportHasEverySecondLiveAndReplayed(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const ok = 4
	dir := t.TempDir()
	live, replayed, long := filepath.Join(dir, "live.csv"), filepath.Join(dir, "again.csv"), filepath.Join(dir, "long.csv")
	file := recordRun(t, "sleep:5ms --rate 100 --count 250 --warmup 200ms --export "+live)
	runTakt(t, 0, "replay --export", replayed, file)
	if sum, rows := sumCSVColumn(t, live, ok); sum != 250 || rows < 3 || readFileOrEmpty(live) != readFileOrEmpty(replayed) {
		t.Errorf("live:\n%s\nreplayed:\n%s", readFileOrEmpty(live), readFileOrEmpty(replayed))
	}
	expected := runTakt(t, 0, "run run-freeze --rate 10 --duration 20m --json --export", long).parseRunReport().getInt("ok")
	if sum, rows := sumCSVColumn(t, long, ok); int64(sum) != expected || rows < 1200 || rows > 1201 {
		t.Errorf("%d rows sum to %d items, expected 1200 or 1201 rows and %d items", rows, sum, expected)
	}
}

func TestTableExportIsValidatedBeforeSending(t *testing.T) {
	t.Parallel()
	server, file := startCountingServer(t, respondOK), filepath.Join(t.TempDir(), "a.csv")
	runTakt(t, 1, "run --export", filepath.Join(file, "b.csv"), server.URL).assertStderr("cannot export")
	runTakt(t, 2, "run --export", file, "--record", writeTempFile(t, "old.takt", ""), server.URL).assertStderr("exists")
	for _, command := range []string{"pace", "demo", "monitor README.md"} {
		runTakt(t, 2, command+" --export", file).assertStderr("benchmark")
	}
	server.assertRequestCount(t, 0)
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was left behind")
	}
}

func TestMarkdownExportEscapesNames(t *testing.T) {
	t.Parallel()
	server, file := startCountingServer(t, respondOK), filepath.Join(t.TempDir(), "a.md")
	runTakt(t, 0, "run --count 2 --fail-if p99>1m --export", file, server.URL+"/[a](b)|*c*")
	text := readFileOrEmpty(file)
	assertContains(t, text, "| response |", `http\://`, "| p99&gt;1m | passed |")
	if strings.Contains(text, "[a](") || strings.Contains(text, "*c*") {
		t.Errorf("the target is markup in:\n%s", text)
	}
}
