package job

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/engine/trace"
)

// SearchConfig configures [StartSearch].
type SearchConfig struct {
	Search search.Config
	// Plan supplies the settings that all stages share.
	Plan engine.Plan
	// IsSimulated runs the stages on the virtual clock instead of on the target.
	IsSimulated bool
	// SimulationSpeed is the speed of the virtual clock as a multiple of real time. 0 is as fast as possible.
	SimulationSpeed float64
	// MaxSimulatedItems is the maximum number of items in a simulated stage.
	MaxSimulatedItems int64
}

// A Search is a [Job] that searches for the capacity of a target.
type Search struct {
	stageSequence
	config SearchConfig
	result atomic.Pointer[search.Result]
	cancel context.CancelFunc
}

// StartSearch starts a search on t, and takes ownership of t. The search stops when ctx is done.
func StartSearch(ctx context.Context, t *Target, config SearchConfig) *Search {
	config.Search.Mix = t.Mix()
	s := &Search{stageSequence: stageSequence{target: t, closed: make(chan struct{})}, config: config}
	s.result.Store(&search.Result{Config: config.Search})
	runStage := s.runRealStage
	if config.IsSimulated {
		runStage = s.newSimulatedRunner()
	}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer s.close()
		search.Run(ctx, config.Search, runStage, func(result search.Result) { s.result.Store(&result) })
	}()
	return s
}

func (s *Search) newSimulatedRunner() search.Runner {
	simulate := search.NewSimulatedRunner(s.config.Plan, func(ctx context.Context, elapsed time.Duration) {
		if s.config.SimulationSpeed > 0 {
			sleepWithContext(ctx, time.Duration(float64(elapsed)/s.config.SimulationSpeed))
		}
	})
	return func(ctx context.Context, trial search.Trial, shouldStop func(*trace.Trace) bool) (*trace.Trace, error) {
		if trial.ItemCount > s.config.MaxSimulatedItems {
			return nil, fmt.Errorf("the next stage has too many items to simulate (%s): lower --stage or --rate", format.Count(trial.ItemCount))
		}
		return simulate(ctx, trial, shouldStop)
	}
}

// runRealStage is the [search.Runner] for a real target. A trial with no items is an idle interval.
func (s *Search) runRealStage(ctx context.Context, trial search.Trial, shouldStop func(*trace.Trace) bool) (*trace.Trace, error) {
	if trial.ItemCount == 0 {
		sleepWithContext(ctx, trial.Duration)
		return nil, nil
	}
	if err := s.startStage(ctx, trial.BuildPlan(s.config.Plan), func(*trace.Trace) {}); err != nil {
		return nil, &ConfigError{err}
	}
	runner := s.currentRunner.Load()
	ticker := time.NewTicker(trace.FrameDuration / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if t := runner.Trace(); !t.Done && shouldStop(t) {
				runner.Stop()
			}
		case <-runner.Done():
			s.waitForStage()
			return runner.Trace(), s.target.feedError()
		}
	}
}

// Result returns the results so far, without blocking.
func (s *Search) Result() search.Result { return *s.result.Load() }

// Stop implements [Job].
func (s *Search) Stop() { s.cancel() }

// Abort implements [Job].
func (s *Search) Abort() {
	s.cancel()
	s.abortStage()
}
