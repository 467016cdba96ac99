package cli

import (
	"cmp"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
	"github.com/takt/takt/ui/theme"
)

// animationTailDuration is how long the animation of an unbounded run continues after its last step.
const animationTailDuration = 15 * time.Second

// newExportTheme returns a theme that depends only on the flags, so that an export is the same in any terminal and locale.
func (inv *invocation) newExportTheme() *theme.Theme {
	return theme.New(theme.Options{ASCII: inv.isASCII, IsLight: inv.background == term.Light, PaintBackground: true})
}

// exportScenes exports one scene as an image, or the scenes of config in order as an animation.
func (inv *invocation) exportScenes(config ui.Config) error {
	if inv.exportFormat.writeImage != nil {
		if len(config.Scenes) > 1 {
			return command.UsageErrorf("%s holds one scene, and there are %d; name one, or export them all as .gif or .cast", inv.formatExportFlag(), len(config.Scenes))
		}
		if end := cmp.Or(inv.exportEndTime, config.Scenes[0].ResultTime()); inv.snapshotTime == nil && end > 0 {
			inv.snapshotTime = &end
		}
		plan := config.Scenes[0].HeadlessPlan()
		if inv.snapshotTime != nil {
			plan = config.Scenes[0].AutoplayPlan()
		}
		return inv.printSnapshot(config, 0, plan)
	}
	var clips []ui.Clip
	for scene, s := range config.Scenes {
		end, err := inv.findSceneEnd(s)
		if err != nil {
			return err
		}
		clips = append(clips, ui.Clip{SceneIndex: scene, StartTime: inv.snapshotTimeOr(0), EndTime: end})
	}
	return inv.exportClips(config, clips)
}

// findSceneEnd returns the run time at which the animation of scene s ends.
func (inv *invocation) findSceneEnd(s *scenarios.Settings) (time.Duration, error) {
	plan := s.HeadlessPlan()
	annotations := s.AutoplaySteps()
	end := plan.Duration
	if isUnbounded := end > 0 && s.Duration == 0 && annotations[len(annotations)-1].Annotation.PlayDuration == 0; isUnbounded {
		end = inv.snapshotTimeOr(0)
		for _, change := range plan.Changes {
			end = max(end, change.At)
		}
		end += animationTailDuration
	}
	end = cmp.Or(inv.exportEndTime, end)
	if end > 0 {
		return end, inv.validateRenderSettings(s, s.AutoplayPlan(), end)
	}
	// The run is bounded by an item count, so find its end time by simulation, limited by maxAnimationDuration.
	speed := 0.0
	for _, annotation := range annotations {
		speed = max(speed, annotation.Annotation.PlaybackSpeed)
	}
	simulationLimit := inv.snapshotTimeOr(0) + time.Duration(float64(maxAnimationDuration)*speed)
	if err := inv.validateRenderSettings(s, plan, simulationLimit); err != nil {
		return 0, err
	}
	return sim.Simulate(s.NewModel(plan), simulationLimit, 0).Now, nil
}

func (inv *invocation) exportImage(screen chart.Canvas) error {
	return inv.writeExport(func(out io.Writer) error { return inv.exportFormat.writeImage(out, screen) }, func() string { return "" })
}

// exportClips writes clips as one animation.
func (inv *invocation) exportClips(config ui.Config, clips []ui.Clip) error {
	config = inv.applyScreenOptions(config)
	totalDuration := config.ComputeTotalDuration(clips, maxAnimationDuration)
	if totalDuration == 0 {
		return command.UsageErrorf("--snapshot %s starts the animation at or after the end of the run", format.ExactDuration(inv.snapshotTimeOr(0)))
	}
	if totalDuration > maxAnimationDuration {
		return command.UsageErrorf("%s would exceed the limit of %.0f minutes; end it earlier with --duration, or start it later with --snapshot",
			inv.formatExportFlag(), maxAnimationDuration.Minutes())
	}
	var writtenDuration atomic.Int64 // in nanoseconds
	write := func(out io.Writer) error {
		animation := inv.exportFormat.newAnimation(out)
		addFrame := func(screen chart.Canvas, duration time.Duration) error {
			writtenDuration.Add(int64(duration))
			return animation.AddFrame(screen, duration)
		}
		for _, clip := range clips {
			if err := config.RenderClip(clip, addFrame); err != nil {
				return err
			}
		}
		return animation.Finish()
	}
	return inv.writeExport(write, func() string { return fmt.Sprintf(": %d%%", 100*writtenDuration.Load()/int64(totalDuration)) })
}
