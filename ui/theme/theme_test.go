package theme

import (
	"image/color"
	"math"
	"testing"

	"github.com/charmbracelet/colorprofile"
)

func computeLuminance(c color.RGBA) float64 {
	linear := func(v uint8) float64 {
		if v <= 10 {
			return float64(v) / 255 / 12.92
		}
		return math.Pow((float64(v)/255+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B)
}

func computeContrast(a, b color.RGBA) float64 {
	ratio := (computeLuminance(a) + 0.05) / (computeLuminance(b) + 0.05)
	return max(ratio, 1/ratio)
}

var textColours = []Style{Text, Label, Work, Complete, Sleeping, Waiting, Window, Wasted}

func TestLightPaletteMeetsContrastMinimum(t *testing.T) {
	theme := New(Options{IsLight: true})
	toRGB256 := func(colour Style) color.RGBA {
		return color.RGBAModel.Convert(lightPalette.semanticColours[colour].toTerminalColour(colorprofile.ANSI256)).(color.RGBA)
	}
	for _, colour := range textColours {
		for _, style := range []Style{colour, colour | Reverse, colour.WithBackground(Highlight), colour.WithBackground(HeaderBackground), colour.WithBackground(WindowBackground)} {
			if ratio := computeContrast(theme.RGB(style)); ratio < 4.5 {
				t.Errorf("style %#x has a contrast of %.2f, expected at least 4.5", style, ratio)
			}
		}
		for _, background := range []Style{Background, Highlight} {
			if ratio := computeContrast(toRGB256(colour), toRGB256(background)); ratio < 4.5 {
				t.Errorf("with 256 colours, %d on %d has a contrast of %.2f, expected at least 4.5", colour, background, ratio)
			}
		}
	}
}

func TestTextColoursAreDistinctAtEveryDepth(t *testing.T) {
	for _, profile := range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256, colorprofile.ANSI} {
		for _, light := range []bool{false, true} {
			theme, seen := New(Options{Profile: profile, IsLight: light}), map[SGR]Style{}
			for _, colour := range textColours {
				if other, ok := seen[theme.SGR(colour)]; ok {
					t.Errorf("%+v: colours %d and %d are the same", theme.Options, other, colour)
				}
				seen[theme.SGR(colour)] = colour
			}
		}
	}
}

func TestBackgroundIsPaintedOnlyOnRequest(t *testing.T) {
	if sgr := New(Options{}).SGR(Work); sgr.Background != "" {
		t.Errorf("unpainted: %q", sgr)
	}
	if sgr := New(Options{PaintBackground: true, IsLight: true}).SGR(Text); sgr.Background != "\x1b[48;2;255;255;255m" || sgr.Foreground == "" {
		t.Errorf("painted: %q", sgr)
	}
}

func TestReverseUsesReverseVideoIn16Colours(t *testing.T) {
	if sgr := New(Options{Profile: colorprofile.ANSI, PaintBackground: true}).SGR(Work | Reverse); sgr.Background != "\x1b[7m" {
		t.Errorf("actual %q, expected reverse video", sgr)
	}
	if sgr := New(Options{Profile: colorprofile.ASCII, PaintBackground: true}).SGR(Work | Reverse | Bold); sgr != (SGR{}) {
		t.Errorf("plain text has codes: %q", sgr)
	}
}

func TestGlyphsHaveASCIIReplacements(t *testing.T) {
	theme := New(Options{ASCII: true})
	for _, glyph := range "╭╮╰╯─│┏┓┗┛━┃╸╺╵┤┬└█▉▊▋▌▍▎▏▐▀▁▂▃▄▅▆▇░▓●○◆·✓▸▶◀▼▲‹›←→↑↓−‖×…⣿" {
		if replacement := theme.MapGlyph(glyph); replacement == '?' || replacement > '~' {
			t.Errorf("%c becomes %c", glyph, replacement)
		}
	}
}

func TestBackgroundIsPaintedUntilKnown(t *testing.T) {
	unknown := New(Options{IsBackgroundUnknown: true})
	if actual, expected := unknown.SGR(Text), New(Options{PaintBackground: true}).SGR(Text); actual != expected {
		t.Errorf("unknown background: actual %q, expected %q", actual, expected)
	}
	for _, light := range []bool{false, true} {
		if sgr := unknown.WithTerminalBackground(light).SGR(Text); sgr.Background != "" {
			t.Errorf("after On(%t): actual %q, expected no background", light, sgr)
		}
	}
}
