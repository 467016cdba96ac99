package export

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"image"
	"io"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/ui/chart"
)

// NewGIFWriter returns an animation that writes a looping GIF to out. Each frame contains only the changed rectangle. It encodes the
// format directly, because image/gif requires every frame in memory at once.
func NewGIFWriter(out io.Writer) Animation { return &gifWriter{out: out} }

type gifWriter struct {
	out io.Writer
	frameDiffer
	rasteriser *rasteriser
	palette    *palette
	image      *image.Paletted // the pending frame's changed pixels; all others are transparent
	compressor lzw.Writer

	// The pending frame is written once its display duration is known.
	dirtyBounds     image.Rectangle
	pendingDuration time.Duration
}

// AddFrame implements [Animation].
func (g *gifWriter) AddFrame(screen chart.Canvas, duration time.Duration) error {
	cells := g.findChangedCells(screen)
	var err error
	if g.image == nil {
		err = g.writeHeader(screen)
	} else if len(cells) > 0 {
		err = g.writeFrame()
	}
	if err != nil {
		return err
	}
	for _, cell := range cells {
		g.drawCell(cell)
	}
	g.pendingDuration += duration
	return nil
}

// Finish implements [Animation].
func (g *gifWriter) Finish() error {
	const trailer = 0x3b
	if g.image == nil {
		return errNoFrames
	}
	if err := g.writeFrame(); err != nil {
		return err
	}
	_, err := g.out.Write([]byte{trailer})
	return err
}

// writeHeader initialises the encoder for the size and theme of screen, and writes the file header.
func (g *gifWriter) writeHeader(screen chart.Canvas) (err error) {
	const (
		globalTableFlags = 0xf7
		loopExtension    = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	)
	if g.rasteriser, err = newRasteriser(1); err != nil {
		return err
	}
	g.palette = newPalette(screen.Theme())
	g.image = image.NewPaletted(getImageBounds(screen), nil)
	g.dirtyBounds = g.image.Rect
	background := uint8(g.palette.colours.Index(getBackground(screen.Theme())))
	fillPixels(g.image.Pix, background)

	header := appendUint16s([]byte("GIF89a"), g.image.Rect.Dx(), g.image.Rect.Dy())
	header = append(header, globalTableFlags, background, 0)
	_, err = g.out.Write(slices.Concat(header, g.palette.encodeTable(), []byte(loopExtension)))
	return err
}

func (g *gifWriter) drawCell(cell chart.Cell) {
	bounds := getCellBounds(cell)
	mask := g.rasteriser.getMask(cell)
	ramp := g.palette.getRamp(cell.Background, cell.Foreground)
	for y := range bounds.Dy() {
		row := g.rowPixels(bounds, y)
		for x := range row {
			row[x] = ramp.lookupPaletteIndex(mask.Pix[y*mask.Stride+x])
		}
	}
	g.dirtyBounds = g.dirtyBounds.Union(bounds)
}

// rowPixels returns the pixels of row y of area, where y is relative to the top of area.
func (g *gifWriter) rowPixels(area image.Rectangle, y int) []uint8 {
	return g.image.Pix[g.image.PixOffset(area.Min.X, area.Min.Y+y):][:area.Dx()]
}

// writeFrame writes the pending frame, and resets its pixels to transparent.
func (g *gifWriter) writeFrame() error {
	const (
		graphicControlExtension = "\x21\xf9\x04\x05" // graphic control extension: do not dispose; has a transparent index
		descriptor              = 0x2c
		indexBits               = 8
		delayUnit               = 10 * time.Millisecond
	)
	var pixels bytes.Buffer
	g.compressor.Reset(&pixels, lzw.LSB, indexBits)
	for y := range g.dirtyBounds.Dy() {
		row := g.rowPixels(g.dirtyBounds, y)
		if _, err := g.compressor.Write(row); err != nil {
			return err
		}
		fillPixels(row, transparentIndex)
	}
	if err := g.compressor.Close(); err != nil {
		return err
	}
	frame := appendUint16s([]byte(graphicControlExtension), int(min(g.pendingDuration/delayUnit, math.MaxUint16)))
	frame = append(frame, transparentIndex, 0, descriptor)
	frame = appendUint16s(frame, g.dirtyBounds.Min.X, g.dirtyBounds.Min.Y, g.dirtyBounds.Dx(), g.dirtyBounds.Dy())
	frame = append(frame, 0, indexBits)
	for block := range slices.Chunk(pixels.Bytes(), math.MaxUint8) {
		frame = append(frame, byte(len(block)))
		frame = append(frame, block...)
	}
	g.dirtyBounds = image.Rectangle{}
	g.pendingDuration %= delayUnit
	_, err := g.out.Write(append(frame, 0))
	return err
}

func appendUint16s(buffer []byte, values ...int) []byte {
	for _, value := range values {
		buffer = binary.LittleEndian.AppendUint16(buffer, uint16(value))
	}
	return buffer
}

func fillPixels(pixels []uint8, index uint8) {
	for i := range pixels {
		pixels[i] = index
	}
}
