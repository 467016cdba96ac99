package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// FormatEndStatus returns whether the run in t finished or was interrupted, and names the first gate that failed.
func FormatEndStatus(t *trace.Trace) string {
	status := "Finished."
	if t.Interrupted {
		status = "Interrupted."
	}
	for _, v := range t.Verdicts {
		if v.Failed {
			return status + " Gate " + v.Gate + " failed."
		}
	}
	return status
}

// FormatConclusion returns sentences that state the rate achieved by frame f, and what limited it. k holds the run's limits.
func FormatConclusion(f trace.Frame, k rule.Knobs) string {
	s := f.Summary
	var failures string
	for _, o := range s.Outcomes {
		if o.Failed {
			failures = fmt.Sprintf("%s failed, most often with %s.", format.Count(f.Failed), o.Name)
			break
		}
	}
	if f.OK == 0 && f.Cancelled > 0 {
		failures += fmt.Sprintf(" %s had no answer yet when the run was stopped.", format.Count(f.Cancelled))
	}
	if f.OK == 0 {
		return strings.TrimSpace("Nothing succeeded. " + strings.TrimSpace(failures))
	}
	isUnderDelivered := s.Succeeded < 0.97*s.Achieved*float64(f.OK)/float64(f.OK+f.Failed)
	var text string
	switch {
	case s.Asked == 0 && s.LimitedBy == rule.ByFeed:
		text = fmt.Sprintf("It reached %s, limited by %s.", format.Rate(s.Achieved), describeLimit(s.LimitedBy, k))
	case s.Asked == 0 && s.LimitedBy == rule.NotHeld:
		text = fmt.Sprintf("Flat out, %s succeeded, with a response p99 of %s.", format.Rate(s.Succeeded), format.Duration(s.Response.P99))
	case s.Asked == 0:
		text = fmt.Sprintf("It reached %s, and skipped %s on the way, limited by %s.", format.Rate(s.Achieved), format.Count(f.Skipped), describeLimit(s.LimitedBy, k))
	case s.LimitedBy != rule.NotHeld:
		text = fmt.Sprintf("It reached %s of the %s asked, limited by %s.", format.Rate(s.Achieved), formatTargetRate(s), describeLimit(s.LimitedBy, k))
	case isUnderDelivered && f.Cancelled > 0:
		text = fmt.Sprintf("It sent %s, but successes came back at only %s: %s had no answer yet when the run was stopped.",
			format.Rate(s.Achieved), format.Rate(s.Succeeded), format.Count(f.Cancelled))
	case s.Delivered < 0.99 && f.Skipped > 0:
		text = fmt.Sprintf("It reached %s of the %s asked, and never sent %s.", format.Rate(s.Achieved), formatTargetRate(s), format.Plural(f.Skipped, "request"))
	case isUnderDelivered:
		text = fmt.Sprintf("It sent %s, but successes came back at only %s. The target did not keep up, so the response p99 of %s depends on the run's length.",
			format.Rate(s.Achieved), format.Rate(s.Succeeded), format.Duration(s.Response.P99))
	case IsDelayedByGenerator(s):
		text = fmt.Sprintf("It made %s, but the generator (takt itself) fell up to %s behind, through no fault of the target. That raised the response p99 to %s; the service p99 is %s.",
			format.Rate(s.Achieved), format.Duration(s.GeneratorLag), format.Duration(s.Response.P99), format.Duration(s.Service.P99))
	case s.Response.P99 >= 3*s.Service.P99 && s.Response.P99 >= 20*time.Millisecond:
		text = fmt.Sprintf("It made %s, but fell behind on the way: at p99 users would wait %s, though service time says %s.",
			format.Rate(s.Achieved), format.Duration(s.Response.P99), format.Duration(s.Service.P99))
	case f.Failed > 0:
		text = fmt.Sprintf("It sent %s, of which %s succeeded, with a response p99 of %s.",
			format.Rate(s.Achieved), format.Rate(s.Succeeded), format.Duration(s.Response.P99))
	default:
		text = fmt.Sprintf("It kept to %s, with a response p99 of %s and a service p99 of %s.",
			format.Rate(s.Achieved), format.Duration(s.Response.P99), format.Duration(s.Service.P99))
	}
	if sampledRate, isDifferent := s.Drawn(); isDifferent {
		text += fmt.Sprintf(" By chance the Poisson arrivals drew %s, not the %s asked; a longer run comes closer.", format.Rate(sampledRate), formatTargetRate(s))
	}
	if isEverySuccessRedirect(s.Outcomes) {
		text += " Every success was a redirect, which takt does not follow."
	}
	return strings.TrimSpace(text + " " + failures)
}

// IsDelayedByGenerator reports whether the generator's own lag explains most of a large gap between the response and service p99.
func IsDelayedByGenerator(s *trace.Summary) bool {
	const minGap = 10 * time.Millisecond
	gap := s.Response.P99 - s.Service.P99
	return gap >= max(minGap, s.Service.P99/4) && s.GeneratorLag >= gap/2
}

// describeLimit returns a noun phrase for the limit that cause identifies.
func describeLimit(cause rule.Cause, k rule.Knobs) string {
	switch cause {
	case rule.ByOutstanding:
		if k.Outstanding == 0 {
			return "takt's own cap on outstanding items"
		}
		return fmt.Sprintf("max outstanding (%d): every slot was waiting for the target", k.Outstanding)
	case rule.ByFeed:
		return "the feed: its rows came too slowly, through no fault of the target"
	case rule.ByQPS:
		return fmt.Sprintf("max qps (%d in any %s)", k.QPS, format.ExactDuration(k.Window))
	}
	return "the generator: takt itself fell behind, not the target"
}

// isEverySuccessRedirect reports whether every successful outcome is an HTTP redirect. Status 304 is not a redirect.
func isEverySuccessRedirect(outcomes trace.Outcomes) bool {
	return !slices.ContainsFunc(outcomes, func(o trace.OutcomeCount) bool {
		return !o.Failed && !slices.Contains([]string{"300", "301", "302", "303", "307", "308"}, o.Name)
	}) && len(outcomes) > 0
}

// formatHTTP2Hint returns a sentence if the server closed every connection without sending a byte.
func formatHTTP2Hint(traffic *trace.Traffic) string {
	hasHint := func(sample trace.FailureSample) bool { return strings.Contains(sample.Text, trace.HTTP2Hint) }
	if traffic == nil || traffic.BytesIn > 0 || !slices.ContainsFunc(traffic.Samples, hasHint) {
		return ""
	}
	return " The server closed its connections without a response; " + trace.HTTP2Hint + "."
}

// formatDiagnosticNotes returns diagnostic sentences on the slowest request, the longest network phase and HTTP/2, each with a
// leading space.
func (r Run) formatDiagnosticNotes() (text string) {
	requests := ListRequestStats(r.Trace)
	const minSuccessCount = 10 // with fewer successes, one slow connection could decide the ranking
	if i := FindSlowestRequest(requests); i >= 0 && requests[i].OK >= minSuccessCount {
		text = fmt.Sprintf(" The slowest request is %s, with a service p90 of %s.", requests[i].Name, P90.Format(requests[i].Service.Distribution()))
	}
	const minPhaseDuration = 20 * time.Millisecond
	if phases := ListPhases(r.Trace.Traffic); len(phases) > 1 {
		if longest := FindLongestPhase(phases); longest != phases[len(phases)-1] && longest.Durations.P50 >= minPhaseDuration {
			text += fmt.Sprintf(" On a new connection the longest phase is %s, at %s.", longest.Name, format.Duration(longest.Durations.P50))
		}
	}
	return text + formatHTTP2Hint(r.Trace.Traffic)
}
