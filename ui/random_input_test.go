package ui

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/theme"
)

// sendRandomInput sends one random input, and checks that the frame still fits the terminal.
func (s testSession) sendRandomInput(random *rand.Rand) {
	switch random.IntN(8) {
	case 0:
		s.resize(random.IntN(220), random.IntN(70))
	case 1:
		s.Update(tea.MouseClickMsg{X: random.IntN(s.Width + 1), Y: random.IntN(s.Height + 1), Button: tea.MouseButton(random.IntN(6))})
	case 2:
		s.advanceTime(time.Duration(random.IntN(400)) * time.Millisecond)
	default:
		bindings := s.buildBindings(s.buildScreenView())
		keys := bindings[random.IntN(len(bindings))].Keys()
		s.pressKeys(keys[random.IntN(len(keys))])
	}
	assertFits(s.t, s.render(), s.Width, s.Height)
}

// runRandomInputFrom runs several short random input sequences, each in a new session after calling setUp. The
// sequences are short so that they stay near the state that setUp reaches.
func runRandomInputFrom(t *testing.T, config Config, setUp func(testSession)) {
	t.Helper()
	for seed := range uint64(4) {
		runSession(t, config, func(s testSession) {
			setUp(s)
			random := rand.New(rand.NewPCG(seed, uint64(config.StartSceneIndex)))
			for range 25 {
				s.sendRandomInput(random)
			}
		})
	}
}

// A jobWithTraffic wraps a job, and adds fixed network traffic statistics to its trace.
type jobWithTraffic struct{ job.Job }

func (j jobWithTraffic) Trace() *trace.Trace {
	t := *j.Job.Trace()
	t.Traffic = &trace.Traffic{Connections: 1, BytesIn: 1500, Samples: []trace.FailureSample{{Outcome: "503", Text: "try later"}}}
	return &t
}

var seedCount = flag.Uint64("seeds", 2, "random input sequences for each source and view")

// terminalSizes lists {columns, rows} pairs below and above each layout breakpoint.
var terminalSizes = [][2]int{{80, 24}, {160, 45}, {120, 35}, {60, 50}, {200, 12}, {40, 10}, {7, 60}, {240, 70}, {1, 1}}

// visitPages calls visit once for each page of each tab that shows the session's source.
func (s testSession) visitPages(visit func(tab kinds.Kind, page string)) {
	source := s.playback()
	for _, tab := range kinds.All {
		if s.playbacks[tab] != source {
			continue
		}
		s.showTab(tab)
		for _, page := range lookupScreen(tab).AvailablePages(s.buildScreenView()) {
			s.tabState().Page = page.Name
			visit(tab, page.Name)
		}
	}
}

// The test renders every page of every trace source at every terminal size, and then sends random input to each page.
func TestEverySourceAndPageHandlesRandomInput(t *testing.T) {
	skipIfShort(t)
	type route struct {
		tab  kinds.Kind
		page string
	}
	visited := map[route]bool{}
	for index, source := range listTraceSources(t) {
		t.Run(source.name, func(t *testing.T) {
			var routes []route
			source.runInSession(t, func(s testSession) {
				s.visitPages(func(tab kinds.Kind, page string) {
					routes = append(routes, route{tab, page})
					for _, size := range terminalSizes {
						s.resize(size[0], size[1])
						assertFits(s.t, s.render(), s.Width, s.Height)
					}
				})
			})
			for routeIndex, r := range routes {
				visited[r] = true
				for seed := range *seedCount {
					source.runInSession(t, func(s testSession) {
						random := rand.New(rand.NewPCG(seed, uint64(index<<8|routeIndex)))
						size := terminalSizes[random.IntN(3)]
						s.showTab(r.tab)
						s.tabState().Page = r.page
						s.Theme = []*theme.Theme{plainTheme, asciiTheme, colourTheme}[random.IntN(3)]
						s.resize(size[0], size[1])
						for range 15 {
							s.sendRandomInput(random)
						}
					})
				}
			}
		})
	}
	for _, tab := range kinds.All {
		for _, page := range lookupScreen(tab).Pages {
			if !visited[route{tab, page.Name}] && !t.Failed() && !strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
				t.Errorf("no source shows the %s view of %s", page.Name, tab)
			}
		}
	}
}

func TestQuestionsAndChallengesHandleRandomInput(t *testing.T) {
	skipIfShort(t)
	for _, name := range scenarios.TourSceneNames() {
		scene := scenarios.MustResolveBuiltin(name)
		if len(scene.Challenge.Goals) > 0 {
			runRandomInputFrom(t, newTourConfigAt(name), func(testSession) {})
		}
		for i, step := range scene.AutoplaySteps() {
			if step.Annotation.Question.Prompt == "" {
				continue
			}
			runRandomInputFrom(t, newTourConfigAt(name), func(s testSession) {
				for presses := 0; s.playback().script.StepIndex() < i || !s.playback().script.IsQuestionVisible(s.buildScreenView()); presses++ {
					if presses > 2*i+2 {
						s.t.Fatalf("%s never asks %q", name, step.Annotation.Question.Prompt)
					}
					s.pressKeys("n")
				}
			})
		}
	}
}
