package httptarget

import (
	"bufio"
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
	"github.com/takt/takt/engine/trace"
)

// idempotentMethods are the methods that are safe to resend (RFC 9110, 9.2.2).
var idempotentMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete,
}

// An http1Client is the [Client] for HTTP/1.1.
type http1Client struct{ *transport.Pool }

func newHTTP1Client(endpoint transport.Endpoint, timeout time.Duration) http1Client {
	if endpoint.TLS != nil {
		endpoint.TLS.NextProtos = []string{"http/1.1"}
	}
	return http1Client{&transport.Pool{Endpoint: endpoint, Timeout: timeout, CloseHint: trace.HTTP2Hint}}
}

// NewSendFunc implements [Client].
func (c http1Client) NewSendFunc(request *Request, checker *response.Checker) response.SendFunc {
	hasConnectionClose := slices.ContainsFunc(request.headers, func(h header) bool {
		return h.hasName("Connection") && strings.Contains(strings.ToLower(h.rawValue), "close")
	})
	receiver := &http1Receiver{checker: checker, isHeadRequest: request.method == http.MethodHead, hasConnectionClose: hasConnectionClose}
	return c.Pool.NewSendFunc(&transport.Request{
		Template: request.wireTemplate, Idempotent: slices.Contains(idempotentMethods, request.method),
		Receive: receiver.receive, Checker: checker,
	})
}

// compileWireTemplate returns the template of the whole request in HTTP/1.1 wire format, with version in the
// request line.
func (r *Request) compileWireTemplate(version string) template.Template {
	size := len(r.method) + len(r.url.path) + len(version) + len("  \r\n\r\n")
	for _, h := range r.headers {
		size += len(h.name) + len(h.rawValue) + len(": \r\n")
	}
	var t template.Template
	t.Grow(size)
	t.AddLiteral(r.method + " ")
	t.AddTemplate(r.path)
	t.AddLiteral(" " + version + "\r\n")
	for _, h := range r.headers {
		t.AddLiteral(h.name + ": ")
		t.AddTemplate(h.value)
		t.AddLiteral("\r\n")
	}
	if r.needsContentLength() {
		t.AddLiteral("Content-Length: ")
		t.AddLength(r.body)
		t.AddLiteral("\r\n")
	}
	t.AddLiteral("\r\n")
	t.AddShared(r.body)
	return t
}

// An http1Receiver reads the HTTP/1.1 responses to one request.
type http1Receiver struct {
	checker            *response.Checker
	isHeadRequest      bool // responses to HEAD have no body
	hasConnectionClose bool // the request has Connection: close
}

func (r *http1Receiver) receive(in *bufio.Reader, call response.Call) (transport.ReceiveResult, error) {
	head, err := readFinalResponseHead(in, call.Transcript)
	if err != nil {
		return transport.ReceiveResult{}, err
	}
	result := transport.ReceiveResult{Outcome: r.checker.CheckStatus(head.status), Reusable: !r.hasConnectionClose && head.isPersistent(), IdleTimeout: head.idleTimeout}
	body := r.checker.NewBodyScanner(result.Outcome, head.encoding, call)
	switch {
	case head.status == http.StatusSwitchingProtocols:
		result.Reusable = false
	case r.isHeadRequest, head.status == http.StatusNoContent, head.status == http.StatusNotModified:
	case head.isChunked:
		err = discardChunks(in, body)
	case head.hasInvalidLength:
		err = failure.BadResponse
	case head.hasContentLength:
		err = transport.Discard(in, head.contentLength, body)
	default:
		result.Reusable = false
		err = transport.DiscardAll(in, body)
	}
	if err != nil {
		body.Abort()
		return result, err
	}
	result.Outcome = body.Finish(result.Outcome)
	return result, nil
}

// discardChunks reads a chunked body and its trailers, and writes the chunk data to body.
func discardChunks(in *bufio.Reader, body *response.BodyScanner) error {
	for {
		size, err := readChunkSize(in)
		if err != nil {
			return err
		}
		if size == 0 {
			return discardTrailers(in)
		}
		if err := transport.Discard(in, size, body); err != nil {
			return err
		}
		if isBlank, err := skipLine(in); err != nil || !isBlank {
			return cmp.Or[error](err, failure.BadResponse)
		}
	}
}

// readChunkSize reads a chunk's size line, ignoring any chunk extensions.
func readChunkSize(in *bufio.Reader) (int, error) {
	line, err := transport.PeekLine(in)
	if err != nil {
		return 0, err
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, strconv.IntSize-1)
	if err != nil {
		return 0, failure.BadResponse
	}
	_, err = transport.SkipLine(in)
	return int(size), err
}

func discardTrailers(in *bufio.Reader) error {
	for {
		if isBlank, err := skipLine(in); err != nil || isBlank {
			return err
		}
	}
}

// skipLine discards the next line, and reports whether it was blank.
func skipLine(in *bufio.Reader) (isBlank bool, err error) {
	line, err := transport.PeekLine(in)
	if err != nil {
		return false, err
	}
	_, err = transport.SkipLine(in)
	return len(line) == 0, err
}
