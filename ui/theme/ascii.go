package theme

import (
	"strings"
	"unicode"
)

// asciiReplacements maps each non-ASCII glyph of the dashboard to its ASCII replacement.
var asciiReplacements = func() map[rune]rune {
	replacements := map[rune]rune{}
	for ascii, glyphs := range map[rune]string{
		'#': "█▉▊▋▇▆▌▐■▀", '=': "▅▄━╸╺═", '_': "▃▂▁", '%': "▓", 'x': "▒×✗✕", ':': "░┊╎", '.': "·…□", '-': "─╌┄–—−╴╶",
		'|': "│┤├┃‖▏▎▍▕", '+': "└┬┼┌┐┘┴╭╮╰╯┏┓┗┛±", '\'': "╵‘’", ',': "╷", '"': "“”", '>': "▸›→▶►≥»", '<': "‹←◀◂◄≤«",
		'^': "▲↑▴△", 'v': "▼↓▾▽", '*': "●•", 'o': "○◐◌◇", 'b': "◆", 'u': "µ", '~': "≈", '!': "✓", '/': "÷╱", '\\': "╲",
	} {
		for _, glyph := range glyphs {
			replacements[glyph] = ascii
		}
	}
	return replacements
}()

var arrowKeyReplacer = strings.NewReplacer("←→", "Left/Right", "↑↓", "Up/Down", "← →", "Lt Rt", "↑ ↓", "Up Dn")

// FormatKeyNames returns a label of key names. In ASCII mode it spells out the arrows, because "<" and ">" are also keys.
func (t *Theme) FormatKeyNames(names string) string {
	if t.ASCII {
		return arrowKeyReplacer.Replace(names)
	}
	return names
}

// MapGlyph returns r, or its ASCII replacement in ASCII mode.
func (t *Theme) MapGlyph(r rune) rune {
	if !t.ASCII || r <= unicode.MaxASCII {
		return r
	}
	if replacement, ok := asciiReplacements[r]; ok {
		return replacement
	}
	if unicode.Is(unicode.Braille, r) {
		return '*'
	}
	return '?'
}
