package monitor

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A BatchCost is the estimated noise and delay of a batch size on the latest events.
type BatchCost struct {
	Noise              float64 // random variation of a measured rate, as a fraction of that rate
	Delay              time.Duration
	HasNoise, HasDelay bool
}

// EstimateBatchCost estimates the noise and delay of batches of size events, from the events before time at.
func EstimateBatchCost(t *trace.Trace, events History, size int, at time.Duration) (cost BatchCost) {
	// The first window has one gap too few, so its rate is too high. The median needs a few more windows to exclude it.
	const minWindows = 4
	events = events.Before(at)
	measuredSize := min(size, noiseBatchSize)
	if events.Count() < int64(minWindows*measuredSize) {
		return cost
	}
	afterLast := events[len(events)-1].At + 1
	// The delay of every batch size uses the same rate: the latest one measured outside an idle period.
	if events.IsSilentAt(at) || events.RateAt(at) == 0 {
		at = afterLast
	}
	baseDelay, hasDelay := events.EstimateDelayAt(noiseBatchSize, at)
	cost.Delay = time.Duration(min(float64(baseDelay)*float64(size)/noiseBatchSize, float64(rule.Never/2)))
	cost.HasDelay = hasDelay

	// Events with one timestamp were spread evenly, so noise is measurable only between windows that span several
	// timestamps.
	if stream := StreamOf(t); stream != nil {
		const minTimestamps = 3
		for minBatchSize := minTimestamps * stream.Resolution.Seconds() * events.RateAt(afterLast); float64(measuredSize) < minBatchSize; {
			measuredSize *= 2
		}
	}
	if events.Count() >= int64(minWindows*measuredSize) {
		cost.Noise, _, cost.HasNoise = events.estimateScaledNoise(measuredSize, size)
	}
	return cost
}

// FormatNoise returns the noise as an approximate percentage.
func (c BatchCost) FormatNoise() string {
	switch {
	case !c.HasNoise:
		return format.UndefinedText
	case 0 < c.Noise && c.Noise < 0.005:
		return "<1%"
	}
	return fmt.Sprintf("~%.0f%%", 100*c.Noise)
}

// FormatDelay returns the delay as an approximate duration.
func (c BatchCost) FormatDelay() string {
	switch {
	case !c.HasDelay:
		return format.UndefinedText
	case c.Delay > 48*time.Hour:
		return "days"
	}
	return "~" + format.RoundedDuration(c.Delay)
}

// IsSilentAt reports whether the time from the last event to at exceeds both minSilence and silenceGapRatio mean
// inter-arrival times, so that every measured rate is stale.
func (t History) IsSilentAt(at time.Duration) bool {
	t = t.Before(at)
	if len(t) == 0 {
		return false
	}
	last := t[len(t)-1].At
	return at-last > minSilence && (at-last).Seconds()*t.RateAt(last+1) > silenceGapRatio
}
