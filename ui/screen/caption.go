package screen

import (
	"strings"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// DrawCaption draws text as a paragraph, omitting trailing sentences that do not fit in c.
func DrawCaption(c chart.Canvas, text string) {
	for len(chart.WrapText(text, c.W)) > c.H {
		end := strings.LastIndex(text, ". ")
		if end < 0 {
			break
		}
		text = text[:end+1]
	}
	c.DrawParagraph(text, theme.Text)
}
