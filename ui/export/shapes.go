package export

import (
	"slices"
	"strings"
	"sync"
)

// A shape is the vector replacement for a glyph that fonts lack, or draw with gaps between adjacent cells.
type shape struct {
	outline
	opacity float64
}

// The widths of box-drawing lines, and their crossing point, which is offset so that they align with whole pixels.
const (
	lightStrokeWidth, heavyStrokeWidth = 1.0, 3.0
	lineX, lineY                       = cellWidth/2 - lightStrokeWidth/2, cellHeight/2 - lightStrokeWidth/2
)

// loadShapes returns the shapes, indexed by the glyph that each replaces.
var loadShapes = sync.OnceValue(func() map[rune]shape {
	all := map[rune]shape{}
	add := func(glyph rune, parts ...outline) { all[glyph] = shape{slices.Concat(parts...), 1} }
	addBlockShapes(add)
	addBoxDrawingShapes(add)
	addBrailleShapes(add)
	addSymbolShapes(add)
	for i, glyph := range []rune("░▒▓") {
		all[glyph] = shape{all['█'].outline, float64(i+1) / 4}
	}
	return all
})

// An addShapeFunc registers the union of parts as the shape of glyph.
type addShapeFunc func(glyph rune, parts ...outline)

func addBlockShapes(add addShapeFunc) {
	const w, h = cellWidth, cellHeight
	for i := range rune(8) {
		fraction := float64(i+1) / 8
		add('▁'+i, newRectangle(0, h-h*fraction, w, h))
		add('▏'-i, newRectangle(0, 0, w*fraction, h))
	}
	add('▀', newRectangle(0, 0, w, h/2))
	add('▔', newRectangle(0, 0, w, h/8.0))
	add('▐', newRectangle(w/2, 0, w, h))
	add('▕', newRectangle(w-w/8.0, 0, w, h))

	var quadrants []outline
	for i := range 4 {
		x, y := float64(i%2*w/2), float64(i/2*h/2)
		quadrants = append(quadrants, newRectangle(x, y, x+w/2, y+h/2))
	}
	for glyph, corners := range map[rune]string{'▘': "0", '▝': "1", '▖': "2", '▗': "3", '▚': "03", '▞': "12", '▙': "023", '▛': "012", '▜': "013", '▟': "123"} {
		var parts []outline
		for _, corner := range corners {
			parts = append(parts, quadrants[corner-'0'])
		}
		add(glyph, parts...)
	}
}

// boxDrawingSpecs lists each box-drawing glyph followed by the widths of its up, right, down and left arms.
const boxDrawingSpecs = `─0101 │1010 ┌0110 ┐0011 └1100 ┘1001 ├1110 ┤1011 ┬0111 ┴1101 ┼1111 ╵1000 ╶0100 ╷0010 ╴0001
	━0303 ┃3030 ┏0330 ┓0033 ┗3300 ┛3003 ┣3330 ┫3033 ┳0333 ┻3303 ╋3333 ╹3000 ╺0300 ╻0030 ╸0003
	┝1310 ┥1013 ┯0313 ┷1303 ┿1313 ┠3130 ┨3031 ┰0131 ┸3101 ╂3131 ╼0301 ╾0103 ╽1030 ╿3010`

func addBoxDrawingShapes(add addShapeFunc) {
	const w, h = cellWidth, cellHeight
	for _, junction := range strings.Fields(boxDrawingSpecs) {
		fields := []rune(junction)
		overlap := float64(slices.Max(fields[1:])-'0') / 2
		arms := [][]float64{
			{lineX, lineY + overlap, lineX, 0}, {lineX - overlap, lineY, w, lineY},
			{lineX, lineY - overlap, lineX, h}, {lineX + overlap, lineY, 0, lineY},
		}
		var parts []outline
		for i, weight := range fields[1:] {
			if weight != '0' {
				parts = append(parts, newStroke(float64(weight-'0'), arms[i]...))
			}
		}
		add(fields[0], parts...)
	}

	const r = curveRadius
	up := newStroke(lightStrokeWidth, lineX, 0, lineX, lineY-r)
	down := newStroke(lightStrokeWidth, lineX, lineY+r, lineX, h)
	left := newStroke(lightStrokeWidth, 0, lineY, lineX-r, lineY)
	right := newStroke(lightStrokeWidth, lineX+r, lineY, w, lineY)
	add('╯', up, left, newArcStroke(point{lineX - r, lineY - r}, 0, 0.25))
	add('╰', up, right, newArcStroke(point{lineX + r, lineY - r}, 0.25, 0.5))
	add('╭', down, right, newArcStroke(point{lineX + r, lineY + r}, 0.5, 0.75))
	add('╮', down, left, newArcStroke(point{lineX - r, lineY + r}, 0.75, 1))

	// Each group of four code points is light horizontal, heavy horizontal, light vertical and heavy vertical.
	for first, dashes := range map[rune]int{'╌': 2, '┄': 3, '┈': 4} {
		for i, weight := range []float64{lightStrokeWidth, heavyStrokeWidth} {
			var horizontal, down []outline
			for dash := range dashes {
				from := (float64(dash) + 0.2) / float64(dashes)
				to := (float64(dash) + 0.8) / float64(dashes)
				horizontal = append(horizontal, newStroke(weight, from*w, lineY, to*w, lineY))
				down = append(down, newStroke(weight, lineX, from*h, lineX, to*h))
			}
			add(first+rune(i), horizontal...)
			add(first+rune(i)+2, down...)
		}
	}
	add('═', newStroke(lightStrokeWidth, 0, lineY-2, w, lineY-2), newStroke(lightStrokeWidth, 0, lineY+2, w, lineY+2))
	add('║', newStroke(lightStrokeWidth, lineX-2, 0, lineX-2, h), newStroke(lightStrokeWidth, lineX+2, 0, lineX+2, h))
	add('╱', newStroke(lightStrokeWidth, 0, h, w, 0))
	add('╲', newStroke(lightStrokeWidth, 0, 0, w, h))
}

// addBrailleShapes adds the 256 braille patterns, with the same dot spacing within and between cells.
func addBrailleShapes(add addShapeFunc) {
	const blank, pitch = '\u2800', cellWidth / 2
	dotPositions := []point{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}}
	var dots []outline
	for _, at := range dotPositions {
		dots = append(dots, newDisc(point{(at.x + 0.5) * pitch, (at.y + 0.5) * pitch}, 1.7))
	}
	for pattern := range rune(256) {
		var parts []outline
		for bit, dot := range dots {
			if pattern>>bit&1 == 1 {
				parts = append(parts, dot)
			}
		}
		add(blank+pattern, parts...)
	}
}

func addSymbolShapes(add addShapeFunc) {
	const r = curveRadius + lightStrokeWidth/2 // the radius of a circle that nearly fills the cell
	ring := newArcStroke(cellCentre, 0, 1)
	half := outline{sampleArc(cellCentre, r, 0.25, 0.75)}
	add('·', newRectangle(4, 9, 6, 11))
	add('•', newDisc(cellCentre, 2.5))
	add('●', newDisc(cellCentre, r))
	add('○', ring)
	add('◉', ring, newDisc(cellCentre, 2.5))
	add('◐', ring, half)
	add('◑', ring, half.rotate(2))
	add('◖', half)
	add('◗', half.rotate(2))
	var dotted []outline
	for i := range 6 {
		dotted = append(dotted, newArcStroke(cellCentre, float64(i)/6, (float64(i)+0.55)/6))
	}
	add('◌', dotted...)
	add('■', newRectangle(1, 6, 9, 14))
	add('▪', newRectangle(3, 8, 7, 12))
	add('□', newStroke(lightStrokeWidth, 1, 6.5, 8.5, 6.5, 8.5, 13.5, 1.5, 13.5, 1.5, 6))
	add('◆', newPolygon(5, 5, 9.8, 10, 5, 15, 0.2, 10))
	add('◇', newStroke(lightStrokeWidth, 5, 5.5, 9.3, 10, 5, 14.5, 0.7, 10, 5, 5.5))
	add('‖', newRectangle(2, 5, 4, 15), newRectangle(6, 5, 8, 15))
	add('✓', newStroke(1.6, 1, 10.5, 3.8, 14, 9, 5.5))
	for _, glyph := range "✗✕" {
		add(glyph, newStroke(1.6, 1.3, 6, 8.7, 14), newStroke(1.6, 1.3, 14, 8.7, 6))
	}

	// Each outline points right, and is rotated to produce the down, left and up glyphs.
	head := newStroke(1.4, 5.4, 6.6, 8.8, 10, 5.4, 13.4)
	large := newPolygon(1, 5.3, 9.5, 10, 1, 14.7)
	for glyphs, right := range map[string]outline{
		"→↓←↑": slices.Concat(newStroke(1.4, 0.5, 10, 8.8, 10), head),
		"▶▼◀▲": large,
		"►▼◄▲": large,
		"▸▾◂▴": newPolygon(2.3, 6.8, 8.2, 10, 2.3, 13.2),
		"▷▽◁△": newStroke(lightStrokeWidth, 1.5, 6, 9, 10, 1.5, 14, 1.5, 6),
	} {
		for quarterTurns, glyph := range []rune(glyphs) {
			add(glyph, right.rotate(quarterTurns))
		}
	}
}
