package target

import (
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

// defaultScheme selects the protocol of an address whose scheme is missing or unknown. The HTTP URL parser rejects an
// unknown scheme with a message that lists the valid forms.
const defaultScheme = "http"

// newProtocolTable returns the protocol for each URL scheme. A shell command has
// no address, so Config.Exec selects [shellConfig] directly.
func newProtocolTable(b *targetBuilder) map[string]protocol {
	http, redis := newHTTPProtocol(b), newRedisProtocol(b)
	return map[string]protocol{
		"http": http, "https": http,
		"redis": redis, "rediss": redis, "valkey": redis, "valkeys": redis,
	}
}

// A protocol configures the requests for one family of URL schemes, such as http and https. Requests to the same server
// share connections.
type protocol interface {
	// newConfig parses addr and returns the configuration of r, to which the defaults have been applied.
	newConfig(r Request, addr expandedAddress) (protocolConfig, error)
}

// A protocolConfig is the protocol-specific configuration of one request.
type protocolConfig interface {
	// Validate returns an *input.Error for a setting that the protocol does not support.
	Validate() error
	// compile returns the executable request and a label for it that contains no credentials.
	// It reads the files that the settings name, but opens no connection.
	compile() (request compiledRequest, label string, err error)
}

// A compiledRequest is a request that is ready to send, in any protocol.
type compiledRequest struct {
	name    string // empty unless the request is a named group of the mix
	send    response.SendFunc
	render  func(template.Item) []byte // returns the request as text, not yet redacted
	checker *response.Checker
}
