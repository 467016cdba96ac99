package poll

import (
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/pqueue"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A simulatedQueue simulates one lane. Its waiting jobs are a pacer's backlog, so they use no memory.
type simulatedQueue struct {
	lane
	jobPacer, notificationPacer *rule.Pacer

	workers       []*simulatedWorker // nil for a worker that has exited
	activeWorkers pqueue.Queue[int]  // indexes of the workers that are not blocked, ordered by the time of their next event
	blocked       blockedWorkerQueue
	nextEventTime time.Duration
}

func newSimulatedQueue(strategy Strategy, plan engine.Plan) *simulatedQueue {
	q := &simulatedQueue{jobPacer: rule.NewPacer(plan.Pacing(), rule.CatchUp), notificationPacer: rule.NewPacer(plan.Pacing(), rule.CatchUp)}
	q.lane = newLane(strategy, plan, q.fillFrame)
	q.restartWorkers(0)
	return q
}

type simulatedWorker struct {
	poller
	roundTrip  RoundTrip
	job        trace.Item
	isWorking  bool
	jobEndTime time.Duration // when job ends, if isWorking
	isBlocked  bool
}

func (w *simulatedWorker) isIdle() bool { return !w.isWorking && !w.isBlocked }

// selectPacer returns the pacer that supplies the results of command c.
func (q *simulatedQueue) selectPacer(c Command) *rule.Pacer {
	if c == WaitNotification {
		return q.notificationPacer
	}
	return q.jobPacer
}

func (q *simulatedQueue) updateNextEventTime(now time.Duration) {
	q.nextEventTime = q.activeWorkers.NextTime()
	if waiting := q.blocked.workers; len(waiting) > 0 {
		arrivalTime, _ := q.selectPacer(waiting[0].command).EarliestStart(now)
		q.nextEventTime = max(now, min(q.nextEventTime, arrivalTime, waiting[q.blocked.findEarliestDeadline()].deadline()))
	}
}

// processEvent processes the queue's next event, which must be due at now.
func (q *simulatedQueue) processEvent(now time.Duration) {
	q.writer.AdvanceTo(now)
	q.scheduleWorker(q.stepWorker(now), now)
	q.updateNextEventTime(now)
}

// processEventsBefore is equivalent to calling processEvent for every event before until, but faster.
func (q *simulatedQueue) processEventsBefore(until time.Duration) {
	for q.nextEventTime < until {
		now := q.nextEventTime
		// If no frames are needed, a single frame counts every round trip and retains only a sample.
		if q.writer.RecordingStartTime != rule.Never {
			q.writer.AdvanceTo(now)
		}
		w := q.stepWorker(now)
		// Most round trips immediately follow a job or a notification, so they can bypass the heap.
		for w.isIdle() && w.nextSendTime <= now && w.workerIndex < q.config.Workers && q.activeWorkers.NextTime() > now {
			q.advanceWorker(w, now)
		}
		q.scheduleWorker(w, now)
		q.updateNextEventTime(now)
	}
}

// stepWorker processes the next event and returns its worker, which the caller must pass to scheduleWorker.
func (q *simulatedQueue) stepWorker(now time.Duration) *simulatedWorker {
	if q.activeWorkers.NextTime() > now {
		return q.unblockWorker(now)
	}
	w := q.workers[q.activeWorkers.Pop()]
	q.advanceWorker(w, now)
	return w
}

// unblockWorker gives a result to the longest-blocked worker or, if none is available, times out a worker. It returns that
// worker.
func (q *simulatedQueue) unblockWorker(now time.Duration) *simulatedWorker {
	first := q.blocked.workers[0]
	hasResult := recorder.AdmitItem(q.selectPacer(first.command), now, &first.job)
	index := 0
	if !hasResult {
		index = q.blocked.findEarliestDeadline()
	}
	w := q.blocked.removeAt(index)
	q.completeRoundTrip(w, now, hasResult)
	return w
}

// scheduleWorker schedules the end of w's job or its next round trip. A worker in excess of the configured count exits
// instead.
func (q *simulatedQueue) scheduleWorker(w *simulatedWorker, now time.Duration) {
	switch {
	case w.isBlocked:
	case w.isWorking:
		q.activeWorkers.Push(w.jobEndTime, w.workerIndex)
	case w.workerIndex < q.config.Workers:
		q.activeWorkers.Push(max(w.nextSendTime, now), w.workerIndex)
	default:
		q.workers[w.workerIndex] = nil
	}
}

// advanceWorker finishes w's job if it has one, and otherwise sends its next round trip.
func (q *simulatedQueue) advanceWorker(w *simulatedWorker, now time.Duration) {
	if w.isWorking {
		w.isWorking = false
		w.job.End = now
		q.writer.RecordItemEnd(&w.job)
		return
	}
	w.roundTrip = w.startRoundTrip(now, &q.config)
	hasResult := len(q.blocked.workers) == 0 || w.command == Move // blocked workers are served in FIFO order
	hasResult = hasResult && recorder.AdmitItem(q.selectPacer(w.command), now, &w.job)
	if !hasResult && w.command != Move {
		q.blocked.add(w)
		return
	}
	if w.command == WaitNotification {
		q.notificationPacer.SkipBefore(now + 1) // the notification key holds at most one signal
	}
	q.completeRoundTrip(w, now, hasResult)
}

func (q *simulatedQueue) completeRoundTrip(w *simulatedWorker, now time.Duration, hasResult bool) {
	w.roundTrip.ReceiveTime = now
	w.roundTrip.HasResult = hasResult
	w.isWorking = w.roundTrip.HasJob()
	work := q.recordResponse(&w.poller, &w.roundTrip, Job{w.job.N, w.job.Due})
	w.jobEndTime = now + work
}

// Apply applies u to the arrivals and the workers.
func (q *simulatedQueue) Apply(u rule.Update) {
	q.writer.AdvanceTo(u.At)
	q.jobPacer.Apply(u)
	q.notificationPacer.Apply(u)
	if q.applyUpdate(u) {
		q.restartWorkers(u.At)
	}
	q.updateNextEventTime(u.At)
}

// restartWorkers applies the current configuration to the workers. As on a real server, each first finishes its job or its
// blocking call.
func (q *simulatedQueue) restartWorkers(now time.Duration) {
	old := q.activeWorkers
	q.activeWorkers = pqueue.Queue[int]{}
	for _, workerIndex := range old.All() {
		if w := q.workers[workerIndex]; w.isWorking {
			q.scheduleWorker(w, now)
		}
	}
	for len(q.workers) < q.config.Workers {
		q.workers = append(q.workers, nil)
	}
	for i, w := range q.workers {
		if w == nil {
			w = &simulatedWorker{poller: newPoller(q.strategy, i, now, &q.config)}
			q.workers[i] = w
		}
		w.reconfigure(now, &q.config)
		if w.isIdle() {
			q.scheduleWorker(w, now)
		}
	}
	q.updateNextEventTime(now)
}

func (q *simulatedQueue) fillFrame(f *trace.Frame) {
	recorder.FillFrame(q.jobPacer, f)
	q.fillLessonState(f)
}
