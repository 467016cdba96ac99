package compare

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

// A stallProfile describes a service that stalls at random times, as a Poisson process.
type stallProfile struct {
	runDuration, meanInterval time.Duration
	minStall, maxStall        time.Duration
}

// generatePlan returns a plan at 100/s with stalls drawn from seed.
func (p stallProfile) generatePlan(seed uint64) engine.Plan {
	random := rand.New(rand.NewPCG(seed, 1))
	plan := newServerPlan(100, 256, 20*ms, 0.3, p.runDuration)
	drawInterval := func() time.Duration { return time.Duration(random.ExpFloat64() * float64(p.meanInterval)) }
	for at := drawInterval(); at < plan.Duration; at += drawInterval() {
		plan.Changes = append(plan.Changes, rule.Change{At: at, Stall: p.minStall + time.Duration(random.Int64N(int64(p.maxStall-p.minStall)))})
	}
	return plan
}

func TestEqualRunsWithRandomStallsRarelyDiffer(t *testing.T) {
	if testing.Short() {
		t.Skip("skipping 1,500 simulated runs in short mode")
	}
	const pairCount, maxDifferentCount, minDetectedCount = 100, 5, 95
	for name, profile := range map[string]stallProfile{
		"10s run, a stall per 10s": {10 * time.Second, 10 * time.Second, 100 * ms, 500 * ms},
		"10s run, a stall per 5s":  {10 * time.Second, 5 * time.Second, 50 * ms, 300 * ms},
		"20s run, a stall per 10s": {20 * time.Second, 10 * time.Second, 100 * ms, 500 * ms},
		"30s run, a stall per 5s":  {30 * time.Second, 5 * time.Second, 50 * ms, 300 * ms},
		"60s run, a stall per 20s": {60 * time.Second, 20 * time.Second, 200 * ms, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			differentCount, detectedCount := 0, 0
			for seed := range uint64(pairCount) {
				before := simulateRun(profile.generatePlan(3*seed), 3*seed)
				after := simulateRun(profile.generatePlan(3*seed+1), 3*seed+1)
				isDifferent := false
				for _, m := range New(before, after).Total.Metrics {
					isDifferent = isDifferent || m.IsSignificant() || Gate{maxChange: 0.1}.evaluate(m).Failed
				}
				if isDifferent {
					differentCount++
				}
				slower := simulateRun(scaleServiceTime(profile.generatePlan(3*seed+2), 1.3), 3*seed+2)
				if (Gate{maxChange: 0.1}).evaluate(New(before, slower).Total.Metric("p50")).Failed {
					detectedCount++
				}
			}
			t.Logf("%d of %d equal pairs differ in some metric; %d slowdowns were detected", differentCount, pairCount, detectedCount)
			if differentCount > maxDifferentCount || detectedCount < minDetectedCount {
				t.Errorf("expected at most %d different pairs and at least %d detected slowdowns", maxDifferentCount, minDetectedCount)
			}
		})
	}
}

func TestStallsDoNotHideSustainedRegression(t *testing.T) {
	plan := newServerPlan(100, 256, 20*ms, 0.3, 20*time.Second)
	before := simulateRun(plan, 1)
	plan.Changes = []rule.Change{{At: 2 * time.Second, Stall: 400 * ms}, {At: 7 * time.Second, Stall: 400 * ms}, {At: 12 * time.Second, Stall: 400 * ms}}
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p99>+10%": false, "mean>+10%": false, "p99>200ms": true})
	plan.Changes = append(plan.Changes, rule.Change{At: 15 * time.Second, Turn: func(k *rule.Knobs) { k.Work = 40 * ms }})
	assertVerdicts(t, New(before, simulateRun(plan, 2)), map[string]bool{"p99>+10%": true, "mean>+10%": true})
}
