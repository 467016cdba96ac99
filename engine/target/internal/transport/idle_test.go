package transport

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/meter"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

func TestIdleTimeoutEstimatorLimitsReuse(t *testing.T) {
	const ms = time.Millisecond
	for name, test := range map[string]struct {
		record                    func(*idleTimeoutEstimator)
		idempotent                bool
		reusableIdle, expiredIdle time.Duration
	}{
		"unknown":           {func(*idleTimeoutEstimator) {}, false, 850 * ms, 900 * ms},
		"advertised":        {func(l *idleTimeoutEstimator) { l.advertisedTimeout = 5000 * ms }, false, 4400 * ms, 4500 * ms},
		"seen open":         {func(l *idleTimeoutEstimator) { l.recordOpenConn(11_000 * ms) }, false, 8900 * ms, 9000 * ms},
		"seen closed":       {func(l *idleTimeoutEstimator) { l.recordClosedConn(2000 * ms); l.recordClosedConn(9000 * ms) }, true, 1700 * ms, 1800 * ms},
		"closed early":      {func(l *idleTimeoutEstimator) { l.advertisedTimeout = time.Minute; l.recordClosedConn(500 * ms) }, true, 400 * ms, 450 * ms},
		"closed while busy": {func(l *idleTimeoutEstimator) { l.recordClosedConn(100 * ms) }, false, 850 * ms, 900 * ms},
		"closed, then open": {func(l *idleTimeoutEstimator) { l.recordClosedConn(500 * ms); l.recordOpenConn(3000 * ms) }, false, 1700 * ms, 1800 * ms},
	} {
		var estimator idleTimeoutEstimator
		test.record(&estimator)
		if !estimator.canReuse(test.reusableIdle, 20*ms, test.idempotent) || estimator.canReuse(test.expiredIdle, 20*ms, test.idempotent) {
			t.Errorf("%s: %+v should allow %v and not %v", name, estimator, test.reusableIdle, test.expiredIdle)
		}
	}
}

// newEchoPool starts a server that echoes each line but disconnects on the line "1". It returns a pool
// for that server, and the number of connections that the server has accepted.
func newEchoPool(t *testing.T, idempotent bool) (*echoPool, *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var connCount atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connCount.Add(1)
			go func() {
				for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != "1"; {
					_, _ = fmt.Fprintln(conn, lines.Text())
				}
				_ = conn.Close()
			}()
		}
	}()

	text, _ := new(template.Scope).Parse("{n}\n", template.Raw)
	pool := &echoPool{Pool: Pool{Endpoint: Endpoint{Addr: listener.Addr().String(), Meter: new(meter.Meter)}, Timeout: time.Minute}}
	pool.request = Request{
		Template:   text,
		Idempotent: idempotent,
		Receive: func(in *bufio.Reader, _ response.Call) (ReceiveResult, error) {
			_, err := SkipLine(in)
			return ReceiveResult{Outcome: engine.Outcome{Name: "ok"}, Reusable: true}, err
		},
	}
	pool.request.Checker, _ = response.NewChecker("", response.Checks{}, pool.Endpoint.Meter)
	t.Cleanup(pool.Close)
	return pool, &connCount
}

type echoPool struct {
	Pool
	request Request
}

func (p *echoPool) Do(ctx context.Context, n int64) engine.Outcome {
	return p.NewSendFunc(&p.request)(ctx, response.Call{Item: template.Item{N: n}})
}

// addIdleTime adds d to the idle time of every pooled connection, without sleeping.
func addIdleTime(p *echoPool, d time.Duration) {
	for _, c := range p.balancer.backends[0].client.idleConns.conns {
		c.idleSince -= d
	}
}

func TestPoolResendsOnlyAfterIdleClose(t *testing.T) {
	for idleDuration, expectedConnCount := range map[time.Duration]int64{-time.Hour: 1, MinIdleTimeout: 2} {
		pool, connCount := newEchoPool(t, true)
		pool.Do(t.Context(), 0)
		addIdleTime(pool, idleDuration)
		expected := engine.Outcome{Name: "connection closed", Failed: true, Resent: expectedConnCount == 2}
		if actual := pool.Do(t.Context(), 1); actual != expected || connCount.Load() != expectedConnCount {
			t.Errorf("idle for %v: actual %+v on %d connections, expected %+v on %d", idleDuration, actual, connCount.Load(), expected, expectedConnCount)
		}
	}
}

func TestPoolReadsEarlyDataWhenProbeIsSkipped(t *testing.T) {
	pool, _ := newEchoPool(t, false)
	pool.Do(t.Context(), 0)
	c := pool.balancer.backends[0].client.idleConns.conns[0]
	c.fastRoundTripCount = skipProbeMinRoundTrips
	addIdleTime(pool, -time.Hour)
	// The echo causes the only readiness event, before the item starts to wait.
	_, _ = c.stream.Write([]byte("2\n"))
	time.Sleep(maxFastRoundTrip)
	pool.request.Template = template.Template{} // an empty request gets no response
	if actual := pool.Do(t.Context(), 0); actual.Failed {
		t.Errorf("actual %+v, expected the line that arrived before the wait", actual)
	}
	if remaining := c.socket.remainingTimeout(); remaining <= 0 {
		t.Errorf("the item ran %v past its timeout", -remaining)
	}
}

func TestPoolReusesConnectionForInfrequentRequests(t *testing.T) {
	pool, connCount := newEchoPool(t, false)
	for range 10 {
		if actual := pool.Do(t.Context(), 0); actual.Failed {
			t.Fatalf("actual %+v", actual)
		}
		addIdleTime(pool, time.Minute)
	}
	if actual := connCount.Load(); actual != 2 {
		t.Errorf("actual %d connections, expected 2: one idle and one in use", actual)
	}
}
