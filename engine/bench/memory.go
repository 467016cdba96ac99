//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/takt/takt/engine/trace"
)

const (
	memoryRunDuration = 10 * time.Minute
	// historyFullTime is a time by which a run has started to discard its oldest history.
	historyFullTime = trace.HistoryDuration * 5 / 4
)

// memoryPeaks holds the peak resident memory of one process.
type memoryPeaks struct {
	process                       *os.Process
	earlyPeakBytes, latePeakBytes float64 // bytes, before and after historyFullTime
}

func (f *memoryPeaks) recordSample(elapsed time.Duration) error {
	size, err := readMemoryBytes(f.process, rssFieldLabel)
	if elapsed <= historyFullTime {
		f.earlyPeakBytes = max(f.earlyPeakBytes, size)
	} else {
		f.latePeakBytes = max(f.latePeakBytes, size)
	}
	return err
}

func (f *memoryPeaks) peakBytes() float64 { return max(f.earlyPeakBytes, f.latePeakBytes) }

// measureMemory concurrently runs takt headless, takt with the dashboard, and the older takt if there is one.
func measureMemory(h *harness) error {
	buildArguments := func(recording string) []string {
		return []string{"run", "noop", "--rate", "100k", "--duration", memoryRunDuration.String(), "--record", h.tempPath(recording)}
	}
	terminal, err := h.openTerminal(buildArguments("dashboard.takt")...)
	if err != nil {
		return err
	}
	memoryUsages := []*memoryPeaks{{process: terminal.cmd.Process}}
	waitFuncs := []func() error{func() error {
		_, err := terminal.quit()
		return err
	}}
	for i, takt := range h.listTaktBinaries() {
		cmd := h.newCommand(append([]string{takt}, buildArguments(fmt.Sprint(i, ".takt"))...)...)
		wait, startErr := startCommand(cmd)
		err = errors.Join(err, startErr)
		memoryUsages = append(memoryUsages, &memoryPeaks{process: cmd.Process})
		waitFuncs = append(waitFuncs, wait)
	}
	for startTime := time.Now(); err == nil && time.Since(startTime) < memoryRunDuration-2*time.Second; h.sleep(time.Second) {
		for _, f := range memoryUsages {
			err = errors.Join(err, f.recordSample(time.Since(startTime)))
		}
	}
	for _, waitForExit := range waitFuncs {
		err = errors.Join(err, waitForExit())
	}
	if err == nil {
		printMemoryRows(memoryUsages[0], memoryUsages[1], memoryUsages[2:])
	}
	return err
}

func printMemoryRows(dashboard, headless *memoryPeaks, baselineTakt []*memoryPeaks) {
	printMemoryGrowth("memory over 10 minutes at 100k/s, recording", headless)
	printMemoryGrowth("the same, with the dashboard", dashboard)
	for _, f := range baselineTakt {
		resultRow{
			workload: "its peak, headless", taktResult: formatBytes(headless.peakBytes()), comparison: formatPeerResult("older takt", formatBytes(f.peakBytes()), f.peakBytes()/headless.peakBytes()),
			goal: "within 10%", isGoalMet: headless.peakBytes() <= 1.1*f.peakBytes(),
		}.print()
	}
}

func printMemoryGrowth(workload string, f *memoryPeaks) {
	resultRow{
		workload: workload, taktResult: "at most " + formatBytes(f.peakBytes()),
		comparison: fmt.Sprintf("%s until the history is full (%+.1f%% after)", formatBytes(f.earlyPeakBytes), 100*(f.latePeakBytes/f.earlyPeakBytes-1)),
		goal:       "within 10%", isGoalMet: f.latePeakBytes <= 1.1*f.earlyPeakBytes,
	}.print()
}
