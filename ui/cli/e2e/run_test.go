package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/redistest"
)

func TestServerStallRaisesResponseTimeAndFailsGate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, func(n int64, _ http.ResponseWriter, _ *http.Request) {
		if n == 50 {
			time.Sleep(2 * time.Second)
		}
	})
	p := runTakt(t, 1, "run --json --rate 100 --count 300 --max-outstanding 1 --fail-if p99>100ms", server.URL).assertStderr("p99>100ms")
	r := p.parseRunReport().assertValue("ok", "300").assertAtLeast("response_ms.p99", 1900).assertAtLeast("lag_ms.p99", 1900)
	r.assertBetween("service_ms.p99", 0, r.getFloat("response_ms.p99")/2)
	server.assertRequestCount(t, 300)
}

func TestOverloadedRunStopsOnTimeAndNamesLimit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, func(int64, http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
	r := runTakt(t, 0, "run --json --rate 100 --duration 3s --max-outstanding 2", server.URL).parseRunReport().
		assertValue("duration_s", "3").assertValue("due", "300").assertBetween("started", 2, 60).assertValue("cancelled", "0").assertValue("limited_by", `"outstanding"`)
	server.assertRequestCount(t, r.getInt("started"))
}

func TestMaxQPSLimitsRealRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	runTakt(t, 0, "run noop --json --rate 100 --duration 2s --max-qps 10").parseRunReport().assertBetween("started", 10, 20).assertValue("limited_by", `"qps"`)
}

func TestRunDoesNotRetryOnDroppedConnection(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(n int64, _ http.ResponseWriter, _ *http.Request) {
		if n%5 == 0 {
			panic(http.ErrAbortHandler)
		}
	})
	runTakt(t, 0, "run --json --rate 500 --count 200", server.URL).parseRunReport().assertValue("started", "200").assertValue("failed", "40")
	server.assertRequestCount(t, 200)
}

func TestCountIsExactAtAnyConcurrency(t *testing.T) {
	t.Parallel()
	for _, outstanding := range []string{"1", "7", "64"} {
		server := startCountingServer(t, respondOK)
		runTakt(t, 0, "run --json --rate max --count 101 --max-outstanding", outstanding, server.URL).parseRunReport().
			assertValue("started", "101").assertValue("outcomes.200", "101").assertValue("rate.asked", "null")
		server.assertRequestCount(t, 101)
	}
}

func TestRunEndsAtEarlierOfCountAndDuration(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	runTakt(t, 0, "run noop --json --rate 0.5 --count 1000 --duration 3s").parseRunReport().assertValue("started", "2").assertValue("rate.achieved", "0.5")
	runTakt(t, 0, "run noop --json --rate 100 --count 3 --duration 1h").parseRunReport().assertValue("started", "3")
}

// assertDueCountInRange asserts that between low and high items were due, and that the server received every started item.
// A busy machine may skip the last few items, so the number started can vary.
func (s *countingServer) assertDueCountInRange(t *testing.T, p *process, low, high float64) {
	t.Helper()
	s.assertRequestCount(t, p.parseRunReport().assertBetween("due", low, high).assertAtLeast("started", low/2).getInt("started"))
}

func TestStepsChangeRateOfRealRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, respondOK)
	file := writeTempFile(t, "steps.toml", fmt.Sprintf("kind = 'run'\ntarget = %q\nrate = 50\nduration = '4s'\n[[step]]\nat = '2s'\nrate = '200/s'\n", server.URL))
	server.assertDueCountInRange(t, runTakt(t, 0, "run --json", file), 500, 500)
}

func TestRampItemCountEqualsRateIntegral(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	runTakt(t, 0, "run run-freeze --json --rate 0..50 --duration 10s").parseRunReport().assertBetween("started", 249, 251)
	server := startCountingServer(t, respondOK)
	server.assertDueCountInRange(t, runTakt(t, 0, "run --json --rate 0..250 --duration 2s", server.URL), 249, 251)
}

func TestRunFailsWithoutSuccesses(t *testing.T) {
	t.Parallel()
	refusingAddress := newClosedPortAddress(t)
	runTakt(t, 1, "run --json --rate 100 --count 3", refusingAddress).assertStderr("nothing succeeded").parseRunReport().
		assertValue("failed", "3").assertValue("response_ms.p99", "null").assertValue("outcomes.connection refused", "3")
	runTakt(t, 1, "run --rate 100 --count 3 --fail-if p99>1h", refusingAddress).assertStderr("p99>1h")
}

func TestStatusCodesAreOutcomesForGates(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader([]int{http.StatusOK, http.StatusFound, http.StatusNotFound, http.StatusServiceUnavailable}[n%4])
	})
	const line = "run --json --rate 200 --count 20 --fail-if"
	runTakt(t, 0, line, "errors>50%", server.URL).parseRunReport().assertValue("ok", "10").assertValue("outcomes.302", "5").assertValue("outcomes.503", "5")
	runTakt(t, 1, line, "errors>49%", server.URL).assertStderr("errors>49%")
	server.assertRequestCount(t, 40)
}

func TestTimeoutCoversSlowResponseBody(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			_, _ = io.WriteString(w, ".")
			_ = http.NewResponseController(w).Flush()
		}
	})
	runTakt(t, 1, "run --json --count 2 --timeout 300ms", server.URL).parseRunReport().assertValue("failed", "2")
}

func TestFlagsSetMethodHeadersAndBody(t *testing.T) {
	t.Parallel()
	var seen syncBuffer
	server := startCountingServer(t, func(_ int64, _ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(&seen, r.Method, r.Host, r.URL, r.Header.Get("X-Item"), string(body))
	})
	runTakt(t, 0, "run --count 2 -X PUT -H 'Host: shop' -H 'X-Item: {n}, more' -d", "@"+writeTempFile(t, "body", "job {n}"), server.Listener.Addr().String()+"/a/{n}?b={n}")
	assertContains(t, seen.String(), "PUT shop /a/0?b=0 0, more job 0\n", "PUT shop /a/1?b=1 1, more job 1\n")
}

func TestCertificatesAreVerifiedByDefault(t *testing.T) {
	t.Parallel()
	server := newCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusOK + r.ProtoMajor) })
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	caFile := writeTempFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	assertContains(t, runTakt(t, 1, "run --count 1", server.URL).stdout.String(), "unknown authority")
	runTakt(t, 0, "run --json --count 1 -k", server.URL).parseRunReport().assertValue("outcomes.201", "1")
	runTakt(t, 0, "run --json --count 1 --http2 --cacert", caFile, server.URL).parseRunReport().assertValue("outcomes.202", "1")
}

func TestRedisReceivesOneCommandPerItem(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	runTakt(t, 0, "run --json --rate 2k --count 1000 --command 'RPUSH jobs \"job {n}\"'", server.URL()).parseRunReport().assertValue("ok", "1000")
	jobs, err := redis.Strings(server.Dial(t).Do("LRANGE", "jobs", 0, -1))
	if err != nil || len(jobs) != 1000 {
		t.Fatalf("%d jobs, %v", len(jobs), err)
	}
	assertContains(t, strings.Join(jobs, ",")+",", "job 0,", "job 999,")
}

func TestServerEscapeCodesAreStripped(t *testing.T) {
	t.Parallel()
	p := runTakt(t, 1, "run --count 1 --command", `EVAL 'return {err="BAD\27[2J news"}' 0`, redistest.Start(t).URL())
	if text := p.stdout.String() + p.stderr.String(); strings.Contains(text, "\x1b") || !strings.Contains(text, "1 failed") {
		t.Errorf("unexpected output %q", text)
	}
}
