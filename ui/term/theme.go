package term

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"github.com/takt/takt/ui/theme"
)

// A Background selects the palette. It is the value of --theme.
type Background string

// The values of --theme. The zero Background is equivalent to Auto.
const (
	Auto  Background = "auto"
	Dark  Background = "dark"
	Light Background = "light"
)

// ParseBackground parses the value of --theme. The error is a sentence fragment, to which the caller prepends the flag
// and its value.
func ParseBackground(text string) (Background, error) {
	background := Background(strings.ToLower(text))
	if !slices.Contains([]Background{Auto, Dark, Light}, background) {
		return Auto, errors.New("is not auto, dark or light")
	}
	return background, nil
}

// Theme returns the theme for standard output. If plain is true, the theme emits no escape sequences.
func (c Console) Theme(background Background, plain bool) *theme.Theme {
	profile := colorprofile.ASCII
	if IsTerminal(os.Stdout) && !plain {
		profile = detectColourProfile()
	}
	isLight, isKnown := parseColorFgBg(os.Getenv("COLORFGBG"))
	options := theme.Options{Profile: profile, ASCII: c.isASCIIText, IsLight: isLight, IsBackgroundUnknown: !isKnown}
	if background == Dark || background == Light {
		options.IsLight = background == Light
		options.PaintBackground = true // the terminal's background may not match the requested palette
	}
	return theme.New(options)
}

// detectColourProfile returns the colour depth that the environment declares. It sends no query to the terminal.
func detectColourProfile() colorprofile.Profile {
	// colorprofile accepts only a boolean NO_COLOR, but the convention is any non-empty value.
	if os.Getenv("NO_COLOR") != "" || os.Getenv("CLICOLOR") == "0" && os.Getenv("CLICOLOR_FORCE") == "" {
		return colorprofile.ASCII
	}
	profile := colorprofile.Env(os.Environ())
	// colorprofile ignores COLORTERM under tmux, although tmux converts 24-bit colours for its terminal.
	if profile == colorprofile.ANSI256 && os.Getenv("TERM_PROGRAM") == "tmux" && slices.Contains([]string{"truecolor", "24bit"}, os.Getenv("COLORTERM")) {
		return colorprofile.TrueColor
	}
	return profile
}

// parseColorFgBg parses COLORFGBG, whose last field is the background's index among the 16 colours.
// known is false for any other value, such as "" or "default".
func parseColorFgBg(value string) (isLight, isKnown bool) {
	index, err := strconv.ParseUint(value[strings.LastIndex(value, ";")+1:], 10, 4)
	if err != nil {
		return false, false
	}
	return index == 7 || index >= 9, true
}
