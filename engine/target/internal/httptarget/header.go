package httptarget

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

var pseudoHeaderPattern = regexp.MustCompile(`^:(authority|method|path|scheme):`)

// A header is one request header.
type header struct {
	name      string
	rawValue  string // the value, with placeholders unexpanded
	value     template.Template
	isOmitted bool // the header is not sent, and only removes the default header of the same name
}

// hasName reports whether h is named name, ignoring case.
func (h header) hasName(name string) bool { return strings.EqualFold(h.name, name) }

func newLiteralHeader(name, value string) header {
	return header{name: name, rawValue: value, value: template.NewLiteral(value)}
}

// overrideHeaders deletes the elements of headers whose names occur in overrides, and then appends overrides.
func overrideHeaders(headers, overrides []header) []header {
	headers = slices.DeleteFunc(headers, func(h header) bool {
		return slices.ContainsFunc(overrides, func(other header) bool { return h.hasName(other.name) })
	})
	return append(headers, overrides...)
}

// setHeaders sets r.headers to the default headers, overridden by those in config.
func (r *Request) setHeaders(config Config, scope *template.Scope) error {
	defaults, err := r.buildDefaultHeaders(config, scope)
	if err != nil {
		return err
	}
	configured, err := config.parseHeaders(config.Headers, scope)
	if err != nil {
		return err
	}
	requestHeaders, err := config.parseHeaders(config.HeaderOverrides, scope)
	if err != nil {
		return err
	}
	configured = overrideHeaders(configured, requestHeaders)
	if config.TargetEntry != nil {
		configured = config.TargetEntry.appendHeaders(configured, config.HTTP2)
	}
	if config.HTTP2 {
		configured = restrictTEHeader(configured)
	}
	if config.TargetEntry != nil && !config.Compressed && slices.ContainsFunc(configured, isRangeHeader) {
		defaults = slices.DeleteFunc(defaults, func(h header) bool { return h.hasName("Accept-Encoding") })
	}
	r.headers = slices.DeleteFunc(overrideHeaders(defaults, configured), func(h header) bool { return h.isOmitted })
	return nil
}

func (r *Request) buildDefaultHeaders(config Config, scope *template.Scope) ([]header, error) {
	userAgent, err := config.compileSettingHeader(input.UserAgent, "User-Agent", cmp.Or(config.UserAgent, "takt"), scope)
	if err != nil {
		return nil, err
	}
	const typicalHeaderCount = 6
	headers := append(make([]header, 0, typicalHeaderCount), newLiteralHeader("Host", r.url.formatHostHeader()), userAgent)
	if config.TargetEntry == nil {
		headers = append(headers, newLiteralHeader("Accept", "*/*"))
	}
	if config.Compressed {
		headers = append(headers, newLiteralHeader("Accept-Encoding", response.AcceptEncoding))
	} else if config.TargetEntry != nil && r.method != http.MethodHead { // vegeta requests gzip by default
		headers = append(headers, newLiteralHeader("Accept-Encoding", "gzip"))
	}
	user, err := r.resolveBasicAuth(config, scope)
	if err != nil {
		return nil, err
	}
	if user != "" {
		headers = append(headers, newLiteralHeader("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user))))
	}
	if len(config.Cookies) > 0 {
		cookies := strings.Join(config.Cookies, "; ")
		if !strings.Contains(cookies, "=") && !template.PlaceholderPattern.MatchString(cookies) {
			return nil, input.Errorf(input.Cookie, "must be NAME=VALUE; cookie files are not supported")
		}
		cookie, err := config.compileSettingHeader(input.Cookie, "Cookie", cookies, scope)
		if err != nil {
			return nil, err
		}
		headers = append(headers, cookie)
	}
	if r.hasBody && config.TargetEntry == nil {
		headers = append(headers, newLiteralHeader("Content-Type", formContentType))
	}
	return headers, nil
}

// compileSettingHeader compiles a header whose value comes from a dedicated setting, such as user-agent.
func (c Config) compileSettingHeader(setting input.Setting, name, value string, scope *template.Scope) (h header, err error) {
	if strings.ContainsFunc(value, template.IsControl) {
		return h, input.Errorf(setting, "must be one line, with no control characters")
	}
	h = header{name: name, rawValue: value}
	if h.value, err = scope.Parse(value, template.Header); err != nil {
		return h, &input.Error{Setting: setting, Reason: err}
	}
	return h, nil
}

// resolveBasicAuth returns USER:PASSWORD from config.User or else from the URL, or "" if neither has a user.
func (r *Request) resolveBasicAuth(config Config, scope *template.Scope) (string, error) {
	if config.User == "" {
		if r.url.user == nil {
			return "", nil
		}
		password, _ := r.url.user.Password()
		return r.url.user.Username() + ":" + password, nil
	}
	user, err := scope.Expand(config.User, template.Raw)
	if err != nil {
		return "", &input.Error{Setting: input.User, Reason: err}
	}
	if !strings.Contains(user, ":") {
		return "", input.Errorf(input.User, "must be USER:PASSWORD, as in 'ann:{env.PASSWORD}'")
	}
	return user, nil
}

// parseHeaders compiles entries, each of which is a header line or @FILE.
func (c Config) parseHeaders(entries []string, scope *template.Scope) (headers []header, err error) {
	for i, entry := range entries {
		lines, err := c.readHeaderLines(entry)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if pseudoHeaderPattern.MatchString(line) { // a pseudo-header copied from a browser duplicates the method or the URL
				continue
			}
			h, err := parseHeader(line, c.HTTP2)
			if err == nil && h.hasName("Host") && slices.ContainsFunc(headers, func(g header) bool { return g.hasName("Host") }) {
				err = errors.New("duplicate Host header")
			}
			if err != nil {
				return nil, input.Errorf(input.Header, "number %d is not valid: %w", i+1, err)
			}
			if h.value, err = scope.Parse(h.rawValue, template.Header); err != nil {
				return nil, &input.Error{Setting: input.Header, Reason: err}
			}
			headers = append(headers, h)
		}
	}
	return headers, nil
}

// readHeaderLines returns the non-blank lines of the file if entry is @FILE, or else entry itself.
func (c Config) readHeaderLines(entry string) ([]string, error) {
	name, isLiteral, isFile := template.CutFileName(entry)
	if !isFile {
		return []string{entry}, nil
	}
	text, err := c.Files.ReadText(name)
	if err != nil {
		return nil, input.Errorf(input.Header, "names a file that cannot be read: %w", err)
	}
	if isLiteral {
		text = template.Escape(text)
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// parseHeader parses one header line, but does not compile its value. Its errors never quote line, which
// may be a token.
func parseHeader(line string, isHTTP2 bool) (header, error) {
	name, value, hasColon := strings.Cut(line, ":")
	hasSemicolon := false
	if !hasColon {
		name, hasSemicolon = strings.CutSuffix(line, ";")
	}
	value = strings.Trim(value, " \t")
	h := header{name: name, rawValue: value, isOmitted: hasColon && value == ""}
	switch {
	case strings.ContainsFunc(line, template.IsControl):
		return h, errors.New("expected 'Name: value' on one line, with no control characters")
	case !hasColon && !hasSemicolon, !isHTTPToken(name):
		return h, errors.New("expected 'Name: value', with no spaces or placeholders in the name")
	case h.hasName("Content-Length"), isHTTP2 && h.hasName("Connection") && strings.EqualFold(value, "keep-alive"):
		h.isOmitted = true // the length is computed from the body, and HTTP/2 connections are always persistent
	case h.hasName("Transfer-Encoding"):
		return h, errors.New("header Transfer-Encoding is not supported; the body is sent with Content-Length")
	case h.hasName("Host") && !hostPortPattern.MatchString(template.PlaceholderPattern.ReplaceAllString(value, "0")):
		return h, errors.New("expected 'Host: NAME' or 'Host: NAME:PORT'")
	case isHTTP2 && !h.isOmitted && slices.ContainsFunc(http1OnlyHeaders, h.hasName):
		return h, fmt.Errorf("header %s is not allowed in HTTP/2", name)
	}
	return h, nil
}
