package chart

import (
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/takt/takt/ui/theme"
)

// firstExtendedColourIndex is the ANSI 256-colour index that encodes theme colour 0. Styles pass through lipgloss and ntcharts
// as such indices, so that one cached sprite is valid for every theme.
const firstExtendedColourIndex = 16

func encodeColour(colour theme.Style) lipgloss.ANSIColor {
	return lipgloss.ANSIColor(firstExtendedColourIndex + colour)
}

func decodeColour(index string) theme.Style {
	n, _ := strconv.Atoi(index)
	return theme.Style(n - firstExtendedColourIndex)
}

// The SGR parameters that lipgloss writes for a style from [encodeStyle].
const (
	sgrReset      = ""
	sgrBold       = "1"
	sgrFaint      = "2"
	sgrReverse    = "7"
	sgrForeground = "38"
	sgrBackground = "48"
)

// encodeStyle encodes style as a lipgloss style.
func encodeStyle(style theme.Style) lipgloss.Style {
	encoded := lipgloss.NewStyle().Foreground(encodeColour(style.Foreground()))
	if style.Background() != 0 {
		encoded = encoded.Background(encodeColour(style.Background()))
	}
	return encoded.Bold(style&theme.Bold != 0).Reverse(style&theme.Reverse != 0).Faint(style&theme.Faint != 0)
}

// parseStyledText parses the output of lipgloss into a sprite. Unstyled spaces are omitted.
func parseStyledText(rendered string) (sprite []spriteCell) {
	var x, y int32
	style, isStyled := theme.Text, false
	for i, run := range strings.Split(rendered, "\x1b[") {
		if i > 0 {
			var codes string
			codes, run, _ = strings.Cut(run, "m")
			style, isStyled = decodeStyle(codes), codes != sgrReset
		}
		for _, r := range run {
			if r == '\n' {
				x, y = 0, y+1
				continue
			}
			width := runeWidth(r)
			if r != ' ' || isStyled {
				sprite = append(sprite, spriteCell{x, y, r, style})
			}
			if width == 2 {
				sprite = append(sprite, spriteCell{x + 1, y, wideGlyphContinuation, style})
			}
			x += int32(width)
		}
	}
	return sprite
}

// decodeStyle decodes the SGR parameters that lipgloss writes for a style from [encodeStyle].
func decodeStyle(codes string) (style theme.Style) {
	for fields := strings.Split(codes, ";"); len(fields) > 0; fields = fields[1:] {
		switch fields[0] {
		case sgrBold:
			style |= theme.Bold
		case sgrFaint:
			style |= theme.Faint
		case sgrReverse:
			style |= theme.Reverse
		case sgrForeground:
			fields = fields[2:]
			style |= decodeColour(fields[0])
		case sgrBackground:
			fields = fields[2:]
			style = style.WithBackground(decodeColour(fields[0]))
		}
	}
	return style
}
