package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/lesson/poll"
)

type workerConn struct {
	queues *Redis
	lane   poll.Strategy
	conn   *connection
}

// Connect implements [poll.QueueServer].
func (r *Redis) Connect(lane poll.Strategy) (poll.WorkerConn, error) {
	conn, err := dial(context.WithoutCancel(r.ctx), r.server)
	if err != nil {
		return nil, err
	}
	w := &workerConn{queues: r, lane: lane, conn: conn}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers[w] = true
	return w, nil
}

func encodeJob(job poll.Job) string { return fmt.Sprintf("job %d %d", job.Number, job.PushTime) }

// RoundTrip implements [poll.WorkerConn].
func (w *workerConn) RoundTrip(command poll.Command, timeout time.Duration) (job poll.Job, hasResult bool, err error) {
	r := w.queues
	args := redis.Args{r.formatKey(w.lane, "jobs"), r.formatKey(w.lane, "processing"), "LEFT", "RIGHT"}
	if command == poll.WaitNotification {
		args = redis.Args{r.formatKey(w.lane, "signal")}
	}
	if command != poll.Move {
		// Round up, because the server truncates the timeout to milliseconds and 0 means no timeout.
		args = args.Add(strconv.FormatFloat((timeout + time.Millisecond/2).Seconds(), 'f', 4, 64))
	}
	response, err := w.conn.do(timeout+commandTimeout, command.String(), args...)
	if pair, isPair := response.([]any); isPair && len(pair) == 2 {
		response = pair[1] // BLPOP returns the key and the value
	}
	entry, err := redis.String(response, err)
	var serverErr redis.Error
	switch {
	case errors.Is(err, redis.ErrNil) || entry == unblockEntry:
		return job, false, nil
	case errors.As(err, &serverErr) && strings.HasPrefix(string(serverErr), "ERR unknown command"):
		return job, false, r.newVersionError()
	case err != nil || command == poll.WaitNotification:
		return job, err == nil, r.wrapError(err)
	}
	if _, err := fmt.Sscanf(entry, "job %d %d", &job.Number, &job.PushTime); err != nil {
		return job, false, fmt.Errorf("%s returned a job that takt did not push", r)
	}
	return job, true, nil
}

// Acknowledge implements [poll.WorkerConn].
func (w *workerConn) Acknowledge(job poll.Job) error {
	_, err := w.conn.do(commandTimeout, "LREM", w.queues.formatKey(w.lane, "processing"), 1, encodeJob(job))
	return w.queues.wrapError(err)
}

// Close implements [poll.WorkerConn].
func (w *workerConn) Close() {
	w.conn.close()
	w.queues.mu.Lock()
	defer w.queues.mu.Unlock()
	delete(w.queues.workers, w)
}
