package ui

import (
	"strings"
	"testing"
	"time"
)

func TestDigitKeysSelectTwoDigitScene(t *testing.T) {
	runSession(t, newTourConfig(), func(s testSession) {
		for _, typed := range []struct {
			keys  string
			scene int
		}{{"1 2", 12}, {"1", 1}, {"2", 2}, {"0", 2}, {"1 0", 10}, {"1 9", 9}} {
			s.pressKeys(strings.Fields(typed.keys)...)
			if s.SceneIndex()+1 != typed.scene {
				t.Errorf("keys %q opened scene %d, expected %d", typed.keys, s.SceneIndex()+1, typed.scene)
			}
			s.advanceTime(2 * time.Second)
		}
	})
}

func TestChallengeExplainsIneffectiveKeys(t *testing.T) {
	runSession(t, newTourConfigAt("tour-12-spare"), func(s testSession) {
		s.pressKeys("up")
		s.assertText("no higher than off")
		s.pressKeys("right")
		s.assertText("spare the server", "again to leave")
		s.pressKeys("right")
		s.assertNoText("spare the server")
	})
}

func TestExportedSceneOmitsKeyPrompts(t *testing.T) {
	config := newTourConfig()
	config.Theme, config.Width, config.Height = plainTheme, 80, 24
	scene := config.Scenes[2]
	for _, config.IsExport = range []bool{false, true} {
		screen := config.RenderText(2, simulateUntil(scene, scene.ResultTime()))
		for _, text := range []string{"waiting for you", "q quit"} {
			if strings.Contains(screen, text) == config.IsExport {
				t.Errorf("%q, with Exported %v:\n%s", text, config.IsExport, screen)
			}
		}
	}
}
