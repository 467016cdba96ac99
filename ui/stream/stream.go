// Package stream measures a real stream of events, for standard output or for the dashboard.
package stream

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/meter"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/eventstream"
	"github.com/takt/takt/ui/term"
)

// tickInterval is the maximum delay before a finished window of a live stream is printed.
const tickInterval = 20 * time.Millisecond

// A Stream measures the events in an input. It is an [events.Sink] for the reader, and a [job.Job] for the dashboard.
type Stream struct {
	job.Base
	traceBuilder *meter.TraceBuilder // builds the trace; nil if the stream is printed
	console      term.Console
	inputName    string
	settings     *scenarios.Settings
	options      kinds.MonitorOptions
	now          func() int64 // the wall clock, in Unix nanoseconds
	closed       chan struct{}
	markClosed   func() // closes the closed channel; idempotent

	// mu guards the fields below. Measure holds mu except while blocked on input, which avoids locking for each event.
	mu              sync.Mutex
	meter           *meter.Meter
	windowWriter    *eventstream.WindowWriter // nil unless windows are printed
	waitTimer       waitTimer
	clockWarning    string // describes an ambiguous time source
	firstParseError string // the line number and the error of the first malformed event
	printedWarnings map[string]bool
	hasInputEnded   bool
	err             error
}

func newStream(console term.Console, name string, settings *scenarios.Settings, traceBuilder *meter.TraceBuilder, windowWriter *eventstream.WindowWriter) *Stream {
	s := &Stream{
		traceBuilder: traceBuilder, console: console, inputName: name, settings: settings, options: kinds.MonitorOptionsOf(&settings.Config),
		windowWriter: windowWriter, now: events.NewWallClock(), closed: make(chan struct{}), printedWarnings: map[string]bool{},
	}
	s.markClosed = sync.OnceFunc(func() { close(s.closed) })
	s.BeginStream(events.Clock{Name: events.ArrivalClock})
	return s
}

// NewPrintingStream returns a stream that writes each finished window to standard output, unless settings select only the summary.
func NewPrintingStream(console term.Console, name string, settings *scenarios.Settings, asJSON bool) *Stream {
	if kinds.MonitorOptionsOf(&settings.Config).SummaryOnly {
		return newStream(console, name, settings, nil, nil)
	}
	return newStream(console, name, settings, nil, eventstream.NewWindowWriter(os.Stdout, asJSON))
}

// NewTracingStream returns a stream that builds a trace for the dashboard.
func NewTracingStream(console term.Console, name string, settings *scenarios.Settings) *Stream {
	return newStream(console, name, settings, meter.NewTraceBuilder(settings.Knobs), nil)
}

// MeasureInput reads events from in until EOF or an error. If isRegularFile is true, the input is never treated as live.
func (s *Stream) MeasureInput(in io.Reader, isRegularFile bool) {
	defer s.markClosed()
	go s.tickUntilClosed(isRegularFile)
	s.mu.Lock()
	defer s.mu.Unlock()
	options := s.options.Events
	options.Now = s.now
	options.FormatError = func(settingErr *input.Error) string { return s.settings.AddErrorLocation(settingErr).Error() }
	err := events.Read(unlockingReader{in, s}, options, s)
	s.hasInputEnded = true
	if _, isSettingErr := errors.AsType[*input.Error](err); isSettingErr {
		s.meter = meter.New(events.Clock{}, meter.WindowConfig{TraceBuilder: s.traceBuilder}) // discards what was measured with the invalid setting
	}
	s.meter.End()
	statistics := s.meter.Stats()
	if err == nil && statistics.Totals.Events == 0 && statistics.NoTimestampCount > 0 && statistics.MalformedCount == 0 {
		err = input.Errorf(input.Time, "must name a field that the events have: none has %q", statistics.Clock)
	}
	if sortErr := s.meter.Err(); err == nil && sortErr != nil {
		err = fmt.Errorf("cannot sort the events in a temporary file, so the windows are incomplete: %w", sortErr)
	}
	s.err = s.settings.AddErrorLocation(err)
	if s.err != nil && !term.IsClosedPipe(s.err) {
		s.err = fmt.Errorf("%s: %w", s.inputName, s.err)
	}
	if s.traceBuilder != nil {
		s.traceBuilder.End(statistics, s.err)
	}
}

func (s *Stream) tickUntilClosed(isRegularFile bool) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
			s.handleTick(isRegularFile)
		}
	}
}

// handleTick advances the meter's clock and publishes its results, because the next event may never arrive.
func (s *Stream) handleTick(isRegularFile bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasInputEnded {
		return
	}
	if !isRegularFile {
		now := s.now()
		s.meter.Tick(now, s.waitTimer.totalAt(now))
	}
	if s.traceBuilder != nil {
		s.traceBuilder.Update(s.meter.Stats())
		return
	}
	if s.meter.IsLive() {
		s.printNewWarnings()
	}
	s.err = s.BeforeRead()
	if s.err != nil {
		s.markClosed()
	}
}

// printNewWarnings prints the clock warning and the first malformed event, each once. The caller must hold s.mu.
func (s *Stream) printNewWarnings() {
	for _, warning := range []string{s.clockWarning, s.firstParseError} {
		if warning != "" && !s.printedWarnings[warning] {
			s.printedWarnings[warning] = true
			s.console.PrintError(errors.New(s.inputName + ": " + warning))
		}
	}
}

// Name returns the name of the input.
func (s *Stream) Name() string { return s.inputName }

// Capabilities implements [job.Job]. takt only observes a stream, so only its measurement can change.
func (s *Stream) Capabilities() job.Capabilities { return job.Capabilities{CanChangeMeasurement: true} }

// Trace returns the latest trace. The stream must come from [NewTracingStream].
func (s *Stream) Trace() *trace.Trace { return s.traceBuilder.Trace() }

// Apply changes the batch size. The stream must come from [NewTracingStream].
func (s *Stream) Apply(change rule.Change) time.Duration { return s.traceBuilder.Apply(change) }

// Closed returns a channel that is closed when the input has ended or the output has failed.
func (s *Stream) Closed() <-chan struct{} { return s.closed }

// PrintSummary prints the final summary, and reports whether the input had a malformed event. s.mu stays locked
// afterwards, so that a blocked read cannot add output after the summary.
func (s *Stream) PrintSummary() (hasMalformedEvent bool, err error) {
	s.mu.Lock()
	s.meter.End()
	statistics := s.meter.Stats()
	err = cmp.Or(s.err, s.BeforeRead())
	if term.IsClosedPipe(err) || err != nil && statistics.Totals.Events == 0 {
		return false, err
	}
	s.printNewWarnings()
	switch {
	case s.options.SummaryOnly:
		err = cmp.Or(err, eventstream.WriteSummaryJSON(os.Stdout, statistics))
	case s.traceBuilder != nil:
		s.traceBuilder.End(statistics, s.err)
		s.console.PrintNotice(eventstream.FormatSummary(*monitor.StreamOf(s.Trace())))
	default:
		s.console.PrintNotice(eventstream.FormatSummary(statistics))
	}
	return s.firstParseError != "", err
}
