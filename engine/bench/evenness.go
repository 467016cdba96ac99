//go:build linux

package main

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// An evennessCase holds the conditions and the goals of one evenness measurement.
type evennessCase struct {
	rate             int
	serverLatency    time.Duration // the server's response delay
	isSingleCore     bool          // pins the generator to one core
	minGapErrorRatio float64       // goal for bombardier's gap error divided by takt's; 0 means none
	maxCPURatio      float64       // goal for takt's CPU time divided by the older takt's; 0 means none
}

func (s evennessCase) String() string {
	text := "at " + formatRate(float64(s.rate))
	if s.serverLatency > 0 {
		text += ", replies after " + formatSeconds(s.serverLatency.Seconds())
	}
	if s.isSingleCore {
		text += ", on one core"
	}
	return text
}

// maxServiceTimeRatio is the goal for takt's service time divided by the older takt's.
const maxServiceTimeRatio = 1.1

func measureEvenness(h *harness) error {
	return h.compareEvenness(
		evennessCase{rate: 100, minGapErrorRatio: 4, maxCPURatio: 1},
		evennessCase{rate: 1000, minGapErrorRatio: 10, maxCPURatio: 1},
		evennessCase{rate: 5000, minGapErrorRatio: 100, maxCPURatio: 1.25},
		evennessCase{rate: 10_000},
		evennessCase{rate: 20_000, minGapErrorRatio: 10},
		evennessCase{rate: 50_000, minGapErrorRatio: 1},
	)
}

func measureEvennessUnderStress(h *harness) error {
	return h.compareEvenness(
		evennessCase{rate: 5000, serverLatency: time.Millisecond},
		evennessCase{rate: 5000, serverLatency: 20 * time.Millisecond},
		evennessCase{rate: 20_000, serverLatency: 5 * time.Millisecond},
		evennessCase{rate: 1000, isSingleCore: true},
		evennessCase{rate: 5000, isSingleCore: true},
		evennessCase{rate: 20_000, isSingleCore: true},
		evennessCase{rate: 50_000, isSingleCore: true},
	)
}

// A generatorSamples is a load generator with its results for each round, in seconds.
type generatorSamples struct {
	name                              string
	generate                          loadGenerator
	gapErrors, cpuTimes, serviceTimes []float64
}

func (h *harness) compareEvenness(cases ...evennessCase) error {
	for _, s := range cases {
		takt := &generatorSamples{name: "takt", generate: h.newHeadlessGenerator(h.taktPath)}
		dashboard := &generatorSamples{name: "the dashboard", generate: h.sendWithDashboard}
		bombardier := &generatorSamples{name: "bombardier", generate: h.sendWithBombardier}
		baselineTakt := &generatorSamples{name: "older takt", generate: h.newHeadlessGenerator(h.baselineTaktPath)}
		peers := []*generatorSamples{bombardier}
		if s.rate <= maxVegetaRate {
			peers = append(peers, &generatorSamples{name: "vegeta", generate: h.sendWithVegeta})
		}
		if h.baselineTaktPath != "" {
			peers = append(peers, baselineTakt)
		}
		trials := []trialFunc{h.newGapErrorTrial(takt, s)}
		if !s.isSingleCore {
			trials = append(trials, h.newGapErrorTrial(dashboard, s))
		}
		for _, peer := range peers {
			trials = append(trials, h.newGapErrorTrial(peer, s))
		}
		if _, err := h.measureMedians(trials...); err != nil {
			return err
		}

		gapErrors := func(c *generatorSamples) []float64 { return c.gapErrors }
		gaps := newComparisonRow("p90 gap error "+s.String(), takt, peers, gapErrors)
		if s.minGapErrorRatio > 0 {
			gaps.goal = formatNumber(s.minGapErrorRatio) + "× bombardier"
			gaps.isGoalMet = median(bombardier.gapErrors) >= s.minGapErrorRatio*median(takt.gapErrors)
		}
		gaps.print()
		if !s.isSingleCore {
			newComparisonRow("the same, with the dashboard", dashboard, peers[:1], gapErrors).print()
		}
		cpuRow := newComparisonRow("CPU per request", takt, peers, func(c *generatorSamples) []float64 { return c.cpuTimes })
		cpuRow.withRatioGoal(s.maxCPURatio, takt.cpuTimes, baselineTakt.cpuTimes).print()
		serviceRow := newComparisonRow("median service time", takt, peers, func(c *generatorSamples) []float64 { return c.serviceTimes })
		serviceRow.withRatioGoal(maxServiceTimeRatio, takt.serviceTimes, baselineTakt.serviceTimes).print()
	}
	return nil
}

// newComparisonRow compares takt with the peers that have samples of a metric, for which lower is better.
func newComparisonRow(workload string, takt *generatorSamples, peers []*generatorSamples, selectMetric func(*generatorSamples) []float64) resultRow {
	taktMedian := median(selectMetric(takt))
	var peerTexts []string
	for _, peer := range peers {
		if rounds := selectMetric(peer); len(rounds) > 0 {
			peerMedian := median(rounds)
			peerTexts = append(peerTexts, formatPeerResult(peer.name, formatSeconds(peerMedian), peerMedian/taktMedian))
		}
	}
	return resultRow{workload: workload, taktResult: formatSeconds(taktMedian), comparison: strings.Join(peerTexts, ", ")}
}

// withRatioGoal returns r with the goal median(samples) <= maxRatio × median(olderSamples).
// It sets no goal if maxRatio is 0 or olderSamples is empty.
func (r resultRow) withRatioGoal(maxRatio float64, samples, baselineSamples []float64) resultRow {
	if maxRatio > 0 && len(baselineSamples) > 0 {
		r.goal = "at most " + formatNumber(maxRatio) + "× the older"
		r.isGoalMet = median(samples) <= maxRatio*median(baselineSamples)
	}
	return r
}

// newGapErrorTrial returns a trial of the p90 difference between the inter-arrival time and 1 / rate.
// Each run of the trial appends its results to c.
func (h *harness) newGapErrorTrial(c *generatorSamples, s evennessCase) trialFunc {
	return func() (float64, error) {
		server, err := newTimestampServer(h.ctx, s.serverLatency)
		if err != nil {
			return 0, err
		}
		result, err := c.generate(server.url(), s)
		arrivals := server.close()
		if err != nil {
			return 0, err
		}
		if expectedCount := float64(s.rate) * h.trialDuration.Seconds(); math.Abs(float64(len(arrivals))/expectedCount-1) > 0.05 {
			return 0, fmt.Errorf("%d requests arrived from %s %s, expected %.0f", len(arrivals), c.name, s, expectedCount)
		}
		p90 := quantile(computeGapErrors(arrivals, time.Second/time.Duration(s.rate)), 0.9)
		c.gapErrors = append(c.gapErrors, p90)
		cpuTime := result.processState.UserTime() + result.processState.SystemTime()
		c.cpuTimes = append(c.cpuTimes, cpuTime.Seconds()/float64(len(arrivals)))
		if result.serviceTime > 0 {
			c.serviceTimes = append(c.serviceTimes, result.serviceTime)
		}
		return p90, nil
	}
}

// computeGapErrors returns the absolute difference in seconds between each inter-arrival time and interval.
func computeGapErrors(arrivals []time.Duration, interval time.Duration) []float64 {
	gapErrors := make([]float64, len(arrivals)-1)
	for i := range gapErrors {
		gapErrors[i] = (arrivals[i+1] - arrivals[i] - interval).Abs().Seconds()
	}
	return gapErrors
}
