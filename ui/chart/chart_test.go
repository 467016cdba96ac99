package chart

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"

	"github.com/takt/takt/ui/theme"
)

var plainTheme = theme.New(theme.Options{Profile: colorprofile.ASCII})
var colourTheme = theme.New(theme.Options{})

func TestTextStripsControlsAndTruncates(t *testing.T) {
	for text, expected := range map[string]string{
		"short": "short", "far too long": "far too…", "a\x1b[2J\r\n\u009bb": "a[2Jb", "世界世界世": "世界世 …", "exactly8": "exactly8",
	} {
		c := New(8, 1, plainTheme)
		if c.DrawText(0, 0, text, theme.Text); c.String() != expected {
			t.Errorf("%q is drawn as %q, expected %q", text, c.String(), expected)
		}
	}
}

func TestStringWritesOneSequencePerStyleRun(t *testing.T) {
	c := New(40, 1, colourTheme)
	if c.DrawText(0, 0, "several words in one style", theme.Work); strings.Count(c.String(), "\x1b") != 2 {
		t.Errorf("actual %q, expected two escape sequences", c.String())
	}
}

func TestTimeAxisStaysAlignedWhileScrolling(t *testing.T) {
	const step = 50 * time.Millisecond
	for now := time.Duration(1); now < 3*time.Second; now += 7 * time.Millisecond {
		axis := NewScrollingAxis(now, step, 20)
		if expected := min(int((now-1)/step), 19); axis.From%step != 0 || axis.Column(now-1) != expected {
			t.Fatalf("at %v: %+v has now in column %d, expected %d", now, axis, axis.Column(now-1), expected)
		}
	}
}
