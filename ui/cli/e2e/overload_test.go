package e2e

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
)

func TestOverloadDefaultCollapses(t *testing.T) {
	t.Parallel()
	runTakt(t, 0, "overload --json").parseJSON().assertValue("duration_s", "60").assertValue("collapsed", "true").
		assertValue("requests", "480").assertValue("ok", "64").assertValue("failed", "368").assertValue("pending", "48").
		assertValue("attempts", "1264").assertValue("rejected", "0").assertValue("timed_out", "1152").assertValue("wasted", "476").
		assertValue("recovered_after_s", "null").assertValue("predicted.response_mean_ms", "null").assertValue("response_ms.max", "400").
		assertValue("seconds.#", "60").assertValue("seconds.59.attempts", "24").assertValue("seconds.59.ok", "0").assertValue("seconds.59.queue", "720")
}

func TestOverloadTextReportStatesOutcome(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for flags, expected := range map[string]string{
		"":                            "had not recovered 48s after the stall.\nRetries sustain the overload",
		"--max-queue 8":               "Goodput recovered 1.13s after the stall.",
		"--queue-order lifo":          "after the stall.\nAmplification",
		"--retry-budget 10%":          "The retry budget denied a retry to 198 requests.",
		"--retries 0 --duration 18s":  "The queue is draining",
		"--duration 10s":              "The run ended too soon",
		"--stall off":                 "Goodput did not collapse.",
		"--rate 20 --timeout off":     "New requests alone exceed capacity: 20/s against 10/s.",
		"--rate 0":                    "0 requests in 60s",
		"--rate 100k --duration 6s":   "The queue reached takt's limit of 500,000 attempts",
		"--stall 1s@1s --duration 9s": "Goodput kept up with new requests immediately after the stall.",
	} {
		assertContains(t, runTakt(t, 0, "overload --plain "+flags).stdout.String(), expected)
	}
}

func TestOverloadStallFlagReplacesDefault(t *testing.T) {
	t.Parallel()
	runTakt(t, 0, "overload --json --stall off").parseJSON().assertValue("timed_out", "0").assertValue("recovered_after_s", "null").
		assertValue("predicted.response_mean_ms", "400")
	runTakt(t, 0, "overload --json --stall 1s@2s").parseJSON().assertValue("seconds.2.queue", "8").assertValue("seconds.11.queue", "0")
}

func TestOverloadRejectsInvalidValuesInOneLine(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for flags, expected := range map[string]string{
		"--retries 101":              "is over the limit of 100",
		"--retries=-1":               "is not an integer >= 0",
		"--backoff linear":           "is not none or fixed or exponential or full-jitter",
		"--backoff-base 0":           "must be at least",
		"--retry-budget 10":          "is not a percentage or off",
		"--retry-budget 0%":          "is ambiguous",
		"--retry-budget NaN%":        "is not from 0.01% to 10000%",
		"--workers 0":                "is not an integer >= 1",
		"--max-queue 500001":         "is over the limit of 500,000",
		"--queue-order random":       "is not fifo or lifo",
		"--queue-timeout 5":          "needs a unit",
		"--timeout=-1s":              "cannot be negative",
		"--work-distribution normal": "is not uniform or exponential or lognormal",
		"--stall 4s@soon":            "is not a duration",
		"--rate max":                 "needs a real target",
		"--rate 10M":                 "over the limit of 200M",
	} {
		if stderr := runTakt(t, 2, "overload "+flags).assertStderr(expected).stderr.String(); strings.Count(stderr, "\n") != 1 {
			t.Errorf("%s: stderr is %q, expected one line", flags, stderr)
		}
	}
}

func TestOverloadMatchesMetastableFailureReference(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const line = "overload --json --rate 280 --workers 3 --work 10ms --jitter 0 --timeout 1s --retries 1 --stall 10s@10s --duration 200s "
	const stallEnd, never = 20, 0
	for flags, expected := range map[string]struct{ attemptRate, recoveryAt float64 }{
		"": {560, never},
		"--backoff full-jitter --backoff-base 1s": {560, never},
		"--retry-budget 10%":                      {308, never},
		"--retries 0":                             {280, 146},
		"--rate 160":                              {320, never},
		"--rate 140":                              {140, 139},
		"--max-queue 100":                         {280, 21},
		"--queue-order lifo":                      {280, 21},
		"--queue-timeout 500ms":                   {280, 21},
	} {
		t.Run(flags, func(t *testing.T) {
			report := runTakt(t, 0, line+flags).parseJSON()
			attemptRate := 0.0
			for second := 190; second < 200; second++ {
				attemptRate += report.getFloat(fmt.Sprintf("seconds.%d.attempts", second)) / 10
			}
			if math.Abs(attemptRate/expected.attemptRate-1) > 0.03 {
				t.Errorf("%.1f attempts per second, expected %v", attemptRate, expected.attemptRate)
			}
			if expected.recoveryAt == never {
				report.assertValue("recovered_after_s", "null").assertValue("seconds.199.ok", "0")
			} else {
				report.assertBetween("recovered_after_s", expected.recoveryAt-stallEnd-2, expected.recoveryAt-stallEnd+2)
			}
		})
	}
}

func TestOverloadMatchesErlangFormulas(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const line = "overload --json --arrivals poisson --work-distribution exponential --timeout off --retries 0 --stall off "
	for workers, expected := range map[int]float64{2: 277.8, 5: 155.4, 10: 120.5} { // for a service time of 100 ms
		runTakt(t, 0, fmt.Sprintf("%s--work 100ms --workers %d --rate %d --duration %ds", line, workers, 8*workers, 50_000/workers)).parseJSON().
			assertBetween("predicted.response_mean_ms", expected-0.1, expected+0.1).assertBetween("response_ms.mean", 0.97*expected, 1.03*expected)
	}
	report := runTakt(t, 0, line+"--work 100ms --workers 10 --rate 80 --max-queue 0 --duration 1h").parseJSON().
		assertBetween("predicted.rejected_fraction", 0.1216, 0.1218)
	attempts := report.getFloat("attempts")
	report.assertBetween("rejected", 0.97*0.1217*attempts, 1.03*0.1217*attempts)
}

func TestOverloadMatchesThunderingHerdReference(t *testing.T) {
	t.Parallel()
	path := writeTempFile(t, "herd.toml", "kind = 'overload'\nrate = 0\nstall = 'off'\nstep = [{at = '0s', burst = 100}]")
	const line = "run --json --workers 5 --work 50ms --max-queue 0 --retries 8 --backoff "
	runTakt(t, 0, line+"exponential", path).parseJSON().assertValue("attempts", "720").assertValue("ok", "45")
	runTakt(t, 0, line+"full-jitter", path).parseJSON().assertBetween("attempts", 400, 460).assertValue("ok", "100")
}

func TestOverloadExportsScreen(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, expected := range map[string]string{"a.svg": "<svg", "a.png": "PNG", "a.gif": "GIF89a", "a.cast": "Overload"} {
		path := filepath.Join(t.TempDir(), name)
		runTakt(t, 0, "overload --duration 1s --export", path)
		assertContains(t, readFileOrEmpty(path), expected)
	}
}
