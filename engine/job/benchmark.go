package job

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// BenchmarkConfig configures [StartBenchmark].
type BenchmarkConfig struct {
	Plan engine.Plan
	// WarmupDuration is how long the plan's initial load is sent, unmeasured, before the plan starts.
	WarmupDuration time.Duration
	// StartAt is the wall-clock time at which to start, or zero to start immediately.
	StartAt time.Time

	// RecordingPath, if not empty, is the recording to create. The file must not exist.
	RecordingPath string
	// Title and Settings are stored in the recording's header. They must contain no secret.
	Title    string
	Settings map[string]string
}

// A benchmark runs an optional warm-up stage, and then the measured stage.
type benchmark struct {
	stageSequence
	config    BenchmarkConfig
	recording *record.Writer // nil if the run is not recorded
	err       error          // written before the job is closed

	mu            sync.Mutex // guards the fields below, and the transition between the stages
	isWarmingUp   bool
	isStopped     bool
	warmupChanges []rule.Change // knob changes made during the warm-up, which the measured stage repeats
}

// StartBenchmark waits until config.StartAt, and then starts the plan on t. The job stops when ctx
// is done. It takes ownership of t, even if it fails. An invalid config yields a [*ConfigError].
func StartBenchmark(ctx context.Context, t *Target, config BenchmarkConfig) (Job, error) {
	b := &benchmark{stageSequence: stageSequence{target: t, closed: make(chan struct{})}, config: config}
	if err := b.start(ctx); err != nil {
		t.Close()
		if b.recording != nil { // the empty file would make the next attempt fail
			_ = b.recording.Close()
			_ = os.Remove(config.RecordingPath)
		}
		return nil, err
	}
	go b.superviseStages(ctx)
	return b, nil
}

// start creates the recording, waits for the start time, and starts the first stage.
func (b *benchmark) start(ctx context.Context) (err error) {
	if b.config.RecordingPath != "" {
		if b.recording, err = record.Create(b.config.RecordingPath, newHeader(b.target, b.config)); err != nil {
			return &ConfigError{fmt.Errorf("--record: %w", err)}
		}
		if consumed := b.config.Plan.Consumed; consumed != nil {
			b.config.Plan.Consumed = func() time.Duration { return min(consumed(), b.recording.ConsumedUntil()) }
		}
	}
	if err := sleepUntil(ctx, b.config.StartAt); err != nil {
		return err
	}
	if b.config.WarmupDuration > 0 {
		b.isWarmingUp = true
		err = b.startStage(ctx, b.buildWarmupPlan(), func(t *trace.Trace) { t.Warming, t.Done = true, false })
	} else {
		err = b.startStage(ctx, b.config.Plan, func(*trace.Trace) {})
	}
	if err != nil {
		return &ConfigError{err}
	}
	return nil
}

// sleepUntil blocks until the wall clock reaches deadline. It reads the clock every second, because the clock may be set meanwhile.
func sleepUntil(ctx context.Context, deadline time.Time) error {
	for remaining := time.Until(deadline); remaining > 0; remaining = time.Until(deadline) {
		sleepWithContext(ctx, min(remaining, time.Second))
		if ctx.Err() != nil {
			return fmt.Errorf("stopped %s before the start; nothing was sent", format.Duration(time.Until(deadline)))
		}
	}
	return nil
}

// superviseStages runs the remaining stages, writes the recording, and closes the job.
func (b *benchmark) superviseStages(ctx context.Context) {
	defer b.close()
	if b.config.WarmupDuration > 0 {
		b.err = b.finishWarmup(ctx)
	}
	if b.recording != nil && b.err == nil {
		_ = b.recording.Record(b.currentRunner.Load()) // Warning reports the error
	}
	b.waitForStage()
}

func (b *benchmark) buildWarmupPlan() engine.Plan {
	plan := b.config.Plan
	return engine.Plan{Knobs: plan.Knobs, Arrivals: plan.Arrivals, Timeout: plan.Timeout, Seed: plan.Seed, Duration: b.config.WarmupDuration, Shard: plan.Shard}
}

// finishWarmup waits for the warm-up to end, and starts the measured stage. If the job has been stopped, that stage sends nothing.
func (b *benchmark) finishWarmup(ctx context.Context) error {
	plan := b.config.Plan
	counts := b.waitForStage()
	if plan.Shard.IsPartial() {
		b.target.nextItemNumber = countItemsOfAllShards(b.buildWarmupPlan())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isWarmingUp = false
	plan.Changes = append(b.warmupChanges, plan.Changes...)
	stopped := b.isStopped || ctx.Err() != nil
	if stopped {
		plan = engine.Plan{Gates: plan.Gates}
	}
	err := b.startStage(ctx, plan, func(t *trace.Trace) { t.Warmup = &counts })
	if stopped {
		b.currentRunner.Load().Stop()
	}
	return err
}

// countItemsOfAllShards returns how many item numbers the shards of plan use together. Every shard must get the
// same result regardless of what it sent, so at [rule.Max] the result is an upper bound of one item per nanosecond.
func countItemsOfAllShards(plan engine.Plan) int64 {
	if plan.Rate == rule.Max {
		return plan.Duration.Nanoseconds()
	}
	plan.Shard = rule.Shard{}
	return rule.NewPacer(plan.Pacing(), rule.CatchUp).CountBacklog(plan.Duration)
}

func (b *benchmark) Capabilities() Capabilities { return AllCapabilities() }

func (b *benchmark) Apply(change rule.Change) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := b.currentRunner.Load().Apply(change)
	if !b.isWarmingUp || at == rule.Never {
		return at
	}
	b.warmupChanges = append(b.warmupChanges, rule.Change{Turn: change.Turn, Label: change.Label})
	return 0
}

func (b *benchmark) PauseLoad(paused bool) bool {
	b.currentRunner.Load().Pause(paused)
	return !b.Trace().Draining
}

func (b *benchmark) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isStopped = true
	b.currentRunner.Load().Stop()
}

func (b *benchmark) Abort() {
	b.Stop()
	b.abortStage()
}

func (b *benchmark) Warning() error {
	if b.recording != nil && b.recording.Err() != nil {
		return b.recording.Err()
	}
	return b.target.feedError()
}

func (b *benchmark) Err() error { return b.err }
