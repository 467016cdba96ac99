package target

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/gomodule/redigo/redis"
	"github.com/klauspost/compress/zstd"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/redistest"
	"github.com/takt/takt/engine/rule"
)

var metacharacterValues = []string{
	`plain`, `a"b'c\`, "a/b?c=d&e#f%20+", "two\r\nX-Evil: lines\n", "$(touch ran) `touch ran` ; touch ran", "Привет 世界", "..", " * ", "{n}", "-1", "",
}

func writeMetacharacterFeed(t *testing.T) string {
	var lines []byte
	for _, value := range metacharacterValues {
		line, _ := json.Marshal(map[string]string{"the value": value})
		lines = append(append(lines, line...), '\n')
	}
	return writeTempFile(t, lines)
}

func TestHTTPPreservesFeedValues(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		received := make(chan []string, 1)
		server := startHTTPServer(t, p, func(_ http.ResponseWriter, r *http.Request) {
			var body struct{ Quoted, Bare string }
			if r.URL.Query().Has("form") {
				body.Quoted = r.PostFormValue("a")
				body.Bare = r.PostFormValue("b")
			} else if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
				t.Error(err)
			}
			if r.Header.Get("X-Evil") != "" || strings.Count(r.URL.EscapedPath(), "/") != 2 {
				t.Errorf("a value was not escaped: %s %v", r.RequestURI, r.Header)
			}
			received <- []string{strings.TrimPrefix(r.URL.Path, "/v/"), r.URL.Query().Get("q"), body.Quoted, body.Bare}
		})
		config := server.config
		config.Feed = writeMetacharacterFeed(t)
		config.Headers = []string{"X-Value: ={feed.the value}="}
		config.Requests = []Request{
			{Path: "/v/{feed.the value}?q={feed.the value}", Data: []string{`{"quoted": "{feed.the value}", "bare": {feed.the value}}`}},
			{Path: "/v/{feed.the value}?form&q={feed.the value}", Data: []string{"a={feed.the value}", "b={feed.the value}"}},
		}
		target := newTarget(t, config)
		for n := range 2 * len(metacharacterValues) {
			assertOutcome(t, target, int64(n), newSuccessOutcome("200"))
			expected := slices.Repeat(metacharacterValues[n%len(metacharacterValues):][:1], 4)
			if actual := <-received; !slices.Equal(actual, expected) {
				t.Errorf("actual %q, expected %q", actual, expected)
			}
		}
		if server.openedConnCount.Load() != 1 {
			t.Errorf("the mix used %d connections", server.openedConnCount.Load())
		}
	})
}

func TestRedisPreservesFeedValues(t *testing.T) {
	address := redistest.Start(t).URL()
	target := newTarget(t, Config{Address: address, Feed: writeMetacharacterFeed(t), Command: "RPUSH {tag}:list {feed.the value}"})
	assertOutcomes(t, target, 1, int64(len(metacharacterValues)), newSuccessOutcome("ok"))
	conn, err := redis.DialURL(address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if actual, err := redis.Strings(conn.Do("LRANGE", "{tag}:list", 0, -1)); !slices.Equal(actual, metacharacterValues) {
		t.Errorf("actual %q, %v", actual, err)
	}
	assertOutcome(t, newTarget(t, Config{Address: address, Command: "LRANGE {tag}:list 0 -1", RejectBody: []string{"世界"}}), 0, newFailureOutcome("ok with rejected text"))
}

func TestBodyChecksHandleCompressionAndPartialReads(t *testing.T) {
	codings := map[string]func(io.Writer) io.WriteCloser{
		"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":    func(w io.Writer) io.WriteCloser { encoder, _ := zstd.NewWriter(w); return encoder },
	}
	text := []byte(strings.Repeat("x", 32<<10-3) + "needle" + strings.Repeat("y", 100))
	bodies := map[string][]byte{"identity": text, "unknown": text}
	for name, compress := range codings {
		var body bytes.Buffer
		w := compress(&body)
		_, _ = w.Write(text)
		_ = w.Close()
		bodies[name] = body.Bytes()
	}
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", r.URL.RawQuery)
			body := bodies[r.URL.RawQuery]
			prefixLength := max(len(body)-120, 0)
			_, _ = w.Write(body[:prefixLength])
			for piece := range slices.Chunk(body[prefixLength:], 2) {
				_, _ = w.Write(piece)
				w.(http.Flusher).Flush()
			}
		})
		for coding := range bodies {
			config := server.config
			config.Address += "?" + coding
			config.Requests = []Request{
				{ExpectBody: []string{"xneedley", "x"}, RejectBody: []string{"needles"}}, {ExpectBody: []string{"needle", "thread"}}, {RejectBody: []string{"needle"}},
			}
			target := newTarget(t, config)
			for n, expected := range []engine.Outcome{newSuccessOutcome("200"), newFailureOutcome("200 without expected text"), newFailureOutcome("200 with rejected text")} {
				if coding == "unknown" {
					expected = newFailureOutcome("200 with unreadable body")
				}
				assertOutcome(t, target, int64(n), expected)
			}
		}
	})
}

func TestExpectStatusDeterminesSuccess(t *testing.T) {
	config := startHTTPServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscan(r.URL.RawQuery, &status)
		w.WriteHeader(status)
	}).config
	config.Address += "?{n}"
	config.ExpectStatus = "404, 3XX"
	target := newTarget(t, config)
	for status, expected := range map[int64]engine.Outcome{404: newSuccessOutcome("404"), 302: newSuccessOutcome("302"), 200: newFailureOutcome("200 not expected"), 400: newFailureOutcome("400")} {
		assertOutcome(t, target, status, expected)
	}
}

func TestOutputRedactsEchoedVariable(t *testing.T) {
	const token = `Zq9/Kx7+Wv5"é<Jm3&Tb1 Hy8=Rn6`
	escaped, _ := json.Marshal(token)
	echoes := []string{
		token, url.QueryEscape(token), strings.ToLower(url.PathEscape(token)), url.QueryEscape(url.QueryEscape(token)), string(escaped),
		strings.NewReplacer("/", `\/`, "é", `\u00e9`).Replace(string(escaped)), token[:12], strings.Repeat(".", 394) + token,
		"Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+token)), "Basic " + base64.StdEncoding.EncodeToString([]byte("anna:"+token)),
	}
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		config := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			var n int
			_, _ = fmt.Sscan(r.URL.Query().Get("n"), &n)
			w.Header().Set("Location", r.RequestURI)
			w.WriteHeader(http.StatusBadRequest + n)
			_, _ = io.WriteString(w, echoes[n])
		}).config
		config.Address += "/{env.T}?n={n}&t={env.T}"
		config.User = "bo:{env.T}"
		config.Env = map[string]string{"T": token}
		target := newTarget(t, config)
		var run engine.Trace
		annotate := target.Prepare(engine.Plan{}).Annotate
		for n := range echoes {
			target.Do(t.Context(), int64(n))
		}
		annotate(&run)
		if len(run.Traffic.Samples) != len(echoes) {
			t.Fatalf("actual %q", run.Traffic.Samples)
		}
		for _, sample := range run.Traffic.Samples {
			if remainder := strings.Trim(strings.TrimPrefix(sample.Text, "Basic "), `."=`); !strings.Contains(remainder, "***") || len(remainder) > len("YW5uYTp***g") {
				t.Errorf("actual %q", sample.Text)
			}
		}
		output := fmt.Sprint(target, target.SendEachOnce(t.Context()))
		if strings.Contains(output, "Zq9") || strings.Contains(output, "Rn6") || !strings.Contains(output, "Authorization: Basic ***") {
			t.Errorf("actual %s", output)
		}
	})
}

func TestConnectionsAreReusedAcrossRuns(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, handleOK)
		target := newTarget(t, server.config)
		for _, expectedConnections := range []int64{1, 0, 0} {
			plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.Max, Limits: engine.Limits{Outstanding: 1}}, Count: 5}
			runner, err := engine.Start(context.Background(), target.Prepare(plan), target.Do)
			if err != nil {
				t.Fatal(err)
			}
			actual := runner.Wait().Traffic
			if actual.Connections != expectedConnections || actual.FirstByte.Count() != 5 || actual.BytesIn == 0 || actual.BytesOut == 0 {
				t.Errorf("actual %+v, expected %d connections", actual, expectedConnections)
			}
		}
		if server.openedConnCount.Load() != 1 {
			t.Errorf("three runs used %d connections", server.openedConnCount.Load())
		}
	})
}

func TestRandomValuesDependOnlyOnSeedAndItem(t *testing.T) {
	received := make(chan string, 1)
	config := startHTTPServer(t, plainHTTP1, func(_ http.ResponseWriter, r *http.Request) { received <- r.URL.RawQuery }).config
	config.Address += "?{random.-1..1},{random.-1..1},{random.uuid}"
	generateQuery := func(seed uint64, n int64) string {
		config.Seed = seed
		assertOutcome(t, newTarget(t, config), n, newSuccessOutcome("200"))
		return <-received
	}
	pairs := map[string]bool{}
	for n := range int64(100) {
		query := generateQuery(1, n)
		pairs[query[:len(query)-36]] = true
	}
	if first := generateQuery(1, 7); len(pairs) != 9 || generateQuery(1, 7) != first || generateQuery(2, 7) == first {
		t.Errorf("expected 9 pairs and seed-dependent values; actual pairs %v, and %s and %s for two seeds", pairs, generateQuery(1, 7), generateQuery(2, 7))
	}
}

func TestReplaceCredentialsWithEnvInsertsPlaceholders(t *testing.T) {
	for raw, expected := range map[string]string{
		"target https://ann:pw@h/p?page=1&api_key=k#x": "https://ann:{env.PASSWORD}@h/p?page=1&api_key={env.API_KEY}#x",
		"target redis://:pw@h/1":                       "redis://:{env.PASSWORD}@h/1",
		"target h/@me?author=ann&token={env.T}":        "h/@me?author=ann&token={env.T}",
		"header Authorization: Bearer abc":             "Authorization: Bearer {env.AUTHORIZATION}",
		"header x-api-key:abc":                         "x-api-key:{env.X_API_KEY}",
		"header Accept: */*":                           "Accept: */*",
		"user ann:p:w":                                 "ann:{env.PASSWORD}",
		"header Cookie: a=1; b={n}":                    "Cookie: a={env.COOKIE}; b={n}",
		"data user[password]=a&privateKey=b":           "user[password]={env.USER_PASSWORD}&privateKey={env.PRIVATEKEY}",
		"path hooks/a1b2c3d4;jsessionid=A":             "hooks/{env.TOKEN};jsessionid={env.JSESSIONID}",
		"header Referer: http://h/?token=a":            "Referer: http://h/?token={env.TOKEN}",
		"cookie a=1; b=2":                              "{env.COOKIE}",
		`data {"user":"ann","password":"p\"w"}`:        `{"user":"ann","password":"{env.PASSWORD}"}`,
	} {
		setting, text, _ := strings.Cut(raw, " ")
		if actual, _ := ReplaceCredentialsWithEnv(input.Setting(setting), text, func(word, _ string) string { return word }); actual != expected {
			t.Errorf("%s: actual %s, expected %s", raw, actual, expected)
		}
	}
}

func TestLongTargetsFileRedactsEveryToken(t *testing.T) {
	const requests = 2 * rule.MaxGroups
	server := startHTTPServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("X-Token")) })
	var list []byte
	for n := range requests {
		list = fmt.Appendf(list, "GET %s/%d\nX-Token: Z%[2]dQ%[2]d\n\n", server.URL, n)
	}
	target := newTarget(t, Config{Targets: writeTempFile(t, list)})
	exchanges := target.SendEachOnce(t.Context())
	if output := fmt.Sprint(exchanges); len(exchanges) != requests || strings.Count(output, "***") != 2*requests {
		t.Errorf("actual %.2000s", output)
	}
}
