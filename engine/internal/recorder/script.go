package recorder

import (
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Script holds a run's current knobs, its pending changes and the marks of applied changes.
type Script struct {
	knobs          rule.Knobs
	ramp           rule.Ramp // the remaining ramp as of rampUpdatedAt
	rampUpdatedAt  time.Duration
	isPaused       bool // the ramp is paused
	pendingChanges []rule.Change
	marks          Log[trace.Mark]
}

// NewScript returns a script at time 0.
func NewScript(knobs rule.Knobs, changes []rule.Change) *Script {
	s := &Script{knobs: knobs, marks: Log[trace.Mark]{MinRetained: MinRetainedMarks}}
	s.marks.Add(trace.Mark{Knobs: knobs})
	for _, c := range changes {
		s.AddChange(c)
	}
	return s
}

// AddChange queues c after the changes that are due at or before c.At.
func (s *Script) AddChange(c rule.Change) {
	i := sort.Search(len(s.pendingChanges), func(i int) bool { return s.pendingChanges[i].At > c.At })
	s.pendingChanges = slices.Insert(s.pendingChanges, i, c)
}

// Knobs returns the current knobs. During a ramp, the rate is the ramp's final rate.
func (s *Script) Knobs() *rule.Knobs { return &s.knobs }

// Marks returns the retained marks, oldest first.
func (s *Script) Marks() []trace.Mark { return s.marks.Entries() }

// NextChangeTime returns when the next change is due, or [rule.Never] if none is pending.
func (s *Script) NextChangeTime() time.Duration {
	if len(s.pendingChanges) == 0 {
		return rule.Never
	}
	return s.pendingChanges[0].At
}

// ApplyNextChange applies the next change at now. If the result is out of range, the knobs do not change.
func (s *Script) ApplyNextChange(now time.Duration) rule.Update {
	s.advanceTo(now)
	u := rule.Update{Change: s.pendingChanges[0], Previous: s.knobs, Knobs: s.knobs}
	u.At = now
	s.pendingChanges = s.pendingChanges[1:]

	current := s.currentKnobs()
	if s.ramp.Over > 0 {
		current.Rate = current.Rate.Transient()
	}
	updated, err := u.ApplyTo(current)
	switch {
	case err != nil:
	case updated.Rate == current.Rate:
		u.Knobs = updated
		u.Knobs.Rate = s.knobs.Rate
	default:
		u.Previous, u.Knobs = current, updated
		s.beginRamp(updated.Rate, u.Over)
	}
	s.knobs = u.Knobs
	s.addMark(now, u.Label, u.Say)
	return u
}

func (s *Script) beginRamp(to rule.Rate, rampDuration time.Duration) {
	if s.ramp.Over == 0 {
		s.ramp.From = s.knobs.Rate.PerSecond()
	}
	s.ramp.Over = rampDuration
	if rampDuration == 0 || to == rule.Max || s.knobs.Rate == rule.Max {
		s.ramp = rule.Ramp{}
	}
}

// advanceTo advances the ramp to now.
func (s *Script) advanceTo(now time.Duration) {
	if !s.isPaused {
		s.ramp = s.ramp.Remaining(now-s.rampUpdatedAt, s.knobs.Rate)
	}
	s.rampUpdatedAt = now
}

func (s *Script) currentKnobs() rule.Knobs {
	knobs := s.knobs
	knobs.Rate = s.ramp.StartRate(knobs.Rate)
	return knobs
}

// Pause pauses or resumes any ramp, and adds a mark with label.
func (s *Script) Pause(now time.Duration, paused bool, label string) {
	s.advanceTo(now)
	s.isPaused = paused
	s.addMark(now, label, "")
}

func (s *Script) addMark(now time.Duration, label, caption string) {
	mark := trace.Mark{At: now, Label: label, Caption: caption, Knobs: s.knobs, Ramp: s.ramp}
	if s.isPaused {
		mark.Knobs, mark.Ramp = s.currentKnobs(), rule.Ramp{}
	}
	s.marks.Add(mark)
}
