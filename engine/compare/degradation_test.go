package compare

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
)

// A serviceLog is a service's own record of each request's latency in nanoseconds, which is +Inf for an error. It is the
// test oracle, and shares no code with the engine's statistics.
type serviceLog []float64

func (l serviceLog) computePercentile(percentile float64) float64 {
	return slices.Sorted(slices.Values(l))[int(math.Ceil(percentile/100*float64(len(l))))-1]
}

func (l serviceLog) computeMean() (mean float64) {
	for _, latency := range l {
		mean += latency / float64(len(l))
	}
	return mean
}

func (l serviceLog) computeSuccessRatio() float64 {
	successes := slices.DeleteFunc(slices.Clone(l), func(latency float64) bool { return math.IsInf(latency, 1) })
	return float64(len(successes)) / float64(len(l))
}

// recordService runs a plan against a behavior with the real driver, on synctest's clock.
func recordService(t *testing.T, plan engine.Plan, behavior enginetest.ServiceBehavior) (recording []byte, log serviceLog) {
	t.Helper()
	return recordServiceUntil(t, plan, behavior, 0)
}

// recordServiceUntil is like recordService, but stops the run at stopAt unless stopAt is 0.
func recordServiceUntil(t *testing.T, plan engine.Plan, behavior enginetest.ServiceBehavior, stopAt time.Duration) (recording []byte, log serviceLog) {
	t.Helper()
	var out bufferCloser
	synctest.Test(t, func(t *testing.T) {
		writer, err := record.NewWriter(&out, record.Header{Target: "simulated", Duration: plan.Duration, Knobs: plan.Knobs, Shard: plan.Shard})
		if err != nil {
			t.Fatal(err)
		}
		runner, err := engine.Start(t.Context(), plan, enginetest.NewService(func(elapsed time.Duration, n int64) (time.Duration, engine.Outcome) {
			latency, outcome := behavior(elapsed, n)
			log = append(log, float64(latency))
			if outcome.Failed || latency >= plan.Timeout {
				log[len(log)-1] = math.Inf(1)
			}
			return latency, outcome
		}))
		if err != nil {
			t.Fatal(err)
		}
		if stopAt > 0 {
			defer time.AfterFunc(stopAt, runner.Stop).Stop()
		}
		if err := writer.Record(runner); err != nil {
			t.Fatal(err)
		}
	})
	return out.Bytes(), log
}

// recordMergedShards records plan as two shards, each against its own replica from newService, and merges them.
// It stops the second shard at stopAt unless stopAt is 0. The log covers both replicas.
func recordMergedShards(t *testing.T, plan engine.Plan, newService func() enginetest.ServiceBehavior, stopAt time.Duration) (recording []byte, log serviceLog) {
	t.Helper()
	var sources []record.Source
	for index, shardStopAt := range []time.Duration{0, stopAt} {
		plan.Shard = rule.Shard{Index: int64(index), Count: 2}
		shard, shardLog := recordServiceUntil(t, plan, newService(), shardStopAt)
		reader, err := record.NewReader(bytes.NewReader(shard))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, record.Source{Name: plan.Shard.String(), Reader: reader})
		log = append(log, shardLog...)
	}
	var out bufferCloser
	merger, err := record.NewMerger(sources)
	if err == nil {
		err = merger.Write(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), log
}

// A degradationCase is a seeded load and service. The service's fault lasts at least 15% of the run.
type degradationCase struct {
	random                                       *rand.Rand
	plan                                         engine.Plan
	latency                                      time.Duration
	sigma, slowdownFactor                        float64
	faultStartTime, faultEndTime, flappingPeriod time.Duration
}

func generateDegradationCase(seed uint64) degradationCase {
	random := rand.New(rand.NewPCG(seed, 0))
	c := degradationCase{random: random, latency: time.Duration(2+random.IntN(20)) * ms, sigma: 0.5 * random.Float64()}
	c.slowdownFactor = 3 * math.Pow(70, random.Float64())
	duration := time.Duration(4+random.IntN(7)) * time.Second
	c.plan = engine.Plan{Duration: duration, Timeout: 5 * time.Second, Seed: seed, Arrivals: rule.Arrivals(random.IntN(2))}
	c.plan.Rate = rule.PerSecond(int64(40 + random.IntN(80)))
	faultDuration := time.Duration((0.17 + 0.7*random.Float64()) * float64(duration))
	c.faultStartTime = time.Duration(random.Int64N(int64(duration - faultDuration)))
	c.faultEndTime = c.faultStartTime + faultDuration
	c.flappingPeriod = duration / time.Duration(2+random.IntN(10))
	return c
}

// newService returns a service with log-normal latency and the named fault, or none for "".
func (c degradationCase) newService(fault string) enginetest.ServiceBehavior {
	rate := c.plan.Rate.PerSecond()
	dutyCycle := float64(c.faultEndTime-c.faultStartTime) / float64(c.plan.Duration)
	bucket := enginetest.NewTokenBucket(rate/3, rate*c.faultStartTime.Seconds()/2+1, 0, false)
	return func(elapsed time.Duration, n int64) (time.Duration, engine.Outcome) {
		latency := float64(c.latency) * math.Exp(c.sigma*c.random.NormFloat64())
		isFaulty := c.faultStartTime <= elapsed && elapsed < c.faultEndTime
		outcome := enginetest.StatusOK
		switch {
		case fault == "step" && elapsed >= c.faultStartTime, fault == "slow interval" && isFaulty,
			fault == "flapping" && elapsed%c.flappingPeriod < time.Duration(dutyCycle*float64(c.flappingPeriod)):
			latency *= c.slowdownFactor
		case fault == "drift":
			latency *= 1 + c.slowdownFactor*float64(elapsed)/float64(c.plan.Duration)
		case fault == "outage" && isFaulty:
			latency, outcome = float64(ms), enginetest.StatusUnavailable
		case fault == "stall" && isFaulty:
			latency += float64(c.faultEndTime - elapsed)
		case fault == "hang" && elapsed >= c.faultStartTime:
			latency = float64(time.Hour)
		case fault == "token bucket":
			_, outcome = bucket(elapsed, n)
		}
		return time.Duration(latency), outcome
	}
}

// listViolatedGates returns the gates that the two logs show to be exceeded by a wide margin.
func listViolatedGates(before, after serviceLog) (gates []string) {
	for gate, isViolated := range map[string]bool{
		"p50>+10%":   after.computePercentile(50) > 2*before.computePercentile(50),
		"p90>+10%":   after.computePercentile(90) > 2.5*before.computePercentile(90),
		"p99>+10%":   after.computePercentile(99) > 3*before.computePercentile(99),
		"mean>+10%":  after.computeMean() > 2*before.computeMean(),
		"rate<-5%":   after.computeSuccessRatio() < 0.7,
		"errors>+1%": after.computeSuccessRatio() < 0.97,
	} {
		if isViolated {
			gates = append(gates, gate)
		}
	}
	return gates
}

func TestGateFailsWhenServiceLogShowsViolation(t *testing.T) {
	if testing.Short() {
		t.Skip("skipping hundreds of recorded runs in short mode")
	}
	const seedCount uint64 = 15
	for _, fault := range []string{"step", "slow interval", "drift", "flapping", "outage", "stall", "hang", "token bucket"} {
		t.Run(fault, func(t *testing.T) {
			violationCounts := map[string]int{}
			for seed := range seedCount {
				assertViolatedGatesFail := func(variant string, before, after []byte, beforeLog, afterLog serviceLog) {
					comparison := New(readRun(t, before), readRun(t, after))
					for _, gate := range listViolatedGates(beforeLog, afterLog) {
						violationCounts[variant]++
						if v, err := evaluateGate(t, comparison, gate); err != nil || !v.Failed {
							t.Errorf("seed %d, %s recording: %s passed: %s (error %v)", seed, variant, gate, v.Found, err)
						}
					}
				}
				c := generateDegradationCase(seed)
				baseline, baselineLog := recordService(t, c.plan, c.newService(""))
				c.plan.Seed += 1 << 32
				recording, log := recordService(t, c.plan, c.newService(fault))
				lines := bytes.SplitAfter(recording, []byte("\n"))
				truncated := bytes.Join(lines[:2+c.random.IntN(len(lines)-3)], nil)
				assertViolatedGatesFail("complete", baseline, recording, baselineLog, log)
				assertViolatedGatesFail("truncated", baseline, truncated, baselineLog, log)

				var stopAt time.Duration
				if seed%3 == 0 {
					stopAt = time.Duration((0.1 + 0.8*c.random.Float64()) * float64(c.plan.Duration))
				}
				replica := c
				replica.plan.Rate = rule.PerSecond(int64(c.plan.Rate.PerSecond() / 2)) // sizes each replica's token bucket
				baseline, baselineLog = recordMergedShards(t, c.plan, func() enginetest.ServiceBehavior { return replica.newService("") }, 0)
				c.plan.Seed += 1 << 32
				recording, log = recordMergedShards(t, c.plan, func() enginetest.ServiceBehavior { return replica.newService(fault) }, stopAt)
				assertViolatedGatesFail("merged", baseline, recording, baselineLog, log)
			}
			for _, variant := range []string{"complete", "truncated", "merged"} {
				if violationCounts[variant] < int(seedCount+1)/2 {
					t.Errorf("%s recordings violated only %d gates in %d seeds", variant, violationCounts[variant], seedCount)
				}
			}
		})
	}
}

func TestSustainedChangeIsSignificantInBothDirections(t *testing.T) {
	for fault, metric := range map[string]string{"step": "p50", "flapping": "p50", "stall": "p50", "outage": "errors", "token bucket": "rate"} {
		if testing.Short() && fault != "flapping" {
			continue
		}
		c := generateDegradationCase(1)
		c.plan.Duration, c.faultStartTime, c.faultEndTime, c.flappingPeriod, c.slowdownFactor = 6*time.Second, 2*time.Second, 5600*ms, 3*time.Second, 200
		healthy, _ := recordService(t, c.plan, c.newService(""))
		degraded, _ := recordService(t, c.plan, c.newService(fault))
		if m := New(readRun(t, healthy), readRun(t, degraded)).Total.Metric(metric); !m.IsSignificant() || !m.IsRegression() {
			t.Errorf("%s: %+v; expected a regression beyond noise", fault, m)
		}
		if m := New(readRun(t, degraded), readRun(t, healthy)).Total.Metric(metric); !m.IsSignificant() || m.IsRegression() {
			t.Errorf("%s: %+v; expected an improvement beyond noise", fault, m)
		}
	}
}

func TestTransientDoesNotHideSustainedRegression(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.3, 20*time.Second)
	before := simulateRun(plan, 1)
	plan.Changes = []rule.Change{{At: 5 * time.Second, Stall: time.Second}, {At: 15 * time.Second, Turn: func(k *rule.Knobs) { k.Work = 40 * ms }}}
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p99>+10%": true, "mean>+10%": true})
}

func TestRelativeGateFailsOnBaselineWithStoppedShard(t *testing.T) {
	plan := newServerPlan(100, 256, 0, 0, 4*time.Second)
	newService := func() enginetest.ServiceBehavior { return enginetest.NewSingleWorkerQueue(5 * ms) }
	incomplete, _ := recordMergedShards(t, plan, newService, time.Second)
	complete, _ := recordMergedShards(t, plan, newService, 0)
	assertVerdicts(t, New(readRun(t, incomplete), readRun(t, complete)), map[string]bool{"errors>+1%": true, "rate<-10%": true, "errors>1%": false})
}

func TestInterruptedRunPassesOnlyIfUnbounded(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.3, 2*time.Second)
	after := simulateRun(plan, 1)
	after.Trace.Interrupted = true
	assertVerdicts(t, New(simulateRun(plan, 1), after), map[string]bool{"p50>+10%": false})
	after.Header.Duration = time.Minute
	assertVerdicts(t, New(simulateRun(plan, 1), after), map[string]bool{"p50>+10%": true})
}

func TestGateFailsLargeChangeDespiteNoise(t *testing.T) {
	gate := Gate{maxChange: 0.1}
	for _, c := range []struct {
		metric       Metric
		expectFailed bool
	}{
		{Metric{Before: 1, After: 20, Noise: 50}, true},
		{Metric{Before: 1, After: 20, Noise: 50, isTransient: true}, false},
		{Metric{Before: 1, After: 1.5, Noise: 50}, false},
		{Metric{Kind: KindRate, Before: 100, After: 20, Noise: 0.9}, true},
	} {
		if v := gate.evaluate(c.metric); v.Failed != c.expectFailed {
			t.Errorf("%+v: %+v", c.metric, v)
		}
	}
}

func TestQueueGrowthIsReportedOnlyUnderOverload(t *testing.T) {
	for _, rate := range []int64{25, 90} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			plan := newServerPlan(rate, 256, 0, 0, 4*time.Second)
			plan.Arrivals, plan.Timeout = rule.Even, time.Minute
			recording, _ := recordService(t, plan, enginetest.NewSingleWorkerQueue(20*ms))
			expected := max(float64(rate)/50-1, 0)
			if growth := readRun(t, recording).QueueGrowth(); !enginetest.IsWithinTolerance(0.1, growth, expected) {
				t.Errorf("QueueGrowth() is %v; expected %v", growth, expected)
			}
		})
	}
}

func TestShorterRunWithGrowingQueueCannotPass(t *testing.T) {
	plan := newServerPlan(90, 0, 0, 0, 6*time.Second)
	plan.Timeout = time.Minute
	before, _ := recordService(t, plan, enginetest.NewSingleWorkerQueue(20*ms))
	plan.Duration = 2 * time.Second
	after, _ := recordService(t, plan, enginetest.NewSingleWorkerQueue(25*ms))
	if v, err := evaluateGate(t, New(readRun(t, before), readRun(t, after)), "p99>+10%"); err != nil || !v.Failed || !strings.Contains(v.Found, "was growing") {
		t.Errorf("%+v, %v; expected a failure that names the growing queue", v, err)
	}
}
