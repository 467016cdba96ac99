package report

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
)

func TestConclusionNamesCause(t *testing.T) {
	p99 := func(d time.Duration) trace.Distribution { return trace.Distribution{Count: 1, P99: d} }
	refused := []trace.OutcomeCount{{Name: "refused", Failed: true, Count: 3}}
	for expected, f := range map[string]trace.Frame{
		"Nothing succeeded. 3 failed, most often with refused.": {Counts: trace.Counts{Failed: 3}, Summary: &trace.Summary{Outcomes: refused}},
		"Nothing succeeded. 8 had no answer":                    {Counts: trace.Counts{Cancelled: 8}, Summary: &trace.Summary{}},
		"20/s of the 100/s asked, limited by max outstanding (2)": {
			Counts: trace.Counts{OK: 1}, Summary: &trace.Summary{Rates: rule.Rates{Asked: 100, Achieved: 20}, LimitedBy: rule.ByOutstanding},
		},
		"successes came back at only 50/s": {
			Counts: trace.Counts{OK: 1}, Summary: &trace.Summary{Rates: rule.Rates{Asked: 90, Achieved: 90, Succeeded: 50, Delivered: 1}},
		},
		"only 7/s: 77 had no answer yet": {
			Counts: trace.Counts{OK: 40, Cancelled: 77}, Summary: &trace.Summary{Rates: rule.Rates{Asked: 20, Achieved: 20, Succeeded: 7, Delivered: 1}},
		},
		"56/s of the 100/s asked, and never sent 176 requests": {
			Counts: trace.Counts{OK: 224, Skipped: 176}, Summary: &trace.Summary{Rates: rule.Rates{Asked: 100, Achieved: 56, Succeeded: 56, Delivered: 0.56}},
		},
		"Poisson arrivals drew 35/s, not the 45/s asked": {
			Counts: trace.Counts{OK: 1}, Summary: &trace.Summary{Rates: rule.Rates{Span: time.Second, Asked: 45, Achieved: 35, Succeeded: 35, Delivered: 1}},
		},
		"users would wait 1.9s": {
			Counts: trace.Counts{OK: 1}, Summary: &trace.Summary{Rates: rule.Rates{Asked: 100}, Response: p99(1900 * time.Millisecond), Service: p99(time.Millisecond)},
		},
	} {
		if actual := FormatConclusion(f, rule.Knobs{Limits: rule.Limits{Outstanding: 2}}); !strings.Contains(actual, expected) {
			t.Errorf("conclusion %q does not contain %q", actual, expected)
		}
	}
}

func TestConclusionDistinguishesGeneratorAndTargetDelay(t *testing.T) {
	const delay = 300 * time.Millisecond
	for expected, change := range map[string]rule.Change{
		"the generator (takt itself) fell up to 300ms behind": {At: time.Second, StallGenerator: delay},
		"users would wait": {At: time.Second, Stall: delay},
	} {
		knobs := rule.Knobs{Rate: rule.PerSecond(100), Work: 5 * time.Millisecond, Limits: rule.Limits{Outstanding: 2}}
		final := sim.Simulate(sim.NewBenchmark(engine.Plan{Knobs: knobs, Duration: 5 * time.Second, Changes: []rule.Change{change}}, nil), rule.Never, 0)
		if actual := FormatConclusion(final.Lanes[0].Head, knobs); !strings.Contains(actual, expected) {
			t.Errorf("conclusion %q does not contain %q", actual, expected)
		}
	}
}

func TestSlowestRequestIsRankedByServiceTime(t *testing.T) {
	newRequestStats := func(name string, service, response time.Duration) trace.Account {
		var services, responses trace.Collector
		services.Add(service)
		responses.Add(response)
		return trace.Account{Name: name, Counts: trace.Counts{OK: 10}, Service: services.Snapshot(), Response: responses.Snapshot()}
	}
	requestStats := []trace.Account{{}, newRequestStats("read", time.Millisecond, 2*time.Second), newRequestStats("write", 50*time.Millisecond, time.Second)}
	actual := Run{Trace: &trace.Trace{Lanes: []trace.Lane{{Accounts: requestStats}}}}.formatDiagnosticNotes()
	if expected := " The slowest request is write, with a service p90 of 50ms."; actual != expected {
		t.Errorf("remarks are %q, expected %q", actual, expected)
	}
}

func TestJSONNumberIsNullForNaNAndInfinity(t *testing.T) {
	text, err := marshalIndented([]jsonNumber{nullNumber, jsonNumber(math.Inf(1)), 1.5})
	if actual := strings.Join(strings.Fields(string(text)), ""); err != nil || actual != "[null,null,1.5]" {
		t.Errorf("JSON is %s with error %v, expected [null,null,1.5]", actual, err)
	}
}

func TestReportersCoverEveryRealTimeKind(t *testing.T) {
	for _, kind := range kinds.All {
		r, ok := LookupReporter(kind)
		isRealTime := kind.Definition().Start != nil
		if ok && r.Simulate == nil || isRealTime != (r.NewJobReport != nil) {
			t.Errorf("%s's reporter is incomplete: %+v", kind, r)
		}
	}
}

func TestComparisonConclusionNamesChangedRequest(t *testing.T) {
	pair := func(name string, p50 float64) compare.GroupComparison {
		p := compare.GroupComparison{Name: name, Metrics: []compare.Metric{{Name: "p50", Before: 100, After: p50, Noise: 0.03}}}
		for _, metric := range []string{"p99", "rate", "errors"} {
			p.Metrics = append(p.Metrics, compare.Metric{Name: metric, Before: 100, After: 100, Noise: 0.03})
		}
		return p
	}
	c := Comparison{Comparison: &compare.Comparison{Total: pair("", 100), Requests: []compare.GroupComparison{pair("item", 101), pair("order", 110)}}}
	if actual := c.FormatConclusion(); !strings.HasSuffix(actual, "noise, except order p50 +10%.") {
		t.Errorf("conclusion is %q, expected it to end with the change in order's p50", actual)
	}
}
