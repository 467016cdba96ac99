package theme

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

// A colourSpec defines one colour for 24-bit, 256-colour and 16-colour terminals.
type colourSpec struct {
	rgb     uint32
	ansi256 int
	ansi16  string // empty for the terminal's default colour
}

// A palette defines every semantic colour for a dark or a light background.
type palette struct {
	semanticColours  [firstHeatColour]colourSpec
	heatRampsANSI256 [len(heatHues)][HeatLevelCount]int
	faintColour      colourSpec // replaces all faint colours on terminals without 24-bit colour
	textANSI16       string     // the 16-colour index of Text when the background is painted
}

var darkPalette = palette{
	semanticColours: [...]colourSpec{
		Text:             {0xd8dee9, 253, ""},
		Label:            {0x8089a0, 103, "7"},
		Border:           {0x3b4252, 239, "8"},
		Work:             {0x3ecf9a, 79, "10"},
		Complete:         {0x24805f, 29, "2"},
		Sleeping:         {0x5aa2f5, 75, "12"},
		Waiting:          {0xf5b041, 215, "11"},
		WaitingAlt:       {0xb97d22, 136, "3"},
		Window:           {0xbb8cf2, 141, "13"},
		Wasted:           {0xf2695c, 203, "9"},
		Baseline:         {0x667088, 243, "8"},
		Highlight:        {0x2a2f3c, 236, "8"},
		HeaderBackground: {0x1f2430, 235, "8"},
		WindowBackground: {0x30283f, 237, "5"},
		Background:       {0x15161b, 233, "0"},
	},
	heatRampsANSI256: [...][HeatLevelCount]int{{23, 29, 35, 36, 42, 79}, {58, 94, 136, 172, 214, 215}, {52, 88, 124, 160, 167, 203}},
	faintColour:      colourSpec{ansi256: 239, ansi16: "8"},
	textANSI16:       "15",
}

// lightPalette uses red for Waiting and bright red for Wasted on 16-colour terminals, where yellow is unreadable on white.
var lightPalette = palette{
	semanticColours: [...]colourSpec{
		Text:             {0x1f2430, 234, ""},
		Label:            {0x565f75, 240, "8"},
		Border:           {0xb4bbc9, 249, "7"},
		Work:             {0x00754e, 22, "2"},
		Complete:         {0x1c4034, 23, "6"},
		Sleeping:         {0x175fc2, 25, "4"},
		Waiting:          {0x975500, 94, "1"},
		WaitingAlt:       {0xdd9a33, 179, "3"},
		Window:           {0x7a3cc4, 91, "5"},
		Wasted:           {0xbf2a22, 124, "9"},
		Baseline:         {0x868ea1, 245, "8"},
		Highlight:        {0xe4e7ee, 255, "7"},
		HeaderBackground: {0xeceef3, 255, "7"},
		WindowBackground: {0xeee4fb, 225, "7"},
		Background:       {0xffffff, 231, "15"},
	},
	heatRampsANSI256: [...][HeatLevelCount]int{{158, 115, 72, 35, 29, 22}, {223, 222, 179, 172, 130, 94}, {224, 217, 210, 167, 160, 124}},
	faintColour:      colourSpec{ansi256: 251, ansi16: "7"},
	textANSI16:       "0",
}

// lookupColour returns the definition of colour, blended towards the background if isFaint is true.
func (p *palette) lookupColour(colour Style, isFaint bool) colourSpec {
	background := p.semanticColours[Background]
	var s colourSpec
	if colour < firstHeatColour {
		s = p.semanticColours[colour]
	} else {
		hue, level := int(colour-firstHeatColour)/HeatLevelCount, int(colour-firstHeatColour)%HeatLevelCount
		s = p.semanticColours[heatHues[hue]]
		s.rgb = blendRGB(background.rgb, s.rgb, 0.22+0.78*float64(level)/(HeatLevelCount-1))
		s.ansi256 = p.heatRampsANSI256[hue][level]
	}
	if !isFaint || colour == Background {
		return s
	}
	faded := p.faintColour
	if colour == Highlight || colour == HeaderBackground || colour == WindowBackground {
		faded = p.semanticColours[HeaderBackground]
	}
	faded.rgb = blendRGB(background.rgb, s.rgb, 0.35)
	return faded
}

// blendRGB interpolates linearly between the RGB colours from and to. fraction ranges from 0 to 1.
func blendRGB(from, to uint32, fraction float64) (rgb uint32) {
	for shift := 0; shift < 24; shift += 8 {
		a, b := float64(from>>shift&0xff), float64(to>>shift&0xff)
		rgb |= uint32(a+(b-a)*fraction+0.5) << shift
	}
	return rgb
}

func (s colourSpec) rgba() color.RGBA {
	return color.RGBA{R: uint8(s.rgb >> 16), G: uint8(s.rgb >> 8), B: uint8(s.rgb), A: 0xff}
}

// toTerminalColour returns the colour to send to a terminal with profile, or nil for the terminal's default colour.
func (s colourSpec) toTerminalColour(profile colorprofile.Profile) color.Color {
	switch {
	case profile == colorprofile.TrueColor:
		return s.rgba()
	case profile == colorprofile.ANSI256:
		return lipgloss.ANSIColor(s.ansi256)
	case profile == colorprofile.ANSI && s.ansi16 != "":
		return lipgloss.Color(s.ansi16)
	}
	return nil
}
