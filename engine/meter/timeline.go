package meter

import (
	"time"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
)

// maxTimelineGroups is the maximum number of groups in a timeline.
const maxTimelineGroups = 1 << 17

// A timeline holds all events of a stream, added in any order. When it is full, it merges events into time buckets of
// uniform width.
type timeline struct {
	groups      []eventGroup
	bucketWidth int64 // in ns; 0 until the first downsampling
}

func (t *timeline) add(g eventGroup) {
	t.appendOrMerge(g)
	if len(t.groups) >= maxTimelineGroups {
		t.downsample()
	}
}

func (t *timeline) appendOrMerge(g eventGroup) {
	if n := len(t.groups); n > 0 && t.bucketWidth > 0 && t.groups[n-1].timeNs/t.bucketWidth == g.timeNs/t.bucketWidth {
		t.groups[n-1].timeNs = max(t.groups[n-1].timeNs, g.timeNs)
		t.groups[n-1].count += g.count
		return
	}
	t.groups = append(t.groups, g)
}

// downsample doubles bucketWidth until the timeline is at most half full.
func (t *timeline) downsample() {
	t.groups = sortAndMergeGroups(t.groups)
	for len(t.groups) > maxTimelineGroups/2 {
		t.bucketWidth = max(2*t.bucketWidth, int64(time.Microsecond))
		all := t.groups
		t.groups = all[:0]
		for _, g := range all {
			t.appendOrMerge(g)
		}
	}
}

// buildCumulativeCounts returns the cumulative event count at each time, measured from the earliest event.
func (t *timeline) buildCumulativeCounts() monitor.History {
	t.groups = sortAndMergeGroups(t.groups)
	counts := make(monitor.History, 0, len(t.groups))
	for _, g := range t.groups {
		counts = append(counts, monitor.CumulativeCount{At: min(time.Duration(g.timeNs-t.groups[0].timeNs), rule.Never/2), Count: counts.Count() + g.count})
	}
	return counts
}
