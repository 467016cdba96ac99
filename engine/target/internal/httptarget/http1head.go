package httptarget

import (
	"bufio"
	"bytes"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/http2"

	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/transport"
)

// A responseHead holds the parsed status line and headers of an HTTP/1.1 response. The parser is hand-written, because
// no Go library both accepts the malformed input that curl accepts and avoids allocation.
type responseHead struct {
	status   int
	isHTTP10 bool

	contentLength                      int
	hasContentLength, hasInvalidLength bool
	isChunked                          bool
	encoding                           response.ContentEncoding

	hasConnectionClose, hasKeepAlive bool          // options in the Connection header
	idleTimeout                      time.Duration // from the Keep-Alive header, or zero

	currentHeader headerKind // the header that a folded line continues
}

// A headerKind identifies a response header that the parser interprets.
type headerKind int

const (
	headerOther headerKind = iota
	headerContentLength
	headerTransferEncoding
	headerConnection
	headerKeepAlive
	headerContentEncoding
)

// isPersistent reports whether the server will keep the connection open after the response.
func (h *responseHead) isPersistent() bool {
	return !h.hasConnectionClose && (h.hasKeepAlive || !h.isHTTP10)
}

// readFinalResponseHead returns the head of the final response, skipping informational responses such as 100 and 103.
func readFinalResponseHead(in *bufio.Reader, transcript *response.Transcript) (responseHead, error) {
	for {
		var head responseHead
		err := head.read(in, transcript)
		if err != nil || head.status >= http.StatusOK || head.status == http.StatusSwitchingProtocols {
			return head, err
		}
	}
}

func (h *responseHead) read(in *bufio.Reader, transcript *response.Transcript) error {
	// Check the first byte before reading a line, since another protocol may never send a newline.
	first, err := in.Peek(1)
	if err != nil {
		return err
	}
	if !bytes.ContainsAny(first, "Hh\r\n") {
		if hasHTTP2Frame(in) {
			return failure.HTTP2Required
		}
		return failure.BadResponse
	}
	for totalBytes := 0; totalBytes <= maxHeaderBytes; {
		line, err := transport.PeekLine(in)
		if err != nil {
			return err
		}
		if transcript != nil {
			transcript.ResponseText = append(append(transcript.ResponseText, line...), '\n')
		}
		if len(line) > 0 && !h.parseLine(line) {
			return failure.BadResponse
		}
		size, err := transport.SkipLine(in)
		if err != nil || len(line) == 0 && h.status != 0 {
			return err
		}
		totalBytes += size
	}
	return failure.HeadersTooLarge
}

// hasHTTP2Frame reports whether the buffered bytes start with a SETTINGS or GOAWAY frame.
func hasHTTP2Frame(in *bufio.Reader) bool {
	buffered, _ := in.Peek(in.Buffered())
	frame, err := http2.ReadFrameHeader(bytes.NewReader(buffered))
	return err == nil && frame.StreamID == 0 && (frame.Type == http2.FrameSettings || frame.Type == http2.FrameGoAway)
}

// parseLine parses a non-empty status or header line into h, and reports whether it is well formed.
func (h *responseHead) parseLine(line []byte) bool {
	if h.status == 0 {
		return h.parseStatusLine(line)
	}
	value := line
	if isFolded := line[0] == ' ' || line[0] == '\t'; !isFolded {
		colon := bytes.IndexByte(line, ':')
		if colon < 0 {
			return false
		}
		h.currentHeader = classifyHeader(line[:colon])
		value = line[colon+1:]
	}
	if h.currentHeader == headerOther {
		return true
	}
	for len(value) > 0 {
		var element []byte
		element, value, _ = bytes.Cut(value, []byte(","))
		h.parseHeaderElement(bytes.TrimSpace(element))
	}
	return true
}

func (h *responseHead) parseStatusLine(line []byte) bool {
	const prefix, statusDigitCount = "HTTP/", 3
	version, rest, _ := bytes.Cut(line, []byte(" "))
	rest = bytes.TrimSpace(rest)
	if len(version) <= len(prefix) || !equalFold(version[:len(prefix)], prefix) || len(rest) < statusDigitCount {
		return false
	}
	if len(rest) > statusDigitCount && '0' <= rest[statusDigitCount] && rest[statusDigitCount] <= '9' {
		return false
	}
	h.isHTTP10 = string(version[len(prefix):]) == "1.0"
	h.status, _ = strconv.Atoi(string(rest[:statusDigitCount]))
	return h.status >= http.StatusContinue
}

func classifyHeader(name []byte) headerKind {
	switch {
	case equalFold(name, "Content-Length"):
		return headerContentLength
	case equalFold(name, "Transfer-Encoding"):
		return headerTransferEncoding
	case equalFold(name, "Connection"):
		return headerConnection
	case equalFold(name, "Keep-Alive"):
		return headerKeepAlive
	case equalFold(name, "Content-Encoding"):
		return headerContentEncoding
	default:
		return headerOther
	}
}

// parseHeaderElement parses one element of the current header's comma-separated value into h.
func (h *responseHead) parseHeaderElement(element []byte) {
	if len(element) == 0 {
		return
	}
	switch h.currentHeader {
	case headerContentLength:
		digits, _, _ := bytes.Cut(element, []byte(";"))
		length, err := strconv.Atoi(string(digits))
		if err != nil || length < 0 || h.hasContentLength && length != h.contentLength {
			h.hasInvalidLength = true
		}
		h.contentLength = length
		h.hasContentLength = true
	case headerContentEncoding:
		h.encoding = h.encoding.Combine(element)
	case headerTransferEncoding:
		h.isChunked = h.isChunked || equalFold(element, "chunked")
	case headerConnection:
		h.hasConnectionClose = h.hasConnectionClose || equalFold(element, "close")
		h.hasKeepAlive = h.hasKeepAlive || equalFold(element, "keep-alive")
	case headerKeepAlive:
		name, value, _ := bytes.Cut(element, []byte("="))
		if equalFold(bytes.TrimSpace(name), "timeout") {
			seconds, _ := strconv.ParseUint(string(bytes.Trim(value, ` "`)), 10, 31)
			h.idleTimeout = time.Duration(seconds) * time.Second
		}
	}
}

// equalFold reports whether word equals expected, ignoring case.
func equalFold(word []byte, expected string) bool {
	return len(word) == len(expected) && bytes.EqualFold(word, []byte(expected))
}
