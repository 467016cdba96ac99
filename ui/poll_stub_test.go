package ui

import (
	"context"
	"testing"
	"time"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/scenarios"
)

func startPollJob(t *testing.T, s *scenarios.Settings) job.Job {
	t.Helper()
	queues := stubQueues{}
	for lane := poll.Poll; lane <= poll.Notify; lane++ {
		queues[lane] = make(chan poll.Job, 10_000)
	}
	pollJob := job.StartPoll(context.Background(), s.Plan, queues)
	t.Cleanup(func() { pollJob.Stop(); <-pollJob.Closed() })
	return pollJob
}

// stubQueues is a server with no notifications: a blocking read always times out, after 100 ms at most.
type stubQueues map[poll.Strategy]chan poll.Job

func (q stubQueues) Push(lane poll.Strategy, entry poll.Job) error {
	select {
	case q[lane] <- entry:
	default: // a full queue drops the job
	}
	return nil
}

func (q stubQueues) Connect(lane poll.Strategy) (poll.WorkerConn, error) {
	return stubWorker(q[lane]), nil
}
func (q stubQueues) CountRemaining(lane poll.Strategy) (int64, error) {
	return int64(len(q[lane])), nil
}
func (stubQueues) String() string                          { return "redis://queue.invalid" }
func (stubQueues) Close() error                            { return nil }
func (stubQueues) Unblock(poll.Strategy, int) error        { return nil }
func (stubQueues) Restore(poll.Strategy, []poll.Job) error { return nil }

type stubWorker chan poll.Job

func (stubWorker) Acknowledge(poll.Job) error { return nil }
func (stubWorker) Close()                     {}

func (w stubWorker) RoundTrip(command poll.Command, timeout time.Duration) (poll.Job, bool, error) {
	if command != poll.WaitNotification {
		select {
		case entry := <-w:
			return entry, true, nil
		default:
		}
	}
	if command != poll.Move {
		time.Sleep(min(timeout, 100*time.Millisecond))
	}
	return poll.Job{}, false, nil
}
