package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report/eventstream"
)

var throttleReporter = Reporter{Kind: kinds.Throttle, Simulate: simulateThrottle, RetainsItems: true}

// Throttle is the report of a throttle lesson.
type Throttle struct {
	Trace *trace.Trace
	Items []trace.Item // every item, ordered by number
}

// Text implements [Report]. It returns a timeline with one row per item.
func (t Throttle) Text() string {
	const maxRows, maxColumns = 200, 60
	if len(t.Items) == 0 {
		return "No item came due in " + format.Duration(t.Trace.Now) + ".\n"
	}
	items := t.Items[:min(len(t.Items), maxRows)]
	axis := chart.TimeAxis{ColumnCount: maxColumns + 1}
	for _, item := range items {
		axis.ColumnDuration = max(axis.ColumnDuration, item.End/maxColumns, 1)
	}
	axis.ColumnDuration = chart.RoundUpDuration(axis.ColumnDuration)
	width := 0
	for _, item := range items {
		width = max(width, axis.Column(item.End)+2)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "One column is %s.\n\n", format.Duration(axis.ColumnDuration))
	for _, item := range items {
		due, start := axis.Column(item.Due), axis.Column(item.Start)
		bar := strings.Repeat(" ", due) + strings.Repeat(".", start-due) + strings.Repeat("*", max(1, axis.Column(item.End)-start)) + "!"
		fmt.Fprintf(&text, "#%-4d%-*s starts at %s", item.N, width, bar, format.Duration(item.Start))
		if item.BlockedBy != rule.NotHeld {
			fmt.Fprintf(&text, ", held %s by %s", format.Duration(item.Start-item.Due), t.formatBlockingCauses(item))
		}
		text.WriteByte('\n')
	}
	if omittedCount := len(t.Items) - len(items); omittedCount > 0 {
		fmt.Fprintf(&text, "and %s more, which --json lists\n", format.Integer(int64(omittedCount)))
	}
	s := t.Trace.Lanes[0].Head.Summary
	fmt.Fprintf(&text, "\n. throttled   * running   ! complete\nPeaks: %d running at once, %d started in one %s window. Longest wait: %s.\n",
		s.PeakRunning, s.PeakInWindow, format.ExactDuration(t.Trace.KnobsAt(t.Trace.Now).Window), format.Duration(s.Lag.Max))
	if k := t.Trace.KnobsAt(t.Trace.Now); throttle.ParamsOf(k).Limiter != rule.SlidingWindow && k.QPS > 0 && s.PeakInWindow > k.QPS {
		fmt.Fprintf(&text, "That is over the max QPS of %d: the %s limiter does not bound every window.\n", k.QPS, throttle.ParamsOf(k).Limiter)
	}
	return text.String()
}

// formatBlockingCauses returns the names of the limits that blocked item, in order of first occurrence.
func (t Throttle) formatBlockingCauses(item trace.Item) string {
	var causes []string
	for interval := range t.Trace.Lanes[0].BlockedIntervalsIn(item.Due, item.Start) {
		if !slices.Contains(causes, interval.Cause.String()) {
			causes = append(causes, interval.Cause.String())
		}
	}
	return cmp.Or(strings.Join(causes, " and "), item.BlockedBy.String())
}

// JSON implements [Report].
func (t Throttle) JSON() ([]byte, error) {
	s := t.Trace.Lanes[0].Head.Summary
	// The JSON is appended directly, one line per item, because there can be a million items.
	text := fmt.Appendf(nil, "{\n  \"peak_running\": %d,\n  \"peak_in_window\": %d,\n  \"items\": [", s.PeakRunning, s.PeakInWindow)
	for i, item := range t.Items {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n    {\"n\": %d", item.N)
		text = eventstream.AppendMillis(append(text, `, "due_ms": `...), int64(item.Due))
		text = eventstream.AppendMillis(append(text, `, "start_ms": `...), int64(item.Start))
		text = eventstream.AppendMillis(append(text, `, "end_ms": `...), int64(item.End))
		if item.BlockedBy == rule.NotHeld {
			text = append(text, `, "held_by": null}`...)
		} else {
			text = fmt.Appendf(text, `, "held_by": "%s"}`, item.BlockedBy)
		}
	}
	return append(text, "\n  ]\n}\n"...), nil
}

func simulateThrottle(s Simulation) error {
	var r Throttle
	r.Trace = s.Run(throttle.NewItemModel(s.Plan, func(item trace.Item) { r.Items = append(r.Items, item) }))
	slices.SortFunc(r.Items, func(a, b trace.Item) int { return cmp.Compare(a.N, b.N) })
	return s.PrintReport(r)
}
