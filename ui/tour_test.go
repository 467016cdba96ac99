package ui

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/metric"
	scenariotour "github.com/takt/takt/scenarios/tour"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/tour"
)

func newTourConfigAt(name string) Config {
	config := newTourConfig()
	config.StartSceneIndex = slices.Index(scenarios.TourSceneNames(), name)
	return config
}

func parseScenario(t *testing.T, text string) *scenarios.Settings {
	t.Helper()
	sc, err := scenarios.Parse("test.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	s, err := sc.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// advanceToStopTime advances the clock to the step's stop time, and checks that no answer or conclusion is shown before
// then.
func (s testSession) advanceToStopTime() stoppedFrame {
	s.t.Helper()
	for range 100 {
		if v := s.buildScreenView(); s.playback().script.IsStopped(v) {
			s.assertNoText("…")
			return stoppedFrame{s, v.Trace, v.At}
		}
		s.assertNoText("Answer:", "Right:", "answer and watch", "Solved")
		if conclusion := s.playback().script.Annotation().Conclusion; conclusion != "" {
			s.assertNoText(tour.ExpandMetrics(s.buildScreenView(), conclusion))
		}
		s.advanceTime(300 * time.Millisecond)
	}
	s.t.Fatalf("the step never stopped:\n%s", s.render())
	return stoppedFrame{}
}

func TestTourCaptionsMatchTraceForEveryAnswer(t *testing.T) {
	for _, name := range scenarios.TourSceneNames() {
		scene := scenarios.MustResolveBuiltin(name)
		if len(scene.ManualSteps) == 0 || scene.Annotation.Text != "" {
			continue
		}
		if len(tourStepChecks[name]) != 1+len(scene.ManualSteps) {
			t.Fatalf("%s needs a check for each step", name)
		}
		answerKeys := []string{"a", "b", "c", "pgdown"}
		if testing.Short() {
			answerKeys = answerKeys[:1]
		}
		for _, key := range answerKeys {
			t.Run(name+"/"+key, func(t *testing.T) {
				runSession(t, newTourConfigAt(name), func(s testSession) {
					for _, check := range tourStepChecks[name] {
						check(s.advanceToStopTime())
						if q, answers := s.playback().script.PreviousQuestion(); answers {
							guess := slices.Index(scenariotour.ChoiceKeys, key)
							if s.hasText("✓ Right") != (guess == q.AnswerIndex) || s.hasText("You said") != (guess >= 0 && guess != q.AnswerIndex) {
								t.Errorf("after %s:\n%s", key, s.render())
							}
						}
						s.pressKeys(ifElse(s.playback().script.IsQuestionVisible(s.buildScreenView()), key, "n"))
					}
					if s.SceneIndex() != s.StartSceneIndex+1 {
						t.Errorf("the open scene is %d, expected %d", s.SceneIndex()+1, s.StartSceneIndex+2)
					}
				})
			})
		}
	}
}

func TestChallengesStartUnsolvedAndAreSolvable(t *testing.T) {
	for name, challenge := range map[string]struct {
		keys  string
		knobs int
		check func(stoppedFrame)
	}{
		"tour-12-spare": {"down up", 1, func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("At most 10 turns back to back", pace.FrameStateOf(f.loopFrame(rule.CatchUp)).NoSleepCount <= 10)
			f.assertCaptionMatchesTrace("At most 5 turns skipped", f.loopFrame(rule.CatchUp).Skipped <= 5)
		}},
		"tour-13-quota": {"up up up up right down down down", 2, func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("At most 3 starts in any second", computeMaxStartsPerSecond(f.listStartedItems(0, 0)) == 3)
			f.assertCaptionMatchesTrace("All 9 calls started", len(f.listStartedItems(0, 0)) == 9)
			f.assertCaptionMatchesTrace("3/s × 2s = 6 slots", f.firstLaneFrame().Summary.PeakRunning == 6 && f.firstLaneFrame().Summary.Service.Max == 2*time.Second)
			f.assertText("slots 6", "starts/s", "change")
		}},
		"tour-14-bill": {"up up up up up", 1, func(f stoppedFrame) {
			p := f.predictPollLane(poll.Poll)
			f.assertCaptionMatchesTrace("Sleep for twice the average wait", p.MeanPickupTime == 150*ms && poll.ConfigOf(f.knobs()).Interval == 300*ms)
			f.assertCaptionMatchesTrace("at most $6 a month", poll.CostPerMonth(p.RoundTripRate, poll.ConfigOf(f.knobs()).Price) <= 6)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			runSession(t, newTourConfigAt(name), func(s testSession) {
				if actual := len(s.listVisibleKnobs(s.buildScreenView())); actual != challenge.knobs {
					t.Errorf("the challenge shows %d knobs, expected %d", actual, challenge.knobs)
				}
				for key := range strings.FieldsSeq(challenge.keys) {
					s.advanceToStopTime()
					s.assertText("✗", "n pass")
					s.assertNoText("Solved")
					s.pressKeys(key)
				}
				challenge.check(s.advanceToStopTime())
				s.assertText("Solved", "n next")
				s.assertNoText("✗")
			})
		})
	}
}

func TestUntimedGoalsAreEvaluatedContinuously(t *testing.T) {
	scene := parseScenario(t, "kind = 'pace'\nknobs = 'rate'\ngoals = ['Fast: {rate} > 12/s', 'Long: {time} >= 2s']\nthen = 'Well done.'")
	runSession(t, newConfig(scene), func(s testSession) {
		s.advanceTime(time.Second)
		s.pressKeys("up")
		s.advanceTime(500 * ms)
		s.assertText("✓ Fast", "✗ Long")
		s.assertNoText("Well done")
		s.advanceTime(time.Second)
		s.assertText("✓ Long", "Well done")
	})
}

func TestTourShowsSameFramesForwardAndBackward(t *testing.T) {
	for _, pair := range [][2]string{{"pgdown", "pgup"}, {"right", "left"}} {
		runSession(t, newTourConfig(), func(s testSession) {
			var stoppedFrames []string
			for !s.progress.IsInSandbox() {
				if s.playback().script.HasPendingOutcome(s.buildScreenView()) && !s.playback().script.IsTimedChallenge() {
					s.pressKeys(pair[0])
				}
				if !s.playback().script.IsTimedChallenge() {
					s.assertText("waiting for you")
					stoppedFrames = append(stoppedFrames, s.render())
				}
				s.pressKeys(pair[0])
			}
			s.pressKeys("pgup")
			for _, expected := range slices.Backward(stoppedFrames) {
				for s.playback().script.IsTimedChallenge() {
					s.pressKeys(pair[1])
				}
				if s.render() != expected {
					t.Fatalf("after going back, actual:\n%s\nexpected:\n%s", s.render(), expected)
				}
				s.pressKeys(pair[1])
			}
		})
	}
}

func TestScriptedSceneIgnoresDisabledKeys(t *testing.T) {
	skipIfShort(t)
	for _, name := range scenarios.TourSceneNames()[:len(scenarios.TourSceneNames())-1] {
		runSession(t, newTourConfigAt(name), func(s testSession) {
			s.advanceTime(200 * ms)
			disabledKeys := strings.Fields("s g e o j k v z Z w")
			s.pressKeys(append(disabledKeys, "b", "c")...)
			s.advanceTime(10 * time.Second)
			actual := s.render()
			s.pressKeys(append(disabledKeys, "space")...)
			if s.render() != actual {
				t.Errorf("disabled keys changed\n%s\nto\n%s", actual, s.render())
			}
			s.pressKeys("r")
			s.advanceTime(10 * time.Second)
			if s.render() != actual {
				t.Errorf("the frame after disabled keys:\n%s\nafter a restart:\n%s", actual, s.render())
			}
		})
	}
}

// The displayed value of each metric must parse as a goal, so that the loader accepts the units that the screen shows.
func TestGoalsAcceptDisplayedMetricUnits(t *testing.T) {
	for _, kind := range kinds.All {
		run := simulateUntil(newSettings(t, kind), 5*time.Second)
		for name, m := range kind.Definition().Metrics {
			value := m.Compute(metric.NewSample(run, run.Now, false)).Text
			if strings.ContainsAny(value, "0123456789") && name != "price" {
				parseScenario(t, fmt.Sprintf("kind = '%s'\ngoals = 'It: {%s} = %s'", kind, name, value))
			}
		}
	}
}

func TestTourVariesCorrectAnswerPosition(t *testing.T) {
	var answers []int
	for _, scene := range newTourConfig().Scenes {
		for _, step := range scene.AutoplaySteps() {
			if q := step.Annotation.Question; q.Prompt != "" {
				answers = append(answers, q.AnswerIndex)
			}
		}
	}
	countByAnswerIndex := map[int]int{}
	for i, answer := range answers {
		countByAnswerIndex[answer]++
		if i > 0 && answer == answers[i-1] || countByAnswerIndex[answer] > len(answers)/3+1 {
			t.Fatalf("the answers are %v", answers)
		}
	}
}

func TestChoicesAreDoubleSpacedBelowScreen(t *testing.T) {
	runSession(t, newTourConfigAt("tour-3-catch-up"), func(s testSession) {
		s.pressKeys("n")
		first, second := s.findZone(tour.ChoiceZone, 0), s.findZone(tour.ChoiceZone, 1)
		rowAboveQuestion := strings.Split(s.render(), "\n")[first.Y-2]
		if second.Y != first.Y+2 || strings.TrimSpace(rowAboveQuestion) != "" {
			t.Error(s.render())
		}
	})
}

func TestClickSelectsChoice(t *testing.T) {
	runSession(t, newTourConfig(), func(s testSession) {
		s.pressKeys("n")
		z := s.findZone(tour.ChoiceZone, 1)
		s.click(z.X, z.Y)
		s.assertText("[b] 80")
	})
}

func TestStopFramesFitAndHaveASCIIGlyphs(t *testing.T) {
	config := newTourConfig()
	for _, size := range [][2]int{{80, 24}, {120, 35}, {200, 55}, {60, 16}, {20, 5}} {
		config.Theme, config.Width, config.Height = colourTheme, size[0], size[1]
		for scene := range config.Scenes {
			err := config.RenderStopFrames(scene, func(c chart.Canvas) error {
				assertFits(t, c.String(), size[0], size[1])
				for cell := range c.Cells() {
					if cell.Glyph != '?' && asciiTheme.MapGlyph(cell.Glyph) == '?' || cell.Glyph == '…' && size[0] >= 80 {
						return fmt.Errorf("%c in\n%s", cell.Glyph, c.String())
					}
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestAnnotationsHighlightAndOpenPages(t *testing.T) {
	plain := "kind = 'pace'\nplay = '1s'\n"
	draw := func(text string) string {
		s := parseScenario(t, text)
		return renderSnapshot(s, simulateUntil(s, 2*time.Second), 80, 24, colourTheme)
	}
	if draw(plain+"point = 'code'") == draw(plain) {
		t.Error("point dims nothing")
	}
	s := parseScenario(t, plain)
	if draw(plain+"view = 'debt'") != renderPageSnapshot("debt", s, simulateUntil(s, 2*time.Second), 80, 24, colourTheme) {
		t.Error("view does not open the view")
	}
}

func TestKindsListScreenComponentsAndPages(t *testing.T) {
	for _, kind := range kinds.All {
		assertSameNames := func(actual, expected []string) {
			if !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(expected))) {
				t.Errorf("a %s scenario can name %v, but its screen has %v", kind, actual, expected)
			}
		}
		assertSameNames(slices.Clone(kind.Definition().Components), listComponents(lookupScreen(kind).Components))
		assertSameNames(slices.Clone(kind.Definition().Views), newConfig(newSettings(t, kind)).ListPageNames(0, nil))
	}
}

func TestCaptionOnlyTourWaitsForKeyAndGoesBack(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testdataDir, "released", "*.toml"))
	config := Config{IsTour: true}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		config.Scenes = append(config.Scenes, parseScenario(t, string(text)))
	}
	runSession(t, config, func(s testSession) {
		var stoppedFrames []string
		for !s.progress.IsInSandbox() {
			s.advanceTime(20 * time.Second)
			s.assertText("paused")
			stoppedFrames = append(stoppedFrames, s.render())
			s.advanceTime(5 * time.Second)
			if s.render() != stoppedFrames[len(stoppedFrames)-1] {
				t.Fatalf("the scene advanced without a key press:\n%s", s.render())
			}
			s.pressKeys("pgdown")
		}
		s.pressKeys("up", "tab", "shift+tab")
		if command := s.FormatSandboxCommand(); !strings.HasPrefix(command, "takt pace --rate 15/s") {
			t.Errorf("the sandbox's command is %q", command)
		}
		for _, expected := range slices.Backward(stoppedFrames) {
			s.pressKeys("pgup")
			if s.render() != expected {
				t.Fatalf("after going back, actual:\n%s\nexpected:\n%s", s.render(), expected)
			}
		}
		s.pressKeys("5")
		s.assertText("Scene 5 of 8", "step 1 of 3")
	})
}

// Each code sample runs on a fake clock with an interval of 10 ticks and a maximum lag of 25 ticks. The second iteration
// takes 50 ticks, and every other iteration takes 1 tick.
func TestRecapCodeCatchesUpAndSkips(t *testing.T) {
	skipIfShort(t)
	const expected = "0 10 60 61 62 70"
	programs := map[string]struct{ command, file, template string }{
		"Go": {"go run", "main.go", `package main
import ("fmt"; "os"; "testing/synctest"; "testing"; "time")
%s
func main() { testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "T", F: func(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		start, n := time.Now(), 0
		pace(10, 25, func() {
			fmt.Println(int(time.Since(start)))
			if n++; n == 6 { os.Exit(0) } else if n == 2 { time.Sleep(49) }
			time.Sleep(1)
		})
	})
}}}, nil, nil) }`},
		"Python": {"python3", "main.py", `%s
now, n = 0, 0
def sleep(length):
    global now
    assert length >= 0
    now += length
def work():
    global n
    print(now)
    n += 1
    if n == 6: raise SystemExit
    sleep(50 if n == 2 else 1)
time.monotonic, time.sleep = lambda: now, sleep
pace(10, 25, work)`},
		"JavaScript": {"node", "main.js", `%s
let now = 0, n = 0;
const performance = {now: () => now}, setTimeout = (wake, wait) => { now += wait; wake(); };
pace(10, 25, () => { console.log(now); if (++n == 6) return new Promise(() => {}); now += n == 2 ? 50 : 1; });`},
	}
	for _, step := range scenarios.MustResolveBuiltin("tour-15-recap").ManualSteps {
		t.Run(step.Annotation.Label, func(t *testing.T) {
			program := programs[step.Annotation.Label]
			command := strings.Fields(program.command)
			if _, err := exec.LookPath(command[0]); err != nil {
				t.Skip(err)
			}
			file := filepath.Join(t.TempDir(), program.file)
			if err := os.WriteFile(file, fmt.Appendf(nil, program.template, step.Annotation.Text), 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(command[0], append(command[1:], file)...).CombinedOutput()
			if actual := strings.Join(strings.Fields(string(out)), " "); err != nil || actual != expected {
				t.Errorf("iterations start at %s (%v), expected %s", actual, err, expected)
			}
		})
	}
}

func listComponents(p screen.ComponentNames) []string {
	return slices.Concat(p.Panels, p.Lanes, p.Columns)
}
