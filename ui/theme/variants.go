package theme

// UsesTerminalBackground reports whether the palette depends on the terminal's background colour, which the caller should then
// request.
func (t *Theme) UsesTerminalBackground() bool { return t.HasColour() && !t.PaintBackground }

// WithTerminalBackground returns a copy of t with the palette for a terminal whose background is known to be light or dark.
func (t *Theme) WithTerminalBackground(isLight bool) *Theme {
	options := t.Options
	options.IsLight = isLight
	options.IsBackgroundUnknown = false
	return New(options)
}

// Inverted returns a copy of t with the other palette. The copy paints its background, which differs from the terminal's.
func (t *Theme) Inverted() *Theme {
	options := t.Options
	options.IsLight = !options.IsLight
	options.PaintBackground = true
	return New(options)
}
