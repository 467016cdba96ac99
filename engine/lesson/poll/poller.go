// Package poll implements the poll lesson. It compares the cost of fetching jobs by polling a queue, by blocking on it, and
// by waiting for a notification. Each cost can be predicted, simulated, or measured on a real server.
package poll

import (
	"math"
	"time"

	"github.com/takt/takt/engine/rule"
)

// MinBlockTimeout is the minimum timeout of a blocking read. Redis treats 0 as no timeout and, before 7.0.8, also any value up
// to a millisecond.
const MinBlockTimeout = 2 * time.Millisecond

// A Strategy is the method by which a lane's workers fetch jobs.
type Strategy uint8

// The strategies, in the order of the lesson's lanes.
const (
	Poll   Strategy = iota // poll the queue, and sleep between polls
	Block                  // block on the queue
	Notify                 // drain the queue, then block on a separate notification key
)

// String returns the name of the strategy's lane.
func (s Strategy) String() string { return [...]string{"poll", "block", "wake"}[s] }

// A poller is a worker's state machine: it decides which command to send next, and when. Simulated and real queues both use
// it.
type poller struct {
	strategy             Strategy
	workerIndex          int
	command              Command
	nextSendTime         time.Duration
	phase                time.Duration // the worker's slots are at phase plus multiples of the interval
	drift                time.Duration // timer error, added to each interval
	nextHousekeepingTime time.Duration
}

func newPoller(strategy Strategy, workerIndex int, now time.Duration, cfg *Config) poller {
	p := poller{strategy: strategy, workerIndex: workerIndex, nextSendTime: now, nextHousekeepingTime: now + cfg.BlockTimeout}
	if strategy == Block {
		p.command = BlockMove
	}
	p.reconfigure(now, cfg)
	return p
}

// maxDriftFraction is the largest fraction by which a worker's sleep differs from the poll interval.
const maxDriftFraction = 0.005

// hasEvenSlots reports whether polling workers stay evenly spaced, which is true of staggered workers and of a single
// worker.
func hasEvenSlots(cfg *Config) bool { return cfg.Stagger || cfg.Workers == 1 }

// reconfigure applies cfg at now. For a polling worker, it schedules the first poll within the interval that begins at now.
func (p *poller) reconfigure(now time.Duration, cfg *Config) {
	p.nextHousekeepingTime = min(p.nextHousekeepingTime, now+cfg.BlockTimeout)
	if p.strategy != Poll {
		return
	}
	if hasEvenSlots(cfg) {
		p.nextSendTime = now + cfg.Interval*time.Duration(p.workerIndex)/time.Duration(cfg.Workers)
		p.drift = 0
	} else {
		// The phase is independent of the run's seed, so that a run starts with the same phases as its prediction.
		p.nextSendTime = now + time.Duration(float64(cfg.Interval)*rule.RandomFloat(0, phaseRandomStream, int64(p.workerIndex)))
		p.drift = time.Duration(float64(cfg.Interval) * computeDrift(p.workerIndex, cfg.Workers))
	}
	p.phase = p.nextSendTime - cfg.Interval
}

// computeDrift returns a worker's timer error as a fraction of the interval, since no two real timers agree. Without drift,
// workers that no job delays would keep their initial random phases indefinitely. The values are unevenly spaced so that no
// pattern of phases repeats.
func computeDrift(workerIndex, workerCount int) float64 {
	position := 2*float64(workerIndex)/float64(workerCount-1) - 1
	return maxDriftFraction * math.Sin(position*math.Pi/2)
}

func (p *poller) findSlotAfter(t time.Duration, cfg *Config) time.Duration {
	return t + cfg.Interval - (t-p.phase)%cfg.Interval
}

// scheduleAfterEmptyPoll schedules a polling worker's next poll after one that returned nothing at now.
func (p *poller) scheduleAfterEmptyPoll(now time.Duration, cfg *Config) {
	if cfg.Loop == EveryTick || cfg.Stagger && cfg.Workers > 1 {
		p.nextSendTime = p.findSlotAfter(now, cfg) + p.drift
		p.phase = p.nextSendTime - cfg.Interval
		return
	}
	p.nextSendTime = now + cfg.Interval + p.drift
}

// scheduleAfterJob schedules a polling worker's next poll after one that returned a job of duration work at now.
func (p *poller) scheduleAfterJob(now, work time.Duration, cfg *Config) {
	idleAt := now + work
	p.nextSendTime = idleAt
	if cfg.Loop == EveryTick {
		slot := p.findSlotAfter(max(now, idleAt-1), cfg)
		ticks := (slot-p.phase)/cfg.Interval - 1
		p.nextSendTime = max(idleAt, slot+ticks*p.drift)
		p.phase = p.nextSendTime - cfg.Interval
	}
}

// skipEmptyPolls skips the polls before t, treating each as empty and instantaneous, and returns their number.
func (p *poller) skipEmptyPolls(t time.Duration, cfg *Config) int64 {
	p.scheduleAfterEmptyPoll(p.nextSendTime, cfg)
	if p.nextSendTime >= t {
		return 1
	}
	sleep := cfg.Interval + p.drift
	additionalCount := (t - p.nextSendTime + sleep - 1) / sleep
	p.nextSendTime += additionalCount * sleep
	p.phase = p.nextSendTime - cfg.Interval
	return 1 + int64(additionalCount)
}

// startRoundTrip returns a new round trip that starts at now.
func (p *poller) startRoundTrip(now time.Duration, cfg *Config) RoundTrip {
	roundTrip := RoundTrip{SendTime: now, WorkerIndex: p.workerIndex, Command: p.command}
	switch p.command {
	case BlockMove:
		roundTrip.Timeout = cfg.BlockTimeout
	case WaitNotification:
		roundTrip.Timeout = max(p.nextHousekeepingTime-now, MinBlockTimeout)
	}
	return roundTrip
}

// handleResponse handles a completed round trip and schedules the next. work is the duration of the job that it returned, or 0.
func (p *poller) handleResponse(roundTrip *RoundTrip, work time.Duration, cfg *Config) {
	p.nextSendTime = roundTrip.ReceiveTime + work
	switch p.strategy {
	case Poll:
		if roundTrip.HasResult {
			p.scheduleAfterJob(roundTrip.ReceiveTime, work, cfg)
		} else {
			p.scheduleAfterEmptyPoll(roundTrip.ReceiveTime, cfg)
		}
	case Block:
		roundTrip.RanHousekeeping = !roundTrip.HasResult
	case Notify:
		roundTrip.RanHousekeeping = roundTrip.ReceiveTime >= p.nextHousekeepingTime
		if roundTrip.RanHousekeeping {
			p.nextHousekeepingTime += ((roundTrip.ReceiveTime-p.nextHousekeepingTime)/cfg.BlockTimeout + 1) * cfg.BlockTimeout
		}
		p.command = Move
		if roundTrip.Command == Move && !roundTrip.HasResult {
			p.command = WaitNotification
		}
	}
}
