package job

import (
	"cmp"
	"context"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Resource is the connection or listener on which a lesson runs in real time.
type Resource interface {
	// String describes the server. It contains no secret.
	String() string
	// Close deletes what the lesson created, and disconnects.
	Close() error
}

// A QueueServer is an open connection to the server that holds the poll lesson's queues.
type QueueServer interface {
	poll.QueueServer
	Resource
}

// An OverloadNetwork is an open network between the overload lesson's clients and its server.
type OverloadNetwork interface {
	overload.Network
	Resource
}

// StartPoll starts the poll lesson on server, and takes ownership of server. The job stops when ctx is done.
func StartPoll(ctx context.Context, plan engine.Plan, server QueueServer) Job {
	return newLessonJob(poll.Start(ctx, plan, server), server)
}

// StartOverload starts the overload lesson on network, and takes ownership of network. The job stops when ctx is done.
func StartOverload(ctx context.Context, plan engine.Plan, network OverloadNetwork) Job {
	return newLessonJob(overload.Start(ctx, plan, network), network)
}

// A lessonRun is a lesson's real-time driver.
type lessonRun interface {
	Trace() *trace.Trace
	Apply(rule.Change) time.Duration
	Suspend() (resume func())
	Stop()
	Done() <-chan struct{}
}

// A lessonJob runs a lesson in real time, and then closes its resource.
type lessonJob struct {
	lessonRun
	resource Resource
	closed   chan struct{}
	closeErr error // written before closed is closed
}

func newLessonJob(run lessonRun, resource Resource) Job {
	j := &lessonJob{lessonRun: run, resource: resource, closed: make(chan struct{})}
	go func() {
		defer close(j.closed)
		<-run.Done()
		j.closeErr = resource.Close()
	}()
	return j
}

func (j *lessonJob) Name() string               { return j.resource.String() }
func (j *lessonJob) Capabilities() Capabilities { return AllCapabilities() }
func (j *lessonJob) PauseLoad(bool) bool        { return false }
func (j *lessonJob) Abort()                     { j.Stop() }
func (j *lessonJob) Closed() <-chan struct{}    { return j.closed }
func (j *lessonJob) Warning() error             { return nil }
func (j *lessonJob) Err() error                 { return cmp.Or(j.Trace().Err, j.closeErr) }
