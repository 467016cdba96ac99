// Package export writes a canvas as an image, and a sequence of canvases as an animation. It requires no terminal, installed
// font or external program.
package export

import (
	"errors"
	"image"
	"image/color"
	"time"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// The dimensions of an image, in pixels before scaling.
const (
	cellWidth     = 10
	cellHeight    = 20
	textBaselineY = 15
	fontSize      = cellWidth / 0.6 // most monospace fonts advance by 0.6 of their size
	imageMargin   = 8
)

// An Animation encodes frames incrementally, and retains only the latest one.
type Animation interface {
	// AddFrame appends a frame that is displayed for duration. Every frame must have the size and theme of the first.
	AddFrame(screen chart.Canvas, duration time.Duration) error
	// Finish ends the animation. It does not close the writer.
	Finish() error
}

var errNoFrames = errors.New("the animation has no frames")

// getImageBounds returns the pixel bounds of the image of screen.
func getImageBounds(screen chart.Canvas) image.Rectangle {
	return image.Rect(0, 0, screen.W*cellWidth+2*imageMargin, screen.H*cellHeight+2*imageMargin)
}

// getCellBounds returns the pixel bounds of cell within the image.
func getCellBounds(cell chart.Cell) image.Rectangle {
	corner := image.Pt(imageMargin+cell.X*cellWidth, imageMargin+cell.Y*cellHeight)
	return image.Rect(0, 0, cell.Width*cellWidth, cellHeight).Add(corner)
}

func getBackground(t *theme.Theme) color.RGBA {
	_, background := t.RGB(theme.Text)
	return background
}

// A frameDiffer finds the cells that differ between consecutive frames.
type frameDiffer struct {
	previousCells []chart.Cell
	changedCells  []chart.Cell
}

// findChangedCells returns the cells of screen that differ from the previous frame, in row-major order. The result is valid until the
// next call.
func (d *frameDiffer) findChangedCells(screen chart.Canvas) []chart.Cell {
	if d.previousCells == nil {
		d.previousCells = make([]chart.Cell, screen.W*screen.H)
	}
	d.changedCells = d.changedCells[:0]
	for cell := range screen.Cells() {
		i := cell.Y*screen.W + cell.X
		if d.previousCells[i] == cell {
			continue
		}
		clear(d.previousCells[i:min(i+cell.Width, len(d.previousCells))]) // a double-width glyph also covers the next cell
		d.previousCells[i] = cell
		d.changedCells = append(d.changedCells, cell)
	}
	return d.changedCells
}
