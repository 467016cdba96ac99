package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// advanceTo closes the stages and frames that end by now. Call it before any state changes at now.
func (l *Load) advanceTo(now time.Duration) {
	if l.stages.remainingRampStages > 0 || now >= l.Writer.CurrentFrame.At {
		l.closeIntervals(now)
	}
}

func (l *Load) closeIntervals(now time.Duration) {
	l.startRampStages(now)
	l.Writer.AdvanceTo(now)
}

func (l *Load) startRampStages(now time.Duration) {
	p := l.Pacer
	for l.stages.remainingRampStages > 0 {
		at := l.stages.nextBoundaryTime() + p.PausedDuration()
		if at > min(now, p.PausedAt()) || !l.startStage(at) {
			return
		}
		l.stages.remainingRampStages--
	}
}

// startStage starts a stage at the time at. It returns false if the schedule has already ended.
func (l *Load) startStage(at time.Duration) bool {
	p := l.Pacer
	at = min(at, p.PausedAt())
	if l.isClosed || at >= p.EndTime() {
		return false
	}
	l.Writer.AdvanceTo(at) // the count of Poisson arrivals needs non-decreasing times
	l.stages.startStage(at-p.PausedDuration(), p.StartedCount()+p.SkippedCount()+p.CountBacklog(at), &l.totalStats)
	return true
}

// startStageOnChange starts a stage if u changes a knob. Call it before the pacer applies u.
func (l *Load) startStageOnChange(u rule.Update) {
	if u.Knobs != u.Previous && l.startStage(u.At) && u.Knobs.Rate != u.Previous.Rate {
		l.stages.setRate(u.Knobs.Rate, u.Over)
	}
}

func (l *Load) snapshotStages(head *trace.Frame) []trace.Stage {
	p := l.Pacer
	until := min(head.At, p.EndTime(), p.PausedAt())
	if l.isClosed {
		until = min(until, l.scheduleEndTime)
	}
	return l.stages.snapshot(until-p.PausedDuration(), head.Due, l.arrivals)
}
