//go:build linux

package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
)

//go:embed overload.py
var simPyModel string

// systemPython is the interpreter that Debian's python3-simpy3 is installed for.
const systemPython = "/usr/bin/python3"

// measureOverload compares the overload model's speed with SimPy's, in a collapse and in a steady state.
func measureOverload(h *harness) error {
	for _, c := range []struct {
		name  string
		stall time.Duration
	}{{"collapsed", 10 * time.Second}, {"healthy", 0}} {
		if err := h.compareWithSimPy(c.name, c.stall); err != nil {
			return err
		}
	}
	return nil
}

// compareWithSimPy prints the attempts per second of both simulations, without start-up. It fails if their counts differ.
func (h *harness) compareWithSimPy(name string, stall time.Duration) error {
	const rate, stallStart, duration, goal = 280, 10 * time.Second, 300 * time.Second, 50
	config := overload.Config{Rate: rule.PerSecond(rate), Work: 10 * time.Millisecond, Params: overload.Params{Workers: 3, Timeout: time.Second, Retries: 1}}
	plan := engine.Plan{Knobs: config.Knobs(), Duration: duration, Changes: []rule.Change{{At: stallStart, Stall: stall}}}
	args := []string{systemPython, "-c", simPyModel}
	for _, value := range []int64{
		rate, int64(config.Workers), int64(config.Work), int64(config.Timeout), int64(config.Retries), int64(stallStart), int64(stallStart + stall), int64(duration),
	} {
		args = append(args, fmt.Sprint(value))
	}
	var taktAttempts, simPyAttempts int64
	rates, err := h.measureMedians(func() (float64, error) {
		var totalAttempts int64
		startTime := time.Now()
		for time.Since(startTime) < h.trialDuration {
			taktAttempts = overload.SnapshotOf(sim.Simulate(overload.NewSingleModel(plan), rule.Never, 0).Lanes[0].Head).Attempts
			totalAttempts += taktAttempts
		}
		return float64(totalAttempts) / time.Since(startTime).Seconds(), nil
	}, func() (float64, error) {
		output, err := runCommand(h.newCommand(args...))
		var seconds float64
		_, scanErr := fmt.Sscan(string(output), &simPyAttempts, &seconds)
		return float64(simPyAttempts) / seconds, cmp.Or(err, scanErr)
	})
	if err != nil {
		return err
	}
	if taktAttempts != simPyAttempts {
		return fmt.Errorf("%s: takt made %d attempts, and SimPy %d", name, taktAttempts, simPyAttempts)
	}
	resultRow{
		workload: "overload attempts simulated, " + name, taktResult: formatRate(rates[0]),
		comparison: formatPeerResult("SimPy", formatRate(rates[1]), rates[0]/rates[1]), goal: fmt.Sprint(goal, "×"), isGoalMet: rates[0] >= goal*rates[1],
	}.print()
	return nil
}
