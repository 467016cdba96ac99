package pace

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// minRealSleep is the shortest sleep that includes the driver's real wake-up latency. Shorter sleeps end exactly on
// time, or they would show the driver's limits instead of the loop's.
const minRealSleep = time.Millisecond

// NewModel runs the three loops, each single-threaded, on the same work. Its lanes are in [rule.LoopStrategy] order.
func NewModel(plan engine.Plan) *sim.Model {
	plan.Limits = rule.Limits{}
	r := &loopSimulation{endTime: plan.Pacing().EndTime()}
	var writers []*recorder.LaneWriter
	for loop := rule.FixedSleep; loop <= rule.CatchUp; loop++ {
		pacing := plan.Pacing()
		if loop != rule.CatchUp {
			pacing.MaxLag = 0
		}
		l := &loopRunner{loop: loop, pacer: rule.NewPacer(pacing, loop), knobs: plan.Knobs, params: ParamsOf(plan.Knobs), seed: plan.Seed, history: newLoopHistory()}
		l.writer = recorder.NewLaneWriter(loop.String(), l.fillFrame)
		l.scheduleHiccup()
		l.Apply(rule.Update{Previous: plan.Knobs, Knobs: plan.Knobs})
		r.loops[loop] = l
		writers = append(writers, l.writer)
	}
	return sim.NewModel(plan, r, writers...)
}

type loopSimulation struct {
	loops   [rule.CatchUp + 1]*loopRunner
	endTime time.Duration
}

func (r *loopSimulation) nextLoop() *loopRunner {
	first := r.loops[0]
	for _, l := range r.loops[1:] {
		if l.nextEventTime < first.nextEventTime {
			first = l
		}
	}
	return first
}

func (r *loopSimulation) NextEventTime() time.Duration {
	if next := r.nextLoop().nextEventTime; next < r.endTime {
		return next
	}
	return rule.Never
}

func (r *loopSimulation) Step(_, wakeTime time.Duration) {
	r.nextLoop().processEvent(min(wakeTime, r.endTime-1))
}

func (r *loopSimulation) EndTime() time.Duration { return r.endTime }

func (r *loopSimulation) Apply(u rule.Update) {
	for _, l := range r.loops {
		l.Apply(u)
	}
}

func (r *loopSimulation) Snapshot(t *trace.Trace) {
	for _, l := range r.loops {
		var open []trace.Item
		if l.isWorking {
			open = append(open, l.currentItem)
		}
		l.writer.AdvanceTo(t.Now)
		l.skipOverdue(t.Now)
		lane := l.writer.Snapshot(t.Now, recorder.AppendWaitingItems(open, l.pacer, t.Now))
		lane.BlockedIntervals.Closed = l.history.stalls.Entries()
		lane.Lesson = l.history.buildState(l.sleepDuration)
		t.Lanes = append(t.Lanes, lane)
	}
}

// A loopRunner simulates one loop that alternates work and sleep.
type loopRunner struct {
	loop    rule.LoopStrategy
	pacer   *rule.Pacer
	writer  *recorder.LaneWriter
	knobs   rule.Knobs
	params  Params
	seed    uint64
	history loopHistory

	nextEventTime  time.Duration // the end of the work or of the sleep
	isWorking      bool
	currentItem    trace.Item
	timerStartTime time.Duration // start of the timed block of the current iteration
	lastEndTime    time.Duration
	sleepStartTime time.Duration // lastEndTime, excluding the time spent in generator stalls
	sleepDuration  time.Duration // duration of the sleep before the current iteration
	busyTime       time.Duration // total duration of the finished iterations
	noSleepCount   int64

	pendingStall   time.Duration // added to the next iteration's work
	hiccupCount    int64
	hiccupCycleEnd time.Duration // end of the current cycle, which contains one hiccup
	nextHiccupTime time.Duration
}

func (l *loopRunner) processEvent(wakeTime time.Duration) {
	now := l.nextEventTime
	if l.isWorking {
		l.finishIteration(now)
		return
	}
	if now-l.lastEndTime >= minRealSleep {
		now = wakeTime
	}
	l.writer.AdvanceTo(now)
	l.skipOverdue(now)
	if recorder.AdmitItem(l.pacer, now, &l.currentItem) {
		l.startIteration(now)
	} else {
		l.scheduleWakeup(now)
	}
}

func (l *loopRunner) startIteration(now time.Duration) {
	item := &l.currentItem
	l.history.startIteration()
	l.sleepDuration = l.history.timeWithoutStalls(now) - l.sleepStartTime
	if now == l.lastEndTime && item.N > 0 {
		l.noSleepCount++
	}
	work := l.knobs.WorkOf(l.seed, item.N)
	for now >= l.nextHiccupTime {
		l.scheduleHiccup()
		if l.params.Hiccup > work {
			work = l.params.Hiccup
			item.IsStalled = true
		}
	}
	if l.pendingStall > 0 {
		work += l.pendingStall
		l.pendingStall = 0
		item.IsStalled = true
	}
	l.timerStartTime = now + l.params.Overhead
	l.isWorking = true
	l.nextEventTime = l.timerStartTime + work
	l.pacer.IntervalStart = l.timerStartTime
	if l.loop == rule.FixedSleep {
		l.pacer.IntervalStart = l.nextEventTime
	}
}

func (l *loopRunner) finishIteration(now time.Duration) {
	l.writer.AdvanceTo(now)
	l.currentItem.End = now
	l.writer.RecordItemEnd(&l.currentItem)
	l.pacer.Limiter.RecordEnd(now, 1)
	l.isWorking = false
	l.lastEndTime = now
	l.sleepStartTime = l.history.timeWithoutStalls(now)
	l.busyTime += now - l.currentItem.Start
	l.skipOverdue(now)
	if !l.writer.CurrentFrame.IsSampled {
		l.history.iterations.Add(Iteration{N: l.currentItem.N, PreviousSleep: l.sleepDuration, TimerStartTime: l.timerStartTime, End: now, NextDue: l.computeNextDue(now), Skipped: l.history.skippedInIteration})
	}
	l.scheduleWakeup(now)
}

// computeNextDue returns the scheduled start time of the loop's next iteration, ignoring the end of the run.
func (l *loopRunner) computeNextDue(now time.Duration) time.Duration {
	if l.loop == rule.CatchUp {
		return min(l.pacer.NextDueTime(now), l.pacer.NextScheduledTime())
	}
	return min(l.pacer.IntervalStart+l.knobs.Rate.Interval(), rule.Never)
}

func (l *loopRunner) skipOverdue(now time.Duration) {
	l.pacer.SkipOverdue(now)
	l.history.addSkipped(l.pacer.DrainSkippedRange(), l.knobs.MaxLag)
}

func (l *loopRunner) scheduleWakeup(now time.Duration) {
	wake, _ := l.pacer.EarliestStart(now)
	l.nextEventTime = max(now, wake)
}

// scheduleHiccup schedules the next hiccup by time instead of item index, so that it affects the three loops together
// and stays infrequent at any rate.
func (l *loopRunner) scheduleHiccup() {
	cycle := max(4*time.Second, 20*min(l.knobs.Rate.Interval(), time.Hour), 4*l.params.Hiccup)
	l.nextHiccupTime = l.hiccupCycleEnd + time.Duration((0.35+0.25*rule.RandomFloat(l.seed, hiccupRandomStream, l.hiccupCount))*float64(cycle))
	l.hiccupCount++
	l.hiccupCycleEnd += cycle
}

func (l *loopRunner) Apply(u rule.Update) {
	l.writer.AdvanceTo(u.At)
	u.Knobs.Limits = rule.Limits{}
	if l.loop != rule.CatchUp {
		u.Knobs.MaxLag = 0 // the naive loops have no schedule, so they never skip items
	}
	l.skipOverdue(u.At)
	l.pacer.Apply(u)
	l.history.lastChangeTime = u.At
	l.history.addSkipped(l.pacer.DrainSkippedRange(), 0) // a change to the unlimited rate skips the backlog
	l.history.addStall(u.At, u.StallGenerator)
	l.knobs, l.params = u.Knobs, ParamsOf(u.Knobs)
	l.pendingStall += u.Stall
	if u.Knobs.Rate != u.Previous.Rate || ParamsOf(u.Knobs).Hiccup != ParamsOf(u.Previous).Hiccup {
		l.hiccupCycleEnd = u.At
		l.scheduleHiccup()
	}
	if !l.isWorking {
		l.scheduleWakeup(max(u.At, l.lastEndTime))
	}
}

func (l *loopRunner) fillFrame(f *trace.Frame) {
	recorder.FillFrame(l.pacer, f)
	state := FrameState{NoSleepCount: l.noSleepCount, BusyTime: l.busyTime}
	if l.isWorking {
		state.BusyTime += max(0, f.At-l.currentItem.Start)
	}
	f.Lesson = state
	f.Summary = &trace.Summary{Rates: l.pacer.ComputeRates(f.At)}
}
