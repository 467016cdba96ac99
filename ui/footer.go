package ui

import (
	"slices"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A footerHint is one entry of the footer: a key label and its description.
type footerHint struct{ key, description string }

// buildFooterHints returns the footer's entries in priority order. The last two are help and quit.
func (a *App) buildFooterHints(v screen.View) []footerHint {
	if a.knobInputText != nil {
		return []footerHint{{"Enter", "set"}, {"Esc", "cancel"}}
	}
	priorityKeys := slices.Concat([]string{"n"}, v.Screen.FooterKeys)
	switch {
	case a.progress.IsScripted() || a.isLockedByScript():
		priorityKeys = []string{"a", "+", "left", "n", "p", "r", "space"}
	case a.IsTour:
		priorityKeys = slices.Concat([]string{"left", "up", "tab", "p"}, priorityKeys)
	case v.At < v.Trace.Now:
		priorityKeys = slices.Concat([]string{"end"}, priorityKeys)
	case v.IsFinished():
		priorityKeys = slices.Concat([]string{"r"}, priorityKeys)
	}
	rank := func(b keyBinding) int {
		index := slices.IndexFunc(priorityKeys, func(key string) bool { return slices.Contains(b.Keys(), key) })
		return ifElse(index < 0, len(priorityKeys), index)
	}
	bindings := slices.DeleteFunc(a.buildBindings(v), func(b keyBinding) bool { return !b.isListed || b.footerLabel == "" })
	slices.SortStableFunc(bindings, func(x, y keyBinding) int { return rank(x) - rank(y) })
	hints := make([]footerHint, len(bindings))
	for i, b := range bindings {
		hints[i] = footerHint{b.Help().Key, b.footerLabel}
	}
	return hints
}

// drawFooter draws as many of hints as fit, and always includes the last two.
func drawFooter(c chart.Canvas, hints []footerHint) {
	const gap = "  "
	spans := make([][]chart.Span, len(hints))
	width := -len(gap)
	for i, h := range hints {
		spans[i] = []chart.Span{{Text: c.Theme().FormatKeyNames(h.key), Style: theme.Bold}, {Text: " " + h.description + gap, Style: theme.Label}}
		width += chart.SpansWidth(spans[i]...)
	}
	for len(spans) > 2 && width > c.W {
		last := len(spans) - 3
		width -= chart.SpansWidth(spans[last]...)
		spans = slices.Delete(spans, last, last+1)
	}
	c.DrawSpans(0, 0, slices.Concat(spans...)...)
}
