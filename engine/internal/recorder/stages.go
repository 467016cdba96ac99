package recorder

import (
	"math"
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A ramp is divided into the maximum number of equal stages that satisfies these bounds.
const (
	maxRampStages        = 10
	minRampStageItems    = 20
	minRampStageDuration = 500 * time.Millisecond
)

// A stageLog divides a run into stages. Items are indexed in order of due time, so a stage is a range of indexes. Its
// times exclude pauses.
type stageLog struct {
	stages              []*stageCollector
	shard               rule.Shard // scales the target rate
	rate                rule.Rate
	ramp                rule.Ramp     // the remaining ramp as of updatedAt
	updatedAt           time.Duration // targetItemCount are accumulated up to this instant
	remainingRampStages int           // the number of stages that remain in the ramp
}

type stageCollector struct {
	startTime                                time.Duration
	firstItemIndex                           int64   // index of the stage's first item
	targetItemCount                          float64 // the integral of the target rate over the stage
	isUnlimited                              bool
	failedCount, cancelledCount, resentCount int64
	initialResponses                         trace.Histogram  // the first stage's responses from before a second stage existed
	response                                 trace.Collector  // all other responses
	goodput                                  GoodputEstimator // its times are relative to the start of the stage
}

func newStageLog(rate rule.Rate, shard rule.Shard) stageLog {
	return stageLog{rate: rate, shard: shard, stages: []*stageCollector{{}}}
}

func (s *stageLog) lastStage() *stageCollector { return s.stages[len(s.stages)-1] }

// findStage returns the stage of item n.
func (s *stageLog) findStage(n int64) *stageCollector {
	if last := s.lastStage(); n >= last.firstItemIndex {
		return last
	}
	return s.stages[sort.Search(len(s.stages), func(i int) bool { return s.stages[i].firstItemIndex > n })-1]
}

// nextBoundaryTime returns when a ramp's current stage ends. remainingRampStages must be positive.
func (s *stageLog) nextBoundaryTime() time.Duration {
	return s.updatedAt + s.ramp.Over/time.Duration(s.remainingRampStages)
}

// startRate returns the items per second at the start of the remaining ramp.
func (s *stageLog) startRate(remaining rule.Ramp) float64 {
	if remaining.Over > 0 {
		return remaining.From
	}
	return s.rate.PerSecond()
}

// integrateTargetRate returns the integral of the target rate from updatedAt to at, which must not be after nextBoundaryTime.
func (s *stageLog) integrateTargetRate(at time.Duration) float64 {
	if s.rate == rule.Max || at <= s.updatedAt {
		return 0
	}
	mean := (s.startRate(s.ramp) + s.startRate(s.ramp.Remaining(at-s.updatedAt, s.rate))) / 2
	return s.shard.ScaleRate(mean * (at - s.updatedAt).Seconds())
}

// recordScheduleEnd records, at the time now, that the stage's schedule ended at the time to.
func (t *stageCollector) recordScheduleEnd(now, to time.Duration) {
	t.goodput.RecordScheduleEnd(now-t.startTime, max(to-t.startTime, 1))
}

// startStage starts a stage whose first item has index first. total is the run's statistics so far. Changes less than a
// frame apart start only one stage.
func (s *stageLog) startStage(at time.Duration, first int64, total *statsCollector) {
	last := s.lastStage()
	at = max(at, s.updatedAt)
	last.targetItemCount += s.integrateTargetRate(at)
	last.isUnlimited = last.isUnlimited || s.rate == rule.Max && at > s.updatedAt
	s.ramp = s.ramp.Remaining(at-s.updatedAt, s.rate)
	s.updatedAt = at
	if at-last.startTime >= trace.FrameDuration && len(s.stages) < trace.MaxStages {
		if len(s.stages) == 1 {
			last.initialResponses = total.response.Snapshot()
			last.goodput = total.goodput
		}
		last.recordScheduleEnd(at, at)
		s.stages = append(s.stages, &stageCollector{startTime: at, firstItemIndex: max(first, last.firstItemIndex)})
	}
}

// setRate changes the target rate, linearly over rampDuration. Call it after startStage.
func (s *stageLog) setRate(rate rule.Rate, rampDuration time.Duration) {
	if rate == rule.Max || s.rate == rule.Max {
		rampDuration = 0
	}
	s.ramp = rule.Ramp{From: s.startRate(s.ramp), Over: rampDuration}
	s.rate = rate
	s.remainingRampStages = 0
	if rampDuration > 0 {
		items := (s.ramp.From + rate.PerSecond()) / 2 * rampDuration.Seconds()
		s.remainingRampStages = max(int(min(maxRampStages, items/minRampStageItems, float64(rampDuration/minRampStageDuration))), 1)
	}
}

func (s *stageLog) recordEnd(item *trace.Item, outcome trace.Outcome, pausedFor time.Duration) {
	stage := s.findStage(item.N)
	if outcome.Resent {
		stage.resentCount++
	}
	if item.Failed {
		stage.failedCount++
		return
	}
	if len(s.stages) > 1 {
		origin := stage.startTime + pausedFor
		stage.response.Add(item.End - item.Due)
		stage.goodput.RecordSuccesses(item.Due-origin, item.End-origin, 1)
	}
}

// snapshot returns the stages of a finished run, or nil if the run had only one stage. until is the end time of the
// schedule, and due is the total number of items that became due.
func (s *stageLog) snapshot(until time.Duration, due int64, arrivals rule.Arrivals) []trace.Stage {
	if len(s.stages) == 1 {
		return nil
	}
	stages := make([]trace.Stage, len(s.stages))
	for i, collector := range s.stages {
		t := *collector
		to, next := max(until, t.startTime+1), due
		if i+1 < len(s.stages) {
			to, next = s.stages[i+1].startTime, s.stages[i+1].firstItemIndex
		} else {
			t.targetItemCount += s.integrateTargetRate(until)
			t.isUnlimited = t.isUnlimited || s.rate == rule.Max
		}
		stages[i] = t.snapshot(to, next-t.firstItemIndex, arrivals)
	}
	return stages
}

func (t *stageCollector) snapshot(to time.Duration, due int64, arrivals rule.Arrivals) trace.Stage {
	response := t.initialResponses.Merge(t.response.Snapshot())
	ok := response.Count()
	started := ok + t.failedCount + t.cancelledCount
	due = max(due, started)
	stage := trace.Stage{
		From: t.startTime, To: to, Response: response,
		Counts: trace.Counts{Due: due, Started: started, Skipped: due - started, OK: ok, Failed: t.failedCount, Cancelled: t.cancelledCount, Resent: t.resentCount},
	}
	duration := (to - t.startTime).Seconds()
	if !t.isUnlimited {
		stage.TargetRate = t.targetItemCount / duration
	}
	// offered is the arrival rate. With even arrivals it equals the target rate, to avoid rounding error: 0.5/s for 3 s
	// schedules 2 items, but the rate is not 2/3.
	offered := float64(due) / duration
	if arrivals == rule.Even && !t.isUnlimited && math.Abs(float64(due)-t.targetItemCount) <= 1 {
		offered = stage.TargetRate
	}
	if ok > 0 {
		span := to - t.startTime
		stage.SuccessRate = min(offered*float64(ok)/float64(due), t.goodput.EstimateMaxRate(span, span, response.Distribution(), false))
	}
	return stage
}
