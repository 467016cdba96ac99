package e2e

import (
	"bytes"
	"image"
	"image/gif"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/tidwall/gjson"
)

// runExport runs a command line with --export name, and returns the file's contents.
func runExport(t *testing.T, line, name string) []byte {
	t.Helper()
	p := runTakt(t, 0, line, "--export", name)
	file, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// replayAsciicast plays an asciicast, and returns the time in seconds of each event and the screen after it.
func replayAsciicast(cast []byte) (times []float64, screens []string) {
	header, events, _ := strings.Cut(string(cast), "\n")
	terminal := vt.NewEmulator(int(gjson.Get(header, "width").Int()), int(gjson.Get(header, "height").Int()))
	for event := range strings.Lines(events) {
		_, _ = terminal.WriteString(gjson.Get(event, "2").String())
		times = append(times, gjson.Get(event, "0").Float())
		screens = append(screens, terminal.String())
	}
	return times, screens
}

func assertNoFiles(t *testing.T, p *process) {
	t.Helper()
	if files, _ := os.ReadDir(p.Dir); len(files) > 0 {
		t.Errorf("%s was left behind", files[0].Name())
	}
}

func TestExportGIFHasExpectedDurationAndSize(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	file := runExport(t, "pace --duration 10s", "a.gif")
	animation, err := gif.DecodeAll(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	centiseconds := 0
	for _, delay := range animation.Delay {
		centiseconds += delay
	}
	if len(animation.Image) < 100 || len(file) > 2e6 || centiseconds != 1200 {
		t.Errorf("%d frames, %d bytes, %d centiseconds; expected at least 100 frames, at most 2 MB and 1200 centiseconds", len(animation.Image), len(file), centiseconds)
	}
}

func TestExportImageIgnoresEnvironment(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	img, _, err := image.Decode(bytes.NewReader(runExport(t, "poll --size 100x30 --theme light", "a.PNG")))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, _, _ := img.At(0, 0).RGBA(); img.Bounds().Size() != image.Pt(2032, 1232) || red != 0xffff {
		t.Errorf("the image has bounds %v and background %v, expected 2032x1232 and white", img.Bounds(), img.At(0, 0))
	}
	p := newTaktProcess(t, "pace --snapshot 3s --export a.svg")
	p.Env = append(os.Environ(), "LC_ALL=C", "NO_COLOR=1", "COLORFGBG=0;15")
	cLocaleSVG, _ := os.ReadFile(filepath.Join(p.start().assertExitCode(0).Dir, "a.svg"))
	if !bytes.Equal(cLocaleSVG, runExport(t, "pace --snapshot 3s", "a.svg")) {
		t.Error("the environment changed the image")
	}
	if bytes.Equal(cLocaleSVG, runExport(t, "pace --snapshot 3s --ascii", "a.svg")) {
		t.Error("--ascii did not change the image")
	}
}

func TestExportPausesAtEachAnnotation(t *testing.T) {
	t.Parallel()
	scene := filepath.Join(t.TempDir(), "scene.toml")
	text := "kind = 'pace'\nspeed = 0.5\nplay = '1s'\nsay = 'First, {due} due.'\n[[step]]\nspeed = 4\nplay = '4s'\nsay = 'Second.'\n"
	if err := os.WriteFile(scene, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	times, screens := replayAsciicast(runExport(t, "demo '"+scene+"' '"+scene+"'", "a.cast"))
	first := func(expectedText string) float64 {
		i := slices.IndexFunc(screens, func(screen string) bool { return strings.Contains(screen, expectedText) })
		if i < 0 {
			t.Fatalf("no screen has %q", expectedText)
		}
		return times[i]
	}
	// The first annotation plays for 2 s and pauses for 2.9 s; the second plays for 1 s and pauses for 2.3 s.
	actual := []float64{first("paused 1.0s"), first("Second."), first("paused 5.0s"), first("Scene 2"), times[len(times)-1]}
	if expected := []float64{2, 4.9, 5.9, 8.2, 16.4}; !slices.Equal(actual, expected) {
		t.Errorf("the stages come at %v, expected %v", actual, expected)
	}
	first("First, 10 due.")
}

func TestExportLimitsUnboundedLesson(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	times, screens := replayAsciicast(runExport(t, "poll --snapshot 20s", "a.cast"))
	assertContains(t, screens[0], "20.0s")
	assertContains(t, screens[len(screens)-1], "35.0s")
	if actual := times[len(times)-1]; actual != 17 {
		t.Errorf("the duration is %g s, expected 15 s and a final pause of 2 s", actual)
	}
}

func TestExportIncludesEveryTourScene(t *testing.T) {
	t.Parallel()
	_, screens := replayAsciicast(runExport(t, "demo --duration 200ms", "tour.cast"))
	location := regexp.MustCompile(`Scene (\d+) of (\d+)`).FindStringSubmatch(screens[len(screens)-1])
	if location == nil || location[1] != location[2] {
		t.Errorf("the tour ends on:\n%s", screens[len(screens)-1])
	}
}

func TestExportRendersRecording(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	recording := filepath.Join(t.TempDir(), "run.takt")
	runTakt(t, 0, "run noop --duration 1s --record", recording)
	replay := "replay '" + recording + "'"
	assertContains(t, string(runExport(t, replay, "a.svg")), "noop", "replay")
	_, screens := replayAsciicast(runExport(t, replay, "a.cast"))
	assertContains(t, screens[len(screens)-1], "noop", "done")
	_, screens = replayAsciicast(runExport(t, replay+" --snapshot 300ms --duration 600ms", "a.cast"))
	assertContains(t, screens[0], "0.3s")
	assertContains(t, screens[len(screens)-1], "0.6s")
}

func TestExportRejectsInvalidArguments(t *testing.T) {
	t.Parallel()
	for line, expectedText := range map[string]string{
		"pace --export a.jpg":                             ".svg .png .gif .cast",
		"pace --export a.gif --json":                      "--json",
		"pace --export a.gif --duration 31m":              "30 minutes",
		"pace --export a.gif --duration 800h":             "limit",
		"pace --export a.gif --snapshot 1m --duration 5s": "--snapshot 1m",
		"pace --export a.png --size 301x24":               "300x100",
		"pace --export a.png --size 0x0":                  "1x1",
		"pace --export a.png --view nothing":              "the views are",
		"pace --view nothing":                             "the views are",
		"demo --export a.png":                             "one scene",
		"demo --duration 1s":                              "needs --export",
		"monitor - --export a.gif":                        "stream",
		"run 127.0.0.1:1 --export a.png":                  "--record",
		"run 127.0.0.1:1 --duration 1s --export a.cast":   "--record",
	} {
		assertNoFiles(t, runTakt(t, 2, line).assertStderr(expectedText))
	}
	runTakt(t, 1, "pace --export missing/a.png").assertStderr("missing/a.png")
}

func TestExportOfEachViewDiffers(t *testing.T) {
	t.Parallel()
	_, names, _ := strings.Cut(runTakt(t, 2, "pace --view ?").stderr.String(), "the views are ")
	seen := map[string]bool{}
	for name := range strings.SplitSeq(strings.TrimSpace(names), ", ") {
		img := string(runExport(t, "pace --snapshot 4s --view "+name, "a.svg"))
		if seen[img] {
			t.Errorf("--view %s shows the same as another view", name)
		}
		seen[img] = true
	}
}

func TestExportNeverOverwrites(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "a.svg")
	if err := os.WriteFile(name, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	runTakt(t, 2, "pace --export", name).assertStderr("already exists")
	if text, _ := os.ReadFile(name); string(text) != "mine" {
		t.Errorf("the existing file was overwritten with %.40q", text)
	}
}

func TestExportInterruptedLeavesNoFile(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	p := startTakt(t, "pace --duration 29m --size 300x100 --export a.gif")
	waitUntil(t, "the first frame", func() bool {
		info, err := os.Stat(filepath.Join(p.Dir, "a.gif"))
		return err == nil && info.Size() > 0
	})
	assertNoFiles(t, p.sendSignal(os.Interrupt).assertExitCode(130).assertStderr("nothing was exported"))
}

func TestExportRegeneratesManualImages(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the script needs sh")
	}
	outputDir := t.TempDir()
	script := exec.Command("docs/pictures.sh", outputDir)
	script.Env = append(os.Environ(), "TAKT="+taktBinary)
	if log, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	imagePaths, _ := filepath.Glob("docs/*.[pg][ni][gf]")
	for _, img := range imagePaths {
		if _, err := os.Stat(filepath.Join(outputDir, filepath.Base(img))); err != nil {
			t.Errorf("docs/pictures.sh does not make %s", img)
		}
	}
}

func TestExportShowsQuestionBeforeAnswer(t *testing.T) {
	t.Parallel()
	_, screens := replayAsciicast(runExport(t, "demo 7", "a.cast"))
	first := func(expectedText string) int {
		return slices.IndexFunc(screens, func(screen string) bool { return strings.Contains(screen, expectedText) })
	}
	questionFrame, answerFrame := first("how many can start"), first("Answer: 8")
	if questionFrame < 1 || answerFrame <= questionFrame+1 || first("twice its limit") != answerFrame {
		t.Errorf("the question is frame %d, the answer %d and its reason %d", questionFrame, answerFrame, first("twice its limit"))
	}
}
