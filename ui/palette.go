package ui

// applyTerminalBackground selects the palette for the terminal's background, unless the user has switched palettes.
func (a *App) applyTerminalBackground(isLight bool) {
	if a.inactiveTheme == nil {
		a.Theme = a.Theme.WithTerminalBackground(isLight)
	}
}

// switchPalette toggles between the dark and light palettes. The palette that does not match the terminal fills the
// background explicitly.
func (a *App) switchPalette() {
	if a.inactiveTheme == nil {
		a.inactiveTheme = a.Theme.Inverted()
	}
	a.Theme, a.inactiveTheme = a.inactiveTheme, a.Theme
}
