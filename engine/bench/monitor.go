//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// baseEventCount is the number of events in the smaller input, which is about 150 MB.
const baseEventCount = 2_000_000

// A logFormat defines a file of synthetic events that are 1 ms apart.
type logFormat struct {
	prefix, separator, suffix string
	formatEvent               func(n int, at time.Time) string
}

var (
	jsonLinesFormat = logFormat{"", "\n", "\n", formatJSONEvent}
	jsonArrayFormat = logFormat{"[", ",", "]", formatJSONEvent}
	accessLogFormat = logFormat{"", "\n", "\n", formatAccessLogEvent}
)

func formatJSONEvent(n int, at time.Time) string {
	return fmt.Sprintf(`{"id":%d,"level":"info","timestamp":%d,"path":"/api/items"}`, n, at.UnixMilli())
}

func formatAccessLogEvent(n int, at time.Time) string {
	return fmt.Sprintf(`10.0.%d.%d - - [%s] "GET /api/items/%d HTTP/1.1" 200 512 "-" "curl/8.5.0"`,
		n>>8&255, n&255, at.UTC().Format("02/Jan/2006:15:04:05 -0700"), n)
}

func (f logFormat) writeFile(path string, events int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20) // Flush reports any failed write
	for n, delimiter := 0, f.prefix; n < events; n, delimiter = n+1, f.separator {
		_, _ = out.WriteString(delimiter + f.formatEvent(n, time.UnixMilli(1_586_380_104_915+int64(n))))
	}
	_, _ = out.WriteString(f.suffix)
	// Syncing keeps the kernel's write-back out of the measurements.
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

func measureMonitor(h *harness) error {
	jq, err := h.findExecutable("jq")
	if err != nil {
		return err
	}
	lnav, err := h.findExecutable("lnav")
	if err != nil {
		return err
	}
	path := h.tempPath("events.log")
	defer func() { _ = os.Remove(path) }()
	var peak, peerPeak float64
	newMonitorTrial := func(flags ...string) trialFunc {
		return h.newTimingTrial(&peak, func() *exec.Cmd { return h.newCommand(append([]string{h.taktPath, "monitor", path}, flags...)...) })
	}
	newPeerTrial := func(args ...string) trialFunc {
		return h.newTimingTrial(&peerPeak, func() *exec.Cmd { return h.newCommand(append(args, path)...) })
	}
	if err := jsonLinesFormat.writeFile(path, baseEventCount); err != nil {
		return err
	}
	elapsed, err := h.measureMedians(
		newMonitorTrial("--json"), newPeerTrial(jq, ".timestamp"),
		newMonitorTrial("--json", "--format", "lines", "--time", "arrival"), newPeerTrial("wc", "-l"),
		newMonitorTrial("--plain"),
	)
	if err != nil {
		return err
	}
	resultRow{
		workload: "`monitor --json`, 2M JSON lines", taktResult: formatSeconds(elapsed[0]),
		comparison: formatPeerResult("`jq .timestamp`", formatSeconds(elapsed[1]), elapsed[1]/elapsed[0]), goal: "10×", isGoalMet: elapsed[1] >= 10*elapsed[0],
	}.print()
	resultRow{
		workload: "the same file as plain lines", taktResult: formatSeconds(elapsed[2]),
		comparison: formatPeerResult("`wc -l`", formatSeconds(elapsed[3]), elapsed[3]/elapsed[2]), goal: "0.33×", isGoalMet: elapsed[2] <= 3*elapsed[3],
	}.print()
	resultRow{workload: "`monitor --plain`, 2M JSON lines", taktResult: formatSeconds(elapsed[4])}.print()
	if err := accessLogFormat.writeFile(path, baseEventCount); err != nil {
		return err
	}
	// lnav keeps its settings under HOME.
	accessLogElapsed, err := h.measureMedians(newMonitorTrial("--json"), newPeerTrial("env", "HOME="+h.tempDir, "XDG_CONFIG_HOME="+h.tempDir, lnav, "-n", "-q"))
	if err != nil {
		return err
	}
	resultRow{
		workload: "`monitor --json`, 2M lines of an access log", taktResult: formatSeconds(accessLogElapsed[0]),
		comparison: formatPeerResult("`lnav -nq`", formatSeconds(accessLogElapsed[1]), accessLogElapsed[1]/accessLogElapsed[0]), goal: "10×", isGoalMet: accessLogElapsed[1] >= 10*accessLogElapsed[0],
	}.print()
	basePeak := peak
	for _, large := range []struct {
		name        string
		baseElapsed float64 // seconds for baseEventCount events
		logFormat
	}{{"JSON lines", elapsed[0], jsonLinesFormat}, {"events in one array", elapsed[0], jsonArrayFormat}, {"lines of an access log", accessLogElapsed[0], accessLogFormat}} {
		if err := large.writeFile(path, 10*baseEventCount); err != nil {
			return err
		}
		largeElapsed, err := h.measureMedians(newMonitorTrial("--json"))
		if err != nil {
			return err
		}
		resultRow{
			workload: "`monitor --json`, 20M " + large.name, taktResult: formatSeconds(largeElapsed[0]),
			comparison: "2M lines: " + formatSeconds(large.baseElapsed), goal: "linear", isGoalMet: largeElapsed[0] <= maxTenfoldSlowdown*large.baseElapsed,
		}.print()
	}
	resultRow{
		workload: "the monitor's peak memory in all of these", taktResult: formatBytes(peak),
		comparison: "2M lines: " + formatBytes(basePeak), goal: "under 30 MB", isGoalMet: peak < 30e6,
	}.print()
	return nil
}
