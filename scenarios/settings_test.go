package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
)

func TestFlagsOverrideFiles(t *testing.T) {
	assertEqual(t, "a value", mustResolveText(t, paceHeader+"rate = 5", "rate=7").Rate, rule.PerSecond(7))
	assertEqual(t, "a list", len(mustResolveText(t, paceHeader+"stall = ['1s@1s', '1s@3s']", "stall=1s@5s").Changes), 1)
	assertEqual(t, "a switch", runOptionsOf(mustResolveText(t, httpRunHeader+"http2 = true", "http2=false")).Target.HTTP2, false)
	assertEqual(t, "a ramp", len(mustResolveText(t, runHeader+"rate = '1..9'", "rate=5").Changes), 0)
	assertEqual(t, "items by a rate", len(mustResolveText(t, throttleHeader+"items = '1s'", "rate=5").Offers), 0)
	assertEqual(t, "a rate by items", mustResolveText(t, throttleHeader+"rate = 5", "items=1s").Rate, rule.Rate{})
	assertEqual(t, "a target by a command", runOptionsOf(mustResolveText(t, httpRunHeader, "exec=true")).Target.Address, "")
}

func TestWorkOverridesSleepTarget(t *testing.T) {
	for _, pairs := range [][]string{{"target=sleep:25ms", "work=10ms"}, {"work=10ms", "target=sleep:25ms"}} {
		s := mustResolveFlags(t, kinds.Run, pairs...)
		assertEqual(t, pairs[0], tuple{s.Work, runOptionsOf(s).SyntheticTarget}, tuple{10 * ms, "sleep:10ms"})
	}
}

func TestStepsAndRampsStartExpectedItemCount(t *testing.T) {
	for text, expected := range map[string]int64{
		"rate = 50\nduration = '4s'\n[[step]]\nat = '2s'\nrate = 200": 500,
		"rate = '0..50'\nduration = '10s'":                            250,
		"rate = 10\nduration = '4s'\nplay = '2s'\n[[step]]\nrate = 5": 30,
		"rate = 10\nduration = '4s'\n[[step]]\nrate = 5":              40, // a manual step never happens without the dashboard
	} {
		s := mustResolveText(t, runHeader+text)
		assertEqual(t, text, simulate(s, s.HeadlessPlan(), rule.Never).Lanes[0].Head.Started, expected)
	}
}

func TestHeadlessGivesLessonsFiniteDuration(t *testing.T) {
	const reportAfterLine = "report-after = '4s'\n"
	for text, expected := range map[string]time.Duration{
		paceHeader + reportAfterLine:                                                      4 * time.Second,
		paceHeader + reportAfterLine + "[[step]]\nat = '9s'":                              13 * time.Second,
		paceHeader + "play = '1s'\n[[step]]\nplay = '2s'":                                 3 * time.Second,
		throttleHeader + reportAfterLine + "items = '1s'":                                 0, // ends when its items have run
		throttleHeader + reportAfterLine + "items = '1s'\n[[step]]\nat = '1s'\nrate = 10": 4 * time.Second,
	} {
		assertEqual(t, text, mustResolveText(t, text).HeadlessPlan().Duration, expected)
	}
}

func TestStepsInheritComponentsInTimeOrder(t *testing.T) {
	s := mustResolveText(t, paceHeader+"step = [{at = '2s'}, {at = '1s', show = 'catch-up'}]")
	assertEqual(t, "shown at 2s", s.TimedSteps[1].Annotation.VisibleComponents, []string{"catch-up"})
}

func TestStepRejectsKeysOutOfScope(t *testing.T) {
	for _, pair := range []string{"burst=3", "seed=1", "nothing=1"} {
		if _, err := mustResolveFlags(t, kinds.Pace).ParseStep(parseFlags(pair)); err == nil {
			t.Errorf("%s was accepted", pair)
		}
	}
}

func TestSimulationLimitsRejectOverlongRuns(t *testing.T) {
	const overLimit, maxRate = "over the limit", "max has no meaning"
	for text, expected := range map[string]string{
		runHeader + "rate = '1M'\nduration = '100s'":                                                                              "",
		runHeader + "rate = '1M'\nduration = '1h'":                                                                                overLimit,
		runHeader + "rate = '0..100M'":                                                                                            overLimit,
		runHeader + "count = 10_000_000\nrate = '1/h'":                                                                            "years",
		throttleHeader + "rate = '10k'\nmax-qps = 1\nwindow = '24h'":                                                              "years",
		runHeader + "count = 1_000_000_000":                                                                                       overLimit,
		runHeader + "count = 10\nrate = '10M'\nmax-outstanding = 1\nwork = '1h'":                                                  "",
		runHeader + "count = 10\nrate = '10M'\nwork = '1h'\narrivals = 'poisson'":                                                 overLimit,
		runHeader + "count = 99\nrate = '10M'\nmax-qps = 1\narrivals = 'poisson'":                                                 overLimit,
		runHeader + "count = 9\nrate = '1M'\nstall = '1h'\narrivals = 'poisson'":                                                  overLimit,
		runHeader + "count = 1000\nrate = 100\nwork = '1s'\narrivals = 'poisson'":                                                 "",
		runHeader + "count = 5\ntarget = 'noop'\nrate = 'max'":                                                                    maxRate,
		runHeader + "target = 'noop'\nrate = 'max'\nstep = [{at = 0, rate = 5}]":                                                  maxRate,
		runHeader + "duration = '1h'\nrate = '1M'\nstep = [{at = 0, rate = 1, over = '1s'}]":                                      "",
		runHeader + "duration = '1h'\nrate = '1M'\nstep = [{at = 0, rate = 1, over = '1s'}, {at = '1ms', rate = 2, over = '1h'}]": overLimit,
		runHeader + "duration = '10s'\nstep = [{at = '1h', rate = '100M'}]":                                                       "",
		paceHeader + "rate = '100M'\nwork = '1ms'\nduration = '1m'":                                                               "",
		paceHeader + "rate = '100M'\nwork = 0\noverhead = 0\nduration = '1m'":                                                     overLimit,
		throttleHeader + "rate = '1M'\nduration = '2s'":                                                                           overLimit,
		"kind = 'poll'\nworkers = 256\ninterval = '100us'\nduration = '1h'":                                                       overLimit,
		"kind = 'monitor'\nrate = '1M'\nduration = '1h'":                                                                          overLimit,
	} {
		s := mustResolveText(t, text)
		if err := s.CheckSimulationCost(s.HeadlessPlan(), rule.Never, s.Kind == kinds.Throttle); (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: actual %v, expected %q", text, err, expected)
		}
	}
}

func TestFlagsMergeHeadersByNameAndAppendGates(t *testing.T) {
	s := mustResolveText(t, "kind = 'run'\ntarget = 'localhost:80'\nheader = ['A: 1', 'B: 2', 'B: 3']\nfail-if = 'errors>0'\ndata = 'old'",
		"header=b: 4", "header=C: 5", "fail-if=p99>1s", "fail-if=errors>0", "data=a=1", "data=b=2")
	assertEqual(t, "headers", runOptionsOf(s).Target.Headers, []string{"A: 1", "b: 4", "C: 5"})
	assertEqual(t, "gates", fmt.Sprint(s.Gates), "[p99>1s errors>0]")
	assertEqual(t, "data", runOptionsOf(s).Target.Data, []string{"a=1", "b=2"})
	assertEqual(t, "one more gate", len(mustResolveText(t, "kind = 'run'\nfail-if = 'errors>0'", "fail-if=p99>1s").Gates), 2)
}
