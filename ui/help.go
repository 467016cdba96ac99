package ui

import (
	"slices"
	"strings"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A helpLine is one row of a column of the help.
type helpLine []chart.Span

func (a *App) openHelp() {
	a.isHelpOpen = true
	a.helpScrollOffset = 0
}

// handleHelpKey scrolls the help if key is a scroll key, and otherwise closes the help.
func (a *App) handleHelpKey(key string) {
	pageRows := max(a.Height-5, 1)
	switch key {
	case "down", "j":
		a.helpScrollOffset++
	case "up", "k":
		a.helpScrollOffset--
	case "pgdown":
		a.helpScrollOffset += pageRows
	case "pgup":
		a.helpScrollOffset -= pageRows
	default:
		a.isHelpOpen = false
	}
}

// formatHelpSection returns the lines of a help section: heading, each term beside its definition, and a blank line. It
// returns nil if terms is empty.
func formatHelpSection(heading string, terms []screen.GlossaryEntry, style theme.Style, width int) []helpLine {
	if len(terms) == 0 {
		return nil
	}
	indent := len("space") + 2
	for _, term := range terms {
		if required := chart.TextWidth(term.Term) + 2; required <= width/3 {
			indent = max(indent, required)
		}
	}
	lines := []helpLine{{{Text: heading, Style: theme.Bold}}}
	for _, term := range terms {
		termText := term.Term
		if chart.TextWidth(termText)+2 > indent { // a long term gets its own line, so that the indent stays small
			lines = append(lines, helpLine{{Text: termText, Style: style}})
			termText = ""
		}
		for _, line := range chart.WrapText(term.Definition, max(width-indent, 1)) {
			padded := termText + strings.Repeat(" ", indent-chart.TextWidth(termText))
			lines = append(lines, helpLine{{Text: padded, Style: style}, {Text: line}})
			termText = ""
		}
	}
	return append(lines, nil)
}

// formatHelpColumns returns the lines of each of columnCount columns: the available keys, and the screen's description and
// glossary.
func (a *App) formatHelpColumns(v screen.View, columnCount, width int) [][]helpLine {
	bindings := a.buildBindings(v)
	var keyLines, glossaryLines []helpLine
	for _, group := range helpGroups {
		var terms []screen.GlossaryEntry
		for _, b := range bindings {
			if b.isListed && b.helpGroup == group {
				terms = append(terms, screen.GlossaryEntry{Term: a.Theme.FormatKeyNames(b.Help().Key), Definition: b.Help().Desc})
			}
		}
		keyLines = append(keyLines, formatHelpSection(group, terms, theme.Work|theme.Bold, width)...)
	}
	for _, line := range chart.WrapText(v.Screen.Description, width) {
		glossaryLines = append(glossaryLines, helpLine{{Text: line}})
	}
	glossaryLines = append(glossaryLines, nil)
	glossaryLines = append(glossaryLines, formatHelpSection("Words", v.Screen.Glossary, theme.Sleeping|theme.Bold, width)...)
	if columnCount == 1 {
		return [][]helpLine{slices.Concat(keyLines, glossaryLines)}
	}
	return [][]helpLine{keyLines, glossaryLines}
}

// drawHelp draws the help, and clamps its scroll offset.
func (a *App) drawHelp(c chart.Canvas, v screen.View) {
	const maxWidth, gap = 124, 3
	footer := c.CutBottom(1).InsetMargins()
	c = c.Inset(max(c.W-maxWidth, 0)/2, 0)
	contentArea := c.DrawPanel(chart.Panel{Title: "Help: " + v.Screen.Name})
	areas := []chart.Canvas{contentArea}
	if contentArea.W >= 72 {
		areas = contentArea.SplitColumns(gap, 1, 1)
	}
	columns := a.formatHelpColumns(v, len(areas), max(areas[0].W, 1))
	maxScroll := 0
	for _, lines := range columns {
		maxScroll = max(maxScroll, len(lines)-1-contentArea.H)
	}
	a.helpScrollOffset = min(max(a.helpScrollOffset, 0), maxScroll)
	for i, lines := range columns {
		for y, line := range lines {
			areas[i].DrawSpans(0, y-a.helpScrollOffset, line...)
		}
	}
	hints := []footerHint{{"Esc", "back"}, {"q", "quit"}}
	if maxScroll > 0 {
		hints = slices.Insert(hints, 0, footerHint{"↑↓", "scroll"})
	}
	if a.helpScrollOffset < maxScroll {
		c.DrawTextRight(c.W-2, c.H-1, " ↓ more ", theme.Label)
	}
	drawFooter(footer, hints)
}
