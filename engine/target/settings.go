package target

import (
	"slices"

	"github.com/takt/takt/engine/input"
)

// These groups of settings are supported by more than one protocol.
var (
	serverSettings = []input.Setting{input.ExpectBody, input.RejectBody, input.Resolve, input.UnixSocket}
	tlsSettings    = []input.Setting{input.Insecure, input.Cert, input.Key, input.CACert}
)

// rejectUnsupportedSettings returns an [*input.Error] for the first protocol-specific setting
// that is set in c or r and is not in supported. The defaults must have been applied to r.
func (c *Config) rejectUnsupportedSettings(r Request, supported []input.Setting) error {
	const (
		httpTarget   = "an HTTP target, such as http://localhost:8080"
		redisTarget  = "a Redis target, such as redis://localhost:6379"
		tlsTarget    = "a TLS target: https://, rediss:// or valkeys://"
		serverTarget = "an HTTP or a Redis target"
	)
	for _, setting := range []struct {
		name           input.Setting
		isSet          bool
		requiredTarget string
	}{
		{input.Method, r.Method != "", httpTarget},
		{input.Header, len(c.Headers)+len(r.Headers) > 0, httpTarget},
		{input.Data, len(r.Data) > 0, httpTarget},
		{input.RawData, len(r.RawData) > 0, httpTarget},
		{input.Path, r.Path != "", httpTarget},
		{input.Cookie, len(c.Cookies) > 0, httpTarget},
		{input.User, c.User != "", httpTarget},
		{input.UserAgent, c.UserAgent != "", httpTarget},
		{input.Compressed, c.Compressed, httpTarget},
		{input.ExpectStatus, r.ExpectStatus != "", httpTarget},
		{input.ExpectBody, len(r.ExpectBody) > 0, serverTarget},
		{input.RejectBody, len(r.RejectBody) > 0, serverTarget},
		{input.Resolve, len(c.Resolve) > 0, serverTarget},
		{input.UnixSocket, c.UnixSocket != "", serverTarget},
		{input.HTTP2, c.HTTP2, httpTarget},
		{input.Command, r.Command != "", redisTarget},
		{input.Insecure, c.Insecure, tlsTarget},
		{input.Cert, c.Cert != "", tlsTarget},
		{input.Key, c.Key != "", tlsTarget},
		{input.CACert, c.CACert != "", tlsTarget},
	} {
		if setting.isSet && !slices.Contains(supported, setting.name) {
			return input.Errorf(setting.name, "applies only to %s", setting.requiredTarget)
		}
	}
	return nil
}
