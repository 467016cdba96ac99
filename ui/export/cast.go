package export

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/takt/takt/ui/chart"
)

// NewCastWriter returns an animation that writes asciicast version 2 to out. Each event rewrites only the changed cells.
func NewCastWriter(out io.Writer) Animation { return &castWriter{out: out} }

type castWriter struct {
	out io.Writer
	frameDiffer
	elapsed time.Duration
}

const (
	hideCursorAndClear = "\x1b[?25l\x1b[2J"
	resetAndShowCursor = "\x1b[0m\x1b[?25h"
)

// AddFrame implements [Animation].
func (c *castWriter) AddFrame(screen chart.Canvas, duration time.Duration) error {
	var text strings.Builder
	if c.previousCells == nil {
		const header = `{"version": 2, "width": %d, "height": %d, "env": {"TERM": "xterm-256color"}}` + "\n"
		if _, err := fmt.Fprintf(c.out, header, screen.W, screen.H); err != nil {
			return err
		}
		text.WriteString(hideCursorAndClear)
	}
	var last chart.Cell
	for i, cell := range c.findChangedCells(screen) {
		// Players disagree on glyph widths, so the cursor is repositioned after a double-width glyph.
		if i == 0 || cell.Y != last.Y || cell.X != last.X+1 {
			fmt.Fprintf(&text, "\x1b[%d;%dH", cell.Y+1, cell.X+1)
		}
		if cell.Bold != last.Bold || cell.Background != last.Background {
			fmt.Fprintf(&text, "\x1b[0;48;2;%d;%d;%dm", cell.Background.R, cell.Background.G, cell.Background.B)
			last = chart.Cell{}
		}
		if cell.Bold && !last.Bold {
			text.WriteString("\x1b[1m")
		}
		if cell.Foreground != last.Foreground {
			fmt.Fprintf(&text, "\x1b[38;2;%d;%d;%dm", cell.Foreground.R, cell.Foreground.G, cell.Foreground.B)
		}
		text.WriteRune(cell.Glyph)
		last = cell
	}
	err := c.writeEvent(text.String())
	c.elapsed += duration
	return err
}

// Finish writes a final event, without which a player would not display the last frame for its duration.
func (c *castWriter) Finish() error {
	if c.previousCells == nil {
		return errNoFrames
	}
	return c.writeEvent(resetAndShowCursor)
}

func (c *castWriter) writeEvent(text string) error {
	if text == "" {
		return nil
	}
	quoted, err := json.Marshal(text)
	if err == nil {
		_, err = fmt.Fprintf(c.out, "[%.3f, \"o\", %s]\n", c.elapsed.Seconds(), quoted)
	}
	return err
}
