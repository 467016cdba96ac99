package compare

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

func TestNoiseSeparatesEqualRunsFromSlowdowns(t *testing.T) {
	if testing.Short() {
		t.Skip("skipping 3,300 simulated runs in short mode")
	}
	even := newServerPlan(100, 256, 20*ms, 0.5, 10*time.Second)
	even.Arrivals = rule.Even
	ramp := newServerPlan(20, 8, 20*ms, 0.5, 20*time.Second)
	ramp.Changes = []rule.Change{{Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(330) }, Over: 20 * time.Second}}
	for name, c := range map[string]struct {
		plan             engine.Plan
		minDetectedCount int // out of 100; lower if the runs have too little data
	}{
		"even":                   {even, 95},
		"two seconds":            {newServerPlan(300, 256, 20*ms, 0.3, 2*time.Second), 95},
		"slow and long":          {newServerPlan(20, 256, 200*ms, 0.5, 30*time.Second), 95},
		"fast":                   {newServerPlan(1000, 256, 2*ms, 1, 3*time.Second), 95},
		"half busy":              {newServerPlan(200, 8, 20*ms, 0.5, 10*time.Second), 95},
		"three quarters busy":    {newServerPlan(225, 6, 20*ms, 0.5, 15*time.Second), 95},
		"ramp":                   {ramp, 95},
		"one worker, half busy":  {newServerPlan(100, 1, 5*ms, 0.5, 30*time.Second), 95},
		"one worker, short":      {newServerPlan(140, 1, 5*ms, 0.5, 5*time.Second), 70},
		"nearly saturated":       {newServerPlan(285, 6, 20*ms, 0.5, 10*time.Second), 95},
		"only a hundred samples": {newServerPlan(10, 256, 20*ms, 1, 10*time.Second), 95},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			differentCounts := map[string]int{}
			detectedCount := 0
			for seed := range uint64(100) {
				before := simulateRun(c.plan, 3*seed)
				for _, m := range New(before, simulateRun(c.plan, 3*seed+1)).Total.Metrics {
					if gate := (Gate{maxChange: 0.1}); m.HasNoiseEstimate() && gate.evaluate(m).Failed {
						differentCounts[m.Name+" gate"]++
					}
					if m.IsSignificant() {
						differentCounts[m.Name]++
					}
				}
				if m := New(before, simulateRun(scaleServiceTime(c.plan, 1.3), 3*seed+2)).Total.Metric("p99"); m.IsSignificant() && m.IsRegression() {
					detectedCount++
				}
			}
			t.Logf("%s: equal runs called different: %v; slowdowns detected: %d", name, differentCounts, detectedCount)
			for metric, count := range differentCounts {
				if count > 5 {
					t.Errorf("%d of 100 equal pairs differ in %s", count, metric)
				}
			}
			if detectedCount < c.minDetectedCount {
				t.Errorf("%d of 100 slowdowns were detected; expected %d", detectedCount, c.minDetectedCount)
			}
		})
	}
}

func TestSeriesHasBoundedBucketsAndEqualBlocks(t *testing.T) {
	var s timeSeries
	const frames = 100_000
	for range frames {
		s.addFrame(timeBlock{duration: 100 * ms, successCount: 3})
	}
	blocks := s.splitIntoBlocks(blocksPerRun)
	if len(s.buckets) > maxBucketCount || len(blocks) != blocksPerRun || mergeBlocks(blocks).successCount != 3*frames {
		t.Fatalf("%d slices and %d blocks hold %d items", len(s.buckets), len(blocks), mergeBlocks(blocks).successCount)
	}
	for _, b := range blocks {
		if fraction := float64(b.successCount) / (3 * frames); fraction < 0.09 || fraction > 0.11 {
			t.Errorf("a block has %.3f of the items", fraction)
		}
	}
}
