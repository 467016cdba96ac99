package export

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
	"golang.org/x/text/unicode/norm"

	"github.com/takt/takt/ui/chart"
)

// WritePNG writes screen to out as a PNG image, at twice the size of the other formats so that it stays sharp when projected.
func WritePNG(out io.Writer, screen chart.Canvas) error {
	const scale = 2
	r, err := newRasteriser(scale)
	if err != nil {
		return err
	}
	canvas := image.NewRGBA(r.scaleBounds(getImageBounds(screen)))
	draw.Draw(canvas, canvas.Rect, image.NewUniform(getBackground(screen.Theme())), image.Point{}, draw.Src)
	for cell := range screen.Cells() {
		bounds := r.scaleBounds(getCellBounds(cell))
		draw.Draw(canvas, bounds, image.NewUniform(cell.Background), image.Point{}, draw.Src)
		draw.DrawMask(canvas, bounds, image.NewUniform(cell.Foreground), image.Point{}, r.getMask(cell), image.Point{}, draw.Over)
	}
	return png.Encode(out, canvas)
}

// A rasteriser converts glyphs to alpha masks, and caches them.
type rasteriser struct {
	scale                 int
	regularFace, boldFace font.Face
	masks                 map[maskKey]*image.Alpha
}

type maskKey struct {
	glyph  rune
	isBold bool
}

func newRasteriser(scale int) (r *rasteriser, err error) {
	r = &rasteriser{scale: scale, masks: map[maskKey]*image.Alpha{}}
	if r.regularFace, err = loadFontFace(gomono.TTF, scale); err != nil {
		return nil, err
	}
	r.boldFace, err = loadFontFace(gomonobold.TTF, scale)
	return r, err
}

func loadFontFace(ttf []byte, scale int) (font.Face, error) {
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize * float64(scale), DPI: 72})
}

func (r *rasteriser) scaleBounds(bounds image.Rectangle) image.Rectangle {
	return image.Rectangle{Min: bounds.Min.Mul(r.scale), Max: bounds.Max.Mul(r.scale)}
}

// getMask returns the alpha mask of the glyph of cell.
func (r *rasteriser) getMask(cell chart.Cell) *image.Alpha {
	key := maskKey{cell.Glyph, cell.Bold}
	if mask, ok := r.masks[key]; ok {
		return mask
	}
	mask := image.NewAlpha(r.scaleBounds(image.Rectangle{Max: getCellBounds(cell).Size()}))
	r.masks[key] = mask
	face := r.regularFace
	if cell.Bold {
		face = r.boldFace
	}
	if s, ok := loadShapes()[cell.Glyph]; ok {
		r.fillShape(mask, s)
	} else if letter, ok := findFallbackGlyph(face, cell.Glyph); ok {
		indent := (cell.Width - 1) * cellWidth / 2
		drawer := font.Drawer{Dst: mask, Src: image.Opaque, Face: face, Dot: fixed.P(indent*r.scale, textBaselineY*r.scale)}
		drawer.DrawString(string(letter))
	} else {
		r.fillShape(mask, newMissingGlyphBox(cell.Width))
	}
	return mask
}

// findFallbackGlyph returns glyph if face contains it, and otherwise its base letter. It returns false if face has neither.
func findFallbackGlyph(face font.Face, glyph rune) (rune, bool) {
	if _, ok := face.GlyphAdvance(glyph); ok {
		return glyph, true
	}
	baseLetter := []rune(norm.NFKD.String(string(glyph)))[0]
	_, ok := face.GlyphAdvance(baseLetter)
	return baseLetter, ok
}

// newMissingGlyphBox returns the placeholder shape for a glyph that the font lacks.
func newMissingGlyphBox(columns int) shape {
	right := float64(columns*cellWidth) - 1.5
	return shape{newStroke(lightStrokeWidth, 1, 3.5, right, 3.5, right, 15.5, 1.5, 15.5, 1.5, 3), 0.75}
}

func (r *rasteriser) fillShape(mask *image.Alpha, s shape) {
	scale := float64(r.scale)
	path := vector.NewRasterizer(mask.Rect.Dx(), mask.Rect.Dy())
	for _, p := range s.outline {
		path.MoveTo(float32(p[0].x*scale), float32(p[0].y*scale))
		for _, to := range p[1:] {
			path.LineTo(float32(to.x*scale), float32(to.y*scale))
		}
		path.ClosePath()
	}
	path.Draw(mask, mask.Rect, image.NewUniform(color.Alpha{A: uint8(s.opacity * 0xff)}), image.Point{})
}
