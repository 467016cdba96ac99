package ui

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/stream"
	"github.com/takt/takt/ui/term"
)

// A traceSource is one source of traces for the random-input tests.
type traceSource struct {
	name      string
	newConfig func() Config
}

// runInSession opens the source in a new session, advances 1.5 s, and calls body.
func (source traceSource) runInSession(t *testing.T, body func(testSession)) {
	t.Helper()
	runSession(t, source.newConfig(), func(s testSession) {
		if activePlayback := s.playback(); activePlayback.job != nil && s.Stream == nil {
			activePlayback.job = jobWithTraffic{activePlayback.job}
		}
		s.advanceTime(1500 * time.Millisecond)
		body(s)
	})
}

func listTraceSources(t *testing.T) (sources []traceSource) {
	t.Helper()
	add := func(name string, config Config) {
		sources = append(sources, traceSource{name, func() Config { return config }})
	}
	for _, kind := range kinds.All {
		add("lesson "+string(kind), newConfig(newSettings(t, kind)))
		add("fast lesson "+string(kind), newConfig(newSettings(t, kind, "rate", "5k")))
		add("slow lesson "+string(kind), newConfig(newSettings(t, kind, "rate", "1/h")))
		add("ended lesson "+string(kind), newConfig(newSettings(t, kind, "duration", "300ms")))
	}
	for _, name := range scenarios.ExampleNames(kinds.Overload)[1:] {
		add("example "+name, newConfig(scenarios.MustResolveBuiltin(name)))
	}
	add("overload with no load", newConfig(newSettings(t, kinds.Overload, "rate", "0", "work", "0", "timeout", "off")))
	add("overload collapsed", newConfig(newSettings(t, kinds.Overload, "rate", "80", "work", "40ms", "timeout", "100ms", "stall", "500ms")))
	add("run poll", newConfig(newSettings(t, kinds.Poll, "redis", "redis://queue.invalid", "rate", "5")))
	for _, overrides := range [][]string{
		{"rate", "10"},
		{"rate", "10", "max-qps", "5"},
		{"rate", "400", "max-outstanding", "2", "max-qps", "100", "max-lag", "300ms"},
		{"rate", "max", "max-outstanding", "2", "max-qps", "50"},
		{"rate", "1/m"},
		{"rate", "20", "timeout", "1ms", "duration", "1s"},
	} {
		name := strings.Join(overrides, " ")
		settings := newSettings(t, kinds.Run, append([]string{"target", "sleep:25ms", "duration", "3s"}, overrides...)...)
		add("run "+name, newConfig(settings))
		data := recordRun(t, settings)
		add("recording "+name, newReplayConfig(data))
		if settings.MaxLag > 0 {
			add("truncated recording", newReplayConfig(data[:len(data)/3]))
		}
	}
	for _, log := range []struct{ name, text string }{
		{"empty", ""}, {"one event", formatJSONEvents(1, 0)}, {"one timestamp", formatJSONEvents(300, 0)},
		{"steady", formatJSONEvents(1000, 10*time.Millisecond)}, {"months", formatJSONEvents(300, 7*time.Hour)},
		{"malformed", formatJSONEvents(5, time.Second) + "{\"ts\":\n"},
	} {
		sources = append(sources, traceSource{"stream " + log.name, func() Config { return newStreamConfig(t, log.text) }})
	}
	return append(sources, traceSource{"stream open", func() Config {
		config := newStreamConfig(t, formatJSONEvents(1000, 10*time.Millisecond))
		config.Stream = unfinishedStream{config.Stream}
		return config
	}})
}

// An unfinishedStream is a stream whose input has not ended.
type unfinishedStream struct{ job.Job }

func (s unfinishedStream) Trace() *trace.Trace {
	t := *s.Job.Trace()
	t.Done = false
	return &t
}

// formatJSONEvents returns count JSON lines whose timestamps are gap apart.
func formatJSONEvents(count int, gap time.Duration) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "{\"ts\":%d}\n", 1_700_000_000_000+int64(i)*gap.Milliseconds())
	}
	return text.String()
}

// newStreamConfig returns the dashboard of a log that has been read to its end.
func newStreamConfig(t *testing.T, log string) Config {
	t.Helper()
	config := newConfig(newSettings(t, kinds.Monitor))
	logStream := stream.NewTracingStream(term.Console{}, "log", config.Scenes[0])
	logStream.MeasureInput(strings.NewReader(log), true)
	config.Stream = logStream
	return config
}

// recordRun returns the recording of a run against the synthetic server.
func recordRun(t *testing.T, settings *scenarios.Settings) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.takt")
	synctest.Test(t, func(t *testing.T) {
		writer, err := record.Create(path, record.Header{Duration: settings.Duration, Knobs: settings.Knobs})
		if err != nil {
			t.Fatal(err)
		}
		runner, err := engine.Start(t.Context(), settings.Plan, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := writer.Record(runner); err != nil {
			t.Fatal(err)
		}
	})
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// newReplayConfig returns the dashboard that takt replay opens.
func newReplayConfig(data []byte) Config {
	config := newConfig(scenarios.NewRecordingSettings(record.Header{}))
	config.Recording = &Recording{TargetName: "run.takt", Open: func() (*sim.Model, error) {
		reader, err := record.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return reader.NewReplayModel(), nil
	}}
	return config
}
