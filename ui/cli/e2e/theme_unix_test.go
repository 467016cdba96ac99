//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	backgroundQuery          = "\x1b]11;?"
	whiteBackgroundResponse  = "\x1b]11;rgb:ffff/ffff/ffff\x1b\\"
	deviceAttributesResponse = "\x1b[?62;22c"
)

var colourSequencePattern = regexp.MustCompile(`\x1b\[(38;|3[0-7]m|9[0-7]m)`)

// openDashboardWithEnv opens the dashboard with env as the only colour-related environment variables.
func openDashboardWithEnv(t *testing.T, line string, env ...string) *terminal {
	t.Helper()
	tm := newTerminal(newTaktProcess(t, line))
	tm.Env = append(tm.Env, "NO_COLOR=", "COLORTERM=", "COLORFGBG=")
	tm.Env = append(tm.Env, env...)
	return tm.startDashboard()
}

func (tm *terminal) waitForBackgroundQuery() *terminal {
	tm.t.Helper()
	waitUntil(tm.t, "the query", func() bool { return strings.Contains(tm.rawOutput.String(), backgroundQuery) })
	return tm
}

// waitForPalette waits for the header's background colour to be light or dark.
func (tm *terminal) waitForPalette(light bool) *terminal {
	tm.t.Helper()
	waitUntil(tm.t, "the palette", func() bool {
		tm.mu.Lock()
		defer tm.mu.Unlock()
		cell := tm.emulator.CellAt(1, 0)
		if cell == nil || cell.Style.Bg == nil {
			return false
		}
		_, green, _, _ := cell.Style.Bg.RGBA()
		return green > 0x8000 == light
	})
	return tm
}

func TestBackgroundResponseSelectsPaletteWithoutKeyEvents(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		delay     time.Duration
		fragments []string
	}{
		"early":      {0, []string{whiteBackgroundResponse + deviceAttributesResponse}},
		"late":       {1500 * time.Millisecond, []string{"\x1b]11;rgb:ff/ff/ee\a" + deviceAttributesResponse}},
		"fragmented": {0, []string{"\x1b", "]11;r", "gb:ffff/ff", "ff/ffff", "\x1b\\\x1b[?6", "2;22c"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := openDashboardWithEnv(t, "poll").waitForBackgroundQuery().waitForPalette(false)
			time.Sleep(c.delay)
			for _, fragment := range c.fragments {
				tm.sendKeys(fragment)
				time.Sleep(5 * time.Millisecond) // well below the 50 ms after which bubbletea ends an incomplete sequence
			}
			tm.waitForPalette(true).sendKeys(" ").waitForHeader("paused").waitForHeader("3 Poll")
			tm.sendKeys("t").waitForPalette(false).sendKeys("?")
			waitUntil(t, "the same screen's help", func() bool { return strings.Contains(tm.screenText(), "Help: Poll") })
			tm.sendKeys("q").assertCleanExit(0)
		})
	}
}

// bubbletea discards a response that is split inside its two-byte terminator, so the palette does not change.
func TestBackgroundResponseSplitInTerminatorEmitsNoKeyEvents(t *testing.T) {
	t.Parallel()
	tm := openDashboardWithEnv(t, "poll").waitForBackgroundQuery().sendKeys(strings.TrimSuffix(whiteBackgroundResponse, `\`))
	time.Sleep(20 * time.Millisecond)
	tm.sendKeys(`\` + deviceAttributesResponse + "?")
	waitUntil(t, "the same screen's help", func() bool { return strings.Contains(tm.screenText(), "Help: Poll") })
	tm.sendKeys("q").assertCleanExit(0)
}

func TestPaletteFollowsThemeFlagAndColorFgBg(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	openDashboardWithEnv(t, "", "COLORFGBG=0;15").waitForPalette(true).sendKeys("q").assertCleanExit(0)
	openDashboardWithEnv(t, "--theme light").waitForPalette(true).sendKeys("q").assertCleanExit(0)
	openDashboardWithEnv(t, "--theme dark", "COLORFGBG=0;15").waitForPalette(false).sendKeys("q").assertCleanExit(0)
}

func TestBackgroundResponseAfterQuitDoesNotReachShell(t *testing.T) {
	t.Parallel()
	startTime := time.Now()
	tm := newTerminal(newTaktProcess(t, "").withShell(`"$@"; echo ended; read -r line; echo "read <$line>"`)).startDashboard()
	tm.waitForBackgroundQuery().sendKeys("q")
	time.Sleep(100 * time.Millisecond)
	tm.sendKeys(whiteBackgroundResponse + deviceAttributesResponse)
	if time.Since(startTime) > 900*time.Millisecond {
		t.Skip("the machine was too busy to reply in time")
	}
	tm.waitForOutput("ended")
	tm.sendKeys("\n").waitForOutput("read <>")
}

func TestColourIsDetectedFromTermUnlessNoColor(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, name := range []string{"screen", "tmux", "foot", "rxvt-unicode"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := openDashboardWithEnv(t, "", "TERM="+name).waitForBackgroundQuery().sendKeys(deviceAttributesResponse + "q").assertCleanExit(0)
			if !colourSequencePattern.MatchString(tm.rawOutput.String()) {
				t.Error("expected colour sequences in the output")
			}
			tm = openDashboardWithEnv(t, "", "TERM="+name, "NO_COLOR=1").sendKeys("q").assertCleanExit(0)
			if colourSequencePattern.MatchString(tm.rawOutput.String()) {
				t.Error("unexpected colour sequences with NO_COLOR=1")
			}
		})
	}
}

func TestCompareSendsNoQueryAndPaintsUnknownBackground(t *testing.T) {
	t.Parallel()
	file := recordRun(t, "noop --rate 100 --count 5")
	runCompare := func(colorFgBg string) string {
		tm := newTerminal(newTaktProcess(t, "compare", file, file))
		tm.Env = append(tm.Env, "NO_COLOR=", "COLORTERM=", "COLORFGBG="+colorFgBg)
		tm.start().assertExitCode(0)
		output := tm.waitForOutput("╯")
		if query := terminalQueryPattern.FindString(output); query != "" {
			t.Errorf("COLORFGBG=%q: compare sent the query %q", colorFgBg, query)
		}
		return output
	}
	const darkBackground, lightLabel = "\x1b[48;5;233m", "\x1b[38;5;240m"
	if output := runCompare(""); !strings.Contains(output, darkBackground) {
		t.Errorf("expected a painted dark background in %q", output)
	}
	if output := runCompare("0;15"); strings.Contains(output, darkBackground) || !strings.Contains(output, lightLabel) {
		t.Errorf("expected the light palette in %q", output)
	}
}
