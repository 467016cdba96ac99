//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"runtime"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

// rateTolerance is the maximum relative error of an achieved rate.
const rateTolerance = 0.001

// A runReport holds the fields of takt run --json that the measurements use.
type runReport struct {
	counts
	Rate struct{ Achieved float64 }
}

type counts struct{ Due, Started, Skipped int64 }

func (h *harness) runHeadless(takt string, arguments ...string) (r runReport, err error) {
	text, err := runCommand(h.newCommand(append([]string{takt, "run", "--json"}, arguments...)...))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	return r, err
}

func measureNoop(h *harness) error {
	const targetRate = 10_000_000
	newRateTrial := func(takt, rate string) trialFunc {
		return func() (float64, error) {
			r, err := h.runHeadless(takt, "noop", "--rate", rate, "--duration", h.trialDuration.String())
			return r.Rate.Achieved, err
		}
	}
	measureAllocations := func() (float64, error) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(targetRate)}, Duration: h.trialDuration}
		runner, err := engine.Start(h.ctx, plan, engine.Noop)
		if err != nil {
			return 0, err
		}
		started := runner.Wait().Lanes[0].Head.Started
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs-before.Mallocs) / float64(started), nil
	}
	trials := []trialFunc{newRateTrial(h.taktPath, fmt.Sprint(targetRate)), measureAllocations}
	for _, takt := range h.listTaktBinaries() {
		trials = append(trials, newRateTrial(takt, "max"))
	}
	results, err := h.measureMedians(trials...)
	if err != nil {
		return err
	}
	relativeError := math.Abs(results[0]/targetRate - 1)
	resultRow{workload: "`run noop --rate 10M`", taktResult: formatRate(results[0]) + ", off by " + formatPercent(relativeError), goal: "within 0.1%", isGoalMet: relativeError <= rateTolerance}.print()
	// Publishing a trace allocates, but independently of the number of items.
	resultRow{workload: "its allocations per million items", taktResult: formatNumber(results[1] * 1e6), goal: "none per item", isGoalMet: results[1] < 0.001}.print()
	maxRow := resultRow{workload: "`run noop --rate max`", taktResult: formatRate(results[2])}
	for _, baselineTakt := range results[3:] {
		maxRow.comparison = formatPeerResult("older takt", formatRate(baselineTakt), results[2]/baselineTakt)
		maxRow.goal = "within 10%"
		maxRow.isGoalMet = results[2] >= 0.9*baselineTakt
	}
	maxRow.print()
	return nil
}
