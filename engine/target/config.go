package target

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/feed"
)

// Config describes a target. It must set Exec, Targets, or an address for each request.
type Config struct {
	// Address is an http(s)://, redis(s):// or valkey(s):// URL. The default
	// scheme, as in localhost:8080/health, is http.
	Address string
	// Exec is a command for sh -c, or for cmd /C on Windows. The environment
	// variable n holds the item number.
	Exec string
	// Targets is the path of a file of HTTP requests in one of vegeta's formats, which are sent round-robin.
	Targets string
	// Requests is a weighted mix of requests. [Config.ApplyDefaults] supplies their unset fields.
	Requests []Request
	// Command is the Redis command, quoted as for redis-cli. The default is PING.
	Command string

	// Method is the HTTP method, which is sent in upper case. The default is GET, or POST if there is a body.
	Method string
	// Headers use curl's syntax: "Name: value" sets a header, "Name:" removes a default
	// header, "Name;" sends an empty value, and "@PATH" reads headers from a file.
	Headers []string
	// Body is the request body, or "@PATH" to read it from a file of at most 16 MiB. Placeholders
	// are not expanded in a file that is not UTF-8, or that is given as "@literal:PATH".
	Body string
	// Data holds further parts of the body, in the syntax of Body. As with curl's -d,
	// the parts are joined with "&", and even an empty part makes the default method POST.
	Data []string
	// RawData holds the parts of the body that follow Data. A leading "@" has no special meaning.
	RawData []string
	// Cookies holds cookies in the form NAME=VALUE.
	Cookies []string
	// User is USER:PASSWORD, for basic authentication.
	User string
	// UserAgent replaces the default User-Agent header.
	UserAgent string
	// Compressed requests compressed responses.
	Compressed bool
	// AllowAnyBraces allows {name} in a URL, which is otherwise rejected as a misspelt placeholder.
	AllowAnyBraces bool
	// HTTP2 forces HTTP/2, in cleartext for an http:// address.
	HTTP2 bool

	// ExpectStatus lists the status codes that count as success, as in "200,3xx". The default is all below 400.
	ExpectStatus string
	// ExpectBody and RejectBody are substrings. A response fails unless its
	// body contains all of ExpectBody and none of RejectBody.
	ExpectBody, RejectBody []string

	// Feed is the path of a CSV or JSON Lines file, or "-" for standard input.
	Feed string
	// Env holds the variables that {env.NAME} may refer to. Their values are redacted from all output.
	Env map[string]string
	// Seed determines the values of the {random.…} placeholders.
	Seed uint64
	// UniqueUUIDs makes {random.uuid} independent of Seed, and different for each [Target].
	UniqueUUIDs bool

	// Insecure disables verification of the server's certificate.
	Insecure bool
	// CACert is the path of a PEM CA bundle that replaces the system's root certificates.
	CACert string
	// Cert and Key are the paths of a PEM client certificate and its private key. Key is optional if Cert contains both.
	Cert, Key string
	// Resolve holds entries of the form HOST:PORT:ADDRESS[,ADDRESS...], which override DNS for HOST:PORT.
	Resolve []string
	// UnixSocket is the path of a socket to connect to instead of the host in Address.
	UnixSocket string

	// Timeout limits one item, from connecting to the last byte of the response. It must be positive.
	Timeout time.Duration

	// Files and Feeds, if not nil, cache the files that other fields name.
	// Targets that read the same pipe must share them.
	Files *input.Files
	Feeds *feed.Cache
}

// A Request is one request of a mix. Each field that is set overrides the [Config] field
// of the same name, except that Headers overrides only the headers with the same names.
type Request struct {
	Name   string // identifies the request in reports and gates; the default is request-N
	Weight int    // relative frequency in the mix; 0 means 1
	Path   string // appended to the path in Address

	Address, Command, Method string
	Headers, Data, RawData   []string
	ExpectStatus             string
	ExpectBody, RejectBody   []string
}

// ApplyDefaults returns r with its unset fields copied from c. The body is copied only if r has neither
// Data nor RawData. Headers are not copied, because they are merged by name after header files are read.
func (c *Config) ApplyDefaults(r Request) Request {
	r.Address = cmp.Or(r.Address, c.Address)
	r.Command = cmp.Or(r.Command, c.Command)
	r.Method = cmp.Or(r.Method, c.Method)
	r.ExpectStatus = cmp.Or(r.ExpectStatus, c.ExpectStatus)
	if len(r.Data)+len(r.RawData) == 0 {
		r.Data, r.RawData = c.Data, c.RawData
		if c.Body != "" {
			r.Data = append([]string{c.Body}, c.Data...)
		}
	}
	if len(r.ExpectBody) == 0 {
		r.ExpectBody = c.ExpectBody
	}
	if len(r.RejectBody) == 0 {
		r.RejectBody = c.RejectBody
	}
	return r
}
