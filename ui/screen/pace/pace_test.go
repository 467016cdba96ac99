package pace_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGoldenScreens(t *testing.T) { screentest.AssertGoldenScreens(t, kinds.Pace) }

// newSteadySettings returns settings of 10 iterations per second, each of exactly 25 ms, with no hiccup.
func newSteadySettings(t *testing.T, overrides ...string) *scenarios.Settings {
	t.Helper()
	return screentest.NewSettings(t, kinds.Pace, append([]string{"jitter", "0", "overhead", "0", "hiccup", "0"}, overrides...)...)
}

func newViewAt(s *scenarios.Settings, run *trace.Trace, at time.Duration) screen.View {
	v := screentest.NewView(s, run)
	v.At = at
	return v
}

func TestScreenFollowsCursorAndKnobs(t *testing.T) {
	screentest.RunSession(t, screentest.NewSettings(t, kinds.Pace), func(s screentest.Session) {
		s.AdvanceClock(3050 * time.Millisecond)
		s.AssertText("8 back to back", "Turn 31 of catch up")
		s.PressKeys("space", "<", "<")
		s.AssertText("Turn 11 of catch up")
		s.AssertNoText("back to back")
		s.PressKeys("end", "up", "up")
		s.AdvanceClock(time.Second)
		s.AssertText("▲rate 20/s")
		lane := s.FindZone("loop", 0)
		s.Click(lane.X, lane.Y)
		s.AssertText("code fixed sleep", "sleep(interval)")
	})
}

func TestIterationIsSelectedByClickOrKey(t *testing.T) {
	screentest.RunSession(t, newSteadySettings(t, "stall", "500ms@1s"), func(s screentest.Session) {
		s.AdvanceClock(2550 * time.Millisecond)
		sleeps := s.FindZone("sleeps", int(rule.CatchUp))
		s.Click(sleeps.X+24, sleeps.Y) // 1.2 s, at 50 ms per column
		s.AssertText("paused", "Turn 12 of catch up", "now 1.550s", "due 1.200s", "−350ms → 0", "due↑", "↑now")
		s.PressKeys("j")
		s.AssertText("Turn 13 of catch up", "−275ms → 0")
		s.PressKeys("k", "k")
		s.AssertText("Turn 11 of catch up", "−425ms → 0")
		lane := s.FindZone("lane", int(rule.SubtractWork))
		s.Click(lane.X+24, lane.Y)
		s.AssertText("Turn 11 of subtract work", "t 1.000s", "now 1.525s", "−425ms → 0")
		s.PressKeys("space")
		s.AssertNoText("In this turn")
	})
}

func TestBacklogDotsMatchEngineAfterRewind(t *testing.T) {
	for _, maxLag := range []string{"off", "330ms"} {
		s := newSteadySettings(t, "stall", "1s@1s", "max-lag", maxLag)
		fullRun := screentest.Simulate(s, 4*time.Second)
		row := regexp.MustCompile(`catch up .*`)
		for at := 907 * time.Millisecond; at < 3*time.Second; at += 23 * time.Millisecond {
			head := screentest.Simulate(s, at).Lanes[rule.CatchUp].Head
			actual := row.FindString(screentest.RenderView(newViewAt(s, fullRun, at)))
			if dots := int64(strings.Count(actual, "●")); dots != head.Backlog() {
				t.Fatalf("at %v, expected %d backlog dots: %s", at, head.Backlog(), actual)
			}
			if head.Skipped > 0 {
				screentest.AssertText(t, actual, fmt.Sprint(head.Skipped, " skipped"))
			}
		}
	}
}

func TestBurstCountMatchesEngine(t *testing.T) {
	s := newSteadySettings(t, "stall", "800ms@1s")
	run := screentest.Simulate(s, 3*time.Second)
	count := int(pace.FrameStateOf(run.Lanes[rule.CatchUp].Head).NoSleepCount)
	actual := screentest.RenderView(newViewAt(s, run, run.Now))
	screentest.AssertText(t, actual, fmt.Sprint(count, " back to back"), "█ "+strings.Repeat("0 ", count)+"█")
}

func TestBacklogLabelCountsOffScreenIterations(t *testing.T) {
	s := screentest.NewSettings(t, kinds.Pace)
	actual := screentest.RenderPage("", s, screentest.Simulate(s, 16*time.Second), 160, 45, screentest.PlainTheme)
	dots := strings.Count(regexp.MustCompile(`due ●.*`).FindString(actual), "●")
	screentest.AssertText(t, actual, fmt.Sprintf("53 turns owed: these and %d earlier", 53-dots), "due during the stall")
}

func TestSkippedIterationsAreShownWithTheirCodeLine(t *testing.T) {
	s := newSteadySettings(t, "stall", "1s@1s", "max-lag", "500ms")
	run := screentest.Simulate(s, 3*time.Second)
	v := newViewAt(s, run, run.Now)
	v.SelectedItem, v.HasSelection = 10, true
	screentest.AssertText(t, screentest.RenderView(v), "█ × × × × × 0", "due 1.100s", "▸ for now()-due > maxLag { 5 skipped", "due 1.600s")
}

func TestGeneratorStallIsNotDrawnAsSleep(t *testing.T) {
	s := newSteadySettings(t, "stall-generator", "1s@1050ms")
	run := screentest.Simulate(s, 3*time.Second)
	actual := screentest.RenderView(newViewAt(s, run, run.Now))
	if n := strings.Count(actual, "░generator stall░"); n != len(run.Lanes) {
		t.Errorf("%d lanes show the stall, expected all of them:\n%s", n, actual)
	}
}

func TestComponentSubsetsMatchGolden(t *testing.T) {
	s := newSteadySettings(t, "rate", "4", "work", "75ms", "stall", "2s@2s")
	run := screentest.Simulate(s, 6*time.Second)
	var frames []string
	for _, testCase := range []struct {
		components string
		at         time.Duration
		rows       int
	}{
		{"catch-up lanes due", 4050 * time.Millisecond, 11},
		{"catch-up lanes code", 4240 * time.Millisecond, 17},
		{"catch-up lanes sleeps", 5500 * time.Millisecond, 16},
		{"debt", 6 * time.Second, 12},
		{"fixed-sleep", 1900 * time.Millisecond, 16},
		{"fixed-sleep subtract-work", 5 * time.Second, 16},
	} {
		v := newViewAt(s, run, testCase.at)
		v.RequestedComponents = strings.Fields(testCase.components)
		v.H = testCase.rows
		v.HasTitle, v.HasCaption = true, true
		frames = append(frames, screentest.RenderView(v))
	}
	screentest.AssertText(t, frames[0], "work, sleep, work, sleep", "8 turns owed")
	screentest.AssertText(t, frames[1], "stall, 2s", "Turn 11 of catch up", "now 4.225s", "due 2.750s", "−1.48s → 0")
	screentest.AssertGolden(t, "parts", strings.Join(frames, "\n\n"))
}

func TestTextIsNotTruncatedAtExtremeKnobValues(t *testing.T) {
	screentest.SkipIfShort(t)
	for _, knobs := range []string{
		"rate 1/m", "rate 1/h hiccup 0", "rate 100", "rate 30 work 0 overhead 0", "arrivals poisson", "duration 2s",
		"rate 200k work 1us overhead 0 max-lag 100ms", "work 99ms", "rate 3 work 1s max-lag 1s", "stall-generator 1s@2s max-lag 200ms",
	} {
		s := screentest.NewSettings(t, kinds.Pace, strings.Fields(knobs)...)
		run := screentest.Simulate(s, 5*time.Second)
		for at := time.Duration(0); at <= run.Now; at += 410 * time.Millisecond {
			for i := range 18 {
				v := newViewAt(s, run, at)
				v.SelectedLane, v.ZoomLevel = i%3, []int{-8, 0, 12}[i/3%3]
				v.SelectedItem, v.HasSelection = 15, i >= 9
				if actual := screentest.RenderView(v); strings.ContainsAny(actual, "…%") {
					t.Fatalf("text is truncated or malformed with %s at %v:\n%s", knobs, at, actual)
				}
			}
		}
	}
}
