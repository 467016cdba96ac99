package ui

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const ms = time.Millisecond

// A stoppedFrame is the state of a tour at a step's stop time.
type stoppedFrame struct {
	testSession
	runTrace *trace.Trace
	stopTime time.Duration
}

// assertCaptionMatchesTrace asserts that text is on screen and that isTrue, the same statement computed from the trace, is true.
func (f stoppedFrame) assertCaptionMatchesTrace(text string, isTrue bool) {
	f.t.Helper()
	f.assertText(text)
	if !isTrue {
		f.t.Errorf("the trace contradicts %q in\n%s", text, f.render())
	}
}

// assertAnswer asserts that text is shown as the correct answer and that isTrue, computed from the trace, is true.
func (f stoppedFrame) assertAnswer(text string, isTrue bool) {
	f.t.Helper()
	prefix := ifElse(f.hasText("✓ Right: "), "Right: ", "Answer: ")
	f.assertCaptionMatchesTrace(prefix+text, isTrue)
}

func (f stoppedFrame) knobs() rule.Knobs { return f.runTrace.KnobsAt(f.stopTime) }
func (f stoppedFrame) loopFrame(l rule.LoopStrategy) trace.Frame {
	return f.runTrace.Lanes[l].StateAt(f.stopTime)
}
func (f stoppedFrame) firstLaneFrame() trace.Frame { return f.runTrace.Lanes[0].StateAt(f.stopTime) }
func (f stoppedFrame) peakStartsInWindow(limiter rule.Algorithm) int {
	return throttle.LimiterStateAt(&throttle.ComparisonLanesOf(f.runTrace)[limiter], f.stopTime).PeakWindowCount
}

func (f stoppedFrame) findIteration(n int64) pace.Iteration {
	iteration, _ := pace.StateOf(&f.runTrace.Lanes[rule.CatchUp]).IterationOf(n)
	return iteration
}

// backlogAfterIteration returns the backlog of the catch-up loop at the end of iteration n.
func (f stoppedFrame) backlogAfterIteration(n int64) int64 {
	ended := f.runTrace.Lanes[rule.CatchUp].StateAt(f.findIteration(n).End)
	return ended.Backlog()
}

// listStartedItems returns the items of lane that started between from and the cursor.
func (f stoppedFrame) listStartedItems(lane int, from time.Duration) []*trace.Item {
	items := slices.Collect(f.runTrace.Lanes[lane].ItemsIn(from, f.stopTime))
	return slices.DeleteFunc(items, func(i *trace.Item) bool { return i.Start < from || i.Start >= f.stopTime })
}

func (f stoppedFrame) isStalled(l rule.LoopStrategy) bool {
	return slices.ContainsFunc(f.listStartedItems(int(l), 0), func(i *trace.Item) bool { return i.IsStalled && i.End >= f.stopTime })
}

func countItems(items []*trace.Item, predicate func(*trace.Item) bool) (n int) {
	for _, item := range items {
		n += ifElse(predicate(item), 1, 0)
	}
	return n
}

func isLate(i *trace.Item) bool { return i.Start > i.Due }

// computeMaxStartsPerSecond returns the maximum number of items that start within any one second.
func computeMaxStartsPerSecond(items []*trace.Item) (maxCount int) {
	for _, first := range items {
		maxCount = max(maxCount, countItems(items, func(i *trace.Item) bool { return i.Start >= first.Start && i.Start < first.Start+time.Second }))
	}
	return maxCount
}

func computeMeanWait(items []*trace.Item) (mean time.Duration) {
	for _, item := range items {
		mean += item.Start - item.Due
	}
	return mean / time.Duration(len(items))
}

func isWithinTolerance(actual, expected, tolerance time.Duration) bool {
	return (actual - expected).Abs() <= tolerance
}

// computeRateRatio returns the latest rate measured with the given batch size before time at, as a fraction of the
// true rate.
func (f stoppedFrame) computeRateRatio(batch int, at time.Duration) float64 {
	trueRate, _ := monitor.ScheduledRateAt(&f.runTrace.Lanes[0], at)
	for window := range monitor.EventsOf(&f.runTrace.Lanes[0]).Before(at).Batches(batch) {
		rate, _ := window.Throughput()
		return rate / trueRate
	}
	return math.NaN()
}

// computeRateNoise returns the measurement noise for the given batch size during the steady interval before the surge.
func (f stoppedFrame) computeRateNoise(batch int) float64 {
	noise, _, _ := monitor.EventsOf(&f.runTrace.Lanes[0]).Before(6 * time.Second).EstimateNoise(batch)
	return noise
}

func (f stoppedFrame) predictPollLane(lane poll.Strategy) poll.Prediction {
	return poll.PredictLane(lane, poll.ConfigOf(f.knobs()), rule.Poisson)
}

// tourStepChecks maps each teaching scene to one check per step.
var tourStepChecks = map[string][]func(stoppedFrame){
	"tour-1-sleep": {
		func(f stoppedFrame) {
			iteration, _ := pace.StateOf(&f.runTrace.Lanes[rule.FixedSleep]).IterationOf(1)
			f.assertCaptionMatchesTrace("twice a second, or 2/s", f.knobs().Rate.PerSecond() == 2)
			f.assertCaptionMatchesTrace("sleep for 500ms", iteration.SleepDuration() == 500*ms)
			f.assertCaptionMatchesTrace("work takes 250ms", iteration.End-iteration.TimerStartTime == 250*ms)
		},
		func(f stoppedFrame) {
			loop, last := f.loopFrame(rule.FixedSleep), f.listStartedItems(int(rule.FixedSleep), 58*time.Second)
			f.assertAnswer("80", f.stopTime == time.Minute && loop.Started == 80)
			f.assertCaptionMatchesTrace("120 were due, so 40 are owed", loop.Due == 120 && loop.Backlog() == 40)
			f.assertCaptionMatchesTrace("the sleep plus the work", last[1].Start-last[0].Start == 750*ms)
		},
	},
	"tour-2-subtract": {
		func(f stoppedFrame) {
			iterations := f.listStartedItems(int(rule.SubtractWork), 0)
			f.assertCaptionMatchesTrace("every turn starts on its tick", len(iterations) > 5 && countItems(iterations, isLate) == 0)
			f.assertCaptionMatchesTrace("nothing is owed", f.loopFrame(rule.SubtractWork).Backlog() == 0)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("Turns keep coming due", f.isStalled(rule.SubtractWork) && f.loopFrame(rule.SubtractWork).Backlog() == 4)
		},
		func(f stoppedFrame) {
			iterations := f.listStartedItems(int(rule.SubtractWork), 6*time.Second)
			lateCount := countItems(iterations, func(i *trace.Item) bool { return i.Start-i.Due == 1750*ms })
			f.assertAnswer("Never", len(iterations) > 8 && lateCount == len(iterations))
			f.assertCaptionMatchesTrace("back at its old pace", iterations[2].Start-iterations[1].Start == 500*ms)
			f.assertCaptionMatchesTrace("pays off the oldest orange dot", iterations[2].Due-iterations[1].Due == 500*ms)
			f.assertCaptionMatchesTrace("still owes 4", f.loopFrame(rule.SubtractWork).Backlog() == 4)
		},
	},
	"tour-3-catch-up": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("8 turns owed", f.isStalled(rule.CatchUp) && f.loopFrame(rule.CatchUp).Backlog() == 8)
		},
		func(f stoppedFrame) {
			loop, last := f.loopFrame(rule.CatchUp), f.listStartedItems(int(rule.CatchUp), 4500*ms)
			f.assertAnswer("Not sleep until nothing is owed", loop.Started == loop.Due)
			f.assertCaptionMatchesTrace("ran 10 turns back to back: 8 owed, and 2 more", pace.FrameStateOf(loop).NoSleepCount == 10 && f.backlogAfterIteration(7) == 8)
			f.assertCaptionMatchesTrace("on its ticks again", len(last) == 2 && countItems(last, isLate) == 0)
		},
		func(f stoppedFrame) {
			othersHaveBacklog := f.loopFrame(rule.FixedSleep).Backlog() > 0 && f.loopFrame(rule.SubtractWork).Backlog() > 0
			f.assertCaptionMatchesTrace("Only catch up owes nothing", othersHaveBacklog && f.loopFrame(rule.CatchUp).Backlog() == 0)
		},
	},
	"tour-4-due": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("ended at 600ms, and due is 1s. So it sleeps for 400ms", f.findIteration(1).End == 600*ms && f.findIteration(1).NextDue == time.Second)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("was due at 1s", f.isStalled(rule.CatchUp) && f.listStartedItems(int(rule.CatchUp), 0)[2].Due == time.Second)
		},
		func(f stoppedFrame) {
			f.assertAnswer("1.5s, which has already passed", f.findIteration(2).NextDue == 1500*ms)
			f.assertCaptionMatchesTrace("600ms late, with 2 turns owed", f.findIteration(2).SleepDuration() == -600*ms && f.backlogAfterIteration(2) == 2)
			f.assertNoText("1 turn owed")
			f.assertCaptionMatchesTrace("starts at once", f.listStartedItems(int(rule.CatchUp), 2*time.Second)[0].Start == f.findIteration(2).End)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("adds 500ms to due, but takes only 100ms", f.findIteration(3).NextDue-f.findIteration(2).NextDue == 500*ms && f.findIteration(3).End-f.findIteration(2).End == 100*ms)
			f.assertCaptionMatchesTrace("200ms late, with 1 turn owed", f.findIteration(3).SleepDuration() == -200*ms && f.backlogAfterIteration(3) == 1)
			f.assertNoText("back to back")
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("sleeps for 200ms. The debt is paid", f.findIteration(4).SleepDuration() == 200*ms && f.loopFrame(rule.CatchUp).Backlog() == 0)
		},
	},
	"tour-5-max-lag": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("The 12 that are owed", f.isStalled(rule.CatchUp) && f.loopFrame(rule.CatchUp).Backlog() == 12)
		},
		func(f stoppedFrame) {
			f.assertAnswer("Even more than 12", pace.FrameStateOf(f.loopFrame(rule.CatchUp)).NoSleepCount > 12)
			f.assertCaptionMatchesTrace("A burst of 15 calls", pace.FrameStateOf(f.loopFrame(rule.CatchUp)).NoSleepCount == 15)
		},
		func(f stoppedFrame) {
			iteration := f.findIteration(28)
			f.assertCaptionMatchesTrace("for now()-due > maxLag {", iteration.End == f.stopTime-1 && iteration.End-iteration.Skipped.FirstDueTime > 500*ms)
			f.assertCaptionMatchesTrace("over 500ms late is skipped", iteration.End-iteration.NextDue <= 500*ms && iteration.End-iteration.NextDue+250*ms > 500*ms)
			f.assertCaptionMatchesTrace("skipped 10 stale turns", iteration.Skipped.Count == 10)
		},
		func(f stoppedFrame) {
			staleCount := countItems(f.listStartedItems(int(rule.CatchUp), 5450*ms), func(i *trace.Item) bool { return i.Start-i.Due > 500*ms })
			f.assertCaptionMatchesTrace("Only the 2 freshest turns are still run", staleCount == 0 && pace.FrameStateOf(f.loopFrame(rule.CatchUp)).NoSleepCount == 15+2)
		},
	},
	"tour-6-limits": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("That works", computeMaxStartsPerSecond(f.listStartedItems(0, 0)) == 2 && f.firstLaneFrame().Summary.PeakRunning == 2)
		},
		func(f stoppedFrame) {
			calls := f.listStartedItems(0, 3*time.Second)
			f.assertAnswer("8", computeMaxStartsPerSecond(calls) == 8)
			f.assertCaptionMatchesTrace("8 starts in 1s", len(calls) == 8)
			f.assertCaptionMatchesTrace("same 2 slots, but now a call takes only 250ms", f.firstLaneFrame().Summary.PeakRunning == 2 && calls[0].End-calls[0].Start == 250*ms)
		},
		func(f stoppedFrame) {
			calls := f.listStartedItems(0, 4500*ms)
			f.assertCaptionMatchesTrace("fast calls cannot break the limit", len(calls) == 6 && computeMaxStartsPerSecond(calls) == 2)
			f.assertText("2 starts in 1s")
		},
	},
	"tour-7-window": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("limit is 4 starts a second", f.knobs().QPS == 4 && f.peakStartsInWindow(rule.FixedWindow) == 4)
		},
		func(f stoppedFrame) {
			f.assertAnswer("8", f.peakStartsInWindow(rule.FixedWindow) == 8)
			f.assertCaptionMatchesTrace("saw 8 within a second: twice its limit", f.peakStartsInWindow(rule.FixedWindow) == 2*f.knobs().QPS)
		},
		func(f stoppedFrame) {
			calls := f.listStartedItems(0, 0)
			f.assertCaptionMatchesTrace("only as each start turns 1s old, and a waiting call takes it at once", len(calls) == 8 && calls[4].Start-calls[0].Start == time.Second)
			f.assertCaptionMatchesTrace("holds more than 4", computeMaxStartsPerSecond(calls) == 4)
		},
	},
	"tour-8-poll": {
		func(f stoppedFrame) {
			roundTrips := poll.RoundTripsOf(&f.runTrace.Lanes[poll.Poll]).InRange(0, f.stopTime)
			for i, roundTrip := range roundTrips[:len(roundTrips)-1] {
				f.assertCaptionMatchesTrace("until the queue is empty, then sleeps for 1s", roundTrips[i+1].SendTime-roundTrip.ReceiveTime == ifElse(roundTrip.HasResult, 0, time.Second))
			}
		},
		func(f stoppedFrame) {
			f.assertAnswer("Half a second", isWithinTolerance(computeMeanWait(f.listStartedItems(0, 0)), 500*ms, 200*ms))
			f.assertCaptionMatchesTrace("half of it: 500ms", f.predictPollLane(poll.Poll).MeanPickupTime == 500*ms)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("fell from 500ms to 50ms", isWithinTolerance(computeMeanWait(f.listStartedItems(0, 11*time.Second)), 50*ms, 25*ms))
			f.assertCaptionMatchesTrace("rose from 86.4k", poll.FrameStateOf(f.runTrace.Lanes[0].StateAt(9500*ms)).EmptyCount-poll.FrameStateOf(f.runTrace.Lanes[0].StateAt(4500*ms)).EmptyCount == 86_400*5/86_400)
			f.assertCaptionMatchesTrace("to 864k a day", poll.FrameStateOf(f.firstLaneFrame()).EmptyCount-poll.FrameStateOf(f.runTrace.Lanes[0].StateAt(f.stopTime-5*time.Second)).EmptyCount == 864_000*5/86_400)
		},
		func(f stoppedFrame) {
			jobs := f.listStartedItems(int(poll.Block), 0)
			f.assertCaptionMatchesTrace("each job at once", len(jobs) > 10 && countItems(jobs, isLate) == 0)
			f.assertCaptionMatchesTrace("no empty trips", poll.FrameStateOf(f.runTrace.Lanes[poll.Block].StateAt(f.stopTime)).EmptyCount == 0)
		},
	},
	"tour-9-batch": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("jump about the true rate", monitor.ParamsOf(f.knobs()).Batch == 10 && f.computeRateNoise(10) > 0.25)
		},
		func(f stoppedFrame) {
			f.assertAnswer("Less noise, but later", math.Abs(f.computeRateRatio(1000, 5500*ms)-1) < 0.05)
			f.assertCaptionMatchesTrace("shows the surge late", f.computeRateRatio(1000, 7*time.Second) < 0.5)
			f.assertCaptionMatchesTrace("still shows it when it is over", f.computeRateRatio(1000, f.stopTime) > 2.5)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("calm enough to read", f.computeRateNoise(100) < f.computeRateNoise(10)/2)
			f.assertCaptionMatchesTrace("quick enough to show each change", math.Abs(f.computeRateRatio(100, 7*time.Second)-1) < 0.3 && math.Abs(f.computeRateRatio(100, f.stopTime)-1) < 0.3)
		},
	},
	"tour-10-freeze": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("each takes 10ms, so nobody has to queue", f.firstLaneFrame().Summary.Service.Max == 10*ms && countItems(f.listStartedItems(0, 0), isLate) == 0)
		},
		func(f stoppedFrame) {
			f.assertAnswer("40 or more", f.firstLaneFrame().Running()+f.firstLaneFrame().Backlog() >= 40)
			f.assertCaptionMatchesTrace("One user is being served, and 39 more", f.firstLaneFrame().Running() == 1 && f.firstLaneFrame().Backlog() == 39)
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("serves them all", f.firstLaneFrame().OK == f.firstLaneFrame().Due)
			f.assertCaptionMatchesTrace("number 198 of 200", f.firstLaneFrame().OK == 200)
			f.assertNoText("took 10ms", "slowest, 2s")
		},
		func(f stoppedFrame) {
			slow := countItems(f.listStartedItems(0, 0), func(i *trace.Item) bool { return i.End < f.stopTime && i.End-i.Start > 10*ms })
			f.assertAnswer("About 10ms", isWithinTolerance(f.firstLaneFrame().Summary.Service.P99, 10*ms, ms))
			f.assertCaptionMatchesTrace("Only one request was slow once picked up, and that is under 1 in 100", slow == 1 && f.firstLaneFrame().OK > 100)
			f.assertCaptionMatchesTrace("slowest, 2s", isWithinTolerance(f.firstLaneFrame().Summary.Service.Max, 2*time.Second, 10*ms))
			f.assertText("198 of 200 took 10ms")
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("the p99 is 1.92s", isWithinTolerance(f.firstLaneFrame().Summary.Response.P99, 1920*ms, 10*ms))
			f.assertText("198 of 200 took 1.92s")
		},
	},
	"tour-11-capacity": {
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("can serve 100 users a second", f.knobs().Outstanding == 1 && f.firstLaneFrame().Summary.Service.Max == time.Second/100)
			f.assertCaptionMatchesTrace("they sometimes bunch", f.firstLaneFrame().Backlog() >= 3)
			f.assertCaptionMatchesTrace("half idle, it makes users queue for 5.24ms", f.knobs().Rate.PerSecond() == 50 && isWithinTolerance(computeMeanWait(f.listStartedItems(0, 0)), 5240*time.Microsecond, ms/10))
		},
		func(f stoppedFrame) {
			f.assertCaptionMatchesTrace("80/s, and the average wait is 23.4ms", isWithinTolerance(computeMeanWait(f.listStartedItems(0, 47675*ms)), 23400*time.Microsecond, ms/2))
		},
		func(f stoppedFrame) {
			wait := computeMeanWait(f.listStartedItems(0, 96*time.Second))
			f.assertAnswer("About 100ms", isWithinTolerance(wait, 100*ms, 10*ms))
			f.assertCaptionMatchesTrace("far worse than the average", f.firstLaneFrame().ScheduleLag > 3*wait)
			f.assertCaptionMatchesTrace("Waiting explodes", wait > 4*23*ms && f.knobs().Rate.PerSecond() == 95)
		},
	},
}
