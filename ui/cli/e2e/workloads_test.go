package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const shopScenarioTemplate = `kind = "run"
target = %q
header = ["Authorization: Bearer {env.TOKEN}"]

[[request]]
name = "home"
weight = 7

[[request]]
name = "search"
weight = 2
path = "/search?page={random.1..20}"

[[request]]
name = "order"
path = "/orders"
data = '{"key": "{random.uuid}"}'
expect-status = 201
`

const shopToken = "sesame-0123456789"

func startTaktWithShopToken(t *testing.T, line string, extraArgs ...string) *process {
	p := newTaktProcess(t, line, extraArgs...)
	p.Env = append(os.Environ(), "TOKEN="+shopToken)
	return p.start()
}

func TestMixFollowsWeightsAndGatesEachRequest(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	paths := map[string]int{}
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		paths[r.URL.Path]++
		mu.Unlock()
		switch r.URL.Path {
		case "/search":
			time.Sleep(100 * time.Millisecond)
		case "/orders":
			http.Error(w, "no stock for\n\x1b[2J"+r.Header.Get("Authorization"), http.StatusInternalServerError)
		}
	})
	file := writeTempFile(t, "shop.toml", fmt.Sprintf(shopScenarioTemplate, server.URL))
	recording := filepath.Join(t.TempDir(), "shop.takt")
	p := startTaktWithShopToken(t, "run --json --env TOKEN --rate 2000 --count 1000 --show-errors --fail-if 'search.p50>90ms' --fail-if 'home.errors>0' --record", recording, file).assertExitCode(1)
	p.parseJSON().assertValue("requests.home.ok", "700").assertValue("requests.search.ok", "200").assertValue("requests.order.failed", "100").assertAtLeast("requests.search.service_ms.p50", 99).
		assertValue("gates.0.failed", "true").assertValue("gates.1.failed", "false").assertValue("errors.0.request", `"order"`).assertValue("errors.0.sample", `"no stock for [2JBearer ***"`)
	mu.Lock()
	if actual := fmt.Sprint(paths); actual != "map[/:700 /orders:100 /search:200]" {
		t.Errorf("the server counted %s", actual)
	}
	mu.Unlock()
	runTakt(t, 0, "replay --json", recording).parseJSON().assertValue("requests.search.ok", "200").assertValue("errors.0.count", "100").assertAtLeast("connections", 1)
	if text := readFileOrEmpty(recording); strings.Contains(text, "no stock") || strings.Contains(text, shopToken) {
		t.Error("the recording contains a response body or the token")
	}

	output := startTaktWithShopToken(t, "run --once --env TOKEN", file).assertExitCode(1).stdout.String()
	assertContains(t, output, "> GET /search?page=", "> Authorization: Bearer ***", "< HTTP/1.1 500", "Failed with 500")
	server.assertRequestCount(t, 1003)
}

func TestWorkloadIsValidatedBeforeSending(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	file := writeTempFile(t, "shop.toml", fmt.Sprintf(shopScenarioTemplate, server.URL))
	feed := writeTempFile(t, "users.csv", "id,name\n1,ann\n")
	for flags, expected := range map[string]string{
		"":                                       "shop.toml:3: header has {env.TOKEN}, and a file reads only the variables that you name: add --env TOKEN",
		"-H 'A: {env.TOKEN}'":                    "add --env TOKEN",
		"--env TOKEN,TAKT_UNSET":                 "TAKT_UNSET, which is not set",
		"--env TOKEN=" + shopToken:               "and not its value",
		"--env TOKEN --fail-if 'serch.p99>1s'":   "did you mean search?",
		"--env TOKEN -H 'A: {feed.name}'":        "no feed is set",
		"--env TOKEN -H 'A: {feed.nmae}' --feed": `--feed has no column "nmae" in its first line; the nearest is "name"`,
		"--env TOKEN --expect-status ok":         "--expect-status entry 1 is invalid: expected a list of status codes",
	} {
		extraArgs := []string{file}
		if strings.HasSuffix(flags, "--feed") {
			extraArgs = []string{feed, file}
		}
		if actual := startTaktWithShopToken(t, "run --plain "+flags, extraArgs...).assertExitCode(2).assertStderr(expected).stderr.String(); strings.Contains(actual, shopToken) {
			t.Errorf("the token is in %q", actual)
		}
	}
	server.assertRequestCount(t, 0)
}

func TestWarmupIsCountedSeparately(t *testing.T) {
	t.Parallel()
	var numbers sync.Map
	server := startCountingServer(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if _, isDuplicate := numbers.LoadOrStore(r.URL.Path, true); isDuplicate || n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	report := runTakt(t, 0, "run --json --rate 50 --count 10 --warmup 500ms --fail-if 'errors>0'", server.URL+"/{n}").parseRunReport()
	report.assertValue("ok", "10").assertValue("warmup.failed", "1").assertValue("warmup.due", "25")
	server.assertRequestCount(t, 10+report.getInt("warmup.started"))
}

func TestFeedFromStdinEndsRunAtEOF(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	rows := "id\n" + strings.Repeat("1\n", 40)
	run := func(input string) *process {
		return newTaktProcess(t, "run --json --rate 1000 --feed -", server.URL+"/{feed.id}").withStdin(strings.NewReader(input)).start()
	}
	run(rows).assertExitCode(0).parseRunReport().assertValue("due", "40").assertValue("ok", "40")
	malformed := run(rows + "1,2\n1\n").assertExitCode(1)
	malformed.parseJSON().assertValue("due", "40").assertValue("ok", "40")
	assertContains(t, malformed.stderr.String(), "--feed", "line 42")
}

func TestReportAttributesSlowHandshakeToTLS(t *testing.T) {
	t.Parallel()
	server := newCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.TLS.ServerName) })
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		time.Sleep(150 * time.Millisecond)
		return nil, nil //nolint:nilnil // nil selects the server's default configuration
	}}
	server.StartTLS()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	line := fmt.Sprintf("run https://shop.test:%s --resolve shop.test:%[1]s:127.0.0.1 -k --expect-body shop.test --count 5 --max-outstanding 1 --rate max", port)
	runTakt(t, 0, line+" --json").parseRunReport().assertValue("ok", "5").assertValue("connections", "1").assertAtLeast("phases_ms.tls.p50", 149).assertBetween("phases_ms.first_byte.min", 0, 100)
	assertContains(t, runTakt(t, 0, line).stdout.String(), "the longest phase is TLS")
}

func TestRunAcceptsBrowserCopyAsCurl(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(w, r.Method, r.RequestURI, r.Header.Get("Cookie"), r.Header.Get("Accept-Encoding"), string(body))
	})
	for _, curlArgs := range []string{
		`'URL/a?b\[\]=\{c\}' -H 'accept-encoding: gzip, deflate, br, zstd' -b 'x=1; y=2' -H 'priority: u=1, i' --data-raw '@me' --insecure`,
		`--url 'URL/a?b[]={c}' --globoff --compressed -X POST -H 'Connection: keep-alive' -H 'Cookie: x=1; y=2' -H 'TE: trailers' --data-raw '@me'`,
		`'URL/a?b\[\]=\{c\}' -X 'POST' -H ':authority: h' -H 'Content-Length: 99' --compressed -H 'Cookie: x=1; y=2' --data-raw '@me'`,
	} {
		line := "run --json --count 1 --expect-body 'POST /a?b[]={c} x=1; y=2 gzip, deflate, br, zstd @me' " + strings.Replace(curlArgs, "URL", server.URL, 1)
		runTakt(t, 0, line).parseRunReport().assertValue("ok", "1")
	}
}

func TestReportWarnsWhenEverySuccessIsRedirect(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })
	assertContains(t, runTakt(t, 0, "run --count 1", server.URL).stdout.String(), "Every success was a redirect")
}
