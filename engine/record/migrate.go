package record

import (
	"time"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/trace"
)

// A rateMigration converts the success rates in a recording older than revision 1, from the rate at which the successful
// items were due to the rate at which they completed. Each success is assumed to complete at the end of its frame.
type rateMigration struct {
	delivery         recorder.GoodputEstimator
	pausedDuration   time.Duration
	hasScheduleEnded bool // the schedule has ended
}

// apply migrates e in place. previous is the frame before e.
func (m *rateMigration) apply(e *frameEntry, previous trace.Frame) {
	f := &e.frame
	s := f.Summary
	if f.TargetRate > 0 {
		m.pausedDuration = f.At - s.Span
		m.hasScheduleEnded = false
		m.delivery.RecordScheduleEnd(f.At, 0) // reopens the delivery window after a pause
	} else if !m.hasScheduleEnded { // the schedule has ended or is paused
		m.hasScheduleEnded = true
		m.delivery.RecordScheduleEnd(previous.At-m.pausedDuration, s.Span)
	}
	now := f.At - m.pausedDuration
	if f.Latencies != nil {
		for latency, count := range f.Latencies.Response.All() {
			m.delivery.RecordSuccesses(now-latency, now, count)
		}
	} else if f.OK > previous.OK {
		m.delivery.RecordSuccesses(now-f.MaxResponseTime, now, f.OK-previous.OK)
	}
	maxRate := m.delivery.EstimateMaxRate(now, s.Span, s.Response, f.CountExcessInFlight() > 0)
	if s.Asked == 0 || maxRate >= s.Succeeded {
		return // at an unlimited rate, the recorded value is already the completion rate
	}
	for i := range e.stats {
		e.stats[i].Succeeded *= maxRate / s.Succeeded
	}
	s.Succeeded = maxRate
}
