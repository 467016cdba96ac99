package redistest_test

import (
	"net"
	"runtime"
	"testing"

	"github.com/gomodule/redigo/redis"
	"go.uber.org/goleak"

	"github.com/takt/takt/engine/redistest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestStartKillsServerWhenTestEnds(t *testing.T) {
	var addr string
	t.Run("owner", func(t *testing.T) {
		server := redistest.Start(t, "--databases", "3")
		addr = server.Addr
		settings, err := redis.StringMap(server.Dial(t).Do("CONFIG", "GET", "databases"))
		if err != nil || settings["databases"] != "3" {
			t.Errorf("actual %v, %v; expected 3 databases", settings, err)
		}
	})
	if addr == "" {
		t.Skip("no server was started")
	}
	if conn, err := net.Dial("tcp", addr); err == nil {
		_ = conn.Close()
		t.Error("the server outlived its test")
	}
}

// A resultRecorder is a testing.TB that reports whether Skip or Fatal was called.
type resultRecorder struct {
	testing.TB
	result chan string
}

func (recorder resultRecorder) Skip(...any)  { recorder.result <- "skip"; runtime.Goexit() }
func (recorder resultRecorder) Fatal(...any) { recorder.result <- "fail"; runtime.Goexit() }

func TestStartSkipsIfServerIsMissingUnlessRequired(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for required, expected := range map[string]string{"": "skip", "1": "fail"} {
		t.Setenv("TAKT_REQUIRE_REDIS", required)
		recorder := resultRecorder{t, make(chan string)}
		go redistest.Start(recorder)
		if actual := <-recorder.result; actual != expected {
			t.Errorf("TAKT_REQUIRE_REDIS=%q: actual %s, expected %s", required, actual, expected)
		}
	}
}
