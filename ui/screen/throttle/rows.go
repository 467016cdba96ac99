package throttle

import (
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
)

// timelineRows holds the items on the timeline and the state needed to draw them.
type timelineRows struct {
	items          []*trace.Item
	isSample       bool // the items are a sample, so scrolling is disabled
	axis           chart.TimeAxis
	columnCauses   []rule.Cause            // the blocking cause in each column
	baselineStarts map[int64]time.Duration // start times in the baseline run, by item number
	drawnCauses    blockingCauseSet        // the causes of the waits drawn so far
}

// selectRows returns the items to draw, at most one per row of c.
func (f *viewModel) selectRows(c chart.Canvas) timelineRows {
	var rows timelineRows
	isShortAxis := f.axis.End()-f.axis.From < time.Duration(c.H/2)*trace.FrameDuration
	if isShortAxis && !f.Trace.Lanes[0].RetainsAllEvents(f.axis.From-trace.FrameDuration, f.At) {
		rows = f.selectLastRetainedRows(c.H)
	} else {
		rows = f.selectSampledRows(c.H)
	}
	if len(rows.items) == 0 {
		rows = f.selectConsecutiveRows(c)
	}
	rows.columnCauses = sampleBlockingCauses(&f.Trace.Lanes[0], rows.axis)
	if g := f.Baseline; g != nil {
		rows.baselineStarts = map[int64]time.Duration{}
		from, to := rows.axis.From, min(g.At, rows.axis.End())
		for item := range g.Trace.Lanes[0].ItemsIn(from, to) {
			if item.Start >= from && item.Start < to {
				rows.baselineStarts[item.N] = item.Start
			}
		}
	}
	return rows
}

// selectLastRetainedRows returns the last items retained from a complete frame, on an axis that ends at the last item.
// This is the fallback for an axis so short that it could contain none of the sampled items of a high-rate run.
func (f *viewModel) selectLastRetainedRows(height int) timelineRows {
	retained := f.Trace.Lanes[0].Items
	end := sort.Search(len(retained), func(i int) bool { return retained[i].End >= f.At.Truncate(trace.FrameDuration) })
	rows := timelineRows{axis: f.axis, isSample: true}
	for i := max(end-height, 0); i < end; i++ {
		rows.items = append(rows.items, &retained[i])
		rows.axis = chart.NewScrollingAxis(retained[i].End+f.axis.ColumnDuration, f.axis.ColumnDuration, f.axis.ColumnCount)
	}
	slices.SortFunc(rows.items, compareItemNumbers)
	return rows
}

// selectSampledRows returns the first item started in each time bucket of the axis, followed by the head of the queue.
// The result is empty unless the rate is too high to distinguish consecutive items.
func (f *viewModel) selectSampledRows(height int) timelineRows {
	lane := &f.Trace.Lanes[0]
	rows := timelineRows{axis: f.axis, isSample: true}
	started := f.state.Started - lane.FrameAt(f.axis.From).Started
	if !isHighRate(f.View) || height < 3 || started < 4*int64(height) {
		return rows
	}
	bucketDuration := max((f.axis.End()-f.axis.From)/time.Duration(height-1), 1)
	firstItems := make([]*trace.Item, height-1) // indexed by bucket, latest first
	for item := range lane.ItemsIn(f.axis.From, f.At) {
		i := int(f.At/bucketDuration - item.Start/bucketDuration)
		if item.Start < f.At && i < len(firstItems) && (firstItems[i] == nil || item.N < firstItems[i].N) {
			firstItems[i] = item
		}
	}
	rows.items = slices.DeleteFunc(firstItems, func(item *trace.Item) bool { return item == nil })
	slices.Reverse(rows.items)
	if len(f.state.waitingItems) > 0 {
		rows.items = append(rows.items, f.state.waitingItems[0])
	}
	return rows
}

// selectConsecutiveRows returns consecutive items around the head of the queue, and marks c as scrollable.
func (f *viewModel) selectConsecutiveRows(c chart.Canvas) timelineRows {
	const maxScrollback = 500 // number of completed items reachable by scrolling
	lane := &f.Trace.Lanes[0]
	var from time.Duration
	ended := sort.Search(len(lane.Items), func(i int) bool { return lane.Items[i].End >= f.At })
	if ended > maxScrollback {
		from = lane.Items[ended-maxScrollback].End
	}
	items := slices.SortedFunc(lane.ItemsIn(from, f.At), compareItemNumbers)
	if f.IsGuided { // a tour hides the items that ended before its current step
		since := f.lastChangeTime()
		items = slices.DeleteFunc(items, func(item *trace.Item) bool { return item.End < since })
	}
	started := sort.Search(len(items), func(i int) bool { return items[i].Start >= f.At })
	last := max(len(items)-c.H, 0)
	defaultFirst := min(max(started-c.H*2/3, 0), last)
	first := min(max(defaultFirst+f.ScrollOffset, 0), last)
	c.MarkZone(chart.Zone{Name: timelineRowsZone, MinValue: -defaultFirst, MaxValue: last - defaultFirst})

	rows := timelineRows{items: items[first:min(first+c.H, len(items))], axis: f.axis}
	var latest time.Duration
	for _, item := range rows.items {
		latest = max(latest, min(item.End, f.At))
	}
	if latest > 0 && (first != defaultFirst || latest < f.axis.From) { // move the axis to the time of these items
		rows.axis = chart.NewScrollingAxis(latest, f.axis.ColumnDuration, f.axis.ColumnCount)
	}
	return rows
}
