package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/export"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/term"
)

// Limits on screen exports.
const (
	maxAnimationDuration = 30 * time.Minute // playback time
	maxExportColumns     = 300
	maxExportRows        = 100
)

// An exportFormat is a file format that --export writes. Exactly one of its functions is set.
type exportFormat struct {
	extension    string
	writeImage   func(io.Writer, chart.Canvas) error
	newAnimation func(io.Writer) export.Animation
	writeTables  func(io.Writer, report.TabularReport) error
}

var exportFormats = []exportFormat{
	{extension: ".svg", writeImage: export.WriteSVG},
	{extension: ".png", writeImage: export.WritePNG},
	{extension: ".gif", newAnimation: export.NewGIFWriter},
	{extension: ".cast", newAnimation: export.NewCastWriter},
	{extension: ".csv", writeTables: func(out io.Writer, r report.TabularReport) error { return r.CSV(out) }},
	{extension: ".md", writeTables: func(out io.Writer, r report.TabularReport) error {
		_, err := io.WriteString(out, r.Markdown())
		return err
	}},
}

func (o *options) setExportPath(name string) error {
	var extensions []string
	for _, format := range exportFormats {
		if strings.EqualFold(filepath.Ext(name), format.extension) {
			o.exportPath = name
			o.exportFormat = format
			return nil
		}
		extensions = append(extensions, format.extension)
	}
	return fmt.Errorf("does not end in one of %s", strings.Join(extensions, " "))
}

func (o *options) setExportEndTime(text string) (err error) {
	o.exportEndTime, err = time.ParseDuration(text)
	if err != nil || o.exportEndTime <= 0 || o.exportEndTime > schema.MaxRunDuration {
		return errors.New("must be a duration above 0s and at most one year")
	}
	return nil
}

// isScreenExport reports whether --export names an image or an animation.
func (o *options) isScreenExport() bool {
	return o.exportFormat.writeImage != nil || o.exportFormat.newAnimation != nil
}

// isTableExport reports whether --export names a CSV or Markdown file.
func (o *options) isTableExport() bool { return o.exportFormat.writeTables != nil }

// exportTables writes r to the export file if the export format is CSV or Markdown, and otherwise does nothing.
func (inv *invocation) exportTables(r report.TabularReport) error {
	if !inv.isTableExport() {
		return nil
	}
	return inv.writeExport(func(out io.Writer) error { return inv.exportFormat.writeTables(out, r) }, func() string { return "" })
}

// rejectTableExport returns a usage error if --export names a CSV or Markdown file, for commands that produce no tables.
func (o *options) rejectTableExport() error {
	if !o.isTableExport() {
		return nil
	}
	return command.UsageErrorf("%s needs the metrics of a benchmark; this command exports only its screen, as in --export a.svg", o.formatExportFlag())
}

// validateExport rejects an export path that exists, and flags that conflict with the export format.
func (o *options) validateExport() error {
	if o.exportPath == "" {
		if o.exportEndTime > 0 {
			return fmt.Errorf("--duration %s sets the end of an export, so it needs --export", format.ExactDuration(o.exportEndTime))
		}
		return nil
	}
	if _, err := os.Lstat(o.exportPath); err == nil {
		return fmt.Errorf("%s already exists, and --export never overwrites a file", o.exportPath)
	}
	switch {
	case o.isTableExport() && (o.snapshotTime != nil || o.exportEndTime > 0):
		return fmt.Errorf("%s covers the whole run, so it cannot be combined with --snapshot or --duration", o.formatExportFlag())
	case o.isScreenExport() && o.isJSON:
		return fmt.Errorf("%s and --json are mutually exclusive: a screen has no JSON form", o.formatExportFlag())
	}
	return nil
}

// formatExportFlag returns the --export flag with its value, for an error message.
func (o *options) formatExportFlag() string { return "--export " + format.MaskURL(o.exportPath) }

func (inv *invocation) createExportFile() (*os.File, error) {
	file, err := os.OpenFile(inv.exportPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot export: %w", err)
	}
	return file, nil
}

// writeExport creates the export file and calls write with the file. On an error or a signal, the file is removed
// without waiting for write to return. A terminal shows the output of formatProgress after the file name.
func (inv *invocation) writeExport(write func(io.Writer) error, formatProgress func() string) error {
	inv.process.SetPhase(term.Running) // in the Running phase, a signal allows cleanup before exit
	file, err := inv.createExportFile()
	if err != nil {
		return err
	}
	if inv.isTableExport() || inv.exportFormat.writeImage != nil && inv.ctx.Err() != nil {
		err = write(file) // this write is fast, and an interrupted run still has results to export
	} else {
		err = inv.runUntilSignal(func() error { return write(file) }, func() string { return "writing " + format.Printable(inv.exportPath) + formatProgress() })
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		return cmp.Or(os.Remove(inv.exportPath), fmt.Errorf("nothing was exported: %w", err))
	}
	return nil
}
