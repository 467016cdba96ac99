// Package httptarget sends one HTTP request for each item, built from a URL, headers and a body.
package httptarget

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

// maxHeaderBytes limits the size of a response's headers, as in curl.
const maxHeaderBytes = 300 << 10

// isHTTPToken reports whether word is an HTTP token, and therefore a valid method or header name.
func isHTTPToken(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// A Request is a compiled HTTP request, independent of the HTTP version.
type Request struct {
	url          URL
	method       string
	path         template.Template
	headers      []header // excludes Content-Length
	body         template.Template
	hasBody      bool
	wireTemplate template.Template // the whole request in HTTP/1.1 wire format
}

// Config describes an HTTP request. Its fields have the same syntax as those of target.Config.
type Config struct {
	Method          string
	Headers         []string
	HeaderOverrides []string // override any of Headers with the same name
	Data, RawData   []string
	Cookies         []string
	User, UserAgent string
	Compressed      bool
	HTTP2           bool
	Files           *input.Files // reads the files in Headers and Data

	TargetEntry *TargetEntry // if not nil, supplies the method, the body and more headers, none of which have placeholders
}

// A Client sends requests to one server, using one HTTP version.
type Client interface {
	// NewSendFunc returns the function that sends request for one item. Call Bind before any item starts.
	NewSendFunc(request *Request, checker *response.Checker) response.SendFunc
	// Close closes the client's connections.
	Close()
}

// NewClient returns an HTTP/1.1 or HTTP/2 client for endpoint. It opens no connection until the first request.
func NewClient(endpoint transport.Endpoint, isHTTP2 bool, timeout time.Duration) Client {
	if isHTTP2 {
		return newHTTP2Client(endpoint, timeout)
	}
	return newHTTP1Client(endpoint, timeout)
}

// NewRequest validates config, reads the files that it names, and compiles the request for u.
func NewRequest(u URL, config Config, scope *template.Scope) (*Request, error) {
	r := &Request{url: u, hasBody: len(config.Data)+len(config.RawData) > 0}
	defaultMethod := http.MethodGet
	if r.hasBody {
		defaultMethod = http.MethodPost
	}
	r.method = strings.ToUpper(cmp.Or(config.Method, defaultMethod))
	entry := config.TargetEntry
	if entry != nil {
		r.method = entry.Method
	}
	if !isHTTPToken(r.method) || r.method == http.MethodConnect {
		return nil, input.Errorf(input.Method, "must be an HTTP method other than CONNECT, such as PUT")
	}
	if err := r.setHeaders(config, scope); err != nil {
		return nil, err
	}
	var err error
	if entry != nil {
		r.path = template.NewLiteral(percentEncode(u.path))
	} else if r.path, err = u.compilePath(scope); err != nil {
		return nil, &input.Error{Setting: input.Target, Reason: err}
	}
	if entry != nil && len(entry.Body) > 0 {
		r.body = template.NewShared(entry.Body)
		r.hasBody = true
	} else if r.body, err = config.compileBody(r.contentType(), scope); err != nil {
		return nil, err
	}
	version := "HTTP/1.1"
	if config.HTTP2 {
		version = "HTTP/2"
	}
	r.wireTemplate = r.compileWireTemplate(version)
	return r, nil
}

func (r *Request) contentType() string {
	if i := slices.IndexFunc(r.headers, func(h header) bool { return h.hasName("Content-Type") }); i >= 0 {
		return r.headers[i].rawValue
	}
	return ""
}

// needsContentLength reports whether the request must have a Content-Length header. Servers respond 411 to a POST, PUT
// or PATCH without that header, even if there is no body.
func (r *Request) needsContentLength() bool {
	return r.hasBody || r.method == http.MethodPost || r.method == http.MethodPut || r.method == http.MethodPatch
}

// NewRenderer returns a function that renders the request for an item in HTTP/1.1 wire format. The function
// retains only the message template, not r.
func (r *Request) NewRenderer() func(template.Item) []byte {
	text := r.wireTemplate
	return func(item template.Item) []byte { return text.Render(nil, item) }
}
