package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/takt/takt/ui/theme"
)

func TestWidgetsDrawExpectedText(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	linear := Scale{Max: 1}
	table := Table{Rows: [][]Span{NewSpans(theme.Label, "", "ok", "p99"), NewSpans(theme.Text, "世界 a", "5,040", "1.9s")}}
	for name, test := range map[string]struct {
		w, h     int
		draw     func(Canvas)
		expected string
	}{
		"panel": {16, 3, func(c Canvas) {
			legend := slices.Concat(NewLegendEntry('●', theme.Work, "ok"), NewLegendEntry('○', theme.Wasted, "too long"))
			c.DrawPanel(Panel{Title: "世界", Legend: legend}).DrawText(0, 0, "inside", 0)
		}, "╭ 世界 ────────╮\n│ inside       │\n╰─────── ● ok ─╯"},
		"flat lit panel": {5, 2, func(c Canvas) { c.DrawPanel(Panel{IsHighlighted: true}) }, "┏━━━┓\n┗━━━┛"},
		"tabs":           {16, 1, func(c Canvas) { c.DrawTabs("", 1, "1 Pace", "2 Poll", "3 Bench") }, " 1 [2 Poll] 3"},
		"knobs": {20, 1, func(c Canvas) {
			c.DrawKnobs("", 2, Knob{"first", "1"}, Knob{"b", "2"}, Knob{"c", "3"}, Knob{"last", "4"})
		}, "← b 2  [c ‹3›] →"},
		"table":        {21, 2, func(c Canvas) { c.DrawTable(table) }, "            ok    p99\n世界 a   5,040   1.9s"},
		"narrow table": {13, 2, func(c Canvas) { c.DrawTable(table) }, "           ok\n世界 a  5,040"},
		"prose":        {5, 3, func(c Canvas) { c.DrawWrappedSpans(Span{"a\n", 0}, Span{"世界世界世界 b", theme.Bold}) }, "a\n世界\n世界…"},
		"lane": {8, 1, func(c Canvas) {
			c.DrawSegment(0, 0.5, 2.25, SolidStroke, 0)
			c.DrawSegment(0, 4, 4, SolidStroke, 0)
			c.DrawSegment(0, 5.5, inf, ThinStroke, 0)
		}, "▐█▎ ▏╺━━"},
		"bars": {6, 2, func(c Canvas) {
			for x, v := range []float64{nan, inf, -1, 1e-9, 0.75, 1} {
				c.DrawBars(1, Bar{X: x, Value: v})
			}
		}, " ▲  ▄█\n █ ▁██"},
		"sparkline":    {5, 1, func(c Canvas) { c.DrawSparkline([]float64{1, nan, 4, inf}, 8, 0) }, " ▁ ▄█"},
		"line":         {3, 1, func(c Canvas) { Plot{c, linear, linear}.DrawLines(Series{Y: []float64{0, 0, nan, nan, 1, 1}}) }, "⣀ ⠉"},
		"line outside": {3, 1, func(c Canvas) { Plot{c, linear, linear}.DrawLines(Series{Y: []float64{2, 3}}) }, ""},
		"log axis": {12, 4, func(c Canvas) {
			c.DrawAxes(0, linear, Scale{Min: 1, Max: 100, IsLogarithmic: true, FormatLabel: FormatNumber}).DrawPoint(0, 10, '●', "ten", 0)
		}, "100┤\n   │\n 10┤● ten\n  1┤"},
		"shade":          {4, 1, func(c Canvas) { c.SetHatchedBackground(theme.Highlight); c.DrawText(1, 0, "a", 0) }, "░a░░"},
		"over wide text": {4, 1, func(c Canvas) { c.DrawText(0, 0, "世界", 0); c.DrawText(1, 0, "ab", 0) }, " ab"},
	} {
		for range 2 { // the second iteration reads the cache
			c := New(test.w, test.h, plainTheme)
			test.draw(c)
			if actual := c.String(); actual != test.expected {
				t.Errorf("%s:\n%s\nexpected:\n%s", name, actual, test.expected)
			}
		}
	}
}

func assertStyles(t *testing.T, c Canvas, styles ...theme.Style) {
	t.Helper()
	for i, actual := range slices.Collect(c.Cells()) {
		foreground, background := colourTheme.RGB(styles[i])
		if actual.Foreground != foreground || actual.Background != background || actual.Bold != (styles[i]&theme.Bold != 0) {
			t.Errorf("cell %d is %+v, expected style %#x", i, actual, styles[i])
		}
	}
}

func TestTextKeepsBackgroundWhenDimmed(t *testing.T) {
	c := New(3, 1, colourTheme)
	c.SubCanvas(0, 0, 2, 1).SetBackground(theme.WindowBackground)
	c.DrawText(0, 0, "abc", theme.Work)
	c.DimExcept(c.SubCanvas(1, 0, 1, 1))
	assertStyles(t, c, theme.Work.WithBackground(theme.WindowBackground)|theme.Faint, theme.Work.WithBackground(theme.WindowBackground), theme.Work|theme.Faint)
}

func TestChipPreservesStyle(t *testing.T) {
	for _, style := range []theme.Style{theme.Waiting | theme.Reverse, theme.Label.WithBackground(theme.Highlight)} {
		c := New(5, 1, colourTheme)
		c.DrawChip(0, 0, Span{"a b", style})
		assertStyles(t, c.Inset(1, 0), style, style, style)
		_, expected := colourTheme.RGB(style)
		for cell := range c.Cells() {
			if cell.Background != expected {
				t.Errorf("style %#x: cell %+v has the wrong background", style, cell)
			}
		}
	}
}

func TestHeatMapDrawsTwoBinsPerCell(t *testing.T) {
	bins := []HeatBin{{0.01, theme.Work}, {1, theme.Waiting}, {}, {0.5, theme.Wasted}}
	c := New(1, 2, colourTheme)
	c.DrawHeatMap(func(_, bin int) HeatBin { return bins[bin] })
	if actual := ansi.Strip(c.String()); actual != "▀\n▄" {
		t.Errorf("actual %q, expected %q", actual, "▀\n▄")
	}
	assertStyles(t, c, theme.HeatColour(theme.Wasted, 3), theme.HeatColour(theme.Work, 0).WithBackground(theme.HeatColour(theme.Waiting, 5)))
}

// drawAllWidgets draws every widget and chart on c, using text and values as content.
func drawAllWidgets(c Canvas, text string, values []float64) {
	span := Span{text, theme.Work | theme.Reverse}
	c.DrawPanel(Panel{Title: text, HeaderNote: []Span{span}, Legend: NewLegendEntry('●', 0, text)}).DrawWrappedSpans(span, span)
	c.DrawTabs("tab", 1, text, text)
	c.DrawKnobs("knob", 1, Knob{text, text}, Knob{text, text})
	c.DrawTable(Table{Rows: [][]Span{{span}, {span, span, span}, nil}})
	c.DrawHeatMap(func(x, bin int) HeatBin {
		if bin > 60 {
			return HeatBin{}
		}
		return HeatBin{Intensity: values[(x+bin)%len(values)]}
	})
	for i, v := range values {
		next := values[(i+1)%len(values)]
		scale := Scale{Min: next, Max: v, IsLogarithmic: i%2 == 0, FormatLabel: FormatNumber}
		plot := c.DrawAxes(0, scale, scale)
		plot.DrawLines(Series{X: values[1:], Y: values})
		plot.DrawPoint(v, next, '世', text, 0)
		c.DrawBars(next, Bar{X: i - 1, Width: 2, Value: v})
		c.DrawSparkline(values, v, 0)
		c.DrawSegment(i, v, next, SolidStroke, 0)
		c.DrawSlider(v, 0)
	}
	Plot{c, Scale{Max: 1}, Scale{Max: 1}}.DrawLines(Series{Y: values})
	c.DrawBracket(1, c.W, 1, text, 0)
}

func TestWidgetsClipToCanvas(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(1), 1, 0, 0.5, 1e-300, math.MaxFloat64, -math.MaxFloat64, -1, math.Inf(-1)}
	sizes := [][2]int{{1000, 1000}, {1000, 1}, {1, 1000}, {80, 24}}
	for w := -1; w < 14; w++ {
		for h := -1; h < 5; h++ {
			sizes = append(sizes, [2]int{w, h})
		}
	}
	for _, size := range sizes {
		outer := New(max(size[0], 0)+2, max(size[1], 0)+2, plainTheme)
		c := outer.SubCanvas(1, 1, size[0], size[1])
		drawAllWidgets(c, "世界\x1b[2J\t\n👩‍👩‍👧🇬🇧 e\u0301\xff"+strings.Repeat("x", size[1]+1), values)
		if !outer.IsBlank(0, 0, outer.W) || !outer.IsBlank(0, outer.H-1, outer.W) {
			t.Fatalf("%v: drawn above or below", size)
		}
		for y, line := range strings.Split(outer.String(), "\n") {
			if !outer.IsBlank(0, y, 1) || !outer.IsBlank(outer.W-1, y, 1) || TextWidth(line) >= outer.W || strings.ContainsAny(line, "\x1b\t") {
				t.Fatalf("%v: row %d is %q", size, y, line)
			}
		}
	}
}

func TestSplitCoversFullWidth(t *testing.T) {
	for w := 4; w < 50; w++ {
		parts := New(w, 1, plainTheme).SplitColumns(2, 1, 2, 1)
		if parts[0].W+parts[1].W+parts[2].W != w-4 || parts[2].x+parts[2].W != w {
			t.Errorf("%d columns are split into %+v", w, parts)
		}
	}
}

func TestSpriteCacheEvictsUnusedEntries(t *testing.T) {
	renderCount := 0
	for i := range 1000 {
		getOrRenderSprite(newCacheKey("in use"), func() []spriteCell { renderCount++; return nil })
		getOrRenderSprite(newCacheKey("passing", i), func() []spriteCell { return make([]spriteCell, maxGenerationCells/10) })
	}
	if retained := len(spriteCache.young) + len(spriteCache.old); renderCount > 1 || retained > 22 {
		t.Errorf("rendered %d times with %d sprites retained, expected 1 and at most 22", renderCount, retained)
	}
}

// BenchmarkFrame measures a dense 160x45 frame whose charts all change in every iteration.
func BenchmarkFrame(b *testing.B) {
	b.ReportAllocs()
	values, bars := make([]float64, 150), make([]Bar, 150)
	for frame := 0; b.Loop(); frame++ {
		for i := range values {
			values[i] = 0.5 + 0.4*math.Sin(float64(frame+i)/9)
			bars[i] = Bar{X: i, Value: values[i], Style: theme.Sleeping}
		}
		c := New(160, 45, colourTheme)
		c.CutTop(1).DrawTabs("tab", 1, "1 Pace", "2 Throttle", "3 Poll")
		c.CutBottom(1).DrawKnobs("knob", 0, Knob{"rate", "10/s"}, Knob{"work", "25ms"})
		parts := c.SplitRows(0, 3, 2, 2, 1)
		parts[0].DrawPanel(Panel{Title: "Heat"}).DrawHeatMap(func(x, bin int) HeatBin {
			return HeatBin{Intensity: float64((x+frame)*(bin+3)%1009)/1009 - float64(bin)/20}
		})
		parts[1].DrawPanel(Panel{}).DrawAxes(0, Scale{}, Scale{Max: 1, FormatLabel: FormatNumber}).DrawLines(Series{Y: values}, Series{Y: values[9:]})
		parts[2].DrawPanel(Panel{}).DrawBars(1, bars...)
		row := NewSpans(theme.Text, "item", strconv.Itoa(frame), strconv.Itoa(7*frame), "1.9s")
		parts[3].DrawPanel(Panel{}).DrawTable(Table{Rows: [][]Span{row, row, row}})
		_ = c.String()
	}
}
