package poll

import (
	"context"
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A serverQueue holds the local state of one lane of a [Run]. It is guarded by Run.mu.
type serverQueue struct {
	lane
	workers                    map[int]*serverWorker
	waitingJobs                []Job
	pushedCount, dequeuedCount int64
	blockedCount               int // number of workers in a blocking call
}

type serverWorker struct {
	poller
	cancelSleep func()      // interrupts the sleep before its next round trip
	job         *trace.Item // the current job; nil when idle
}

func newServerQueue(strategy Strategy, plan engine.Plan) *serverQueue {
	q := &serverQueue{workers: map[int]*serverWorker{}}
	q.lane = newLane(strategy, plan, q.fillFrame)
	return q
}

func (q *serverQueue) fillFrame(f *trace.Frame) {
	f.Due, f.Started = q.pushedCount, q.dequeuedCount
	if len(q.waitingJobs) > 0 {
		f.ScheduleLag = max(0, f.At-q.waitingJobs[0].PushTime)
	}
	q.fillLessonState(f)
}

// removeWaiting removes job from q.waiting, where it is almost always first.
func (q *serverQueue) removeWaiting(job Job) {
	if i := slices.Index(q.waitingJobs, job); i >= 0 {
		copy(q.waitingJobs[1:], q.waitingJobs[:i])
		q.waitingJobs = q.waitingJobs[1:]
	}
}

func (q *serverQueue) listUnfinished() []trace.Item {
	var items []trace.Item
	for _, w := range q.workers {
		if w.job != nil {
			items = append(items, *w.job)
		}
	}
	for _, job := range q.waitingJobs[:min(len(q.waitingJobs), recorder.MaxOpenItems)] {
		items = append(items, trace.Item{N: job.Number, Due: job.PushTime, Start: rule.Never, End: rule.Never})
	}
	return items
}

// restartWorkers reconfigures q's workers and starts any that are missing. Excess workers exit before their next round trip.
// r.mu must be held.
func (r *Run) restartWorkers(q *serverQueue) {
	for _, w := range q.workers {
		w.reconfigure(r.now, &q.config)
		w.cancelSleep()
	}
	for i := range q.config.Workers {
		if q.workers[i] != nil {
			continue
		}
		w := &serverWorker{poller: newPoller(q.strategy, i, r.now, &q.config), cancelSleep: func() {}}
		q.workers[i] = w
		r.goroutines.Go(func() {
			if err := r.runWorker(q, w); err != nil {
				r.stop(err)
			}
		})
	}
}

func (r *Run) runWorker(q *serverQueue, w *serverWorker) error {
	var conn WorkerConn
	err := r.callServer(func() (err error) {
		conn, err = r.queues.Connect(q.strategy)
		return err
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		roundTrip, ok := r.awaitRoundTrip(q, w)
		if !ok {
			return nil
		}
		job, hasResult, err := conn.RoundTrip(roundTrip.Command, roundTrip.Timeout)
		if err != nil {
			r.inFlightCalls.Add(-1)
			return err
		}
		roundTrip.HasResult = hasResult
		work := r.handleResponse(q, w, &roundTrip, job)
		r.inFlightCalls.Add(-1) // the local counts now match the server's
		if !roundTrip.HasJob() {
			continue
		}
		r.sleepUntil(roundTrip.ReceiveTime + work)
		r.withLock(func() {
			w.job.End = r.now
			q.writer.RecordItemEnd(w.job)
			w.job = nil
		})
		if err := r.callServer(func() error { return conn.Acknowledge(job) }); err != nil {
			return err
		}
	}
}

// sleepUntil blocks until the run's clock reaches deadline or the run ends.
func (r *Run) sleepUntil(deadline time.Duration) {
	for {
		var wait time.Duration
		r.withLockWhenResumed(func() { wait = deadline - r.stopwatch.Elapsed() })
		if wait <= 0 || r.ctx.Err() != nil {
			return
		}
		r.sleeper.Sleep(r.ctx, wait)
	}
}

// awaitRoundTrip sleeps until w's next round trip is due, counts it as in flight and returns it. It returns false if w must
// exit.
func (r *Run) awaitRoundTrip(q *serverQueue, w *serverWorker) (roundTrip RoundTrip, ok bool) {
	for {
		var wait time.Duration
		sleepCtx, cancelSleep := context.WithCancel(r.ctx)
		r.withLockWhenResumed(func() {
			ok = r.ctx.Err() == nil && r.now < r.plan.Pacing().EndTime() && w.workerIndex < q.config.Workers
			if !ok {
				delete(q.workers, w.workerIndex)
				return
			}
			w.cancelSleep = cancelSleep
			wait = w.nextSendTime - r.now
			if wait > 0 {
				return
			}
			roundTrip = w.startRoundTrip(r.now, &q.config)
			r.inFlightCalls.Add(1)
			if roundTrip.Command != Move {
				q.blockedCount++
			}
		})
		if wait > 0 {
			r.sleeper.Sleep(sleepCtx, wait)
		}
		cancelSleep()
		if wait <= 0 {
			return roundTrip, ok
		}
	}
}

// handleResponse records a completed round trip, and returns the duration of the job that it returned, or 0.
func (r *Run) handleResponse(q *serverQueue, w *serverWorker, roundTrip *RoundTrip, job Job) (work time.Duration) {
	r.withLock(func() {
		roundTrip.ReceiveTime = r.now
		if roundTrip.Command != Move {
			q.blockedCount--
			if !roundTrip.HasResult && (r.ctx.Err() != nil || r.resumed != nil) {
				q.interruptedCount++ // interrupted by the run's end or a suspension, so it is not a cost of the strategy
				return
			}
		}
		if roundTrip.HasJob() {
			w.job = &trace.Item{N: job.Number, Due: job.PushTime, Start: r.now, End: rule.Never}
			q.dequeuedCount++
			q.removeWaiting(job)
		}
		work = q.recordResponse(&w.poller, roundTrip, job)
	})
	return work
}
