package job

import (
	"context"
	"sync/atomic"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/trace"
)

// stageSequence runs plans on one target, one after another, and forwards the methods of [Job] to the latest.
type stageSequence struct {
	Base
	target        *Target
	currentRunner atomic.Pointer[engine.Runner] // nil until the first stage starts
	closed        chan struct{}
}

// startStage starts plan as the current stage. The previous stage must have finished.
func (s *stageSequence) startStage(ctx context.Context, plan engine.Plan, annotate func(*trace.Trace)) error {
	runner, err := s.target.startRun(ctx, plan, annotate)
	if err == nil {
		s.currentRunner.Store(runner)
	}
	return err
}

// waitForStage blocks until the current stage has finished, and returns its final counts.
func (s *stageSequence) waitForStage() trace.Counts {
	return s.target.waitForRun(s.currentRunner.Load())
}

// abortStage cancels the operations of the current stage, if there is one.
func (s *stageSequence) abortStage() {
	if runner := s.currentRunner.Load(); runner != nil {
		runner.Abort()
	}
}

// close closes the target, and then marks the job as closed.
func (s *stageSequence) close() {
	s.target.Close()
	close(s.closed)
}

// Name implements [Job].
func (s *stageSequence) Name() string { return s.target.name }

// Closed implements [Job].
func (s *stageSequence) Closed() <-chan struct{} { return s.closed }

// Trace implements [Job]. It returns the trace of the current stage.
func (s *stageSequence) Trace() *trace.Trace {
	if runner := s.currentRunner.Load(); runner != nil {
		return runner.Trace()
	}
	return nil
}

// Suspend implements [Job]. It suspends the current stage.
func (s *stageSequence) Suspend() (resume func()) {
	if runner := s.currentRunner.Load(); runner != nil {
		return runner.Suspend()
	}
	return func() {}
}
