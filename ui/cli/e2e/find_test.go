package e2e

import (
	"net/http"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

const simulatedFindCommand = "find --work 20ms --max-outstanding 6 --fail-if p99>100ms"

func TestFindMeasuresSimulatedServer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	runTakt(t, 0, simulatedFindCommand+" --json").parseJSON().
		assertBetween("sustains", 285, 315).assertBetween("breaks_at", 300, 320).assertValue("confirmed", "true")
	runTakt(t, 0, simulatedFindCommand+" --json --rate 20..100").parseJSON().assertValue("sustains", "100").assertValue("limited_by", `"range"`)
	runTakt(t, 0, simulatedFindCommand+" --fail-if rate<250")
	runTakt(t, 1, simulatedFindCommand+" --fail-if rate<350").assertStderr("gate rate<350 failed")
	runTakt(t, 1, simulatedFindCommand+" --rate 400..").assertStderr("nothing passed")

	file := writeTempFile(t, "ramp.toml", "kind = \"run\"\nwork = \"1ms\"\nrate = \"0..70\"\nduration = \"1s\"\nfail-if = [\"p99>1s\"]\n")
	runTakt(t, 0, "find --json", file).parseJSON().assertValue("sustains", "70")
}

func TestFindRejectsInvalidArguments(t *testing.T) {
	t.Parallel()
	for line, expectedText := range map[string]string{
		"find --fail-if p99>1s":             "needs a target",
		"find noop":                         "needs a gate",
		"find poll --fail-if p99>1s":        "kind run",
		"find noop --rate 9..3":             "lower rate first",
		"find noop --stage 0":               "at least",
		"find noop --duration 1s":           "no flag --duration",
		"find noop --export a.gif":          ".svg .png .csv .md",
		"find noop --fail-if search.p99>1s": "search",
	} {
		runTakt(t, 2, line).assertStderr(expectedText)
	}
}

func TestFindFailsOnUnreachableTarget(t *testing.T) {
	t.Parallel()
	p := runTakt(t, 1, "find --fail-if p50>1m --stage 200ms --rate 50..", newClosedPortAddress(t)).assertStderr("nothing passed")
	assertContains(t, p.stdout.String(), "errors>1%", "refused")
}

func TestFindContinuesMixAndFeedAcrossStages(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var mu sync.Mutex
	rows := map[int]string{} // keyed by item number
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("n"))
		mu.Lock()
		defer mu.Unlock()
		rows[n] += r.FormValue("row")
		if r.URL.Path == "/order" && n >= 60 && n < 70 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	feed := writeTempFile(t, "rows.csv", "id\n0\n1\n2\n3\n4\n5\n6\n")
	file := writeTempFile(t, "mix.toml", `kind = "run"
target = "`+server.URL+`"
fail-if = ["errors>90%", "order.errors>0"]
[[request]]
name = "search"
weight = 3
path = "/search?n={n}&row={feed.id}"
[[request]]
name = "order"
path = "/order?n={n}&row={feed.id}"
`)
	p := runTakt(t, 0, "find --json --stage 200ms --rate 100..200 --feed", feed, file)
	assertContains(t, p.stdout.String(), `"search"`, "order.errors>0", "(503)")
	mu.Lock()
	defer mu.Unlock()
	for n, row := range rows {
		if row != strconv.Itoa(n%7) {
			t.Errorf("item %d had the rows %q", n, row)
		}
	}
}

func TestFindExportsEachFormat(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, expectedText := range map[string]string{"a.svg": "fails above", "a.png": "PNG", "a.csv": "stage,rate,ok_per_s", "a.md": "| confirm |"} {
		file := filepath.Join(t.TempDir(), name)
		p := runTakt(t, 0, simulatedFindCommand+" --export", file)
		assertContains(t, p.stdout.String(), "It sustains")
		assertContains(t, readFileOrEmpty(file), expectedText)
	}
}
