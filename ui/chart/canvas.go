package chart

import (
	"slices"

	"github.com/takt/takt/ui/theme"
)

// A cell is one character position of a grid.
type cell struct {
	glyph      rune // 0 means a blank cell
	style      theme.Style
	background uint8 // the background colour, used if the style has none
	isHatched  bool  // draw a hatch pattern if the terminal cannot show the background colour
}

// wideGlyphContinuation is the placeholder glyph in the second cell of a double-width glyph.
const wideGlyphContinuation = -1

// A grid holds the cells and mouse zones of one frame, in row-major order.
type grid struct {
	theme         *theme.Theme
	cells         []cell
	width, height int
	zones         []Zone
}

// A Canvas is a rectangular view of a grid, W columns by H rows. Copies of a Canvas share the same cells.
type Canvas struct {
	W, H int
	x, y int
	grid *grid
}

// New returns a blank canvas of w columns and h rows, rendered with theme t.
func New(w, h int, t *theme.Theme) Canvas {
	w, h = max(w, 0), max(h, 0)
	return Canvas{W: w, H: h, grid: &grid{theme: t, cells: make([]cell, w*h), width: w, height: h}}
}

// cellAt returns the cell at x, y, or nil if that position is outside c.
func (c Canvas) cellAt(x, y int) *cell {
	if x < 0 || y < 0 || x >= c.W || y >= c.H {
		return nil
	}
	return &c.grid.cells[(c.y+y)*c.grid.width+c.x+x]
}

// SetGlyph draws a single-width glyph at x, y. A glyph of any other width is drawn as "?".
func (c Canvas) SetGlyph(x, y int, glyph rune, style theme.Style) {
	if glyph != 0 && runeWidth(glyph) != 1 {
		glyph = '?'
	}
	c.storeGlyph(x, y, glyph, style)
}

// storeGlyph stores glyph at x, y without checking its width.
func (c Canvas) storeGlyph(x, y int, glyph rune, style theme.Style) {
	target := c.cellAt(x, y)
	if target == nil {
		return
	}
	// Overwriting one half of a double-width glyph blanks the other half.
	cells := c.grid.cells
	i := (c.y+y)*c.grid.width + c.x + x
	if target.glyph == wideGlyphContinuation {
		cells[i-1].glyph = ' '
	}
	if i+1 < len(cells) && cells[i+1].glyph == wideGlyphContinuation {
		cells[i+1].glyph = ' '
	}
	target.glyph, target.style = glyph, style
}

func (c Canvas) forEachCell(visit func(*cell)) {
	for y := range c.H {
		for x := range c.W {
			visit(c.cellAt(x, y))
		}
	}
}

// Clear erases the glyphs and backgrounds of c.
func (c Canvas) Clear() {
	for y := range c.H {
		c.FillRow(0, c.W, y, 0, theme.Text)
	}
	c.forEachCell(func(at *cell) { *at = cell{} })
}

// SetBackground sets the background colour of c, for existing and later content. Terminals with fewer than 256 colours
// show no background, so callers must not convey information by background alone.
func (c Canvas) SetBackground(colour theme.Style) {
	c.forEachCell(func(at *cell) { at.background = uint8(colour.Foreground()) })
}

// SetHatchedBackground is like [Canvas.SetBackground], but fills blank cells with a hatch pattern if the terminal cannot show backgrounds.
func (c Canvas) SetHatchedBackground(colour theme.Style) {
	c.SetBackground(colour)
	c.forEachCell(func(at *cell) { at.isHatched = true })
}

// DimExcept dims the content of c outside areas, which must belong to the same grid.
func (c Canvas) DimExcept(areas ...Canvas) {
	for y := range c.H {
		for x := range c.W {
			containsCell := func(area Canvas) bool { return area.cellAt(c.x+x-area.x, c.y+y-area.y) != nil }
			if !slices.ContainsFunc(areas, containsCell) {
				c.cellAt(x, y).style |= theme.Faint
			}
		}
	}
}

// IsBlank reports whether the n cells starting at x, y are all inside c and blank.
func (c Canvas) IsBlank(x, y, n int) bool {
	for i := range n {
		if at := c.cellAt(x+i, y); at == nil || at.glyph != 0 {
			return false
		}
	}
	return true
}

// ContainsGlyph reports whether any cell of c contains glyph.
func (c Canvas) ContainsGlyph(glyph rune) (found bool) {
	c.forEachCell(func(at *cell) { found = found || at.glyph == glyph })
	return found
}

// FillRow draws glyph in row y, from column x up to but excluding column end.
func (c Canvas) FillRow(x, end, y int, glyph rune, style theme.Style) {
	for x = max(x, 0); x < min(end, c.W); x++ {
		c.SetGlyph(x, y, glyph, style)
	}
}

// Theme returns the theme that c is rendered with.
func (c Canvas) Theme() *theme.Theme { return c.grid.theme }

// SelectGlyph returns glyph if the theme has colour, and otherwise fallback.
func (c Canvas) SelectGlyph(glyph, fallback rune) rune {
	if c.grid.theme.HasColour() {
		return glyph
	}
	return fallback
}
