//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// fixedSizeCommands are timed at a single size.
var fixedSizeCommands = []string{
	"--version", "pace", "throttle", "poll", "pace --snapshot 5s", "demo", "demo --export OUT.cast", "demo --export OUT.gif",
	"poll --workers 1 --rate 20 --work 35ms --jitter 30% --wait-budget 130ms",
	"poll --workers 40 --rate 800 --work 35ms --jitter 30% --wait-budget 130ms",
	"poll --workers 256 --rate 5k --work 35ms --jitter 30% --wait-budget 130ms",
	"find run-rush --fail-if p99>100ms",
}

// scalableCommands are timed at two run durations. LENGTH is replaced by the duration, FILE by
// a recording of that duration with one request, and MIX by a recording with 64 requests.
var scalableCommands = []string{
	"pace --rate 1k --work 500us --duration LENGTH",
	"throttle --duration LENGTH --json",
	"poll --rate 100 --duration LENGTH",
	"monitor --duration LENGTH --json",
	"pace --snapshot LENGTH --duration LENGTH",
	"throttle --snapshot LENGTH --duration LENGTH",
	"poll --snapshot LENGTH --duration LENGTH",
	"run sleep:25ms --rate 1k --snapshot LENGTH --duration LENGTH",
	"replay FILE --json",
	"replay FILE --snapshot LENGTH",
	"replay MIX --fail-if p99>1s --export OUT.md",
	"replay MIX --export OUT.csv",
	"compare FILE FILE",
	"compare MIX MIX",
	"merge MIX",
}

// animationCommands are timed at shorter durations, because they draw every frame.
var animationCommands = []string{
	"run --rate 370 --duration LENGTH --export OUT.cast",
	"run --rate 370 --duration LENGTH --export OUT.gif",
}

// maxTenfoldSlowdown is the maximum time ratio for ten times the input that counts as linear, allowing for noise.
const maxTenfoldSlowdown = 12

func measureCommands(h *harness) error {
	for _, line := range fixedSizeCommands {
		var peak float64
		elapsed, err := h.measureMedians(h.newCommandLineTrial(line, 0, &peak))
		if err != nil {
			return err
		}
		resultRow{workload: "`" + line + "`", taktResult: formatSeconds(elapsed[0])}.print()
	}
	if err := h.measureScaling(animationCommands, 10*time.Second); err != nil {
		return err
	}
	const baseDuration = 6 * time.Minute
	if err := errors.Join(h.writeRecordings(baseDuration), h.writeRecordings(10*baseDuration)); err != nil {
		return err
	}
	recordingInfo, err := os.Stat(h.recordingPath("MIX", 10*baseDuration))
	if err != nil {
		return err
	}
	resultRow{
		workload: "an hour's recording of 64 requests at 1k/s", taktResult: formatBytes(float64(recordingInfo.Size())),
		goal: "under 200 MB", isGoalMet: recordingInfo.Size() < 200e6,
	}.print()
	return h.measureScaling(scalableCommands, baseDuration)
}

// measureScaling times each command line at runDuration and at ten times runDuration.
func (h *harness) measureScaling(lines []string, runDuration time.Duration) error {
	for _, line := range lines {
		var peaks [2]float64
		elapsed, err := h.measureMedians(h.newCommandLineTrial(line, runDuration, &peaks[0]), h.newCommandLineTrial(line, 10*runDuration, &peaks[1]))
		if err != nil {
			return err
		}
		resultRow{
			workload:   "`" + strings.ReplaceAll(line, "LENGTH", format.Duration(10*runDuration)) + "`",
			taktResult: formatSeconds(elapsed[1]) + ", " + formatBytes(peaks[1]),
			comparison: fmt.Sprintf("%s: %s, %s", format.Duration(runDuration), formatSeconds(elapsed[0]), formatBytes(peaks[0])),
			goal:       "linear", isGoalMet: elapsed[1] <= maxTenfoldSlowdown*elapsed[0],
		}.print()
	}
	return nil
}

// newCommandLineTrial returns a timing trial of takt with the arguments in line. OUT is replaced by a temporary path.
func (h *harness) newCommandLineTrial(line string, runDuration time.Duration, peak *float64) trialFunc {
	exportDir := h.tempPath("export")
	replacer := strings.NewReplacer(
		"LENGTH", runDuration.String(), "FILE", h.recordingPath("FILE", runDuration), "MIX", h.recordingPath("MIX", runDuration),
		"OUT", filepath.Join(exportDir, "a"),
	)
	args := []string{h.taktPath}
	for word := range strings.FieldsSeq(line) {
		args = append(args, replacer.Replace(word))
	}
	timingTrial := h.newTimingTrial(peak, func() *exec.Cmd { return h.newCommand(args...) })
	return func() (float64, error) {
		if err := os.Mkdir(exportDir, 0o700); err != nil {
			return 0, err
		}
		elapsed, err := timingTrial()
		return elapsed, errors.Join(err, os.RemoveAll(exportDir))
	}
}

func (h *harness) recordingPath(name string, runDuration time.Duration) string {
	return h.tempPath(fmt.Sprintf("%s-%s.takt", name, runDuration))
}

// writeRecordings records a simulated run at 1,000/s, of one request and of the largest mix.
func (h *harness) writeRecordings(runDuration time.Duration) error {
	single := engine.Plan{
		Knobs:    rule.Knobs{Rate: rule.PerSecond(1000), Work: 25 * time.Millisecond, Jitter: rule.Jitter{Share: 0.5}},
		Duration: runDuration,
	}
	requests := make([]rule.Group, rule.MaxGroups)
	for i := range requests {
		requests[i] = rule.Group{Name: fmt.Sprint("request-", i+1), Weight: 1}
	}
	mixed := single
	var err error
	mixed.Mix, err = rule.NewMix(requests...)
	if err != nil {
		return err
	}
	return errors.Join(writeRecording(h.recordingPath("FILE", runDuration), single), writeRecording(h.recordingPath("MIX", runDuration), mixed))
}

func writeRecording(path string, plan engine.Plan) error {
	w, err := record.Create(path, record.Header{Target: "simulated", StartTime: time.Now(), Duration: plan.Duration, Knobs: plan.Knobs})
	if err != nil {
		return err
	}
	run := &simulatedRun{model: sim.NewBenchmark(plan, nil), ready: make(chan struct{})}
	close(run.ready)
	return w.Record(run)
}

// A simulatedRun advances its model on each call to Trace, so that a recorder never waits.
type simulatedRun struct {
	model *sim.Model
	now   time.Duration
	ready chan struct{}
}

func (r *simulatedRun) Done() <-chan struct{} { return r.ready }

func (r *simulatedRun) Trace() *trace.Trace {
	r.now += record.FlushInterval
	return sim.Simulate(r.model, r.now, trace.HistoryDuration)
}
