package meter

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
)

func newTracedMeter(clock string, batch int) (*TraceBuilder, *Meter) {
	builder := NewTraceBuilder(rule.Knobs{Lesson: monitor.Params{Batch: batch}})
	return builder, New(events.Clock{Name: clock}, WindowConfig{BatchSize: batch, OnClose: func(engine.Window) {}, TraceBuilder: builder})
}

func TestTraceTimeAdvancesWhileIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		builder, m := newTracedMeter(events.ArrivalClock, 2)
		for range 20 {
			time.Sleep(100 * time.Millisecond)
			m.AddArrivals(time.Now().UnixNano(), 1)
			m.Tick(time.Now().UnixNano(), 0)
			builder.Update(m.Stats())
		}
		for _, expected := range []float64{10, 0} {
			if trace := builder.Trace(); monitor.EventsOf(&trace.Lanes[0]).RateAt(trace.Now) != expected {
				t.Errorf("at %v the rate is not %v", trace.Now, expected)
			}
			time.Sleep(2 * time.Second)
		}
	})
}

func TestFinalTraceContainsAllUnorderedEvents(t *testing.T) {
	const count = 2 * maxPendingGroups
	builder, m := newTracedMeter("time", 100)
	for n := range int64(count) {
		m.AddEvent(baseEpochNanos+(count-n)*1e6, n+1)
	}
	m.End()
	builder.End(m.Stats(), nil)
	counts := monitor.EventsOf(&builder.Trace().Lanes[0])
	if len(counts) > maxTimelineGroups || counts.Count() != count {
		t.Fatalf("actual %d cumulative counts for %d events", len(counts), counts.Count())
	}
	for _, offset := range []time.Duration{2 * time.Second, 200 * time.Second, 500 * time.Second} {
		if rate := counts.RateAt(offset); rate < 990 || rate > 1010 {
			t.Errorf("at %v the rate is %v", offset, rate)
		}
	}
}

func TestNoiseIsEstimatedAtTimestampResolution(t *testing.T) {
	estimateCost := func(duration, resolution time.Duration) monitor.BatchCost {
		builder, m := newTracedMeter("time", 100)
		random := rand.New(rand.NewPCG(1, 2))
		for offset := time.Duration(0); offset < duration; offset += time.Duration(random.ExpFloat64() * float64(10*time.Millisecond)) {
			m.AddEvent(baseEpochNanos+int64(offset.Truncate(resolution)), 0)
		}
		m.End()
		builder.End(m.Stats(), nil)
		finalTrace := builder.Trace()
		return monitor.EstimateBatchCost(finalTrace, monitor.EventsOf(&finalTrace.Lanes[0]), 100, finalTrace.Now)
	}
	for _, resolution := range []time.Duration{time.Microsecond, time.Second} {
		if cost := estimateCost(5*time.Minute, resolution); cost.Noise < 0.06 || cost.Noise > 0.13 {
			t.Errorf("resolution %v: actual cost %+v; expected noise from 0.06 to 0.13", resolution, cost)
		}
	}
	if cost := estimateCost(8*time.Second, time.Second); cost.HasNoise || !cost.HasDelay {
		t.Errorf("8 distinct timestamps: actual cost %+v; expected a delay and no noise", cost)
	}
}
