package target

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/redisdial"
	"github.com/takt/takt/engine/redistest"
)

func TestRedisSendsOneCommandPerItem(t *testing.T) {
	server := redistest.Start(t)
	server.ResetStats(t)
	assertOutcomes(t, newTarget(t, Config{Address: server.URL(), Command: "RPUSH jobs {n}"}), 8, 1000, newSuccessOutcome("ok"))

	admin := server.Dial(t)
	stats, _ := redis.String(admin.Do("INFO", "stats"))
	if !strings.Contains(stats, "total_commands_processed:1001\r") {
		t.Errorf("expected the reset and 1000 commands in\n%s", stats)
	}
	if clients, _ := redis.String(admin.Do("CLIENT", "LIST")); strings.Count(clients, "\n") > 8+1 {
		t.Errorf("expected at most one connection per worker:\n%s", clients)
	}
	jobs, err := redis.Ints(admin.Do("LRANGE", "jobs", 0, -1))
	slices.Sort(jobs)
	if err != nil || len(slices.Compact(jobs)) != 1000 || jobs[999] != 999 {
		t.Errorf("actual %v, %v; expected 0 to 999", jobs, err)
	}
}

func TestRedisPreservesQuotedArguments(t *testing.T) {
	server := redistest.Start(t)
	large := strings.Repeat("x", 100_000)
	if testing.Short() {
		large = large[:5000]
	}
	command := `rpush list '{"id": {n}, "s": "a\"b"}' #tag "" "two words" $HOME é{n} '` + "a\r\nb' " + large
	assertOutcome(t, newTarget(t, Config{Address: server.URL(), Command: command}), 123, newSuccessOutcome("ok"))

	actual, err := redis.Strings(server.Dial(t).Do("LRANGE", "list", 0, -1))
	if expected := []string{`{"id": 123, "s": "a\"b"}`, "#tag", "", "two words", "$HOME", "é123", "a\r\nb", large}; !slices.Equal(actual, expected) {
		t.Errorf("actual %.40q, %v; expected %.40q", actual, err, expected)
	}
}

func TestRedisResponseOutcomes(t *testing.T) {
	server := redistest.Start(t)
	if _, err := server.Dial(t).Do("SET", "large", make([]byte, 1<<20)); err != nil {
		t.Fatal(err)
	}
	for command, expected := range map[string]engine.Outcome{
		"":                     newSuccessOutcome("ok"),
		"INCR count":           newSuccessOutcome("ok"),
		"GET large":            newSuccessOutcome("ok"),
		"ECHO ''":              newSuccessOutcome("ok"),
		"MGET none large none": newSuccessOutcome("ok"),
		"LRANGE none 0 -1":     newSuccessOutcome("ok"),
		"GET none":             newSuccessOutcome("nil"),
		"LPOP none 2":          newSuccessOutcome("nil"),
		"LPUSH large secret":   newFailureOutcome("WRONGTYPE"),
		"NOPE secret {n}":      newFailureOutcome("ERR unknown command"),
		"GET":                  newFailureOutcome("ERR wrong number of arguments"),

		`EVAL "return {1, {{err='E x'}, {}}, 'a'}" 0`:          newSuccessOutcome("ok"),
		`EVAL "return {err=ARGV[1]..' x'}" 0 SECRET`:           newFailureOutcome("ERR"),
		`EVAL "return {err='LONG '..string.rep('x', 9999)}" 0`: newFailureOutcome("LONG"),
	} {
		assertOutcomes(t, newTarget(t, Config{Address: server.URL(), Command: command}), 1, 3, expected)
	}
}

func TestRedisAuthenticatesAndSelectsDatabase(t *testing.T) {
	server := redistest.Start(t, "--requirepass", "secret")
	for url, expected := range map[string]engine.Outcome{
		"redis://%s":                   newFailureOutcome("NOAUTH"),
		"redis://:wrong@%s":            newFailureOutcome("WRONGPASS"),
		"redis://:secret@%s/99":        newFailureOutcome("ERR DB index is out of range"),
		"valkey://default:secret@%s/3": newSuccessOutcome("ok"),
	} {
		assertOutcome(t, newTarget(t, Config{Address: fmt.Sprintf(url, server.Addr), Command: "INCR count"}), 0, expected)
	}
	if count, err := redis.Int(server.Dial(t, redis.DialPassword("secret"), redis.DialDatabase(3)).Do("GET", "count")); count != 1 {
		t.Errorf("actual %d, %v in database 3; expected 1", count, err)
	}
}

func TestRedisOverTLS(t *testing.T) {
	certificate, key := writeCertificateFiles(t)
	port := redistest.FindFreePort(t)
	redistest.Start(t, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key,
		"--tls-auth-clients", "no", "--requirepass", "secret")
	url := "rediss://:secret@127.0.0.1:" + port
	assertOutcome(t, newTarget(t, Config{Address: url}), 0, newFailureOutcome("TLS: unknown authority"))
	assertOutcome(t, newTarget(t, Config{Address: url, Insecure: true}), 0, newSuccessOutcome("ok"))
	assertOutcomes(t, newTarget(t, Config{Address: url, CACert: certificate}), 1, 3, newSuccessOutcome("ok"))

	server, _ := redisdial.Parse(url)
	if _, err := server.Dial(t.Context()); err == nil {
		t.Error("redisdial trusted a self-signed certificate")
	}
	server.TLS = &tls.Config{InsecureSkipVerify: true}
	conn, err := server.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()
}

func TestRedisBlockingCommandIsInterruptible(t *testing.T) {
	assertInterruptible(t, Config{Address: redistest.Start(t).URL(), Command: "BLPOP empty 0"})
}

func TestRedisHandlesClosedConnections(t *testing.T) {
	server := redistest.Start(t)
	admin := server.Dial(t)
	ping := newTarget(t, Config{Address: server.URL()})
	assertOutcome(t, ping, 0, newSuccessOutcome("ok"))

	blocked := newTarget(t, Config{Address: server.URL(), Command: "BLPOP empty 0"})
	outcome := make(chan engine.Outcome)
	go func() { outcome <- blocked.Do(t.Context(), 0) }()
	waitUntil(t, "the command blocks", func() bool {
		clients, _ := redis.String(admin.Do("INFO", "clients"))
		return strings.Contains(clients, "blocked_clients:1")
	})
	if _, err := admin.Do("CLIENT", "KILL", "TYPE", "normal"); err != nil {
		t.Fatal(err)
	}
	if actual := <-outcome; actual != newFailureOutcome("connection closed") {
		t.Errorf("in flight: actual %+v, expected a closed connection and no retry", actual)
	}
	time.Sleep(shortTimeout)
	assertOutcome(t, ping, 1, newSuccessOutcome("ok"))
}

func TestRedisReportsMalformedResponses(t *testing.T) {
	for response, expected := range map[string]string{
		"HTTP/1.1 400 No\r\n":      "bad response",
		"$x\r\n":                   "bad response",
		"*-2\r\n":                  "bad response",
		"$9223372036854775807\r\n": "bad response",
		"$5\r\nab":                 "connection closed",
		"*2\r\n:1\r\n":             "connection closed",
		"-\x1b[2J oops\r\n":        "ERR",
	} {
		server := startTCPServer(t, func(conn *net.TCPConn) {
			_, _ = io.WriteString(conn, response)
			_ = conn.CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		})
		assertOutcome(t, newTarget(t, Config{Address: "redis://" + server.addr}), 0, newFailureOutcome(expected))
	}
}

func TestRedisSelectDoesNotAffectOtherRequests(t *testing.T) {
	server := redistest.Start(t)
	requests := []Request{{Command: "select 5"}, {Command: "INCR count"}}
	assertOutcomes(t, newTarget(t, Config{Address: server.URL(), Requests: requests}), 1, 20, newSuccessOutcome("ok"))
	if count, err := redis.Int(server.Dial(t).Do("GET", "count")); count != 10 {
		t.Errorf("actual %d and %v in database 0, expected 10", count, err)
	}
}
