package table

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
)

// A Cell holds text or a number. The zero Cell is blank.
type Cell struct {
	text     string // displayed in text and Markdown
	isNumber bool
	value    float64 // written to CSV if isNumber is set
}

// Text returns a text cell without control characters. The text may come from a user or a server.
func Text(text string) Cell { return Cell{text: format.Printable(text)} }

// Number returns a cell that displays text and exports value to CSV, where NaN and infinity are blank.
func Number(text string, value float64) Cell { return Cell{text: text, isNumber: true, value: value} }

// Undefined returns a numeric cell that has no value.
func Undefined() Cell { return Number(format.UndefinedText, math.NaN()) }

// Count returns a numeric cell for the integer n.
func Count(n int64) Cell { return Number(format.Integer(n), float64(n)) }

// Rate returns a numeric cell for a rate in items per second.
func Rate(perSecond float64) Cell { return Number(format.Rate(perSecond), perSecond) }

// Duration returns a numeric cell for d. Its CSV value is in milliseconds.
func Duration(d time.Duration) Cell { return Number(format.Duration(d), float64(d)/1e6) }

// String returns the cell's displayed text.
func (c Cell) String() string { return c.text }
