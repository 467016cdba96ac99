package record

import (
	"github.com/takt/takt/engine/trace"
)

// hasStoppedEarly reports whether p is exhausted, and was interrupted or truncated more than one frame before longest.
func (p *mergeInput) hasStoppedEarly(longest *trace.Frame) bool {
	return p.nextEntry == nil && (p.result == nil || p.result.isInterrupted) && longest.Summary.Span-p.frame.Summary.Span > trace.FrameDuration
}

// findFrameWithMaxSpan returns the current frame of the input whose schedule has covered the most time.
func findFrameWithMaxSpan(inputs []*mergeInput) *trace.Frame {
	longest := &inputs[0].frame
	for _, p := range inputs {
		if p.frame.Summary.Span > longest.Summary.Span {
			longest = &p.frame
		}
	}
	return longest
}

// extendStatsToFrame rescales, in place, the statistics of an input that stopped early, to cover the schedule up to the
// frame longest. The input's unsent items count as skipped in the total, at index 0, because their groups are unknown.
func extendStatsToFrame(stats []trace.Account, longest *trace.Frame) {
	total := &stats[0]
	dueCount := max(longest.Due, total.Due, 1)
	timeFraction := float64(total.Span) / float64(max(longest.Summary.Span, 1))
	itemFraction := float64(total.Due) / float64(dueCount)
	for i := range stats {
		a := &stats[i]
		a.Achieved *= timeFraction
		a.Succeeded *= timeFraction
		a.Delivered *= itemFraction
		a.Span = longest.Summary.Span
	}
	total.Asked = longest.Summary.Asked
	total.Skipped += max(longest.Due-total.Due, 0)
	total.Due = max(longest.Due, total.Due)
}
