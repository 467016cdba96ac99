package stream

import (
	"fmt"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/meter"
	"github.com/takt/takt/ui/report/eventstream"
)

// BeginStream implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) BeginStream(clock events.Clock) {
	windows := meter.WindowConfig{BatchSize: monitor.ParamsOf(s.settings.Knobs).Batch, OnClose: func(engine.Window) {}, TraceBuilder: s.traceBuilder}
	if s.windowWriter != nil {
		windows.Interval = s.options.WindowDuration
		windows.OnClose = s.windowWriter.Add
		windows.SortAll = true
	}
	if s.windowWriter != nil && s.meter != nil && s.meter.Stats().Totals.Windows > 0 {
		_ = s.windowWriter.Flush() // the next BeforeRead call returns any write error
		s.console.PrintNotice("Starting again, " + eventstream.FormatTimeSource(clock.Name) + ".")
	}
	s.meter = meter.New(clock, windows)
	s.firstParseError = ""
	s.clockWarning = ""
	if clock.Ambiguity != "" {
		s.clockWarning = eventstream.FormatTimeSource(clock.Name) + "; " + clock.Ambiguity
	}
}

// ExtendClock implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) ExtendClock(name string, retimedCount int) { s.meter.ExtendClock(name, retimedCount) }

// AddEvent implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) AddEvent(at, line int64) { s.meter.AddEvent(at, line) }

// AddArrivals implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) AddArrivals(at int64, n int) { s.meter.AddArrivals(at, n) }

// AddUntimed implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) AddUntimed() { s.meter.AddUntimed() }

// AddMalformed implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) AddMalformed(line int64, reason string) {
	s.meter.AddMalformed()
	if s.firstParseError == "" {
		s.firstParseError = fmt.Sprintf("line %d: %s", line, reason)
	}
}

// BeforeRead implements [events.Sink]. The caller must hold s.mu.
func (s *Stream) BeforeRead() error {
	if s.windowWriter == nil {
		return nil
	}
	return s.windowWriter.Flush()
}
