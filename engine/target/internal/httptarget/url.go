package httptarget

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/template"
)

var (
	defaultPorts    = map[string]string{"http": "80", "https": "443"}
	hostPortPattern = regexp.MustCompile(`^(\w[\w.-]*|\[[[:graph:]]+\])(:\d+)?$`)
	ipv6ZonePattern = regexp.MustCompile(`%[^\]]*`)

	// bracedNamePattern matches a likely misspelt placeholder. It does not match JSON, which has quotes,
	// colons or nothing between its braces.
	bracedNamePattern = regexp.MustCompile(`\{[\w.-]+\}`)
)

// A URL is a parsed HTTP URL. Its path and query are sent verbatim, except for bytes that are not
// allowed in a request line.
type URL struct {
	scheme string
	user   *url.Userinfo // nil if the URL has no userinfo
	host   string        // the value for the Host header
	addr   string        // host:port to dial
	path   string        // includes the query and unexpanded placeholders
}

// errInvalidURL is the error for a malformed target. It omits the URL, which may contain a password.
var errInvalidURL = input.Errorf(input.Target, "is not valid: expected http(s)://HOST[:PORT][/PATH], HOST:PORT, redis(s)://HOST[:PORT], sleep:25ms or noop; for a shell command, use exec")

// ParseURL parses a URL from its scheme, which is in lower case or empty, and rest, the text after
// "://". Unless allowAnyBraces is set, a {name} that is not a placeholder is an error.
func ParseURL(scheme, rest string, allowAnyBraces bool) (URL, error) {
	rest, _, _ = strings.Cut(rest, "#")
	authority, path := rest, ""
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		authority, path = rest[:i], rest[i:]
	}
	if scheme == "" && !strings.ContainsAny(rest, ".:/") && !strings.EqualFold(authority, "localhost") {
		return URL{}, errInvalidURL
	}
	scheme = cmp.Or(scheme, "http")
	if template.PlaceholderPattern.MatchString(authority) {
		return URL{}, input.Errorf(input.Target, "can have {n}, feed and random placeholders only in its path or query, as in http://localhost:8080/items/{n}")
	}
	u, err := url.Parse(scheme + "://" + authority)
	if err != nil || defaultPorts[scheme] == "" || !hostPortPattern.MatchString(u.Host) {
		return URL{}, errInvalidURL
	}
	port := cmp.Or(u.Port(), defaultPorts[scheme])
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return URL{}, input.Errorf(input.Target, "must have a port from 1 to 65535, as in http://localhost:8080")
	}
	baseURL := URL{
		scheme: scheme,
		user:   u.User,
		host:   ipv6ZonePattern.ReplaceAllString(u.Host, ""),
		addr:   net.JoinHostPort(u.Hostname(), port),
	}
	return baseURL.withPath(input.Target, path, allowAnyBraces)
}

// curlGlobUnescaper removes the backslashes that a browser's "Copy as cURL" adds to disable curl's URL globbing.
var curlGlobUnescaper = strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}")

// withPath returns a copy of u with path, which may include a query. An error is attributed to setting.
func (u URL) withPath(setting input.Setting, path string, allowAnyBraces bool) (URL, error) {
	if !allowAnyBraces {
		if bracedNamePattern.MatchString(template.PlaceholderPattern.ReplaceAllString(template.Unescape(path), "/")) {
			return URL{}, input.Errorf(setting, "has an unknown placeholder: use {n}, {feed.COLUMN}, {random.1..9} or {env.NAME}, or %%7B and %%7D to send braces")
		}
		path = curlGlobUnescaper.Replace(path)
	}
	u.path = path
	if !strings.HasPrefix(path, "/") {
		u.path = "/" + path
	}
	return u, nil
}

// Join returns a copy of u with path appended to its path, and the queries of both concatenated.
func (u URL) Join(path string, allowAnyBraces bool) (URL, error) {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && !strings.ContainsAny(scheme, "/?") {
		return URL{}, input.Errorf(input.Path, "must be relative to the target, as in /search?q=a; set target for an absolute URL")
	}
	path, _, _ = strings.Cut(path, "#")
	relativePath, query, _ := strings.Cut(path, "?")
	joined, baseQuery, _ := strings.Cut(u.path, "?")
	if relativePath != "" {
		joined = strings.TrimSuffix(joined, "/") + "/" + strings.TrimPrefix(relativePath, "/")
	}
	if query = strings.Trim(baseQuery+"&"+query, "&"); query != "" {
		joined += "?" + query
	}
	return u.withPath(input.Path, joined, allowAnyBraces)
}

// formatHostHeader returns the value of the Host header. It omits the scheme's default port, as curl does.
func (u URL) formatHostHeader() string { return strings.TrimSuffix(u.host, ":"+defaultPorts[u.scheme]) }

// Addr returns the server's host:port.
func (u URL) Addr() string { return u.addr }

// compilePath returns the template of the percent-encoded path and query.
func (u URL) compilePath(scope *template.Scope) (template.Template, error) {
	return scope.Parse(template.MapLiterals(u.path, percentEncode), template.URL)
}

// UsesTLS reports whether the scheme is https.
func (u URL) UsesTLS() bool { return u.scheme == "https" }

// percentEncode encodes the spaces, control characters and non-ASCII bytes in path. The functions of
// net/url would also change existing escapes and punctuation.
func percentEncode(path string) string {
	needsEncoding := func(r rune) bool { return r <= ' ' || r > '~' }
	if !strings.ContainsFunc(path, needsEncoding) {
		return path
	}
	var encoded []byte
	for _, b := range []byte(path) {
		if needsEncoding(rune(b)) {
			encoded = fmt.Appendf(encoded, "%%%02X", b)
		} else {
			encoded = append(encoded, b)
		}
	}
	return string(encoded)
}

// redactPath returns the path, without the query and with a mask for each credential.
func (u URL) redactPath() string {
	path, _, _ := strings.Cut(template.Unescape(u.path), "?")
	return secret.RedactURL(percentEncode(path))
}

// String returns the URL without its userinfo, and with path credentials and query values masked. A
// query field without "=" is masked entirely, since it may be a token.
func (u URL) String() string {
	_, query, _ := strings.Cut(percentEncode(u.path), "?")
	redacted := u.scheme + "://" + u.host + u.redactPath()
	if query == "" {
		return redacted
	}
	fields := strings.Split(query, "&")
	for i, field := range fields {
		fields[i] = field[:strings.IndexByte(field, '=')+1] + secret.Mask
	}
	return redacted + "?" + strings.Join(fields, "&")
}
