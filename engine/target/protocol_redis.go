package target

import (
	"slices"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/internal/redisdial"
	"github.com/takt/takt/engine/target/internal/redistarget"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

// redisSettings are the settings that every Redis request supports.
var redisSettings = slices.Concat(serverSettings, []input.Setting{input.Command})

// redisProtocol is the protocol for Redis and Valkey addresses.
type redisProtocol struct {
	builder     *targetBuilder
	sharedPools map[redisdial.Server]*transport.Pool
}

func newRedisProtocol(b *targetBuilder) *redisProtocol {
	return &redisProtocol{builder: b, sharedPools: map[redisdial.Server]*transport.Pool{}}
}

// redisConfig is the configuration of one Redis command.
type redisConfig struct {
	protocol *redisProtocol
	request  Request
	address  expandedAddress
	server   redisdial.Server
}

func (p *redisProtocol) newConfig(r Request, addr expandedAddress) (protocolConfig, error) {
	url, err := p.builder.scope.Expand(addr.scheme+"://"+addr.afterScheme, template.URL)
	if err != nil {
		return nil, &input.Error{Setting: input.Target, Reason: err}
	}
	server, err := redisdial.Parse(url)
	if err != nil {
		return nil, input.Errorf(input.Target, "is not valid: %w", err)
	}
	return redisConfig{protocol: p, request: r, address: addr, server: server}, nil
}

// Validate rejects the settings of other protocols, and TLS settings for a URL without TLS.
func (c redisConfig) Validate() error {
	supported := redisSettings
	if c.server.UsesTLS() {
		supported = slices.Concat(supported, tlsSettings)
	}
	return c.protocol.builder.config.rejectUnsupportedSettings(c.request, supported)
}

func (c redisConfig) compile() (request compiledRequest, label string, err error) {
	b := c.protocol.builder
	command, err := redistarget.NewCommand(c.request.Command, &b.scope)
	if err != nil {
		return compiledRequest{}, "", err
	}
	checker, err := b.newChecker(c.request)
	if err != nil {
		return compiledRequest{}, "", err
	}
	pool, err := c.protocol.getPool(c.server, command.IsStateful())
	if err != nil {
		return compiledRequest{}, "", err
	}
	label = c.server.String()
	if c.address.hasHostVariable || c.address.hasPathVariable { // the path is the database, which the label shows
		label = c.address.redactedURL
	}
	if len(b.config.Requests) == 0 {
		label += " " + command.Name()
	}
	return compiledRequest{name: c.request.Name, send: pool.NewSendFunc(command.NewRequest(checker)), render: command.Render, checker: checker}, label, nil
}

// getPool returns the shared connection pool for server, or a new, unshared one if isExclusive is set.
func (p *redisProtocol) getPool(server redisdial.Server, isExclusive bool) (*transport.Pool, error) {
	if pool := p.sharedPools[server]; pool != nil && !isExclusive {
		return pool, nil
	}
	b := p.builder
	endpoint, err := b.newEndpoint(server.Addr(), server.UsesTLS())
	if err != nil {
		return nil, err
	}
	pool := redistarget.NewPool(server, endpoint, b.config.Timeout)
	b.target.closeFuncs = append(b.target.closeFuncs, pool.Close)
	if !isExclusive {
		p.sharedPools[server] = pool
	}
	return pool, nil
}
