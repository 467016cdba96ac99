package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newMergeCommand() *command.Spec {
	var gates []trace.Gate
	var outputPath string
	recordFlag := command.Flag{Name: "record", ExampleValue: "all.takt", Help: "write the sum to this new file", Completion: fileCompletion}
	recordFlag.Set = func(path string) error {
		outputPath = path
		return nil
	}
	spec := &command.Spec{
		Name: "merge", Summary: "add up the recordings of a run's shards",
		Examples: []string{
			"takt merge shard-*.takt  the report of the whole run",
			"takt merge shard-*.takt --record all.takt  one recording, to replay or compare",
		},
		OperandUsage: "FILE...", MaxOperands: rule.MaxShards, OperandCompletion: fileCompletion,
		Flags: []command.Flag{newRecordingGateFlag(&gates), recordFlag, newExportFlag("a.csv", "write the figures to a new .csv or .md file", inv.setExportPath)},
		Run:   inv.newHandler(func() error { return inv.runMerge(gates, outputPath) }),
	}
	inv.addSharedFlags(spec, []string{"json", "plain", "ascii"})
	return spec
}

func (inv *invocation) runMerge(gates []trace.Gate, outputPath string) error {
	switch {
	case len(inv.operands) == 0:
		return command.UsageErrorf("merge needs recordings; try takt merge shard-*.takt")
	case inv.isScreenExport():
		return command.UsageErrorf("merge has no screen: use --record FILE, then takt replay FILE --export a%s", inv.exportFormat.extension)
	}
	var sources []record.Source
	for _, name := range inv.operands {
		file, err := openInput(name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		reader, err := record.NewReader(file)
		if err != nil {
			return wrapErrorWithFileName(name, err)
		}
		sources = append(sources, record.Source{Name: name, Reader: reader})
	}
	merger, err := record.NewMerger(sources)
	if err != nil {
		return err
	}
	if merger.StartTimeSpread > time.Second {
		inv.console.PrintError(fmt.Errorf("the recordings started up to %s apart, and are merged as if simultaneous; use --start-at to synchronize shards", format.Duration(merger.StartTimeSpread)))
	}
	merged, err := inv.writeMergedRecording(merger, outputPath)
	if err != nil {
		return err
	}
	defer merged.cleanUp()
	for _, source := range sources {
		if slices.Contains(merger.IncompleteSourceNames, source.Name) {
			inv.console.PrintError(wrapErrorWithFileName(source.Name, errors.New("stops before the other recordings; the requests that it never sent count as skipped")))
		} else if source.Reader.IsTruncated {
			inv.console.PrintError(wrapErrorWithFileName(source.Name, errors.New("stops before its run ended, and counts up to its last whole frame")))
		}
		inv.warnOfMissingFrames(source.Name, source.Reader)
	}
	reader, err := newReaderFromStart(merged.File)
	if err != nil {
		return wrapErrorWithFileName("the sum", err)
	}
	err = inv.reportRecording("the sum", reader, gates)
	if len(merger.MissingShards) > 0 {
		inv.console.PrintError(newMissingShardsError(merger.MissingShards))
	} else if len(merger.IncompleteSourceNames) == 0 {
		return err
	}
	return cmp.Or(ignoreClosedPipe(err), errAlreadyReported)
}

func newMissingShardsError(shards []rule.Shard) error {
	var names []string
	for _, shard := range shards {
		names = append(names, shard.String())
	}
	if len(names) == 1 {
		return fmt.Errorf("shard %s is missing, so this is only part of the run", names[0])
	}
	return fmt.Errorf("shards %s are missing, so this is only part of the run", strings.Join(names, ", "))
}

// A mergedFile holds a merged recording. Unless isRetained is set, cleanUp deletes it.
type mergedFile struct {
	*os.File
	isRetained bool
}

func (s *mergedFile) cleanUp() {
	_ = s.Close()
	if !s.isRetained {
		_ = os.Remove(s.Name())
	}
}

// writeMergedRecording writes the merged recording to a new file called name, or to a temporary file if name is "".
func (inv *invocation) writeMergedRecording(merger *record.Merger, name string) (*mergedFile, error) {
	inv.process.SetPhase(term.Running) // in the Running phase, a signal allows cleanup before exit
	merged := new(mergedFile)
	var err error
	if name == "" {
		merged.File, err = os.CreateTemp("", "takt-merge-")
	} else {
		merged.File, err = record.CreateFile(name)
	}
	if err != nil {
		return nil, command.WrapUsageError(err)
	}
	if err := inv.runUntilSignal(func() error { return merger.Write(merged.File) }, func() string { return "merging" }); err != nil {
		merged.cleanUp()
		return nil, fmt.Errorf("nothing was merged: %w", err)
	}
	merged.isRetained = name != ""
	return merged, nil
}
