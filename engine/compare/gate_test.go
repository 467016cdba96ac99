package compare

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
)

func evaluateGate(t *testing.T, c *Comparison, text string) (Verdict, error) {
	t.Helper()
	gate, err := ParseGate(text)
	if err != nil {
		t.Fatalf("%s %v", text, err)
	}
	verdicts, err := c.EvaluateGates([]Gate{gate})
	if err != nil {
		return Verdict{}, err
	}
	return verdicts[0], nil
}

func assertVerdicts(t *testing.T, c *Comparison, expectedFailures map[string]bool) {
	t.Helper()
	for text, expected := range expectedFailures {
		if v, err := evaluateGate(t, c, text); err != nil || v.Failed != expected {
			t.Errorf("%s: %+v, %v; expected failed %t", text, v, err, expected)
		}
	}
}

func TestParseGateRejectsInvalidGate(t *testing.T) {
	for text, expectedText := range map[string]string{
		"p99<+10%": "wrong way", "p99>-10%": "use >+ or <-", "rate>+5%": "wrong way", "rate<+5%": "use >+ or <-",
		"p99>+10": "percent", "p99>+5ms": "percent", "p99>+NaN%": "percent", "p99>+-1%": "percent",
		"p99>10%": "needs a +", "p101>+1%": "percentile", "speed>+1%": "not a gate",
	} {
		if _, err := ParseGate(text); err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("%s: %v; expected %q", text, err, expectedText)
		}
	}
}

func TestRelativeGateEvaluatesChange(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.3, 10*time.Second)
	plan.Mix, _ = rule.NewMix(rule.Group{Name: "a.b", Weight: 2}, rule.Group{Name: "c", Weight: 1})
	before, after := readRun(t, simulateRecording(t, plan, 1)), readRun(t, simulateRecording(t, scaleServiceTime(plan, 1.3), 2))
	assertVerdicts(t, New(before, after), map[string]bool{
		"p99>+10%": true, "p95 > +25%": true, "mean>+10%": true, "a.b.p99>+10%": true, "c.p50>+10%": true, "p99>30ms": true,
		"p99>+40%": false, "rate<-5%": false, "errors>+0%": false, "p99>40ms": false,
	})
	assertVerdicts(t, New(after, before), map[string]bool{"p99>+0%": false})
	if m := New(before, after).Requests[1].Metric("p99"); !m.IsSignificant() {
		t.Errorf("a request's change is not beyond noise: %+v", m)
	}
	if _, err := evaluateGate(t, New(before, after), "d.p99>+1%"); err == nil {
		t.Error("a gate on an unknown request returned no error")
	}
}

func TestGatePassesOneStallAndFailsPeriodicStalls(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.3, 20*time.Second)
	before := simulateRun(plan, 1)
	plan.Changes = []rule.Change{{At: 5 * time.Second, Stall: 500 * ms}}
	if v, _ := evaluateGate(t, New(before, simulateRun(scaleServiceTime(plan, 1.03), 2)), "p99>+10%"); v.Failed || !v.IsInconclusive {
		t.Errorf("one stall: %+v; expected an inconclusive pass", v)
	}
	for at := time.Second; at < plan.Duration; at += 2 * time.Second {
		plan.Changes = append(plan.Changes, rule.Change{At: at, Stall: 200 * ms})
	}
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p99>+10%": true})
}

func TestLatencyGateRanksErrorsLast(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.5, 10*time.Second)
	before := simulateRun(plan, 1)
	plan.Timeout = 25 * ms
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p99>+10%": true, "p50>+10%": false, "errors>+1%": true, "rate<-5%": true})
	plan.Timeout = ms
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p50>+10%": true})
}

func TestGateIgnoresNoiseOfVeryShortRuns(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0, 200*ms)
	c := New(simulateRun(plan, 1), simulateRun(scaleServiceTime(plan, 2), 2))
	if c.Total.Metric("p99").HasNoiseEstimate() {
		t.Error("a run of two frames has a noise estimate; expected none")
	}
	assertVerdicts(t, c, map[string]bool{"p99>+10%": true, "p99>+150%": false})
}

func TestVersion1RecordingSupportsOnlyStoredPercentiles(t *testing.T) {
	version1Run := readVersion1Fixture(t)
	c := New(version1Run, version1Run)
	assertVerdicts(t, c, map[string]bool{"p50>+0%": false, "p999>+0%": false, "p60>1h": false, "p60>1ns": true, "errors>99%": false})
	if _, err := evaluateGate(t, c, "p95>+1%"); err == nil || !strings.Contains(err.Error(), "version 1") {
		t.Errorf("p95: %v", err)
	}
	between := (version1Run.Total.ResponseSummary.P50 + version1Run.Total.ResponseSummary.Min) / 2
	if _, err := evaluateGate(t, c, "p20>"+between.String()); err == nil || !strings.Contains(err.Error(), "between") {
		t.Errorf("p20 against %s: %v", between, err)
	}
}

func TestTruncatedRecordingIsValidOnlyAsBaseline(t *testing.T) {
	complete := simulateRecording(t, newServerPlan(100, 256, 200*ms, 0.3, 10*time.Second), 1)
	truncated := readRun(t, bytes.Clone(complete[:len(complete)/2]))
	if !truncated.IsTruncated || truncated.Total.OK == 0 {
		t.Fatalf("truncated %t, with %d successes; expected true and at least 1", truncated.IsTruncated, truncated.Total.OK)
	}
	assertVerdicts(t, New(truncated, readRun(t, complete)), map[string]bool{"errors>0": false, "p99>300ms": false, "p99>+10%": false, "p99>200ms": true})
	for _, gate := range []string{"errors>+50%", "p50>1s", "p50>+50%", "rate<-50%"} {
		if v, err := evaluateGate(t, New(readRun(t, complete), truncated), gate); err != nil || !v.Failed || !strings.Contains(v.Found, "is truncated") {
			t.Errorf("%s: %+v, %v; expected a failure that names the truncation", gate, v, err)
		}
	}
}

func TestComparisonListsDifferingSettings(t *testing.T) {
	before := readRun(t, simulateRecording(t, newServerPlan(10, 8, ms, 0, time.Second), 1))
	after := readRun(t, simulateRecording(t, newServerPlan(20, 8, ms, 0, time.Second), 1))
	after.Header.Settings = map[string]string{"http2": "true"}
	if actual, expected := New(before, after).SettingDiffs, []SettingDiff{{"http2", "", "true"}, {"rate", "10/s", "20/s"}}; !slices.Equal(actual, expected) {
		t.Errorf("actual %v; expected %v", actual, expected)
	}
}
