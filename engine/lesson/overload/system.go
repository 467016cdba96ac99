package overload

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/pqueue"
	"github.com/takt/takt/engine/rule"
)

// A transport carries attempts between the clients and the server of a system.
type transport interface {
	// sendAttempt must lead to a call of [system.acceptAttempt], unless the attempt is cancelled first.
	sendAttempt(a *attempt)
	// sendResponse must lead to a call of [system.receiveResponse], unless the attempt is cancelled first.
	sendResponse(a *attempt, isOK bool)
	// cancelAttempt is called when the client gives up on an attempt.
	cancelAttempt(a *attempt)
}

// A directTransport is a network that takes no time.
type directTransport struct{ system *system }

func (t directTransport) sendAttempt(a *attempt)             { t.system.acceptAttempt(a) }
func (t directTransport) sendResponse(a *attempt, isOK bool) { t.system.receiveResponse(a, isOK) }
func (directTransport) cancelAttempt(*attempt)               {}

// A system is the lesson's clients and server, as one state machine with no clock. It is not safe for concurrent use.
// client.go and server.go have the methods of each side, and recording.go has those that observe them.
type system struct {
	config    Config
	seed      uint64
	transport transport
	now       time.Duration

	// The clients.
	schedule rule.Schedule
	awaited  attemptList            // attempts that a client waits for, which is also the order of their timeouts
	retries  pqueue.Queue[*attempt] // by the end of their backoff
	budget   rule.RetryBudget

	// The server.
	queue       rule.Queue[*attempt]
	workers     []workerSlot
	idleWorkers []int             // indexes below config.Workers; the last is used next
	completions pqueue.Queue[int] // busy workers, by the end of their work
	stall       Interval          // the latest

	recording
}

// A workerSlot is one worker, which is idle if attempt is nil.
type workerSlot struct {
	attempt            *attempt
	startTime, endTime time.Duration
}

// newSystem returns a system at time 0 with a [directTransport], whose lane has the given name.
func newSystem(name string, plan engine.Plan) *system {
	s := &system{seed: plan.Seed, schedule: rule.NewSchedule(plan.Rate, plan.Arrivals, plan.Seed)}
	s.transport = directTransport{s}
	s.initRecording(name)
	s.configure(ConfigOf(plan.Knobs))
	return s
}

func (s *system) configure(config Config) {
	s.config = config
	s.queue.Policy = config.Queue
	s.resizeWorkerPool()
	s.recovery.configure(&s.config)
}

// nextEventTime returns when step next has work to do, or [rule.Never].
func (s *system) nextEventTime() time.Duration {
	next := min(s.completions.NextTime(), s.nextDequeueTime(), s.nextTimeoutTime(), s.retries.NextTime(), s.schedule.NextDueTime())
	return max(next, s.now)
}

// step executes one event that is due by now, if there is one. Among simultaneous events the server's come first, so that
// work which ends exactly at its timeout succeeds.
func (s *system) step(now time.Duration) {
	s.advanceTo(now)
	switch {
	case s.completions.NextTime() <= now:
		s.finishWork()
	case s.nextDequeueTime() <= now:
		s.dequeueAttempt()
	case s.nextTimeoutTime() <= now:
		s.timeOutAttempt()
	case s.retries.NextTime() <= now:
		s.backoffCount--
		s.sendAttempt(s.retries.Pop())
	case s.schedule.NextDueTime() <= now:
		s.schedule.Advance()
		s.recovery.recordArrival(now)
		s.startRequest()
	}
	s.recordSnapshot()
}

// stepUntil executes every event before until, each at its due time.
func (s *system) stepUntil(until time.Duration) {
	for next := s.nextEventTime(); next < until; next = s.nextEventTime() {
		s.step(next)
	}
}

// apply applies the stall, the burst and the change of rate in u, and replaces the knobs with config.
func (s *system) apply(u rule.Update, config Config) {
	s.advanceTo(max(u.At, s.now))
	if u.Knobs.Rate != u.Previous.Rate {
		s.schedule.SetRate(s.now, u.Knobs.Rate, u.Over)
	}
	if config != s.config {
		s.configure(config)
		s.restartMeasurement()
	}
	if u.Stall > 0 {
		s.startStall(u.Stall)
	}
	if u.Burst > 0 {
		s.recovery.recordDisturbance(s.now, s.now)
	}
	for range u.Burst {
		s.startRequest()
	}
	s.recordSnapshot()
}
