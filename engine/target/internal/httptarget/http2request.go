package httptarget

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/h2"
	"github.com/takt/takt/engine/target/internal/meter"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

// An http2Request is a request compiled for HTTP/2, with its constant header fields already rendered.
type http2Request struct {
	fields        []h2.Field
	dynamicFields []dynamicField
	body          template.Template
	isIdempotent  bool
}

// A dynamicField is a header field whose value is rendered for each item.
type dynamicField struct {
	index int // index into http2Request.fields
	value template.Template
}

func newHTTP2Request(r *Request) *http2Request {
	compiled := &http2Request{body: r.body, isIdempotent: slices.Contains(idempotentMethods, r.method)}
	hostIndex := slices.IndexFunc(r.headers, func(h header) bool { return h.hasName("Host") })
	compiled.addField(":method", template.NewLiteral(r.method))
	compiled.addField(":scheme", template.NewLiteral(r.url.scheme))
	compiled.addField(":authority", r.headers[hostIndex].value)
	compiled.addField(":path", r.path)
	for i, h := range r.headers {
		if i != hostIndex {
			compiled.addField(strings.ToLower(h.name), h.value)
		}
	}
	if r.needsContentLength() {
		var length template.Template
		length.AddLength(r.body)
		compiled.addField("content-length", length)
	}
	return compiled
}

func (r *http2Request) addField(name string, value template.Template) {
	if value.IsConstant() {
		r.fields = append(r.fields, h2.Field{Name: name, Value: string(trimFieldValue(value.Render(nil, template.Item{})))})
		return
	}
	r.dynamicFields = append(r.dynamicFields, dynamicField{len(r.fields), value})
	// A sensitive field is not added to the HPACK table, so its value is not retained and evicts no entries.
	r.fields = append(r.fields, h2.Field{Name: name, Sensitive: true})
}

// trimFieldValue removes the whitespace that HTTP/1.1 ignores and HTTP/2 forbids (RFC 9113, 8.2.1).
func trimFieldValue(value []byte) []byte { return bytes.Trim(value, " \t") }

// restrictTEHeader reduces a TE header to "trailers", the only value that HTTP/2 allows, or omits it.
func restrictTEHeader(headers []header) []header {
	for i, h := range headers {
		if h.hasName("TE") {
			headers[i] = newLiteralHeader(h.name, "trailers")
			headers[i].isOmitted = !strings.Contains(strings.ToLower(h.rawValue), "trailers")
		}
	}
	return headers
}

// An http2Call is the state of one item's request, and the [h2.Observer] of its response.
type http2Call struct {
	fields         []h2.Field
	bodySegments   [][]byte
	renderedValues []byte // rendered values, which fields and bodySegments refer to

	checker     *response.Checker
	call        response.Call
	sendTime    time.Duration
	outcome     engine.Outcome
	bodyScanner *response.BodyScanner
}

var http2CallPool = sync.Pool{New: func() any { return new(http2Call) }}

// prepareRequest resets c for call, and renders r. The result is valid until c is reused.
func (c *http2Call) prepareRequest(r *http2Request, checker *response.Checker, call response.Call) h2.Request {
	c.checker = checker
	c.call = call
	c.bodyScanner = nil
	c.fields = append(c.fields[:0], r.fields...)
	c.bodySegments, c.renderedValues = r.body.RenderSegments(c.bodySegments[:0], c.renderedValues[:0], call.Item)
	for i := range r.dynamicFields {
		field := &r.dynamicFields[i]
		start := len(c.renderedValues)
		c.renderedValues = field.value.Render(c.renderedValues, call.Item)
		value := trimFieldValue(c.renderedValues[start:])
		c.fields[field.index].Value = unsafe.String(unsafe.SliceData(value), len(value))
	}
	return h2.Request{Fields: c.fields, Body: c.bodySegments, Idempotent: r.isIdempotent, Observer: c}
}

// OnAttempt implements [h2.Observer]. It discards the response to any previous attempt.
func (c *http2Call) OnAttempt() {
	c.bodyScanner.Abort()
	c.bodyScanner = nil
	c.sendTime = transport.MonotonicNow()
}

// OnHeaders implements [h2.Observer]. It records the time to first byte, checks status and starts
// scanning the body.
func (c *http2Call) OnHeaders(status int, fields []h2.Field) {
	c.checker.Meter.RecordPhaseDuration(meter.PhaseFirstByte, transport.MonotonicNow()-c.sendTime)
	encoding := response.EncodingIdentity
	for _, field := range fields {
		if field.Name == "content-encoding" {
			encoding = encoding.Combine([]byte(field.Value))
		}
	}
	if t := c.call.Transcript; t != nil {
		for _, field := range fields {
			t.ResponseText = append(t.ResponseText, strings.Replace(field.Name+": ", ":status:", "HTTP/2", 1)+field.Value+"\n"...)
		}
		t.ResponseText = append(t.ResponseText, '\n')
	}
	c.outcome = c.checker.CheckStatus(status)
	c.bodyScanner = c.checker.NewBodyScanner(c.outcome, encoding, c.call)
}

// OnData implements [h2.Observer].
func (c *http2Call) OnData(data []byte) { _, _ = c.bodyScanner.Write(data) }
