// Package job manages the lifecycle of a run in real time: warm-up, recording, search stages, suspension and cleanup.
package job

import (
	"context"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Job is an activity that runs in real time. Its methods are safe for concurrent use.
type Job interface {
	// Name describes the job's target. It contains no secret.
	Name() string
	// Capabilities returns the operations that the job permits.
	Capabilities() Capabilities
	// Trace returns the latest trace without blocking, or nil if the job has none.
	Trace() *trace.Trace

	// Apply schedules a change and returns its time, or [rule.Never] if the job rejects it.
	Apply(rule.Change) time.Duration
	// PauseLoad pauses or resumes the load. It returns false if the job has no load to pause.
	PauseLoad(paused bool) bool
	// Suspend prepares the job for its process to be stopped, as by Ctrl-Z, until resume is called.
	Suspend() (resume func())

	// Stop lets the operations in flight finish, and then ends the job. It does not block.
	Stop()
	// Abort is like Stop, but cancels the operations in flight.
	Abort()
	// Closed returns a channel that is closed when the job has ended and released its resources.
	Closed() <-chan struct{}

	// Warning returns an error that does not end the job, such as a failure to write its recording.
	Warning() error
	// Err returns the error that ended the job, if any. It may be called only after Closed is closed.
	Err() error
}

// Capabilities lists the operations that a source of traces permits.
type Capabilities struct {
	// CanChangeLoad allows changes to the schedule, the limits and the simulated work.
	CanChangeLoad bool
	// CanChangeMeasurement allows changes to how events are measured, such as the batch size.
	CanChangeMeasurement bool
	// CanRestart allows the source to start again from the beginning.
	CanRestart bool
	// CanSave allows the run to be saved as a scenario.
	CanSave bool
}

// AllCapabilities returns the capabilities of a run whose load takt generates.
func AllCapabilities() Capabilities {
	return Capabilities{CanChangeLoad: true, CanChangeMeasurement: true, CanRestart: true, CanSave: true}
}

// Base provides a no-op for every method of [Job] except Closed. A job embeds it and overrides the methods that it supports.
type Base struct{}

// Name returns "".
func (Base) Name() string { return "" }

// Capabilities returns no capabilities.
func (Base) Capabilities() Capabilities { return Capabilities{} }

// Trace returns nil.
func (Base) Trace() *trace.Trace { return nil }

// Apply rejects every change.
func (Base) Apply(rule.Change) time.Duration { return rule.Never }

// PauseLoad returns false.
func (Base) PauseLoad(bool) bool { return false }

// Suspend does nothing.
func (Base) Suspend() (resume func()) { return func() {} }

// Stop does nothing.
func (Base) Stop() {}

// Abort does nothing.
func (Base) Abort() {}

// Warning returns nil.
func (Base) Warning() error { return nil }

// Err returns nil.
func (Base) Err() error { return nil }

// SuspendAll suspends each of jobs, and returns a function that resumes them all.
func SuspendAll(jobs []Job) (resume func()) {
	var resumeFuncs []func()
	for _, j := range jobs {
		resumeFuncs = append(resumeFuncs, j.Suspend())
	}
	return func() {
		for _, resume := range resumeFuncs {
			resume()
		}
	}
}

// A ConfigError reports that a job did not start because its configuration is invalid.
type ConfigError struct{ Err error }

// Error returns the message of e.Err.
func (e *ConfigError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *ConfigError) Unwrap() error { return e.Err }

// sleepWithContext blocks for duration, or until ctx is done.
func sleepWithContext(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
