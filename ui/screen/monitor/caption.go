package monitor

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/ui/report/eventstream"
)

// formatCaption describes the stream's summary, anomalies or latest sample.
func (m *viewModel) formatCaption() string {
	switch s := monitor.StreamOf(m.Trace); {
	case m.hasEnded:
		return "The stream has ended: " + eventstream.FormatSummary(*s)
	case s != nil && eventstream.FormatAnomalies(*s) != "":
		return eventstream.FormatAnomalies(*s)[1:] + " " + m.describeLatestSample()
	}
	return m.describeLatestSample()
}

// describeLatestSample explains the latest sample of the selected batch size.
func (m *viewModel) describeLatestSample() string {
	if s := monitor.StreamOf(m.Trace); len(m.events) == 0 && s != nil && s.Backlog > 0 {
		return "The events so far came all at once, and have no times. The rate starts with the next."
	}
	if len(m.events) == 0 {
		return "Waiting for the first event."
	}
	fillText := format.Count(m.events.OpenBatchAt(m.batchSize, m.At).Count) + " of " + format.Plural(int64(m.batchSize), "event")
	window, closed := findLatestWindow(m.events, m.batchSize)
	measuredRate, defined := window.Throughput()
	trueRate, known := monitor.ScheduledRateAt(&m.Trace.Lanes[0], m.At-1)
	cost := m.estimateBatchCost(m.batchSize)
	switch idleDuration := m.At - m.events[len(m.events)-1].At; {
	case m.events.RateAt(m.At) == 0 && idleDuration >= time.Second, known && trueRate == 0:
		return fmt.Sprintf("Silence for %s. The open window holds %s, and no reading comes until it fills.", format.RoundedDuration(idleDuration), fillText)
	case !closed || !cost.HasNoise:
		return "The open window holds " + fillText + ". A reading comes each time that it fills."
	case known && defined && m.hasRateChangedSince(window.Start, trueRate):
		return fmt.Sprintf("The true rate is now %s, but the last reading says %s. A reading is right only once a whole window has filled at the new rate.",
			format.Rate(trueRate), format.Rate(measuredRate))
	}
	return fmt.Sprintf("With a batch of %s, a reading comes every %s, and chance moves it by %s. %s",
		format.Count(int64(m.batchSize)), cost.FormatDelay(), cost.FormatNoise(), m.describeLargerBatch())
}

// describeLargerBatch describes the effect of a larger batch size. Lower noise is mentioned only if the displayed noise
// values decrease.
func (m *viewModel) describeLargerBatch() string {
	noiseFalls, noiseRises := false, false
	for i := 1; i < len(m.visibleSeries); i++ {
		smaller, larger := m.estimateBatchCost(m.visibleSeries[i-1].batchSize), m.estimateBatchCost(m.visibleSeries[i].batchSize)
		if smaller.HasNoise && larger.HasNoise && smaller.FormatNoise() != larger.FormatNoise() {
			noiseFalls = noiseFalls || larger.Noise < smaller.Noise && m.visibleSeries[i].batchSize > m.batchSize
			noiseRises = noiseRises || larger.Noise > smaller.Noise
		}
	}
	if noiseFalls && !noiseRises {
		return "A larger batch is calmer, and later."
	}
	return "A larger batch reports later."
}

// hasRateChangedSince reports whether the true rate at earlierTime differs from trueRate by more than a factor of 1.5.
func (m *viewModel) hasRateChangedSince(earlierTime time.Duration, trueRate float64) bool {
	earlierRate, _ := monitor.ScheduledRateAt(&m.Trace.Lanes[0], earlierTime)
	return max(earlierRate, trueRate) > 1.5*min(earlierRate, trueRate)
}
