package ui

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/tour"
)

// A Clip is a time range of one scene, rendered without user input.
type Clip struct {
	SceneIndex         int           // an index into [Config.Scenes]
	StartTime, EndTime time.Duration // times on the run's clock
}

func (c Config) listFrames(clip Clip) iter.Seq[tour.Frame] {
	return tour.GenerateAnimationFrames(c.Scenes[clip.SceneIndex], clip.StartTime, clip.EndTime)
}

// ComputeTotalDuration returns the total display time of clips without rendering them. It returns early once the total exceeds limit.
func (c Config) ComputeTotalDuration(clips []Clip, limit time.Duration) (total time.Duration) {
	for _, clip := range clips {
		for frame := range c.listFrames(clip) {
			total += frame.Duration
			if total > limit {
				return total
			}
		}
	}
	return total
}

// RenderClip renders each frame of clip and passes it to emit with its display time.
// It runs on the virtual clock, and simulates the scene's target.
func (c Config) RenderClip(clip Clip, emit func(frame chart.Canvas, duration time.Duration) error) error {
	return c.renderFrames(clip.SceneIndex, c.listFrames(clip), emit)
}

// RenderStopFrames passes emit each frame at which the scene at sceneIndex waits for a key. The scene must be simulated.
func (c Config) RenderStopFrames(sceneIndex int, emit func(frame chart.Canvas) error) error {
	frames := slices.Values(tour.ListStopFrames(c.Scenes[sceneIndex]))
	return c.renderFrames(sceneIndex, frames, func(frame chart.Canvas, _ time.Duration) error { return emit(frame) })
}

func (c Config) renderFrames(sceneIndex int, frames iter.Seq[tour.Frame], emit func(chart.Canvas, time.Duration) error) error {
	a := newApp(c, sceneIndex)
	p := newPlayback(c.Scenes[sceneIndex])
	p.isHidden = true // keeps the player paused, so that only a seek advances the clock
	var model *sim.Model
	if c.Recording == nil {
		model = p.settings.NewModel(p.settings.Plan)
	} else {
		var err error
		if model, err = c.Recording.Open(); err != nil {
			return err
		}
		p.recordedTarget = c.Recording.TargetName
	}
	a.playbacks[a.activeTab] = p.startPlayer(model)
	defer a.Close()
	for frame := range frames {
		for p.script.StepIndex() < frame.StepIndex {
			p.applyNextStep(0)
		}
		p.advanceTo(frame.RunTime)
		t := *p.trace()
		if t.Err != nil && p.recordedTarget != "" {
			return fmt.Errorf("the recording %w", t.Err)
		}
		if t.Done && !frame.IsStopped {
			continue
		}
		t.Paused = frame.IsStopped
		t.Slowed = false
		if err := emit(a.drawFrame(&t), frame.Duration); err != nil {
			return err
		}
	}
	return nil
}
