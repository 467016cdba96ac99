package chart

import (
	"image/color"
	"iter"
	"strings"

	"github.com/takt/takt/ui/theme"
)

// resolveGlyphAndStyle returns the glyph and style of c after applying the fallbacks of theme t. The glyph may be wideGlyphContinuation.
func (c cell) resolveGlyphAndStyle(t *theme.Theme) (rune, theme.Style) {
	glyph, style := c.glyph, c.style
	switch {
	case glyph == 0 && c.isHatched && !t.HasBackgrounds():
		return t.MapGlyph('░'), theme.Border
	case glyph == 0:
		glyph = ' '
	case glyph == wideGlyphContinuation && t.ASCII:
		glyph = '?'
	}
	if c.background != 0 && style.Background() == 0 {
		style = style.WithBackground(theme.Style(c.background))
	}
	return t.MapGlyph(glyph), style
}

// String returns the whole grid, with escape sequences only where the style changes and no trailing spaces.
func (c Canvas) String() string {
	g := c.grid
	var out strings.Builder
	out.Grow(4 * len(g.cells))
	for y := range g.height {
		if y > 0 {
			out.WriteByte('\n')
		}
		writeRow(&out, g.cells[y*g.width:(y+1)*g.width], g.theme)
	}
	return out.String()
}

// writeRow writes row in runs of identical cells, so that the style is resolved once for each run.
func writeRow(out *strings.Builder, row []cell, t *theme.Theme) {
	var activeSGR theme.SGR
	style, sgr := theme.Text, t.SGR(theme.Text)
	pendingSpaces := 0 // the number of buffered spaces, which are written only if a visible cell follows
	for len(row) > 0 {
		runLength := 1
		for runLength < len(row) && row[runLength] == row[0] {
			runLength++
		}
		glyph, nextStyle := row[0].resolveGlyphAndStyle(t)
		row = row[runLength:]
		if glyph == wideGlyphContinuation {
			continue
		}
		if nextStyle != style {
			style, sgr = nextStyle, t.SGR(nextStyle)
		}
		if glyph == ' ' && sgr.Background == "" {
			if activeSGR.Background != "" {
				t.WriteSGRTransition(out, activeSGR, theme.SGR{})
				activeSGR = theme.SGR{}
			}
			pendingSpaces += runLength
			continue
		}
		for ; pendingSpaces > 0; pendingSpaces-- {
			out.WriteByte(' ')
		}
		t.WriteSGRTransition(out, activeSGR, sgr)
		activeSGR = sgr
		for range runLength {
			out.WriteRune(glyph)
		}
	}
	t.WriteSGRTransition(out, activeSGR, theme.SGR{})
}

// A Cell is a rendered cell, with the palette's 24-bit colours.
type Cell struct {
	X, Y                   int
	Glyph                  rune // a space if blank
	Width                  int  // 1 or 2 columns
	Foreground, Background color.RGBA
	Bold                   bool
}

// Cells returns the cells of c in row-major order. A double-width glyph yields one cell.
func (c Canvas) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		t := c.grid.theme
		for y := range c.H {
			for x := range c.W {
				glyph, style := c.cellAt(x, y).resolveGlyphAndStyle(t)
				if glyph == wideGlyphContinuation {
					continue
				}
				foreground, background := t.RGB(style)
				if !yield(Cell{x, y, glyph, runeWidth(glyph), foreground, background, style&theme.Bold != 0}) {
					return
				}
			}
		}
	}
}
