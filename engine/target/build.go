package target

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

// maxRequestNameLength is the maximum number of characters in Request.Name.
const maxRequestNameLength = 80

// A targetBuilder holds the protocol-independent state for constructing a Target from a Config.
type targetBuilder struct {
	config            *Config
	target            *Target
	scope             template.Scope
	groups            []rule.Group // one for each named request
	credentialColumns []int        // indexes into scope.Columns
}

func newBuilder(c *Config) *targetBuilder {
	b := &targetBuilder{config: c, target: new(Target), scope: template.Scope{Env: c.Env, Seed: c.Seed, HasFeed: c.Feed != ""}}
	if c.UniqueUUIDs {
		b.scope.UUIDSalt = rand.Uint64()
	}
	for _, value := range c.Env {
		b.target.meter.Secrets.Add(value)
	}
	return b
}

// addRequests compiles every request of the Config, and sets the target's mix.
func (b *targetBuilder) addRequests() (err error) {
	switch c := b.config; {
	case c.Exec != "" && (c.Address != "" || len(c.Requests) > 0):
		return input.Errorf(input.Exec, "is mutually exclusive with a target")
	case c.Targets != "" && (c.Address != "" || c.Exec != "" || len(c.Requests) > 0):
		return input.Errorf(input.Targets, "is mutually exclusive with a target, a shell command and requests")
	case c.Exec != "":
		return b.compileAndAddRequest(shellConfig{builder: b, request: c.ApplyDefaults(Request{})})
	case c.Targets != "":
		err = b.addTargetsFile()
	case len(c.Requests) > 0:
		err = b.addWeightedRequests()
	default:
		return b.addRequest(newProtocolTable(b), Request{})
	}
	if err != nil {
		return err
	}
	b.target.mix, err = rule.NewMix(b.groups...)
	if rangeErr, ok := errors.AsType[*rule.RangeError](err); ok {
		return &input.Error{Setting: input.Weight, Reason: errors.New("is out of range: " + rangeErr.Reason), RequestNumber: len(b.groups)}
	}
	b.target.hasGroups = len(b.groups) > 0
	return nil
}

// addWeightedRequests adds each of Config.Requests as a named group. An error carries the number of the request.
func (b *targetBuilder) addWeightedRequests() error {
	protocols := newProtocolTable(b)
	for i, r := range b.config.Requests {
		r.Name = cmp.Or(r.Name, fmt.Sprint("request-", i+1))
		var err error
		switch {
		case i == rule.MaxGroups:
			err = input.Errorf(input.Name, "belongs to request %d; the limit is %d requests", i+1, rule.MaxGroups)
		case !isValidRequestName(r.Name):
			err = input.Errorf(input.Name, "must be at most %d printable characters, excluding < and >", maxRequestNameLength)
		case b.hasGroup(r.Name):
			err = input.Errorf(input.Name, "is a duplicate: an earlier request is also named %q", r.Name)
		default:
			err = b.addRequest(protocols, r)
		}
		if inputErr, ok := errors.AsType[*input.Error](err); ok {
			return &input.Error{Setting: inputErr.Setting, Reason: inputErr.Reason, RequestNumber: i + 1}
		}
		b.groups = append(b.groups, rule.Group{Name: r.Name, Weight: cmp.Or(r.Weight, 1)})
	}
	return nil
}

func isValidRequestName(name string) bool {
	isForbidden := func(r rune) bool { return r == '<' || r == '>' || unicode.Is(unicode.C, r) }
	return name != "" && utf8.RuneCountInString(name) <= maxRequestNameLength && !strings.ContainsFunc(name, isForbidden)
}

func (b *targetBuilder) hasGroup(name string) bool {
	return slices.ContainsFunc(b.groups, func(g rule.Group) bool { return g.Name == name })
}

// addRequest compiles and adds the request r, using the protocol that protocols maps to the URL scheme of r.
func (b *targetBuilder) addRequest(protocols map[string]protocol, r Request) error {
	r = b.config.ApplyDefaults(r)
	addr, err := expandAddress(r.Address, &b.scope)
	if err != nil {
		return &input.Error{Setting: input.Target, Reason: err}
	}
	config, err := cmp.Or(protocols[addr.scheme], protocols[defaultScheme]).newConfig(r, addr)
	if err != nil {
		return err
	}
	return b.compileAndAddRequest(config)
}

// compileAndAddRequest validates, compiles and adds one request. The first request sets the target's label.
func (b *targetBuilder) compileAndAddRequest(config protocolConfig) error {
	if err := config.Validate(); err != nil {
		return err
	}
	request, label, err := config.compile()
	if err != nil {
		return err
	}
	b.target.requests = append(b.target.requests, request)
	b.target.label = cmp.Or(b.target.label, label)
	return nil
}

// newChecker returns a checker that validates the responses to the request r.
func (b *targetBuilder) newChecker(r Request) (*response.Checker, error) {
	checker, err := response.NewChecker(r.Name, response.Checks{ExpectStatus: r.ExpectStatus, ExpectBody: r.ExpectBody, RejectBody: r.RejectBody}, &b.target.meter)
	if err == nil {
		checker.NewRedactor = b.newRedactor
	}
	return checker, err
}

// newEndpoint returns the endpoint for addr, a host:port, with the Config's connection settings.
func (b *targetBuilder) newEndpoint(addr string, isTLS bool) (transport.Endpoint, error) {
	c := b.config
	return transport.NewEndpoint(addr, isTLS, transport.EndpointConfig{
		Insecure: c.Insecure, CACert: c.CACert, Cert: c.Cert, Key: c.Key,
		Resolve: c.Resolve, UnixSocket: c.UnixSocket, Files: c.Files, Meter: &b.target.meter,
	})
}
