package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/tour"
)

// areGoalsMet reports whether the run of s meets every goal at time at.
func areGoalsMet(t *testing.T, s *Settings, at time.Duration, goals ...tour.Goal) bool {
	t.Helper()
	sample := metric.NewSample(simulate(s, s.Plan, at), at, false)
	areMet := true
	for _, goal := range goals {
		value := s.Definition.Metrics[goal.MetricName].Compute(sample)
		isMet, err := goal.IsMetBy(value)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("at %v, %s is %s against %s %s", at, goal.MetricName, value.Text, goal.Operator, goal.Bound.Text)
		areMet = areMet && isMet
	}
	return areMet
}

func TestOverloadExamplesMatchTheirCaptions(t *testing.T) {
	for _, c := range []struct {
		example, claim string
		at             time.Duration
		conditions     string
	}{
		{"overload", "healthy before the stall", 8000 * ms, "{goodput} = 8/s, {attempt-rate} = 8/s, {capacity} = 10/s, {wasted} = 0"},
		{"overload", "collapsed within 15 s", 15000 * ms, "{goodput} = 0, {attempt-rate} = 24/s"},
		{"overload", "only some policies recover", 60000 * ms, "{goodput} = 0, {backoff.goodput} = 0, {jitter.goodput} = 0, " +
			"{budget.recovery-time} > 20s, {bounded.recovery-time} < 2s, {lifo.recovery-time} < 2s, {immediate.failed} = 368, {bounded.failed} < 40"},
		{"overload-herd", "idle before the herd", 1900 * ms, "{requests} = 0"},
		{"overload-herd", "no attempt between waves", 5000 * ms, "{attempt-rate} = 0, {ok} = 15, {pending} = 85"},
		{"overload-herd", "backoff keeps the herd synchronized", 16000 * ms, "{attempts} = 720, {ok} = 45, {failed} = 55"},
		{"overload-herd", "jitter breaks it up", 29000 * ms, "{measured-ok} = 100, {measured-failed} = 0, {measured-attempts} < 430"},
		{"overload-shedding", "the queue stops growing", 11900 * ms, "{queue-length} = 8, {rejected} > 0"},
		{"overload-shedding", "the queue drains before the timeout", 14000 * ms, "{abandoned} = 0, {timed-out} = 8, {goodput} >= 8/s"},
		{"overload-shedding", "goodput has recovered", 16000 * ms, "{recovery-time} < 2s, {wasted} = 8, {goodput} >= 8/s"},
		{"overload-tail", "a slow tail with no waste", 10000 * ms, "{response-p99} > 1s, {response-p50} < 300ms, {wasted} = 0"},
		{"overload-tail", "slow attempts are wasted", 15000 * ms, "{wasted} > 20, {goodput} > 30/s"},
		{"overload-tail", "retries exceed capacity", 30000 * ms, "{attempt-rate} = 120/s, {capacity} < 60/s, {goodput} = 0"},
	} {
		t.Run(c.example+"/"+c.claim, func(t *testing.T) {
			var goals []tour.Goal
			for condition := range strings.SplitSeq(c.conditions, ", ") {
				goal, err := tour.ParseGoal("claim: " + condition)
				if err != nil {
					t.Fatal(err)
				}
				goals = append(goals, goal)
			}
			assertEqual(t, c.conditions, areGoalsMet(t, MustResolveBuiltin(c.example), c.at, goals...), true)
		})
	}
}

func TestOverloadGoalsDependOnKnobs(t *testing.T) {
	const challenge = `kind = "overload"
play = "30s"
knobs = ["backoff", "max-queue"]
goals = ["Recover quickly: {recovery-time} <= 2s", "Serve the load: {goodput} >= 8/s"]`
	for flag, expected := range map[string]bool{"backoff=none": false, "backoff=full-jitter": false, "max-queue=8": true} {
		s := mustResolveText(t, challenge, flag)
		assertEqual(t, flag, areGoalsMet(t, s, s.ResultTime(), s.Challenge.Goals...), expected)
	}
}

func TestKeysResolveWithinTheirKind(t *testing.T) {
	s := mustResolveText(t, "kind = 'overload'\nstep = [{at = '1s', workers = 1000, timeout = 'off', rate = 0}]")
	config := overload.ConfigOf(simulate(s, s.Plan, 2*time.Second).KnobsAt(2 * time.Second))
	assertEqual(t, "knobs", tuple{config.Workers, config.Timeout, config.Rate}, tuple{1000, time.Duration(0), rule.Rate{}})
	if _, err := resolveText("kind = 'poll'\nworkers = 1000"); err == nil {
		t.Error("poll accepts 1000 workers, expected its own limit of 256")
	}
}

func TestMaxQueueKnobDistinguishesZeroFromOff(t *testing.T) {
	for _, c := range []struct {
		current  string
		isUp     bool
		expected string
	}{{"off", false, "8"}, {"1", false, "0"}, {"0", true, "1"}, {"1024", true, "off"}} {
		s := mustResolveFlags(t, kinds.Overload, "max-queue="+c.current)
		next, _ := kinds.Overload.Key("max-queue").NextPreset(s.Knobs, c.isUp)
		assertEqual(t, "preset after "+c.current, next.Text, c.expected)
	}
}

func TestOverloadReplayScenarioReproducesRun(t *testing.T) {
	s := mustResolveFlags(t, kinds.Overload, "stall=off", "max-queue=0", "retry-budget=12.5%")
	step, err := s.ParseStep(parseFlags("max-queue=off", "timeout=1s", "stall=2s", "burst=20"))
	if err != nil {
		t.Fatal(err)
	}
	step.At = time.Second
	plan := s.Plan
	plan.Changes = []rule.Change{step.Change}
	saved := mustResolveText(t, s.ReplayScenario([]Step{step}, nil, 0).TOML())
	assertEqual(t, "trace", simulate(saved, saved.Plan, 10*time.Second), simulate(s, plan, 10*time.Second))
}

func TestSimulationCostCountsRetriesOfBursts(t *testing.T) {
	s := mustResolveText(t, "kind = 'overload'\nretries = 100\n"+strings.Repeat("[[step]]\nat = '1s'\nburst = 10000\n", 200))
	if err := s.CheckSimulationCost(s.HeadlessPlan(), rule.Never, false); err == nil || !strings.Contains(err.Error(), "202M events") {
		t.Errorf("actual %v, expected an error that names 202M events", err)
	}
}
