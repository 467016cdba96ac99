// Package timeseries exports a benchmark as CSV, with one row per second.
package timeseries

import (
	"io"
	"time"

	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report/table"
)

// A Writer writes a run as CSV, with one row per second. It buffers only the current second.
type Writer struct {
	out           *table.CSVWriter
	currentSecond int64       // the index of the current second, from 0
	previousFrame trace.Frame // the last frame of the previous second
	latestFrame   trace.Frame

	latencies []*trace.Latencies
	// Version 1 frames have no histograms, so these are filled from the frames' items.
	responseTimes, serviceTimes trace.Collector
}

var columnKeys = []string{
	"second", "due", "started", "skipped", "ok", "failed", "cancelled", "backlog", "in_flight",
	"response_mean_ms", "response_p50_ms", "response_p90_ms", "response_p99_ms", "response_max_ms",
	"service_mean_ms", "service_p50_ms", "service_p90_ms", "service_p99_ms", "service_max_ms",
}

// NewWriter returns a Writer that has written the CSV header to out.
func NewWriter(out io.Writer) *Writer {
	var columns []table.Column
	for _, key := range columnKeys {
		columns = append(columns, table.Column{Key: key})
	}
	return &Writer{out: table.NewCSVWriter(out, columns)}
}

// AddFrame adds the next frame of the run. items are used only if f has no histograms, and may be nil.
func (w *Writer) AddFrame(f trace.Frame, items []trace.Item) {
	for f.At > time.Duration(w.currentSecond+1)*time.Second {
		w.writeRow()
	}
	w.latestFrame = f
	if f.Latencies != nil {
		w.latencies = append(w.latencies, f.Latencies)
		return
	}
	for _, item := range items {
		if !item.Failed {
			w.responseTimes.Add(item.End - item.Due)
			w.serviceTimes.Add(item.End - item.Start)
		}
	}
}

// AddNewFrames adds the frames of the live trace t that w has not yet seen, and flushes the completed rows.
func (w *Writer) AddNewFrames(t *trace.Trace) error {
	if t.Warming {
		return nil
	}
	lane := &t.Lanes[0]
	for _, f := range lane.FramesIn(w.latestFrame.At, t.Now) {
		w.AddFrame(f, nil)
	}
	if t.Done {
		w.AddFrame(lane.Head, nil)
	}
	return w.out.Flush()
}

// ConsumedUntil returns the end time of the last frame added.
func (w *Writer) ConsumedUntil() time.Duration { return w.latestFrame.At }

// Close writes the last row, unless it covers a partial second with no activity, and flushes the output.
func (w *Writer) Close() error {
	if w.latestFrame.Counts != w.previousFrame.Counts || w.latestFrame.At == time.Duration(w.currentSecond+1)*time.Second {
		w.writeRow()
	}
	return w.out.Flush()
}

func (w *Writer) writeRow() {
	current, previous := w.latestFrame, w.previousFrame
	row := []table.Cell{
		table.Count(w.currentSecond), table.Count(current.Due - previous.Due), table.Count(current.Started - previous.Started), table.Count(current.Skipped - previous.Skipped),
		table.Count(current.OK - previous.OK), table.Count(current.Failed - previous.Failed), table.Count(current.Cancelled - previous.Cancelled),
		table.Count(current.Backlog()), table.Count(current.Running()),
	}
	latencies := trace.MergeLatencies(w.latencies)
	for _, h := range []trace.Histogram{latencies.Response.Merge(w.responseTimes.Snapshot()), latencies.Service.Merge(w.serviceTimes.Snapshot())} {
		if d := h.Distribution(); d.Count > 0 && d.Count == current.OK-previous.OK {
			row = append(row, table.Duration(d.Mean), table.Duration(d.P50), table.Duration(d.P90), table.Duration(d.P99), table.Duration(d.Max))
		}
	}
	w.out.WriteRow(row...)
	*w = Writer{out: w.out, currentSecond: w.currentSecond + 1, previousFrame: current, latestFrame: current, latencies: w.latencies[:0]}
}
