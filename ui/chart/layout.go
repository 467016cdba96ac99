package chart

// SubCanvas returns the w by h rectangle at x, y, clipped to c. A negative x or y is treated as 0.
func (c Canvas) SubCanvas(x, y, w, h int) Canvas {
	x, y = min(max(x, 0), c.W), min(max(y, 0), c.H)
	return Canvas{W: max(0, min(w, c.W-x)), H: max(0, min(h, c.H-y)), x: c.x + x, y: c.y + y, grid: c.grid}
}

// CutTop removes rows from the top of c and returns them.
func (c *Canvas) CutTop(rows int) Canvas {
	top := c.SubCanvas(0, 0, c.W, rows)
	*c = c.SubCanvas(0, top.H, c.W, c.H)
	return top
}

// CutBottom removes rows from the bottom of c and returns them.
func (c *Canvas) CutBottom(rows int) Canvas {
	bottom := c.SubCanvas(0, c.H-rows, c.W, rows)
	c.H -= bottom.H
	return bottom
}

// CutLeft removes columns from the left of c and returns them.
func (c *Canvas) CutLeft(columns int) Canvas {
	left := c.SubCanvas(0, 0, columns, c.H)
	*c = c.SubCanvas(left.W, 0, c.W, c.H)
	return left
}

// CutRight removes columns from the right of c and returns them.
func (c *Canvas) CutRight(columns int) Canvas {
	right := c.SubCanvas(c.W-columns, 0, columns, c.H)
	c.W -= right.W
	return right
}

// Inset returns c without x columns at each side and y rows at the top and the bottom.
func (c Canvas) Inset(x, y int) Canvas { return c.SubCanvas(x, y, c.W-2*x, c.H-2*y) }

// InsetMargins returns c without its first and last columns if c is wider than 40 columns, and otherwise c.
func (c Canvas) InsetMargins() Canvas {
	if c.W > 40 {
		return c.Inset(1, 0)
	}
	return c
}

// RowAt returns row y of c, or an empty canvas if y is out of range.
func (c Canvas) RowAt(y int) Canvas {
	if y < 0 {
		return c.SubCanvas(0, 0, c.W, 0)
	}
	return c.SubCanvas(0, y, c.W, 1)
}

// SplitColumns splits c horizontally in proportion to weights, with gap columns between the parts.
func (c Canvas) SplitColumns(gap int, weights ...int) []Canvas {
	return splitByWeight(c.W, gap, weights, c.CutLeft)
}

// SplitRows splits c vertically in proportion to weights, with gap rows between the parts.
func (c Canvas) SplitRows(gap int, weights ...int) []Canvas {
	return splitByWeight(c.H, gap, weights, c.CutTop)
}

func splitByWeight(size, gap int, weights []int, cut func(int) Canvas) []Canvas {
	total := 0
	for _, weight := range weights {
		total += weight
	}
	remaining := max(size-gap*(len(weights)-1), 0)
	parts := make([]Canvas, len(weights))
	for i, weight := range weights {
		partSize := remaining * weight / max(total, 1)
		parts[i] = cut(partSize)
		cut(gap)
		remaining -= partSize
		total -= weight
	}
	return parts
}
