package ui

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

func TestPlaybackKeysPauseSeekAndChangeSpeed(t *testing.T) {
	runSession(t, newConfig(newSettings(t, kinds.Pace)), func(s testSession) {
		s.advanceTime(3050 * time.Millisecond)
		s.assertText("● 1× 3.0s")
		s.pressKeys("space")
		s.advanceTime(time.Minute)
		s.assertText("paused 3.0s")
		latest := s.buildScreenView().At
		s.pressKeys("<", "<")
		s.assertText("past 1.0s")
		s.pressKeys(">", ">")
		if at := s.buildScreenView().At; at != latest {
			t.Errorf("the cursor is %v after skipping back and forward, expected %v", at, latest)
		}
		step := func(directions ...bool) {
			for _, forward := range directions {
				s.playback().stepToAdjacentEvent(forward)
				synctest.Wait()
			}
		}
		step(true, true)
		stepped := s.playback().trace().Now
		step(true, true, false, false)
		if s.playback().cursorPosition != stepped {
			t.Errorf("the cursor is %v after two steps in each direction, expected %v", s.playback().cursorPosition, stepped)
		}
		s.pressKeys("end", "[", "[")
		s.advanceTime(4 * time.Second)
		s.assertText("◐ 1/4× 4.")
		s.pressKeys("2")
		s.advanceTime(time.Minute)
		s.pressKeys("1")
		s.assertText("◐ 1/4× 4.")
	})
}

func TestKnobValuesPersistAcrossRestart(t *testing.T) {
	runSession(t, newConfig(newSettings(t, kinds.Pace)), func(s testSession) {
		screenActions{s.App}.SelectKnob("rate")
		s.advanceTime(time.Second)
		s.Update(tea.KeyPressMsg{Text: "+"})
		s.Update(tea.KeyPressMsg{Text: "+"})
		s.advanceTime(time.Second)
		s.assertText("rate ‹20/s›")
		s.pressKeys("enter", "f", "a", "q", "enter")
		s.assertText(`rate "faq" is not a rate`, "rate ‹20/s›")
		s.pressKeys("enter", "7", "8", "backspace", "enter", "r")
		s.assertText("rate ‹7/s›", "● 1× 0.0s")
		s.Update(tea.PasteMsg{Content: "+++"})
		s.assertText("rate ‹7/s›")
		s.pressKeys("enter")
		s.Update(tea.PasteMsg{Content: "30"})
		s.pressKeys("enter")
		s.advanceTime(time.Second)
		s.assertText("rate ‹30/s›")
	})
}

func TestRateKnobAdjustsFromCurrentRampRate(t *testing.T) {
	runSession(t, newConfig(newSettings(t, kinds.Run, "rate", "10..5000", "duration", "10m")), func(s testSession) {
		screenActions{s.App}.SelectKnob("rate")
		s.advanceTime(2 * time.Second)
		s.assertText("rate ‹26.6/s›")
		s.pressKeys("down")
		s.advanceTime(time.Second)
		s.assertText("rate ‹20/s›")
	})
}

func TestKnobsReachFirstAndLastPreset(t *testing.T) {
	skipIfShort(t)
	for _, kind := range kinds.All {
		runSession(t, newConfig(newSettings(t, kind)), func(s testSession) {
			s.pressKeys("space")
			for _, k := range s.listVisibleKnobs(s.buildScreenView()) {
				if k.setting == nil {
					continue
				}
				screenActions{s.App}.SelectKnob(k.key)
				presets, reached := k.setting.Knob.Presets, map[string]bool{}
				for _, key := range []string{"down", "up"} {
					for range presets {
						s.pressKeys(key)
						s.advanceTime(time.Millisecond)
						reached[k.formatValue(s.buildScreenView())] = true
					}
					assertFits(t, s.render(), 80, 24)
				}
				for _, end := range []string{presets[0], presets[len(presets)-1]} {
					step, err := s.playback().settings.ParseStep(schema.Values{{Key: k.key, Text: end}})
					if err != nil {
						t.Fatal(err)
					}
					expectedKnobs := s.playback().latestKnobs()
					step.Turn(&expectedKnobs)
					if !reached[k.setting.DisplayValue(expectedKnobs)] {
						t.Errorf("%s's %s never reached %s, only %v", kind, k.key, end, reached)
					}
				}
			}
		})
	}
}

func TestAppFitsTerminalUnderRandomInput(t *testing.T) {
	configs := []Config{newRealRunConfig(t), newTourConfig()}
	for _, kind := range kinds.All {
		configs = append(configs, newConfig(newSettings(t, kind)))
	}
	for seed, config := range configs {
		runSession(t, config, func(s testSession) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for range ifElse(testing.Short(), 30, 1200) {
				switch random.IntN(14) {
				case 0:
					s.resize(random.IntN(170), random.IntN(50))
				case 1, 2:
					s.Update(tea.MouseClickMsg{X: random.IntN(s.Width + 1), Y: random.IntN(s.Height + 1), Button: tea.MouseButton(random.IntN(6))})
				case 3:
					s.advanceTime(time.Duration(random.IntN(400)) * time.Millisecond)
				case 4:
					s.pressKeys([]string{"esc", "backspace", "0", "m", "/", "世"}[random.IntN(6)])
				default:
					bindings := s.buildBindings(s.buildScreenView())
					keys := bindings[random.IntN(len(bindings))].Keys()
					s.pressKeys(keys[random.IntN(len(keys))])
				}
				assertFits(t, s.render(), s.Width, s.Height)
			}
		})
	}
}
