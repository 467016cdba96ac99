//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/redistest"
)

// readRedisInfo returns the integer after label in the server's INFO output, or 0 if label is absent.
func readRedisInfo(t *testing.T, conn redis.Conn, label string) (value int64) {
	t.Helper()
	info, err := redis.String(conn.Do("INFO", "everything"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(info, "\n"+label)
	_, _ = fmt.Sscanf(rest, "%d", &value)
	return value
}

func waitForJobPickup(t *testing.T, conn redis.Conn) {
	t.Helper()
	waitUntil(t, "jobs to be done", func() bool { return readRedisInfo(t, conn, "cmdstat_lrem:calls=") > 10 })
}

func assertRedisClean(t *testing.T, conn redis.Conn, expectedKeyCount int64) {
	t.Helper()
	if keys := readRedisInfo(t, conn, "db0:keys="); keys != expectedKeyCount {
		t.Errorf("the server holds %d keys, expected %d", keys, expectedKeyCount)
	}
	waitUntil(t, "no client to be blocked", func() bool { return readRedisInfo(t, conn, "blocked_clients:") == 0 })
}

func TestPollCountsMatchRedisStatistics(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := redistest.Start(t)
	conn := server.Dial(t)
	if _, err := conn.Do("RPUSH", "jobs", "not takt's"); err != nil {
		t.Fatal(err)
	}
	r := runTakt(t, 0, "poll --json --rate 20 --duration 2s --workers 2 --redis", server.URL()).parseJSON().assertValue("interrupted", "false")
	var roundTrips, commandLines int64
	for _, lane := range []string{"lanes.poll.", "lanes.block.", "lanes.wake."} {
		r.assertAtLeast(lane+"picked", 1).assertValue(lane+"pushed", fmt.Sprint(r.getInt(lane+"picked")+r.getInt(lane+"left")))
		roundTrips += r.getInt(lane+"trips") + r.getInt(lane+"released")
	}
	for _, command := range []string{"lmove", "blmove", "blpop"} {
		commandLines += readRedisInfo(t, conn, "cmdstat_"+command+":calls=")
	}
	if roundTrips != commandLines {
		t.Errorf("takt counted %d round trips, and the server %d", roundTrips, commandLines)
	}
	assertRedisClean(t, conn, 1)
}

func TestPollCleansUpAndReportsOnInterrupt(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := redistest.Start(t)
	conn := server.Dial(t)
	p := startTakt(t, "poll --json --rate 50 --duration 1m --beat 1m --redis", server.URL())
	waitForJobPickup(t, conn)
	p.sendSignal(syscall.SIGINT).assertExitCode(130).parseJSON().assertValue("interrupted", "true").assertAtLeast("lanes.block.picked", 1)
	if stderr := p.stderr.String(); stderr != "" {
		t.Errorf("unexpected standard error %q", stderr)
	}
	assertRedisClean(t, conn, 0)
}

func TestPollReportsPartialMetricsWhenRedisExits(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	p := startTakt(t, "poll --json --rate 200 --duration 1m --redis", server.URL())
	waitForJobPickup(t, server.Dial(t))
	server.Kill()
	p.assertExitCode(1).assertStderr(server.Addr).parseJSON().assertAtLeast("lanes.block.picked", 1)
}

func TestPollReportsRedisConnectionError(t *testing.T) {
	t.Parallel()
	for address, cause := range map[string]string{
		newClosedPortAddress(t):                           "refused",
		redistest.Start(t, "--requirepass", "right").Addr: "password",
	} {
		if stderr := runTakt(t, 1, "poll --redis redis://:hunter2@"+address).assertStderr(address, cause).stderr.String(); strings.Contains(stderr, "hunter2") {
			t.Errorf("the password is in %q", stderr)
		}
	}
}
