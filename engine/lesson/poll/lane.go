package poll

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A lane holds the state common to simulated and real queues: the current configuration, and the cost measured since it last
// changed.
type lane struct {
	strategy     Strategy
	config       Config
	arrivals     rule.Arrivals
	seed         uint64
	pendingStall time.Duration // added to the next job's work

	writer           *recorder.LaneWriter
	measuredSince    time.Duration
	roundTrips       recorder.Log[RoundTrip]
	roundTripCounts  RoundTripCounts
	baseCounts       RoundTripCounts // counts at measuredSince
	pickupTimes      trace.Collector
	interruptedCount int64
}

func newLane(strategy Strategy, plan engine.Plan, fillFrame func(*trace.Frame)) lane {
	return lane{
		strategy: strategy, config: ConfigOf(plan.Knobs), arrivals: plan.Arrivals, seed: plan.Seed,
		writer: recorder.NewLaneWriter(strategy.String(), fillFrame), roundTrips: recorder.Log[RoundTrip]{MinRetained: recorder.MinRetainedItems},
	}
}

// clearLimits returns knobs without the limits that would block or skip jobs, which the poll lesson never does.
func clearLimits(knobs rule.Knobs) rule.Knobs {
	knobs.Limits = rule.Limits{}
	knobs.MaxLag = 0
	return knobs
}

// applyUpdate applies u, and reports whether the workers must be restarted. l.writer must already have advanced to u.At.
func (l *lane) applyUpdate(u rule.Update) bool {
	previous, cfg := l.config, ConfigOf(u.Knobs)
	l.config = cfg
	l.pendingStall += u.Stall
	previous.Price, previous.WaitBudget = cfg.Price, cfg.WaitBudget // Price and WaitBudget do not affect the measurement
	if cfg != previous {
		l.measuredSince = u.At
		l.baseCounts = l.roundTripCounts
		l.pickupTimes = trace.Collector{}
	}
	if l.strategy != Poll {
		return cfg.Workers != previous.Workers || cfg.BlockTimeout != previous.BlockTimeout
	}
	return cfg.Workers != previous.Workers || cfg.Interval != previous.Interval || cfg.Loop != previous.Loop || cfg.Stagger != previous.Stagger
}

// recordResponse records a worker's completed round trip, and returns the duration of the job that it returned, or 0.
func (l *lane) recordResponse(p *poller, roundTrip *RoundTrip, job Job) (work time.Duration) {
	if roundTrip.HasJob() {
		work = l.config.WorkDuration(l.seed, job.Number) + l.pendingStall
		l.pendingStall = 0
		roundTrip.JobNumber = job.Number
		roundTrip.PickupTime = max(0, roundTrip.ReceiveTime-job.PushTime)
		if job.PushTime >= l.measuredSince { // an earlier job waited under a different configuration
			l.pickupTimes.Add(roundTrip.PickupTime)
		}
	}
	p.handleResponse(roundTrip, work, &l.config)
	l.recordRoundTrip(roundTrip)
	return work
}

func (l *lane) recordRoundTrip(roundTrip *RoundTrip) {
	l.roundTripCounts.RoundTripCount++
	if !roundTrip.HasResult {
		l.roundTripCounts.EmptyCount++
	}
	if roundTrip.RanHousekeeping {
		l.roundTripCounts.HousekeepingCount++
	}
	if l.writer.SampleEvent() {
		l.roundTrips.Add(*roundTrip)
	}
}

// fillLessonState sets f.Lesson to the lane's round trip counts and measured cost.
func (l *lane) fillLessonState(f *trace.Frame) {
	cost := Cost{Duration: f.At - l.measuredSince, Arrivals: l.arrivals, PickupTime: l.pickupTimes.Distribution(), InterruptedCount: l.interruptedCount}
	if seconds := cost.Duration.Seconds(); seconds > 0 {
		cost.EmptyRate = float64(l.roundTripCounts.EmptyCount-l.baseCounts.EmptyCount) / seconds
		cost.RoundTripRate = float64(l.roundTripCounts.RoundTripCount-l.baseCounts.RoundTripCount) / seconds
	}
	f.Lesson = FrameState{RoundTripCounts: l.roundTripCounts, MeasuredCost: cost}
}

// snapshot returns the lane's trace at now. unfinished has the jobs that are waiting or running.
func (l *lane) snapshot(now time.Duration, unfinished []trace.Item) trace.Lane {
	lane := l.writer.Snapshot(now, unfinished)
	roundTrips := RoundTrips(l.roundTrips.Entries())
	if l.roundTrips.IsTrimmed() {
		lane.RetainedFrom = max(lane.RetainedFrom, roundTrips[0].ReceiveTime+1)
	}
	lane.Lesson = roundTrips
	return lane
}
