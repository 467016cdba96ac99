package httptarget

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/takt/takt/engine/input"
)

// maxTargetEntries is the maximum number of requests in a targets file.
const maxTargetEntries = 100_000

// A TargetEntry is one request in a targets file, in vegeta's HTTP or JSON format. It has no placeholders.
type TargetEntry struct {
	Method  string
	URL     URL
	Body    []byte
	headers []rawHeader
}

type rawHeader struct{ name, value string }

// cutRequestLine splits a line such as "GET http://localhost/". found is false if line is not a request line.
func cutRequestLine(line string) (method, address string, found bool) {
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return 'A' <= r && r <= 'Z' })
	method = line[:len(line)-len(rest)]
	address = strings.TrimLeft(rest, " \t\f\r")
	return method, address, method != "" && address != rest && !strings.HasPrefix(address, ":")
}

// ReadTargetsFile reads and parses the targets file name, and the body files that it refers to.
func ReadTargetsFile(name string, files *input.Files) ([]*TargetEntry, error) {
	text, err := files.ReadText(name)
	if err != nil {
		return nil, input.Errorf(input.Targets, "names a file that cannot be read: %w", err)
	}
	entries, err := parseTargetsFile(text, files.Read)
	if err != nil {
		return nil, &input.Error{Setting: input.Targets, Reason: err}
	}
	return entries, nil
}

// parseTargetsFile parses the text of a targets file. Its errors contain the line number, but not the
// line, which may contain a secret.
func parseTargetsFile(text string, readFile func(name string) ([]byte, error)) ([]*TargetEntry, error) {
	var entries []*TargetEntry
	cache := originCache{}
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		line = strings.TrimSpace(line)
		var entry *TargetEntry
		var err error
		switch method, address, isRequest := cutRequestLine(line); {
		case line == "" || line[0] == '#':
		case line[0] == '{':
			entry, err = cache.parseJSONEntry(line)
		case isRequest:
			entry, err = cache.newEntry(method, address)
		case len(entries) == 0:
			err = errors.New("expected an upper-case method and a URL, as in GET http://localhost:8080/")
		case line[0] == '@':
			if entries[len(entries)-1].Body, err = readFile(line[1:]); err != nil {
				err = fmt.Errorf("the body file cannot be read: %w", err)
			}
		default:
			name, value, hasColon := strings.Cut(line, ":")
			err = entries[len(entries)-1].addHeader(strings.TrimSpace(name), value)
			if !hasColon || strings.HasPrefix(value, "//") {
				err = errors.New("expected METHOD URL, 'Name: value' or @FILE")
			}
		}
		if err != nil {
			return nil, fmt.Errorf("is not valid at line %d: %w", lineNumber, err)
		}
		if entry != nil {
			entries = append(entries, entry)
		}
		if len(entries) > maxTargetEntries {
			return nil, errors.New("exceeds the limit of 100,000 requests")
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("has no requests: expected lines such as GET http://localhost:8080/")
	}
	return entries, nil
}

// An originCache holds the parsed URL of each origin in a targets file, so that each is validated once.
type originCache map[origin]URL

type origin struct{ scheme, user, host string }

func (cache originCache) newEntry(method, address string) (*TargetEntry, error) {
	parsed, err := url.Parse(address)
	if err != nil || !isHTTPToken(method) || method == "CONNECT" {
		return nil, errors.New("expected a method other than CONNECT and a valid URL, on a line that ends in LF or CRLF")
	}
	key := origin{parsed.Scheme, parsed.User.String(), parsed.Host}
	baseURL, found := cache[key]
	if !found {
		authority := url.URL{User: parsed.User, Host: parsed.Host}
		baseURL, err = ParseURL(parsed.Scheme, strings.TrimPrefix(authority.String(), "//"), true)
		if err != nil || parsed.Scheme == "" {
			return nil, errors.New("expected an absolute URL, as in http://localhost:8080/")
		}
		cache[key] = baseURL
	}
	u, err := baseURL.withPath(input.Targets, parsed.RequestURI(), true)
	return &TargetEntry{Method: method, URL: u}, err
}

func (cache originCache) parseJSONEntry(line string) (*TargetEntry, error) {
	var target struct {
		Method, URL string
		Body        []byte
		Header      map[string][]string
	}
	if json.Unmarshal([]byte(line), &target) != nil {
		return nil, errors.New(`expected one JSON object with "method", "url", and optionally "body" (base64) and "header" (an object of arrays)`)
	}
	entry, err := cache.newEntry(target.Method, target.URL)
	if err != nil {
		return nil, err
	}
	entry.Body = target.Body
	for _, name := range slices.Sorted(maps.Keys(target.Header)) {
		for _, value := range target.Header[name] {
			if err := entry.addHeader(name, value); err != nil {
				return nil, err
			}
		}
	}
	return entry, nil
}

func (e *TargetEntry) addHeader(name, value string) error {
	h, err := parseHeader(name+":"+value, false)
	if !h.hasName("Content-Length") {
		e.headers = append(e.headers, rawHeader{h.name, h.rawValue})
	}
	return err
}

// appendHeaders appends the entry's headers to headers, as vegeta does. The entry's Host header replaces any existing
// Host header.
func (e *TargetEntry) appendHeaders(headers []header, isHTTP2 bool) []header {
	headers = slices.Grow(headers, len(e.headers))
	for _, entryHeader := range e.headers {
		switch h := newLiteralHeader(entryHeader.name, entryHeader.value); {
		case h.hasName("Host"):
			headers = overrideHeaders(headers, []header{h})
		case !isHTTP2 || !slices.ContainsFunc(http1OnlyHeaders, h.hasName):
			headers = append(headers, h)
		}
	}
	return headers
}

// isRangeHeader reports whether h requests a byte range. vegeta then does not request gzip, since the
// offsets would refer to the compressed body.
func isRangeHeader(h header) bool { return h.hasName("Range") && !h.isOmitted }

// Name returns the entry's name in reports: its method and redacted path, without the query.
func (e *TargetEntry) Name() string {
	return fmt.Sprintf("%.20s %.60s", e.Method, e.URL.redactPath())
}
