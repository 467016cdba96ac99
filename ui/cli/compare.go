package cli

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/report"
	comparescreen "github.com/takt/takt/ui/screen/compare"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newCompareCommand() *command.Spec {
	var gates []compare.Gate
	spec := &command.Spec{
		Name: "compare", Summary: "say what changed between two recordings",
		Examples: []string{
			"takt compare old.takt new.takt  which changes are beyond noise",
			"takt compare old.takt new.takt --fail-if 'p99>+10%'  a gate for CI",
			"takt compare old.takt new.takt --export change.md  tables for a pull request",
		},
		OperandUsage: "BEFORE AFTER", MaxOperands: 2, OperandCompletion: fileCompletion,
		Flags: []command.Flag{
			newGateFlag("'p99>+10%'", "exit 1 on a change beyond noise: p99>+10%, rate<-5%, errors>+1%; or if AFTER fails p99>200ms; repeat for more",
				&gates, compare.ParseGate),
			newExportFlag("a.md", "write a new file: the screen as .svg or .png, or the figures as .csv or .md", inv.setExportPath),
		},
		Run: inv.newHandler(func() error { return inv.runCompare(gates) }),
	}
	inv.addSharedFlags(spec, []string{"json", "plain", "size", "ascii", "theme"})
	return spec
}

func (inv *invocation) runCompare(gates []compare.Gate) error {
	switch {
	case len(inv.operands) < 2:
		return command.UsageErrorf("compare needs two recordings, and got %d; try takt compare before.takt after.takt", len(inv.operands))
	case inv.operands[0] == "-" && inv.operands[1] == "-":
		return command.UsageErrorf(`BEFORE and AFTER are both "-"; only one can be standard input`)
	case inv.exportFormat.newAnimation != nil:
		return command.UsageErrorf("%s is an animation; compare exports .svg, .png, .csv or .md", inv.formatExportFlag())
	}
	var runs [2]*compare.Run
	var errs [2]error
	inv.console.RunWithProgress("reading", func() {
		var readers sync.WaitGroup
		for i, name := range inv.operands {
			readers.Go(func() { runs[i], errs[i] = readRecording(name) })
		}
		readers.Wait()
	})
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	result := report.Comparison{Comparison: compare.New(runs[0], runs[1])}
	verdicts, err := result.EvaluateGates(gates)
	if err != nil {
		return command.WrapUsageError(err)
	}
	for _, v := range verdicts {
		result.Verdicts = append(result.Verdicts, v.Verdict)
	}
	err = ignoreClosedPipe(inv.showComparison(result))
	if !inv.isHeadless() { // the screen already shows the verdicts
		if slices.ContainsFunc(verdicts, func(v compare.Verdict) bool { return v.Failed }) {
			return cmp.Or(err, errAlreadyReported)
		}
		return err
	}
	for _, v := range verdicts {
		if v.IsInconclusive {
			inv.console.PrintError(fmt.Errorf("gate %s passed only because the runs are noisy: %s; record longer runs to reduce the noise", v.Gate, v.Found))
		}
	}
	return cmp.Or(err, inv.reportFailedGates(result.Verdicts))
}

func readRecording(name string) (*compare.Run, error) {
	file, err := openInput(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	run, err := compare.Read(format.Printable(name), file)
	return run, wrapErrorWithFileName(name, err)
}

// showComparison writes any export, and then draws result on a terminal or prints it as a report.
func (inv *invocation) showComparison(result report.Comparison) error {
	err := inv.exportTables(result)
	if inv.isScreenExport() {
		canvas := chart.New(inv.width, inv.height, inv.newExportTheme())
		comparescreen.Draw(canvas, result)
		err = inv.exportImage(canvas)
	}
	if inv.isHeadless() {
		return cmp.Or(err, inv.console.PrintReport(result, inv.isJSON))
	}
	const maxWidth, maxHeight, minWidth = 120, 36, 60
	width, height := term.Size()
	if width < minWidth {
		return cmp.Or(err, inv.console.PrintReport(result, false))
	}
	width = min(width, maxWidth)
	height = max(min(height-1, maxHeight), comparescreen.MinHeight(result, width)) // leave one row for the shell prompt
	canvas := chart.New(width, height, inv.newTheme())
	comparescreen.Draw(canvas, result)
	return cmp.Or(err, term.WriteStdout(canvas.String()+"\n"))
}
