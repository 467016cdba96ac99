package chart

import (
	"cmp"

	"charm.land/lipgloss/v2"

	"github.com/takt/takt/ui/theme"
)

// A Panel holds the title, style and border text of a box drawn by [Canvas.DrawPanel].
type Panel struct {
	Title         string
	Style         theme.Style // the title's style; the title is always bold
	IsHighlighted bool        // the border has the title's colour, or is thick if the theme has no colour
	HeaderNote    []Span      // text at the right of the top border; omitted if too wide
	Legend        []Span      // entries at the right of the bottom border; those that do not fit are omitted
}

// NewLegendEntry returns one legend entry: glyph in style, followed by label.
func NewLegendEntry(glyph rune, style theme.Style, label string) []Span {
	return []Span{{string(glyph), style}, {" " + label + " ", theme.Label}}
}

// DrawPanel draws the border of p around c and returns the content area, which is 4 columns and 2 rows smaller than c.
func (c Canvas) DrawPanel(p Panel) Canvas {
	if c.W < 4 || c.H < 2 {
		return c.SubCanvas(0, 0, 0, 0)
	}
	border, style := lipgloss.RoundedBorder(), theme.Border
	if p.IsHighlighted {
		style = cmp.Or(p.Style.Foreground(), theme.Label)
		if !c.Theme().HasColour() {
			border = lipgloss.ThickBorder()
		}
	}
	box := getOrRenderSprite(extendKey(newCacheKey("panel", c.W, c.H), border.Top), func() []spriteCell {
		return parseStyledText(lipgloss.NewStyle().Border(border).Width(c.W).Height(c.H).Render(""))
	})
	if c.H == 2 { // lipgloss renders at least one content row, which is skipped here
		c.RowAt(0).drawSprite(0, 0, box, style)
		c.RowAt(1).drawSprite(0, -2, box, style)
	} else {
		c.drawSprite(0, 0, box, style)
	}

	top := c.RowAt(0).Inset(1, 0)
	if p.Title != "" {
		top.CutLeft(top.DrawText(0, 0, " "+truncateText(p.Title, top.W-2)+" ", p.Style|theme.Bold))
	}
	top.drawBorderText(p.HeaderNote)
	bottom := c.RowAt(c.H-1).Inset(1, 0)
	legend := p.Legend
	for len(legend) > 0 && !bottom.drawBorderText(legend) {
		legend = legend[:max(len(legend)-2, 0)]
	}
	return c.Inset(2, 1)
}

// drawBorderText draws spans, padded with spaces, near the right end of the border row c, and reports whether they fit.
func (c Canvas) drawBorderText(spans []Span) bool {
	width := SpansWidth(spans...)
	if width == 0 {
		return false
	}
	if last := spans[len(spans)-1].Text; last != "" && last[len(last)-1] == ' ' {
		width--
	}
	x := c.W - width - 3
	if x < 0 {
		return false
	}
	c.FillRow(x, c.W-1, 0, ' ', theme.Text)
	c.DrawSpans(x+1, 0, spans...)
	return true
}
