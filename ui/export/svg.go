package export

import (
	"fmt"
	"html"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/bidi"

	"github.com/takt/takt/ui/chart"
)

const fontFamilies = `'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace`

// WriteSVG writes screen to out as an SVG image with selectable text. The image has no scripts or external references.
func WriteSVG(out io.Writer, screen chart.Canvas) error {
	size := getImageBounds(screen)
	background := getBackground(screen.Theme())
	cells := slices.Collect(screen.Cells())

	var backgrounds, foregrounds svgLayer
	for _, run := range groupAdjacentCells(cells, func(a, b chart.Cell) bool { return a.Background == b.Background }) {
		if run[0].Background != background {
			bounds := getCellBounds(run[0]).Union(getCellBounds(run[len(run)-1]))
			backgrounds.addShape(run[0].Background, bounds.Min, shape{newRectangle(0, 0, float64(bounds.Dx()), cellHeight), 1})
		}
	}
	for i, cell := range cells {
		if s, ok := loadShapes()[cell.Glyph]; ok {
			foregrounds.addShape(cell.Foreground, getCellBounds(cell).Min, s)
			cells[i].Glyph = ' '
		}
	}

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n", size.Dx(), size.Dy())
	fmt.Fprintf(&svg, `<rect width="%d" height="%d" fill="%s"/>`+"\n", size.Dx(), size.Dy(), formatHexColour(background))
	backgrounds.writePaths(&svg)
	foregrounds.writePaths(&svg)
	fmt.Fprintf(&svg, `<g font-family="%s" font-size="%.2f" style="font-variant-ligatures:none">`+"\n", fontFamilies, fontSize)
	for _, run := range groupAdjacentCells(cells, canShareElement) {
		writeText(&svg, run)
	}
	svg.WriteString("</g>\n</svg>\n")
	_, err := io.WriteString(out, svg.String())
	return err
}

// groupAdjacentCells splits cells into runs within a row. A run continues while belongs(first, next) is true.
func groupAdjacentCells(cells []chart.Cell, isSameRun func(first, next chart.Cell) bool) (runs [][]chart.Cell) {
	for len(cells) > 0 {
		n := 1
		for n < len(cells) && cells[n].Y == cells[0].Y && isSameRun(cells[0], cells[n]) {
			n++
		}
		runs = append(runs, cells[:n])
		cells = cells[n:]
	}
	return runs
}

// needsOwnElement reports whether glyph requires its own text element. Viewers disagree on how many positions a UTF-16
// surrogate pair takes, and they reorder right-to-left text.
func needsOwnElement(glyph rune) bool {
	properties, _ := bidi.LookupRune(glyph)
	return glyph > math.MaxUint16 || properties.Class() == bidi.R || properties.Class() == bidi.AL
}

// canShareElement reports whether first and next can share a text element.
func canShareElement(first, next chart.Cell) bool {
	if first.Glyph == ' ' || needsOwnElement(first.Glyph) || needsOwnElement(next.Glyph) {
		return false
	}
	return next.Glyph == ' ' || first.Foreground == next.Foreground && first.Bold == next.Bold
}

// writeText writes run as a text element. Each glyph has an explicit position, so that any font aligns with the grid.
func writeText(svg *strings.Builder, run []chart.Cell) {
	for len(run) > 0 && run[len(run)-1].Glyph == ' ' {
		run = run[:len(run)-1]
	}
	if len(run) == 0 {
		return
	}
	var text []rune // a canvas contains no characters that XML forbids
	var positions []string
	for _, cell := range run {
		text = append(text, cell.Glyph)
		positions = append(positions, strconv.Itoa(getCellBounds(cell).Min.X))
	}
	weight := ""
	if run[0].Bold {
		weight = ` font-weight="bold"`
	}
	fmt.Fprintf(svg, `<text xml:space="preserve" x="%s" y="%d" fill="%s"%s>%s</text>`+"\n",
		strings.Join(positions, " "), getCellBounds(run[0]).Min.Y+textBaselineY, formatHexColour(run[0].Foreground), weight, html.EscapeString(string(text)))
}

// A svgLayer holds one path per colour and opacity, because adjacent separate shapes show seams when scaled.
type svgLayer []*svgPath

type svgPath struct {
	colour  color.RGBA
	opacity float64
	data    strings.Builder
}

func (l *svgLayer) addShape(colour color.RGBA, at image.Point, s shape) {
	i := slices.IndexFunc(*l, func(p *svgPath) bool { return p.colour == colour && p.opacity == s.opacity })
	if i < 0 {
		i = len(*l)
		*l = append(*l, &svgPath{colour: colour, opacity: s.opacity})
	}
	data := &(*l)[i].data
	roundToHundredths := func(x float64) float64 { return math.Round(x*100) / 100 }
	for _, p := range s.outline {
		separator := "M"
		for _, corner := range p {
			fmt.Fprintf(data, "%s%g %g", separator, roundToHundredths(float64(at.X)+corner.x), roundToHundredths(float64(at.Y)+corner.y))
			separator = " "
		}
		data.WriteByte('z')
	}
}

func (l svgLayer) writePaths(svg *strings.Builder) {
	for _, p := range l {
		fmt.Fprintf(svg, `<path fill="%s" fill-opacity="%g" d="%s"/>`+"\n", formatHexColour(p.colour), p.opacity, p.data.String())
	}
}

func formatHexColour(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
