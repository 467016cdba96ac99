package queue

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"go.uber.org/goleak"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/redistest"
	"github.com/takt/takt/engine/rule"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipping a slow real-time run in short mode")
	}
}

func newPlan(duration time.Duration) engine.Plan {
	return engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(20), Lesson: poll.Params{Interval: 200 * time.Millisecond, Workers: 2, BlockTimeout: 300 * time.Millisecond}},
		Arrivals: rule.Poisson, Duration: duration, Seed: 1,
	}
}

func startRun(t *testing.T, url string, plan engine.Plan) (*Redis, *poll.Run) {
	t.Helper()
	queues, err := Open(t.Context(), Config{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	return queues, poll.Start(t.Context(), plan, queues)
}

func waitForStartedJobs(run *poll.Run) {
	for snapshot := run.Trace(); !snapshot.Done && snapshot.Lanes[poll.Notify].Head.Started < 3; snapshot = run.Trace() {
		time.Sleep(10 * time.Millisecond)
	}
}

// readInfoCounter returns a counter from the server's INFO output, or 0 if it is missing.
func readInfoCounter(t *testing.T, conn redis.Conn, name string) int64 {
	t.Helper()
	info, err := redis.String(conn.Do("INFO", "everything"))
	if err != nil {
		t.Fatal(err)
	}
	var n int64
	if match := regexp.MustCompile(`(?m)^` + name + `(\d+)`).FindStringSubmatch(info); match != nil {
		n, _ = strconv.ParseInt(match[1], 10, 64)
	}
	return n
}

func countServerRoundTrips(t *testing.T, conn redis.Conn) int64 {
	t.Helper()
	return readInfoCounter(t, conn, "cmdstat_lmove:calls=") + readInfoCounter(t, conn, "cmdstat_blmove:calls=") + readInfoCounter(t, conn, "cmdstat_blpop:calls=")
}

func TestConnectionReconnectsAfterIdleTimeout(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := redistest.Start(t, "--timeout", "1")
	plan := newPlan(4 * time.Second)
	plan.Arrivals = rule.Even
	plan.Rate = rule.Every(1, 3*time.Second)
	rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.Interval = 3 * time.Second })
	plan.Work = 3 * time.Second
	queues, run := startRun(t, server.URL(), plan)
	<-run.Done()
	snapshot := run.Trace()
	if err := queues.Close(); err != nil || snapshot.Err != nil {
		t.Fatal(snapshot.Err, err)
	}
	var roundTripCount int64
	for _, lane := range snapshot.Lanes {
		roundTripCount += poll.FrameStateOf(lane.Head).RoundTripCount + poll.FrameStateOf(lane.Head).MeasuredCost.InterruptedCount
	}
	conn := server.Dial(t)
	if serverCount := countServerRoundTrips(t, conn); roundTripCount != serverCount {
		t.Errorf("%d trips, but the server counts %d", roundTripCount, serverCount)
	}
	if initialConnectionCount := int64(1 + 3*poll.ConfigOf(plan.Knobs).Workers + 1); readInfoCounter(t, conn, "total_connections_received:") <= initialConnectionCount {
		t.Error("the server closed no connection")
	}
}

func TestUnblockingWorkersCountsNoRoundTrips(t *testing.T) {
	server := redistest.Start(t)
	plan := newPlan(0)
	plan.Rate = rule.Rate{}
	rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.Workers = 40 })
	rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.BlockTimeout = time.Hour })
	queues, run := startRun(t, server.URL(), plan)
	for conn := server.Dial(t); !run.Trace().Done && readInfoCounter(t, conn, "blocked_clients:") < 80; {
		time.Sleep(10 * time.Millisecond)
	}
	run.Stop()
	<-run.Done()
	block, notify := poll.FrameStateOf(run.Trace().Lanes[poll.Block].Head), poll.FrameStateOf(run.Trace().Lanes[poll.Notify].Head)
	// Each worker of the notification lane polls the queue once before it blocks.
	if err := queues.Close(); err != nil || block.RoundTripCount != 0 || notify.RoundTripCount != 40 || block.MeasuredCost.InterruptedCount != 40 {
		t.Errorf("block %+v, notify %+v, %v", block.RoundTripCounts, notify.RoundTripCounts, err)
	}
}

func TestRunCountsMatchServerStatistics(t *testing.T) {
	skipIfShort(t)
	for _, loop := range []poll.Loop{poll.UntilEmpty, poll.EveryTick} {
		server := redistest.Start(t)
		conn := server.Dial(t)
		if _, err := conn.Do("SET", "unrelated", "value"); err != nil {
			t.Fatal(err)
		}
		plan := newPlan(time.Second)
		rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.Loop = loop })
		plan.Changes = []rule.Change{{At: 500 * time.Millisecond, Turn: func(k *rule.Knobs) { rule.UpdateParams(k, func(p *poll.Params) { p.Workers = 3 - 2*int(loop) }) }}}
		queues, run := startRun(t, server.URL(), plan)
		<-run.Done()
		snapshot := run.Trace()
		var roundTripCount int64
		for strategy, lane := range snapshot.Lanes {
			remaining, err := redis.Int64(conn.Do("LLEN", queues.formatKey(poll.Strategy(strategy), "jobs")))
			if f := lane.Head; err != nil || f.Due != f.Started+remaining || f.Started == 0 {
				t.Errorf("%s: %+v with %d left, %v", lane.Name, f.Counts, remaining, err)
			}
			roundTripCount += poll.FrameStateOf(lane.Head).RoundTripCount + poll.FrameStateOf(lane.Head).MeasuredCost.InterruptedCount
		}
		serverCount := countServerRoundTrips(t, conn)
		if snapshot.Err != nil || snapshot.Interrupted || roundTripCount != serverCount {
			t.Errorf("%d trips, but the server counts %d; %v", roundTripCount, serverCount, snapshot.Err)
		}
		if err := queues.Close(); err != nil {
			t.Error(err)
		}
		keys, _ := redis.Strings(conn.Do("KEYS", "*"))
		if blocked := readInfoCounter(t, conn, "blocked_clients:"); fmt.Sprint(keys) != "[unrelated]" || blocked != 0 {
			t.Errorf("left keys %v and %d blocked clients", keys, blocked)
		}
	}
}

func TestKeysHaveTTLAndStopUnblocksWorkers(t *testing.T) {
	server := redistest.Start(t, "--requirepass", "hunter2")
	plan := newPlan(0)
	rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.Interval, p.BlockTimeout = time.Hour, time.Hour })
	queues, run := startRun(t, "valkey://:hunter2@"+server.Addr+"/3", plan)
	waitForStartedJobs(run)
	conn := server.Dial(t, redis.DialPassword("hunter2"), redis.DialDatabase(3))
	keys, _ := redis.Strings(conn.Do("KEYS", "*"))
	for _, key := range keys {
		if ttl, _ := redis.Int(conn.Do("PTTL", key)); ttl == -1 || !strings.HasPrefix(key, queues.prefix) {
			t.Errorf("%s has no expiry, or is outside the prefix", key)
		}
	}
	run.Stop()
	<-run.Done()
	if snapshot := run.Trace(); len(keys) < 4 || !snapshot.Interrupted || snapshot.Err != nil || queues.Close() != nil {
		t.Errorf("keys %v, interrupted %v, %v", keys, snapshot.Interrupted, snapshot.Err)
	}
}

func TestRunKeepsMetricsAfterServerCrash(t *testing.T) {
	server := redistest.Start(t)
	queues, run := startRun(t, server.URL(), newPlan(time.Minute))
	waitForStartedJobs(run)
	server.Kill()
	<-run.Done()
	if snapshot := run.Trace(); snapshot.Err == nil || !strings.Contains(snapshot.Err.Error(), server.Addr) || snapshot.Lanes[poll.Notify].Head.Started < 3 {
		t.Errorf("%v, with %+v", snapshot.Err, snapshot.Lanes[poll.Notify].Head.Counts)
	}
	if err := queues.Close(); err == nil || !strings.Contains(err.Error(), "expire") {
		t.Errorf("closing: %v", err)
	}
}

func TestOpenRejectsUnusableServer(t *testing.T) {
	passwordServer := redistest.Start(t, "--requirepass", "right")
	for url, expected := range map[string]string{
		"redis://:hunter2@127.0.0.1:" + redistest.FindFreePort(t):                                         "cannot reach",
		"redis://:hunter2@" + passwordServer.Addr:                                                         "password",
		redistest.Start(t, "--cluster-enabled", "yes", "--cluster-port", redistest.FindFreePort(t)).URL(): "Cluster, which is not supported",
		passwordServer.URL(): "password",
		redistest.Start(t, "--rename-command", "LMOVE", "").URL(): "too old",
	} {
		if _, err := Open(t.Context(), Config{URL: url}); err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error is %v; expected %q", url, err, expected)
		}
	}
}

// writeSelfSignedCert writes a certificate for 127.0.0.1 and its key, and returns their paths.
func writeSelfSignedCert(t *testing.T) (certificate, key string) {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return write("CERTIFICATE", server.Certificate().Raw), write("PRIVATE KEY", private)
}

func TestOpenVerifiesServerCertificate(t *testing.T) {
	skipIfShort(t)
	certificate, key := writeSelfSignedCert(t)
	port := redistest.FindFreePort(t)
	redistest.Start(t, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
	url := "rediss://127.0.0.1:" + port
	if _, err := Open(t.Context(), Config{URL: url}); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("by default: %v", err)
	}
	for _, c := range []Config{{URL: url, Insecure: true}, {URL: url, CACert: certificate, Files: new(input.Files)}} {
		queues, err := Open(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		run := poll.Start(t.Context(), newPlan(0), queues)
		waitForStartedJobs(run)
		run.Stop()
		<-run.Done()
		if err := errors.Join(run.Trace().Err, queues.Close()); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// A slowServer takes 20 ms to accept each job.
type slowServer struct{ *Redis }

func (d slowServer) Push(lane poll.Strategy, job poll.Job) error {
	time.Sleep(20 * time.Millisecond)
	return d.Redis.Push(lane, job)
}

func TestRunReportsSlowProducer(t *testing.T) {
	skipIfShort(t)
	queues, err := Open(t.Context(), Config{URL: redistest.Start(t).URL()})
	if err != nil {
		t.Fatal(err)
	}
	plan := newPlan(time.Second)
	plan.Rate = rule.PerSecond(1000)
	run := poll.Start(t.Context(), plan, slowServer{queues})
	<-run.Done()
	if snapshot := run.Trace(); !snapshot.Slowed || snapshot.Err != nil {
		t.Errorf("slowed: %v, error: %v; expected it slowed and no error", snapshot.Slowed, snapshot.Err)
	}
	if err := queues.Close(); err != nil {
		t.Error(err)
	}
}

func TestSuspendStopsCommandsAndClock(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := redistest.Start(t)
	plan := newPlan(0)
	rule.UpdateParams(&plan.Knobs, func(p *poll.Params) { p.BlockTimeout = time.Minute })
	queues, run := startRun(t, server.URL(), plan)
	conn, err := dial(t.Context(), queues.server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.close()
	waitForStartedJobs(run)
	resume := run.Suspend()
	at, serverCount := run.Apply(rule.Change{}), countServerRoundTrips(t, conn.conn)
	time.Sleep(500 * time.Millisecond)
	if run.Trace().Now != at || countServerRoundTrips(t, conn.conn) != serverCount || readInfoCounter(t, conn.conn, "blocked_clients:") != 0 {
		t.Errorf("suspended at %v, but the run continued until %v", at, run.Trace().Now)
	}
	startedCount := run.Trace().Lanes[poll.Block].Head.Started
	resume()
	for snapshot := run.Trace(); !snapshot.Done && snapshot.Lanes[poll.Block].Head.Started < startedCount+3; snapshot = run.Trace() {
		time.Sleep(10 * time.Millisecond)
	}
	run.Suspend() // a run can end while suspended
	run.Stop()
	<-run.Done()
	if err := errors.Join(run.Trace().Err, queues.Close()); err != nil {
		t.Error(err)
	}
}

func TestResumeRestoresExpiredJobs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, shouldResume := range []bool{true, false} {
		server := redistest.Start(t)
		conn := server.Dial(t)
		plan := newPlan(0)
		plan.Work = 300 * time.Millisecond // so that every lane has jobs waiting
		queues, run := startRun(t, server.URL(), plan)
		waitForStartedJobs(run)
		resume := run.Suspend()
		for _, key := range queues.listKeys() {
			if _, err := conn.Do("PEXPIRE", key, 0); err != nil {
				t.Fatal(err)
			}
		}
		if shouldResume {
			startedCount := run.Trace().Lanes[poll.Notify].Head.Started
			resume()
			for snapshot := run.Trace(); !snapshot.Done && snapshot.Lanes[poll.Notify].Head.Started < startedCount+3; snapshot = run.Trace() {
				time.Sleep(10 * time.Millisecond)
			}
			if keys := readInfoCounter(t, conn, "db0:keys="); keys == 0 || keys != readInfoCounter(t, conn, `db0:keys=\d+,expires=`) {
				t.Errorf("of %d keys, some have no expiry", keys)
			}
		}
		run.Stop()
		<-run.Done()
		for strategy, lane := range run.Trace().Lanes {
			remaining, err := queues.CountRemaining(poll.Strategy(strategy))
			if err != nil || shouldResume && (remaining == 0 || remaining != lane.Head.Backlog()) {
				t.Errorf("%s holds %d jobs of %d: %v", lane.Name, remaining, lane.Head.Backlog(), err)
			}
		}
		if err := errors.Join(run.Trace().Err, queues.Close()); err != nil {
			t.Errorf("resumed %t: %v", shouldResume, err)
		}
	}
}

func TestOpenPresentsClientCertificate(t *testing.T) {
	certificate, key := writeSelfSignedCert(t)
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert})
	if err != nil {
		t.Fatal(err)
	}
	handshakeErr := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = conn.(*tls.Conn).HandshakeContext(t.Context())
			_ = conn.Close()
		}
		handshakeErr <- err
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_, err = Open(t.Context(), Config{URL: "rediss://queue.localhost:" + port, Insecure: true, Cert: certificate, Key: key, Files: new(input.Files)})
	_ = listener.Close()
	if serverErr := <-handshakeErr; serverErr != nil {
		t.Errorf("the handshake failed with %v; Open returned %v", serverErr, err)
	}
}
