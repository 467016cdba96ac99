//go:build linux

// Bench compares takt with similar tools, and prints a Markdown table.
//
//	go run -C engine/bench . [-rounds N] [-time D] [GROUP...]
//
// It sends load only to servers that it starts on the loopback interface.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A benchmarkGroup is a named set of related measurements.
type benchmarkGroup struct {
	name, description string
	measure           func(*harness) error
	isOptional        bool // the group is slow, and runs only if named on the command line
}

var benchmarkGroups = []benchmarkGroup{
	{name: "even", description: "gap error on the wire, CPU and service time, beside bombardier and vegeta", measure: measureEvenness},
	{name: "even-hard", description: "the same with a slow server, and on one core", measure: measureEvennessUnderStress, isOptional: true},
	{name: "http", description: "requests a second on one core, beside wrk, h2load, vegeta and bombardier", measure: measureHTTP},
	{name: "mix", description: "a mix of three requests with a feed of 1M rows, beside one URL", measure: measureMix},
	{name: "redis", description: "PINGs a second on one core, beside redis-benchmark", measure: measureRedis},
	{name: "noop", description: "the generator alone at 10M/s", measure: measureNoop},
	{name: "pace", description: "the library's pacing loop, beside uber-go/ratelimit and x/time/rate", measure: measurePace},
	{name: "throttle", description: "the library's throttle, beside x/time/rate with a semaphore", measure: measureThrottle},
	{name: "overload", description: "the overload model, beside the same model in SimPy", measure: measureOverload},
	{name: "frame", description: "building one frame of each screen", measure: measureFrameRenderTime},
	{name: "dashboard", description: "the dashboard's CPU and memory, on each screen", measure: measureDashboard},
	{name: "counts", description: "one run headless, on a terminal, and on one that has stopped", measure: compareRequestCounts},
	{name: "commands", description: "start-up, lessons, snapshots and replay, at two sizes", measure: measureCommands},
	{name: "pipe", description: "takt pipe: its length, its rate at 5M/s, and its gaps beside pv", measure: measurePipe},
	{name: "monitor", description: "the monitor, beside jq, lnav and wc -l; writes 2 GB of temporary files", measure: measureMonitor, isOptional: true},
	{name: "memory", description: "memory over a recorded 10-minute run", measure: measureMemory, isOptional: true},
}

func main() {
	rounds := flag.Int("rounds", 1, "measure this many times, and report medians")
	duration := flag.Duration("time", 2*time.Second, "the duration of one measurement")
	baselineTakt := flag.String("older", "", "an older takt `binary` to compare with this one, in the even, noop and memory groups")
	flag.Usage = printUsage
	flag.Parse()
	selected, err := selectGroups(flag.Args())
	switch {
	case err != nil:
	case *rounds < 1:
		err = fmt.Errorf("-rounds is %d; it must be >= 1", *rounds)
	case *duration < time.Second:
		err = fmt.Errorf("-time is %v; it must be >= 1s", *duration)
	default:
		err = runBenchmarks(selected, *rounds, *duration, *baselineTakt)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func printUsage() {
	fmt.Fprint(os.Stderr, "Usage: go run -C engine/bench . [flags] [GROUP...|all]\n\nGroups (* only when named):\n")
	for _, g := range benchmarkGroups {
		name := g.name
		if g.isOptional {
			name += "*"
		}
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, g.description)
	}
	fmt.Fprint(os.Stderr, "\nFlags:\n")
	flag.PrintDefaults()
}

func selectGroups(names []string) ([]benchmarkGroup, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(benchmarkGroups), func(g benchmarkGroup) bool { return g.isOptional }), nil
	}
	if slices.Equal(names, []string{"all"}) {
		return benchmarkGroups, nil
	}
	var selected []benchmarkGroup
	for _, name := range names {
		i := slices.IndexFunc(benchmarkGroups, func(g benchmarkGroup) bool { return g.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown group %q; -h lists the groups", name)
		}
		selected = append(selected, benchmarkGroups[i])
	}
	return selected, nil
}

// runBenchmarks measures the selected groups. It returns an error if a measurement fails, but not if a goal is missed.
func runBenchmarks(selected []benchmarkGroup, rounds int, duration time.Duration, baselineTakt string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h, err := newHarness(ctx, rounds, duration)
	if err != nil {
		return err
	}
	defer h.close()
	h.baselineTaktPath = baselineTakt
	printHeading(h)
	var failures error
	for _, g := range selected {
		err := g.measure(h)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			resultRow{workload: g.description, taktResult: "not measured"}.print()
			failures = errors.Join(failures, fmt.Errorf("%s: %w", g.name, err))
		}
	}
	return failures
}
