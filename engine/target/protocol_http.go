package target

import (
	"slices"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/internal/httptarget"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

// httpSettings are the settings that every HTTP request supports. They include Insecure
// because a browser's "Copy as cURL" adds it to http:// URLs too.
var httpSettings = slices.Concat(serverSettings, []input.Setting{
	input.Method, input.Header, input.Data, input.RawData, input.Path, input.Cookie, input.User,
	input.UserAgent, input.Compressed, input.ExpectStatus, input.HTTP2, input.Insecure,
})

// httpProtocol is the protocol for http:// and https:// addresses.
type httpProtocol struct {
	builder     *targetBuilder
	clients     map[httpOrigin]httptarget.Client
	lastChecker *response.Checker // the latest request's checker; reused by unnamed requests, whose checks are identical
}

// An httpOrigin identifies an HTTP server.
type httpOrigin struct {
	addr  string // host:port
	isTLS bool
}

func newHTTPProtocol(b *targetBuilder) *httpProtocol {
	return &httpProtocol{builder: b, clients: map[httpOrigin]httptarget.Client{}}
}

// httpConfig is the configuration of one HTTP request.
type httpConfig struct {
	protocol *httpProtocol
	request  Request
	address  expandedAddress
	baseURL  httptarget.URL // excludes request.Path
}

func (p *httpProtocol) newConfig(r Request, addr expandedAddress) (protocolConfig, error) {
	baseURL, err := httptarget.ParseURL(addr.scheme, addr.afterScheme, p.builder.config.AllowAnyBraces)
	if err != nil {
		return nil, err
	}
	return httpConfig{protocol: p, request: r, address: addr, baseURL: baseURL}, nil
}

// Validate rejects the settings of other protocols, and certificates for an http:// URL.
func (c httpConfig) Validate() error {
	return c.protocol.validateSettings(c.request, c.baseURL.UsesTLS())
}

func (c httpConfig) compile() (request compiledRequest, label string, err error) {
	b := c.protocol.builder
	url := c.baseURL
	if path := c.request.Path; path != "" {
		if _, err := b.scope.Parse(path, template.URL); err != nil {
			return compiledRequest{}, "", &input.Error{Setting: input.Path, Reason: err}
		}
		if url, err = url.Join(path, b.config.AllowAnyBraces); err != nil {
			return compiledRequest{}, "", err
		}
	}
	label = c.baseURL.String()
	if c.address.hasHostVariable {
		label = c.address.redactedURL
	}
	request, err = c.protocol.compileRequest(c.request, url, nil)
	return request, label, err
}

func (p *httpProtocol) validateSettings(r Request, isTLS bool) error {
	supported := httpSettings
	if isTLS {
		supported = slices.Concat(supported, tlsSettings)
	}
	return p.builder.config.rejectUnsupportedSettings(r, supported)
}

// compileRequest compiles r for url. entry is the request's entry in a targets file, or nil.
func (p *httpProtocol) compileRequest(r Request, url httptarget.URL, entry *httptarget.TargetEntry) (compiledRequest, error) {
	b, c := p.builder, p.builder.config
	request, err := httptarget.NewRequest(url, httptarget.Config{
		Method: r.Method, Headers: c.Headers, HeaderOverrides: r.Headers, Data: r.Data, RawData: r.RawData,
		Cookies: c.Cookies, User: c.User, UserAgent: c.UserAgent, Compressed: c.Compressed,
		HTTP2: c.HTTP2, Files: c.Files, TargetEntry: entry,
	}, &b.scope)
	if err != nil {
		return compiledRequest{}, err
	}
	if r.Name != "" || p.lastChecker == nil {
		if p.lastChecker, err = b.newChecker(r); err != nil {
			return compiledRequest{}, err
		}
	}
	client, err := p.getClient(httpOrigin{url.Addr(), url.UsesTLS()})
	if err != nil {
		return compiledRequest{}, err
	}
	checker, render := p.lastChecker, request.NewRenderer()
	if len(b.target.requests) >= rule.MaxGroups {
		checker = b.withLazyCredentials(checker, render)
	}
	return compiledRequest{name: r.Name, send: client.NewSendFunc(request, checker), render: render, checker: checker}, nil
}

// getClient returns the client for server, and creates it on first use.
func (p *httpProtocol) getClient(server httpOrigin) (httptarget.Client, error) {
	if client := p.clients[server]; client != nil {
		return client, nil
	}
	b := p.builder
	endpoint, err := b.newEndpoint(server.addr, server.isTLS)
	if err != nil {
		return nil, err
	}
	client := httptarget.NewClient(endpoint, b.config.HTTP2, b.config.Timeout)
	p.clients[server] = client
	b.target.closeFuncs = append(b.target.closeFuncs, client.Close)
	return client, nil
}
