//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// startLoggingServer returns a server's URL, and a function that returns and clears its sorted request URIs.
func startLoggingServer(t *testing.T) (url string, takeRequests func() []string) {
	var mu sync.Mutex
	var seen []string
	server := startCountingServer(t, func(_ int64, _ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, r.RequestURI)
	})
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		taken := slices.Sorted(slices.Values(seen))
		seen = nil
		return taken
	}
}

func TestShardsSendSameRequestsAsSingleRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const rows = "id\na\nb\nc\nd\ne\nf\ng\n"
	feed := writeTempFile(t, "rows.csv", rows)
	for _, flags := range []string{"--rate 200 --count 50 --arrivals poisson --feed " + feed, "--rate max --count 100 --feed " + feed, "--rate 200 --feed -"} {
		url, takeRequests := startLoggingServer(t)
		mix := writeTempFile(t, "mix.toml", fmt.Sprintf(`kind = "run"
target = %q
[[request]]
name = "search"
weight = 2
path = "/search/{n}/{feed.id}/{random.1..1000}"
[[request]]
name = "order"
path = "/order/{n}/{random.uuid}"
`, url))
		run := func(extraArgs string) *process {
			return newTaktProcess(t, "run "+mix+" --json --seed 1 --fail-if order.p99>1m "+flags+extraArgs).withStdin(strings.NewReader(rows)).start().assertExitCode(0)
		}
		singleRun := run("").parseRunReport()
		expected := takeRequests()
		var files []string
		for i := range 3 {
			files = append(files, newRecordingPath(t))
			run(fmt.Sprintf(" --shard %d/3 --record %s", i+1, files[i]))
		}
		if actual := takeRequests(); !slices.Equal(actual, expected) {
			t.Errorf("%s: the shards sent\n%v\nand one run\n%v", flags, actual, expected)
		}
		all := newRecordingPath(t)
		merged := runTakt(t, 0, "merge --json --record "+all, files...)
		for _, path := range []string{"ok", "requests.search.ok", "requests.order.ok", "bytes_out", "gates.0.failed"} {
			merged.parseRunReport().assertValue(path, singleRun.Get(path).Raw)
		}
		runTakt(t, 0, "replay --json", all).assertStdout(merged.stdout.String())
		runTakt(t, 2, "merge --record "+all, files...)
		runTakt(t, 1, "merge --fail-if p50>1ns", files...)
		assertContains(t, runTakt(t, 1, "merge", files[0], files[2]).stderr.String(), "2/3 is missing")
		runTakt(t, 1, "merge", files[0], files[0]).assertStderr("duplicates shard 1/3")
		runTakt(t, 1, "merge", files[0], all).assertStderr("another run")
	}
}

func TestShardsContinueItemNumbersAfterWarmup(t *testing.T) {
	t.Parallel()
	url, takeRequests := startLoggingServer(t)
	for i := range 3 {
		runTakt(t, 0, fmt.Sprintf("run --rate 100 --warmup 100ms --count 9 --shard %d/3", i+1), url+"/{n}")
	}
	actual := takeRequests()
	for n := 10; n < 19; n++ {
		if !slices.Contains(actual, fmt.Sprint("/", n)) || len(slices.Compact(slices.Clone(actual))) != len(actual) {
			t.Fatalf("item %d is missing, or one is repeated, in %v", n, actual)
		}
	}
}

func TestStartAtWaitsOrRejectsInvalidTime(t *testing.T) {
	t.Parallel()
	server, file := startCountingServer(t, respondOK), newRecordingPath(t)
	runTakt(t, 2, "run --start-at 2020-01-01T00:00:00Z", server.URL).assertStderr("--start-at", "past")
	runTakt(t, 2, "run --start-at soon", server.URL).assertStderr("--start-at")
	runTakt(t, 2, "run --shard 1/3 --count 2", server.URL).assertStderr("--shard")
	p := startTakt(t, "run --start-at", time.Now().Add(time.Hour).Format(time.RFC3339), "--record", file, server.URL)
	waitUntil(t, "the recording to be created", func() bool { return readFileOrEmpty(file) != "" })
	assertContains(t, p.sendSignal(syscall.SIGINT).assertExitCode(130).stderr.String(), "waiting", "nothing was sent")
	if _, err := os.Stat(file); err == nil {
		t.Error("an empty recording was left")
	}
	server.assertRequestCount(t, 0)
}

// The manual's example runs unmodified, except that its hosts become ":", which GNU parallel runs locally without ssh.
func TestManualGNUParallelExampleRuns(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if _, err := exec.LookPath("parallel"); err != nil && os.Getenv("TAKT_REQUIRE_PARALLEL") == "" {
		t.Skip("GNU parallel is not installed")
	}
	blocks := readManualPage(t, "docs/shards.md").blocks
	exampleScript := blocks[slices.IndexFunc(blocks, func(b manualBlock) bool { return strings.Contains(b.body, "$ parallel") })].body
	url, takeRequests := startLoggingServer(t)
	script := strings.NewReplacer("1/gen1,1/gen2,1/gen3", "3/:", "http://api.internal", url, "--rate 30000 --duration 1m", "--rate 300 --count 90", "200ms", "1m").
		Replace(regexp.MustCompile(`(?m)^\$ `).ReplaceAllString(exampleScript, ""))
	if strings.Contains(script, "gen1") || strings.Contains(script, ".internal") {
		t.Fatalf("the recipe still names another machine:\n%s", script)
	}
	dir := t.TempDir()
	startTime := time.Now()
	report := runExample(t, "docs/shards.md", dir, "env", "PARALLEL_HOME="+dir, "sh", "-ec", script)
	assertContains(t, report, "90 due = 90 started")
	if sent := slices.Compact(takeRequests()); len(sent) != 90 || time.Since(startTime) < 9*time.Second || readFileOrEmpty(filepath.Join(dir, "all.takt")) == "" {
		t.Errorf("%d different items were sent in %s", len(sent), time.Since(startTime))
	}
}

func TestShardIsNamedInEveryOutput(t *testing.T) {
	t.Parallel()
	shard := recordRun(t, "noop --rate 100 --count 6 --shard 2/3")
	for _, line := range []string{"replay", "replay --snapshot 1s", "compare " + shard} {
		assertContains(t, runTakt(t, 0, line, shard).stdout.String(), "shard 2/3")
	}
	for _, line := range []string{"replay " + shard, "run noop --rate 100 --count 6 --shard 2/3"} {
		table := filepath.Join(t.TempDir(), "a.md")
		runTakt(t, 0, line+" --export", table)
		assertContains(t, readFileOrEmpty(table), "shard 2/3")
	}
}
