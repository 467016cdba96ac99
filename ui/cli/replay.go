package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/report"
)

func (inv *invocation) newReplayCommand() *command.Spec {
	var gates []trace.Gate
	spec := &command.Spec{
		Name: "replay", Summary: "open a recording; it sends nothing",
		Examples: []string{
			"takt run noop --record run.takt  make one",
			"takt replay run.takt  play it in the dashboard",
			"takt replay run.takt --json  print its summary again",
			"takt replay run.takt --fail-if 'p99>200ms'  judge it by another gate",
			"takt replay run.takt --export run.csv  a row for each second",
		},
		OperandUsage: "FILE", MaxOperands: 1, OperandCompletion: fileCompletion,
		Flags: []command.Flag{newRecordingGateFlag(&gates)},
		Run:   inv.newHandler(func() error { return inv.runReplay(gates) }),
	}
	inv.addSharedFlags(spec, append([]string{"duration"}, lessonFlagNames...), kinds.Run)
	return spec
}

// newRecordingGateFlag returns the --fail-if flag of replay and merge.
func newRecordingGateFlag(gates *[]trace.Gate) command.Flag {
	return newGateFlag("'p99>200ms'", "exit 1 if: p99>200ms, errors>1%, rate<95%, search.p99>1s; repeat for more", gates, trace.ParseGate)
}

// wrapErrorWithFileName wraps err, whose message is a sentence fragment such as "is not a takt recording", with the prefix
// name. A nil err returns nil.
func wrapErrorWithFileName(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w", name, err)
}

// warnOfMissingFrames prints a warning if r has found that frames are missing from the recording called name.
func (inv *invocation) warnOfMissingFrames(name string, r *record.Reader) {
	if err := r.CheckMissingFrames(); err != nil {
		inv.console.PrintError(wrapErrorWithFileName(name, err))
	}
}

// reportRecording prints the report of a recording and writes any table export. A non-empty gates replaces the recorded
// gates and determines the exit code.
func (inv *invocation) reportRecording(name string, r *record.Reader, gates []trace.Gate) error {
	export, err := inv.beginRunExport()
	if err != nil {
		return err
	}
	var t *trace.Trace
	read := func() error {
		if export != nil && export.csvWriter != nil {
			t = r.Scan(export.csvWriter.AddFrame)
		} else {
			t = r.ReadFinalTrace()
		}
		return nil
	}
	if err := inv.runUntilSignal(read, func() string { return "reading " + format.Printable(name) }); err != nil {
		export.discard()
		return err
	}
	if r.IsTruncated && t.Err == nil {
		inv.console.PrintError(wrapErrorWithFileName(name, errors.New("stops before its run ended; this is its last whole frame")))
	}
	inv.warnOfMissingFrames(name, r)
	result := report.Run{Trace: t, Target: r.Header.Target, Shard: r.Header.Shard}
	if t.Err != nil {
		export.discard()
		return cmp.Or(wrapErrorWithFileName(name, t.Err), inv.console.PrintReport(result, inv.isJSON))
	}
	if len(gates) == 0 {
		return cmp.Or(export.finish(result), inv.console.PrintReport(result, inv.isJSON))
	}
	if t.Verdicts, err = t.JudgeRecording(gates); err != nil {
		export.discard()
		return command.WrapUsageError(wrapErrorWithFileName(name, err))
	}
	return cmp.Or(export.finish(result), inv.printReport(result))
}

func (inv *invocation) runReplay(gates []trace.Gate) error {
	if len(gates) > 0 && inv.isStaticRender() {
		return inv.newGateConflictError()
	}
	if len(inv.operands) == 0 {
		return command.UsageErrorf("replay needs a recording; try takt replay run.takt")
	}
	if err := inv.validateView(scenarios.NewRecordingSettings(record.Header{})); err != nil {
		return err
	}
	name := inv.operands[0]
	file, err := openInput(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r, err := record.NewReader(file)
	if err != nil {
		return wrapErrorWithFileName(name, err)
	}
	if !inv.isStaticRender() && (inv.isHeadless() || inv.isTableExport() || len(gates) > 0) {
		return inv.reportRecording(name, r, gates)
	}
	defer inv.warnOfMissingFrames(name, r)
	initialReader := r
	config := ui.Config{
		Scenes: []*scenarios.Settings{scenarios.NewRecordingSettings(r.Header)},
		Recording: &ui.Recording{TargetName: cmp.Or(r.Header.Target, name) + report.FormatShardSuffix(r.Header.Shard), Open: func() (*sim.Model, error) {
			if first := initialReader; first != nil { // a pipe can be read only once
				initialReader = nil
				return first.NewReplayModel(), nil
			}
			reopened, err := newReaderFromStart(file)
			if err != nil {
				return nil, wrapErrorWithFileName(name, err)
			}
			return reopened.NewReplayModel(), nil
		}},
	}
	if !inv.isStaticRender() {
		return inv.runDashboard(config)
	}
	if inv.exportFormat.newAnimation != nil {
		end, err := inv.findRecordingEnd(file)
		if err != nil {
			return wrapErrorWithFileName(name, err)
		}
		return inv.exportClips(config, []ui.Clip{{StartTime: inv.snapshotTimeOr(0), EndTime: end}})
	}
	t := sim.Simulate(r.NewReplayModel(), inv.snapshotTimeOr(cmp.Or(inv.exportEndTime, rule.Never)), trace.HistoryDuration)
	if t.Err != nil && inv.isScreenExport() {
		return wrapErrorWithFileName(name, t.Err)
	}
	return cmp.Or(wrapErrorWithFileName(name, t.Err), inv.printScreen(config, 0, t))
}

// findRecordingEnd returns the earlier of --duration and the end time of the recording in file.
func (inv *invocation) findRecordingEnd(file *os.File) (time.Duration, error) {
	if !isRegularFile(file) {
		if inv.exportEndTime == 0 {
			return 0, command.UsageErrorf("is a pipe, so its duration is unknown; set --duration")
		}
		return inv.exportEndTime, nil
	}
	r, err := newReaderFromStart(file)
	if err != nil {
		return 0, err
	}
	t := r.ReadFinalTrace()
	if inv.exportEndTime > 0 && inv.exportEndTime < t.Now {
		return inv.exportEndTime, nil
	}
	return t.Now, t.Err
}

// newReaderFromStart returns a reader for the recording from its first byte. It does not change the file offset.
func newReaderFromStart(file *os.File) (*record.Reader, error) {
	return record.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
}
