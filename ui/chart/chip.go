package chart

import (
	"charm.land/lipgloss/v2"

	"github.com/takt/takt/ui/theme"
)

// DrawChip draws spans with one cell of padding at each end, and returns the next free column. The spans should have [theme.Reverse]
// or a background. Without colour, a reversed chip is drawn in brackets.
func (c Canvas) DrawChip(x, y int, spans ...Span) int {
	if len(spans) == 0 {
		return x
	}
	k := newCacheKey("chip", c.W)
	for _, s := range spans {
		k = extendKey(k, s)
	}
	c.drawSprite(x, y, getOrRenderSprite(k, func() []spriteCell { return renderChip(spans, c.W) }), 0)
	end := x + SpansWidth(spans...) + 2
	if spans[0].Style&theme.Reverse != 0 && !c.Theme().HasColour() {
		c.SetGlyph(x, y, '[', theme.Text)
		c.SetGlyph(end-1, y, ']', theme.Text)
	}
	if end > c.W && x < c.W {
		c.SetGlyph(c.W-1, y, '…', spans[len(spans)-1].Style)
	}
	return end
}

func renderChip(spans []Span, width int) []spriteCell {
	parts := make([]string, len(spans))
	for i, s := range spans {
		spanStyle := encodeStyle(s.Style)
		if i == 0 {
			spanStyle = spanStyle.PaddingLeft(1)
		}
		if i == len(spans)-1 {
			spanStyle = spanStyle.PaddingRight(1)
		}
		parts[i] = spanStyle.Render(truncateText(s.Text, width))
	}
	return parseStyledText(lipgloss.JoinHorizontal(lipgloss.Top, parts...))
}

// TabsWidth returns the number of columns that [Canvas.DrawTabs] needs to draw names in full.
func TabsWidth(names ...string) (width int) {
	for _, name := range names {
		width += TextWidth(name) + 2
	}
	return width
}

// DrawTabs draws names in the first row, highlights names[selected], and returns the next free column. If the names do not fit,
// the unselected ones are cut to one character. Each tab is marked as a zone with its index.
func (c Canvas) DrawTabs(zone string, selected int, names ...string) int {
	width := TabsWidth(names...)
	x := 0
	for i, name := range names {
		tab := Span{name, theme.Label}
		switch {
		case i == selected:
			tab.Style = theme.Text | theme.Bold | theme.Reverse
		case width > c.W && name != "":
			tab.Text = string([]rune(name)[0])
		}
		end := c.DrawChip(x, 0, tab)
		c.SubCanvas(x, 0, end-x, 1).MarkZone(Zone{Name: zone, Index: i})
		x = end
	}
	return x
}

// A Knob is the label and the formatted value of a live setting.
type Knob struct{ Name, Value string }

func (k Knob) formatSpans(selected bool) []Span {
	if selected {
		return []Span{{k.Name + " ‹" + k.Value + "›", theme.Work | theme.Bold | theme.Reverse}}
	}
	return []Span{{k.Name + " ", theme.Label.WithBackground(theme.Highlight)}, {k.Value, theme.Text.WithBackground(theme.Highlight)}}
}

// DrawKnobs draws as many knobs as fit around knobs[selected] in the first row, with arrows that indicate hidden knobs. Each
// knob is marked as a zone with its index.
func (c Canvas) DrawKnobs(zone string, selected int, knobs ...Knob) {
	const arrowColumns = 2
	width := func(i int) int { return SpansWidth(knobs[i].formatSpans(i == selected)...) + 2 }
	first := min(max(selected, 0), len(knobs))
	for used := 0; first < len(knobs) && first > 0; first-- {
		used += width(first) + 1
		if used+width(first-1)+arrowColumns > c.W {
			break
		}
	}
	x := 0
	if first > 0 {
		x = c.DrawText(0, 0, "←", theme.Label)
	}
	for i := first; i < len(knobs); i++ {
		if i != selected && x+width(i) > c.W {
			c.SetGlyph(min(x, c.W-1), 0, '→', theme.Label)
			return
		}
		end := c.DrawChip(x, 0, knobs[i].formatSpans(i == selected)...)
		c.SubCanvas(x, 0, end-x, 1).MarkZone(Zone{Name: zone, Index: i})
		x = end + 1
	}
}
