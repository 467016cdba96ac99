package sim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

func TestPlayerMatchesVirtualClock(t *testing.T) {
	for name, newModel := range map[string]func(*rapid.T, engine.Plan) func() *sim.Model{
		"throttle": func(_ *rapid.T, p engine.Plan) func() *sim.Model {
			return func() *sim.Model { return throttle.NewModel(p) }
		},
		"pace": func(t *rapid.T, p engine.Plan) func() *sim.Model {
			params := pace.Params{Overhead: enginetest.DrawMilliseconds(t, "overhead", 0, 3), Hiccup: enginetest.DrawMilliseconds(t, "hiccup", 0, 200)}
			p.Lesson = params
			// The player executes events less than 100 µs apart in one wakeup, so these times are integer milliseconds.
			p.Rate = rule.Every(1, enginetest.DrawMilliseconds(t, "interval", 10, 200))
			p.Arrivals = rule.Even
			p.Jitter = rule.Jitter{}
			p.Changes = []rule.Change{{At: p.Work, Stall: params.Hiccup}}
			return func() *sim.Model { return pace.NewModel(p) }
		},
		"overload": func(t *rapid.T, p engine.Plan) func() *sim.Model {
			p.Lesson = overload.Params{Timeout: enginetest.DrawMilliseconds(t, "timeout", 0, 200), Retries: 2, Workers: 2}
			return func() *sim.Model { return overload.NewSingleModel(p) }
		},
		"poll": func(t *rapid.T, p engine.Plan) func() *sim.Model {
			p.Lesson = poll.Params{Interval: enginetest.DrawMilliseconds(t, "interval", 10, 200), Workers: rapid.IntRange(1, 3).Draw(t, "workers"), BlockTimeout: 300 * ms}
			return func() *sim.Model { return poll.NewModel(p) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			rapid.Check(t, func(rt *rapid.T) {
				plan := enginetest.DrawPlan(rt)
				plan.Count = 0
				model := newModel(rt, plan)
				var live *trace.Trace
				synctest.Test(t, func(*testing.T) {
					p := sim.Play(model())
					defer p.Stop()
					p.PauseAt(3 * time.Second)
					p.Pause(false)
					time.Sleep(4 * time.Second)
					live = p.Trace()
				})
				enginetest.AssertTracesMatch(rt, live, sim.Simulate(model(), 3*time.Second, trace.HistoryDuration))
			})
		})
	}
}

func TestPlayerPauseStepSpeedAndSeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := sim.Play(pace.NewModel(engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: 25 * ms}}))
		defer p.Stop()
		assertModelTime := func(what string, now time.Duration) {
			t.Helper()
			synctest.Wait()
			tr := p.Trace()
			if f := tr.Lanes[rule.CatchUp].Head; tr.Now.Truncate(ms) != now || f.Backlog() != 0 {
				t.Fatalf("%s: at %v with %+v, expected %v", what, tr.Now, f.Counts, now)
			}
		}
		runFor := func(d time.Duration) {
			p.Pause(false)
			time.Sleep(d)
			p.Pause(true)
		}
		runFor(time.Second)
		time.Sleep(time.Hour)
		assertModelTime("paused", time.Second)
		p.Step()
		assertModelTime("stepped to the end of the work", 1025*ms)
		p.SetSpeed(0.25)
		runFor(4 * time.Second)
		assertModelTime("in slow motion", 2025*ms)
		p.Seek(time.Minute)
		assertModelTime("sought", time.Minute)
		p.PauseAt(61 * time.Second)
		runFor(time.Hour)
		assertModelTime("held", 61*time.Second)
		if at := p.Apply(rule.Change{Label: "here"}); at != 61*time.Second || p.Trace().Marks[1].At != at {
			t.Errorf("a change was made at %v, and marked %+v", at, p.Trace().Marks)
		}
	})
}
