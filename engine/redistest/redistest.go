// Package redistest starts a dedicated Redis server for a test.
package redistest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	startupTimeout = 10 * time.Second
	// maxStartAttempts allows retries, because another process can bind
	// a free port before the server does.
	maxStartAttempts = 3
)

// A Server is a running redis-server process with persistence disabled.
type Server struct {
	Addr string // host:port, on loopback

	process *os.Process
	exited  chan struct{}
}

// Start runs redis-server with extraArgs, such as "--requirepass", "secret",
// and returns once it is ready. The server is killed when the test ends.
//
// If redis-server is not installed the test is skipped, or fails when
// TAKT_REQUIRE_REDIS=1.
func Start(t testing.TB, extraArgs ...string) *Server {
	t.Helper()
	executablePath, err := exec.LookPath("redis-server")
	if err != nil {
		if os.Getenv("TAKT_REQUIRE_REDIS") == "1" {
			t.Fatal("redis-server is not on PATH, and TAKT_REQUIRE_REDIS=1")
		}
		t.Skip("redis-server is not on PATH; install it to run this test")
	}
	var log []byte
	for range maxStartAttempts {
		logPath := filepath.Join(t.TempDir(), "redis.log")
		server := launchServer(t, executablePath, logPath, extraArgs)
		if server.waitUntilReady(logPath) {
			return server
		}
		server.Kill()
		log, _ = os.ReadFile(logPath)
	}
	t.Fatalf("redis-server did not start:\n%s", log)
	return nil
}

func launchServer(t testing.TB, executablePath, logPath string, extraArgs []string) *Server {
	t.Helper()
	log, err := os.Create(logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()

	port := FindFreePort(t)
	args := []string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no"}
	cmd := exec.Command(executablePath, append(args, extraArgs...)...)
	cmd.Dir = filepath.Dir(logPath)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	server := &Server{Addr: "127.0.0.1:" + port, process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(server.exited)
	}()
	t.Cleanup(server.Kill)
	return server
}

// waitUntilReady reports whether the server becomes ready within startupTimeout. It polls the log,
// because a probe of the port could reach another server and would change the server's statistics.
func (s *Server) waitUntilReady(logPath string) bool {
	for startTime := time.Now(); time.Since(startTime) < startupTimeout; {
		if log, _ := os.ReadFile(logPath); bytes.Contains(log, []byte("Ready to accept connections")) {
			return true
		}
		select {
		case <-s.exited:
			return false
		case <-time.After(2 * time.Millisecond):
		}
	}
	return false
}

// FindFreePort returns an unused loopback port, for example for "--tls-port".
func FindFreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// URL returns the server's redis:// URL, with no password or database.
func (s *Server) URL() string { return "redis://" + s.Addr }

// Dial returns a connection that is closed when the test ends.
func (s *Server) Dial(t testing.TB, options ...redis.DialOption) redis.Conn {
	t.Helper()
	conn, err := redis.Dial("tcp", s.Addr, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// ResetStats resets the server's statistics, which then count only the reset command.
// They are not always zero at startup, because Valkey runs commands as it starts.
func (s *Server) ResetStats(t testing.TB) {
	t.Helper()
	conn := s.Dial(t)
	defer func() { _ = conn.Close() }()
	if _, err := conn.Do("CONFIG", "RESETSTAT"); err != nil {
		t.Fatal(err)
	}
}

// Kill terminates the server without a clean shutdown, and waits for it to exit.
// It may be called more than once.
func (s *Server) Kill() {
	_ = s.process.Kill()
	<-s.exited
}
