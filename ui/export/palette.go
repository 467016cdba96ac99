package export

import (
	"image/color"
	"slices"

	"github.com/takt/takt/ui/theme"
)

const (
	// coverageLevels is the number of anti-aliasing levels in a GIF, from an empty pixel to a fully covered one.
	coverageLevels = 9
	// transparentIndex is the palette index of a pixel that a frame leaves unchanged.
	transparentIndex = 255
)

// A palette is the global colour table of a GIF.
type palette struct {
	colours color.Palette
	ramps   map[[2]color.RGBA]*colourRamp
}

// A colourRamp maps each coverage level to a palette index, for one pair of foreground and background colours.
type colourRamp [coverageLevels]uint8

// newPalette returns a palette with every colour of t, and as many anti-aliasing blends as fit.
func newPalette(t *theme.Theme) *palette {
	p := &palette{ramps: map[[2]color.RGBA]*colourRamp{}}
	addBlends := func(style theme.Style, stride int) {
		foreground, background := t.RGB(style)
		for coverage := 0; coverage < coverageLevels; coverage += stride {
			c := color.Color(blendColours(background, foreground, coverage))
			if len(p.colours) < transparentIndex && !slices.Contains(p.colours, c) {
				p.colours = append(p.colours, c)
			}
		}
	}
	for style := theme.Text; style.Foreground() == style; style++ {
		addBlends(style, coverageLevels-1)
		addBlends(style|theme.Faint, coverageLevels-1)
	}
	for style := theme.Text; style <= theme.Baseline; style++ {
		addBlends(style, 1)
		addBlends(style.WithBackground(theme.Highlight), 2)
		addBlends(style.WithBackground(theme.WindowBackground), 4)
		addBlends(style|theme.Faint, 2)
	}
	return p
}

func blendColours(background, foreground color.RGBA, coverage int) color.RGBA {
	mix := func(from, to uint8) uint8 { return uint8(int(from) + (int(to)-int(from))*coverage/(coverageLevels-1)) }
	return color.RGBA{R: mix(background.R, foreground.R), G: mix(background.G, foreground.G), B: mix(background.B, foreground.B), A: 0xff}
}

func (p *palette) getRamp(background, foreground color.RGBA) *colourRamp {
	key := [2]color.RGBA{background, foreground}
	r, ok := p.ramps[key]
	if !ok {
		r = new(colourRamp)
		for coverage := range r {
			r[coverage] = uint8(p.colours.Index(blendColours(background, foreground, coverage)))
		}
		p.ramps[key] = r
	}
	return r
}

// lookupPaletteIndex returns the palette index for a mask's alpha value.
func (r *colourRamp) lookupPaletteIndex(alpha uint8) uint8 {
	return r[(int(alpha)*(coverageLevels-1)+0x7f)/0xff]
}

// encodeTable returns the 256 palette entries as RGB bytes.
func (p *palette) encodeTable() []byte {
	table := make([]byte, 3*256)
	for i, c := range p.colours {
		rgb := c.(color.RGBA)
		copy(table[3*i:], []byte{rgb.R, rgb.G, rgb.B})
	}
	return table
}
