package monitor

import (
	"math"
	"testing"
	"time"
)

func TestIntervalRatesAreZeroInIdlePeriod(t *testing.T) {
	const silenceStart, silenceEnd, now = 5 * time.Second, 7 * time.Second, 12 * time.Second
	for _, rate := range []time.Duration{5, 10, 100, 1000} {
		var history History
		for at := time.Duration(0); at < now; at += time.Second / rate {
			if at <= silenceStart || at >= silenceEnd {
				history = history.Append(CumulativeCount{at, history.Count() + 1})
			}
		}
		for _, step := range []time.Duration{time.Millisecond, 70 * time.Millisecond, 400 * time.Millisecond} {
			for i, actual := range history.ComputeIntervalRates(0, step, int(now/step), now) {
				start, end := time.Duration(i)*step, time.Duration(i+1)*step
				silent := start > silenceStart && end <= silenceEnd
				steady := start > time.Second && end <= silenceStart || start > silenceEnd+time.Second/rate
				if silent && actual != 0 || steady && math.Abs(actual/float64(rate)-1) > 0.05 || actual > 1.5*float64(rate) {
					t.Fatalf("%d/s, step %v: got %.1f/s at %v", rate, step, actual, start)
				}
			}
		}
	}
}

func TestIntervalRatesAreSteadyOnDownsampledHistory(t *testing.T) {
	var history History
	for i := range int64(20) {
		history = append(history, CumulativeCount{time.Duration(i) * 500 * time.Millisecond, 500 * i})
	}
	for i, actual := range history.ComputeIntervalRates(2*time.Second, 100*time.Millisecond, 50, 9*time.Second) {
		if math.Abs(actual-1000) > 50 {
			t.Fatalf("interval %d: got %.0f/s, expected 1000/s", i, actual)
		}
	}
}
