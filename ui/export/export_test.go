package export

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/vt"

	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

var darkTheme = theme.New(theme.Options{})

func assertNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCanvas(palette *theme.Theme, style theme.Style, rows ...string) chart.Canvas {
	c := chart.New(60, 3, palette)
	for y, row := range rows {
		c.DrawText(0, y, row, style)
	}
	return c
}

func encodeAnimation(t *testing.T, newAnimation func(io.Writer) Animation, screens ...chart.Canvas) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	a := newAnimation(&out)
	for _, screen := range screens {
		assertNoError(t, a.AddFrame(screen, 50*time.Millisecond))
	}
	assertNoError(t, a.Finish())
	return &out
}

func TestRasteriserDrawsEveryDashboardGlyph(t *testing.T) {
	const typography = "µ±×÷−–—…‘’“”‹›«»≤≥≈" // these occur within text, so the font draws them
	r, err := newRasteriser(1)
	assertNoError(t, err)
	glyphs := map[rune]bool{}
	ascii := theme.New(theme.Options{ASCII: true})
	for glyph := range rune(unicode.MaxRune) {
		if glyph > unicode.MaxASCII && ascii.MapGlyph(glyph) != '?' {
			glyphs[glyph] = true
			if _, ok := loadShapes()[glyph]; !ok && !unicode.IsLetter(glyph) && !strings.ContainsRune(typography, glyph) {
				t.Errorf("the theme has %c, which needs a shape in shapes.go", glyph)
			}
		}
	}
	goldens, _ := filepath.Glob("../screen/*/testdata/*.golden")
	if len(goldens) == 0 {
		t.Fatal("there are no golden screens")
	}
	for _, name := range append(goldens, "../testdata/help.golden") {
		text, err := os.ReadFile(name)
		assertNoError(t, err)
		for _, glyph := range strings.Join(strings.Fields(string(text)), "") {
			glyphs[glyph] = true
		}
	}
	delete(glyphs, '\u2800') // braille with no dots
	box := r.getMask(chart.Cell{Glyph: 'ก', Width: 1}).Pix
	for glyph := range glyphs {
		for _, bold := range []bool{false, true} {
			mask := r.getMask(chart.Cell{Glyph: glyph, Width: 1, Bold: bold}).Pix
			if bytes.Equal(mask, box) || slices.Max(mask) == 0 {
				t.Errorf("%c (%[1]U) is drawn as an empty box, or not at all", glyph)
			}
		}
	}
}

func TestRasteriserSubstitutesMissingGlyphs(t *testing.T) {
	r, err := newRasteriser(1)
	assertNoError(t, err)
	maskOf := func(glyph rune, width int) *image.Alpha { return r.getMask(chart.Cell{Glyph: glyph, Width: width}) }
	if !bytes.Equal(maskOf('ế', 1).Pix, maskOf('e', 1).Pix) {
		t.Error("a letter that the font lacks is not drawn without its accents")
	}
	if box := maskOf('世', 2); box.AlphaAt(1, 10).A == 0 || box.AlphaAt(2*cellWidth-2, 10).A == 0 {
		t.Error("a wide glyph is not a box across both cells")
	}
}

func TestPNGHasNoGapsInBordersAndBlocks(t *testing.T) {
	var out bytes.Buffer
	assertNoError(t, WritePNG(&out, newCanvas(darkTheme, theme.Work, "╭──╮ █▉ ┏━┓", "│  │ ██ ┃ ┃", "╰──╯ ▀▀ ┗━┛")))
	decoded, err := png.Decode(&out)
	assertNoError(t, err)
	green, _ := darkTheme.RGB(theme.Work)
	for name, part := range map[string]image.Rectangle{
		"the top border": image.Rect(9, 9, 30, 10), "the left border": image.Rect(4, 14, 5, 45),
		"the blocks": image.Rect(50, 0, 68, 50), "the heavy top": image.Rect(83, 8, 106, 11), "the heavy side": image.Rect(83, 8, 86, 51),
	} {
		part = part.Add(image.Pt(imageMargin, imageMargin))
		for i := range 4 * part.Dx() * part.Dy() {
			x, y := 2*part.Min.X+i%(2*part.Dx()), 2*part.Min.Y+i/(2*part.Dx())
			if decoded.At(x, y) != green {
				t.Fatalf("%s has a gap at %d,%d", name, x, y)
			}
		}
	}
}

func TestSVGEscapesAndPositionsText(t *testing.T) {
	const title = `<script>a && b</script> ]]> "q" 'r' “世界” &amp;`
	var out bytes.Buffer
	assertNoError(t, WriteSVG(&out, newCanvas(darkTheme, theme.Text, title, "a\x00\x1b\x07\ufffe\uffff\xffb 🙂 c", "──█ x")))
	var svg struct {
		Texts []struct {
			X    string `xml:"x,attr"`
			Text string `xml:",chardata"`
		} `xml:"g>text"`
	}
	assertNoError(t, xml.Unmarshal(out.Bytes(), &svg))
	if actual := svg.Texts[0].Text; actual != title {
		t.Errorf("the title is %q, expected %q", actual, title)
	}
	for _, text := range svg.Texts {
		if len(strings.Fields(text.X)) != len([]rune(text.Text)) {
			t.Errorf("%q has the positions %s", text.Text, text.X)
		}
	}
	if last := svg.Texts[len(svg.Texts)-1]; last.Text != "x" || last.X != "48" {
		t.Errorf("the last text is %q at x=%s, expected \"x\" at x=48", last.Text, last.X)
	}
	for _, forbidden := range []string{"<script", "href", "url(", "█"} {
		if strings.Contains(out.String(), forbidden) {
			t.Errorf("the SVG has %s", forbidden)
		}
	}
}

func newFrameSequence(palette *theme.Theme) []chart.Canvas {
	return []chart.Canvas{
		newCanvas(palette, theme.Work|theme.Reverse, "世界 one", "▁▂▃"),
		newCanvas(palette, theme.Work|theme.Reverse, "世界 one", "▁▂▃"),
		newCanvas(palette, theme.Work|theme.Reverse, "世界 one", "▁█▃"),
		newCanvas(palette, theme.Waiting|theme.Bold, "a世b two"),
		newCanvas(palette, theme.Waiting|theme.Bold, "世界 two", "", strings.Repeat("─", 60)),
	}
}

func TestGIFDeltaFramesComposeToFullFrames(t *testing.T) {
	screens := newFrameSequence(darkTheme)
	decoded, err := gif.DecodeAll(encodeAnimation(t, NewGIFWriter, screens...))
	assertNoError(t, err)
	if expected := []int{10, 5, 5, 5}; !slices.Equal(decoded.Delay, expected) || decoded.LoopCount != 0 {
		t.Fatalf("the delays are %v, expected %v; the loop count is %d", decoded.Delay, expected, decoded.LoopCount)
	}
	if actual, expected := decoded.Image[1].Rect, getCellBounds(chart.Cell{X: 1, Y: 1, Width: 1}); actual != expected {
		t.Errorf("one cell's change covers %v, expected %v", actual, expected)
	}
	compositeImage := image.NewRGBA(getImageBounds(screens[0]))
	for i, frame := range decoded.Image {
		draw.Draw(compositeImage, frame.Rect, frame, frame.Rect.Min, draw.Over)
		singleFrame, err := gif.Decode(encodeAnimation(t, NewGIFWriter, screens[i+1]))
		assertNoError(t, err)
		expected := image.NewRGBA(compositeImage.Rect)
		draw.Draw(expected, expected.Rect, singleFrame, image.Point{}, draw.Src)
		if !bytes.Equal(compositeImage.Pix, expected.Pix) {
			t.Errorf("frame %d differs from its screen drawn alone", i)
		}
	}
}

func TestGIFPreservesThemeColours(t *testing.T) {
	for _, palette := range []*theme.Theme{darkTheme, theme.New(theme.Options{IsLight: true})} {
		for colour := theme.Text; colour.Foreground() == colour; colour++ {
			for _, style := range []theme.Style{colour, colour | theme.Faint} {
				decoded, err := gif.Decode(encodeAnimation(t, NewGIFWriter, newCanvas(palette, style, "█")))
				assertNoError(t, err)
				if foreground, background := palette.RGB(style); decoded.At(imageMargin, imageMargin) != foreground || decoded.At(0, 0) != background {
					t.Errorf("style %#x is %v on %v, expected %v on %v", style, decoded.At(imageMargin, imageMargin), decoded.At(0, 0), foreground, background)
				}
			}
		}
	}
}

func TestCastReproducesFramesInEmulator(t *testing.T) {
	screens := newFrameSequence(darkTheme)
	lines := json.NewDecoder(encodeAnimation(t, NewCastWriter, screens...))
	var header struct{ Version, Width, Height int }
	assertNoError(t, lines.Decode(&header))
	if header.Version != 2 {
		t.Errorf("the version is %d, expected 2", header.Version)
	}
	terminal := vt.NewEmulator(header.Width, header.Height)
	var times []float64
	for i := 1; lines.More(); i++ {
		var at float64
		var kind, text string
		assertNoError(t, lines.Decode(&[]any{&at, &kind, &text}))
		times = append(times, at)
		_, err := terminal.WriteString(text)
		assertNoError(t, err)
		for cell := range screens[min(i, len(screens)-1)].Cells() {
			actual := terminal.CellAt(cell.X, cell.Y)
			if kind != "o" || actual.Content != string(cell.Glyph) || !isSameColour(actual.Style.Fg, cell.Foreground) || !isSameColour(actual.Style.Bg, cell.Background) {
				t.Fatalf("event %d shows %+v, expected %+v", i, actual, cell)
			}
		}
	}
	if expected := []float64{0, 0.1, 0.15, 0.2, 0.25}; !slices.Equal(times, expected) {
		t.Errorf("the events are at %v, expected %v", times, expected)
	}
}

func isSameColour(actual color.Color, expected color.RGBA) bool {
	return actual != nil && color.RGBAModel.Convert(actual) == expected
}

type failingWriter struct{}

var errDiskFull = errors.New("the disk is full")

func (failingWriter) Write([]byte) (int, error) { return 0, errDiskFull }

func TestEncodersReturnWriteError(t *testing.T) {
	screen := newCanvas(darkTheme, theme.Text, "a")
	for i, err := range []error{WriteSVG(failingWriter{}, screen), WritePNG(failingWriter{}, screen), NewGIFWriter(failingWriter{}).AddFrame(screen, 0), NewCastWriter(failingWriter{}).AddFrame(screen, 0)} {
		if !errors.Is(err, errDiskFull) {
			t.Errorf("format %d returned %v, expected %v", i, err, errDiskFull)
		}
	}
}
