package throttle

import (
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

var blockingCauseStyles = [...]theme.Style{
	rule.NotHeld: theme.Label, rule.ByOutstanding: theme.Waiting, rule.ByQPS: theme.Window, rule.ByGenerator: theme.Label,
}

// selectCauseGlyph returns the glyph for a wait with the given blocking cause. The glyph identifies the cause when colour is
// unavailable.
func selectCauseGlyph(c chart.Canvas, cause rule.Cause) rune {
	switch cause {
	case rule.ByOutstanding:
		return chart.ThinStroke
	case rule.ByQPS:
		return c.SelectGlyph(chart.ThinStroke, '┄')
	}
	return chart.DottedStroke
}

// formatElapsed formats d with reduced precision, so that a continuously updated duration is readable.
func formatElapsed(d time.Duration) string {
	switch {
	case d < time.Millisecond || d >= 100*time.Second:
		return format.Duration(d)
	case d < 100*time.Millisecond:
		return format.Duration(d.Round(time.Millisecond))
	case d < 250*time.Millisecond:
		return format.Duration(d.Round(10 * time.Millisecond))
	}
	return strconv.FormatFloat(d.Seconds(), 'f', 1, 64) + "s"
}

func formatItemNumber(item *trace.Item) string { return strconv.FormatInt(item.N, 10) }

// selectFittingText returns the first of candidates that is at most width columns wide, or "" if none is.
func selectFittingText(width int, candidates ...string) string {
	for _, candidate := range candidates {
		if chart.TextWidth(candidate) <= width {
			return candidate
		}
	}
	return ""
}

// describeLimit describes the rate limit that the limiter algorithm enforces.
func describeLimit(limiter rule.Algorithm, limits rule.Limits) string {
	window := format.ExactDuration(limits.Window)
	switch limiter {
	case rule.FixedWindow:
		return format.Plural(int64(limits.QPS), "start") + " in each fixed " + window
	case rule.TokenBucket:
		return format.Plural(int64(limits.QPS), "token") + ", refilled over " + window
	}
	return format.Plural(int64(limits.QPS), "start") + " in any " + window
}

// describeBlockingResource names the resource that an item blocked by cause is waiting for at the given time.
func (f *viewModel) describeBlockingResource(cause rule.Cause, at time.Duration) string {
	switch {
	case cause == rule.ByOutstanding:
		return "a slot"
	case cause != rule.ByQPS:
		return "the generator"
	case throttle.ParamsOf(f.Trace.KnobsAt(at)).Limiter == rule.TokenBucket:
		return "a token"
	}
	return "the window"
}

// formatTitle returns the screen's title if panel is the primary panel, and otherwise name.
func (f *viewModel) formatTitle(panel, name string, width int) string {
	const titleSuffix, borderWidth = " Who waits, and why?", 6
	if f.IsGuided && panel == f.primaryPanel {
		return ""
	}
	if panel != f.primaryPanel || f.HasTitle {
		return selectFittingText(width-borderWidth, name)
	}
	var limits []string
	if n := f.state.limits.Outstanding; n > 0 {
		limits = append(limits, format.Count(int64(n))+" at once")
	}
	if f.state.limits.QPS > 0 {
		limits = append(limits, describeLimit(f.state.quota.Algorithm, f.state.limits))
	}
	limitsText := "No limit is on."
	if len(limits) > 0 {
		limitsText = "At most " + strings.Join(limits, ", and ") + "."
	}
	return selectFittingText(width-borderWidth, limitsText+titleSuffix, limitsText, name)
}

// drawCaption draws text at the bottom of c and removes its rows from c, unless a scenario supplies its own caption.
func (f *viewModel) drawCaption(c *chart.Canvas, text []chart.Span) {
	if !f.HasCaption && c.H >= 8 {
		c.CutBottom(min(len(chart.WrapSpans(c.W, text...)), 3)).DrawWrappedSpans(text...)
	}
}

// buildCaption returns a description of the limit that blocks the queue, and of the event that will unblock the queue.
func (f *viewModel) buildCaption() []chart.Span {
	s := f.state
	subject := "The next"
	if len(s.waitingItems) > 0 && !isHighRate(f.View) {
		subject = "Item " + formatItemNumber(s.waitingItems[0])
	}
	highlightCause := func(before, cause, after string) []chart.Span {
		return []chart.Span{{Text: before}, {Text: cause, Style: blockingCauseStyles[s.blockedBy] | theme.Bold}, {Text: after}}
	}
	switch s.blockedBy {
	case rule.ByOutstanding:
		slotsText := "all " + format.Count(int64(s.limits.Outstanding)) + " slots are taken"
		if s.limits.Outstanding == 1 {
			slotsText = "the one slot is taken"
		}
		switch {
		case s.quota.isExhausted():
			return highlightCause("The "+s.quota.resourceName()+" has no room, and ", slotsText, ". "+subject+" needs both.")
		case s.limits.QPS > 0:
			return highlightCause("The "+s.quota.resourceName()+" has room, but ", slotsText, ". "+subject+" waits for an end.")
		}
		return highlightCause("Now ", slotsText, ". "+subject+" starts when one item ends.")
	case rule.ByQPS:
		before := "Now "
		if s.limits.Outstanding > 0 {
			before = "A slot is free, but "
		}
		switch s.quota.Algorithm {
		case rule.TokenBucket:
			return highlightCause(before, "the bucket is empty", ". "+subject+" waits for a token.")
		case rule.FixedWindow:
			return highlightCause(before, "this window is full", ". "+subject+" waits for a new one.")
		}
		return highlightCause(before, "the window is full", ". "+subject+" waits for a start to age out.")
	case rule.ByGenerator:
		return highlightCause("No limit is reached, but ", "the generator has stalled", ". "+subject+" waits.")
	}
	return chart.EmphasizeNumbers(f.formatUnblockedCaption(), theme.Text)
}

// formatUnblockedCaption describes the limits when no item is blocked.
func (f *viewModel) formatUnblockedCaption() string {
	s := f.state
	switch {
	case f.Trace.Done && f.At >= f.Trace.Now:
		waitText := "None had to wait."
		if wait := s.Summary.Lag.Max; wait >= time.Millisecond {
			waitText = "The longest wait was " + format.Duration(wait) + "."
		}
		return "The run is over, after " + format.Plural(s.Ended(), "item") + ". " + waitText
	case s.hasNoFreeSlot():
		return "The slots are full, so an item offered now would have to wait."
	case s.quota.isExhausted():
		return "The " + s.quota.resourceName() + " has no room, so an item offered now would have to wait."
	case s.limits.Outstanding == 0 && s.limits.QPS == 0:
		return "With no limit, each item starts as soon as it is offered."
	}
	return "No limit is reached: an item offered now would start at once."
}

func (q quotaState) resourceName() string {
	if q.Algorithm == rule.TokenBucket {
		return "bucket"
	}
	return "window"
}

// formatUsage returns the used part of the limit or, for a token bucket, the number of tokens available.
func (q quotaState) formatUsage() string {
	if q.Algorithm == rule.TokenBucket {
		return format.Plural(int64(q.Tokens), "token")
	}
	return formatUsageRatio(int64(q.usedCount()), q.limit)
}

// formatTitleVariants returns the alternative titles that combine name and usage, longest first.
func formatTitleVariants(name, usage string) []string {
	return []string{name + " " + usage, name + " " + strings.Replace(usage, " of ", "/", 1), usage}
}

func formatUsageRatio(used int64, limit int) string {
	if limit == 0 {
		return format.Count(used)
	}
	return format.Count(used) + " of " + format.Count(int64(limit))
}
