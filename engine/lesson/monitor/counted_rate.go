package monitor

import "time"

// A gap between events is an idle period if it exceeds both minSilence and silenceGapRatio times the mean inter-arrival
// time.
const minSilence, silenceGapRatio = 200 * time.Millisecond, 10

// An idlePeriod is an interval with no events, much longer than the stream's mean inter-arrival time.
type idlePeriod struct {
	start, end     time.Duration
	nextEntryIndex int     // index of the first history entry after the period; len(History) if there is none
	rateBefore     float64 // events per second
}

// findIdlePeriods returns the idle periods up to now, oldest first. t must have only entries before now.
func (t History) findIdlePeriods(now time.Duration) (periods []idlePeriod) {
	for i, last := range t {
		end, addedCount := now, int64(1)
		if i+1 < len(t) {
			end, addedCount = t[i+1].At, t[i+1].Count-last.Count
		}
		if end-last.At <= minSilence {
			continue
		}
		// A downsampled entry represents many events, so the gap before it is compared per event.
		rate := t.RateAt(last.At + 1)
		if rate > 0 && ((end-last.At).Seconds()*rate > silenceGapRatio*float64(addedCount) || addedCount == 1 && t.RateAt(end) == 0) {
			periods = append(periods, idlePeriod{last.At, end, i + 1, rate})
		}
	}
	return periods
}

// ComputeIntervalRates returns the events per second in each of count intervals of duration step, starting at from. No interval
// ends later than now. Intervals of up to 1 s are smoothed as by [History.RateAt], but never across an idle period,
// during which the rate is 0.
func (t History) ComputeIntervalRates(from, step time.Duration, count int, now time.Duration) []float64 {
	t = t.Before(now)
	var pending []idlePeriod
	if step <= time.Second {
		pending = t.findIdlePeriods(now)
	}
	var latest idlePeriod
	rates := make([]float64, count)
	for i := range rates {
		end := min(from+time.Duration(i+1)*step, now)
		start := end - step
		for len(pending) > 0 && pending[0].start < end {
			latest, pending = pending[0], pending[1:]
		}
		eventCount := float64(t.Before(end).Count() - t.Before(start).Count())
		switch {
		case step > time.Second:
			rates[i] = eventCount / step.Seconds()
		case latest.nextEntryIndex > 0 && latest.end >= start:
			// An interval shorter than the mean inter-arrival time must not report a single event as a rate spike.
			rates[i] = eventCount / max(step.Seconds(), 1/latest.rateBefore)
		default:
			rates[i] = t[latest.nextEntryIndex:].RateAt(end)
		}
	}
	return rates
}
