package chart

import (
	"slices"

	"charm.land/lipgloss/v2"
)

// A Table holds the cells and column alignment of a table drawn by [Canvas.DrawTable].
type Table struct {
	Rows                  [][]Span
	LastLeftAlignedColumn int // the index of the last left-aligned column; later columns are right-aligned
}

// DrawTable draws t across the full width of c, and returns the x coordinate at which each column ends. Unused width is
// added to the narrowest columns, which keeps the layout stable as values change. If c is too narrow, left-aligned
// columns are truncated and then the last columns are omitted; right-aligned values are never truncated.
func (c Canvas) DrawTable(t Table) (ends []int) {
	widths := t.computeWidths(c.W)
	layout := newCacheKey("table", t.LastLeftAlignedColumn)
	end := 0
	for _, width := range widths {
		layout = extendKey(layout, width)
		end += width
		ends = append(ends, end)
	}
	for y, row := range t.Rows[:min(len(t.Rows), c.H)] {
		for i, s := range row[:min(len(row), len(widths))] {
			sprite := getOrRenderSprite(extendKey(extendKey(layout, i), s), func() []spriteCell { return t.renderCell(s, i, widths[i]) })
			c.drawSprite(ends[i]-widths[i], y, sprite, 0)
		}
	}
	return ends
}

// computeLeftPadding returns the minimum padding to the left of column.
func computeLeftPadding(column int) int { return min(column, 1) }

func (t Table) renderCell(s Span, column, width int) []spriteCell {
	gap := computeLeftPadding(column)
	cellStyle := encodeStyle(s.Style).Width(width).PaddingLeft(gap)
	if column > t.LastLeftAlignedColumn {
		cellStyle = cellStyle.Align(lipgloss.Right)
	}
	return parseStyledText(cellStyle.MaxHeight(1).Render(truncateText(s.Text, width-gap)))
}

// computeWidths returns the width of each column that fits in totalWidth, including its padding.
func (t Table) computeWidths(totalWidth int) (widths []int) {
	const minTextWidth = 12 // the minimum width to which a text column is truncated
	for _, row := range t.Rows {
		for i, s := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], TextWidth(s.Text)+computeLeftPadding(i))
		}
	}
	freeWidth := totalWidth
	for _, width := range widths {
		freeWidth -= width
	}
	naturalWidths := slices.Clone(widths)
	for i := min(t.LastLeftAlignedColumn, len(widths)-1); i >= 0 && freeWidth < 0; i-- {
		cut := min(-freeWidth, max(widths[i]-min(minTextWidth, totalWidth), 0))
		widths[i] -= cut
		freeWidth += cut
	}
	for freeWidth < 0 && len(widths) > 0 {
		freeWidth += widths[len(widths)-1]
		widths = widths[:len(widths)-1]
	}
	for i := range widths {
		restored := min(freeWidth, naturalWidths[i]-widths[i])
		widths[i] += restored
		freeWidth -= restored
	}
	for ; freeWidth > 0 && len(widths) > 0; freeWidth-- {
		widths[slices.Index(widths, slices.Min(widths))]++
	}
	return widths
}
