package monitor

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// surgePhases holds the built-in stream's repeating phases: base rate, surge, base rate, idle.
var surgePhases = [...]struct {
	duration          time.Duration
	isSurge, isSilent bool
}{
	{duration: 6 * time.Second}, {duration: 3 * time.Second, isSurge: true},
	{duration: 5 * time.Second}, {duration: 2 * time.Second, isSilent: true},
}

// NewModel returns a simulated stream of events at the plan's rate. If [Params.Surge] exceeds 1, the stream alternates
// surges and idle periods. onEvent, if not nil, is called for each event.
func NewModel(plan engine.Plan, onEvent func(at time.Duration)) *sim.Model {
	s := &simulatedStream{
		schedule: rule.NewSchedule(plan.Rate, plan.Arrivals, plan.Seed), knobs: plan.Knobs, onEvent: onEvent,
		endTime: plan.Pacing().EndTime(), phaseEnd: surgePhases[0].duration, history: History{},
		rateSteps: recorder.Log[RateStep]{MinRetained: recorder.MinRetainedMarks},
	}
	s.rateSteps.Add(RateStep{Rate: plan.Rate})
	return sim.NewModel(plan, s)
}

type simulatedStream struct {
	schedule     rule.Schedule
	knobs        rule.Knobs
	onEvent      func(time.Duration)
	endTime      time.Duration
	phaseIndex   int
	phaseEnd     time.Duration
	stalledUntil time.Duration // events are delayed until this instant, and then arrive together
	history      History
	rateSteps    recorder.Log[RateStep]
}

func (s *simulatedStream) NextEventTime() time.Duration {
	if next := min(max(s.schedule.NextDueTime(), s.stalledUntil), s.phaseEnd); next < s.endTime {
		return next
	}
	return rule.Never
}

func (s *simulatedStream) Step(now, _ time.Duration) {
	if now >= s.phaseEnd {
		s.phaseIndex = (s.phaseIndex + 1) % len(surgePhases)
		s.phaseEnd += surgePhases[s.phaseIndex].duration
		if ParamsOf(s.knobs).Surge > 1 {
			s.setRate(now, 0)
		}
		return
	}
	s.schedule.Advance()
	s.history = s.history.Append(CumulativeCount{At: now, Count: s.history.Count() + 1})
	if s.onEvent != nil {
		s.onEvent(now)
	}
}

// setRate changes to the rate that the knobs and the phase determine, linearly over rampDuration.
func (s *simulatedStream) setRate(now, rampDuration time.Duration) {
	steps := s.rateSteps.Entries()
	ramp := rule.Ramp{From: steps[len(steps)-1].PerSecondAt(now), Over: rampDuration}
	s.rateSteps.Add(RateStep{At: now, Rate: s.currentRate(), Ramp: ramp})
	s.schedule.SetRate(now, s.currentRate(), rampDuration)
}

func (s *simulatedStream) currentRate() rule.Rate {
	switch phase := surgePhases[s.phaseIndex]; {
	case ParamsOf(s.knobs).Surge > 1 && phase.isSilent:
		return rule.Rate{}
	case ParamsOf(s.knobs).Surge > 1 && phase.isSurge:
		return s.knobs.Rate.Times(ParamsOf(s.knobs).Surge)
	}
	return s.knobs.Rate
}

func (s *simulatedStream) Apply(u rule.Update) {
	s.knobs = u.Knobs
	s.stalledUntil = max(s.stalledUntil, u.At+max(u.Stall, u.StallGenerator))
	if u.Knobs.Rate != u.Previous.Rate || ParamsOf(u.Knobs).Surge != ParamsOf(u.Previous).Surge {
		s.setRate(u.At, u.Over)
	}
}

func (s *simulatedStream) EndTime() time.Duration { return s.endTime }

func (s *simulatedStream) Snapshot(t *trace.Trace) {
	t.Lanes = []trace.Lane{NewLane(t.Now, State{History: s.history, rateSteps: s.rateSteps.Entries()})}
}
