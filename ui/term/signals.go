package term

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/takt/takt/engine/job"
)

const (
	// signalExitCodeBase plus a signal's number is the exit code for that signal.
	signalExitCodeBase = 128
	// outputTimeout limits how long the final reports may block on standard output after a signal.
	outputTimeout = 3 * time.Second
	// exitStepTimeout is the timeout for each step of a forced exit.
	exitStepTimeout = 300 * time.Millisecond
)

// A signalError is the cancellation cause of the process's context after a signal.
type signalError struct{ syscall.Signal }

func (s signalError) Error() string { return s.String() }

// A Phase determines how the process responds to a termination signal.
type Phase int

// The phases, each with the effect of a signal.
const (
	Idle     Phase = iota // exits immediately, because no job is running
	Running               // stops the jobs, which drain and print their reports
	Draining              // aborts the draining jobs
)

// A Process handles termination signals for its jobs and its terminal. It is safe for concurrent use.
type Process struct {
	ctx context.Context

	mu              sync.Mutex // guards the fields below
	jobs            []job.Job
	phase           Phase
	restoreTerminal func() // restores the terminal; nil unless the dashboard is running
}

// WatchSignals returns a Process that handles signals until the process exits.
func WatchSignals(signals <-chan os.Signal) *Process {
	ctx, interrupt := context.WithCancelCause(context.Background())
	p := &Process{ctx: ctx}
	go p.handleSignals(signals, interrupt)
	return p
}

// Context returns a context that is cancelled by the first signal.
func (p *Process) Context() context.Context { return p.ctx }

// SignalExitCode returns the exit code for the signal received, or false if there has been none.
func (p *Process) SignalExitCode() (code int, ok bool) {
	signal, ok := errors.AsType[signalError](context.Cause(p.ctx))
	return signalExitCodeBase + int(signal.Signal), ok
}

// SetPhase sets the phase, which determines the effect of later signals.
func (p *Process) SetPhase(phase Phase) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.phase = phase
}

// AddJob registers j to be aborted on a signal and suspended on Ctrl-Z.
func (p *Process) AddJob(j job.Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, j)
}

func (p *Process) setTerminalRestorer(restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.restoreTerminal = restore
}

// handleSignals cancels the context on the first signal, and then forces the process to exit within a time limit.
// Normally the command prints its reports and returns before that limit.
func (p *Process) handleSignals(signals <-chan os.Signal, interrupt context.CancelCauseFunc) {
	signal, _ := (<-signals).(syscall.Signal)
	interrupt(signalError{signal})
	p.mu.Lock()
	phase := p.phase
	jobs := slices.Clone(p.jobs)
	p.mu.Unlock()

	if phase == Running {
		select {
		case <-signals:
		case <-notifyAfterClose(jobs, outputTimeout):
		}
	}
	if phase != Idle {
		for _, j := range jobs {
			j.Abort() // also kills running shell commands
		}
		// timeout(1) and a closing terminal both send two signals, so allow a short time for the reports.
		select {
		case <-notifyAfterClose(jobs, exitStepTimeout):
		case <-time.After(2 * exitStepTimeout):
		}
	}
	p.mu.Lock()
	if p.restoreTerminal != nil {
		p.restoreTerminal()
	}
	os.Exit(signalExitCodeBase + int(signal))
}

// notifyAfterClose returns a channel that is closed when delay has passed since the last of jobs closed.
func notifyAfterClose(jobs []job.Job, delay time.Duration) <-chan struct{} {
	elapsed := make(chan struct{})
	go func() {
		defer close(elapsed)
		for _, j := range jobs {
			<-j.Closed()
		}
		time.Sleep(delay)
	}()
	return elapsed
}
