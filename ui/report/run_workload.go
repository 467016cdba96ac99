package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
)

// ListRequestStats returns the statistics of each request in the run's mix, or an empty slice if there is no mix.
func ListRequestStats(t *trace.Trace) []trace.Account {
	requestStats := t.Lanes[0].Accounts
	return requestStats[min(1, len(requestStats)):]
}

// A FailureCount counts the items of one request that failed with one outcome. Text is "" if no response was sampled.
type FailureCount struct {
	trace.FailureSample
	Count int64
}

// ListFailures returns the failures of the run in t, most frequent first.
func ListFailures(t *trace.Trace) []FailureCount {
	requestStats := ListRequestStats(t)
	if summary := t.Lanes[0].Head.Summary; len(requestStats) == 0 && summary != nil {
		requestStats = []trace.Account{{Outcomes: summary.Outcomes}}
	}
	var failures []FailureCount
	for _, a := range requestStats {
		for _, o := range a.Outcomes {
			if o.Failed {
				sample := trace.FailureSample{Request: a.Name, Outcome: format.Printable(o.Name), Text: t.Traffic.FindSampleText(a.Name, o.Name)}
				failures = append(failures, FailureCount{sample, o.Count})
			}
		}
	}
	slices.SortStableFunc(failures, func(a, b FailureCount) int { return cmp.Compare(b.Count, a.Count) })
	return failures
}

// A NetworkPhase is one step of a network request, such as the DNS lookup, with the distribution of its duration.
type NetworkPhase struct {
	Name      string
	Durations trace.Distribution
}

// ListPhases returns the phases that have samples, in the order in which they occur. traffic may be nil.
func ListPhases(traffic *trace.Traffic) []NetworkPhase {
	if traffic == nil {
		return nil
	}
	return slices.DeleteFunc([]NetworkPhase{
		{"DNS", traffic.DNS.Distribution()}, {"connect", traffic.Connect.Distribution()},
		{"TLS", traffic.TLS.Distribution()}, {"first byte", traffic.FirstByte.Distribution()},
	}, func(p NetworkPhase) bool { return p.Durations.Count == 0 })
}

// FormatBytes returns n bytes as text with a decimal unit, such as "1.5 MB".
func FormatBytes(n int64) string {
	size := float64(n)
	unit := 0
	names := []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}
	for ; size >= 999.5; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.3g %s", size, names[unit])
}

// formatTraffic returns the lines for the warm-up, the bytes transferred and the resolved addresses.
func (r Run) formatTraffic() (lines string) {
	if w := r.Trace.Warmup; w != nil {
		lines = fmt.Sprintf("warm-up   %s started, %s failed; left out of every other figure\n", format.Integer(w.Started), format.Integer(w.Failed))
	}
	if t := r.Trace.Traffic; len(ListPhases(t)) > 0 {
		lines += fmt.Sprintf("traffic   %s in, %s out, connections opened: %s\n", FormatBytes(t.BytesIn), FormatBytes(t.BytesOut), format.Integer(t.Connections))
		lines += formatAddresses(t.Addresses)
	}
	return lines
}

// formatAddresses returns a line for each of the first addresses that host names resolved to.
func formatAddresses(addresses trace.Addresses) (lines string) {
	const maxLineCount = 8
	for i, a := range addresses {
		if i == maxLineCount {
			return lines + fmt.Sprintf("address   %d more, listed by --json\n", len(addresses)-i)
		}
		lines += fmt.Sprintf("address   %s, connections: %s", a.Address, format.Integer(a.Connections))
		if a.FailedConnects > 0 {
			lines += ", failed connects: " + format.Integer(a.FailedConnects)
		}
		lines += "\n"
	}
	return lines
}

// formatFailures returns a line for each request and failed outcome, with a sample response if r.ShouldShowErrors is set.
func (r Run) formatFailures() string {
	failures := ListFailures(r.Trace)
	if len(failures) == 0 || !r.ShouldShowErrors && len(ListRequestStats(r.Trace)) == 0 {
		return ""
	}
	text := "\n"
	for _, f := range failures {
		text += fmt.Sprintf("%s failed: %s\n", strings.TrimSpace(format.Integer(f.Count)+" "+formatRequestSuffix(f.Request)), f.Outcome)
		if r.ShouldShowErrors && f.Text != "" {
			text += "  " + f.Text + "\n"
		}
	}
	return text
}

func formatRequestSuffix(name string) string {
	if name == "" {
		return ""
	}
	return "of " + name
}

// FindSlowestRequest returns the index of the request whose p90 service time is at least 1.5 times that of every other, or -1.
func FindSlowestRequest(requests []trace.Account) int {
	var highest, secondHighest time.Duration
	slowest := -1
	for i := range requests {
		p90 := requests[i].Service.Percentile(90)
		secondHighest = max(secondHighest, min(highest, p90))
		if p90 > highest {
			highest = p90
			slowest = i
		}
	}
	if secondHighest == 0 || highest < secondHighest*3/2 {
		return -1
	}
	return slowest
}

// FindLongestPhase returns the phase with the highest median duration. phases must not be empty.
func FindLongestPhase(phases []NetworkPhase) NetworkPhase {
	return slices.MaxFunc(phases, func(a, b NetworkPhase) int { return cmp.Compare(a.Durations.P50, b.Durations.P50) })
}
