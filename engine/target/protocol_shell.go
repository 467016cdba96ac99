package target

import "github.com/takt/takt/engine/target/internal/shelltarget"

// shellConfig is the configuration of the shell command in Config.Exec.
type shellConfig struct {
	builder *targetBuilder
	request Request
}

// Validate rejects every protocol-specific setting, since a shell command supports none.
func (c shellConfig) Validate() error {
	return c.builder.config.rejectUnsupportedSettings(c.request, nil)
}

func (c shellConfig) compile() (request compiledRequest, label string, err error) {
	b := c.builder
	checker, err := b.newChecker(c.request)
	if err != nil {
		return compiledRequest{}, "", err
	}
	shell, err := shelltarget.New(b.config.Exec, b.config.Timeout, &b.scope, checker)
	if err != nil {
		return compiledRequest{}, "", err
	}
	return compiledRequest{send: shell.Do, render: shell.Render, checker: checker}, shell.String(), nil
}
