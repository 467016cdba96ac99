package chart

import (
	"strings"

	"github.com/takt/takt/ui/theme"
)

// LargeNumberHeight is the height, in rows, of a number drawn by [Canvas.DrawLargeNumber].
const LargeNumberHeight = 3

// Each font row holds the shapes of 0-9, "." and "-", separated by "|". "!" represents a vertical stroke.
var (
	blockDigitFont = [LargeNumberHeight]string{
		"█▀█|▀█ |▀▀█|▀▀█|█ █|█▀▀|█▀▀|▀▀█|█▀█|█▀█| |   ",
		"█ █| █ |█▀▀| ▀█|▀▀█|▀▀█|█▀█|  █|█▀█|▀▀█| |▀▀▀",
		"▀▀▀|▀▀▀|▀▀▀|▀▀▀|  ▀|▀▀▀|▀▀▀|  ▀|▀▀▀|▀▀▀|▀|   ",
	}
	asciiDigitFont = [LargeNumberHeight]string{
		" _ |   | _ | _ |   | _ | _ | _ | _ | _ | |   ",
		"! !|  !| _!| _!|!_!|!_ |!_ |  !|!_!|!_!| | _ ",
		"!_!|  !|!_ | _!|  !| _!|!_!|  !|!_!| _!|.|   ",
	}
)

// DrawLargeNumber draws the leading number of text in large digits and its unit in normal text, and returns the next free column. If the
// large digits do not fit, it draws all of text at normal size.
func (c Canvas) DrawLargeNumber(text string, style theme.Style) int {
	const fontCharacters = "0123456789.-"
	suffix := strings.TrimLeft(text, fontCharacters+",")
	digits := strings.ReplaceAll(strings.TrimSuffix(text, suffix), ",", "")
	if c.H < LargeNumberHeight || 4*len(digits)-2*strings.Count(digits, ".")+TextWidth(suffix) > c.W {
		return c.DrawText(0, 0, text, style|theme.Bold)
	}
	font := blockDigitFont
	x := 0
	if c.grid.theme.ASCII {
		font = asciiDigitFont
	}
	for y, row := range font {
		shapes := strings.Split(row, "|")
		x = 0
		for _, digit := range digits {
			x = c.DrawText(x, y, strings.ReplaceAll(shapes[strings.IndexRune(fontCharacters, digit)], "!", "|"), style) + 1
		}
	}
	return c.DrawText(x, LargeNumberHeight-1, suffix, style|theme.Bold)
}
