package term

import (
	"context"
	"io"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/engine/job"
)

// A suspendHandler handles Ctrl-Z in the dashboard. bubbletea's own handler reacquires the terminal on every SIGCONT, which
// stops a background process again and prevents kill %1 from terminating the process.
type suspendHandler struct {
	ctx                context.Context        // done when a termination signal has arrived
	killedInBackground chan struct{}          // closed if a termination signal arrives while the process is in the background; Run then blocks forever
	suspendJobs        func() (resume func()) // suspends the jobs
}

// filterMessage replaces a [tea.SuspendMsg] with a command that runs s.
func (s *suspendHandler) filterMessage(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, isSuspend := msg.(tea.SuspendMsg); !isSuspend {
		return msg
	}
	if !hasJobControl() { // no shell can resume the process, as under ssh -t
		return tea.ResumeMsg{}
	}
	return tea.Exec(s, func(error) tea.Msg { return tea.ResumeMsg{} })()
}

// Run stops the process, and returns when it is in the foreground again.
func (s *suspendHandler) Run() error {
	resume := s.suspendJobs()
	defer resume()
	stopProcessGroup()
	for isInBackground() {
		select {
		case <-s.ctx.Done():
			close(s.killedInBackground)
			select {} // returning would take the terminal from the shell
		case <-time.After(exitStepTimeout):
			if isInBackground() { // resumed with bg, but the dashboard cannot run in the background
				stopProcessGroup()
			}
		}
	}
	return nil
}

func (*suspendHandler) SetStdin(io.Reader)  {}
func (*suspendHandler) SetStdout(io.Writer) {}
func (*suspendHandler) SetStderr(io.Writer) {}

// suspendJobs suspends every job of p, and returns a function that resumes them.
func (p *Process) suspendJobs() (resume func()) {
	p.mu.Lock()
	jobs := slices.Clone(p.jobs)
	p.mu.Unlock()
	return job.SuspendAll(jobs)
}

// InstallSuspendHandler makes Ctrl-Z suspend the jobs before it stops the process. It is for runs without the dashboard.
func (p *Process) InstallSuspendHandler() { catchSuspension(p.suspendJobs) }
