package bench

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/report"
	"github.com/takt/takt/ui/theme"
)

// formatCaption describes the most important condition of the run at the cursor.
func (b *viewModel) formatCaption() string {
	f := &b.frame
	atLatestTime := b.At >= b.Trace.Now
	switch {
	case !b.IsVisible(responseLane):
		return "Each request is timed from when it was sent. By that clock the run's p99 is " + report.P99.Format(b.summary.Service) + "."
	case b.hasEnded && b.lacksHistograms:
		return report.FormatEndStatus(b.Trace) + " The whole run had a response p99 of " + report.P99.Format(b.summary.Response) + "."
	case b.hasEnded:
		return report.FormatEndStatus(b.Trace) + " " + report.FormatConclusion(*f, b.Knobs())
	case atLatestTime && b.IsLoadPaused:
		return "The load is paused. The schedule stands still, so no debt builds up and no burst will follow. Space lets it go."
	case atLatestTime && b.Trace.Draining:
		return fmt.Sprintf("Nothing more will start. Waiting for %s in flight to finish.", format.Plural(f.Running(), "request"))
	case b.Trace.Warming:
		return "Warming up. These requests are counted apart: the clock and every figure start again when the run itself does."
	case f.ScheduleLag >= lagThreshold:
		return fmt.Sprintf("%s queued, and the first has waited %s%s. Users feel that wait; the server's clock starts only when a request is sent.",
			format.Plural(f.Backlog(), "request"), format.RoundedDuration(f.ScheduleLag), b.describeBlockingCause())
	case b.hasHungRequest():
		return fmt.Sprintf("The oldest of %s in flight has had no answer for %s. No percentile counts it until it ends.",
			format.Plural(f.Running(), "request"), format.RoundedDuration(b.oldestPendingAge))
	case f.Ended() == 0:
		return fmt.Sprintf("Nothing has come back yet, with %s in flight.", format.Plural(f.Running(), "request"))
	case b.recentStats.Failed > 0:
		return fmt.Sprintf("In the %s, %s of %s failed. The run's commonest failure is %s.%s",
			b.formatRecentWindowLabel(), format.Count(b.recentStats.Failed), format.Plural(b.recentStats.Ended(), "request"), b.findMostFrequentFailure(), b.formatErrorsHint())
	case b.recentStats.OK == 0:
		return "No request has ended in the " + b.formatRecentWindowLabel() + "."
	}
	return b.formatSteadyStateCaption()
}

// formatErrorsHint returns a sentence that points to the errors page, or "" if that page is open or has no responses.
func (b *viewModel) formatErrorsHint() string {
	if b.Page == errorsPage || !hasNetworkStats(b.View) || b.IsReplay {
		return ""
	}
	return " Press v until the errors view shows what was said."
}

// describeBlockingCause returns a phrase that names what the queued requests are waiting for, or "" if that is
// unknown.
func (b *viewModel) describeBlockingCause() string {
	switch b.lane.BlockingCauseAt(b.At) {
	case rule.ByOutstanding:
		return " for a slot"
	case rule.ByQPS:
		return " for max qps"
	case rule.ByGenerator:
		return " for takt itself"
	}
	return ""
}

// formatSteadyStateCaption describes the recent latency of a run with no backlog or recent failures.
func (b *viewModel) formatSteadyStateCaption() string {
	text := fmt.Sprintf("In the %s, 99 in 100 were answered within %s.", b.formatRecentWindowLabel(), format.RoundedDuration(b.responseTimes.P99))
	if b.lacksHistograms {
		text = fmt.Sprintf("In the %s, the slowest answer took %s.", b.formatRecentWindowLabel(), format.RoundedDuration(b.responseTimes.Max))
	}
	switch response, service := b.summary.Response.P99, b.summary.Service.P99; {
	case response >= lagThreshold && report.IsDelayedByGenerator(b.summary):
		return fmt.Sprintf("%s The run's p99 is %s because takt itself fell behind; the server's is %s.",
			text, format.Duration(response), format.Duration(service))
	case response >= 3*service && response >= lagThreshold:
		return fmt.Sprintf("%s Over the whole run users' p99 is %s, yet the server's is %s: it never sees the queue.",
			text, format.Duration(response), format.Duration(service))
	case b.AcceptsChange("stall", "2s") && !b.HasCaption:
		return text + " Press s to freeze the server, and watch what users wait part from what the server sees."
	}
	return text
}

// drawStatus draws the run's progress, or its gate verdicts once it has ended, and removes those rows from the bottom
// of c.
func (b *viewModel) drawStatus(c *chart.Canvas) {
	if b.hasEnded {
		b.drawVerdicts(c)
		return
	}
	var fraction float64
	var text string
	if t := b.Trace.Duration; t > 0 {
		fraction = min(float64(b.summary.Span)/float64(t), 1)
		text = format.ElapsedTime(max(t-b.summary.Span, 0)) + " to go"
	}
	if n := b.Trace.Count; n > 0 && float64(b.frame.Started)/float64(n) >= fraction {
		fraction = float64(b.frame.Started) / float64(n)
		text = format.Count(b.frame.Started) + " of " + format.Count(n) + " sent"
	}
	if text == "" {
		return
	}
	if gates := len(b.Settings.Gates); gates > 0 && !b.Trace.Warming {
		text += ", then " + format.Plural(int64(gates), "gate")
	}
	if b.Trace.Warming {
		text = "warm-up, " + text
	}
	row := c.CutBottom(1).Inset(1, 0)
	label := row.CutRight((len(text)/8 + 1) * 8)
	label.DrawTextRight(label.W, 0, text, theme.Label)
	row.DrawProgressBar(fraction, theme.Label)
}

// drawVerdicts draws the gate verdicts, failures first, and removes their rows from the bottom of c.
func (b *viewModel) drawVerdicts(c *chart.Canvas) {
	var failed, passed [][]chart.Span
	for _, v := range b.Trace.Verdicts {
		measured := chart.Span{Text: ": " + v.Found}
		if v.Failed {
			failed = append(failed, []chart.Span{{Text: "✗ gate " + v.Gate + " failed", Style: theme.Wasted | theme.Bold}, measured})
		} else {
			passed = append(passed, []chart.Span{{Text: "✓ gate " + v.Gate + " passed", Style: theme.Work}, measured})
		}
	}
	rows := c.CutBottom(min(len(b.Trace.Verdicts), c.H/4)).Inset(1, 0)
	for y, line := range append(failed, passed...) {
		rows.DrawSpans(0, y, line...)
	}
}
