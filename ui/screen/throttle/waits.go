package throttle

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// blockingCauseSet is a set of blocking causes, indexed by rule.Cause.
type blockingCauseSet [rule.ByGenerator + 1]bool

// drawWaitBar draws item's wait in one row, and returns the column after it and the causes drawn. A wait that has a label
// is at least one column wide.
func (f *viewModel) drawWaitBar(c chart.Canvas, rows *timelineRows, item *trace.Item) (end int, drawn blockingCauseSet) {
	draw := func(x int, cause rule.Cause) {
		drawn[cause] = true
		rows.drawnCauses[cause] = true
		c.SetGlyph(x, 0, selectCauseGlyph(c, cause), blockingCauseStyles[cause])
	}
	from, end := findNearestColumn(rows.axis, item.Due), findNearestColumn(rows.axis, min(item.Start, f.At))
	started := item.Start < f.At
	switch {
	case started && item.BlockedBy == rule.NotHeld:
	case started && from >= end-1 && end > 0:
		cause, _ := f.findDominantBlockingCause(item)
		draw(end-1, cause)
	default:
		for x := from; x < end; x++ {
			draw(x, cmp.Or(rows.columnCauses[x], item.BlockedBy))
		}
	}
	return end, drawn
}

// findDominantBlockingCause returns the cause that blocked a started item for the longest time, and whether both limits blocked
// it.
func (f *viewModel) findDominantBlockingCause(item *trace.Item) (cause rule.Cause, blockedByBoth bool) {
	var timeByCause [rule.ByGenerator + 1]time.Duration
	for blockedPeriod := range f.Trace.Lanes[0].BlockedIntervalsIn(item.Due, item.Start) {
		timeByCause[blockedPeriod.Cause] += blockedPeriod.To - blockedPeriod.From
	}
	slots, window := timeByCause[rule.ByOutstanding], timeByCause[rule.ByQPS]
	switch {
	case slots > window:
		return rule.ByOutstanding, window > 0
	case window > 0:
		return rule.ByQPS, slots > 0
	}
	return item.BlockedBy, false
}

// formatItemLabels returns the alternative labels for item, longest first, and their style. drawn holds the causes
// visible in the item's wait.
func (f *viewModel) formatItemLabels(item *trace.Item, drawn blockingCauseSet) ([]string, theme.Style) {
	if item.Start >= f.At {
		return f.formatQueueHeadLabels(item), blockingCauseStyles[f.state.blockedBy]
	}
	if item.Failed && item.End < f.At {
		return []string{"failed after " + formatElapsed(item.End-item.Start), "failed"}, theme.Wasted
	}
	if item.BlockedBy == rule.NotHeld {
		return nil, theme.Label
	}
	cause, blockedByBoth := f.findDominantBlockingCause(item)
	reason := " for " + f.describeBlockingResource(cause, item.Start-1)
	switch {
	case blockedByBoth && drawn[rule.ByOutstanding] && drawn[rule.ByQPS]:
		reason = " for both limits"
	case blockedByBoth:
		reason = ", mostly" + reason
	}
	wait := formatElapsed(item.Start - item.Due)
	return []string{"waited " + wait + reason, wait + reason, "waited " + wait}, theme.Label
}

// formatQueueHeadLabels returns the alternative labels that state what item is waiting for, or nil if item is not the
// head of the queue.
func (f *viewModel) formatQueueHeadLabels(item *trace.Item) []string {
	cause := f.state.blockedBy
	if cause == rule.NotHeld || len(f.state.waitingItems) == 0 || f.state.waitingItems[0].N != item.N {
		return nil
	}
	requirement := "needs " + f.describeBlockingResource(cause, f.At)
	if cause == rule.ByOutstanding && f.state.quota.isExhausted() {
		return []string{"next, " + requirement + " and " + f.describeBlockingResource(rule.ByQPS, f.At), "next, needs both", "next"}
	}
	return []string{"next, " + requirement, requirement, "next"}
}
