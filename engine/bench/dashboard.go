//go:build linux

package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var frameResultPattern = regexp.MustCompile(`(?m)^BenchmarkFrame/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

func measureFrameRenderTime(h *harness) error {
	text, err := runCommand(h.newCommand("go", "test", "-C", moduleRoot, "./ui/screen", "-run", "^$", "-bench", "^BenchmarkFrame$",
		"-benchtime", (h.trialDuration / 10).String(), "-count", strconv.Itoa(h.roundCount)))
	if err != nil {
		return err
	}
	samples := map[string][]float64{}
	for _, result := range frameResultPattern.FindAllStringSubmatch(string(text), -1) {
		nanoseconds, err := strconv.ParseFloat(result[2], 64)
		if err != nil {
			return err
		}
		samples[result[1]] = append(samples[result[1]], nanoseconds/1e9)
	}
	if len(samples) == 0 {
		return errors.New("package ui/screen has no BenchmarkFrame results")
	}
	slowest, maxElapsed := "", 0.0
	for name := range samples {
		if elapsed := median(samples[name]); elapsed > maxElapsed {
			slowest, maxElapsed = name, elapsed
		}
	}
	resultRow{
		workload:   fmt.Sprintf("one frame at 160x45, slowest of %d cases", len(samples)),
		taktResult: formatSeconds(maxElapsed) + " (" + slowest + ")", goal: "under 2 ms", isGoalMet: maxElapsed < 0.002,
	}.print()
	return nil
}

func measureDashboard(h *harness) error {
	for _, line := range []string{"pace", "throttle", "poll", "monitor", "run --duration 0", "overload"} {
		if err := h.measureScreenUsage(line); err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) measureScreenUsage(line string) error {
	t, err := h.openTerminal(strings.Fields(line)...)
	if err != nil {
		return err
	}
	h.sleep(5 * time.Second) // let the screen fill, because an empty screen is cheaper to draw
	measureCPU := func() (float64, error) {
		return h.measureRate(func() (float64, error) { return readCPUSeconds(t.cmd.Process) })
	}
	measureThenTogglePause := func() (float64, error) {
		fraction, err := measureCPU()
		err = errors.Join(err, t.sendKey(" "))
		h.sleep(warmupDuration)
		return fraction, err
	}
	fractions, err := h.measureMedians(measureThenTogglePause, measureThenTogglePause)
	peak, readErr := readMemoryBytes(t.cmd.Process, peakRSSFieldLabel)
	_, waitErr := t.quit()
	if err := errors.Join(err, readErr, waitErr); err != nil {
		return err
	}
	running, paused := fractions[0], fractions[1]
	resultRow{
		workload: "`" + line + "` at 160x45", taktResult: formatPercent(running) + " of a core, " + formatBytes(peak),
		goal: "under 8% and 40 MB", isGoalMet: running < 0.08 && peak < 40e6,
	}.print()
	resultRow{workload: "the same, paused", taktResult: formatPercent(paused) + " of a core", goal: "under 2%", isGoalMet: paused < 0.02}.print()
	return nil
}

func (c counts) String() string { return fmt.Sprintf("%d of %d started", c.Started, c.Due) }

func compareRequestCounts(h *harness) error {
	nginx, err := h.startNginx()
	if err != nil {
		return err
	}
	defer func() { _ = nginx.stop() }()
	// Without a short max lag, a delayed generator would catch up, and the counts would not show the delay.
	arguments := []string{"http://" + nginx.address + "/", "--rate", "5000", "--max-lag", "250ms", "--duration", h.trialDuration.String()}
	headless, err := h.runHeadless(h.taktPath, arguments...)
	if err != nil {
		return err
	}
	displayed, err := h.runOnTerminal(arguments, false)
	if err != nil {
		return err
	}
	stalled, err := h.runOnTerminal(arguments, true)
	if err != nil {
		return err
	}
	resultRow{
		workload: "HTTP at 5k/s with the dashboard", taktResult: displayed.String(),
		comparison: fmt.Sprintf("headless %v, stalled terminal %v", headless.counts, stalled),
		goal:       "the same", isGoalMet: displayed == headless.counts && stalled == displayed,
	}.print()
	return nil
}

var summaryCountsPattern = regexp.MustCompile(`[\d,]+ due = [\d,]+ started \+ [\d,]+ skipped`)

func (h *harness) runOnTerminal(arguments []string, stall bool) (c counts, err error) {
	t, err := h.openTerminal(append([]string{"run"}, arguments...)...)
	if err != nil {
		return c, err
	}
	h.sleep(warmupDuration)
	err = t.setOutputSuspended(stall)
	h.sleep(h.trialDuration + warmupDuration)
	err = errors.Join(err, t.setOutputSuspended(false))
	displayed, waitErr := t.quit()
	if err := errors.Join(err, waitErr); err != nil {
		return c, err
	}
	line := strings.ReplaceAll(summaryCountsPattern.FindString(displayed), ",", "")
	if _, err := fmt.Sscanf(line, "%d due = %d started + %d skipped", &c.Due, &c.Started, &c.Skipped); err != nil {
		return c, fmt.Errorf("no counts in the summary: %w", err)
	}
	return c, nil
}
