package redisdial

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"go.uber.org/goleak"

	"github.com/takt/takt/engine/redistest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func mustParseURL(t *testing.T, url string) Server {
	t.Helper()
	server, err := Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func mustDial(ctx context.Context, t *testing.T, server Server) redis.Conn {
	t.Helper()
	conn, err := server.Dial(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestDialSendsOnlyAuthAndSelect(t *testing.T) {
	instance := redistest.Start(t, "--user", "ann", "on", ">secret", "~*", "+@all")
	instance.ResetStats(t)
	conn := mustDial(t.Context(), t, mustParseURL(t, "redis://ann:secret@"+instance.Addr+"/2"))

	stats, err := redis.String(conn.Do("INFO", "commandstats"))
	if err != nil || strings.Count(stats, "cmdstat_") != 3 {
		t.Errorf("actual %q, %v; expected only the reset, AUTH and SELECT", stats, err)
	}
	info, err := redis.String(conn.Do("CLIENT", "INFO"))
	if err != nil || !strings.Contains(info, "user=ann") || !strings.Contains(info, "db=2") {
		t.Errorf("actual %q, %v; expected user ann in database 2", info, err)
	}
}

func TestDialConnectionOutlivesContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	conn := mustDial(ctx, t, mustParseURL(t, redistest.Start(t).URL()))
	cancel()
	if response, err := conn.Do("BLPOP", "empty", 0.05); response != nil || err != nil {
		t.Errorf("actual %v, %v; expected the server's own timeout", response, err)
	}
}

func TestWrapErrorDescribesCauseWithoutPassword(t *testing.T) {
	noPasswordAddr := redistest.Start(t).Addr
	passwordAddr := redistest.Start(t, "--requirepass", "right-secret").Addr
	noAuthCommandAddr := redistest.Start(t, "--rename-command", "AUTH", "").Addr
	for url, expected := range map[string]string{
		"redis://:secret@127.0.0.1:" + redistest.FindFreePort(t): "cannot reach redis://127.0.0.1:",
		"redis://:secret@" + passwordAddr:                        "wrong password",
		"redis://" + passwordAddr:                                "password needed",
		"redis://" + passwordAddr + "/1":                         "password needed",
		"redis://:right-secret@" + passwordAddr + "/99":          "no such database",
		"redis://:secret@" + noPasswordAddr:                      "has no password",
		"redis://:secret@" + noAuthCommandAddr:                   "returned ERR unknown command",
	} {
		server := mustParseURL(t, url)
		conn, err := server.Dial(t.Context())
		if err == nil {
			_, err = conn.Do("PING")
			_ = conn.Close()
		}
		err = server.WrapError(err)
		if err == nil || strings.Count(err.Error(), expected) != 1 {
			t.Errorf("%s: actual %v, expected %q", url, err, expected)
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %q shows the password", url, err)
			}
		}
	}
}

func TestWrapErrorReportsLostConnection(t *testing.T) {
	instance := redistest.Start(t)
	server := mustParseURL(t, instance.URL())
	conn := mustDial(t.Context(), t, server)
	instance.Kill()
	_, err := conn.Do("PING")
	if actual := server.WrapError(err); !errors.Is(actual, err) || !strings.HasPrefix(actual.Error(), "connection lost to "+instance.URL()) {
		t.Errorf("actual %v, expected a lost connection that wraps %v", actual, err)
	}
	if actual := server.WrapError(nil); actual != nil {
		t.Errorf("Explain(nil) = %v", actual)
	}
}

func TestDialTimesOutOnUnresponsiveServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	for _, prefix := range []string{"redis://:secret@", "rediss://"} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		_, err := mustParseURL(t, prefix+listener.Addr().String()).Dial(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "timed out") {
			t.Errorf("%s: actual %v, expected a timeout", prefix, err)
		}
	}
}
