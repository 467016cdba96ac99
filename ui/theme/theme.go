// Package theme defines the dashboard's colours and glyphs, and their fallbacks for limited terminals.
package theme

import (
	"cmp"
	"image/color"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// Options describes a terminal. The zero value is a dark terminal with 24-bit colour.
type Options struct {
	Profile         colorprofile.Profile // the colour depth; [colorprofile.ASCII] disables all escape sequences
	ASCII           bool                 // replace non-ASCII glyphs
	IsLight         bool                 // use the light palette
	PaintBackground bool                 // paint the background, instead of using the terminal's default colours
	// IsBackgroundUnknown also paints the background, until [Theme.WithTerminalBackground] supplies the terminal's background.
	IsBackgroundUnknown bool
}

func (o Options) paintsBackground() bool { return o.PaintBackground || o.IsBackgroundUnknown }

// A Theme converts styles and glyphs to output for one terminal. It is safe for concurrent use.
type Theme struct {
	Options
	// The escape sequences are computed once, because formatting them for each cell is slow.
	normalColours, faintColours [colourCount]encodedColour
	boldSGR, reverseSGR         string
}

const resetSequence = "\x1b[0m"

// An encodedColour holds a colour's RGB value and the escape sequences that select the colour as the foreground or the
// background.
type encodedColour struct {
	rgb                          color.RGBA
	foregroundSGR, backgroundSGR string
}

// New returns the theme for the terminal that o describes.
func New(o Options) *Theme {
	o.Profile = cmp.Or(o.Profile, colorprofile.TrueColor)
	t := &Theme{Options: o}
	if t.HasColour() {
		t.boldSGR, t.reverseSGR = ansi.NewStyle().Bold().String(), ansi.NewStyle().Reverse(true).String()
	}

	p := darkPalette
	if o.IsLight {
		p = lightPalette
	}
	if o.paintsBackground() {
		p.semanticColours[Text].ansi16 = p.textANSI16
	}
	encode := func(s colourSpec) encodedColour {
		c := s.toTerminalColour(o.Profile)
		if c == nil {
			return encodedColour{rgb: s.rgba()}
		}
		return encodedColour{s.rgba(), ansi.NewStyle().ForegroundColor(c).String(), ansi.NewStyle().BackgroundColor(c).String()}
	}
	for colour := range colourCount {
		t.normalColours[colour] = encode(p.lookupColour(colour, false))
		t.faintColours[colour] = encode(p.lookupColour(colour, true))
	}
	return t
}

// HasColour reports whether the theme emits colours and attributes. If it does not, callers must distinguish elements by
// glyph.
func (t *Theme) HasColour() bool { return t.Profile > colorprofile.ASCII }

// HasBackgrounds reports whether the theme can show background colours and heat maps, which require at least 256 colours.
func (t *Theme) HasBackgrounds() bool { return t.HasColour() && t.Profile != colorprofile.ANSI }

// resolveColours returns the foreground and background of style, with [Reverse] and [Faint] applied.
func (t *Theme) resolveColours(style Style) (foreground, background *encodedColour) {
	colours := &t.normalColours
	if style&Faint != 0 {
		colours = &t.faintColours
	}
	switch {
	case style&Reverse != 0:
		return &colours[Background], &colours[style.Foreground()]
	case style.Background() != 0:
		return &colours[style.Foreground()], &colours[style.Background()]
	}
	return &colours[style.Foreground()], &colours[Background]
}

// RGB returns the 24-bit colours of style, regardless of the terminal's colour depth.
func (t *Theme) RGB(style Style) (foreground, background color.RGBA) {
	foregroundColour, backgroundColour := t.resolveColours(style)
	return foregroundColour.rgb, backgroundColour.rgb
}

// An SGR holds the Select Graphic Rendition escape sequences of a style. The zero value selects the terminal's default
// style.
type SGR struct{ Weight, Foreground, Background string }

// SGR returns the escape sequences for style. The background sequence is empty if a blank cell in that style is invisible.
func (t *Theme) SGR(style Style) SGR {
	foreground, background := t.resolveColours(style)
	isReversed := style&Reverse != 0
	sgr := SGR{Foreground: foreground.foregroundSGR}
	switch {
	case isReversed && !t.HasBackgrounds():
		sgr = SGR{Foreground: background.foregroundSGR, Background: t.reverseSGR}
	case t.HasBackgrounds() && (isReversed || style.Background() != 0):
		sgr.Background = background.backgroundSGR
	case t.paintsBackground():
		sgr.Background = t.normalColours[Background].backgroundSGR
	case style&^Bold == Text:
		sgr.Foreground = "" // the default colour is readable even if the palette does not match the terminal
	}
	// On 16-colour terminals, bold also selects the bright variant, which is a different semantic colour.
	if style&(Bold|Faint) == Bold && (t.HasBackgrounds() || sgr.Foreground == "") {
		sgr.Weight = t.boldSGR
	}
	return sgr
}

// WriteSGRTransition writes to out the escape sequences that switch the terminal's style between from and to.
func (t *Theme) WriteSGRTransition(out *strings.Builder, from, to SGR) {
	if from == to {
		return
	}
	if from.Weight == to.Weight && from.Background == to.Background && to.Foreground != "" {
		out.WriteString(to.Foreground)
		return
	}
	if from != (SGR{}) {
		out.WriteString(resetSequence)
	}
	out.WriteString(to.Weight)
	out.WriteString(to.Foreground)
	out.WriteString(to.Background)
}
