package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/report/timeseries"
	"github.com/takt/takt/ui/term"
)

// A runExporter is the CSV or Markdown file of a benchmark. The file is created before the run, so that
// no load is sent if it cannot be written. A nil *runExporter means that there is no export.
type runExporter struct {
	file          *os.File
	csvWriter     *timeseries.Writer // nil for Markdown
	exportedUntil atomic.Int64       // the run time, in nanoseconds, up to which frames have been written
}

// beginRunExport creates the export file. It returns nil unless --export names a CSV or Markdown file.
func (inv *invocation) beginRunExport() (*runExporter, error) {
	if !inv.isTableExport() {
		return nil, nil
	}
	inv.process.SetPhase(term.Running) // in the Running phase, a signal allows cleanup before exit
	file, err := inv.createExportFile()
	if err != nil {
		return nil, err
	}
	e := &runExporter{file: file}
	if inv.exportFormat.extension == ".csv" {
		e.csvWriter = timeseries.NewWriter(file)
	}
	return e, nil
}

// addNewFrames writes the CSV rows for the new frames in t. [runExporter.finish] returns any write error.
func (e *runExporter) addNewFrames(t *trace.Trace) {
	if e.csvWriter != nil {
		_ = e.csvWriter.AddNewFrames(t)
		e.exportedUntil.Store(int64(e.csvWriter.ConsumedUntil()))
	}
}

// consumedUntil returns the run time before which the export no longer needs frames. It is safe for concurrent use.
func (e *runExporter) consumedUntil() time.Duration {
	if e == nil || e.csvWriter == nil {
		return rule.Never
	}
	return time.Duration(e.exportedUntil.Load())
}

// finish completes and closes the export file, and removes the file on error.
func (e *runExporter) finish(result report.Run) (err error) {
	switch {
	case e == nil:
		return nil
	case e.csvWriter != nil:
		err = e.csvWriter.Close()
	default:
		_, err = io.WriteString(e.file, result.Markdown())
	}
	if err := cmp.Or(err, e.file.Close()); err != nil {
		e.discard()
		return fmt.Errorf("nothing was exported: %w", err)
	}
	return nil
}

// discard closes and removes the file.
func (e *runExporter) discard() {
	if e != nil {
		_ = e.file.Close()
		_ = os.Remove(e.file.Name())
	}
}

// An exportingJob wraps a job, and closes only after the job's export has been written.
type exportingJob struct {
	job.Job
	closed chan struct{}
	err    error // the export error; valid after the closed channel is closed
}

// wrapJob returns a job that updates the export every second while j runs. If e is nil, it returns j.
func (e *runExporter) wrapJob(j job.Job, shard rule.Shard) job.Job {
	if e == nil {
		return j
	}
	wrapped := &exportingJob{Job: j, closed: make(chan struct{})}
	go func() {
		defer close(wrapped.closed)
		for done := false; !done; {
			select {
			case <-time.After(time.Second):
			case <-j.Closed():
				done = true
			}
			if t := j.Trace(); done || !t.Done { // the final trace must be added only once
				e.addNewFrames(t)
			}
		}
		wrapped.err = e.finish(report.Run{Trace: j.Trace(), Target: j.Name(), Shard: shard})
	}()
	return wrapped
}

func (j *exportingJob) Closed() <-chan struct{} { return j.closed }
func (j *exportingJob) Err() error              { return cmp.Or(j.Job.Err(), j.err) }

// exportSimulation runs a simulated benchmark, exports it and prints its report.
// It advances in steps shorter than the trace's history, so that no frame is dropped before it is exported.
func (inv *invocation) exportSimulation(s *scenarios.Settings, model *sim.Model) error {
	e, err := inv.beginRunExport()
	if err != nil {
		return err
	}
	t := new(trace.Trace)
	for !t.Done {
		if inv.ctx.Err() != nil {
			e.discard()
			return errors.New("nothing was exported: interrupted")
		}
		t = inv.runModel(model, t.Now+trace.HistoryDuration/2, trace.HistoryDuration)
		e.addNewFrames(t)
	}
	result := report.Run{Trace: s.FailGatesIfNoTarget(t), Target: report.SyntheticTargetName}
	return cmp.Or(e.finish(result), inv.printReport(result))
}
