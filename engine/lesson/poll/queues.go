package poll

import "time"

// A Job is an entry in a real queue.
type Job struct {
	Number   int64
	PushTime time.Duration
}

// QueueServer is a server that holds one queue for each [Strategy].
type QueueServer interface {
	// Push enqueues job and, in the [Notify] lane, sends a notification. It is called from only one goroutine.
	Push(lane Strategy, job Job) error
	// Connect opens a dedicated connection for one worker.
	Connect(lane Strategy) (WorkerConn, error)
	// Unblock makes workerCount workers of a lane return an empty response from their current or next blocking read. If it
	// fails, those reads fail too.
	Unblock(lane Strategy, workerCount int) error
	// Restore replaces the contents of a lane's queue with waiting. No round trip may be in flight.
	Restore(lane Strategy, waiting []Job) error
	// CountRemaining returns the number of jobs in a lane's queue. It is called after the lane's workers have exited.
	CountRemaining(lane Strategy) (int64, error)
}

// A WorkerConn is one worker's connection.
type WorkerConn interface {
	// RoundTrip sends command c, and reports whether the response had a job or a notification.
	RoundTrip(c Command, timeout time.Duration) (Job, bool, error)
	// Acknowledge removes a job from the processing list.
	Acknowledge(Job) error
	// Close closes the connection.
	Close()
}
