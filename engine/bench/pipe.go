//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"
)

// An outputRead is the time and the line count of one read of a pipeline's output.
type outputRead struct {
	elapsed   time.Duration // time since the pipeline was started
	lineCount int
}

// runPipeline pipes the given number of lines from seq through the command in args.
// It returns the reads of the output and the command's wall time.
func (h *harness) runPipeline(lines int, args ...string) ([]outputRead, time.Duration, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	producer := h.newCommand("seq", strconv.Itoa(lines))
	producer.Stdout = w
	waitForProducer, err := startCommand(producer)
	_ = w.Close()
	if err != nil {
		return nil, 0, errors.Join(err, r.Close())
	}
	cmd := h.newCommand(args...)
	cmd.Stdin = r
	startTime := time.Now()
	reads, err := recordReads(cmd, startTime)
	elapsed := time.Since(startTime)
	if err := errors.Join(err, r.Close(), waitForProducer()); err != nil {
		return nil, 0, err
	}
	total := 0
	for _, d := range reads {
		total += d.lineCount
	}
	if total != lines {
		return nil, 0, fmt.Errorf("%s wrote %d lines, expected %d", args[0], total, lines)
	}
	return reads, elapsed, nil
}

// recordReads runs cmd and records each read of its output, timed from startTime.
func recordReads(cmd *exec.Cmd, startTime time.Time) ([]outputRead, error) {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	wait, err := startCommand(cmd)
	if err != nil {
		return nil, err
	}
	var reads []outputRead
	buffer := make([]byte, 1<<20)
	for {
		n, err := out.Read(buffer)
		if errors.Is(err, io.EOF) {
			return reads, wait()
		} else if err != nil {
			return nil, errors.Join(err, wait())
		}
		reads = append(reads, outputRead{time.Since(startTime), bytes.Count(buffer[:n], []byte("\n"))})
	}
}

// computeLineCount returns the number of lines that take h.duration at rate.
func (h *harness) computeLineCount(rate int) int {
	return int(float64(rate)*h.trialDuration.Seconds()) + 1
}

// newLineGapErrorTrial returns a trial of the p90 difference between the time between lines and 1 / rate.
func (h *harness) newLineGapErrorTrial(rate int, args ...string) trialFunc {
	return func() (float64, error) {
		reads, _, err := h.runPipeline(h.computeLineCount(rate), append(args, strconv.Itoa(rate))...)
		if err != nil {
			return 0, err
		}
		var arrivals []time.Duration
		for _, d := range reads {
			arrivals = append(arrivals, slices.Repeat([]time.Duration{d.elapsed}, d.lineCount)...)
		}
		return quantile(computeGapErrors(arrivals, time.Second/time.Duration(rate)), 0.9), nil
	}
}

// newLineRateErrorTrial returns a trial of takt pipe's relative rate error, from its first write to its last.
func (h *harness) newLineRateErrorTrial(rate int) trialFunc {
	return func() (float64, error) {
		lines := h.computeLineCount(rate)
		reads, _, err := h.runPipeline(lines, h.taktPath, "pipe", "--rate", strconv.Itoa(rate))
		if err != nil {
			return 0, err
		}
		first, last := reads[0], reads[len(reads)-1]
		achievedRate := float64(lines-first.lineCount) / (last.elapsed - first.elapsed).Seconds()
		return math.Abs(achievedRate/float64(rate) - 1), nil
	}
}

func measurePipe(h *harness) error {
	pv, err := h.findExecutable("pv")
	if err != nil {
		return err
	}
	results, err := h.measureMedians(
		func() (float64, error) {
			_, elapsed, err := h.runPipeline(2001, h.taktPath, "pipe", "--rate", "1000")
			return elapsed.Seconds(), err
		},
		h.newLineRateErrorTrial(5e6),
		h.newLineGapErrorTrial(1000, h.taktPath, "pipe", "--rate"),
		h.newLineGapErrorTrial(1000, pv, "-q", "-l", "-L"),
	)
	if err != nil {
		return err
	}
	elapsed, rateError, taktResult, peerResult := results[0], results[1], results[2], results[3]
	resultRow{
		workload: "`pipe`, 2,001 lines at 1k/s, with start-up", taktResult: formatSeconds(elapsed),
		goal: "2 s to 2.02 s", isGoalMet: elapsed >= 2 && elapsed <= 2.02,
	}.print()
	resultRow{workload: "`pipe`, rate error at 5M/s", taktResult: formatPercent(rateError), goal: "0.1%", isGoalMet: rateError <= 0.001}.print()
	resultRow{
		workload: "`pipe`, p90 gap error at 1k/s", taktResult: formatSeconds(taktResult),
		comparison: formatPeerResult("`pv -l -L`", formatSeconds(peerResult), peerResult/taktResult), goal: "10×", isGoalMet: peerResult >= 10*taktResult,
	}.print()
	return nil
}
