package export

import (
	"math"
	"slices"
)

// A point is a position in pixels, relative to the top left corner of a cell.
type point struct{ x, y float64 }

// A polygon lists its vertices clockwise, so that overlapping polygons leave no hole under the non-zero fill rule.
type polygon []point

// An outline is the area that a glyph fills.
type outline []polygon

var cellCentre = point{cellWidth / 2, cellHeight / 2}

// newPolygon returns the outline of a polygon. coordinates alternates x and y.
func newPolygon(coordinates ...float64) outline {
	var p polygon
	for xy := range slices.Chunk(coordinates, 2) {
		p = append(p, point{xy[0], xy[1]})
	}
	return outline{p.orientClockwise()}
}

func (p polygon) orientClockwise() polygon {
	area := 0.0
	for i, from := range p {
		to := p[(i+1)%len(p)]
		area += from.x*to.y - to.x*from.y
	}
	if area < 0 {
		slices.Reverse(p)
	}
	return p
}

func newRectangle(left, top, right, bottom float64) outline {
	return newPolygon(left, top, right, top, right, bottom, left, bottom)
}

// newStroke returns the outline of a polyline of the given width. coordinates alternates x and y.
func newStroke(width float64, coordinates ...float64) (o outline) {
	for ; len(coordinates) >= 4; coordinates = coordinates[2:] {
		from := point{coordinates[0], coordinates[1]}
		to := point{coordinates[2], coordinates[3]}
		half := width / 2 / math.Hypot(to.x-from.x, to.y-from.y)
		dx, dy := (to.x-from.x)*half, (to.y-from.y)*half
		o = append(o, newPolygon(from.x+dy, from.y-dx, to.x+dy, to.y-dx, to.x-dy, to.y+dx, from.x-dy, from.y+dx)...)
		if len(coordinates) > 4 {
			o = append(o, newDisc(to, width/2)...)
		}
	}
	return o
}

// sampleArc returns points along a circular arc. from and to are in revolutions, clockwise from the positive x axis.
func sampleArc(centre point, radius, from, to float64) (p polygon) {
	steps := math.Ceil(math.Abs(to-from) * (6 + 4*radius))
	for i := range int(steps) + 1 {
		sin, cos := math.Sincos(2 * math.Pi * (from + (to-from)*float64(i)/steps))
		p = append(p, point{centre.x + radius*cos, centre.y + radius*sin})
	}
	return p
}

func newDisc(centre point, radius float64) outline {
	return outline{sampleArc(centre, radius, 0, 1)[1:]}
}

// curveRadius is the radius of rings and rounded corners, in pixels.
const curveRadius = 4

// newArcStroke returns the outline of a thin arc. from and to are in revolutions.
func newArcStroke(centre point, from, to float64) outline {
	return outline{slices.Concat(sampleArc(centre, curveRadius+lightStrokeWidth/2, from, to), sampleArc(centre, curveRadius-lightStrokeWidth/2, to, from))}
}

// rotate returns o rotated clockwise about the centre of the cell by quarterTurns times 90 degrees.
func (o outline) rotate(quarterTurns int) (rotated outline) {
	for _, p := range o {
		p = slices.Clone(p)
		for i := range p {
			for range quarterTurns {
				p[i] = point{cellCentre.x - (p[i].y - cellCentre.y), cellCentre.y + (p[i].x - cellCentre.x)}
			}
		}
		rotated = append(rotated, p)
	}
	return rotated
}
