package scenarios

import (
	"context"
	"fmt"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/target"
)

// Start runs plan, which must derive from s, in real time. s must not be simulated. The job stops when ctx is done.
func (s *Settings) Start(ctx context.Context, plan engine.Plan) (job.Job, error) {
	return s.Definition.Start(ctx, &s.Config, plan)
}

// CheckTarget validates the scenario's external target, if it has one, without connecting to it.
func (s *Settings) CheckTarget() error {
	if s.Definition.OpenTarget == nil {
		return nil
	}
	t, err := s.Definition.OpenTarget(&s.Config)
	if err == nil {
		t.Close()
	}
	return err
}

// SendOnce sends each request of the scenario's external target once. Its error is a [*job.ConfigError].
func (s *Settings) SendOnce(ctx context.Context) ([]target.Exchange, error) {
	t, err := s.Definition.OpenTarget(&s.Config)
	if err != nil {
		return nil, &job.ConfigError{Err: err}
	}
	defer t.Close()
	return t.SendOnce(ctx), nil
}

// CheckExec returns an error if the scenario runs a shell command that comes from a file.
func (s *Settings) CheckExec() error {
	for _, v := range s.Values {
		if s.Kind.Key(v.Key).RunsShell && v.File != "" {
			return fmt.Errorf("%s runs a shell command: read it, and if you trust it add --allow-exec", s.Source.formatLocation(v))
		}
	}
	return nil
}
