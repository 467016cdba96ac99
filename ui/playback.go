package ui

import (
	"time"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui/tour"
)

// A playback holds the playback state of one run: the trace source, the script and the cursor.
type playback struct {
	settings       *scenarios.Settings
	player         *sim.Player  // set for a lesson or a recording
	job            job.Job      // set for a real run or a stream
	snapshot       *trace.Trace // set for a snapshot
	recordedTarget string       // the recorded target; "" unless the player replays a recording

	appliedSteps []scenarios.Step // the manual steps and knob changes applied so far, with their timestamps
	script       *tour.Script
	speed        float64

	isPaused       bool          // the user has paused playback
	cursorPosition time.Duration // the displayed time; rule.Never follows the run's latest time
	isHidden       bool          // the playback is not on the visible tab, or the process is suspended
}

func newPlayback(settings *scenarios.Settings) *playback {
	return &playback{settings: settings, script: tour.NewScript(settings), speed: settings.Annotation.PlaybackSpeed, cursorPosition: rule.Never}
}

// startPlayer starts playing model, which must have been built from p.settings, and returns p.
func (p *playback) startPlayer(model *sim.Model) *playback {
	p.player = sim.Play(model)
	p.player.PauseAt(p.script.StopTime())
	p.syncPlayer()
	return p
}

func (p *playback) stop() {
	if p.player != nil {
		p.player.Stop()
	} else {
		p.job.Stop()
	}
}

func (p *playback) trace() *trace.Trace {
	if p.snapshot != nil {
		return p.snapshot
	}
	if p.player != nil {
		return p.player.Trace()
	}
	return p.job.Trace()
}

// targetName returns the name of a real or recorded run's target, or "" for a simulation.
func (p *playback) targetName() string {
	if p.job != nil {
		return p.job.Name()
	}
	return p.recordedTarget
}

// capabilities returns the operations that the playback's source supports.
func (p *playback) capabilities() job.Capabilities {
	switch {
	case p.job != nil:
		return p.job.Capabilities()
	case p.recordedTarget != "":
		return job.Capabilities{CanRestart: true}
	}
	return job.AllCapabilities()
}

func (p *playback) isRewound() bool { return p.cursorPosition != rule.Never }

// cursorTime returns the displayed time, clamped to the interval that t retains.
func (p *playback) cursorTime(t *trace.Trace) time.Duration {
	return min(max(p.cursorPosition, t.Earliest()), t.Now)
}

// syncPlayer sets the player's speed, and pauses it unless the playback is visible and following the latest time.
func (p *playback) syncPlayer() {
	if p.player != nil {
		p.player.SetSpeed(p.speed)
		p.player.Pause(p.isPaused || p.isHidden || p.isRewound())
	}
}

// advanceCursor advances a rewound cursor by elapsed, scaled by the playback speed.
func (p *playback) advanceCursor(elapsed time.Duration) {
	if p.isRewound() && !p.isPaused {
		p.moveCursor(p.cursorPosition + time.Duration(float64(elapsed)*p.speed))
	}
}

// moveCursor moves the cursor to time at. If at reaches the latest time, the cursor resumes following the run.
func (p *playback) moveCursor(at time.Duration) {
	t := p.trace()
	p.cursorPosition = max(at, t.Earliest())
	if at >= t.Now && (p.player != nil || !p.isPaused) {
		p.cursorPosition = rule.Never
		p.syncPlayer()
	}
	if p.isRewound() {
		p.cursorPosition = min(p.cursorPosition, t.Now)
	}
}

// pause pauses playback at the displayed time. A real run continues in the background.
func (p *playback) pause() {
	p.isPaused = true
	if p.job != nil {
		p.cursorPosition = p.cursorTime(p.trace())
	}
	p.syncPlayer()
}

// togglePause pauses or resumes load generation for a live real-time job. For any other source, togglePause pauses or
// resumes playback.
func (p *playback) togglePause() {
	t := p.trace()
	if p.job != nil && !p.isRewound() && !t.Done {
		hasLoad := p.job.PauseLoad(!t.Paused)
		if hasLoad {
			return
		}
	}
	switch {
	case p.isPaused:
		p.isPaused = false
		if p.job != nil && !t.Done && t.Now-p.cursorPosition < time.Second {
			p.cursorPosition = rule.Never
		}
		p.syncPlayer()
	default:
		p.pause()
	}
}

// stepToAdjacentEvent pauses playback and moves the cursor to the next or previous event.
func (p *playback) stepToAdjacentEvent(forward bool) {
	p.pause()
	t := p.trace()
	if forward && !p.isRewound() {
		p.player.Step()
		return
	}
	p.moveCursor(t.StepFrom(p.cursorTime(t), forward))
}

func (p *playback) seekBy(delta time.Duration) { p.seek(p.cursorTime(p.trace()) + delta) }

// seek moves the cursor to the run time to. If to is in the future, a simulation is advanced to that time.
func (p *playback) seek(to time.Duration) {
	if p.player != nil && to > p.trace().Now {
		p.player.Seek(to)
	}
	p.moveCursor(to)
	p.syncPlayer()
}

// resumeAtLatestTime resumes playback at the latest time, which for a recording is its end.
func (p *playback) resumeAtLatestTime() {
	p.cursorPosition = rule.Never
	p.isPaused = false
	if p.recordedTarget != "" {
		p.player.Seek(rule.Never - 1)
	}
	p.syncPlayer()
}

// applyStep applies step at the later of the current time and step.At, and returns step with At set to the time used.
func (p *playback) applyStep(step scenarios.Step) scenarios.Step {
	if p.player != nil {
		step.At = p.player.Apply(step.Change)
	} else {
		step.At = p.job.Apply(step.Change)
	}
	p.appliedSteps = append(p.appliedSteps, step)
	if p.isRewound() {
		p.cursorPosition = rule.Never
		p.isPaused = p.isPaused && p.player != nil
		p.syncPlayer()
	}
	return step
}

// canApplyNextStep reports whether a manual step remains and the run can still apply that step.
func (p *playback) canApplyNextStep() bool {
	return len(p.script.RemainingSteps()) > 0 && (p.job == nil || !p.trace().Done)
}

// skipToStopTime skips to the stop time of the script's current step.
func (p *playback) skipToStopTime() {
	p.resumeAtLatestTime()
	p.advanceTo(p.script.StopTime())
}

// advanceTo advances the player to the earliest of at, the script's stop time and the end of the run. Seeks are repeated
// because each has a CPU budget, which an expensive model can exceed.
func (p *playback) advanceTo(at time.Duration) {
	for t := p.trace(); t.Now < min(at, p.script.StopTime()) && !t.Done; t = p.trace() {
		p.player.Seek(at)
	}
}

// applyNextStep applies the next manual step at the current step's stop time. Without a stop time, the step is applied
// at the later of at and the current time.
func (p *playback) applyNextStep(at time.Duration) {
	step := p.script.RemainingSteps()[0]
	step.At = at
	if p.script.HasStopTime() {
		step.At = p.script.StopTime()
	}
	step = p.applyStep(step)
	p.script.AppendStep(step)
	p.speed = step.Annotation.PlaybackSpeed
	p.isPaused = false
	if p.player != nil {
		p.player.Seek(step.At)
		p.player.PauseAt(p.script.StopTime())
	}
	p.syncPlayer()
}
